/* Runs one operator's lowering: as it is stored if that works, and otherwise in FP32. */
#include "bindings/tflite/import.h"

tfl_value *tfl_optional_input(const tfl_operator *op, uint32_t index) {
    return index < op->inputs.count ? op->inputs.items[index] : NULL;
}

tfl_value *tfl_input(const tfl_operator *op, uint32_t index) {
    tfl_value *input = tfl_optional_input(op, index);
    if (!input) tfl_refuse(op->graph->session, "input %u is missing", index);
    return input;
}

tfl_values tfl_inputs(const tfl_operator *op) {
    tfl_input(op, 0);
    for (uint32_t i = 1; i < op->inputs.count; i++) tfl_input(op, i);
    return op->inputs;
}

tfl_value *tfl_output_type(const tfl_operator *op, uint32_t index) {
    if (index >= op->types.count) tfl_refuse(op->graph->session, "output %u is missing", index);
    return op->types.items[index];
}

nn_shape tfl_true_shape(const tfl_operator *op, uint32_t index) {
    nn_shape shape = tfl_shape(op->graph, tfl_input(op, index));
    return op->is_scalar[index] ? (nn_shape){0} : shape;
}

tfl_value *tfl_set_outputs(tfl_operator *op, tfl_values values) {
    for (uint32_t i = 0; i < values.count && i < op->outputs.count; i++)
        op->outputs.items[i] = values.items[i];
    return NULL;
}

fb_bytes tfl_custom_options(const tfl_operator *op) {
    uint64_t offset = fb_long(op->table, TFL_OPERATOR_LARGE_OPTIONS_OFFSET);
    uint64_t size = fb_long(op->table, TFL_OPERATOR_LARGE_OPTIONS_SIZE);
    if (offset > 1)
        return (fb_bytes){op->graph->session, fb_span(op->table.bytes, offset, size), size};
    fb_vector options = fb_list(op->table, TFL_OPERATOR_CUSTOM_OPTIONS, 1);
    return (fb_bytes){op->graph->session, fb_data(options), options.count};
}

tfl_value *tfl_lower_directly(tfl_operator *op) {
    return tfl_emit(op->graph, op->code, tfl_output_type(op, 0), tfl_inputs(op));
}

tfl_value *tfl_lower_keeping_type(tfl_operator *op) {
    return tfl_emit(op->graph, op->code, tfl_input(op, 0), tfl_inputs(op));
}

typedef struct trial {
    tfl_operator op; /* A copy, whose inputs and types may have been widened. */
    const tfl_operator *original;
    const tfl_lowering *lowering;
} trial;

static void run_trial(void *context) {
    trial *attempt = context;
    tfl_operator *op = &attempt->op;
    const tfl_operator *original = attempt->original;
    op->outputs = tfl_new_values(op->graph, op->types.count);
    op->updates = tfl_new_values(op->graph, op->inputs.count);
    tfl_value *result = attempt->lowering->lower(op);
    if (result) tfl_set_outputs(op, TFL_VALUES(result));
    for (uint32_t i = 0; i < op->outputs.count; i++) {
        tfl_value **output = &op->outputs.items[i];
        if (!*output) tfl_refuse(op->graph->session, "it has no output %u", i);
        *output = tfl_convert(op->graph, *output, original->types.items[i]);
    }
    for (uint32_t i = 0; i < op->updates.count; i++) {
        tfl_value **update = &op->updates.items[i];
        if (*update) *update = tfl_convert(op->graph, *update, tfl_input(original, i));
    }
}

static bool has_narrow_value(tfl_values values) {
    for (uint32_t i = 0; i < values.count; i++)
        if (values.items[i] && tfl_is_narrow(values.items[i])) return true;
    return false;
}

static void widen(tfl_operator *op, uint32_t flags) {
    tfl_graph *graph = op->graph;
    tfl_values inputs = tfl_new_values(graph, op->inputs.count);
    tfl_values types = tfl_new_values(graph, op->types.count);
    bool is_hybrid = flags & TFL_MAY_BE_HYBRID && tfl_output_type(op, 0)->tensor.type == NN_F32;
    for (uint32_t i = 0; i < inputs.count; i++) {
        tfl_value *input = op->inputs.items[i];
        if (input && is_hybrid) input = tfl_hybrid_weights(graph, input);
        inputs.items[i] = input && tfl_is_narrow(input) ? tfl_to_float(graph, input) : input;
    }
    for (uint32_t i = 0; i < types.count; i++) {
        tfl_value *type = op->types.items[i];
        nn_tensor real = {.type = NN_F32, .shape = type->tensor.shape};
        types.items[i] = tfl_is_narrow(type) ? tfl_new_value(graph, real) : type;
    }
    op->is_widened_from_integers = tfl_is_quantized(tfl_input(op, 0));
    op->inputs = inputs;
    op->types = types;
}

static bool has_int16_zero_point(tfl_values values) {
    for (uint32_t i = 0; i < values.count; i++)
        if (values.items[i] && values.items[i]->int16_zero_point) return true;
    return false;
}

static void apply_to_real_numbers(tfl_operator *op, const tfl_lowering *lowering) {
    tfl_session *session = op->graph->session;
    trial attempt = {*op, op, lowering};
    bool may_widen = !(lowering->flags & TFL_AS_STORED) &&
                     (has_narrow_value(op->inputs) || has_narrow_value(op->types));
    bool must_widen =
        may_widen && (has_int16_zero_point(op->inputs) || has_int16_zero_point(op->types));
    if (must_widen || !tfl_attempt(session, run_trial, &attempt)) {
        if (session->fatal || !may_widen) tfl_unwind(session);
        widen(&attempt.op, lowering->flags);
        run_trial(&attempt);
    }
    op->outputs = attempt.op.outputs;
    op->updates = attempt.op.updates;
}

static void move_imaginary_part(tfl_operator *op, const tfl_lowering *lowering) {
    tfl_operator twin = *op;
    twin.inputs.items =
        tfl_duplicate(op->graph->session, op->inputs.items, op->inputs.count, sizeof(tfl_value *));
    twin.inputs.items[0] = op->inputs.items[0]->imaginary;
    apply_to_real_numbers(&twin, lowering);
    for (uint32_t i = 0; i < op->outputs.count; i++)
        op->outputs.items[i]->imaginary = twin.outputs.items[i];
}

void tfl_apply(tfl_operator *op, const tfl_lowering *lowering) {
    op->code = lowering->code;
    bool moves_complex = lowering->flags & TFL_MOVES && tfl_input(op, 0)->imaginary;
    if (!moves_complex && !(lowering->flags & TFL_COMPLEX)) {
        bool is_complex = op->types.count && op->types.items[0]->imaginary;
        for (uint32_t i = 0; i < op->inputs.count; i++)
            is_complex |= op->inputs.items[i] && op->inputs.items[i]->imaginary;
        if (is_complex) tfl_refuse(op->graph->session, "it does not take complex tensors");
    }
    apply_to_real_numbers(op, lowering);
    if (moves_complex) move_imaginary_part(op, lowering);
}
