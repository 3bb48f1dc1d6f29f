/* The floating-point recurrent operations: LSTM, RNN, their sequence forms, and SVDF.
 *
 * Their logic is written once, in FP32, over the functions of nn_cell_math. The reference code
 * passes plain loops; a tuned step passes vector kernels. */
#pragma once

#include "runtime/ops/number_types.h"

/* In the order of NNAPI's operands. A basic RNN cell has only the first. */
enum { NN_INPUT_GATE, NN_FORGET_GATE, NN_CELL_GATE, NN_OUTPUT_GATE, NN_GATES };

/* One input of the call for each gate; NULL where it is omitted. Matrices of this kind count as
 * one, with the rows of those present stacked in order. */
typedef struct nn_gate_operands {
    const nn_tensor *of[NN_GATES];
} nn_gate_operands;

typedef enum nn_cell_activation {
    NN_CELL_LINEAR = 0,
    NN_CELL_RELU = 1,
    NN_CELL_RELU1 = 2,
    NN_CELL_RELU6 = 3,
    NN_CELL_TANH = 4,
    NN_CELL_SIGMOID = 6,
} nn_cell_activation;

typedef struct nn_cell_math {
    /* sums += rows x weights^T, for `count` rows. Both arrays are dense. */
    int (*multiply)(const struct nn_cell_math *math, const nn_call *call, const float *rows,
                    size_t count, const nn_gate_operands *weights, float *sums);
    void (*activate)(const struct nn_cell_math *math, nn_cell_activation activation, float *values,
                     size_t count);
    /* sums[i] += row i of `values` times row i of `weights`. */
    void (*weigh)(const float *values, const float *weights, size_t rows, size_t length,
                  float *sums);
    void *context;
} nn_cell_math;

/* What a signature calls one cell's operands. For a group with an operand for each gate, this is
 * the name of the first. A state has the same name as an input and as an output. */
typedef struct nn_cell_names {
    const char *input_weights, *auxiliary_weights, *recurrent_weights, *biases, *hidden_state;
    const char *peepholes, *norms, *projection, *projection_bias, *cell_state; /* LSTM only. */
} nn_cell_names;

/* The variant of each of these operations. */
typedef struct nn_recurrence {
    int (*run)(const nn_call *call, const nn_cell_math *math);
    uint32_t cell_count;
    nn_cell_names names[2];
} nn_recurrence;

/* Their `compute`: the variant's `run` with plain arithmetic. */
int nn_compute_recurrence(const nn_call *call);

typedef struct nn_cell {
    nn_gate_operands input_weights, auxiliary_weights, recurrent_weights;
    nn_gate_operands biases, peepholes, norms;
    const nn_tensor *projection, *projection_bias;
    const nn_tensor *hidden_state, *cell_state; /* A basic RNN has no cell state. */
    nn_tensor *final_hidden_state, *final_cell_state;
    uint32_t gate_count, units, output_size;
} nn_cell;

/* Reads and checks a cell's operands, for quantized cells too. `auxiliary` may be NULL. */
int nn_read_cell(const nn_call *call, const nn_cell_names *names, const nn_tensor *input,
                 const nn_tensor *auxiliary, uint32_t batches, nn_cell *cell);

/* A cell and where it reads and writes. */
typedef struct nn_direction {
    nn_cell cell;
    const nn_tensor *input, *auxiliary;
    nn_tensor *output;
    uint32_t first_output_column;
    bool backward;
} nn_direction;

/* An operation on one time step reads as a sequence of length 1. */
typedef struct nn_recurrent_layer {
    nn_direction directions[2];
    uint32_t direction_count, steps, batches;
    bool time_major;
    nn_cell_activation activation;
    float cell_clip, projection_clip;
} nn_recurrent_layer;

int nn_read_recurrent_layer(const nn_call *call, nn_recurrent_layer *layer);
int nn_infer_recurrent_layer(const nn_call *call);
int nn_run_recurrent_layer(const nn_call *call, const nn_cell_math *math);

/* The input named "cell_activation". It is no "activation", as nothing can be fused into it. */
int nn_read_cell_activation(const nn_call *call, nn_cell_activation *activation);
/* A bound on magnitudes, which is infinite if the input is 0 or omitted. */
int nn_read_clip(const nn_call *call, const char *name, float *clip);

/* Copy between floats and `count` elements of a float tensor, from element `first` on. */
void nn_load_floats(const nn_tensor *tensor, size_t first, size_t count, float *values);
void nn_store_floats(const nn_tensor *tensor, size_t first, size_t count, const float *values);
/* Gives the tensor's values in scratch memory, or NULL for a NULL tensor. */
int nn_copy_floats(const nn_call *call, const nn_tensor *tensor, float **values);
