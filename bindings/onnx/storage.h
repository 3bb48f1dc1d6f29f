/* Where a model's weights lie: in its own file, and in files beneath its folder. */
#pragma once

#include "bindings/file/reading.h"
#include "bindings/onnx/wire.h"

typedef struct onnx_mapping {
    onnx_bytes bytes;
    nn_keeper *keeper; /* It outlives the reading. */
} onnx_mapping;

typedef struct onnx_storage {
    file_reading *reading;
} onnx_storage;

/* The `size` bytes that a TensorProto keeps in another file. */
onnx_mapping onnx_external_data(onnx_storage *storage, onnx_bytes tensor, size_t size);
