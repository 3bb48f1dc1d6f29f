/* The files that a model has packed in a zip archive after its FlatBuffer. */
#pragma once

#include "bindings/tflite/flatbuffer.h"

/* One of them, as a string that the session holds. */
const char *tfl_read_packed_text(const fb_bytes *file, const char *name);
