/* A file's metadata as nnapid_tflite_metadata gives it. */
#pragma once

#include "bindings/file/entry.h"

/* It has an item for each of the entry's inputs and outputs. The caller frees *json. It fails with
 * the thread's last error. */
int file_write_metadata(const file_format *format, const unsigned char *data, size_t size,
                        const file_entry *entry, char **json);
