/* The BF16 GEMM on BFMMLA. */
#include "runtime/kernels/neon/vector.h"

#define FORMAT NN_GEMM_BF16
#define INSTRUCTION "bfmmla %0.4s, %1.8h, %2.8h"

#include "runtime/kernels/neon/by_pairs.h"

const nn_gemm_kernel nn_neon_gemm_bfmmla =
    TILED_KERNEL(.name = "bf16_gemm_4x24c4_neon_bfmmla", .rows = NN_NUMBER_BF16,
                 .weights = NN_NUMBER_BF16, .depth_step = 4, .stage = nn_neon_stage_bfloats);
