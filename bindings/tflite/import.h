/* Walks a file's subgraphs and lowers their operators to NNAPI operations. */
#pragma once

#include "bindings/tflite/flatbuffer.h"
#include "bindings/tflite/gaps.h"
#include "bindings/tflite/idioms.h"
#include "bindings/tflite/schema.h"

/* What a model carries from one run to the next. */
typedef struct tfl_variable {
    const char *name;
    tfl_value *initial; /* What the file's initializer assigns; may be NULL. */
    tfl_value *input;   /* Its value when a run starts; NULL if nothing reads that. */
    tfl_value *current;
    struct tfl_variable *next;
} tfl_variable;

typedef struct tfl_import {
    tfl_session session;
    fb_bytes file;
    uint32_t batch_size; /* 0 keeps the file's. */
    bool is_resized;     /* The caller chose the inputs' shapes, so the file's others are stale. */
    tfl_graph *main;
    uint32_t depth;    /* Of subgraphs being lowered. */
    bool initializing; /* Within the subgraph that CALL_ONCE names. */
    tfl_variable *variables;
    tfl_value *has_run; /* A state that is false on the first run; NULL if not needed. */
    tfl_gap *gaps;
} tfl_import;

typedef struct tfl_operator {
    tfl_import *import;
    tfl_graph *graph;
    fb_table table, options;
    int32_t code;       /* From the lowering's row. */
    tfl_values inputs;  /* NULL where omitted. */
    bool *is_scalar;    /* For each input: whether its true rank is 0. */
    tfl_values types;   /* For each output: the type to aim for, and the file's shape. */
    tfl_values outputs; /* For the lowering to fill. They are then converted to the file's types. */
    tfl_values updates; /* For each input that is a variable: its new value, if any. */
    bool is_widened_from_integers; /* Its first input is quantized in the file. */
} tfl_operator;

/* A lowering gives its one output, or else fills op->outputs and gives NULL.
 *
 * One that refuses quantized or FP16 operands is tried again on their FP32 values, so each need
 * handle only the narrow types that NNAPI runs directly. */
typedef tfl_value *tfl_lower(tfl_operator *op);

enum {
    /* With FP32 activations, its weights go through tfl_hybrid_weights. */
    TFL_MAY_BE_HYBRID = 1 << 0,
    /* It only moves the elements of its first input, which may therefore be complex. */
    TFL_MOVES = 1 << 1,
    /* It deals with complex tensors itself. */
    TFL_COMPLEX = 1 << 2,
    /* It does no arithmetic, so a second try in FP32 would be of no use. */
    TFL_AS_STORED = 1 << 3,
};

typedef struct tfl_lowering {
    int32_t builtin;
    tfl_lower *lower;
    int32_t code; /* For lowerings that serve several operators: usually an NNAPI operation. */
    uint32_t flags;
    const char *custom_name; /* For TFL_CUSTOM. */
} tfl_lowering;

/* Each family's list ends with an empty row. */
extern const tfl_lowering tfl_arithmetic_lowerings[], tfl_control_lowerings[],
    tfl_convolution_lowerings[], tfl_detection_lowerings[], tfl_indexing_lowerings[],
    tfl_recurrent_lowerings[], tfl_reduction_lowerings[], tfl_shape_lowerings[],
    tfl_slice_lowerings[], tfl_spectral_lowerings[];

/* The row of an operator whose NNAPI counterpart has the same name. */
#define TFL_SAME(NAME, lower, ...) {TFL_##NAME, lower, ANEURALNETWORKS_##NAME, __VA_ARGS__}

/* Both refuse an operand that the file leaves out. */
tfl_value *tfl_input(const tfl_operator *op, uint32_t index);
tfl_value *tfl_output_type(const tfl_operator *op, uint32_t index);
/* NULL if left out. */
tfl_value *tfl_optional_input(const tfl_operator *op, uint32_t index);
/* All of them, of which there is at least one. */
tfl_values tfl_inputs(const tfl_operator *op);
/* Unlike the value's own shape, this may have rank 0. */
nn_shape tfl_true_shape(const tfl_operator *op, uint32_t index);
/* Gives the operator's first outputs, and NULL for the lowering to return. */
tfl_value *tfl_set_outputs(tfl_operator *op, tfl_values values);
fb_bytes tfl_custom_options(const tfl_operator *op);

/* Lowerings of an operator whose inputs are those of op->code, in the same order. The result has
 * the file's type, or else that of the first input. */
tfl_lower tfl_lower_directly, tfl_lower_keeping_type;

/* Runs a lowering and converts its outputs to op->types. */
void tfl_apply(tfl_operator *op, const tfl_lowering *lowering);

fb_table tfl_subgraph(tfl_import *import, int32_t index);
/* Adds a subgraph's operators to `graph` and gives its outputs. An operator that cannot be lowered
 * is added to import->gaps. */
tfl_values tfl_lower_subgraph(tfl_import *import, tfl_graph *graph, fb_table subgraph,
                              tfl_values inputs);
/* Adds one to import->variables. */
tfl_variable *tfl_new_variable(tfl_import *import, const char *name);
