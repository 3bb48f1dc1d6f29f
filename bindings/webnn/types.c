#include "bindings/webnn/types.h"

const webnn_type webnn_all_types[] = {
    {"float32", WEBNN_FLOAT32, NN_F32},
    {"float16", WEBNN_FLOAT16, NN_F16},
    {"int32", WEBNN_INT32, NN_I32},
    {"uint32", WEBNN_UINT32, NN_U32},
    {"int64", WEBNN_INT64, NN_I64},
    {"uint64", WEBNN_UINT64, NN_U64},
    {"int8", WEBNN_INT8, NN_I8},
    {"uint8", WEBNN_UINT8, NN_U8},
    {"int4", WEBNN_INT4, NN_I8, .is_nibble = true},
    {"uint4", WEBNN_UINT4, NN_U8, .is_nibble = true},
    {0},
};

const webnn_type *webnn_type_of(int32_t code, bool is_nibble) {
    const webnn_type *type = webnn_all_types;
    while (type->name && (type->code != code || type->is_nibble != is_nibble)) type++;
    return type;
}

size_t webnn_byte_length(const webnn_type *type, const nn_shape *shape) {
    size_t bytes = nn_tensor_bytes(&(nn_tensor){type->code, *shape});
    return type->is_nibble ? bytes / 2 + bytes % 2 : bytes;
}

int webnn_check_shape(const webnn_type *type, const nn_shape *shape, nn_error *error) {
    if (shape->rank > WEBNN_MAX_RANK)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "the shape %s has more than %d dimensions",
                       nn_shape_text(shape).text, WEBNN_MAX_RANK);
    nn_tensor tensor = {type->code, *shape};
    if (!nn_element_count(&tensor))
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "the shape %s has a size of 0",
                       nn_shape_text(shape).text);
    if (!nn_shape_is_known(shape) || nn_tensor_bytes(&tensor) > NN_MAX_TENSOR_BYTES)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "%s %s is past the limit of %zu bytes",
                       type->name, nn_shape_text(shape).text, NN_MAX_TENSOR_BYTES);
    return 0;
}
