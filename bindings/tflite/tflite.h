/* The reader of TensorFlow Lite (LiteRT) files. */
#pragma once

#include "bindings/file/reading.h"
#include "bindings/tflite/flatbuffer.h"

extern const file_format tfl_format;

/* The two halves of reading, for a model that is part of the file. The first tells whether it has
 * the wanted signature. */
bool tfl_list_signatures(file_reading *reading, const fb_bytes *model);
void tfl_read_entry(file_reading *reading, const fb_bytes *model);
