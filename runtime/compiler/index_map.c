#include "runtime/compiler/index_map.h"

#include <string.h>
#include <xxhash.h>

struct nn_index_entry {
    nn_bytes key;
    void *value;
};

nn_index_map nn_index_map_create(nn_graph *graph, size_t most_keys) {
    size_t size = 2;
    while (size <= most_keys + most_keys / 4) size *= 2;
    return (nn_index_map){nn_graph_allocate(graph, size, sizeof(struct nn_index_entry)), size - 1};
}

void **nn_index_map_at(nn_index_map map, nn_bytes key) {
    /* Seeded by an address, so that a client cannot choose keys that collide. */
    for (size_t i = XXH3_64bits_withSeed(key.data, key.length, (uintptr_t)map.entries);; i++) {
        struct nn_index_entry *entry = &map.entries[i & map.mask];
        if (!entry->key.data) entry->key = key;
        if (entry->key.length == key.length && memcmp(entry->key.data, key.data, key.length) == 0)
            return &entry->value;
    }
}
