/* One operator of a file, and what its lowering may ask. */
#pragma once

#include "bindings/tflite/flatbuffer.h"
#include "bindings/tflite/schema.h"
#include "bindings/tflite/variables.h"

typedef struct tfl_import {
    file_reading *reading;
    fb_bytes file;
    uint32_t depth;    /* Of subgraphs being lowered. */
    bool initializing; /* Within the subgraph that CALL_ONCE names. */
    tfl_variables variables;
} tfl_import;

typedef struct tfl_operator {
    tfl_import *import;
    nb_graph *graph;
    fb_table table, options;
    int32_t code;      /* From the lowering's row. */
    nb_values inputs;  /* NULL where omitted. */
    nb_values types;   /* For each output: the type to aim for, and the file's shape. */
    nb_values outputs; /* For the lowering to fill. They are then converted to the file's types. */
    nb_values updates; /* For each input that is a variable: its new value, if any. */
    bool is_hybrid;    /* Some of its real inputs are quantized in the file. */
    bool is_widened_from_integers; /* Its first input is quantized in the file. */
} tfl_operator;

/* A lowering gives its one output, or else fills op->outputs and gives NULL.
 *
 * One that refuses quantized or FP16 operands is tried again on their FP32 values, so each need
 * handle only the narrow types that the table runs directly. */
typedef nb_value *tfl_lower(tfl_operator *op);

enum {
    /* If it gives real numbers, its quantized constants arrive as real numbers too. */
    TFL_MAY_BE_HYBRID = 1 << 0,
    /* It only moves the elements of its first input, which may therefore be complex. */
    TFL_MOVES = 1 << 1,
    /* It deals with complex tensors itself. */
    TFL_COMPLEX = 1 << 2,
    /* It does no arithmetic, so a second try in FP32 would be of no use. */
    TFL_AS_STORED = 1 << 3,
    /* LiteRT works on the stored integers and never looks at an input's scale, so its inputs
     * arrive under its output's quantization. */
    TFL_COPIES = 1 << 4,
    /* Early converters labelled the signed weights of these hybrid operators as uint8. */
    TFL_SIGNS_BYTES = 1 << 5,
    /* LiteRT computes with the stored integers as they are, so its inputs arrive as plain ones. */
    TFL_IGNORES_SCALES = 1 << 6,
    TFL_OLD_HYBRID = TFL_MAY_BE_HYBRID | TFL_SIGNS_BYTES,
};

typedef struct tfl_lowering {
    int32_t builtin;
    tfl_lower *lower;
    int32_t code; /* For lowerings that serve several operators: usually one of the table's. */
    uint32_t flags;
    const char *custom_name; /* For TFL_CUSTOM. */
} tfl_lowering;

/* The row of an operator whose counterpart in NNAPI, or among our own, has the same name. */
#define TFL_SAME(NAME, lower, ...) {TFL_##NAME, lower, ANEURALNETWORKS_##NAME, __VA_ARGS__}
#define TFL_OURS(NAME, lower, ...) {TFL_##NAME, lower, NNAPID_##NAME, __VA_ARGS__}

/* These refuse an operand that the file leaves out. */
nb_value *tfl_input(const tfl_operator *op, uint32_t index);
nb_value *tfl_output_type(const tfl_operator *op, uint32_t index);
/* Sizes, axes or positions as INT32, and one number as a scalar parameter. */
nb_value *tfl_integers(const tfl_operator *op, uint32_t index);
nb_value *tfl_parameter(const tfl_operator *op, uint32_t index);
/* NULL if left out. */
nb_value *tfl_optional_input(const tfl_operator *op, uint32_t index);
/* All of them, of which there is at least one. */
nb_values tfl_inputs(const tfl_operator *op);
/* Gives the operator's first outputs, and NULL for the lowering to return. */
nb_value *tfl_set_outputs(tfl_operator *op, nb_values values);
fb_bytes tfl_custom_options(const tfl_operator *op);

/* Lowerings of an operator whose inputs are those of op->code, in the same order. The result has
 * the file's type, or else that of the first input. */
tfl_lower tfl_lower_directly, tfl_lower_keeping_type;

/* Runs a lowering and converts its outputs to op->types. */
void tfl_apply(tfl_operator *op, const tfl_lowering *lowering);
