#include "bindings/onnx/tensors.h"

#include <inttypes.h>
#include <string.h>

#include "bindings/onnx/compose.h"
#include "runtime/builder/quantization.h"

/* By TensorProto.DataType. */
static const struct {
    const char *name;
    onnx_type type;
} element_types[] = {
    {"UNDEFINED"},         {"FLOAT", {NN_F32}},     {"UINT8", {NN_U8}},
    {"INT8", {NN_I8}},     {"UINT16", {NN_U16}},    {"INT16", {NN_I16}},
    {"INT32", {NN_I32}},   {"INT64", {NN_I64}},     {"STRING"},
    {"BOOL", {NN_BOOL8}},  {"FLOAT16", {NN_F16}},   {"DOUBLE", {NN_F64}},
    {"UINT32", {NN_U32}},  {"UINT64", {NN_U64}},    {"COMPLEX64"},
    {"COMPLEX128"},        {"BFLOAT16", {NN_BF16}}, {"FLOAT8E4M3FN"},
    {"FLOAT8E4M3FNUZ"},    {"FLOAT8E5M2"},          {"FLOAT8E5M2FNUZ"},
    {"UINT4", {NN_U8, 4}}, {"INT4", {NN_I8, 4}},    {"FLOAT4E2M1"},
    {"FLOAT8E8M0"},        {"UINT2", {NN_U8, 2}},   {"INT2", {NN_I8, 2}},
    {"FLOAT6E2M3"},        {"FLOAT6E3M2"},
};

onnx_type onnx_element_type(nb_session *session, int64_t code) {
    if (code < 0 || code >= (int64_t)NN_COUNT(element_types))
        nb_refuse(session, "tensors of type %" PRId64 " are not supported", code);
    if (!element_types[code].type.held)
        nb_refuse(session, "%s tensors are not supported", element_types[code].name);
    return element_types[code].type;
}

int32_t onnx_whole_type(nb_session *session, int64_t code) {
    onnx_type type = onnx_element_type(session, code);
    if (type.bits) nb_refuse(session, "%s is not supported here", element_types[code].name);
    return type.held;
}

static void add_size(nb_session *session, nn_shape *shape, int64_t size) {
    if (shape->rank == NN_MAX_RANK)
        nb_refuse(session, "a tensor has more than %d dimensions", NN_MAX_RANK);
    if (size > INT32_MAX) nb_refuse(session, "a tensor has an axis of size %" PRId64, size);
    shape->dims[shape->rank++] = size < 0 ? NN_UNKNOWN_SIZE : (uint32_t)size;
}

static nn_shape read_shape(onnx_bytes tensor, uint32_t tag) {
    onnx_integers sizes = onnx_all_integers(tensor, tag);
    nn_shape shape = {0};
    for (uint32_t i = 0; i < sizes.count; i++) add_size(tensor.session, &shape, sizes.items[i]);
    if (!nn_shape_is_known(&shape)) nb_damaged(tensor.session, "a tensor has a negative size");
    return shape;
}

/* Each integer of these lists holds one element's bits. */
static onnx_mapping read_varints(onnx_bytes tensor, int32_t type) {
    uint32_t tag = type == NN_I64                     ? ONNX_TAG(TensorProto, int64_data)
                   : type == NN_U32 || type == NN_U64 ? ONNX_TAG(TensorProto, uint64_data)
                                                      : ONNX_TAG(TensorProto, int32_data);
    onnx_integers numbers = onnx_all_integers(tensor, tag);
    size_t size = nn_type(type)->size;
    uint8_t *bytes = (uint8_t *)numbers.items;
    for (size_t i = 0; i < numbers.count; i++) memmove(bytes + i * size, &numbers.items[i], size);
    return (onnx_mapping){{tensor.session, bytes, numbers.count * size}};
}

static onnx_mapping find_data(onnx_storage *storage, onnx_bytes tensor, const nn_tensor *stored) {
    if (onnx_part(tensor, ONNX_TAG(TensorProto, segment)).data)
        nb_refuse(tensor.session, "tensors in segments are not supported");
    if (onnx_integer(tensor, ONNX_TAG(TensorProto, data_location), 0) ==
        onnx_TensorProto_DataLocation_EXTERNAL)
        return onnx_external_data(storage, tensor, nn_tensor_bytes(stored));
    onnx_bytes bytes = onnx_part(tensor, ONNX_TAG(TensorProto, raw_data));
    if (bytes.size) return (onnx_mapping){bytes, storage->reading->keeper};
    if (stored->type == NN_F32)
        bytes = onnx_all_reals(tensor, ONNX_TAG(TensorProto, float_data), sizeof(float));
    else if (stored->type == NN_F64)
        bytes = onnx_all_reals(tensor, ONNX_TAG(TensorProto, double_data), sizeof(double));
    else
        return read_varints(tensor, stored->type);
    bool is_in_file = (uintptr_t)bytes.data - (uintptr_t)tensor.data < tensor.size;
    return (onnx_mapping){bytes, is_in_file ? storage->reading->keeper : NULL};
}

