/* The 8-bit depthwise kernel for dot-product instructions. Four input lines are zipped, so that a
 * lane holds a column of one channel, and one instruction applies four taps to it.
 *
 * Beyond its vector.h, the including file defines:
 *
 *   DOT_FLIP                         0 if dot_bytes takes unsigned values, 0x80 if signed ones
 *   zip_bytes(lines, zipped)         four vectors to four, within each 16 bytes
 *   pack_zipped(rounded, packer)     as pack_bytes, but undoing that order
 *   load_between(data, first, end, filler)   bytes [first, end) of a vector, touching no others */
#pragma once

#include "runtime/kernels/layers/common.h"

enum {
    ZIPPED = 4,
    MOST_ZIPPED_PIXELS = 4,
    MOST_ZIPPED_TAPS = 7,
    ZIPPED_BYTES = ZIPPED * VECTOR_BYTES
};

/* What one line's tiles share. */
typedef struct zipping {
    ints padding; /* The input's zero point, as stored. */
    ints flip;    /* From stored values to those that dot_bytes takes. */
    byte_packer packer;
    const nn_depthwise_job *job;
    size_t block_bytes;
    bool flips;
} zipping;

/* Plain vectors are whole and need no flip. Only the last kind adds the weights' offset. */
typedef enum zipped_kind { PLAIN_TILE, MASKED_TILE, OFFSET_TILE, ZIPPED_KINDS } zipped_kind;

/* All constants. */
typedef struct zipped_tile {
    int pixels, taps, stride;
    zipped_kind kind;
} zipped_tile;

INLINE ints repeat_byte(uint8_t byte) {
    return (ints){0} + (int32_t)(byte * 0x01010101U);
}

/* Rows past the filter's last have weights of 0, so any line will do for them. */
INLINE const void *line_of(const nn_depthwise_job *job, size_t row, size_t height, size_t offset) {
    return (const void *)((uintptr_t)job->lines[fewer(row, height - 1)] + offset);
}

INLINE void add_zipped(ints *sums, const ints *zipped, const char *weights) {
    UNROLLED for (int v = 0; v < ZIPPED; v++) sums[v] =
        dot_bytes(sums[v], zipped[v], load_ints(weights + v * VECTOR_BYTES));
}

/* The offset is the same for all of a block's channels. */
INLINE void add_offset(ints *sums, const ints *zipped, ints offset) {
    UNROLLED for (int v = 0; v < ZIPPED; v++) sums[v] = dot_bytes(sums[v], zipped[v], offset);
}

INLINE bool has_offset(const nn_depthwise_job *job, const char *block) {
    return job->weight_offset && block[(2 + job->filter_width) * ZIPPED_BYTES];
}

INLINE ints finish_zipped(const zipping *shared, const ints *sums, const char *block) {
    ints rounded[ZIPPED];
    UNROLLED for (int v = 0; v < ZIPPED; v++) rounded[v] =
        rescale(sums[v], load_floats(block + ZIPPED_BYTES + v * VECTOR_BYTES), false);
    return pack_zipped(rounded, &shared->packer);
}

/* Each column is zipped once, for all the pixels whose windows hold it. */
INLINE void add_four_lines(zipped_tile tile, const zipping *shared, ints (*sums)[ZIPPED], int row,
                           size_t column, size_t channel, size_t count, const char *weights) {
    const nn_depthwise_job *job = shared->job;
    size_t offset = column * job->input_stride + channel;
    ints lacking = (ints)broadcast(weights + tile.taps * ZIPPED_BYTES);
    UNROLLED for (int c = 0; c < (tile.pixels - 1) * tile.stride + tile.taps; c++) {
        ints loaded[ZIPPED], zipped[ZIPPED];
        if (__builtin_expect(column + c < job->input_width, 1)) {
            UNROLLED for (int i = 0; i < ZIPPED; i++) {
                const void *data = line_of(job, row + i, tile.taps, offset);
                loaded[i] = row + i >= tile.taps ? loaded[i - 1]
                            : tile.kind == PLAIN_TILE
                                ? (ints)in_register(load_floats(data))
                                : load_between(data, 0, count, (ints){0}) ^ shared->flip;
            }
            zip_bytes(loaded, zipped);
        } else {
            UNROLLED for (int v = 0; v < ZIPPED; v++) zipped[v] = shared->padding ^ shared->flip;
        }
        offset = opaque(offset + job->input_stride);
        UNROLLED for (int p = 0; p < tile.pixels; p++) {
            int tap = c - p * tile.stride;
            if (tap < 0 || tap >= tile.taps) continue;
            add_zipped(sums[p], zipped, weights + tap * ZIPPED_BYTES);
            if (tile.kind == OFFSET_TILE) add_offset(sums[p], zipped, lacking);
        }
    }
}

