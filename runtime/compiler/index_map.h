/* A hash table from byte strings to pointers, in a graph's memory. It never grows. */
#pragma once

#include "runtime/compiler/graph.h"

typedef struct nn_bytes {
    const void *data;
    size_t length;
} nn_bytes;

typedef struct nn_index_map {
    struct nn_index_entry *entries;
    size_t mask;
} nn_index_map;

nn_index_map nn_index_map_create(nn_graph *graph, size_t most_keys);

/* Where the key's pointer is, NULL at first. The key's bytes must outlast the map. */
void **nn_index_map_at(nn_index_map map, nn_bytes key);
