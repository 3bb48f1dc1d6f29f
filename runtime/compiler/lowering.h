/* Chooses the step that runs each node. Lowerings live in runtime/compiler/steps, and the linker
 * gathers them as it does operations. They are never given a node with an empty tensor. */
#pragma once

#include "runtime/builder/evaluate.h"
#include "runtime/compiler/graph.h"

/* Fills node->step and returns true, or leaves the node to the next lowering or to reference code.
 * That of a fused node must take it. */
typedef bool nn_lowering(nn_graph *graph, nn_node *node);

typedef struct nn_lowering_entry {
    int32_t code;
    nn_fusion_kind kind;
    nn_lowering *lower;
} nn_lowering_entry;

/* NN_LOWERING(ANEURALNETWORKS_ADD, lower_binary); */
#define NN_LOWERING(CODE, function) NN_LOWERING_(lowering_of_##CODE, CODE, NN_NOT_FUSED, function)
/* NN_FUSED_LOWERING(NN_FUSED_LAYER, lower_layer); */
#define NN_FUSED_LOWERING(KIND, function) NN_LOWERING_(lowering_of_##KIND, -1, KIND, function)
#define NN_LOWERING_(name, ...)                                                                    \
    __attribute__((used, section("nn_lowering_table"),                                             \
                   aligned(16))) static nn_lowering_entry name = {__VA_ARGS__}

void nn_lower_node(nn_graph *graph, nn_node *node);

/* Makes the node's step run its operation's reference code. */
void nn_lower_to_reference(nn_graph *graph, nn_node *node);

/* For steps that run an operation's own code. The first gives the node's call for the plan to keep,
 * and reserves the start of the step's scratch; the second points it at one execution's memory. */
nn_call nn_keep_call(nn_graph *graph, nn_node *node);
nn_call nn_bind_call(const nn_call *kept, const nn_step_run *run);

bool nn_has_empty_tensor(const nn_node *node);

/* How many of `units` equal pieces of work, each taking about `unit_ns` on one core, make a task.
 * Work too small to repay waking a thread becomes a single task. */
size_t nn_units_per_task(const nn_graph *graph, size_t units, double unit_ns);

static inline size_t nn_divide_up(size_t value, size_t divisor) {
    return (value + divisor - 1) / divisor;
}

static inline size_t nn_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t nn_max(size_t a, size_t b) {
    return a > b ? a : b;
}
