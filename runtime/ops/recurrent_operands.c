/* Reads and checks the operands of LSTM and RNN operations, and gives their output shapes. */
#include "runtime/ops/recurrent.h"

/* Where a group's operands lie among the call's inputs, omitted ones too. */
static nn_gate_operands find_group(const nn_call *call, const char *name, uint32_t gates,
                                   bool skips_cell_gate) {
    nn_gate_operands group = {0};
    int index = name ? nn_input_index(call, name) : -1;
    for (uint32_t gate = 0; index >= 0 && gate < gates; gate++)
        if (gate != NN_CELL_GATE || !skips_cell_gate) group.of[gate] = &call->inputs[index++];
    return group;
}

/* A group is given for all of the cell's gates or for none. Drops its omitted operands. */
static int check_group(const nn_call *call, const nn_cell *cell, nn_gate_operands *group,
                       nn_shape shape) {
    const nn_tensor *example = group->of[cell->cell_state ? NN_FORGET_GATE : 0];
    if (!example) return 0;
    const char *example_name = nn_input_rule(call, (uint32_t)(example - call->inputs))->name;
    for (uint32_t gate = 0; gate < NN_GATES; gate++) {
        const nn_tensor *operand = group->of[gate];
        if (!operand) continue;
        if (gate == NN_INPUT_GATE && cell->gate_count == NN_GATES - 1)
            NN_REQUIRE(call, operand->omitted, operand,
                       "must be omitted, as the cell has no input-to-input weights");
        else
            NN_REQUIRE(call, operand->omitted == example->omitted, operand, "must be %s, as %s is",
                       example->omitted ? "omitted" : "given", example_name);
        if (operand->omitted) group->of[gate] = NULL;
        NN_TRY(nn_expect_shape(call, group->of[gate], shape));
    }
    return 0;
}

static uint32_t row_length(const nn_tensor *tensor) {
    return tensor->shape.dims[tensor->shape.rank - 1];
}

static int check_cell_shapes(const nn_call *call, nn_cell *cell, const nn_tensor *input,
                             const nn_tensor *auxiliary, uint32_t batches) {
    uint32_t units = cell->units, size = cell->output_size;
    uint32_t auxiliary_size = auxiliary ? row_length(auxiliary) : 0;
    NN_TRY(
        check_group(call, cell, &cell->input_weights, (nn_shape){2, {units, row_length(input)}}));
    NN_TRY(
        check_group(call, cell, &cell->auxiliary_weights, (nn_shape){2, {units, auxiliary_size}}));
    NN_TRY(check_group(call, cell, &cell->recurrent_weights, (nn_shape){2, {units, size}}));
    NN_TRY(check_group(call, cell, &cell->biases, (nn_shape){1, {units}}));
    NN_TRY(check_group(call, cell, &cell->peepholes, (nn_shape){1, {units}}));
    NN_TRY(check_group(call, cell, &cell->norms, (nn_shape){1, {units}}));
    NN_REQUIRE(call, cell->projection || !cell->projection_bias, cell->projection_bias,
               "must be omitted, as the projection weights are");
    NN_TRY(nn_expect_shape(call, cell->projection, (nn_shape){2, {size, units}}));
    NN_TRY(nn_expect_shape(call, cell->projection_bias, (nn_shape){1, {size}}));
    NN_TRY(nn_expect_shape(call, cell->hidden_state, (nn_shape){2, {batches, size}}));
    return nn_expect_shape(call, cell->cell_state, (nn_shape){2, {batches, units}});
}

int nn_read_cell(const nn_call *call, const nn_cell_names *names, const nn_tensor *input,
                 const nn_tensor *auxiliary, uint32_t batches, nn_cell *cell) {
    bool is_lstm = names->cell_state;
    uint32_t gates = is_lstm ? NN_GATES : 1;
    *cell = (nn_cell){
        .input_weights = find_group(call, names->input_weights, gates, false),
        .auxiliary_weights = find_group(call, names->auxiliary_weights, gates, false),
        .recurrent_weights = find_group(call, names->recurrent_weights, gates, false),
        .biases = find_group(call, names->biases, gates, false),
        .peepholes = find_group(call, names->peepholes, gates, true),
        .norms = find_group(call, names->norms, gates, false),
        .hidden_state = nn_input(call, names->hidden_state),
        .final_hidden_state = nn_output(call, names->hidden_state),
        .gate_count = nn_input(call, names->input_weights) ? gates : gates - 1,
    };
    if (is_lstm) {
        cell->projection = nn_input(call, names->projection);
        cell->projection_bias = nn_input(call, names->projection_bias);
        cell->cell_state = nn_input(call, names->cell_state);
        cell->final_cell_state = nn_output(call, names->cell_state);
    }
    const nn_tensor *weights = cell->input_weights.of[gates - 1];
    const nn_tensor *last_stage = cell->projection ? cell->projection : weights;
    NN_REQUIRE(call, nn_element_count(weights) > 0, weights, "may not be empty");
    NN_REQUIRE(call, nn_element_count(last_stage) > 0, last_stage, "may not be empty");
    cell->units = weights->shape.dims[0];
    cell->output_size = last_stage->shape.dims[0];
    return check_cell_shapes(call, cell, input, auxiliary, batches);
}

