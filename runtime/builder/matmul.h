/* Matrix products. */
#pragma once

#include "runtime/builder/graph.h"

/* By NumPy's rules: batches broadcast, and a vector is a row on the left or a column on the right.
 */
nb_value *nb_matmul(nb_graph *graph, nb_value *a, nb_value *b);

/* The same for plain 8-bit integers less their zero points, giving INT32. Those may be NULL, have
 * one element, or one for each row of `a` or each column of `b`. */
nb_value *nb_matmul_integers(nb_graph *graph, nb_value *a, nb_value *b, nb_value *a_zero_point,
                             nb_value *b_zero_point);

typedef struct nb_gemm_options {
    nb_value *c;        /* NULL for none. It broadcasts to the product's shape. */
    double alpha, beta; /* Neither has a default. */
    bool transpose_a, transpose_b;
} nb_gemm_options;

/* alpha * a * b + beta * c, for matrices. */
nb_value *nb_gemm(nb_graph *graph, nb_value *a, nb_value *b, nb_gemm_options options);

typedef struct nb_attention_options {
    /* NULL for none. It broadcasts to [batches, heads, queries, keys]: real numbers to add to the
     * scores, or BOOL8 that is true where a key takes part. */
    nb_value *mask;
    float scale; /* 0 for 1 / sqrt(depth). */
    nnapid_causality_code causality;
    /* These may be NULL or 0. runtime/ops/attention.h explains them. */
    nb_value *lengths, *offsets, *sinks;
    int32_t window;
    float cap;
} nb_attention_options;

/* softmax(scale * query * key' + mask) * value, all [batches, heads, positions, depth]. Runs of
 * the query's heads may share one head of key and value. */
nb_value *nb_attention(nb_graph *graph, nb_value *query, nb_value *key, nb_value *value,
                       nb_attention_options options);
