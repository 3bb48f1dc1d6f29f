/* The 8-bit GEMM on SMMLA. */
#include "runtime/kernels/neon/vector.h"

#define FORMAT NN_GEMM_DOT
#define INSTRUCTION "smmla %0.4s, %1.16b, %2.16b"

#include "runtime/kernels/layers/staging.h"
#include "runtime/kernels/neon/by_pairs.h"
#include "runtime/kernels/neon/row_sums.h"

const nn_gemm_kernel nn_neon_gemm_i8mm =
    TILED_KERNEL(.name = "q8_gemm_4x24c8_neon_i8mm", .rows = NN_NUMBER_I8, .weights = NN_NUMBER_I8,
                 .depth_step = 8, .stage = stage_bytes, .sum_rows = sum_rows);
