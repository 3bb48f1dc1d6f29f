/* The GEMM that widens halves, and multiplies and sums them in FP32. */
#include "runtime/kernels/neon/vector.h"

#define FORMAT NN_GEMM_F16
#define STEP_BYTES 4
#define WEIGHT_BYTES 8
#define INSTRUCTION "fmla %0.4s, %1.4s, %2.s[%3]"
#define WIDENS_HALVES

#include "runtime/kernels/layers/staging.h"
#include "runtime/kernels/neon/by_lane.h"

const nn_gemm_kernel nn_neon_gemm_f16 =
    TILED_KERNEL(.name = "f16_gemm_5x16_neon", .rows = NN_NUMBER_F32, .weights = NN_NUMBER_F16,
                 .depth_step = 1, .stage = stage_halves);
