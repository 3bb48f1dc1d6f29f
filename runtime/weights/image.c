#include "runtime/weights/image.h"

#include <stdlib.h>

nn_image *nn_image_create(size_t size, bool in_file, const char *directory) {
    nn_image *image = malloc(sizeof *image);
    if (!image) return NULL;
    unsigned char *file = in_file ? nn_pages_in_file(size, directory) : NULL;
    *image = (nn_image){.references = 1,
                        .bytes = file ? file : nn_pages_in_memory(size),
                        .size = size,
                        .in_file = file != NULL,
                        .stays_until_ns = UINT64_MAX};
    if (image->bytes) return image;
    free(image);
    return NULL;
}

void nn_image_seal(nn_image *image, size_t used) {
    nn_pages_discard(image->bytes + used, image->size - used);
    nn_pages_make_read_only(image->bytes, image->size);
    image->stays_until_ns = 0;
}

nn_image *nn_image_retain(nn_image *image) {
    image->references++;
    return image;
}

void nn_image_release(nn_image *image) {
    if (--image->references) return;
    nn_pages_free(image->bytes, image->size);
    free(image);
}

void nn_image_drop(const nn_image *image, const unsigned char *bytes, size_t size) {
    nn_pages_drop(image->bytes, image->size, bytes, size);
}
