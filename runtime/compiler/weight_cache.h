/* A weight image as a file in the cache directory. Any thread or process may use one directory.
 *
 * An entry is a preamble, the image and a trailer with the image's checksum. The preamble holds
 * this build's identity and every byte of the recipe's sources. It is compared, never parsed, so
 * nothing in a file steers the reader. */
#pragma once

#include <pthread.h>

#include "runtime/compiler/weights.h"

typedef struct nn_cache_trailer {
    uint64_t key;
    uint64_t full_key;
    uint64_t checksum; /* Of the two keys and the image. */
} nn_cache_trailer;

typedef struct nn_cache_entry {
    const nn_weight_recipe *recipe;
    const char *directory;
    uint64_t key; /* Names the file: a hash of the preamble, or of a sample of it. */
    size_t preamble_size, file_size;
    /* The read in progress. */
    int file;
    nn_cache_trailer trailer;
    bool has_helper, preamble_matches;
    pthread_t helper;
} nn_cache_entry;

/* Starts comparing the entry, on another thread if it is large, while the caller finds room for the
 * image. False if the program has no build id, and so cannot tell its entries from others. */
bool nn_cache_begin_read(const char *directory, const nn_weight_recipe *recipe,
                         nn_cache_entry *entry);

/* Copies the entry's image into the zeroed `image`, or with NULL gives up. On a miss the image is
 * left zeroed, and the entry is ready to be written. */
bool nn_cache_end_read(nn_cache_entry *entry, unsigned char *image);

/* Keeps the directory's entries within `limit` bytes. A failure loses only this entry. */
void nn_cache_write(const nn_cache_entry *entry, const unsigned char *image, size_t limit);
