#include "runtime/kernels/neon/vector.h"

#define ISA "neon"
#define TILE "6x16"
#define MOST_VECTORS 4
#define ROWS_FOR(vectors) ((vectors) == 4 ? 6 : 8)

#include "runtime/kernels/kernels.h"
#include "runtime/kernels/layers/all.h"
#include "runtime/kernels/math.h"

void nn_install_neon(nn_kernels *kernels) {
    kernels->math = &nn_math_kernels_neon;
    install_layer_kernels(&kernels->layers);
}
