/* What ONNX's and ONNX Runtime's attention operators share. Tensors are [batches, heads, positions,
 * depth] unless they are said not to be. */
#pragma once

#include "bindings/onnx/compose.h"

/* The scores on their way. */
typedef enum onnx_stage {
    ONNX_PRODUCT,
    ONNX_CAPPED,
    ONNX_MASKED,
    ONNX_WEIGHTS,
    ONNX_STAGES
} onnx_stage;

typedef struct onnx_attending {
    nb_value *query, *key, *value;
    /* These may be NULL, and broadcast to [batches, heads, queries, keys]. */
    nb_value *bias;    /* Added to the scores. */
    nb_value *allowed; /* BOOL8. */
    nb_value *offset;  /* INT32: the first query's position among the keys. NULL for 0. */
    nb_value *lengths; /* INT32: how many keys each batch has. */
    nb_value *sink;    /* A further score for each head, with no value. Not with `stages`. */
    /* How far from its position a query sees; -1 for no bound. So `ahead` is 0 if it is causal. */
    int32_t behind, ahead;
    float scale;       /* 0 for 1 / sqrt(depth). */
    float cap;         /* 0 for none. */
    nb_value **stages; /* NULL, or room for ONNX_STAGES. */
} onnx_attending;

nb_value *onnx_attend(nb_graph *graph, onnx_attending job);

/* From and to [batches, positions, heads x depth]. */
nb_value *onnx_split_heads(nb_graph *graph, nb_value *x, int32_t heads);
nb_value *onnx_join_heads(nb_graph *graph, nb_value *x);

/* A list with an entry for each batch, as INT32 that broadcasts to the scores. */
nb_value *onnx_for_each_batch(nb_graph *graph, nb_value *list);
/* The position of each key, likewise. */
nb_value *onnx_key_positions(nb_graph *graph, nb_value *key);

/* Turns pairs of the first elements of each head. The cosines and sines are [batches, positions,
 * pairs], and a pair is two neighbours, or an element from each half. */
nb_value *onnx_rotate(nb_graph *graph, nb_value *x, nb_value *cosines, nb_value *sines,
                      bool are_neighbours);
