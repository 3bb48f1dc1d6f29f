/* Kernels that scale a line by what they learn of all of it: softmax and layer normalization. */
#pragma once

#include "runtime/kernels/math/fold.h"
#include "runtime/kernels/math/functions.h"

/* Keeps each element's power, or its exponent for a logarithm, and returns the powers' sums. */
INLINE block exponentiate_row(codec from, float beta, bool logarithmic, float largest,
                              size_t length, const void *input, float *kept) {
    block total = splat_block(0), run = total;
    EACH_BLOCK(length, {
        block exponents = pad_block(load_block(from, input, at, count), count, -INFINITY), powers;
        EACH_PART(i) {
            exponents.part[i] = (exponents.part[i] - largest) * beta;
            powers.part[i] = exp_of_negative(exponents.part[i]);
        }
        store_floats(kept + at, logarithmic ? exponents : powers);
        run = fold_in(NN_FOLD_SUM, run, powers);
        if ((at / NN_BLOCK + 1) % RUN_TERMS == 0) {
            total = fold_in(NN_FOLD_SUM, total, run);
            run = splat_block(0);
        }
    });
    return fold_in(NN_FOLD_SUM, total, run);
}

/* Each phase takes up to NN_BLOCK rows in turn, so that the CPU overlaps their waits. */
INLINE void softmax_rows(codec from, codec to, float beta, bool logarithmic, size_t rows,
                         size_t length, const void *input, void *output, float *scratch) {
    float largest[NN_BLOCK], adjustments[NN_BLOCK] = {0};
    for (size_t row = 0; row < rows; row++)
        largest[row] = fold_row(from, NN_FOLD_MAXIMUM, input, row * length, length)[0];
    for (size_t row = 0; row < rows; row++)
        adjustments[row] = block_sum(exponentiate_row(from, beta, logarithmic, largest[row], length,
                                                      element_at(from.storage, input, row * length),
                                                      scratch + row * length))[0];
    block sums = load_floats(adjustments);
    EACH_PART(i) sums.part[i] = logarithmic ? logarithm(sums.part[i]) : 1 / sums.part[i];
    store_floats(adjustments, sums);
    for (size_t row = 0; row < rows; row++) {
        float adjustment = adjustments[row];
        EACH_BLOCK(length, {
            block values = load_floats(scratch + row * length + at);
            EACH_PART(i)
            values.part[i] =
                logarithmic ? values.part[i] - adjustment : values.part[i] * adjustment;
            store_block(to, output, row * length + at, count, values);
        });
    }
}

static void exponentiate(const nn_matrix *shared, float *largest, float *sums) {
    const nn_matrix scores = *shared;
    const codec from = {NN_STORED_F32};
    for (size_t row = 0; row < scores.rows; row++)
        largest[row] =
            fold_row(from, NN_FOLD_MAXIMUM, scores.data, row * scores.stride, scores.columns)[0];
    for (size_t row = 0; row < scores.rows; row++) {
        float *line = scores.data + row * scores.stride,
              shift = largest[row] == -INFINITY ? 0 : largest[row];
        sums[row] =
            block_sum(exponentiate_row(from, 1, false, shift, scores.columns, line, line))[0];
    }
}

static void scale_row(float factor, size_t length, const float *input, float *output) {
    const codec plain = {NN_STORED_F32, .lowest = splat(-INFINITY), .highest = splat(INFINITY)};
    EACH_BLOCK(length, {
        block values = load_block(plain, input, at, count);
        EACH_PART(i) values.part[i] *= factor;
        store_block(plain, output, at, count, values);
    });
}

static void add_to_row(size_t length, const float *terms, float *row) {
    const codec plain = {NN_STORED_F32, .lowest = splat(-INFINITY), .highest = splat(INFINITY)};
    EACH_BLOCK(length, {
        block values = load_block(plain, row, at, count),
              added = load_block(plain, terms, at, count);
        EACH_PART(i) values.part[i] += added.part[i];
        store_block(plain, row, at, count, values);
    });
}

/* `count` lines that lie side by side. */
INLINE void softmax_columns(codec from, codec to, float beta, bool logarithmic, nn_span line,
                            size_t count, const void *input, void *output) {
    block largest = fold_window(from, NN_FOLD_MAXIMUM, (nn_span){1, 0}, line, input, 0, count);
    block total = splat_block(0), run = total;
    for (size_t along = 0; along < line.count; along++) {
        block values = load_block(from, input, along * line.stride, count);
        EACH_PART(i) run.part[i] += exp_of_negative((values.part[i] - largest.part[i]) * beta);
        if ((along + 1) % RUN_TERMS && along + 1 < line.count) continue;
        total = fold_in(NN_FOLD_SUM, total, run);
        run = splat_block(0);
    }
    EACH_PART(i) total.part[i] = logarithmic ? logarithm(total.part[i]) : 1 / total.part[i];
    for (size_t along = 0; along < line.count; along++) {
        block values = load_block(from, input, along * line.stride, count);
        EACH_PART(i) {
            floats exponent = (values.part[i] - largest.part[i]) * beta;
            values.part[i] =
                logarithmic ? exponent - total.part[i] : exp_of_negative(exponent) * total.part[i];
        }
        store_block(to, output, along * line.stride, count, values);
    }
}

