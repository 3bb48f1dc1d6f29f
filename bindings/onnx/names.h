/* Finds things by name, in arrays of structs that begin with one. They are sorted rather than
 * hashed, so that no choice of names makes a file slow. */
#pragma once

#include <stdlib.h>
#include <string.h>

static inline int onnx_compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

#define ONNX_SORT(items, count) qsort(items, count, sizeof *(items), onnx_compare_names)
/* NULL if there is none. */
#define ONNX_FIND(items, count, name)                                                              \
    bsearch(&(const char *){name}, items, count, sizeof *(items), onnx_compare_names)
