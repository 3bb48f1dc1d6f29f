/* What weights.c, which makes and shares images, has in common with weight_budget.c, which decides
 * which of them stay in memory. */
#pragma once

#include "runtime/compiler/weights.h"

struct nn_weight_image {
    nn_weight_store *store;
    unsigned char *bytes;
    size_t size;
    bool hashed; /* With `hash`, guarded by the admission lock. */
    uint64_t hash;
    /* The rest is guarded by the store lock. */
    nn_weight_image *previous, *next;
    size_t references;
    size_t users; /* Executions between begin and end. */
    bool resident;
    bool in_file;            /* Always so when it is not resident. */
    uint64_t stays_until_ns; /* While it moves to a file, and for a time after that failed. */
    uint64_t last_use;
};

struct nn_weight_store {
    size_t memory_budget;
    char *cache_directory;
    size_t cache_limit;
    /* The rest is guarded by the store lock. */
    nn_weight_image *images;
    nn_weight_store_report totals;
    uint64_t use_clock;
};

/* The store lock. It is never held across work that grows with an image's size. */
void nn_weights_lock(void);
void nn_weights_unlock(void);

/* Evicts idle images until the budget holds, if it can. Call it without the lock. */
void nn_weights_enforce_budget(nn_weight_store *store);
