/* The 8-bit layer kernels on AVX-VNNI, for CPUs that have dot products but no AVX-512. */
#include "runtime/kernels/avx2/vector.h"

#define MOST_VECTORS 2
#define ROWS_FOR(vectors) ((vectors) == 2 ? 6 : 8)

#include "runtime/kernels/avx2/row_sums.h"
#include "runtime/kernels/kernels.h"
#include "runtime/kernels/layers/depthwise.h"
#include "runtime/kernels/layers/gemm.h"
#include "runtime/kernels/layers/staging.h"

GEMM_KERNEL(gemm_dot, NN_GEMM_DOT, .name = "q8_gemm_6x16c4_avx2_vnni", .rows = NN_NUMBER_U8,
            .weights = NN_NUMBER_I8, .depth_step = 4, .stage = stage_bytes, .sum_rows = sum_rows);
DEPTHWISE_BYTE_KERNEL(depthwise_q8, "q8_depthwise_avx2_vnni");

void nn_install_avx2_vnni(nn_kernels *kernels) {
    kernels->compressed = &nn_compressed_avx2_vnni;
    kernels->layers.gemm[NN_GEMM_DOT] = &gemm_dot;
    kernels->layers.depthwise[NN_DEPTHWISE_Q8] = &depthwise_q8;
}
