/* An ONNX model's documentation strings and metadata properties. */
#pragma once

#include "bindings/file/metadata.h"

void onnx_read_metadata(file_metadata *metadata);
