/* The names of one graph or one call of a function, and the nodes that give them values. */
#pragma once

#include "bindings/onnx/operator.h"

typedef enum onnx_progress { ONNX_WAITING, ONNX_STARTED, ONNX_DONE } onnx_progress;

typedef struct onnx_node {
    onnx_bytes message;
    onnx_parts inputs, outputs;
    onnx_progress progress;
    /* While the nodes that it reads are lowered first. */
    uint32_t next_input;
    struct onnx_node *reader;
} onnx_node;

typedef struct onnx_binding {
    const char *name;
    nb_value *value; /* NULL until it is made, and for a function's input that is left out. */
    onnx_node *node;
    onnx_bytes initializer; /* Read when it is first used. */
    bool is_input, is_sparse;
} onnx_binding;

typedef struct onnx_operator_set {
    const char *name; /* The domain's. */
    int32_t version;
} onnx_operator_set;

typedef struct onnx_operator_sets {
    onnx_operator_set *items; /* By name. */
    uint32_t count;
} onnx_operator_sets;

struct onnx_scope {
    struct onnx_import *import;
    nb_graph *graph;
    onnx_scope *parent; /* Whose names it also sees. */
    onnx_operator_sets operator_sets;
    /* Within a function: the attributes of its call, and those that it has by default. */
    onnx_attributes arguments, defaults;
    nb_graph *outside_loop; /* Of a loop's body: the graph that has the loop. */
    onnx_node *nodes;
    onnx_binding *bindings; /* By name. */
    uint32_t node_count, binding_count;
};

/* These fill in a scope's nodes and bindings. A graph's inputs are those that no initializer gives,
 * or all of them if there are values for all. A function's may be NULL, or fewer. */
void onnx_open_graph(onnx_scope *scope, onnx_bytes graph, nb_values inputs);
void onnx_open_function(onnx_scope *scope, onnx_bytes function, nb_values inputs);
/* The ValueInfoProtos of the inputs that no initializer gives. */
onnx_parts onnx_open_inputs(onnx_bytes graph);

/* NULL if the scope itself does not define the name. */
onnx_binding *onnx_find_binding(const onnx_scope *scope, const char *name);

/* "" for the default domain, however the file spells it. */
const char *onnx_read_domain(onnx_bytes message, uint32_t tag);
onnx_operator_sets onnx_read_operator_sets(onnx_bytes message, uint32_t tag);
/* Those that refer to the attributes of a function's call become them, or are dropped. */
onnx_attributes onnx_read_attributes(onnx_scope *scope, onnx_bytes message, uint32_t tag);
