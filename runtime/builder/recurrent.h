/* Recurrent layers. With T steps, B batches, D directions, G gates and H hidden units:
 *
 *   input [T, B, inputs]                  weights [D, G * H, inputs]
 *   sequence [T, D, B, H]                 recurrent_weights [D, G * H, H]
 *   hidden and cell states [D, B, H]      biases [D, G * H]
 */
#pragma once

#include "runtime/builder/graph.h"

typedef enum nb_cell_kind { NB_RNN, NB_GRU, NB_LSTM } nb_cell_kind;

typedef struct nb_gate_function {
    nnapid_gate_function_code code;
    float alpha, beta;
} nb_gate_function;

/* Every value but the two weights may be NULL. */
typedef struct nb_recurrence {
    nb_cell_kind kind;
    nb_value *weights, *recurrent_weights, *bias, *recurrent_bias;
    nb_value *hidden, *cell; /* The first states. */
    nb_value *peepholes;     /* [D, 3 * H]: for the input, output and forget gates. */
    nb_value *lengths;       /* [B] integers. Past its length, a sequence's results are 0. */
    nnapid_direction_code direction;
    /* The batch comes first in the input, the states and the sequence, which is [B, T, D, H]. */
    bool batch_first;
    /* The gates as the weights stack them: the letters "zrn" for a GRU (update, reset, new) or
     * "iofg" for an LSTM (input, output, forget, cell), in any order. NULL for those orders. */
    const char *gate_order;
    /* For an RNN its one function; for a GRU that of the gates and that of the new state; for an
     * LSTM those two and that of the output. Another set may follow for the second direction.
     * With none: the logistic function for gates, and otherwise tanh. */
    const nb_gate_function *functions;
    uint32_t function_count;
    float clip;         /* Bounds what enters a gate's function. 0 for no bound. */
    bool resets_after;  /* GRU: the reset gate multiplies the recurrent product, not the state. */
    bool couples_gates; /* LSTM: the forget gate is 1 less the input gate. */
} nb_recurrence;

typedef struct nb_recurrent_results {
    nb_value *sequence;      /* In the input's order, whatever the direction. */
    nb_value *hidden, *cell; /* `cell` is NULL but for an LSTM. */
} nb_recurrent_results;

nb_recurrent_results nb_recur(nb_graph *graph, nb_value *input, nb_recurrence options);
/* One step forward. No tensor has the axes T and D, and there is no `sequence`. */
nb_recurrent_results nb_recur_once(nb_graph *graph, nb_value *input, nb_recurrence options);
