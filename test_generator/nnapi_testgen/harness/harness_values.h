/* Reads MixedTyped values and judges results against them. Buffers may have any alignment. */
#pragma once

#include "harness_outcome.h"

typedef enum Element {
    ELEMENT_FLOAT32,
    ELEMENT_FLOAT16,
    ELEMENT_BOOL8,
    ELEMENT_INT8,
    ELEMENT_UINT8,
    ELEMENT_INT16,
    ELEMENT_UINT16,
    ELEMENT_INT32,
    ELEMENT_UINT32,
    ELEMENT_INT64,
    ELEMENT_UINT64,
    ELEMENT_FLOAT64,
} Element;

/* One entry of a MixedTyped, whichever field it is in. */
typedef struct Values {
    Element element;
    const void *data;
    size_t count, bytes;
    const Indexes *dimensions; /* NULL if the spec leaves them open. */
} Values;

Values values_at(const MixedTyped *mixed, uint32_t index);
/* Makes every element wrong, so that one left unwritten cannot pass. */
void fill_with_wrong_values(void *buffer, Values expected);
/* Judges the values of one of a case's outputs. */
void check_values(const TestCase *test, uint32_t output, const void *actual);
void check_shape(const TestCase *test, uint32_t output, Indexes actual);