INLINE void softmax_floats(nn_encoding storage, const nn_softmax_parameters *parameters,
                           nn_line_set lines, const void *input, void *output, float *scratch) {
    codec from = codec_of(storage, &parameters->input), to = codec_of(storage, &parameters->output);
    float beta = parameters->beta;
    bool logarithmic = parameters->logarithmic;
    if (lines.stride == 1) {
        size_t together = nn_softmax_rows_together(lines.length);
        for (size_t row = 0; row < lines.count; row += together)
            softmax_rows(from, to, beta, logarithmic,
                         lines.count - row < together ? lines.count - row : together, lines.length,
                         element_at(storage, input, row * lines.length),
                         element_at(storage, output, row * lines.length), scratch);
        return;
    }
    EACH_BLOCK(lines.count,
               softmax_columns(from, to, beta, logarithmic, (nn_span){lines.length, lines.stride},
                               count, element_at(storage, input, at),
                               element_at(storage, output, at)));
}

/* The stored number, which differs from the centred one by a constant. */
INLINE int32_t stored_number(codec from, const void *data, size_t index) {
    return from.storage == NN_STORED_Q8 ? ((const uint8_t *)data)[index] ^ from.flip
                                        : ((const int16_t *)data)[index];
}

/* Follows runtime/ops/softmax.h. */
INLINE void softmax_scaled(nn_encoding storage, const nn_softmax_parameters *parameters,
                           nn_span line, const void *input, char *output, float *scratch) {
    codec stored = {storage, parameters->input.flip};
    size_t size = nn_encoded_size(storage);
    int32_t largest = INT16_MIN;
    if (line.stride == 1) {
        largest = (int32_t)fold_row(stored, NN_FOLD_MAXIMUM, input, 0, line.count)[0];
    } else {
        for (size_t i = 0; i < line.count; i++) {
            int32_t value = stored_number(stored, input, i * line.stride);
            largest = value > largest ? value : largest;
        }
    }
    const uint32_t *weights = parameters->weights;
    uint64_t total = 0;
    for (size_t i = 0; i < line.count; i++) {
        /* The index wraps, and so stays in the table even if a client changes the input now. */
        int32_t below = largest - stored_number(stored, input, i * line.stride);
        uint32_t weight = weights[size == 1 ? (uint8_t)below : (uint16_t)below];
        total += weight;
        scratch[i] = (float)(int32_t)weight;
    }
    float multiplier = (float)(1 / ((double)total * parameters->output_scale));
    codec to = codec_of(storage, &parameters->output);
    /* Results are smaller than the weights that they replace, and so never overtake them. */
    char *dense = line.stride == 1 ? output : (char *)scratch;
    EACH_BLOCK(line.count, {
        block values = load_floats(scratch + at);
        EACH_PART(i) values.part[i] *= multiplier;
        store_block(to, dense, at, count, values);
    });
    for (size_t i = 0; dense != output && i < line.count; i++)
        memcpy(output + i * line.stride * size, dense + i * size, size);
}

static void softmax(const nn_softmax_parameters *parameters, nn_line_set lines, const void *input,
                    void *output, float *scratch) {
    nn_encoding storage = parameters->input.storage;
    if (!nn_is_scaled(storage)) {
        WITH_FLOAT_STORAGE(storage, softmax_floats, parameters, lines, input, output, scratch);
        return;
    }
    for (size_t line = 0; line < lines.count; line++) {
        size_t first = lines.stride == 1 ? line * lines.length : line;
        WITH_SCALED_STORAGE(
            storage, softmax_scaled, parameters, (nn_span){lines.length, lines.stride},
            element_at(storage, input, first), element_at(storage, output, first), scratch);
    }
}

INLINE void normalize_each_row(nn_encoding storage, const nn_normalization_parameters *parameters,
                               size_t rows, size_t length, const void *input, void *output) {
    codec format = codec_of(storage, &parameters->format);
    const float *gamma = parameters->gamma, *beta = parameters->beta;
    float share = 1 / (float)length, epsilon = parameters->epsilon;
    for (size_t first = 0; first < rows * length; first += length) {
        floats mean = parameters->centers
                          ? fold_row(format, NN_FOLD_SUM, input, first, length) * share
                          : splat(0);
        block squares = splat_block(0);
        EACH_BLOCK(length, {
            block values = load_block(format, input, first + at, count);
            EACH_PART(i) values.part[i] -= mean;
            squares = fold_in(NN_FOLD_ROOT_OF_SQUARES, squares, pad_block(values, count, 0));
        });
        float gain = 1 / sqrtf(block_sum(squares)[0] * share + epsilon);
        EACH_BLOCK(length, {
            block values = load_block(format, input, first + at, count);
            block scale = load_floats(gamma + at), offset = load_floats(beta + at);
            EACH_PART(i)
            values.part[i] =
                multiply_add((values.part[i] - mean) * gain, scale.part[i], offset.part[i]);
            store_block(format, output, first + at, count, values);
        });
    }
}

static void normalize_rows(const nn_normalization_parameters *parameters, size_t rows,
                           size_t length, const void *input, void *output) {
    WITH_FLOAT_STORAGE(parameters->format.storage, normalize_each_row, parameters, rows, length,
                       input, output);
}
