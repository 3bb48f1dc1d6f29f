/* Runs LSTM and basic RNN cells over a sequence. */
#include <string.h>

#include "runtime/ops/pace.h"
#include "runtime/ops/recurrent.h"

/* One direction's pass over the sequence, with its operands as FP32. */
typedef struct pass {
    const nn_call *call;
    const nn_cell_math *math;
    const nn_recurrent_layer *layer;
    const nn_cell *cell;
    size_t width; /* Of a row of gates: the units of each gate that the cell has, side by side. */
    float *biases[NN_GATES], *peepholes[NN_GATES], *norms[NN_GATES], *projection_bias;
    float *hidden, *state;
    float *gates;       /* [steps, batches, width] */
    float *unprojected; /* [batches, units]; `hidden` itself if there is no projection. */
} pass;

static int prepare(pass *p) {
    const nn_call *call = p->call;
    const nn_cell *cell = p->cell;
    for (uint32_t gate = 0; gate < NN_GATES; gate++) {
        NN_TRY(nn_copy_floats(call, cell->biases.of[gate], &p->biases[gate]));
        NN_TRY(nn_copy_floats(call, cell->peepholes.of[gate], &p->peepholes[gate]));
        NN_TRY(nn_copy_floats(call, cell->norms.of[gate], &p->norms[gate]));
    }
    NN_TRY(nn_copy_floats(call, cell->projection_bias, &p->projection_bias));
    NN_TRY(nn_copy_floats(call, cell->hidden_state, &p->hidden));
    NN_TRY(nn_copy_floats(call, cell->cell_state, &p->state));
    size_t batches = p->layer->batches;
    p->unprojected =
        cell->projection ? nn_scratch(call, batches, cell->units * sizeof(float)) : p->hidden;
    p->gates = nn_scratch(call, p->layer->steps * batches, p->width * sizeof(float));
    return p->unprojected && p->gates ? 0 : call->error->code;
}

/* Where one batch's time step lies among the rows of an input or output. */
static size_t row_of(const nn_recurrent_layer *layer, size_t step, size_t batch) {
    return layer->time_major ? step * layer->batches + batch : batch * layer->steps + step;
}

/* Layer normalization adds the bias after it; otherwise the sums start from the bias. */
static void start_from_biases(const pass *p) {
    size_t rows = (size_t)p->layer->steps * p->layer->batches, units = p->cell->units;
    float *sums = p->gates;
    for (size_t row = 0; row < rows; row++) {
        for (uint32_t gate = 0; gate < NN_GATES; gate++) {
            if (!p->biases[gate]) continue;
            if (!p->norms[gate]) memcpy(sums, p->biases[gate], units * sizeof *sums);
            sums += units;
        }
    }
}

/* No time step's input depends on another's result, so they make one product. */
static int add_input_products(const pass *p, const nn_tensor *input,
                              const nn_gate_operands *weights) {
    size_t steps = p->layer->steps, batches = p->layer->batches;
    size_t length = input->shape.dims[input->shape.rank - 1];
    float *rows = nn_scratch(p->call, steps * batches, length * sizeof *rows);
    if (!rows) return p->call->error->code;
    for (size_t step = 0; step < steps; step++)
        for (size_t batch = 0; batch < batches; batch++)
            nn_load_floats(input, row_of(p->layer, step, batch) * length, length,
                           rows + (step * batches + batch) * length);
    return p->math->multiply(p->math, p->call, rows, steps * batches, weights, p->gates);
}

static void normalize(float *values, size_t count, const float *weights, const float *bias) {
    const double epsilon = 1e-8;
    double mean = 0, variance = 0;
    for (size_t i = 0; i < count; i++) mean += values[i];
    mean /= (double)count;
    for (size_t i = 0; i < count; i++) variance += (values[i] - mean) * (values[i] - mean);
    double scale = 1 / sqrt(variance / (double)count + epsilon);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)((values[i] - mean) * scale * weights[i] + bias[i]);
}

/* Turns one gate's sums, in a row of gates, into its values. */
static float *open_gate(const pass *p, uint32_t gate, float *row, const float *state) {
    size_t units = p->cell->units;
    float *values = row + p->width - (NN_GATES - gate) * units;
    if (p->peepholes[gate])
        for (size_t i = 0; i < units; i++) values[i] += p->peepholes[gate][i] * state[i];
    if (p->norms[gate]) normalize(values, units, p->norms[gate], p->biases[gate]);
    p->math->activate(p->math, gate == NN_CELL_GATE ? p->layer->activation : NN_CELL_SIGMOID,
                      values, units);
    return values;
}

