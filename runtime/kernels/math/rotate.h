/* The kernel of rotary position embedding. */
#pragma once

#include "runtime/kernels/math/block.h"

INLINE void rotate_halves(codec format, size_t pairs, const void *input, const void *cosines,
                          const void *sines, void *output) {
    EACH_BLOCK(pairs, {
        block x = load_block(format, input, at, count),
              y = load_block(format, input, pairs + at, count);
        block cosine = load_block(format, cosines, at, count),
              sine = load_block(format, sines, at, count);
        EACH_PART(i) {
            floats turned = multiply_add(x.part[i], cosine.part[i], -(y.part[i] * sine.part[i]));
            y.part[i] = multiply_add(y.part[i], cosine.part[i], x.part[i] * sine.part[i]);
            x.part[i] = turned;
        }
        store_block(format, output, at, count, x);
        store_block(format, output, pairs + at, count, y);
    });
}

/* Each of the first half of a block's elements, twice; the first time multiplied by `sign`. */
INLINE block doubled(block values, float sign) {
    float single[NN_BLOCK], twice[NN_BLOCK];
    store_floats(single, values);
    for (int i = 0; i < NN_BLOCK / 2; i++)
        twice[2 * i] = single[i] * sign, twice[2 * i + 1] = single[i];
    return load_floats(twice);
}

INLINE void rotate_neighbours(codec format, size_t pairs, const void *input, const void *cosines,
                              const void *sines, void *output) {
    EACH_BLOCK(2 * pairs, {
        block x = load_block(format, input, at, count);
        block cosine = doubled(load_block(format, cosines, at / 2, count / 2), 1);
        block sine = doubled(load_block(format, sines, at / 2, count / 2), -1);
        EACH_PART(i)
        x.part[i] =
            multiply_add(x.part[i], cosine.part[i], exchange_lanes(x.part[i], 1) * sine.part[i]);
        store_block(format, output, at, count, x);
    });
}

INLINE void rotate_row(nn_encoding storage, const nn_rotation_parameters *parameters,
                       const void *input, const void *cosines, const void *sines, void *output) {
    codec format = codec_of(storage, &parameters->format);
    size_t pairs = parameters->pairs, rest = parameters->length - 2 * pairs;
    if (parameters->interleaved)
        rotate_neighbours(format, pairs, input, cosines, sines, output);
    else
        rotate_halves(format, pairs, input, cosines, sines, output);
    if (rest)
        memmove(element_at(storage, output, 2 * pairs), element_at(storage, input, 2 * pairs),
                rest * nn_encoded_size(storage));
}

static void rotate(const nn_rotation_parameters *parameters, const void *input, const void *cosines,
                   const void *sines, void *output) {
    WITH_FLOAT_STORAGE(parameters->format.storage, rotate_row, parameters, input, cosines, sines,
                       output);
}
