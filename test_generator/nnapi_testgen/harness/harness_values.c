#include "harness_values.h"

Values values_at(const MixedTyped *mixed, uint32_t index) {
    Values found = {ELEMENT_UINT8, NULL, 0, 0, NULL};
#define SEARCH(field, type, kind)                                                                  \
    for (uint32_t i = 0; i < mixed->field.count; i++) {                                            \
        const ENTRY(type) *entry = &mixed->field.items[i];                                         \
        if (entry->index != index) continue;                                                       \
        found = (Values){ELEMENT_##kind, entry->values, entry->count, entry->count * sizeof(type), \
                         NULL};                                                                    \
    }
    MIXED_TYPED_FIELDS(SEARCH)
#undef SEARCH
    for (uint32_t i = 0; i < mixed->operandDimensions.count; i++)
        if (mixed->operandDimensions.items[i].index == index)
            found.dimensions = &mixed->operandDimensions.items[i].dimensions;
    return found;
}

static float from_float16(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float magnitude = exponent ? ldexpf(1024 + fraction, exponent - 25) : ldexpf(fraction, -24);
    if (exponent == 31) magnitude = fraction ? NAN : INFINITY;
    return bits & 0x8000 ? -magnitude : magnitude;
}

#define READ(type) (*(const type *)memcpy(&(type){0}, bytes + i * sizeof(type), sizeof(type)))

/* A long double, because a double cannot tell neighbouring INT64 values apart. */
static long double element_at(Element element, const void *data, size_t i) {
    const uint8_t *bytes = data;
    switch (element) {
    case ELEMENT_FLOAT32: return READ(float);
    case ELEMENT_FLOAT16: return from_float16(READ(uint16_t));
    case ELEMENT_BOOL8: return bytes[i] != 0;
    case ELEMENT_INT8: return READ(int8_t);
    case ELEMENT_UINT8: return bytes[i];
    case ELEMENT_INT16: return READ(int16_t);
    case ELEMENT_UINT16: return READ(uint16_t);
    case ELEMENT_INT32: return READ(int32_t);
    case ELEMENT_UINT32: return READ(uint32_t);
    case ELEMENT_INT64: return READ(int64_t);
    case ELEMENT_UINT64: return READ(uint64_t);
    case ELEMENT_FLOAT64: return READ(double);
    }
    return NAN;
}

static bool is_float(Element element) {
    return element == ELEMENT_FLOAT32 || element == ELEMENT_FLOAT16 || element == ELEMENT_FLOAT64;
}

void fill_with_wrong_values(void *buffer, Values expected) {
    uint8_t *bytes = buffer;
    const uint8_t *right = expected.data;
    if (!is_float(expected.element)) {
        for (size_t i = 0; i < expected.bytes; i++)
            bytes[i] = expected.element == ELEMENT_BOOL8 ? !right[i] : right[i] ^ 0x40;
        return;
    }
    memset(bytes, 0xFF, expected.bytes); /* All ones are a NaN. */
    size_t size = expected.count ? expected.bytes / expected.count : 0;
    for (size_t i = 0; i < expected.count; i++) {
        bool may_be_nan = (right[(i + 1) * size - 1] & 0x7C) == 0x7C;
        if (may_be_nan && isnan(element_at(expected.element, right, i)))
            memset(bytes + i * size, 0, size);
    }
}

static const char *output_name(const TestCase *test, uint32_t output) {
    const Graph *graph = test->graphs.items;
    return graph->operands.items[graph->outputs.items[output]].name;
}

#define FAIL_OUTPUT(format, ...)                                                                   \
    fail("output %u (%s), " format, output, output_name(test, output), __VA_ARGS__)

static long double allowed_error(long double expected, OutputCheck check) {
    return isfinite(expected) ? check.absolute + check.relative * fabsl(expected) : 0;
}

static bool is_close(long double expected, long double actual, OutputCheck check) {
    if (isnan(expected)) return isnan(actual);
    return actual == expected || fabsl(actual - expected) <= allowed_error(expected, check);
}

static void keep_mismatch(uint32_t output, Values expected, const void *actual, size_t first,
                          OutputCheck check) {
    Mismatch *kept = mismatch();
    kept->output = output;
    kept->start = first < MISMATCH_LENGTH / 4 ? 0 : first - MISMATCH_LENGTH / 4;
    kept->digits = is_float(expected.element) ? 9 : 20;
    for (size_t i = kept->start; i < expected.count && kept->count < MISMATCH_LENGTH; i++) {
        uint32_t at = kept->count++;
        kept->expected[at] = element_at(expected.element, expected.data, i);
        kept->actual[at] = element_at(expected.element, actual, i);
        kept->is_wrong[at] = !is_close(kept->expected[at], kept->actual[at], check);
    }
}

