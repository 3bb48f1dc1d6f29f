/* The parameters of ATTENTION. */
#pragma once

#include "runtime/model/call.h"

/* softmax(scale * query * key' + mask) * value, all [batches, heads, positions, depth]. Each run of
 * heads / key_heads heads shares a key and a value. A query that sees no key gives zeros. */
typedef struct nn_attention {
    const nn_tensor *query, *key, *value;
    /* These are NULL if omitted. */
    const nn_tensor *mask;
    const nn_tensor *lengths; /* How many keys each batch has. The rest are never read. */
    const nn_tensor *offsets; /* Where each batch's first query stands, whatever the causality. */
    const nn_tensor *sinks;   /* For each head, a further score with no value. */
    nn_tensor *output;
    uint32_t batches, heads, key_heads, queries, keys, depth, value_depth;
    int32_t causality;
    int32_t window; /* Unless 0, a query sees no key this far before it, or further. */
    float scale;
    float cap; /* Unless 0, a scaled product x becomes cap * tanh(x / cap). */
} nn_attention;

enum { NN_ATTENTION_QUERY, NN_ATTENTION_KEY, NN_ATTENTION_VALUE, NN_ATTENTION_MASK };

int nn_read_attention(const nn_call *call, nn_attention *attention);

/* Of one batch: how many keys it has, and where among them its first query stands. */
typedef struct nn_key_reach {
    int64_t length, offset;
} nn_key_reach;

/* Reads the batch's entries, once, from the lists that are not NULL. */
int nn_read_key_reach(const nn_attention *attention, const volatile int32_t *lengths,
                      const volatile int32_t *offsets, size_t batch, nn_key_reach *reach,
                      nn_error *error);

typedef struct nn_key_range {
    uint32_t first, end;
} nn_key_range;

/* The keys that a query sees, but for the mask. */
static inline nn_key_range nn_visible_keys(const nn_attention *attention, nn_key_reach reach,
                                           size_t query) {
    int64_t next = reach.offset + (int64_t)query + 1;
    int64_t first = attention->window && next > attention->window ? next - attention->window : 0;
    int64_t end =
        attention->causality != NNAPID_NOT_CAUSAL && next < reach.length ? next : reach.length;
    return first < end ? (nn_key_range){(uint32_t)first, (uint32_t)end} : (nn_key_range){0};
}
