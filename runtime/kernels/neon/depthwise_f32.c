/* The depthwise kernel for floats. */
enum { ELEMENT_BYTES = 4 };

#include "runtime/kernels/neon/depthwise_reals.h"

const nn_depthwise_kernel nn_neon_depthwise_f32 = {"f32_depthwise_neon", convolve, NN_NUMBER_F32,
                                                   CHANNELS};
