/* Kernels whose results depend on one position of their inputs. */
#pragma once

#include "runtime/kernels/math/functions.h"

INLINE floats combine_pair(nn_encoding storage, nn_binary_function function,
                           const nn_binary_parameters *factors, floats x, floats y) {
    floats a = x, b = y, product = x * y;
    if (nn_is_scaled(storage)) {
        a *= factors->a_ratio;
        b *= factors->b_ratio;
        product *= factors->product_multiplier;
    }
    switch (function) {
    case NN_BINARY_ADD: return a + b;
    case NN_BINARY_SUBTRACT: return a - b;
    case NN_BINARY_MULTIPLY: return product;
    case NN_BINARY_MAXIMUM: return larger(a, b);
    case NN_BINARY_MINIMUM: return smaller(a, b);
    case NN_BINARY_PRELU: return choose(x < 0, product, a);
    case NN_BINARY_DIVIDE:
    case NN_BINARY_SQUARED_DIFFERENCE: break;
    }
    floats result = function == NN_BINARY_DIVIDE ? a / b : (a - b) * (a - b);
    return nn_is_scaled(storage) ? result * factors->product_multiplier : result;
}

/* One row of an operand. */
typedef struct operand_row {
    codec format;
    const void *data;
    bool repeats;
    block repeated;
} operand_row;

INLINE operand_row row_of(codec format, nn_binary_source source, size_t row) {
    const void *data = element_at(format.storage, source.data, row * source.row_stride);
    return (operand_row){format, data, source.repeats,
                         source.repeats ? load_repeated(format, data) : splat_block(0)};
}

INLINE block combine_blocks(nn_binary_function function, const nn_binary_parameters *factors,
                            const operand_row *a, const operand_row *b, size_t at, size_t count) {
    block x = a->repeats ? a->repeated : load_block(a->format, a->data, at, count);
    block y = b->repeats ? b->repeated : load_block(b->format, b->data, at, count);
    EACH_PART(i)
    x.part[i] = combine_pair(a->format.storage, function, factors, x.part[i], y.part[i]);
    return x;
}

INLINE void binary_rows(nn_encoding storage, nn_binary_function function,
                        const nn_binary_parameters *shared, size_t rows, size_t length,
                        nn_binary_source a, nn_binary_source b, void *output) {
    const nn_binary_parameters parameters = *shared;
    codec from_a = codec_of(storage, &parameters.a), from_b = codec_of(storage, &parameters.b);
    codec to = codec_of(storage, &parameters.output);
    size_t last_count = length < NN_BLOCK ? length : NN_BLOCK, last_at = length - last_count;
    for (size_t row = 0; row < rows; row++) {
        operand_row x = row_of(from_a, a, row), y = row_of(from_b, b, row);
        /* The last block overlaps its neighbour rather than be partial. It is read first, as the
         * output may be replacing an input. */
        block last = combine_blocks(function, &parameters, &x, &y, last_at, last_count);
        for (size_t at = 0; at < last_at; at += NN_BLOCK)
            store_block(to, output, row * length + at, NN_BLOCK,
                        combine_blocks(function, &parameters, &x, &y, at, NN_BLOCK));
        store_block(to, output, row * length + last_at, last_count, last);
    }
}

static void binary(const nn_binary_parameters *parameters, size_t rows, size_t length,
                   nn_binary_source a, nn_binary_source b, void *output) {
#define CASE(function)                                                                             \
    case function:                                                                                 \
        WITH_STORAGE(parameters->output.storage, binary_rows, function, parameters, rows, length,  \
                     a, b, output);                                                                \
        break
    switch (parameters->function) {
        CASE(NN_BINARY_ADD);
        CASE(NN_BINARY_SUBTRACT);
        CASE(NN_BINARY_MULTIPLY);
        CASE(NN_BINARY_MAXIMUM);
        CASE(NN_BINARY_MINIMUM);
        CASE(NN_BINARY_PRELU);
        CASE(NN_BINARY_DIVIDE);
        CASE(NN_BINARY_SQUARED_DIFFERENCE);
    }
#undef CASE
}

