/* The kernels that each Arm tier adds. */
#include "runtime/kernels/kernels.h"
#include "runtime/kernels/neon/cores.h"
#include "runtime/kernels/neon/neon.h"

void nn_install_neon(nn_kernels *kernels) {
    kernels->compressed = &nn_compressed_neon;
    nn_layer_kernels *layers = &kernels->layers;
    kernels->math = &nn_math_kernels_neon;
    nn_neon_install_shared(layers);
    layers->gemm[NN_GEMM_F32] = &nn_neon_gemm_f32;
    layers->gemm[NN_GEMM_F16] = &nn_neon_gemm_f16;
    layers->gemm[NN_GEMM_BF16] = &nn_neon_gemm_rounded;
    layers->gemm[NN_GEMM_WIDE] = &nn_neon_gemm_wide;
    /* Its loads and pairwise additions cost a small core more than widening does. */
    if (!nn_neon_has_only_small_cores()) layers->gemm[NN_GEMM_DOT] = &nn_neon_gemm_narrow;
    layers->depthwise[NN_DEPTHWISE_F32] = &nn_neon_depthwise_f32;
    layers->depthwise[NN_DEPTHWISE_F16] = &nn_neon_depthwise_f16;
    layers->depthwise[NN_DEPTHWISE_Q8] = &nn_neon_depthwise_wide;
}

void nn_install_neon_dot(nn_kernels *kernels) {
    kernels->compressed = &nn_compressed_neon_dot;
    kernels->layers.gemm[NN_GEMM_DOT] = &nn_neon_gemm_dot;
    kernels->layers.depthwise[NN_DEPTHWISE_DOT] = &nn_neon_depthwise_dot;
}

void nn_install_neon_fp16(nn_kernels *kernels) {
    kernels->math = nn_neon_half_math();
    kernels->layers.gemm[NN_GEMM_HALF_SUMS] = &nn_neon_gemm_half_sums;
    kernels->layers.depthwise[NN_DEPTHWISE_HALF_SUMS] = &nn_neon_depthwise_half_sums;
}

void nn_install_neon_i8mm(nn_kernels *kernels) {
    kernels->compressed = &nn_compressed_neon_i8mm;
    kernels->layers.gemm[NN_GEMM_DOT] = &nn_neon_gemm_i8mm;
}

void nn_install_neon_bf16(nn_kernels *kernels) {
    kernels->layers.gemm[NN_GEMM_BF16] = &nn_neon_gemm_bfmmla;
    kernels->layers.gemm[NN_GEMM_THIN_BF16] = &nn_neon_gemm_bfdot;
}
