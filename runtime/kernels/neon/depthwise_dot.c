/* The 8-bit depthwise kernel on SDOT. Three input lines are zipped, so that each channel's word
 * holds a column of them, and one instruction then does the work of three widening ones. */
#include "runtime/kernels/neon/vector.h"

enum { WEIGHT_BYTES = 4, ZIPPED = 3 };
/* The first two are for signed input and weights with no offset. A look-up in two registers does
 * the work of one and a half zips, but takes a small core as long as two. */
enum { LOOKED_UP, SYMMETRIC, GENERAL };

#include "runtime/kernels/neon/cores.h"
#include "runtime/kernels/neon/depthwise_bytes.h"

typedef struct words {
    int8x16_t low, high;
} words;

INLINE size_t taps_in_block(const nn_depthwise_job *job) {
    return (job->filter_height + ZIPPED - 1) / ZIPPED * (job->filter_width + 1);
}

INLINE words load_words(const char *tap) {
    return (words){(int8x16_t)load_ints(tap), (int8x16_t)load_ints(tap + VECTOR_BYTES)};
}

INLINE pixel_sums add_products(pixel_sums sums, words values, words weights) {
    ACCUMULATE("sdot %0.4s, %1.16b, %2.16b", sums.low, values.low, weights.low);
    ACCUMULATE("sdot %0.4s, %1.16b, %2.16b", sums.high, values.high, weights.high);
    return sums;
}

INLINE void load_column(int8x16_t *column, const uintptr_t *lines, size_t offset) {
    UNROLLED for (int i = 0; i < ZIPPED; i++) column[i] =
        (int8x16_t)load_low_half((const void *)(lines[i] + offset));
}

/* The table's two registers must be neighbours. gcc 12 would copy both for each look-up, so this
 * names them, and loads the third line itself. */
INLINE words look_up_column(const int8x16_t *column, uintptr_t third_line, size_t offset) {
    const uint8x16_t low = {0, 1, 16, 16, 2, 3, 17, 17, 4, 5, 18, 18, 6, 7, 19, 19};
    const uint8x16_t high = {8, 9, 20, 20, 10, 11, 21, 21, 12, 13, 22, 22, 14, 15, 23, 23};
    words found;
    __asm__ volatile("ldr d31, [%4, %5]\n\t"
                     "zip1 v30.16b, %2.16b, %3.16b\n\t"
                     "tbl %0.16b, {v30.16b, v31.16b}, %6.16b\n\t"
                     "tbl %1.16b, {v30.16b, v31.16b}, %7.16b"
                     : "=&w"(found.low), "=w"(found.high)
                     : "w"(column[0]), "w"(column[1]), "r"(third_line), "r"(offset), "w"(low),
                       "w"(high)
                     : "v30", "v31");
    return found;
}

INLINE words zip_column(strip shape, const int8x16_t *column, int8x16_t to_signed) {
    int8x16_t upper = vzip1q_s8(column[0], column[1]), lower = vzip1q_s8(column[2], column[2]);
    if (shape.variant == GENERAL) upper ^= to_signed, lower ^= to_signed;
    return (words){(int8x16_t)vzip1q_s16((int16x8_t)upper, (int16x8_t)lower),
                   (int8x16_t)vzip2q_s16((int16x8_t)upper, (int16x8_t)lower)};
}

INLINE void add_lines(strip shape, const nn_depthwise_job *job, pixel_sums *sums,
                      const uintptr_t *lines, strip_input input, const char *filter) {
    int8x16_t to_signed = (int8x16_t)vdupq_n_u8(job->input_bytes.flip ^ 0x80),
              zero = (int8x16_t)vdupq_n_u8(job->input_bytes.zero_point ^ 0x80);
    words weights[MOST_TAPS + 1];
    UNROLLED for (int t = 0; t <= shape.taps; t++) weights[t] = load_words(filter + t * TAP_BYTES);
    int8x16_t column[ZIPPED];
    size_t offset = input.column * job->input_stride + input.offset;
    if (loads_ahead(shape)) load_column(column, lines, offset);
    UNROLLED for (int c = 0; c < columns_of(shape); c++) {
        words values = {zero, zero};
        if (!is_padding(shape, input, c)) {
            if (!loads_ahead(shape)) load_column(column, lines, offset);
            values = shape.variant == LOOKED_UP ? look_up_column(column, lines[2], offset)
                                                : zip_column(shape, column, to_signed);
        }
        offset = opaque(offset + job->input_stride);
        if (loads_ahead(shape) && c + 1 < columns_of(shape)) load_column(column, lines, offset);
        UNROLLED for (int offsets = 0; offsets <= (shape.variant == GENERAL); offsets++) {
            UNROLLED for (int t = 0; t < shape.taps; t++) {
                int p = pixel_meeting(shape, c, t);
                if (p >= 0)
                    sums[p] = add_products(sums[p], values, weights[offsets ? shape.taps : t]);
            }
        }
    }
}

INLINE void add_filter(strip shape, const nn_depthwise_job *job, pixel_sums *sums,
                       strip_input input, const char *filter) {
    size_t row = 0;
    do {
        /* Rows past the filter's last have weights of 0, so any line will do for them. */
        uintptr_t lines[ZIPPED];
        UNROLLED for (int i = 0; i < ZIPPED; i++, row++) lines[i] =
            (uintptr_t)job->lines[fewer(row, job->filter_height - 1)];
        add_lines(shape, job, sums, lines, input, filter);
        filter += (shape.taps + 1) * TAP_BYTES;
    } while (row < job->filter_height);
}

COMMON_STRIP_TABLE(strip_of_looked_up, LOOKED_UP, NULL);
COMMON_STRIP_TABLE(strip_of_symmetric, SYMMETRIC, NULL);
COMMON_STRIP_TABLE(strip_of_general, GENERAL, NULL);

static void convolve(const nn_depthwise_job *job) {
    if (!job->input_bytes.flip || job->weight_offset)
        convolve_line(job, strip_of_general);
    else
        convolve_line(job, nn_neon_splits_loads() ? strip_of_symmetric : strip_of_looked_up);
}

const nn_depthwise_kernel nn_neon_depthwise_dot = {
    "q8_depthwise_neon_dot",   convolve, NN_NUMBER_I8, CHANNELS, NN_NUMBER_I8, ZIPPED,
    .needs_common_shape = true};