static nb_value *read_data(nb_graph *graph, onnx_storage *storage, onnx_bytes tensor,
                           nn_tensor stored) {
    nb_check(graph->session, nn_tensor_check_size(&stored, &graph->session->error));
    onnx_mapping found = find_data(storage, tensor, &stored);
    if (found.bytes.size != nn_tensor_bytes(&stored))
        nb_damaged(graph->session, "the tensor \"%s\" has %zu bytes, not %zu",
                   onnx_text(tensor, ONNX_TAG(TensorProto, name)), found.bytes.size,
                   nn_tensor_bytes(&stored));
    if (!found.bytes.size) return nb_new_constant(graph, nb_new_value(graph, stored), stored.shape);
    stored.data = (void *)found.bytes.data;
    return nb_stored_constant(graph, stored, found.keeper);
}

nb_value *onnx_read_tensor(nb_graph *graph, onnx_storage *storage, onnx_bytes tensor) {
    onnx_type type = onnx_element_type(graph->session,
                                       onnx_integer(tensor, ONNX_TAG(TensorProto, data_type), 0));
    nn_tensor whole = {type.held, read_shape(tensor, ONNX_TAG(TensorProto, dims))};
    if (!type.bits) return read_data(graph, storage, tensor, whole);
    nb_value *sizes = nb_shape_of(graph, nb_new_value(graph, whole));
    uint32_t bytes = (uint32_t)((nn_element_count(&whole) * (size_t)type.bits + 7) / 8);
    nb_value *packed = read_data(graph, storage, tensor, (nn_tensor){NN_U8, {1, {bytes}}});
    return onnx_annotate(graph, nb_unpack_bits(graph, packed, type.bits, type.held, sizes),
                         (onnx_note){type.bits, packed});
}

nb_value *onnx_read_sparse_tensor(nb_graph *graph, onnx_storage *storage, onnx_bytes sparse) {
    nb_value *values =
        onnx_read_tensor(graph, storage, onnx_part(sparse, ONNX_TAG(SparseTensorProto, values)));
    nb_value *indices =
        onnx_read_tensor(graph, storage, onnx_part(sparse, ONNX_TAG(SparseTensorProto, indices)));
    if (onnx_note_of(values).bits)
        nb_refuse(graph->session, "sparse tensors of narrow integers are not supported");
    nn_shape shape = read_shape(sparse, ONNX_TAG(SparseTensorProto, dims));
    nb_value *dense = nb_new_constant(graph, values, shape);
    if (nb_rank(graph, indices) == 1) {
        dense = onnx_flatten(graph, dense);
        indices = nb_expand(graph, indices, 1);
    }
    dense = NB_EXTENSION(graph, SCATTER_ND, dense, dense, indices, values,
                         nb_int(graph, NNAPID_SCATTER_REPLACE));
    return nb_reshape(graph, dense, shape);
}

nn_tensor onnx_read_declaration(onnx_bytes declaration) {
    nb_session *session = declaration.session;
    onnx_bytes type = onnx_part(onnx_part(declaration, ONNX_TAG(ValueInfoProto, type)),
                                ONNX_TAG(TypeProto, tensor_type));
    if (!type.data) nb_refuse(session, "it is not a tensor");
    int64_t element = onnx_integer(type, ONNX_TAG(TypeProto_Tensor, elem_type), 0);
    onnx_bytes shape = onnx_part(type, ONNX_TAG(TypeProto_Tensor, shape));
    nn_tensor tensor = {onnx_whole_type(session, element), {.unranked = !shape.data}};
    onnx_parts sizes = onnx_all_parts(shape, ONNX_TAG(TensorShapeProto, dim));
    for (uint32_t i = 0; i < sizes.count; i++)
        add_size(session, &tensor.shape,
                 onnx_integer(sizes.items[i], ONNX_TAG(TensorShapeProto_Dimension, dim_value), -1));
    return tensor;
}
