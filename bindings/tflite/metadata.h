/* The FlatBuffer that a .tflite file keeps under the name TFLITE_METADATA. */
#pragma once

#include "bindings/file/metadata.h"

void tfl_read_metadata(file_metadata *metadata);
