#include "runtime/kernels/portable/vector.h"

#define ISA "portable"
#define TILE "4x8"
#define MOST_VECTORS 2
#define ROWS_FOR(vectors) 4

#include "runtime/kernels/kernels.h"
#include "runtime/kernels/layers/all.h"
#include "runtime/kernels/math.h"

void nn_install_portable(nn_kernels *kernels) {
    kernels->compressed = &nn_compressed_portable;
    kernels->math = &nn_math_kernels_portable;
    install_layer_kernels(&kernels->layers);
}
