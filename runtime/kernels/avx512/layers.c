#include "runtime/kernels/avx512/vector.h"

#define ISA "avx512"
#define TILE "6x64"
#define MOST_VECTORS 4
#define ROWS_FOR(vectors) ((vectors) == 4 ? 6 : 8)

#include "runtime/kernels/avx2/thin_dot.h"
#include "runtime/kernels/avx512/pairs.h"
#include "runtime/kernels/kernels.h"
#include "runtime/kernels/layers/all.h"
#include "runtime/kernels/math.h"

void nn_install_avx512(nn_kernels *kernels) {
    kernels->compressed = &nn_compressed_avx512;
    kernels->math = &nn_math_kernels_avx512;
    install_layer_kernels(&kernels->layers);
    kernels->layers.gemm[NN_GEMM_THIN_DOT] = &nn_gemm_thin_dot_avx2;
    kernels->layers.gemm[NN_GEMM_PAIRS] = nn_gemm_pairs_avx512;
}
