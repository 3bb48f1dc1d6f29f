/* The files of a cache directory: their names, their atomic replacement and their total size.
 * Files with other names are left alone. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { NN_MOST_CACHE_ENTRIES = 1024 };

/* A descriptor of the entry, or -1 unless it is a plain file of `size` bytes that only this user
 * can have written. */
int nn_cache_open(const char *directory, uint64_t key, size_t size);

/* An entry being written, which no reader sees. */
typedef struct nn_cache_draft {
    FILE *file;
    char path[PATH_MAX];
} nn_cache_draft;

/* Makes the directory if need be, and first cuts the other entries down to `room` bytes. */
bool nn_cache_begin_draft(const char *directory, uint64_t key, size_t room, nn_cache_draft *draft);
/* Puts the draft in the entry's place if it is `complete`, and otherwise deletes it. */
void nn_cache_end_draft(nn_cache_draft *draft, bool complete);
