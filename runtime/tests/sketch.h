/* A graph decoded from a fuzzer's bytes, following the signatures in the operation table.
 *
 * The bytes are triples. One whose first byte is high begins an operation, whose operands start out
 * plausible; each other triple changes one setting of one operand, or of the operation. So a short
 * input reaches deep into an operation, and every further triple makes it a little more hostile. */
#pragma once

#include "runtime/model/model.h"

enum {
    SKETCH_TRIPLE = 3,
    SKETCH_FIRST_MARKER = 232,
    SKETCH_MOST_OPERATIONS = 5,
    SKETCH_MOST_LISTED = 64, /* Inputs, or outputs, of one operation. */
    SKETCH_MOST_OPERANDS = 2 * SKETCH_MOST_LISTED * SKETCH_MOST_OPERATIONS,
};

typedef struct sketch_operand {
    nn_tensor tensor;
    nn_lifetime lifetime; /* NN_TEMPORARY for every result. */
    size_t bytes;
    uint32_t unknown_dimensions; /* A bit for each that an input leaves to the execution. */
    uint8_t variant;             /* Picks a subgraph's operation, or a filter's channel axis. */
    bool is_read, stays_visible;
} sketch_operand;

typedef struct sketch_operation {
    const nn_definition *definition;
    uint32_t table_index, row_index;
    uint32_t inputs[SKETCH_MOST_LISTED], outputs[SKETCH_MOST_LISTED];
    uint32_t input_count, output_count;
} sketch_operation;

typedef struct sketch {
    sketch_operand operands[SKETCH_MOST_OPERANDS];
    sketch_operation operations[SKETCH_MOST_OPERATIONS];
    uint32_t operand_count, operation_count, threads;
    nnapid_precision precision;
    bool extended, relaxed, low_power, misaligned;
    bool hides_temporaries; /* Otherwise every result is an output of the model. */
} sketch;

void sketch_decode(sketch *graph, const uint8_t *data, size_t size);
void sketch_clear(sketch *graph);

/* Builds and finishes `model`, whose operands have the sketch's indexes. */
int sketch_describe(const sketch *graph, nn_model *model, nn_error *error);
