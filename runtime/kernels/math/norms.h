/* The kernels of L2, instance and local response normalization. */
#pragma once

#include "runtime/kernels/math/functions.h"

typedef union wide_block {
    doubles part[PARTS];
    double lane[NN_BLOCK];
} wide_block;

/* One dense row, whose lanes share their sums, or a block of lines that lie side by side. */
typedef struct norm_lines {
    bool is_row;
    size_t length, stride, width;
} norm_lines;

/* Runs the statement on each block of the lines, with `at` its start and `count` its size. */
#define EACH_BLOCK_OF(lines, ...)                                                                  \
    do {                                                                                           \
        if ((lines).is_row)                                                                        \
            EACH_BLOCK((lines).length, __VA_ARGS__);                                               \
        else                                                                                       \
            for (size_t at = 0, count = (lines).width; at < (lines).length * (lines).stride;       \
                 at += (lines).stride)                                                             \
                __VA_ARGS__                                                                        \
    } while (0)

INLINE void share_sum(wide_block *sums) {
    for (int half = NN_BLOCK / 2; half; half /= 2)
        for (int i = 0; i < half; i++) sums->lane[i] += sums->lane[i + half];
    for (int i = 1; i < NN_BLOCK; i++) sums->lane[i] = sums->lane[0];
}

/* Sums the elements, or their squared distances from `centers`. */
INLINE void sum_lines(codec from, norm_lines lines, const void *input, const wide_block *centers,
                      wide_block *sums) {
    doubles totals[PARTS] = {0};
    EACH_BLOCK_OF(lines, {
        block values = pad_block(load_block(from, input, at, count), count, 0);
        block present = pad_block(splat_block(1), count, 0);
        EACH_PART(i) {
            doubles term = TO_DOUBLES(values.part[i]);
            if (centers) term -= centers->part[i] * TO_DOUBLES(present.part[i]);
            totals[i] += centers ? term * term : term;
        }
    });
    EACH_PART(i) sums->part[i] = totals[i];
    if (lines.is_row) share_sum(sums);
}

/* Turns a sum of squares into what a float is multiplied by, or a quantized number divided by. */
INLINE double factor_of(nn_encoding storage, const nn_norm_parameters *parameters, double squares,
                        size_t length) {
    if (parameters->standardizes)
        return parameters->gamma / sqrt(squares / (double)length + parameters->epsilon);
    double norm = sqrt(squares) * (nn_is_scaled(storage) ? parameters->input_scale : 1);
    if (norm < parameters->epsilon) norm = parameters->epsilon;
    if (norm == 0) norm = INFINITY;
    return nn_is_scaled(storage) ? norm : 1 / norm;
}

INLINE void scale_lines(nn_encoding storage, const nn_norm_parameters *parameters, norm_lines lines,
                        const void *input, void *output) {
    codec from = codec_of(storage, &parameters->input), to = codec_of(storage, &parameters->output);
    wide_block centers = {0}, factors;
    if (parameters->standardizes) {
        sum_lines(from, lines, input, NULL, &centers);
        EACH_PART(i) centers.part[i] /= (double)lines.length;
    }
    sum_lines(from, lines, input, &centers, &factors);
    for (size_t i = 0; i < NN_BLOCK; i++)
        factors.lane[i] = i && lines.is_row
                              ? factors.lane[0]
                              : factor_of(storage, parameters, factors.lane[i], lines.length);
    EACH_BLOCK_OF(lines, {
        block values = load_block(from, input, at, count);
        EACH_PART(i) {
            doubles x = TO_DOUBLES(values.part[i]);
            values.part[i] =
                nn_is_scaled(storage)
                    ? TO_WHOLE_FLOATS(x * parameters->input_scale / factors.part[i] /
                                      parameters->output_scale)
                    : TO_FLOATS((x - centers.part[i]) * factors.part[i] + parameters->beta);
        }
        store_block(to, output, at, count, values);
    });
}

