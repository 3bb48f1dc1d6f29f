/* Where the operands of STRIDED_SLICE stand. SLICE shares the first two. */
#pragma once

enum { NN_SLICE_INPUT, NN_SLICE_BEGIN, NN_SLICE_END, NN_SLICE_STRIDES, NN_SLICE_BEGIN_MASK };
