/* What the runtime knows of each operand type. */
#pragma once

#include "runtime/model/nnapid_types.h"

/* Short names, for signatures and switches. */
enum {
    NN_SCALAR_F32 = ANEURALNETWORKS_FLOAT32,
    NN_SCALAR_F16 = ANEURALNETWORKS_FLOAT16,
    NN_SCALAR_I32 = ANEURALNETWORKS_INT32,
    NN_SCALAR_U32 = ANEURALNETWORKS_UINT32,
    NN_SCALAR_BOOL = ANEURALNETWORKS_BOOL,
    NN_MODEL = ANEURALNETWORKS_MODEL,
    NN_F32 = ANEURALNETWORKS_TENSOR_FLOAT32,
    NN_F16 = ANEURALNETWORKS_TENSOR_FLOAT16,
    NN_F64 = NNAPID_TENSOR_FLOAT64,
    NN_BF16 = NNAPID_TENSOR_BFLOAT16,
    NN_I8 = NNAPID_TENSOR_INT8,
    NN_U8 = NNAPID_TENSOR_UINT8,
    NN_I16 = NNAPID_TENSOR_INT16,
    NN_U16 = NNAPID_TENSOR_UINT16,
    NN_I32 = ANEURALNETWORKS_TENSOR_INT32,
    NN_U32 = NNAPID_TENSOR_UINT32,
    NN_I64 = NNAPID_TENSOR_INT64,
    NN_U64 = NNAPID_TENSOR_UINT64,
    NN_BOOL8 = ANEURALNETWORKS_TENSOR_BOOL8,
    NN_QU8 = ANEURALNETWORKS_TENSOR_QUANT8_ASYMM,
    NN_QS8 = ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED,
    NN_QS8_SYMM = ANEURALNETWORKS_TENSOR_QUANT8_SYMM,
    NN_QU16 = ANEURALNETWORKS_TENSOR_QUANT16_ASYMM,
    NN_QS16 = ANEURALNETWORKS_TENSOR_QUANT16_SYMM,
    NN_QS8_CHANNELS = ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL,
    NN_QU8_CHANNELS = NNAPID_TENSOR_QUANT8_ASYMM_PER_CHANNEL,
    NN_QS16_CHANNELS = NNAPID_TENSOR_QUANT16_SYMM_PER_CHANNEL,
};

/* How an element lies in memory. */
typedef enum nn_element {
    NN_ELEMENT_NONE,
    NN_ELEMENT_F32,
    NN_ELEMENT_F16,
    NN_ELEMENT_BF16,
    NN_ELEMENT_BOOL,
    NN_ELEMENT_U8,
    NN_ELEMENT_I8,
    NN_ELEMENT_U16,
    NN_ELEMENT_I16,
    NN_ELEMENT_U32,
    NN_ELEMENT_I32,
    NN_ELEMENT_U64,
    NN_ELEMENT_I64,
    NN_ELEMENT_F64,
} nn_element;

typedef struct nn_type_traits {
    const char *name; /* Without the ANEURALNETWORKS_ or NNAPID_ prefix. */
    int32_t code;
    nn_element element;
    uint8_t size;
    bool is_tensor;
    bool is_float;
    bool is_integer; /* A plain one: neither quantized nor a truth value. */
    bool is_quantized;
    bool is_symmetric;
    bool is_per_channel;
    int64_t lowest, highest; /* Of an integer element; UINT64 goes on past INT64_MAX. */
} nn_type_traits;

/* NULL for an unknown code. */
const nn_type_traits *nn_type(int32_t code);

/* The types that a model may declare. */
const nn_type_traits *nn_declarable_types(size_t *count);
const nn_type_traits *nn_type_named(const char *name);
