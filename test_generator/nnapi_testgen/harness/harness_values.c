/* Reads MixedTyped values and judges results against them. */
#include <stdlib.h>
#include <string.h>

#include "harness_internal.h"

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

/* A long double, because a double cannot tell neighbouring INT64 values apart. */
static long double element_at(Element element, const void *data, size_t i) {
    switch (element) {
    case ELEMENT_FLOAT32: return ((const float *)data)[i];
    case ELEMENT_FLOAT16: return from_float16(((const uint16_t *)data)[i]);
    case ELEMENT_BOOL8: return ((const uint8_t *)data)[i] != 0;
    case ELEMENT_INT8: return ((const int8_t *)data)[i];
    case ELEMENT_UINT8: return ((const uint8_t *)data)[i];
    case ELEMENT_INT16: return ((const int16_t *)data)[i];
    case ELEMENT_UINT16: return ((const uint16_t *)data)[i];
    case ELEMENT_INT32: return ((const int32_t *)data)[i];
    case ELEMENT_INT64: return ((const int64_t *)data)[i];
    }
    return NAN;
}

static bool is_float(Element element) {
    return element == ELEMENT_FLOAT32 || element == ELEMENT_FLOAT16;
}

void fill_with_wrong_values(void *buffer, Values expected) {
    uint8_t *bytes = buffer;
    const uint8_t *right = expected.data;
    for (size_t i = 0; i < expected.bytes; i++) {
        size_t element = i / (expected.bytes / expected.count);
        if (is_float(expected.element)) /* All ones are a NaN. */
            bytes[i] = isnan(element_at(expected.element, right, element)) ? 0 : 0xFF;
        else
            bytes[i] = expected.element == ELEMENT_BOOL8 ? !right[i] : right[i] ^ 0x40;
    }
}

static long double allowed_error(long double expected, OutputCheck check) {
    return isfinite(expected) ? check.absolute + check.relative * fabsl(expected) : 0;
}

static bool is_close(long double expected, long double actual, OutputCheck check) {
    if (isnan(expected)) return isnan(actual);
    return actual == expected || fabsl(actual - expected) <= allowed_error(expected, check);
}

bool check_values(Values expected, const void *actual, OutputCheck check, Failure *failure) {
    size_t wrong = 0, first = 0;
    for (size_t i = 0; i < expected.count; i++)
        if (!is_close(element_at(expected.element, expected.data, i),
                      element_at(expected.element, actual, i), check) &&
            wrong++ == 0)
            first = i;
    if (!wrong) return true;
    long double wanted = element_at(expected.element, expected.data, first);
    int digits = is_float(expected.element) ? 9 : 19;
    return fail(failure,
                "index %zu: expected %.*Lg, actual %.*Lg, tolerance %.3Lg (%zu of %zu wrong)",
                first, digits, wanted, digits, element_at(expected.element, actual, first),
                allowed_error(wanted, check), wrong, expected.count);
}

static bool check_batch(const double *logits, size_t classes, const int32_t *samples, size_t draws,
                        double tolerance, Failure *failure) {
    double highest = -INFINITY, total = 0;
    for (size_t i = 0; i < classes; i++) highest = fmax(highest, logits[i]);
    for (size_t i = 0; i < classes; i++) total += exp(logits[i] - highest);
    size_t *counts = allocate(classes, sizeof *counts);
    bool ok = true;
    for (size_t i = 0; ok && i < draws; i++) {
        ok = samples[i] >= 0 && (size_t)samples[i] < classes;
        if (ok)
            counts[samples[i]]++;
        else
            fail(failure, "the sample %d is no class", samples[i]);
    }
    for (size_t i = 0; ok && i < classes; i++) {
        double frequency = (double)counts[i] / draws, wanted = exp(logits[i] - highest) / total;
        ok = fabs(frequency - wanted) <= tolerance ||
             fail(failure, "class %zu: expected the frequency %.4f, actual %.4f, tolerance %g", i,
                  wanted, frequency, tolerance);
    }
    free(counts);
    return ok;
}

bool check_distribution(const TestCase *test, Values samples, Failure *failure) {
    Values input = values_at(&test->inputs, 0);
    size_t batches = input.dimensions->items[0], classes = input.dimensions->items[1];
    size_t draws = samples.count / batches;
    double *logits = allocate(input.count, sizeof *logits);
    for (size_t i = 0; i < input.count; i++) logits[i] = element_at(input.element, input.data, i);
    bool ok = true;
    for (size_t batch = 0; ok && batch < batches; batch++)
        ok = check_batch(logits + batch * classes, classes,
                         (const int32_t *)samples.data + batch * draws, draws,
                         test->multinomialTolerance, failure);
    free(logits);
    return ok;
}
