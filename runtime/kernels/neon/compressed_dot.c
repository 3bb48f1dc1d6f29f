/* The kernels for compressed weights on SDOT. */
#include "runtime/kernels/neon/dot_quads.h"

#define ISA "neon_dot"
#define VECTORS 4
#define TALL_ROWS 4
#define TALL_VECTORS 4

#include "runtime/kernels/layers/compressed.h"

const nn_compressed_kernels nn_compressed_neon_dot = COMPRESSED_KERNELS;
