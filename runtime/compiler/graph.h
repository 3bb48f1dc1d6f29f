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
    nn_tensor tensor; /* Only a constant has data, and a large one may lack it: see constants.h. */
    struct nn_constant *constant;
    bool follows_shapes; /* A constant that another plan of the stage may see otherwise. */
    nn_node *producer;
    uint32_t reader_count;
    uintptr_t reader_sum; /* Of the readers' addresses: with one reader, that reader. */
    bool is_input, is_output;
    uint32_t external_index; /* Among the stage's inputs and then its outputs. */
    struct nn_value *twin;   /* For a pass's own use; nn_graph_tidy clears it. */
    struct nn_value_storage *storage;
} nn_value;

/* The steps that do the work of several rows of the table. They have no reference code: the rows
 * that they stand for are their oracle. */
typedef enum nn_fusion_kind {
    NN_NOT_FUSED,
    NN_FUSED_VIEW,          /* A RESHAPE, or another row that leaves the bytes as they are. */
    NN_FUSED_LAYER,         /* A convolution, with PAD before it and MUL, ADD and a clamp after. */
    NN_FUSED_BLOCK,         /* A depthwise layer and its neighbours. */
    NN_FUSED_MATMUL,        /* BATCH_MATMUL and the TRANSPOSEs around it. */
    NN_FUSED_RESIZE_SEARCH, /* A bilinear resize and ARGMAX. */
    NN_FUSED_TABLE,         /* Element-wise rows, from bytes to bytes. */
    NN_FUSED_PATCHES,       /* The PAD and GATHER that put each window of bytes in a row. */
    NN_FUSED_SWISH,         /* LOGISTIC and MUL. */
    NN_FUSED_GATE,          /* An activation, and MUL by another tensor. */
    NN_FUSED_ATTENTION,     /* ATTENTION and the TRANSPOSEs around it. */
} nn_fusion_kind;

typedef struct nn_fusion {
    nn_fusion_kind kind;
    union {
        struct nn_layer *layer;
        struct nn_fused_block *block;
        struct nn_matmul *matmul;
        struct nn_resize_plan *resize;
        struct nn_attention_step *attention;
        struct nn_patches *patches;
        uint8_t *table; /* The result for each stored byte. */
        int gate;       /* An nn_unary_function. */
    };
} nn_fusion;

struct nn_node {
    nn_node *previous, *next;
    const nn_definition *definition; /* NULL for a fused node. */
    const nn_form *form;
    nn_value **inputs, **outputs;
    uint32_t input_count, output_count;
    const char *label; /* The rows that it stands for: "CONV_2D+ADD". */
    nn_fusion fusion;
    bool restores_layout; /* A TRANSPOSE that a pass put after a layer, not the model's own. */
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
    struct nn_constant_work *constants;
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
/* Adds a node for the rows that `label` names. If NN_NOT_FUSED, the caller gives it a definition.
 */
nn_node *nn_graph_add_fused(nn_graph *graph, nn_node *before, const char *label, nn_fusion fusion,
                            nn_value *const *inputs, uint32_t input_count, nn_value *const *outputs,
                            uint32_t output_count);
/* Adds a node by which `output` gets the bytes of `input`. */
nn_node *nn_graph_add_copy(nn_graph *graph, nn_node *before, nn_value *input, nn_value *output);
/* Its `next` and `previous` stay usable, so a loop may remove the node that it stands on. */
void nn_graph_remove(nn_graph *graph, nn_node *node);
/* `node` takes over the one output of `reader`, its own output's only reader, which is removed. */
void nn_graph_absorb(nn_graph *graph, nn_node *node, nn_node *reader);
/* Removes the nodes whose results nothing uses, and views that change nothing. */
void nn_graph_tidy(nn_graph *graph);

void nn_node_set_input(nn_node *node, uint32_t index, nn_value *value);
void nn_node_set_output(nn_node *node, uint32_t index, nn_value *value);
bool nn_node_is_used(const nn_node *node);
/* Makes the node read past any views that change nothing. */
void nn_node_skip_copies(nn_node *node);

/* The node as a call, for reading its parameters. Only constants have data. */
nn_call nn_node_call(nn_graph *graph, const nn_node *node);
/* The same, but valid only until the next glance or change to the graph, which spares memory. */
nn_call nn_node_glance(nn_graph *graph, const nn_node *node);
/* The position of the named input, or -1. */
int nn_node_input_index(const nn_node *node, const char *name);
/* NULL if left out or omitted. */
nn_value *nn_node_input(const nn_node *node, const char *name);
/* The flags of an input's rule; none for a fused node. */
uint32_t nn_node_input_flags(const nn_node *node, uint32_t index);
/* The position of the first input that has one of these roles, or -1. */
int nn_node_find_role(const nn_node *node, uint32_t roles);
/* Whether the node has an NN_ACTIVATION that does something. */
bool nn_node_clamps(const nn_node *node);

/* Whether `node`, which may be NULL, is that operation. */
static inline bool nn_node_is(const nn_node *node, int32_t code) {
    return node && node->definition && node->definition->code == code;
}

/* Whether the output of `node`, which may be NULL, has the bytes of its first input. */
static inline bool nn_node_is_view(const nn_node *node) {
    return node &&
           (node->definition ? node->definition->is_view : node->fusion.kind == NN_FUSED_VIEW);
}

/* The node that alone uses the value, once; NULL if it has others or leaves the stage. */
static inline nn_node *nn_only_reader(const nn_value *value) {
    return value->reader_count == 1 && !value->is_output ? (nn_node *)value->reader_sum : NULL;
}

static inline bool nn_is_constant(const nn_value *value) {
    return value->tensor.data || value->constant;
}
