/* The 8-bit GEMM for a single row, on CPUs with AVX2 and no wider dot product. */
#pragma once

#include "runtime/kernels/layers.h"

extern const nn_gemm_kernel nn_gemm_thin_dot_avx2;