/* Computes `tiles` tiles of a square filter from output column `x`, for one vector of channels. */
INLINE void zipped_row(zipped_tile tile, const zipping *common, size_t x, size_t tiles,
                       size_t channel) {
    /* Private copies, which no store to the output can change. */
    const void *lines[MOST_ZIPPED_TAPS];
    nn_depthwise_job copy = *common->job, *job = &copy;
    zipping own = *common, *shared = &own;
    UNROLLED for (int row = 0; row < tile.taps; row++) lines[row] = copy.lines[row];
    copy.lines = lines, own.job = job;
    const char *block = (const char *)job->weights + channel / VECTOR_BYTES * shared->block_bytes;
    size_t column = (size_t)job->origin + x * tile.stride, stride = job->output_stride;
    size_t count =
        tile.kind == PLAIN_TILE ? VECTOR_BYTES : fewer(VECTOR_BYTES, job->channels - channel);
    char *output = (char *)job->output + x * stride + channel;
    for (; tiles; tiles--, column += tile.pixels * tile.stride) {
        ints sums[MOST_ZIPPED_PIXELS][ZIPPED];
        UNROLLED for (int i = 0; i < tile.pixels * ZIPPED; i++) sums[i / ZIPPED][i % ZIPPED] =
            load_ints(block + i % ZIPPED * VECTOR_BYTES);
        UNROLLED for (int row = 0; row < tile.taps; row += ZIPPED)
            add_four_lines(tile, shared, sums, row, column, channel, count,
                           block + (2 + row / ZIPPED * (tile.taps + 1)) * ZIPPED_BYTES);
        UNROLLED for (int p = 0; p < tile.pixels; p++, output += stride)
            store_packed(output, finish_zipped(shared, sums[p], block), count);
    }
}

/* One vector of any filter, whose first tap is `start` bytes into each line. */
INLINE void zipped_vector(const zipping *shared, const char *block, ptrdiff_t start, size_t count,
                          void *output) {
    const nn_depthwise_job *job = shared->job;
    const char *weights = block + 2 * ZIPPED_BYTES;
    ptrdiff_t line_bytes = (ptrdiff_t)(job->input_width * job->input_stride);
    ints sums[ZIPPED];
    UNROLLED for (int v = 0; v < ZIPPED; v++) sums[v] = load_ints(block + v * VECTOR_BYTES);
    for (size_t row = 0; row < job->filter_height; row += ZIPPED, weights += ZIPPED_BYTES) {
        ptrdiff_t at = start;
        ints lacking = (ints)broadcast(weights + job->filter_width * ZIPPED_BYTES);
        for (size_t tap = 0; tap < job->filter_width; tap++, weights += ZIPPED_BYTES) {
            size_t first = at < 0 ? fewer((size_t)-at, count) : 0;
            size_t end = at < line_bytes ? fewer((size_t)(line_bytes - at), count) : 0;
            ints loaded[ZIPPED], zipped[ZIPPED];
            UNROLLED for (int i = 0; i < ZIPPED; i++) loaded[i] =
                load_between(line_of(job, row + i, job->filter_height, (size_t)at), first, end,
                             shared->padding) ^
                shared->flip;
            zip_bytes(loaded, zipped);
            add_zipped(sums, zipped, weights);
            if (job->weight_offset) add_offset(sums, zipped, lacking);
            at += (ptrdiff_t)(job->dilation * job->input_stride);
        }
    }
    store_packed(output, finish_zipped(shared, sums, block), count);
}

NOT_INLINED void zipped_pixel(const zipping *shared, size_t x) {
    const nn_depthwise_job *job = shared->job;
    const char *block = job->weights;
    ptrdiff_t start = (job->origin + (ptrdiff_t)(x * job->stride)) * (ptrdiff_t)job->input_stride;
    for (size_t channel = 0; channel < job->channels;
         channel += VECTOR_BYTES, block += shared->block_bytes)
        zipped_vector(shared, block, start + (ptrdiff_t)channel,
                      fewer(VECTOR_BYTES, job->channels - channel),
                      (char *)job->output + x * job->output_stride + channel);
}

typedef void zipped_function(const zipping *shared, size_t x, size_t tiles, size_t channel);

#define ZIPPED_TILE(name, ...)                                                                     \
    NOT_INLINED void name(const zipping *shared, size_t x, size_t tiles, size_t channel) {         \
        zipped_row((zipped_tile){__VA_ARGS__}, shared, x, tiles, channel);                         \
    }