static void clip(float *values, size_t count, float bound) {
    if (isinf(bound)) return;
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] < -bound ? -bound : values[i] > bound ? bound : values[i];
}

static void update_lstm_row(const pass *p, float *row, float *restrict state,
                            float *restrict output) {
    size_t units = p->cell->units;
    const float *forget = open_gate(p, NN_FORGET_GATE, row, state);
    const float *candidate = open_gate(p, NN_CELL_GATE, row, state);
    if (p->cell->gate_count == NN_GATES) {
        const float *admit = open_gate(p, NN_INPUT_GATE, row, state);
        for (size_t i = 0; i < units; i++)
            state[i] = forget[i] * state[i] + admit[i] * candidate[i];
    } else {
        for (size_t i = 0; i < units; i++)
            state[i] = forget[i] * state[i] + (1 - forget[i]) * candidate[i];
    }
    clip(state, units, p->layer->cell_clip);
    const float *emit = open_gate(p, NN_OUTPUT_GATE, row, state);
    memcpy(output, state, units * sizeof *output);
    p->math->activate(p->math, p->layer->activation, output, units);
    for (size_t i = 0; i < units; i++) output[i] *= emit[i];
}

static int project(const pass *p) {
    size_t batches = p->layer->batches, size = p->cell->output_size;
    for (size_t batch = 0; batch < batches; batch++)
        for (size_t i = 0; i < size; i++)
            p->hidden[batch * size + i] = p->projection_bias ? p->projection_bias[i] : 0;
    NN_TRY(p->math->multiply(p->math, p->call, p->unprojected, batches,
                             &(nn_gate_operands){{p->cell->projection}}, p->hidden));
    clip(p->hidden, batches * size, p->layer->projection_clip);
    return 0;
}

static int advance(const pass *p, float *gates) {
    size_t batches = p->layer->batches, units = p->cell->units;
    NN_TRY(p->math->multiply(p->math, p->call, p->hidden, batches, &p->cell->recurrent_weights,
                             gates));
    if (!p->state) {
        memcpy(p->hidden, gates, batches * units * sizeof *gates);
        p->math->activate(p->math, p->layer->activation, p->hidden, batches * units);
        return 0;
    }
    for (size_t batch = 0; batch < batches; batch++)
        update_lstm_row(p, gates + batch * p->width, p->state + batch * units,
                        p->unprojected + batch * units);
    return p->cell->projection ? project(p) : 0;
}

static void store_whole(const nn_tensor *output, const float *values) {
    if (output) nn_store_floats(output, 0, nn_element_count(output), values);
}

static int run_direction(pass *p, const nn_direction *direction) {
    const nn_cell *cell = p->cell;
    NN_TRY(prepare(p));
    start_from_biases(p);
    NN_TRY(add_input_products(p, direction->input, &cell->input_weights));
    if (direction->auxiliary)
        NN_TRY(add_input_products(p, direction->auxiliary, &cell->auxiliary_weights));
    const nn_tensor *output = direction->output;
    size_t steps = p->layer->steps, batches = p->layer->batches, size = cell->output_size;
    size_t stride = output->shape.dims[output->shape.rank - 1], unpolled = 0;
    for (size_t done = 0; done < steps; done++) {
        size_t step = direction->backward ? steps - 1 - done : done;
        NN_TRY(nn_pace(p->call, &unpolled, batches * p->width * size));
        NN_TRY(advance(p, p->gates + step * batches * p->width));
        for (size_t batch = 0; batch < batches; batch++)
            nn_store_floats(output,
                            row_of(p->layer, step, batch) * stride + direction->first_output_column,
                            size, p->hidden + batch * size);
    }
    store_whole(cell->final_hidden_state, p->hidden);
    store_whole(cell->final_cell_state, p->state);
    store_whole(nn_output(p->call, "scratch"), p->gates);
    return 0;
}

int nn_run_recurrent_layer(const nn_call *call, const nn_cell_math *math) {
    nn_recurrent_layer layer;
    NN_TRY(nn_read_recurrent_layer(call, &layer));
    for (uint32_t i = 0; i < layer.direction_count; i++) {
        const nn_cell *cell = &layer.directions[i].cell;
        pass p = {call, math, &layer, cell, .width = (size_t)cell->gate_count * cell->units};
        NN_TRY(run_direction(&p, &layer.directions[i]));
    }
    return 0;
}
