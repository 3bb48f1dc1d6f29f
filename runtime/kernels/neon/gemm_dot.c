/* The 8-bit GEMM on SDOT. */
#include "runtime/kernels/neon/vector.h"

#define FORMAT NN_GEMM_DOT
#define HAS_SPLIT_TILES 1
#define STEP_BYTES 4
#define WEIGHT_BYTES 16
#define INSTRUCTION "sdot %0.4s, %1.16b, %2.4b[%3]"

#include "runtime/kernels/layers/staging.h"
#include "runtime/kernels/neon/by_lane.h"
#include "runtime/kernels/neon/row_sums.h"

const nn_gemm_kernel nn_neon_gemm_dot =
    TILED_KERNEL(.name = "q8_gemm_5x16c4_neon_dot", .rows = NN_NUMBER_I8, .weights = NN_NUMBER_I8,
                 .depth_step = 4, .stage = stage_bytes, .sum_rows = sum_rows);
