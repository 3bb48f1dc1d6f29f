/* The NNAPI graph that an import builds, before it is handed to the C API.
 *
 * Adding an operation checks it and finds its outputs' shapes at once, by the runtime's own rules,
 * and computes small constant results. So lowerings see true shapes whatever the file claims, for
 * any batch size. Operations whose results nobody uses are dropped at the end.
 *
 * NNAPI cannot declare a tensor of rank 0, so such a tensor has the shape [1] here. */
#pragma once

#include <nnapid.h>

#include "bindings/tflite/session.h"
#include "runtime/model/tensor.h"

typedef struct tfl_graph tfl_graph;

typedef struct tfl_value {
    nn_tensor tensor; /* It has data if it is a constant. */
    /* The shape is not known until the model runs: its 0s, or its rank of 0, are unknown. */
    bool dynamic;
    bool is_vector; /* Its [1] is true even if the file gives it no shape. */
    bool is_result; /* Of an operation. */
    const nn_channel_quantization *bias_scales; /* What the integers of a bias stand for. */
    /* NNAPI's int16 has no zero point, so that of the file waits here and goes through FP32. */
    int32_t int16_zero_point;
    struct tfl_value *imaginary;   /* If complex; this is then the real part. */
    struct tfl_variable *variable; /* If it is a variable's handle. */
    tfl_graph *subgraph;           /* If it is a MODEL. */
    /* For the export. */
    bool needed, is_output;
    uint32_t operand_number; /* Its index + 1. */
} tfl_value;

typedef struct tfl_values {
    tfl_value **items;
    uint32_t count;
} tfl_values;

typedef struct tfl_node {
    int32_t code;
    tfl_values inputs, outputs;
    struct tfl_node *previous, *next;
} tfl_node;

struct tfl_graph {
    tfl_session *session;
    tfl_node *first, *last;
    tfl_values inputs, outputs;
};

#define TFL_VALUES(...)                                                                            \
    ((tfl_values){(tfl_value *[]){__VA_ARGS__},                                                    \
                  sizeof((tfl_value *[]){__VA_ARGS__}) / sizeof(tfl_value *)})

tfl_graph *tfl_new_graph(tfl_session *session);
/* A list of `count` NULLs. */
tfl_values tfl_new_values(tfl_graph *graph, uint32_t count);
/* For a list that began empty and grew only through this call. */
void tfl_append(tfl_graph *graph, tfl_values *list, tfl_value *value);

/* A value that nothing computes yet. */
tfl_value *tfl_new_value(tfl_graph *graph, nn_tensor tensor);
tfl_value *tfl_of_type(tfl_graph *graph, int32_t type);
/* An input with the type and shape of `like`. */
tfl_value *tfl_placeholder(tfl_graph *graph, const tfl_value *like);
/* A constant of zero bytes, for the caller to fill, with the type and quantization of `like`. */
tfl_value *tfl_new_constant(tfl_graph *graph, const tfl_value *like, nn_shape shape);

tfl_value *tfl_int(tfl_graph *graph, int32_t number);
tfl_value *tfl_float(tfl_graph *graph, float number);
tfl_value *tfl_bool(tfl_graph *graph, bool truth);
tfl_value *tfl_omitted(tfl_graph *graph);
tfl_value *tfl_int_list(tfl_graph *graph, uint32_t count, const int32_t *numbers);
#define TFL_INTS(graph, ...)                                                                       \
    tfl_int_list(graph, sizeof((int32_t[]){__VA_ARGS__}) / sizeof(int32_t),                        \
                 (int32_t[]){__VA_ARGS__})
/* A tensor of one element, with the type and quantization of `like`. */
tfl_value *tfl_number(tfl_graph *graph, const tfl_value *like, double number);

/* Adds an operation. Each output has the type and quantization of its entry in `like`. */
tfl_values tfl_emit_many(tfl_graph *graph, int32_t code, tfl_values inputs, tfl_values like);
tfl_value *tfl_emit(tfl_graph *graph, int32_t code, tfl_value *like, tfl_values inputs);
#define TFL_EMIT(graph, NAME, like, ...)                                                           \
    tfl_emit(graph, ANEURALNETWORKS_##NAME, like, TFL_VALUES(__VA_ARGS__))
/* Adds an operation whose outputs the caller has already shaped. */
void tfl_add_node(tfl_graph *graph, int32_t code, tfl_values inputs, tfl_values outputs);

/* evaluate.c: checks a node and gives its outputs their shapes. True if it gave them data too. */
bool tfl_evaluate(tfl_session *session, const tfl_node *node);

/* export.c: the finished model. Constants inside `file_data` are referred to through `file`. */
ANeuralNetworksModel *tfl_export(tfl_graph *graph, const ANeuralNetworksMemory *file,
                                 const void *file_data, size_t file_size);
/* False, with errno set, unless all of it was written. */
bool tfl_write_at(int descriptor, const void *data, size_t size, size_t offset);
