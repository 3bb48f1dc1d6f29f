/* The depthwise kernel for halves, which it widens. */
enum { ELEMENT_BYTES = 2 };

#include "runtime/kernels/neon/depthwise_reals.h"

const nn_depthwise_kernel nn_neon_depthwise_f16 = {"f16_depthwise_neon", convolve, NN_NUMBER_F16,
                                                   CHANNELS};