static void check_elements(const TestCase *test, uint32_t output, const void *actual) {
    Values expected = values_at(&test->expected, output);
    if (!expected.bytes || memcmp(expected.data, actual, expected.bytes) == 0) return;
    OutputCheck check = test->checks[output];
    size_t wrong = 0, first_wrong = 0, unequal = 0, first_unequal = 0;
    double sum = 0, squares = 0;
    for (size_t i = 0; i < expected.count; i++) {
        long double wanted = element_at(expected.element, expected.data, i);
        long double found = element_at(expected.element, actual, i);
        if (found == wanted) continue;
        if (unequal++ == 0) first_unequal = i;
        if (!is_close(wanted, found, check) && wrong++ == 0) first_wrong = i;
        double error = (double)(found - wanted);
        sum += error;
        squares += error * error;
    }
    if (wrong) {
        keep_mismatch(output, expected, actual, first_wrong, check);
        int digits = mismatch()->digits;
        long double wanted = element_at(expected.element, expected.data, first_wrong);
        FAIL_OUTPUT("index %zu: expected %.*Lg, actual %.*Lg, tolerance %.3Lg (%zu of %zu wrong)",
                    first_wrong, digits, wanted, digits,
                    element_at(expected.element, actual, first_wrong), allowed_error(wanted, check),
                    wrong, expected.count);
    }
    double bias = sum / (double)expected.count, mean_square = squares / (double)expected.count;
    if (!check.bias || (fabs(bias) <= check.bias && mean_square <= check.meanSquare)) return;
    keep_mismatch(output, expected, actual, first_unequal, (OutputCheck){0});
    FAIL_OUTPUT("bias %+.3f (limit %.3f) and mean squared error %.3f (limit %.3f): %zu of %zu "
                "values are off",
                bias, check.bias, mean_square, check.meanSquare, unequal, expected.count);
}

/* Each class must be drawn about as often as the softmax of its logit says. */
static void check_distribution(const TestCase *test, uint32_t output, const void *samples) {
    Values input = values_at(&test->inputs, 0);
    size_t batches = input.dimensions->items[0], classes = input.dimensions->items[1];
    size_t draws = values_at(&test->expected, output).count / batches;
    for (size_t batch = 0; batch < batches; batch++) {
        double *logits = borrow(classes, sizeof *logits), highest = -INFINITY, total = 0;
        size_t *counts = borrow(classes, sizeof *counts);
        for (size_t i = 0; i < classes; i++) {
            logits[i] = (double)element_at(input.element, input.data, batch * classes + i);
            highest = fmax(highest, logits[i]);
        }
        for (size_t i = 0; i < classes; i++) total += exp(logits[i] - highest);
        for (size_t i = 0; i < draws; i++) {
            int sample = (int)element_at(ELEMENT_INT32, samples, batch * draws + i);
            if (sample < 0 || (size_t)sample >= classes)
                FAIL_OUTPUT("the sample %d is no class", sample);
            counts[sample]++;
        }
        for (size_t i = 0; i < classes; i++) {
            double frequency = (double)counts[i] / (double)draws;
            double wanted = exp(logits[i] - highest) / total;
            if (fabs(frequency - wanted) > test->multinomialTolerance)
                FAIL_OUTPUT("class %zu: expected the frequency %.4f, actual %.4f, tolerance %g", i,
                            wanted, frequency, test->multinomialTolerance);
        }
    }
}

void check_values(const TestCase *test, uint32_t output, const void *actual) {
    if (test->multinomialTolerance > 0)
        check_distribution(test, output, actual);
    else if (!test->checks[output].isIgnored)
        check_elements(test, output, actual);
}

typedef struct ShapeText {
    char text[200];
} ShapeText;

static ShapeText shape_text(Indexes dimensions) {
    ShapeText shape = {""};
    for (uint32_t i = 0; i < dimensions.count; i++) {
        size_t used = strlen(shape.text);
        snprintf(shape.text + used, sizeof shape.text - used, i ? ", %u" : "%u",
                 dimensions.items[i]);
    }
    return shape;
}

void check_shape(const TestCase *test, uint32_t output, Indexes actual) {
    Values expected = values_at(&test->expected, output);
    const Indexes *wanted = expected.dimensions;
    bool is_same = wanted && wanted->count == actual.count;
    size_t count = 1;
    for (uint32_t i = 0; i < actual.count; i++) {
        is_same = is_same && wanted->items[i] == actual.items[i];
        count *= actual.items[i];
    }
    if (wanted && !is_same)
        FAIL_OUTPUT("expected the dimensions [%s], actual [%s]", shape_text(*wanted).text,
                    shape_text(actual).text);
    if (!wanted && count != expected.count)
        FAIL_OUTPUT("expected %zu values, actual dimensions [%s]", expected.count,
                    shape_text(actual).text);
}
