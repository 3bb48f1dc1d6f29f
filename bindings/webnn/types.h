/* WebNN's data types, and what it asks of any shape. */
#pragma once

#include "runtime/model/tensor.h"

/* Less than the table's, which leaves compositions room for axes of their own. */
enum { WEBNN_MAX_RANK = 8 };

/* Each is a bit, so that a set of types is their sum. */
typedef enum webnn_types {
    WEBNN_FLOAT32 = 1 << 0,
    WEBNN_FLOAT16 = 1 << 1,
    WEBNN_INT32 = 1 << 2,
    WEBNN_UINT32 = 1 << 3,
    WEBNN_INT64 = 1 << 4,
    WEBNN_UINT64 = 1 << 5,
    WEBNN_INT8 = 1 << 6,
    WEBNN_UINT8 = 1 << 7,
    WEBNN_INT4 = 1 << 8,
    WEBNN_UINT4 = 1 << 9,

    WEBNN_FLOATS = WEBNN_FLOAT32 | WEBNN_FLOAT16,
    WEBNN_BYTES = WEBNN_INT8 | WEBNN_UINT8,
    WEBNN_NIBBLES = WEBNN_INT4 | WEBNN_UINT4,
    WEBNN_SIGNED = WEBNN_FLOATS | WEBNN_INT64 | WEBNN_INT32 | WEBNN_INT8,
    WEBNN_SUMMABLE = WEBNN_FLOATS | WEBNN_INT32 | WEBNN_UINT32 | WEBNN_INT64 | WEBNN_UINT64,
    WEBNN_INDEXES = WEBNN_INT32 | WEBNN_UINT32 | WEBNN_INT64,
    WEBNN_QUANTA = WEBNN_INT32 | WEBNN_UINT32 | WEBNN_BYTES | WEBNN_NIBBLES,
    WEBNN_ANY = WEBNN_SUMMABLE | WEBNN_BYTES, /* To the specification, which has no nibbles. */
} webnn_types;

typedef struct webnn_type {
    const char *name;
    webnn_types bit;
    int32_t code;   /* The table's. */
    bool is_nibble; /* Two lie in a byte where a tensor comes or goes, and one in between. */
} webnn_type;

/* It ends with an empty entry. */
extern const webnn_type webnn_all_types[];

const webnn_type *webnn_type_of(int32_t code, bool is_nibble);
size_t webnn_byte_length(const webnn_type *type, const nn_shape *shape);
/* The specification's "check dimensions". */
int webnn_check_shape(const webnn_type *type, const nn_shape *shape, nn_error *error);
