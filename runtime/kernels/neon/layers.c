/* The layer kernels that come from the shared vector layer. */
#include "runtime/kernels/neon/vector.h"

#define ISA "neon"

#include "runtime/kernels/layers/long_sums.h"
#include "runtime/kernels/layers/winograd.h"
#include "runtime/kernels/neon/neon.h"

void nn_neon_install_shared(nn_layer_kernels *kernels) {
    static const nn_winograd_kernels winograd = {ISA, transform_filter, transform_input,
                                                 transform_output};
    *kernels = (nn_layer_kernels){.winograd = &winograd};
    install_long_sums(kernels);
}
