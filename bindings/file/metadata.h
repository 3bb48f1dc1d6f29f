/* What a model file says of itself, in the same terms for every format. A format's reader fills it
 * from its session, and leaves NULL, empty or 0 what the file does not say. */
#pragma once

#include "runtime/builder/session.h"

typedef struct file_numbers {
    const float *items;
    uint32_t count;
} file_numbers;

typedef struct file_port_metadata {
    const char *port; /* Its tensor's name. */
    const char *name, *description;
    const char *content; /* As nnapid_tflite_metadata names it. */
    file_numbers mean, deviation, lowest, highest;
    const char *labels; /* One on each line. */
    bool labels_values; /* They name the tensor's values, not the places along an axis. */
} file_port_metadata;

typedef struct file_ports_metadata {
    file_port_metadata *items; /* In the file's order. */
    uint32_t count;
} file_ports_metadata;

typedef struct file_property {
    const char *key, *value;
} file_property;

typedef struct file_metadata {
    nb_session session;
    const unsigned char *data;
    size_t size;
    const char *signature; /* The entry whose ports are wanted; may be NULL. */

    const char *name, *description, *version, *author, *license, *producer;
    file_property *properties;
    uint32_t property_count;
    file_ports_metadata inputs, outputs;
} file_metadata;
