/* Weight images: all that a plan reads and never writes, packed in the order of its steps.
 *
 * The store shares equal images, caches them on disk and keeps them within a memory budget. Any
 * thread may call it. */
#pragma once

#include "runtime/model/control.h"

typedef struct nn_weight_store nn_weight_store;
typedef struct nn_weight_image nn_weight_image;

typedef struct nn_bytes {
    const void *data;
    size_t length;
} nn_bytes;

/* How to make an image. In one build of the runtime, equal sources give equal images. */
typedef struct nn_weight_recipe {
    size_t size;
    const nn_bytes *sources; /* A description of each step, and the constants that it packs. */
    size_t source_count;
    /* Writes the image into `size` zeroed, page-aligned bytes. It holds no pointers. */
    int (*fill)(void *context, void *image, nn_error *error);
    void *context;
    const char *cache_directory; /* NULL for the store's. */
} nn_weight_recipe;

typedef struct nn_weight_store_options {
    size_t memory_budget;
    const char *cache_directory;
    size_t cache_limit;
} nn_weight_store_options;

typedef struct nn_weight_store_report {
    size_t images, bytes, resident_bytes;
    uint64_t cache_hits, cache_misses;
} nn_weight_store_report;

typedef enum nn_weight_origin {
    NN_WEIGHTS_UNCACHED,
    NN_WEIGHTS_CACHE_MISS,
    NN_WEIGHTS_CACHE_HIT,
} nn_weight_origin;

int nn_weight_store_create(const nn_weight_store_options *options, nn_weight_store **store,
                           nn_error *error);
void nn_weight_store_destroy(nn_weight_store *store);
nn_weight_store_report nn_weight_store_describe(nn_weight_store *store);

int nn_weights_acquire(nn_weight_store *store, const nn_weight_recipe *recipe,
                       nn_weight_image **image, nn_weight_origin *origin, nn_error *error);
void nn_weights_release(nn_weight_image *image);

/* One execution's use of an image. */
typedef struct nn_weight_use {
    nn_weight_image *image;
    const unsigned char *bytes;
    bool streamed; /* It does not fit the budget: announce each step with nn_weights_advance. */
    size_t dropped, loaded; /* The store's own. */
} nn_weight_use;

void nn_weights_begin(nn_weight_image *image, nn_weight_use *use);
/* The coming step reads [start, end), the one after it up to `next_end`, and none reads before
 * `start` again. */
void nn_weights_advance(nn_weight_use *use, size_t start, size_t end, size_t next_end);
void nn_weights_end(nn_weight_use *use);
