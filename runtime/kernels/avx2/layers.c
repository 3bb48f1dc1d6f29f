#include "runtime/kernels/avx2/vector.h"

#define ISA "avx2"
#define TILE "6x16"
#define MOST_VECTORS 2
#define ROWS_FOR(vectors) ((vectors) == 2 ? 6 : 8)

#include "runtime/kernels/avx2/thin_dot.h"
#include "runtime/kernels/kernels.h"
#include "runtime/kernels/layers/all.h"
#include "runtime/kernels/math.h"

void nn_install_avx2(nn_kernels *kernels) {
    kernels->compressed = &nn_compressed_avx2;
    kernels->math = &nn_math_kernels_avx2;
    install_layer_kernels(&kernels->layers);
    kernels->layers.gemm[NN_GEMM_THIN_DOT] = &nn_gemm_thin_dot_avx2;
}