INLINE floats apply_function(nn_unary_function function, floats x, float alpha, float beta) {
#define CASE(name, cost, formula)                                                                  \
    case NN_UNARY_##name: return formula;
    switch (function) { NN_UNARY_KERNELS(CASE) }
#undef CASE
    __builtin_unreachable();
}

INLINE void unary_row(nn_encoding storage, nn_unary_function function,
                      const nn_unary_parameters *parameters, size_t length, const void *input,
                      void *output) {
    codec format = codec_of(storage, &parameters->format);
    float alpha = parameters->alpha, beta = parameters->beta;
    EACH_BLOCK(length, {
        block values = load_block(format, input, at, count);
        EACH_PART(i) values.part[i] = apply_function(function, values.part[i], alpha, beta);
        store_block(format, output, at, count, values);
    });
}

static void unary(const nn_unary_parameters *parameters, size_t count, const void *input,
                  void *output) {
#define CASE(name, cost, formula)                                                                  \
    case NN_UNARY_##name:                                                                          \
        WITH_FLOAT_STORAGE(parameters->format.storage, unary_row, NN_UNARY_##name, parameters,     \
                           count, input, output);                                                  \
        break;
    switch (parameters->function) { NN_UNARY_KERNELS(CASE) }
#undef CASE
}

static void apply_slopes(const nn_slope_parameters *shared, size_t length, const void *input,
                         void *output) {
    const nn_slope_parameters parameters = *shared;
    codec from = codec_of(NN_STORED_Q16, &parameters.input);
    codec to = codec_of(NN_STORED_Q16, &parameters.output);
    floats negative = splat(parameters.negative_slope);
    floats positive = splat(parameters.positive_slope);
    EACH_BLOCK(length, {
        block values = load_block(from, input, at, count);
        EACH_PART(i) {
            doubles slopes = TO_DOUBLES(choose(values.part[i] < 0, negative, positive));
            doubles results = TO_DOUBLES(values.part[i]) * parameters.input_scale * slopes;
            values.part[i] = TO_WHOLE_FLOATS(results / parameters.output_scale);
        }
        store_block(to, output, at, count, values);
    });
}

static void look_up(const uint8_t table[256], size_t count, const uint8_t *input, uint8_t *output) {
    size_t at = 0;
    for (; at + LOOK_UP_WIDTH <= count; at += LOOK_UP_WIDTH)
        look_up_bytes(table, input + at, output + at);
    for (; at < count; at++) output[at] = table[input[at]];
}

INLINE void convert_row(nn_encoding from_storage, nn_encoding to_storage,
                        const nn_conversion_parameters *parameters, size_t length,
                        const void *input, void *output) {
    codec from = codec_of(from_storage, &parameters->input);
    codec to = codec_of(to_storage, &parameters->output);
    float factor = parameters->factor;
    bool divides = parameters->divides;
    EACH_BLOCK(length, {
        block values = load_block(from, input, at, count);
        EACH_PART(i) values.part[i] = divides ? values.part[i] / factor : values.part[i] * factor;
        store_block(to, output, at, count, values);
    });
}

INLINE void convert_to(nn_encoding to, const nn_conversion_parameters *parameters, size_t count,
                       const void *input, void *output) {
    WITH_STORAGE(parameters->input.storage, convert_row, to, parameters, count, input, output);
}

static void convert(const nn_conversion_parameters *parameters, size_t count, const void *input,
                    void *output) {
    nn_encoding from = parameters->input.storage, to = parameters->output.storage;
    if (from == NN_STORED_I32 || to == NN_STORED_I32)
        convert_row(from, to, parameters, count, input, output);
    else
        WITH_STORAGE(to, convert_to, parameters, count, input, output);
}
