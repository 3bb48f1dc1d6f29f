/* Element-wise work and max pooling in FP16 arithmetic. Each result is rounded just once, so it is
 * what the baseline gets by widening, and the baseline takes whatever is not done here. */
#include <pthread.h>

#include "runtime/kernels/neon/halves.h"
#include "runtime/kernels/neon/neon.h"

static const nn_math_kernels *const baseline = &nn_math_kernels_neon;

INLINE halves load(const float16_t *data) {
    return load_some_halves(data, HALF_LANES);
}

INLINE halves combine(nn_binary_function function, halves a, halves b) {
    switch (function) {
    case NN_BINARY_ADD: return vaddq_f16(a, b);
    case NN_BINARY_SUBTRACT: return vsubq_f16(a, b);
    case NN_BINARY_MULTIPLY: return vmulq_f16(a, b);
    case NN_BINARY_MAXIMUM: return vmaxq_f16(a, b);
    case NN_BINARY_MINIMUM: return vminq_f16(a, b);
    case NN_BINARY_PRELU: return vbslq_f16(vcltzq_f16(a), vmulq_f16(a, b), a);
    case NN_BINARY_DIVIDE: return vdivq_f16(a, b);
    case NN_BINARY_SQUARED_DIFFERENCE: break; /* Left to the baseline. */
    }
    __builtin_unreachable();
}

INLINE halves load_operand(nn_binary_source source, size_t row, size_t at) {
    const float16_t *data = (const float16_t *)source.data + row * source.row_stride;
    return source.repeats ? vld1q_dup_f16(data) : load(data + at);
}

/* A row's last vector overlaps the one before. It is read first, as work may be done in place. */
INLINE void combine_rows(nn_binary_function function, const nn_format *format, size_t rows,
                         size_t length, nn_binary_source a, nn_binary_source b, float16_t *output) {
    halves lowest = splat_half(format->lowest), highest = splat_half(format->highest);
    size_t last = length - HALF_LANES;
    for (size_t row = 0; row < rows; row++, output += length) {
        halves end = combine(function, load_operand(a, row, last), load_operand(b, row, last));
        for (size_t at = 0; at < last; at += HALF_LANES) {
            halves x = combine(function, load_operand(a, row, at), load_operand(b, row, at));
            vst1q_f16(output + at, clamp_halves(x, lowest, highest));
        }
        vst1q_f16(output + last, clamp_halves(end, lowest, highest));
    }
}

static void binary(const nn_binary_parameters *parameters, size_t rows, size_t length,
                   nn_binary_source a, nn_binary_source b, void *output) {
#define CASE(function)                                                                             \
    case function: combine_rows(function, &parameters->output, rows, length, a, b, output); return
    if (parameters->output.storage == NN_STORED_F16 && length >= HALF_LANES) {
        switch (parameters->function) {
            CASE(NN_BINARY_ADD);
            CASE(NN_BINARY_SUBTRACT);
            CASE(NN_BINARY_MULTIPLY);
            CASE(NN_BINARY_MAXIMUM);
            CASE(NN_BINARY_MINIMUM);
            CASE(NN_BINARY_PRELU);
            CASE(NN_BINARY_DIVIDE);
        default: break;
        }
    }
#undef CASE
    baseline->binary(parameters, rows, length, a, b, output);
}

static void unary(const nn_unary_parameters *parameters, size_t count, const void *input,
                  void *output) {
    const nn_format *format = &parameters->format;
    nn_unary_function function = parameters->function;
    bool is_exact = function == NN_UNARY_CLAMP || function == NN_UNARY_ABS ||
                    function == NN_UNARY_NEGATE || function == NN_UNARY_FLOOR;
    size_t whole = format->storage == NN_STORED_F16 && is_exact ? count - count % HALF_LANES : 0;
    halves lowest = splat_half(format->lowest), highest = splat_half(format->highest);
    const float16_t *from = input;
    float16_t *to = output;
    for (size_t i = 0; i < whole; i += HALF_LANES) {
        halves x = load(from + i);
        x = function == NN_UNARY_ABS      ? vabsq_f16(x)
            : function == NN_UNARY_NEGATE ? vnegq_f16(x)
            : function == NN_UNARY_FLOOR  ? vrndmq_f16(x)
                                          : x;
        vst1q_f16(to + i, clamp_halves(x, lowest, highest));
    }
    if (whole < count) baseline->unary(parameters, count - whole, from + whole, to + whole);
}

INLINE halves largest_in_window(nn_span rows, nn_span columns, const float16_t *corner) {
    halves largest = load(corner);
    for (size_t y = 0; y < rows.count; y++)
        for (size_t x = y == 0; x < columns.count; x++)
            largest = vmaxq_f16(largest, load(corner + y * rows.stride + x * columns.stride));
    return largest;
}

static void fold_windows(const nn_fold_parameters *parameters, const nn_windows *windows,
                         const void *input, void *output) {
    const nn_windows set = *windows;
    if (parameters->fold != NN_FOLD_MAXIMUM || parameters->input.storage != NN_STORED_F16 ||
        set.channels < HALF_LANES || !set.rows.count || !set.columns.count) {
        baseline->fold_windows(parameters, windows, input, output);
        return;
    }
    halves lowest = splat_half(parameters->output.lowest),
           highest = splat_half(parameters->output.highest);
    for (size_t window = 0; window < set.windows.count; window++)
        for (size_t channel = 0; channel < set.channels; channel += HALF_LANES) {
            size_t at = fewer(channel, set.channels - HALF_LANES);
            halves largest = largest_in_window(
                set.rows, set.columns, (const float16_t *)input + window * set.windows.stride + at);
            vst1q_f16((float16_t *)output + window * set.channels + at,
                      clamp_halves(largest, lowest, highest));
        }
}

static nn_math_kernels table;

static void fill_table(void) {
    table = *baseline;
    table.binary = binary, table.unary = unary, table.fold_windows = fold_windows;
}

const nn_math_kernels *nn_neon_half_math(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_table);
    return &table;
}
