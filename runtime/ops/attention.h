/* The parameters of ATTENTION. */
#pragma once

#include "runtime/model/call.h"

/* softmax(scale * query * key' + mask) * value, all [batches, heads, positions, depth]. Each run of
 * heads / key_heads heads shares a key and a value. A query that sees no key gives zeros. */
typedef struct nn_attention {
    const nn_tensor *query, *key, *value, *mask; /* `mask` is NULL if omitted. */
    nn_tensor *output;
    uint32_t batches, heads, key_heads, queries, keys, depth, value_depth;
    float scale;
    int64_t lead; /* Query i sees the keys up to i + lead. */
} nn_attention;

enum { NN_ATTENTION_QUERY, NN_ATTENTION_KEY, NN_ATTENTION_VALUE, NN_ATTENTION_MASK };

int nn_read_attention(const nn_call *call, nn_attention *attention);

static inline size_t nn_visible_keys(const nn_attention *attention, size_t query) {
    int64_t end = (int64_t)query + attention->lead + 1;
    return end < 0 ? 0 : end < attention->keys ? (size_t)end : attention->keys;
}
