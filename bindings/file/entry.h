/* One entry of a model file, finished: its model and the description of its ports. */
#pragma once

#include "bindings/file/reading.h"

typedef struct file_tensor {
    nnapid_tflite_tensor tensor;
    uint32_t dimensions[NN_MAX_RANK];
    int32_t shape_signature[NN_MAX_RANK];
} file_tensor;

typedef struct file_tensors {
    file_tensor *items;
    uint32_t count;
} file_tensors;

typedef struct file_entry {
    nb_session storage; /* Holds the descriptions. */
    const nn_model *model;
    file_tensors inputs, outputs, states;
    uint32_t carried_count; /* The last of the states. */
    const char **signatures;
    uint32_t signature_count;
    const char *signature; /* Its own name; may be NULL. */
} file_entry;

/* `request` has the bytes, their source, the signature, the carry and the sizes. It fails with the
 * thread's last error. Either way, the caller ends the entry. */
int file_read_entry(const file_format *format, const file_reading *request, file_entry *entry);
void file_end_entry(file_entry *entry);
