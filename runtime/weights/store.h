/* The store of packed weights. A packing is some constants in the layout that a kernel reads. Its
 * key is a digest of all that its bytes depend on, so it is looked up before it is made, and one
 * copy serves every plan of every compilation.
 *
 * Any thread may call it. */
#pragma once

#include "runtime/weights/budget.h"
#include "runtime/weights/memo.h"

typedef struct nn_weight_store nn_weight_store;

typedef struct nn_weight_store_report {
    size_t images, bytes, resident_bytes;
    uint64_t hits, misses; /* Packings that were found, and that were made. */
} nn_weight_store_report;

/* With a `memory_budget` of 0 there is none. `scratch_directory` may be NULL. */
int nn_weight_store_create(size_t memory_budget, const char *scratch_directory,
                           nn_weight_store **store, nn_error *error);
/* Only once all its packings are released. */
void nn_weight_store_destroy(nn_weight_store *store);
nn_weight_store_report nn_weight_store_describe(nn_weight_store *store);
nn_budget *nn_weight_store_budget(nn_weight_store *store);
/* What keys are made with: a copy of this. */
const nn_hasher *nn_weight_store_hasher(const nn_weight_store *store);

/* One compilation's dealings with the store. An allowance is charged once for a packing, however
 * many accounts of its own or of narrower allowances hold it. */
typedef struct nn_weight_account {
    nn_weight_store *store;
    nn_allowance *allowance;
    nn_memo memo;
    atomic_size_t bytes; /* Of the packings that it holds. */
} nn_weight_account;

/* Holds the packing, or gives NULL if the store has none with this key. */
int nn_weights_find(nn_weight_account *account, nn_digest key, nn_extent **found, nn_error *error);
/* Ends one hold on each. */
void nn_weights_release(nn_weight_account *account, nn_extents packings);

/* Makes packings one after another, for one thread. The caller sets the first three fields. */
typedef struct nn_packer {
    nn_weight_account *account;
    size_t total_bytes;    /* Of all that will be used together, found or made. */
    size_t expected_bytes; /* The most that may yet be made; the caller counts it down. */
    nn_image *image;
    nn_population population;
    size_t used, reserved;
} nn_packer;

/* Gives zeroed, aligned room to write the next packing into. */
int nn_packer_reserve(nn_packer *packer, size_t size, void **room, nn_error *error);
/* Holds what was written, or an equal packing that another thread has made meanwhile. */
int nn_packer_publish(nn_packer *packer, nn_digest key, nn_extent **made, nn_error *error);
void nn_packer_end(nn_packer *packer);
