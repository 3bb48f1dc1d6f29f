/* Where a tensor's stored bytes lie: in the FlatBuffer, after it, or in another file. */
#pragma once

#include "bindings/file/reading.h"
#include "bindings/tflite/flatbuffer.h"

/* Empty if it has none. */
file_bytes tfl_find_buffer(file_reading *reading, fb_table tensor);
/* One of the model's own buffers, of which the first is empty. */
fb_bytes tfl_buffer(const fb_bytes *file, uint32_t index);
