/* The kernels for compressed weights on AVX-VNNI. */
#include "runtime/kernels/avx2/vector.h"

#define ISA "avx2_vnni"
#define DOT_BYTES "%{vex%} vpdpbusd"
#define VECTORS 2
#define TALL_ROWS 4
#define TALL_VECTORS 2

#include "runtime/kernels/layers/broadcast_quads.h"
#include "runtime/kernels/layers/compressed.h"

const nn_compressed_kernels nn_compressed_avx2_vnni = COMPRESSED_KERNELS;
