/* Walks a model's graphs and functions, and lowers their nodes to operations. */
#pragma once

#include "bindings/onnx/lowerings.h"
#include "bindings/onnx/scope.h"

enum { ONNX_DEEPEST_NESTING = 32 };
#define ONNX_LOOP_BODY "body"

typedef struct onnx_function {
    const char *name; /* As a lowering's, with ":" and its overload if it has one. */
    onnx_bytes message;
} onnx_function;

typedef struct onnx_import {
    nb_session *session;
    onnx_storage storage;
    onnx_lowerings lowerings;
    onnx_function *functions; /* By name. */
    uint32_t function_count;
    uint32_t depth;
    /* Stands for whatever a refused node would have given. */
    nb_value *lacking;
    bool is_explained; /* The failure that is unwinding follows from one of the gaps. */
} onnx_import;

/* Adds the model's main graph to `graph`, and gives its outputs. A node that cannot be lowered is
 * added to the gaps, and what depends on it is `lacking`, as an input may be. */
nb_values onnx_lower_model(onnx_import *import, nb_graph *graph, onnx_bytes model,
                           nb_values inputs);

/* Adds the graph that an attribute holds to `graph`, and gives its outputs. */
nb_values onnx_lower_subgraph(onnx_operator *op, const char *name, nb_graph *graph,
                              nb_values inputs);
