/* The FP32 GEMM, which also serves BF16 where the CPU has no instructions for that. */
#include "runtime/kernels/neon/vector.h"

#define FORMAT NN_GEMM_F32
#define HAS_SPLIT_TILES 1
#define STEP_BYTES 4
#define WEIGHT_BYTES 16
#define INSTRUCTION "fmla %0.4s, %1.4s, %2.s[%3]"

#include "runtime/kernels/layers/staging.h"
#include "runtime/kernels/neon/by_lane.h"

const nn_gemm_kernel nn_neon_gemm_f32 =
    TILED_KERNEL(.name = "f32_gemm_5x16_neon", .rows = NN_NUMBER_F32, .weights = NN_NUMBER_F32,
                 .depth_step = 1);
const nn_gemm_kernel nn_neon_gemm_rounded =
    TILED_KERNEL(.name = "bf16_gemm_5x16_neon", .rows = NN_NUMBER_BF16_IN_F32,
                 .weights = NN_NUMBER_BF16_IN_F32, .depth_step = 1, .stage = stage_rounded);
