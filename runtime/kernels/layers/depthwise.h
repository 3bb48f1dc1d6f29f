/* The depthwise kernel. A tile is a few neighbouring output pixels of one vector of channels, so
 * that each input vector is loaded once for all the taps of a filter row that meet it. */
#pragma once

#include "runtime/kernels/layers/depthwise_sliding.h"

enum { MOST_PIXELS = 8, MOST_TAPS = 5 };

typedef enum depthwise_input { OF_FLOATS, OF_HALVES, OF_UNSIGNED, OF_SIGNED } depthwise_input;

/* All constants. With no `taps`, filter width, stride and dilation are the job's. */
typedef struct depthwise_tile {
    depthwise_input input;
    int pixels, taps, stride;
    bool is_inside; /* No column is padding, and every pixel is wanted. */
} depthwise_tile;

typedef struct depthwise_sums {
    floats reals[MOST_PIXELS];
    ints integers[MOST_PIXELS];
} depthwise_sums;

INLINE bool is_of_bytes(depthwise_tile tile) {
    return tile.input >= OF_UNSIGNED;
}

INLINE size_t depthwise_element_size(depthwise_tile tile) {
    return is_of_bytes(tile) ? 1 : tile.input == OF_HALVES ? 2 : 4;
}

INLINE size_t depthwise_tap_bytes(depthwise_tile tile) {
    return tile.input == OF_FLOATS ? VECTOR_BYTES : VECTOR_BYTES / 2;
}

INLINE size_t depthwise_header_bytes(depthwise_tile tile) {
    return is_of_bytes(tile) ? 2 * VECTOR_BYTES : VECTOR_BYTES;
}

INLINE floats depthwise_weights(depthwise_tile tile, const char *data) {
    if (is_of_bytes(tile)) return (floats)load_factors(data);
    return tile.input == OF_HALVES ? load_halves(data) : load_floats(data);
}

INLINE floats depthwise_values(depthwise_tile tile, uintptr_t address, size_t count,
                               ints zero_point) {
    if (!is_of_bytes(tile))
        return load_reals((const void *)address, tile.input == OF_HALVES, count);
    return (floats)(load_widened((const void *)address, tile.input == OF_SIGNED, count) -
                    zero_point);
}

INLINE void depthwise_add(depthwise_tile tile, depthwise_sums *sums, int pixel, floats values,
                          floats weights) {
    if (is_of_bytes(tile))
        sums->integers[pixel] =
            add_small_products(sums->integers[pixel], (ints)values, (ints)weights);
    else
        sums->reals[pixel] = multiply_add(values, weights, sums->reals[pixel]);
}

/* Addresses are integers here, as those of padding columns lie outside the input. */
INLINE void depthwise_row(depthwise_tile tile, depthwise_sums *sums, uintptr_t address,
                          size_t stride, uint32_t inside, const char *filter, size_t count,
                          ints zero_point) {
    floats weights[MOST_TAPS];
    UNROLLED for (int t = 0; t < tile.taps; t++) weights[t] =
        depthwise_weights(tile, filter + t * depthwise_tap_bytes(tile));
    UNROLLED for (int c = 0; c < (tile.pixels - 1) * tile.stride + tile.taps;
                  c++, address += stride) {
        if (!tile.is_inside && __builtin_expect(!(inside >> c & 1), 0)) continue;
        floats values = in_register(depthwise_values(tile, address, count, zero_point));
        UNROLLED for (int p = 0; p < tile.pixels; p++) {
            int tap = c - p * tile.stride;
            if (tap >= 0 && tap < tile.taps) depthwise_add(tile, sums, p, values, weights[tap]);
        }
    }
}

INLINE void depthwise_any_row(depthwise_tile tile, depthwise_sums *sums,
                              const nn_depthwise_job *job, uintptr_t line, size_t column,
                              const char *filter, size_t count, ints zero_point) {
    for (size_t t = 0; t < job->filter_width; t++, column += job->dilation) {
        floats weights = depthwise_weights(tile, filter + t * depthwise_tap_bytes(tile));
        UNROLLED for (int p = 0; p < tile.pixels; p++) {
            size_t at = column + p * job->stride;
            if (at < job->input_width)
                depthwise_add(
                    tile, sums, p,
                    depthwise_values(tile, line + at * job->input_stride, count, zero_point),
                    weights);
        }
    }
}

