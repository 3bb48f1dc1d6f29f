#include "runtime/model/types.h"

#include <string.h>

#include "runtime/model/error.h"

#define NNAPI(type) .name = #type, .code = ANEURALNETWORKS_##type
#define OURS(type) .name = #type, .code = NNAPID_##type
#define FLOATS(kind, bytes) .element = NN_ELEMENT_##kind, .size = (bytes), .is_float = true
#define BOOLS .element = NN_ELEMENT_BOOL, .size = 1, .highest = 1
#define SIGNED(bits)                                                                               \
    .element = NN_ELEMENT_I##bits, .size = (bits) / 8, .lowest = INT##bits##_MIN,                  \
    .highest = INT##bits##_MAX
#define UNSIGNED(bits)                                                                             \
    .element = NN_ELEMENT_U##bits, .size = (bits) / 8, .highest = UINT##bits##_MAX
#define TENSOR .is_tensor = true
#define INTEGER .is_integer = true
#define ASYMMETRIC TENSOR, .is_quantized = true
#define SYMMETRIC ASYMMETRIC, .is_symmetric = true

/* NNAPI's types stand at their codes, and ours follow in the order of theirs. */
static const nn_type_traits declarable[] = {
    {NNAPI(FLOAT32), FLOATS(F32, 4)},
    {NNAPI(INT32), SIGNED(32), INTEGER},
    {NNAPI(UINT32), UNSIGNED(32), INTEGER},
    {NNAPI(TENSOR_FLOAT32), FLOATS(F32, 4), TENSOR},
    {NNAPI(TENSOR_INT32), SIGNED(32), INTEGER, TENSOR},
    {NNAPI(TENSOR_QUANT8_ASYMM), UNSIGNED(8), ASYMMETRIC},
    {NNAPI(BOOL), BOOLS},
    {NNAPI(TENSOR_QUANT16_SYMM), SIGNED(16), SYMMETRIC},
    {NNAPI(TENSOR_FLOAT16), FLOATS(F16, 2), TENSOR},
    {NNAPI(TENSOR_BOOL8), BOOLS, TENSOR},
    {NNAPI(FLOAT16), FLOATS(F16, 2)},
    {NNAPI(TENSOR_QUANT8_SYMM_PER_CHANNEL), SIGNED(8), SYMMETRIC, .is_per_channel = true},
    {NNAPI(TENSOR_QUANT16_ASYMM), UNSIGNED(16), ASYMMETRIC},
    {NNAPI(TENSOR_QUANT8_SYMM), SIGNED(8), SYMMETRIC},
    {NNAPI(TENSOR_QUANT8_ASYMM_SIGNED), SIGNED(8), ASYMMETRIC},
    {NNAPI(MODEL)},
    {OURS(TENSOR_INT64), SIGNED(64), INTEGER, TENSOR},
    {OURS(TENSOR_QUANT8_ASYMM_PER_CHANNEL), UNSIGNED(8), ASYMMETRIC, .is_per_channel = true},
    {OURS(TENSOR_QUANT16_SYMM_PER_CHANNEL), SIGNED(16), SYMMETRIC, .is_per_channel = true},
    {OURS(TENSOR_INT8), SIGNED(8), INTEGER, TENSOR},
    {OURS(TENSOR_UINT8), UNSIGNED(8), INTEGER, TENSOR},
    {OURS(TENSOR_INT16), SIGNED(16), INTEGER, TENSOR},
    {OURS(TENSOR_UINT16), UNSIGNED(16), INTEGER, TENSOR},
    {OURS(TENSOR_UINT32), UNSIGNED(32), INTEGER, TENSOR},
    {OURS(TENSOR_UINT64), .element = NN_ELEMENT_U64, .size = 8, .highest = INT64_MAX, INTEGER,
     TENSOR},
    {OURS(TENSOR_FLOAT64), FLOATS(F64, 8), TENSOR},
    {OURS(TENSOR_BFLOAT16), FLOATS(BF16, 2), TENSOR},
};

const nn_type_traits *nn_type(int32_t code) {
    if (code >= 0 && code <= NN_MODEL) return &declarable[code];
    if (code < NNAPID_FIRST_CODE) return NULL;
    size_t index = (size_t)(code - NNAPID_FIRST_CODE) + NN_MODEL + 1;
    return index < NN_COUNT(declarable) ? &declarable[index] : NULL;
}

const nn_type_traits *nn_declarable_types(size_t *count) {
    *count = NN_COUNT(declarable);
    return declarable;
}

const nn_type_traits *nn_type_named(const char *name) {
    for (size_t i = 0; i < NN_COUNT(declarable); i++)
        if (strcmp(declarable[i].name, name) == 0) return &declarable[i];
    return NULL;
}
