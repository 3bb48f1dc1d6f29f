/* The transforms of Winograd's F(2x2, 3x3) and F(4x4, 3x3), on vectors of channels.
 *
 * The larger evaluates its polynomials at 0, +/-NEAR, +/-FAR and infinity. These points lose
 * several times less precision than the customary 1 and 2. */
#pragma once

#include "runtime/kernels/layers/common.h"

#define NEAR 0.625F
#define FAR 1.5F
#define NEAR2 (NEAR * NEAR)
#define FAR2 (FAR * FAR)

enum { WIDEST_TILE = 6 };

INLINE floats scaled_add(float factor, floats x, floats addend) {
    return multiply_add(splat(factor), x, addend);
}

INLINE void filter_line(int side, const floats *g, floats *out) {
    if (side == 2) {
        floats ends = g[0] + g[2];
        out[0] = g[0], out[1] = (ends + g[1]) * 0.5F, out[2] = (ends - g[1]) * 0.5F, out[3] = g[2];
        return;
    }
    const float near_norm = 1 / (2 * NEAR2 * (NEAR2 - FAR2)),
                far_norm = 1 / (2 * FAR2 * (FAR2 - NEAR2));
    floats near = scaled_add(NEAR2, g[2], g[0]), far = scaled_add(FAR2, g[2], g[0]);
    out[0] = g[0] * (1 / (NEAR2 * FAR2));
    out[1] = scaled_add(NEAR, g[1], near) * near_norm;
    out[2] = scaled_add(-NEAR, g[1], near) * near_norm;
    out[3] = scaled_add(FAR, g[1], far) * far_norm;
    out[4] = scaled_add(-FAR, g[1], far) * far_norm;
    out[5] = g[2];
}

INLINE void input_line(int side, const floats *d, floats *out) {
    if (side == 2) {
        out[0] = d[0] - d[2], out[1] = d[1] + d[2], out[2] = d[2] - d[1], out[3] = d[3] - d[1];
        return;
    }
    floats near_even = scaled_add(-FAR2, d[2], d[4]), near_odd = scaled_add(-FAR2, d[1], d[3]);
    floats far_even = scaled_add(-NEAR2, d[2], d[4]), far_odd = scaled_add(-NEAR2, d[1], d[3]);
    out[0] = scaled_add(NEAR2 * FAR2, d[0], scaled_add(-NEAR2 - FAR2, d[2], d[4]));
    out[1] = scaled_add(NEAR, near_odd, near_even);
    out[2] = scaled_add(-NEAR, near_odd, near_even);
    out[3] = scaled_add(FAR, far_odd, far_even);
    out[4] = scaled_add(-FAR, far_odd, far_even);
    out[5] = scaled_add(NEAR2 * FAR2, d[1], scaled_add(-NEAR2 - FAR2, d[3], d[5]));
}

INLINE void output_line(int side, const floats *m, floats *out) {
    floats near_sum = m[1] + m[2], near_difference = m[1] - m[2];
    if (side == 2) {
        out[0] = m[0] + near_sum, out[1] = near_difference + m[3];
        return;
    }
    floats far_sum = m[3] + m[4], far_difference = m[3] - m[4];
    out[0] = m[0] + near_sum + far_sum;
    out[1] = scaled_add(NEAR, near_difference, far_difference * FAR);
    out[2] = scaled_add(NEAR2, near_sum, far_sum * FAR2);
    out[3] =
        scaled_add(NEAR2 * NEAR, near_difference, scaled_add(FAR2 * FAR, far_difference, m[5]));
}

INLINE void transform_filter_of(int side, size_t width, const float *taps, char *transform,
                                size_t stride) {
    for (size_t column = 0; column < width; column += LANES) {
        floats halfway[3][WIDEST_TILE], line[WIDEST_TILE], out[WIDEST_TILE];
        UNROLLED for (int y = 0; y < 3; y++) {
            UNROLLED for (int x = 0; x < 3; x++) line[x] =
                load_floats(taps + (3 * y + x) * width + column);
            filter_line(side, line, halfway[y]);
        }
        UNROLLED for (int x = 0; x < side + 2; x++) {
            UNROLLED for (int y = 0; y < 3; y++) line[y] = halfway[y][x];
            filter_line(side, line, out);
            UNROLLED for (int y = 0; y < side + 2; y++)
                store_floats(transform + (x * (side + 2) + y) * stride + 4 * column, out[y]);
        }
    }
}

static void transform_filter(size_t side, size_t width, const float *taps, void *transform,
                             size_t stride) {
    if (side == 2)
        transform_filter_of(2, width, taps, transform, stride);
    else
        transform_filter_of(4, width, taps, transform, stride);
}

