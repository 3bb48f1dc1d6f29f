/* The 8-bit GEMM on values widened to 16 bits. */
#include "runtime/kernels/neon/vector.h"

#define FORMAT NN_GEMM_WIDE
#define HAS_SPLIT_TILES 1
#define STEP_BYTES 2
#define WEIGHT_BYTES 8
#define INSTRUCTION "smlal %0.4s, %1.4h, %2.h[%3]"
#define UPPER_INSTRUCTION "smlal2 %0.4s, %1.8h, %2.h[%3]"

#include "runtime/kernels/layers/staging.h"
#include "runtime/kernels/neon/by_lane.h"

const nn_gemm_kernel nn_neon_gemm_wide =
    TILED_KERNEL(.name = "q8_gemm_5x16_neon_wide", .rows = NN_NUMBER_I16, .weights = NN_NUMBER_I16,
                 .depth_step = 1, .stage = stage_words);