#define ZIPPED_EACH_KIND(name, ...)                                                                \
    ZIPPED_TILE(name##_plain, __VA_ARGS__, PLAIN_TILE)                                             \
    ZIPPED_TILE(name##_masked, __VA_ARGS__, MASKED_TILE)                                           \
    ZIPPED_TILE(name##_offset, __VA_ARGS__, OFFSET_TILE)
#define ZIPPED_TILES(taps, stride)                                                                 \
    ZIPPED_EACH_KIND(zipped_##taps##s##stride##_3, 3, taps, stride)                                \
    ZIPPED_EACH_KIND(zipped_##taps##s##stride##_4, 4, taps, stride)
#define ZIPPED_KIND_ENTRY(name) {name##_plain, name##_masked, name##_offset}
#define ZIPPED_ENTRY(name) {ZIPPED_KIND_ENTRY(name##_3), ZIPPED_KIND_ENTRY(name##_4)}

ZIPPED_TILES(3, 1)
ZIPPED_TILES(3, 2)
ZIPPED_TILES(5, 1)
ZIPPED_TILES(5, 2)
ZIPPED_TILES(7, 1)
ZIPPED_TILES(7, 2)

/* Returns how many output pixels it covered. */
static size_t zipped_tiles(const zipping *shared) {
    /* By filter width, stride, pixels and kind. */
    static zipped_function *const table[3][2][2][ZIPPED_KINDS] = {
        {ZIPPED_ENTRY(zipped_3s1), ZIPPED_ENTRY(zipped_3s2)},
        {ZIPPED_ENTRY(zipped_5s1), ZIPPED_ENTRY(zipped_5s2)},
        {ZIPPED_ENTRY(zipped_7s1), ZIPPED_ENTRY(zipped_7s2)}};
    const nn_depthwise_job *job = shared->job;
    size_t taps = job->filter_width, width = job->output_width;
    if ((taps != 3 && taps != 5 && taps != 7) || job->filter_height != taps || job->stride > 2 ||
        job->dilation > 1 || width < 3)
        return 0;
    /* All other widths are made of threes and fours. Five is two threes that overlap. */
    size_t threes = width == 5 ? 1 : -width % 4, fours = (width - 3 * threes) / 4;
    zipped_function *const(*tiles)[ZIPPED_KINDS] = table[taps / 2 - 1][job->stride - 1];
    const char *block = job->weights;
    for (size_t channel = 0; channel < job->channels;
         channel += VECTOR_BYTES, block += shared->block_bytes) {
        bool is_plain = !shared->flips && channel + VECTOR_BYTES <= job->channels;
        zipped_kind kind = has_offset(job, block) ? OFFSET_TILE
                           : is_plain             ? PLAIN_TILE
                                                  : MASKED_TILE;
        if (threes) tiles[0][kind](shared, 0, threes, channel);
        if (fours) tiles[1][kind](shared, 3 * threes, fours, channel);
        if (width == 5) tiles[0][kind](shared, 2, 1, channel);
    }
    return width;
}

/* Two pixels to a vector make an image of half the width, at a stride of 2. A vector that is partly
 * padding is left out. Returns where the bytes that it covered, from `start`, end. */
static size_t zipped_pairs(const zipping *shared, size_t start) {
    const nn_depthwise_job *job = shared->job;
    ptrdiff_t x = (ptrdiff_t)(start / job->channels), origin = job->origin + x;
    ptrdiff_t inside = (ptrdiff_t)job->input_width - origin - (ptrdiff_t)job->filter_width + 1;
    if (2 * job->channels != VECTOR_BYTES || origin < 0 || inside < 0) return start;
    nn_depthwise_job pairs = *job;
    pairs.channels = pairs.output_stride = VECTOR_BYTES, pairs.stride = 2, pairs.origin = origin;
    pairs.output_width = fewer((size_t)inside, job->output_width - (size_t)x) / 2;
    pairs.output = (char *)job->output + start;
    zipping paired = *shared;
    paired.job = &pairs;
    return start + zipped_tiles(&paired) * VECTOR_BYTES;
}

/* Where a vector holds several whole pixels, the line is one row of bytes. */
NOT_INLINED void zipped_narrow_line(const zipping *shared) {
    const nn_depthwise_job *job = shared->job;
    size_t length = job->output_width * job->channels;
    for (size_t at = 0; at < length && (at = zipped_pairs(shared, at)) < length; at += VECTOR_BYTES)
        zipped_vector(shared, job->weights, job->origin * (ptrdiff_t)job->channels + (ptrdiff_t)at,
                      fewer(VECTOR_BYTES, length - at), (char *)job->output + at);
}

static void convolve_zipped(const nn_depthwise_job *job) {
    nn_byte_format input = job->input_bytes;
    size_t columns = (job->filter_height + ZIPPED - 1) / ZIPPED * (job->filter_width + 1);
    zipping shared = {repeat_byte(input.zero_point ^ input.flip),
                      repeat_byte(input.flip ^ DOT_FLIP),
                      make_byte_packer(job->finish.bytes),
                      job,
                      (2 + columns) * ZIPPED_BYTES,
                      input.flip != DOT_FLIP};
    if (job->channels < VECTOR_BYTES && VECTOR_BYTES % job->channels == 0 && job->stride == 1 &&
        job->input_stride == job->channels) {
        zipped_narrow_line(&shared);
        return;
    }
    for (size_t x = zipped_tiles(&shared); x < job->output_width; x++) zipped_pixel(&shared, x);
}

/* The nn_depthwise_kernel. */
#define DEPTHWISE_DOT_KERNEL(text)                                                                 \
    {text,  convolve_zipped, NN_NUMBER_I8, VECTOR_BYTES, DOT_FLIP ? NN_NUMBER_I8 : NN_NUMBER_U8,   \
     ZIPPED}
