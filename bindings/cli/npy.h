/* NumPy's .npy files. */
#pragma once

#include "bindings/cli/elements.h"

enum { NPY_MOST_RANK = 16, NPY_HEADER_ROOM = 320 };

/* A view of a file's bytes. */
typedef struct npy_array {
    const cli_element *element;
    uint32_t rank, dimensions[NPY_MOST_RANK];
    size_t count;
    bool is_big_endian, is_fortran_order;
    const unsigned char *data;
} npy_array;

bool npy_has_magic(const void *data, size_t size);
/* NULL, or else what is wrong with the file. */
const char *npy_parse(const void *data, size_t size, npy_array *array);
/* Copies the elements in row-major order and this machine's byte order. */
void npy_copy(const npy_array *array, void *destination);

/* Writes what precedes the elements of a row-major array, and gives its length. */
size_t npy_write_header(char header[NPY_HEADER_ROOM], const cli_element *element, uint32_t rank,
                        const uint32_t *dimensions);
