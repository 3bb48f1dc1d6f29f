/* The memory that holds a weight image: the process's own pages, or those of a scratch file, which
 * can be dropped and come back when read.
 *
 * A scratch file has no name, so nobody can truncate or rewrite it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Both give zeroed, writable, page-aligned bytes, or NULL. `directory` may be NULL; if it cannot
 * take the file, TMPDIR or /var/tmp does. */
unsigned char *nn_pages_in_memory(size_t size);
unsigned char *nn_pages_in_file(size_t size, const char *directory);
void nn_pages_free(unsigned char *pages, size_t size);

void nn_pages_make_read_only(unsigned char *pages, size_t size);

/* Moves pages from memory to a scratch file. Their address stays, and they may be read meanwhile.
 */
bool nn_pages_move_to_file(unsigned char *pages, size_t size, const char *directory);

/* The rest is for pages in a file alone. `start` is a multiple of the page size. */

/* Starts reading from the disk, without waiting. */
void nn_pages_prefetch(unsigned char *pages, size_t start, size_t end);
void nn_pages_load(unsigned char *pages, size_t start, size_t end);
/* Takes them out of the process. The kernel may cache them while it has memory to spare. */
void nn_pages_drop(unsigned char *pages, size_t start, size_t end);
/* Drops them, and asks the kernel not to cache them either. */
void nn_pages_evict(unsigned char *pages, size_t size);

size_t nn_page_floor(size_t offset);
size_t nn_page_ceiling(size_t offset);

/* Writing a larger file than the process may would raise SIGXFSZ. */
bool nn_file_size_allowed(size_t size);
