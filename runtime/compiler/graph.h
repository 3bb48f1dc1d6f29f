/* The compiler's view of one stage of a model: operations in order, with every shape resolved.
 *
 * One thread uses a graph. Nothing here returns a failure: running out of memory unwinds to the
 * planner, which frees it all. So passes and lowerings take memory from the graph and nowhere else.
 */
#pragma once

#include <setjmp.h>

#include "runtime/compiler/step.h"
#include "runtime/kernels/kernels.h"
#include "runtime/model/call.h"

typedef struct nn_graph nn_graph;
typedef struct nn_node nn_node;

typedef struct nn_value {
    nn_tensor tensor; /* Has data if, and only if, it is a constant. */
    nn_node *producer;
    uint32_t reader_count;
    uintptr_t reader_sum; /* Of the readers' addresses: with one reader, that reader. */
    bool is_input, is_output;
    uint32_t external_index; /* Among the stage's inputs and then its outputs. */
    struct nn_value *twin;   /* For a pass's own use; nn_graph_tidy clears it. */
    struct nn_value_storage *storage;
} nn_value;

/* Fills node->step and returns true, or leaves the node to the next lowering or to reference code.
 */
typedef bool nn_lowering(nn_graph *graph, nn_node *node);

struct nn_node {
    nn_node *previous, *next;
    const nn_definition *definition; /* NULL for a fused node. */
    const nn_form *form;
    nn_value **inputs, **outputs;
    uint32_t input_count, output_count;
    const char *label; /* "CONV_2D+ADD" */
    /* A fused node has no reference code, so its lowering must take it. */
    nn_lowering *lower;
    void *details;
    nn_step step;
};

/* What the plan is for. */
typedef struct nn_target {
    const nn_kernels *kernels; /* NULL for the reference device. */
    uint32_t threads;
    nnapid_precision precision;
    bool relaxed, low_power;
} nn_target;

struct nn_graph {
    nn_target target;
    nn_node *first, *last;
    bool has_changed; /* Since nn_graph_tidy: a node has come or gone, or a twin been set. */
    nn_scratch_pool memory, glances;
    nn_scratch_pool *plan_memory;
    const nn_control *control;
    nn_error *error;
    jmp_buf unwind;
};

/* Zeroed room that lasts as long as the graph. */
void *nn_graph_allocate(nn_graph *graph, size_t count, size_t element_size);
/* Zeroed room that lasts as long as the plan, holding a copy of `contents` unless that is NULL. */
void *nn_graph_keep(nn_graph *graph, const void *contents, size_t size);
/* Text that lasts as long as the plan. */
const char *nn_graph_text(nn_graph *graph, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Unwinds to the planner if `result` is a failure, which graph->error describes. */
void nn_graph_require(nn_graph *graph, int result);

/* A value with the type and shape of `like`, and no data. */
nn_value *nn_graph_value(nn_graph *graph, const nn_tensor *like);
/* A constant holding a copy of `data`. */
nn_value *nn_graph_constant(nn_graph *graph, int32_t type, nn_shape shape, const void *data);
nn_value *nn_graph_int(nn_graph *graph, int32_t value);

/* Adds an operation, which the operands must suit, before `before` (NULL for the end). */
nn_node *nn_graph_add(nn_graph *graph, nn_node *before, int32_t code, nn_value *const *inputs,
                      uint32_t input_count, nn_value *output);
/* Adds a node that only `lower` understands. With no `lower`, the caller gives it a definition. */
nn_node *nn_graph_add_fused(nn_graph *graph, nn_node *before, const char *label, nn_lowering *lower,
                            nn_value *const *inputs, uint32_t input_count, nn_value *const *outputs,
                            uint32_t output_count);
/* Its `next` and `previous` stay usable, so a loop may remove the node that it stands on. */
void nn_graph_remove(nn_graph *graph, nn_node *node);
/* `node` takes over the one output of `reader`, its own output's only reader, which is removed. */
void nn_graph_absorb(nn_graph *graph, nn_node *node, nn_node *reader);
/* Removes the nodes whose results nothing uses. */
void nn_graph_tidy(nn_graph *graph);

void nn_node_set_input(nn_node *node, uint32_t index, nn_value *value);
void nn_node_set_output(nn_node *node, uint32_t index, nn_value *value);
/* Picks the form again, after operands' types have changed. False if none fits. */
bool nn_node_rematch(nn_graph *graph, nn_node *node);

/* The node as a call, for reading its parameters. Only constants have data. */
nn_call nn_node_call(nn_graph *graph, const nn_node *node);
/* The same, but valid only until the next glance or change to the graph, which spares memory. */
nn_call nn_node_glance(nn_graph *graph, const nn_node *node);
/* The position of the named input, or -1. */
int nn_node_input_index(const nn_node *node, const char *name);
/* NULL if left out or omitted. */
nn_value *nn_node_input(const nn_node *node, const char *name);

/* Whether `node`, which may be NULL, is that operation. */
static inline bool nn_node_is(const nn_node *node, int32_t code) {
    return node && node->definition && node->definition->code == code;
}

/* The node that alone uses the value, once; NULL if it has others or leaves the stage. */
static inline nn_node *nn_only_reader(const nn_value *value) {
    return value->reader_count == 1 && !value->is_output ? (nn_node *)value->reader_sum : NULL;
}

static inline bool nn_is_constant(const nn_value *value) {
    return value->tensor.data != NULL;
}
