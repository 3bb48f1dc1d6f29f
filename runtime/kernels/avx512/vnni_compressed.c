/* The kernels for compressed weights on AVX-512 VNNI. */
#include "runtime/kernels/avx512/vector.h"

#define ISA "avx512_vnni"
#define DOT_BYTES "vpdpbusd"
#define VECTORS 4
#define TALL_ROWS 4
#define TALL_VECTORS 4

#include "runtime/kernels/layers/broadcast_quads.h"
#include "runtime/kernels/layers/compressed.h"

const nn_compressed_kernels nn_compressed_avx512_vnni = COMPRESSED_KERNELS;
