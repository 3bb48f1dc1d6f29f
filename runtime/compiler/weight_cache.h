/* A weight image as a file in the cache directory. Any thread or process may use one directory.
 *
 * An entry is a preamble, the image and the image's checksum. The preamble holds this build's
 * identity and every byte of the recipe's sources. It is compared, never parsed, so nothing in a
 * file steers the reader. */
#pragma once

#include "runtime/compiler/weights.h"

typedef struct nn_cache_entry {
    const nn_weight_recipe *recipe;
    const char *directory;
    uint64_t key; /* The preamble's hash, which names the file. */
    size_t file_size;
} nn_cache_entry;

/* False if the program was linked without a build id, and so cannot tell its entries apart. */
bool nn_cache_locate(const char *directory, const nn_weight_recipe *recipe, nn_cache_entry *entry);

/* Copies the entry's image into the zeroed `image`. On a miss that is left zeroed. */
bool nn_cache_read(const nn_cache_entry *entry, unsigned char *image);

/* Keeps the directory's entries within `limit` bytes. A failure loses only this entry. */
void nn_cache_write(const nn_cache_entry *entry, const unsigned char *image, size_t limit);
