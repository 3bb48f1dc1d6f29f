/* Builds the kernels of runtime/kernels/math.h. An instruction set's math.c includes this after it
 * has included its vector.h and defined what is listed here, and then states its table with
 * MATH_KERNELS.
 *
 *   square_root               correctly rounded
 *   number_at_least           the same as at_least, but NaN becomes the bound
 *   larger, smaller           NaN if either is
 *   load_bytes, store_bytes   NN_BLOCK bytes, flipped, as integers from 0 to 255
 *   octets, larger_bytes      a vector of unsigned bytes, and the maximum of two
 *   look_up_bytes             LOOK_UP_WIDTH bytes through a table
 *   stage_in, stage_out       copy fewer than 64 bytes to or from a buffer of 64
 */
#pragma once

#include "runtime/kernels/math/blend.h"
#include "runtime/kernels/math/byte_products.h"
#include "runtime/kernels/math/elementwise.h"
#include "runtime/kernels/math/normalize.h"
#include "runtime/kernels/math/norms.h"
#include "runtime/kernels/math/rotate.h"
#include "runtime/kernels/math/thin_products.h"

#define MATH_KERNELS(name)                                                                         \
    const nn_math_kernels nn_math_kernels_##name = {#name,                                         \
                                                    binary,                                        \
                                                    unary,                                         \
                                                    look_up,                                       \
                                                    convert,                                       \
                                                    fold_windows,                                  \
                                                    fold_rows,                                     \
                                                    find_extreme,                                  \
                                                    softmax,                                       \
                                                    normalize_rows,                                \
                                                    rotate,                                        \
                                                    multiply_thin,                                 \
                                                    multiply_thin_transposed,                      \
                                                    exponentiate,                                  \
                                                    scale_row,                                     \
                                                    add_to_row,                                    \
                                                    apply_slopes,                                  \
                                                    scale_to_norm,                                 \
                                                    normalize_responses,                           \
                                                    find_contenders,                               \
                                                    multiply_bytes,                                \
                                                    blend_pixels,                                  \
                                                    blend_rows,                                    \
                                                    blend_rows_to_largest}