INLINE void depthwise_store(depthwise_tile tile, depthwise_sums *sums, const nn_depthwise_job *job,
                            const char *block, char *output, size_t wanted, size_t count,
                            const byte_packer *packer) {
    size_t stride = job->output_stride;
    if (!is_of_bytes(tile)) {
        finish_floats(&job->finish, sums->reals, tile.pixels);
        UNROLLED for (int p = 0; p < tile.pixels; p++) {
            if (tile.is_inside || (size_t)p < wanted)
                store_reals(output + p * stride, sums->reals[p], tile.input == OF_HALVES, count);
        }
        return;
    }
    floats multipliers = load_floats(block + VECTOR_BYTES);
    UNROLLED for (int first = 0; first < tile.pixels; first += 4) {
        ints rounded[4];
        UNROLLED for (int i = 0; i < 4; i++) rounded[i] =
            first + i < tile.pixels ? rescale(sums->integers[first + i], multipliers, true)
                                    : rounded[0];
        ints packed = pack_bytes(rounded, packer);
        UNROLLED for (int p = first; p < first + 4; p++) {
            if (p < tile.pixels && (tile.is_inside || (size_t)p < wanted))
                store_quarter(output + p * stride, packed, p - first, count);
        }
    }
}

/* Computes the tile at output column `x` for channels [first, end). */
INLINE void depthwise_channels(depthwise_tile tile, const nn_depthwise_job *shared, size_t x,
                               size_t first, size_t end) {
    /* A private copy, which no store to the output can change. */
    const nn_depthwise_job copy = *shared, *job = &copy;
    ptrdiff_t column = job->origin + (ptrdiff_t)(x * job->stride);
    uint32_t inside = 0;
    for (int c = 0; !tile.is_inside && c < (tile.pixels - 1) * tile.stride + tile.taps; c++)
        inside |= (uint32_t)((size_t)(column + c) < job->input_width) << c;
    size_t size = depthwise_element_size(tile),
           row_bytes = job->filter_width * depthwise_tap_bytes(tile);
    size_t header = depthwise_header_bytes(tile);
    const char *block =
        (const char *)job->weights + first / LANES * (header + job->filter_height * row_bytes);
    char *output = (char *)job->output + x * job->output_stride;
    ints zero_point = (ints){0} + (job->input_bytes.zero_point - job->input_bytes.flip);
    byte_packer packer = make_byte_packer(job->finish.bytes);
    for (size_t channel = first; channel < end; channel += LANES) {
        size_t count = HAS_MASKS || !tile.taps ? fewer(LANES, end - channel) : LANES;
        const char *filter = block + header;
        depthwise_sums sums;
        UNROLLED for (int p = 0; p < tile.pixels; p++) sums.reals[p] = load_floats(block),
                                                       sums.integers[p] = load_ints(block);
        for (size_t row = 0; row < job->filter_height; row++, filter += row_bytes) {
            if (!job->lines[row]) continue;
            uintptr_t line = (uintptr_t)job->lines[row] + channel * size;
            if (tile.taps)
                depthwise_row(tile, &sums, line + (size_t)column * job->input_stride,
                              job->input_stride, inside, filter, count, zero_point);
            else
                depthwise_any_row(tile, &sums, job, line, (size_t)column, filter, count,
                                  zero_point);
        }
        depthwise_store(tile, &sums, job, block, output + channel * size, job->output_width - x,
                        count, &packer);
        block = filter;
    }
}

typedef void depthwise_function(const nn_depthwise_job *job, size_t x, size_t first, size_t end);

/* For one filter width and stride. Widths that are multiples of 7 are common enough to serve. */
typedef struct depthwise_tiles {
    depthwise_function *inside, *eight, *seven, *four;
} depthwise_tiles;

typedef struct depthwise_table {
    depthwise_tiles by_shape[2][2]; /* 3 or 5 taps; stride 1 or 2. */
    depthwise_function *any;
} depthwise_table;

/* Channels [first, end) of a line whose shape has tiles of its own. */
static inline void depthwise_tuned(depthwise_input input, const nn_depthwise_job *job,
                                   const depthwise_table *table, size_t first, size_t end) {
    if (input == OF_FLOATS && slide_line(job, first, end)) return;
    const depthwise_tiles *tiles = &table->by_shape[job->filter_width == 5][job->stride - 1];
    for (size_t x = 0, pixels; x < job->output_width; x += pixels) {
        size_t left = job->output_width - x;
        ptrdiff_t column = job->origin + (ptrdiff_t)(x * job->stride);
        pixels = left <= 4 ? 4 : left <= 7 || left == 14 ? 7 : 8;
        bool is_inside =
            column >= 0 && (size_t)column + 7 * job->stride + job->filter_width <= job->input_width;
        (pixels == 4   ? tiles->four
         : pixels == 7 ? tiles->seven
         : is_inside   ? tiles->inside
                       : tiles->eight)(job, x, first, end);
    }
}

/* Part of a vector is slow without masks, so the last whole vector's worth of channels is computed
 * instead, with weights taken from the last two blocks. */
