/* Linear quantization of plain integer tensors, whose scales and zero points are tensors too.
 *
 * Dequantizing, operating and quantizing with constant scales becomes the operation's quantized
 * form, so a front end spells a quantized operator in just that way. */
#pragma once

#include "runtime/builder/graph.h"

/* `scale` has one element; or is a list along `axis`; or has the tensor's rank, and then each of
 * its entries serves a block. Blocks are `block_size` long on `axis`, where the last may be short,
 * and otherwise divide the tensor evenly. */
typedef struct nb_quantization {
    nb_value *scale;
    nb_value *zero_point; /* Shaped as `scale`, and of the integers' type. NULL for 0. */
    int32_t axis, block_size;
    int32_t type; /* The result's. 0 for the zero point's, or when dequantizing the scale's. */
    int32_t bits; /* 2 or 4 for narrow integers, each held in a byte. Otherwise 0. */
} nb_quantization;

/* Rounds input / scale half to even, adds the zero point and saturates. */
nb_value *nb_quantize(nb_graph *graph, nb_value *input, nb_quantization options);
nb_value *nb_dequantize(nb_graph *graph, nb_value *input, nb_quantization options);
/* UINT8 that spans the input's range and 0, then its scale and its zero point, both of rank 0. */
nb_values nb_quantize_dynamically(nb_graph *graph, nb_value *input);

/* Between 8-bit integers and a UINT8 list in which each has 2 or 4 bits, the first the lowest.
 * `type` is NN_I8 or NN_U8, and `shape` an INT32 list. Packing drops the higher bits. */
nb_value *nb_unpack_bits(nb_graph *graph, nb_value *bytes, int32_t bits, int32_t type,
                         nb_value *shape);
nb_value *nb_pack_bits(nb_graph *graph, nb_value *integers, int32_t bits);
