/* ONNX's element types and stored tensors. */
#pragma once

#include "bindings/onnx/notes.h"
#include "bindings/onnx/storage.h"

typedef struct onnx_type {
    int32_t held; /* The operand type. */
    int32_t bits; /* 2 or 4 for integers narrower than that, and otherwise 0. */
} onnx_type;

/* Both take a TensorProto.DataType, and refuse by name one that the runtime lacks. The second
 * refuses narrow integers too. */
onnx_type onnx_element_type(nb_session *session, int64_t code);
int32_t onnx_whole_type(nb_session *session, int64_t code);

/* A TensorProto. Its data stays where it lies, unless the file has it as varints. */
nb_value *onnx_read_tensor(nb_graph *graph, onnx_storage *storage, onnx_bytes tensor);
nb_value *onnx_read_sparse_tensor(nb_graph *graph, onnx_storage *storage, onnx_bytes sparse);
/* The type and shape in a ValueInfoProto. */
nn_tensor onnx_read_declaration(onnx_bytes declaration);