INLINE bool is_within(int index, size_t first, size_t end) {
    return (size_t)index >= first && (size_t)index < end;
}

/* A tile touches too many lines of the image at once for the hardware to see what comes next. */
INLINE void prefetch_ahead(int side, uintptr_t pixel, size_t pixel_stride) {
    pixel = opaque(pixel + 3 * side * pixel_stride);
    UNROLLED for (int x = 0; x < side; x++, pixel += pixel_stride)
        __builtin_prefetch((const void *)pixel, 0, 2);
}

/* Positions are numbered by column, then row. */
INLINE void transform_input_of(int side, bool is_whole, nn_winograd_tile tile) {
    uintptr_t corner = (uintptr_t)tile.pixels - tile.first_row * tile.line_stride -
                       tile.first_column * tile.pixel_stride;
    for (size_t channel = 0; channel < tile.channels; channel += LANES) {
        size_t count = fewer(LANES, tile.channels - channel);
        floats halfway[WIDEST_TILE][WIDEST_TILE], line[WIDEST_TILE], out[WIDEST_TILE];
        uintptr_t row = corner + 4 * channel;
        UNROLLED for (int y = 0; y < side + 2; y++, row += tile.line_stride) {
            bool has_row = is_within(y, tile.first_row, tile.end_row);
            UNROLLED for (int x = 0; x < side + 2; x++) line[x] =
                is_whole || (has_row && is_within(x, tile.first_column, tile.end_column))
                    ? load_reals((const void *)(opaque(row) + x * tile.pixel_stride), false, count)
                    : splat(0);
            input_line(side, line, halfway[y]);
            if (is_whole && y >= 2) prefetch_ahead(side, row, tile.pixel_stride);
        }
        uintptr_t position = (uintptr_t)tile.transform + 4 * channel;
        UNROLLED for (int x = 0; x < side + 2; x++) {
            UNROLLED for (int y = 0; y < side + 2; y++) line[y] = halfway[y][x];
            input_line(side, line, out);
            UNROLLED for (int y = 0; y < side + 2;
                          y++, position = opaque(position + tile.position_stride))
                store_floats((void *)position, out[y]);
        }
    }
}

static void transform_input(const nn_winograd_tile *tile) {
    bool is_whole = tile->end_row - tile->first_row + tile->end_column - tile->first_column ==
                    2 * tile->side + 4;
    if (tile->side == 2)
        is_whole ? transform_input_of(2, true, *tile) : transform_input_of(2, false, *tile);
    else
        is_whole ? transform_input_of(4, true, *tile) : transform_input_of(4, false, *tile);
}

INLINE void transform_output_of(int side, nn_winograd_tile tile, const float *bias,
                                const char *residual, nn_finish finish) {
    for (size_t channel = 0; channel < tile.channels; channel += LANES) {
        size_t count = fewer(LANES, tile.channels - channel);
        floats halfway[WIDEST_TILE][WIDEST_TILE], line[WIDEST_TILE], out[WIDEST_TILE];
        uintptr_t position = (uintptr_t)tile.transform + 4 * channel;
        UNROLLED for (int x = 0; x < side + 2; x++) {
            UNROLLED for (int y = 0; y < side + 2;
                          y++, position = opaque(position + tile.position_stride)) line[y] =
                load_floats((const void *)position);
            output_line(side, line, halfway[x]);
        }
        UNROLLED for (int y = 0; y < side; y++) {
            if ((size_t)y >= tile.end_row) break;
            size_t offset = y * tile.line_stride + 4 * channel;
            UNROLLED for (int x = 0; x < side + 2; x++) line[x] = halfway[x][y];
            output_line(side, line, out);
            UNROLLED for (int x = 0; x < side; x++) {
                out[x] += load_floats(bias + channel);
                if (residual && (size_t)x < tile.end_column)
                    out[x] += load_reals(residual + offset + x * tile.pixel_stride, false, count);
            }
            finish_floats(&finish, out, side);
            prefetch_ahead(side, (uintptr_t)tile.pixels + offset, tile.pixel_stride);
            UNROLLED for (int x = 0; x < side; x++) {
                if ((size_t)x < tile.end_column)
                    store_reals((char *)tile.pixels + offset + x * tile.pixel_stride, out[x], false,
                                count);
            }
        }
    }
}

static void transform_output(const nn_winograd_tile *tile, const float *bias, const void *residual,
                             const nn_finish *finish) {
    if (tile->side == 2)
        transform_output_of(2, *tile, bias, residual, *finish);
    else
        transform_output_of(4, *tile, bias, residual, *finish);
}
