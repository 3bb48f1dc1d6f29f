/* Room for a WebNN context's tensors, in memory that its engine uses in place.
 *
 * Each shared memory takes a descriptor here and a mapping in the daemon, so tensors are spans of a
 * few large ones. Any thread may call these functions. */
#pragma once

#include <nnapid.h>

typedef struct tensor_heap tensor_heap;

typedef struct tensor_span {
    ANeuralNetworksMemory *memory;
    unsigned char *data;
    size_t offset, size;
} tensor_span;

/* NULL when out of memory. It lives on until its last span is freed. */
tensor_heap *tensor_heap_create(void);
void tensor_heap_release(tensor_heap *heap);

/* Zeroed. NULL if the system has no memory or descriptor to give. */
tensor_span *tensor_heap_allocate(tensor_heap *heap, size_t size);
/* Gives its whole pages back to the system. */
void tensor_span_free(tensor_span *span);
