/* Large blocks of memory: the process's own pages, or those of a scratch file, which can be dropped
 * and come back when read.
 *
 * A scratch file has no name, so nobody can truncate or rewrite it. */
#pragma once

#include "runtime/model/model.h"

/* Both give zeroed, writable, page-aligned bytes, or NULL. `directory` may be NULL; if it cannot
 * take the file, TMPDIR or /var/tmp does. */
unsigned char *nn_pages_in_memory(size_t size);
unsigned char *nn_pages_in_file(size_t size, const char *directory);
/* A read-only copy in a scratch file, or NULL. */
const unsigned char *nn_pages_copy_to_file(const void *data, size_t size, const char *directory);
/* The descriptor of a scratch file with room for `size` bytes, or -1. */
int nn_create_scratch_file(size_t size, const char *directory);
void nn_pages_free(unsigned char *pages, size_t size);

/* As calloc, but its whole pages take no memory until they are written. */
void *nn_allocate_untouched(size_t size);

/* How far pages in memory are ready to be written. It starts as zeros. */
typedef struct nn_population {
    size_t done;
    bool avoids_huge_pages;
} nn_population;

/* Readies at least the first `wanted` of `size` bytes, sooner than touching them would. */
void nn_pages_populate(unsigned char *pages, size_t size, size_t wanted, nn_population *progress);

void nn_pages_make_read_only(unsigned char *pages, size_t size);
/* Gives back the whole pages among bytes that nothing will read again. */
void nn_pages_discard(const void *data, size_t length);

/* Moves pages from memory to a scratch file, and out of the process. Their address stays, and they
 * may be read meanwhile. */
bool nn_pages_move_to_file(unsigned char *pages, size_t size, const char *directory);

/* The rest is for any range of a file's shared mapping. */

/* Starts reading from the disk, without waiting. */
void nn_pages_prefetch(const void *data, size_t length);
void nn_pages_load(const void *data, size_t length);
/* Asks the kernel not to cache them. */
void nn_pages_evict(const void *data, size_t length);
/* Takes them out of the process, with those of the mapping that reading them brought in too. The
 * kernel may cache them while it has memory to spare. */
void nn_pages_drop(const unsigned char *mapping, size_t size, const void *data, size_t length);
/* The same for any bytes, if their keeper, which may be NULL, maps a file. */
void nn_keeper_drop_pages(const nn_keeper *keeper, const void *data, size_t length);