static inline void depthwise_last_channels(depthwise_input input, const nn_depthwise_job *job,
                                           const depthwise_table *table) {
    depthwise_tile tile = {input};
    size_t header = depthwise_header_bytes(tile), tap = depthwise_tap_bytes(tile);
    size_t block_bytes = header + job->filter_height * job->filter_width * tap;
    size_t first = job->channels - LANES, skipped = job->channels % LANES;
    const char *from = (const char *)job->weights + first / LANES * block_bytes;
    _Alignas(VECTOR_BYTES) char block[(2 + MOST_TAPS * MOST_TAPS) * VECTOR_BYTES];
    for (size_t at = 0, bytes; at < block_bytes; at += bytes) {
        bytes = at < header ? VECTOR_BYTES : tap;
        size_t kept = bytes / LANES * (LANES - skipped);
        memcpy(block + at, from + at + bytes - kept, kept);
        memcpy(block + at + kept, from + block_bytes + at, bytes - kept);
    }
    size_t offset = first * depthwise_element_size(tile);
    const void *lines[MOST_TAPS];
    for (size_t row = 0; row < job->filter_height; row++)
        lines[row] = job->lines[row] ? (const char *)job->lines[row] + offset : NULL;
    nn_depthwise_job last = *job;
    last.lines = lines, last.weights = block, last.output = (char *)job->output + offset;
    depthwise_tuned(input, &last, table, 0, LANES);
}

static inline void depthwise_line(depthwise_input input, const nn_depthwise_job *job,
                                  const depthwise_table *table) {
    size_t tuned = 0;
    if ((job->filter_width == 3 || job->filter_width == 5) && job->stride <= 2 &&
        job->dilation == 1)
        tuned = HAS_MASKS ? job->channels : job->channels / LANES * LANES;
    if (tuned) depthwise_tuned(input, job, table, 0, tuned);
    if (tuned == job->channels) return;
    if (tuned && job->filter_height <= MOST_TAPS) {
        depthwise_last_channels(input, job, table);
        return;
    }
    for (size_t x = 0; x < job->output_width; x += MOST_PIXELS)
        table->any(job, x, tuned, job->channels);
}

#define DEPTHWISE_TILE(name, ...)                                                                  \
    NOT_INLINED void name(const nn_depthwise_job *job, size_t x, size_t first, size_t end) {       \
        depthwise_channels((depthwise_tile){__VA_ARGS__}, job, x, first, end);                     \
    }
#define DEPTHWISE_TILES(name, input, taps, stride)                                                 \
    DEPTHWISE_TILE(name##_##taps##s##stride##_inside, input, 8, taps, stride, true)                \
    DEPTHWISE_TILE(name##_##taps##s##stride##_8, input, 8, taps, stride)                           \
    DEPTHWISE_TILE(name##_##taps##s##stride##_7, input, 7, taps, stride)                           \
    DEPTHWISE_TILE(name##_##taps##s##stride##_4, input, 4, taps, stride)
#define DEPTHWISE_ENTRY(name) {name##_inside, name##_8, name##_7, name##_4}

/* Defines the function `name`, which convolves a line of that input. */
#define DEPTHWISE_FUNCTION(name, input)                                                            \
    DEPTHWISE_TILES(name, input, 3, 1)                                                             \
    DEPTHWISE_TILES(name, input, 3, 2)                                                             \
    DEPTHWISE_TILES(name, input, 5, 1)                                                             \
    DEPTHWISE_TILES(name, input, 5, 2)                                                             \
    DEPTHWISE_TILE(name##_any, input, MOST_PIXELS)                                                 \
    static void name(const nn_depthwise_job *job) {                                                \
        static const depthwise_table table = {                                                     \
            {{DEPTHWISE_ENTRY(name##_3s1), DEPTHWISE_ENTRY(name##_3s2)},                           \
             {DEPTHWISE_ENTRY(name##_5s1), DEPTHWISE_ENTRY(name##_5s2)}},                          \
            name##_any};                                                                           \
        depthwise_line(input, job, &table);                                                        \
    }

/* Defines the nn_depthwise_kernel `kernel`, for signed and unsigned bytes. */
#define DEPTHWISE_BYTE_KERNEL(kernel, text)                                                        \
    DEPTHWISE_FUNCTION(kernel##_unsigned, OF_UNSIGNED)                                             \
    DEPTHWISE_FUNCTION(kernel##_signed, OF_SIGNED)                                                 \
    static void kernel##_convolve(const nn_depthwise_job *job) {                                   \
        (job->input_bytes.flip ? kernel##_signed : kernel##_unsigned)(job);                        \
    }                                                                                              \
    static const nn_depthwise_kernel kernel = {text, kernel##_convolve, NN_NUMBER_I16, LANES}
