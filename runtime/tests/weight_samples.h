/* Recipes with known images, and scratch cache directories, for the weight store's tests. */
#pragma once

#include <limits.h>

#include "runtime/compiler/weights.h"

/* Its image is its source with every bit flipped. It must not move once made. */
typedef struct sample_recipe {
    nn_weight_recipe recipe;
    nn_bytes sources[2];
    unsigned char *values;
    atomic_int fills;
} sample_recipe;

void sample_make(sample_recipe *sample, size_t size, unsigned seed);
void sample_free(sample_recipe *sample);
bool sample_matches(const sample_recipe *sample, const unsigned char *image, size_t start,
                    size_t end);

/* These abort on failure, so that threads, child processes and the fuzzer can use them too. */
nn_weight_store *sample_store(nn_weight_store_options options);
nn_weight_image *sample_acquire(nn_weight_store *store, sample_recipe *sample,
                                nn_weight_origin *origin);
/* Reads the whole image in steps, as an execution does, and tells whether it is right. */
bool sample_run(nn_weight_image *image, const sample_recipe *sample);
/* Acquires, runs and releases. */
nn_weight_origin sample_load(nn_weight_store *store, sample_recipe *sample);

/* cmocka's set-up and tear-down. The state is the path of an empty directory. */
int sample_directory_make(void **state);
int sample_directory_remove(void **state);
/* How many files the directory has. `first`, if given, gets the path of the first by name. */
size_t sample_directory_list(const char *directory, char first[PATH_MAX]);
