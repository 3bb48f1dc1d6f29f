/* The reader of ONNX files. */
#pragma once

#include "bindings/file/reading.h"

extern const file_format onnx_format;