INLINE void scale_line_set(nn_encoding storage, const nn_norm_parameters *parameters,
                           nn_line_set set, const void *input, void *output) {
    if (set.stride == 1) {
        for (size_t first = 0; first < set.count * set.length; first += set.length)
            scale_lines(storage, parameters, (norm_lines){true, set.length},
                        element_at(storage, input, first), element_at(storage, output, first));
        return;
    }
    EACH_BLOCK(set.count,
               scale_lines(storage, parameters, (norm_lines){false, set.length, set.stride, count},
                           element_at(storage, input, at), element_at(storage, output, at)));
}

static void scale_to_norm(const nn_norm_parameters *shared, nn_line_set lines, const void *input,
                          void *output) {
    const nn_norm_parameters parameters = *shared;
    WITH_STORAGE(parameters.input.storage, scale_line_set, &parameters, lines, input, output);
}

INLINE block add_squares(block sums, block values) {
    EACH_PART(i) sums.part[i] = multiply_add(values.part[i], values.part[i], sums.part[i]);
    return sums;
}

INLINE block damp(const nn_response_parameters *parameters, block values, block energy) {
    EACH_PART(i) {
        floats base = energy.part[i] * parameters->alpha + parameters->bias;
        if (parameters->beta == 0.5F || parameters->beta == 0.75F) {
            floats root = square_root(base);
            values.part[i] /= parameters->beta == 0.5F ? root : root * square_root(root);
        } else {
            values.part[i] *= exponential(logarithm(base) * -parameters->beta);
        }
    }
    return values;
}

/* The row is copied between zeros, so that every window is whole. */
INLINE void respond_along_row(codec format, const nn_response_parameters *parameters, size_t length,
                              const void *input, void *output, float *padded) {
    size_t radius = parameters->radius;
    EACH_BLOCK(length, store_floats(padded + radius + at,
                                    pad_block(load_block(format, input, at, count), count, 0)));
    EACH_BLOCK(length, {
        block energy = splat_block(0);
        for (size_t tap = 0; tap <= 2 * radius; tap++)
            energy = add_squares(energy, load_floats(padded + at + tap));
        store_block(format, output, at, count,
                    damp(parameters, load_floats(padded + radius + at), energy));
    });
}

INLINE void respond_across_lines(codec format, const nn_response_parameters *parameters,
                                 nn_span line, size_t count, const void *input, void *output) {
    size_t radius = parameters->radius;
    for (size_t along = 0; along < line.count; along++) {
        block energy = splat_block(0);
        for (size_t tap = along > radius ? along - radius : 0;
             tap <= along + radius && tap < line.count; tap++)
            energy = add_squares(energy, load_block(format, input, tap * line.stride, count));
        block values = load_block(format, input, along * line.stride, count);
        store_block(format, output, along * line.stride, count, damp(parameters, values, energy));
    }
}

INLINE void respond(nn_encoding storage, const nn_response_parameters *parameters,
                    nn_line_set lines, const void *input, void *output, float *scratch) {
    codec format = codec_of(storage, &parameters->format);
    if (lines.stride == 1) {
        memset(scratch, 0, (lines.length + 2 * parameters->radius + NN_BLOCK) * sizeof *scratch);
        for (size_t first = 0; first < lines.count * lines.length; first += lines.length)
            respond_along_row(format, parameters, lines.length, element_at(storage, input, first),
                              element_at(storage, output, first), scratch);
        return;
    }
    EACH_BLOCK(lines.count, respond_across_lines(
                                format, parameters, (nn_span){lines.length, lines.stride}, count,
                                element_at(storage, input, at), element_at(storage, output, at)));
}

static void normalize_responses(const nn_response_parameters *shared, nn_line_set lines,
                                const void *input, void *output, float *scratch) {
    const nn_response_parameters parameters = *shared;
    WITH_FLOAT_STORAGE(parameters.format.storage, respond, &parameters, lines, input, output,
                       scratch);
}
