/* The one graph builder. A front end reads its format and names operations; the builder checks each
 * against the table, gives its results' shapes at once, folds small constants and writes the rest
 * into an nn_model.
 *
 * Shapes are true: rank 0 is one element, 0 is empty, and what a run decides is NN_UNKNOWN_SIZE or
 * unranked. Arithmetic on such sizes simply stays in the graph, and folds when a plan is made.
 * One thread uses a session and its graphs. Every failure unwinds, as session.h describes. */
#pragma once

#include "runtime/builder/session.h"

typedef struct nb_graph nb_graph;

/* An input, a result, a constant, or the mere description of a type. It lives with the session. */
typedef struct nb_value {
    nn_tensor tensor; /* It has data if it is a constant. Do not change it once it has been used. */
    nn_keeper *keeper;              /* Of the data. With none, a model takes a copy. */
    nb_graph *graph;                /* The one whose input or result it is. */
    struct nb_use *uses;            /* Its operand in each graph that has met it. */
    const struct nb_origin *origin; /* Of a result, even one that was folded. */
    void *note;                     /* The front end's own. */
} nb_value;

typedef struct nb_values {
    nb_value **items;
    uint32_t count;
} nb_values;

typedef struct nb_origin {
    int32_t code;
    nb_values inputs;
    uint32_t output_count;
} nb_origin;

/* That input of the operation that gave `value`, if it is that operation and has one; or NULL. */
static inline nb_value *nb_operand_of(const nb_value *value, int32_t code, uint32_t index) {
    const nb_origin *origin = value->origin;
    return origin && origin->code == code && index < origin->inputs.count
               ? origin->inputs.items[index]
               : NULL;
}

struct nb_graph {
    nb_session *session;
    nn_model *model;
    nb_values inputs;
    nb_values captures; /* Of an IF or WHILE body: the values of enclosing graphs that it reads. */
};

#define NB_VALUES(...)                                                                             \
    ((nb_values){(nb_value *[]){__VA_ARGS__},                                                      \
                 sizeof((nb_value *[]){__VA_ARGS__}) / sizeof(nb_value *)})

nb_graph *nb_new_graph(nb_session *session);
/* The graph's next input, with the type, quantization and shape of `like`. */
nb_value *nb_input(nb_graph *graph, const nn_tensor *like);
/* Makes a value of an enclosing graph one of this one's captures, as reading it does. */
void nb_capture(nb_graph *graph, nb_value *value);
/* Removes the operations and the inputs on which `outputs` do not depend. Only nb_finish may
 * follow. */
void nb_drop_unused(nb_graph *graph, nb_values outputs);
/* The finished model, which the session holds: retain it to keep it longer. Any value may be an
 * output, more than once too. */
const nn_model *nb_finish(nb_graph *graph, nb_values outputs);

/* A list of `count` NULLs. */
nb_values nb_new_values(nb_graph *graph, uint32_t count);
/* For a list that began empty and grew only through this call. */
void nb_append(nb_graph *graph, nb_values *list, nb_value *value);

/* Describes a type; or, if the tensor has data, is a constant that models copy. */
nb_value *nb_new_value(nb_graph *graph, nn_tensor tensor);
nb_value *nb_of_type(nb_graph *graph, int32_t type);
/* A constant that models refer to where it lies, retaining `keeper`. Any alignment will do. */
nb_value *nb_stored_constant(nb_graph *graph, nn_tensor tensor, nn_keeper *keeper);
/* A constant of zero bytes, for the caller to fill, with the type and quantization of `like`. */
nb_value *nb_new_constant(nb_graph *graph, const nb_value *like, nn_shape shape);
/* A constant's tensor, whose data is aligned: a copy if it was not. */
nn_tensor nb_aligned(nb_graph *graph, const nb_value *constant);

/* An operation's scalar parameters. */
nb_value *nb_int(nb_graph *graph, int32_t number);
nb_value *nb_float(nb_graph *graph, float number);
nb_value *nb_bool(nb_graph *graph, bool truth);
/* An operand that is left out. */
nb_value *nb_omitted(nb_graph *graph, int32_t type);
static inline nb_value *nb_optional(nb_graph *graph, nb_value *value, int32_t type) {
    return value ? value : nb_omitted(graph, type);
}

nb_value *nb_int_list(nb_graph *graph, uint32_t count, const int32_t *numbers);
#define NB_INTS(graph, ...)                                                                        \
    nb_int_list(graph, sizeof((int32_t[]){__VA_ARGS__}) / sizeof(int32_t), (int32_t[]){__VA_ARGS__})
/* A tensor of rank 0, with the type and quantization of `like`. */
nb_value *nb_number(nb_graph *graph, const nb_value *like, double number);

/* Adds an operation. Each output has the type and quantization of its entry in `like`. */
nb_values nb_emit_many(nb_graph *graph, int32_t code, nb_values inputs, nb_values like);
nb_value *nb_emit(nb_graph *graph, int32_t code, const nb_value *like, nb_values inputs);
/* One of NNAPI's operations, and one of ours. */
#define NB_EMIT(graph, NAME, like, ...)                                                            \
    nb_emit(graph, ANEURALNETWORKS_##NAME, like, NB_VALUES(__VA_ARGS__))
#define NB_EXTENSION(graph, NAME, like, ...)                                                       \
    nb_emit(graph, NNAPID_##NAME, like, NB_VALUES(__VA_ARGS__))

/* Adds what the caller knows to a result's shape, refusing a contradiction. Each run checks it.
 * Gives `value`. */
nb_value *nb_refine(nb_graph *graph, nb_value *value, nn_shape shape);
