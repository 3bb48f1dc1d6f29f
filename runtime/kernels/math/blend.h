/* The passes of a bilinear resize, which take the steps of runtime/ops/resize.h. */
#pragma once

#include "runtime/kernels/math/fold.h"

INLINE floats interpolate(floats first, floats second, float fraction) {
    return first + (second - first) * fraction;
}

static void blend_pixels(size_t count, const nn_blend *blends, size_t channels, const float *input,
                         size_t output_stride, float *output) {
    for (size_t pixel = 0; pixel < count; pixel++, output += output_stride) {
        nn_blend blend = blends[pixel];
        /* What spills past a pixel is overwritten by the next one, or falls in the padding. */
        for (size_t at = 0; at < channels; at += LANES) {
            floats first, second;
            memcpy(&first, input + blend.first * channels + at, sizeof first);
            memcpy(&second, input + blend.second * channels + at, sizeof second);
            first = interpolate(first, second, blend.fraction);
            memcpy(output + at, &first, sizeof first);
        }
    }
}

INLINE block blend_block(const float *top, const float *bottom, float fraction) {
    block upper = load_floats(top), lower = load_floats(bottom);
    EACH_PART(i) upper.part[i] = interpolate(upper.part[i], lower.part[i], fraction);
    return upper;
}

INLINE void blend_and_store(nn_encoding storage, const nn_format *format, size_t length,
                            const float *top, const float *bottom, float fraction, void *output) {
    codec to = codec_of(storage, format);
    EACH_BLOCK(length,
               store_block(to, output, at, count, blend_block(top + at, bottom + at, fraction)));
}

static void blend_rows(const nn_format *format, size_t count, const float *top, const float *bottom,
                       float fraction, void *output) {
    WITH_STORAGE(format->storage, blend_and_store, format, count, top, bottom, fraction, output);
}

/* Rounds as storing would, since ties that rounding makes go to the first channel. Blended integers
 * stay between their sources, so they need no clamp. */
INLINE floats as_if_stored(nn_encoding storage, floats values) {
    if (storage != NN_STORED_F16) return nn_is_scaled(storage) ? values + ROUNDER : values;
    uint16_t halves[LANES];
    store_halves(halves, values);
    return load_halves(halves);
}

INLINE void blend_and_search(nn_encoding storage, size_t length, nn_span channels, const float *top,
                             const float *bottom, size_t rows, const nn_blend *blends,
                             int32_t *indexes) {
    /* Going down before across keeps a block's channels in the nearest cache. */
    for (size_t at = 0; at < length; at += NN_BLOCK) {
        for (size_t row = 0; row < rows; row++) {
            leaders best = no_leaders();
            floats position = splat(0);
            for (size_t channel = 0; channel < channels.count; channel++, position += 1) {
                size_t first = channel * channels.stride + at;
                block values = blend_block(top + first, bottom + first, blends[row].fraction);
                EACH_PART(i) values.part[i] = as_if_stored(storage, values.part[i]);
                best = challenge(best, values, position);
            }
            store_indexes(indexes + row * length + at, length - at, best.position);
        }
    }
}

static void blend_rows_to_largest(const nn_format *format, size_t count, nn_span channels,
                                  const float *top, const float *bottom, size_t rows,
                                  const nn_blend *blends, int32_t *indexes) {
    WITH_STORAGE(format->storage, blend_and_search, count, channels, top, bottom, rows, blends,
                 indexes);
}
