/* An image is one mapping that holds packed weights back to back, in the order of their first use.
 * Any thread may retain or release one. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "runtime/weights/pages.h"

typedef struct nn_image {
    atomic_size_t references;
    unsigned char *bytes;
    size_t size;
    atomic_size_t packings; /* Those in it that the store lists. */
    atomic_bool in_file;
    /* It may not start moving to a file: it is being written or moved, or a move failed lately. */
    _Atomic uint64_t stays_until_ns;
} nn_image;

/* Zeroed and writable, or NULL. If no file can be made, it is in memory after all. */
nn_image *nn_image_create(size_t size, bool in_file, const char *directory);
/* Makes it read-only and free to move, and gives back what lies beyond `used`. */
void nn_image_seal(nn_image *image, size_t used);
nn_image *nn_image_retain(nn_image *image);
void nn_image_release(nn_image *image);

/* For an image in a file: takes these bytes out of the process. */
void nn_image_drop(const nn_image *image, const unsigned char *bytes, size_t size);