int nn_read_cell_activation(const nn_call *call, nn_cell_activation *activation) {
    int32_t code = nn_int(call, "cell_activation");
    NN_REQUIRE(call, (code >= NN_CELL_LINEAR && code <= NN_CELL_TANH) || code == NN_CELL_SIGMOID,
               nn_input(call, "cell_activation"),
               "is %d, but must be a FuseCode, 4 (tanh) or 6 (sigmoid)", code);
    *activation = (nn_cell_activation)code;
    return 0;
}

int nn_read_clip(const nn_call *call, const char *name, float *clip) {
    *clip = nn_float(call, name);
    NN_REQUIRE(call, *clip >= 0, nn_input(call, name), "is %g, but must be 0 or more", *clip);
    if (*clip == 0) *clip = INFINITY;
    return 0;
}

static int read_time_axis(const nn_call *call, const nn_shape *input, nn_recurrent_layer *layer) {
    int32_t time_major = nn_int_or(call, "time_major", 1);
    NN_REQUIRE(call, time_major == 0 || time_major == 1, nn_input(call, "time_major"),
               "is %d, but must be 0 or 1", time_major);
    layer->time_major = time_major;
    layer->steps = input->rank == 2 ? 1 : input->dims[time_major ? 0 : 1];
    layer->batches = input->dims[input->rank == 3 && time_major ? 1 : 0];
    return 0;
}

static bool has_auxiliary_weights(const nn_call *call, const nn_cell_names *names) {
    uint32_t last_gate = names->cell_state ? NN_OUTPUT_GATE : 0;
    return !call->inputs[nn_input_index(call, names->auxiliary_weights) + last_gate].omitted;
}

/* With weights, an auxiliary input feeds both cells; without, it is the backward cell's input. */
static int link_directions(const nn_call *call, const nn_cell_names *names, nn_direction *forward,
                           nn_direction *backward) {
    const nn_tensor *auxiliary = nn_input(call, "auxiliary_input");
    bool weighted = has_auxiliary_weights(call, &names[0]);
    NN_REQUIRE(call, weighted == has_auxiliary_weights(call, &names[1]), NULL,
               "auxiliary weights must be given for both directions or for neither");
    NN_REQUIRE(call, auxiliary || !weighted, &call->inputs[nn_input_index(call, "auxiliary_input")],
               "must be given, as the auxiliary weights are");
    if (auxiliary) {
        nn_shape expected = forward->input->shape;
        expected.dims[2] = row_length(auxiliary);
        NN_TRY(nn_expect_shape(call, auxiliary, expected));
        NN_REQUIRE(call, row_length(auxiliary) > 0, auxiliary, "may not have empty rows");
    }
    nn_tensor *own_output = nn_output(call, "backward_output");
    NN_REQUIRE(call, nn_flag(call, "merge_outputs") == !own_output, nn_input(call, "merge_outputs"),
               "is %s, which does not fit %u outputs", own_output ? "true" : "false",
               call->output_count);
    forward->auxiliary = weighted ? auxiliary : NULL;
    *backward = (nn_direction){.input = auxiliary && !weighted ? auxiliary : forward->input,
                               .auxiliary = forward->auxiliary,
                               .output = own_output ? own_output : forward->output,
                               .backward = true};
    return 0;
}

int nn_read_recurrent_layer(const nn_call *call, nn_recurrent_layer *layer) {
    const nn_recurrence *variant = call->definition->variant;
    *layer = (nn_recurrent_layer){.direction_count = variant->cell_count};
    nn_direction *forward = &layer->directions[0], *backward = &layer->directions[1];
    *forward =
        (nn_direction){.input = nn_input(call, "input"), .output = nn_output(call, "output")};
    NN_TRY(read_time_axis(call, &forward->input->shape, layer));
    if (layer->direction_count == 2)
        NN_TRY(link_directions(call, variant->names, forward, backward));
    for (uint32_t i = 0; i < layer->direction_count; i++) {
        nn_direction *direction = &layer->directions[i];
        NN_TRY(nn_read_cell(call, &variant->names[i], direction->input, direction->auxiliary,
                            layer->batches, &direction->cell));
    }
    if (backward->output == forward->output)
        backward->first_output_column = forward->cell.output_size;
    NN_TRY(nn_read_cell_activation(call, &layer->activation));
    NN_REQUIRE(call,
               layer->activation != NN_CELL_RELU1 || !forward->cell.cell_state || call->extended,
               nn_input(call, "cell_activation"), "is 2 (RELU1), which an LSTM does not take");
    NN_TRY(nn_read_clip(call, "cell_clip", &layer->cell_clip));
    return nn_read_clip(call, "projection_clip", &layer->projection_clip);
}

int nn_infer_recurrent_layer(const nn_call *call) {
    nn_recurrent_layer layer;
    NN_TRY(nn_read_recurrent_layer(call, &layer));
    for (uint32_t i = 0; i < layer.direction_count; i++) {
        const nn_direction *direction = &layer.directions[i];
        const nn_cell *cell = &direction->cell;
        nn_shape *shape = &direction->output->shape;
        *shape = direction->input->shape;
        shape->dims[shape->rank - 1] = direction->first_output_column + cell->output_size;
        if (cell->final_hidden_state) cell->final_hidden_state->shape = cell->hidden_state->shape;
        if (cell->final_cell_state) cell->final_cell_state->shape = cell->cell_state->shape;
    }
    nn_tensor *scratch = nn_output(call, "scratch");
    const nn_cell *cell = &layer.directions[0].cell;
    if (scratch) scratch->shape = (nn_shape){2, {layer.batches, cell->gate_count * cell->units}};
    return 0;
}
