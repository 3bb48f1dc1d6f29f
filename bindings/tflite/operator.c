/* Runs one operator's lowering: as it is stored if that works, and otherwise in FP32. */
#include "bindings/tflite/operator.h"

nb_value *tfl_optional_input(const tfl_operator *op, uint32_t index) {
    return index < op->inputs.count ? op->inputs.items[index] : NULL;
}

nb_value *tfl_input(const tfl_operator *op, uint32_t index) {
    nb_value *input = tfl_optional_input(op, index);
    if (!input) nb_refuse(op->graph->session, "input %u is missing", index);
    return input;
}

nb_values tfl_inputs(const tfl_operator *op) {
    tfl_input(op, 0);
    for (uint32_t i = 1; i < op->inputs.count; i++) tfl_input(op, i);
    return op->inputs;
}

nb_value *tfl_output_type(const tfl_operator *op, uint32_t index) {
    if (index >= op->types.count) nb_refuse(op->graph->session, "output %u is missing", index);
    return op->types.items[index];
}

nb_value *tfl_integers(const tfl_operator *op, uint32_t index) {
    return nb_to_int32(op->graph, tfl_input(op, index));
}

nb_value *tfl_parameter(const tfl_operator *op, uint32_t index) {
    return nb_as_parameter(op->graph, tfl_input(op, index));
}

nb_value *tfl_set_outputs(tfl_operator *op, nb_values values) {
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

nb_value *tfl_lower_directly(tfl_operator *op) {
    return nb_emit(op->graph, op->code, tfl_output_type(op, 0), tfl_inputs(op));
}

nb_value *tfl_lower_keeping_type(tfl_operator *op) {
    return nb_emit(op->graph, op->code, tfl_input(op, 0), tfl_inputs(op));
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
    op->outputs = nb_new_values(op->graph, op->types.count);
    op->updates = nb_new_values(op->graph, op->inputs.count);
    nb_value *result = attempt->lowering->lower(op);
    if (result) tfl_set_outputs(op, NB_VALUES(result));
    for (uint32_t i = 0; i < op->outputs.count; i++) {
        nb_value **output = &op->outputs.items[i];
        if (!*output) nb_refuse(op->graph->session, "it has no output %u", i);
        if (attempt->lowering->flags & (TFL_COPIES | TFL_IGNORES_SCALES))
            *output = tfl_relabel(op->graph, *output, original->types.items[i]);
        *output = tfl_convert(op->graph, *output, original->types.items[i]);
    }
    for (uint32_t i = 0; i < op->updates.count; i++) {
        nb_value **update = &op->updates.items[i];
        if (*update) *update = tfl_convert(op->graph, *update, tfl_input(original, i));
    }
}

static bool has_narrow_value(nb_values values) {
    for (uint32_t i = 0; i < values.count; i++)
        if (values.items[i] && tfl_is_narrow(values.items[i])) return true;
    return false;
}

static void widen(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_values inputs = nb_new_values(graph, op->inputs.count);
    nb_values types = nb_new_values(graph, op->types.count);
    for (uint32_t i = 0; i < inputs.count; i++) {
        nb_value *input = op->inputs.items[i];
        inputs.items[i] = input && tfl_is_narrow(input) ? tfl_to_float(graph, input) : input;
    }
    for (uint32_t i = 0; i < types.count; i++) {
        nb_value *type = op->types.items[i];
        nn_tensor real = {.type = NN_F32, .shape = type->tensor.shape};
        types.items[i] = tfl_is_narrow(type) ? nb_new_value(graph, real) : type;
    }
    op->is_widened_from_integers = !nn_type(tfl_input(op, 0)->tensor.type)->is_float;
    op->inputs = inputs;
    op->types = types;
}

/* An operation would take these for plain integers, and so must never see them. */
static bool has_scaled_short_integers(nb_values values) {
    for (uint32_t i = 0; i < values.count; i++) {
        const nb_value *value = values.items[i];
        if (value && tfl_note_of(value).scales && nn_type(value->tensor.type)->size < 4)
            return true;
    }
    return false;
}

static bool has_scale(const nb_value *value) {
    return nb_is_quantized(value) || tfl_note_of(value).scales;
}

static nb_value *under_output_scale(const tfl_operator *op, nb_value *value) {
    return has_scale(value) ? tfl_relabel(op->graph, value, tfl_output_type(op, 0)) : value;
}

static nb_value *with_no_scale(const tfl_operator *op, nb_value *value) {
    return tfl_stored_numbers(op->graph, value);
}

/* Short integers that the file does not quantize, such as pixels, count as having a scale of 1. */
static nb_value *with_unit_scale(const tfl_operator *op, nb_value *value) {
    static const int32_t types[] = {[NN_ELEMENT_U8] = NN_QU8,
                                    [NN_ELEMENT_I8] = NN_QS8,
                                    [NN_ELEMENT_U16] = NN_QU16,
                                    [NN_ELEMENT_I16] = NN_QS16};
    const nn_type_traits *type = nn_type(value->tensor.type);
    if (!type->is_integer || type->size > 2 || has_scale(value)) return value;
    nb_value *unit =
        nb_new_value(op->graph, (nn_tensor){types[type->element], value->tensor.shape, 1});
    return value->graph || value->tensor.data ? tfl_relabel(op->graph, value, unit) : unit;
}

/* True if it changed any. */
static bool replace_each(const tfl_operator *op, nb_values *values,
                         nb_value *(*replace)(const tfl_operator *, nb_value *)) {
    nb_values replaced = nb_new_values(op->graph, values->count);
    bool has_changed = false;
    for (uint32_t i = 0; i < replaced.count; i++) {
        if (values->items[i]) replaced.items[i] = replace(op, values->items[i]);
        has_changed |= replaced.items[i] != values->items[i];
    }
    *values = replaced;
    return has_changed;
}

static bool try_as_stored(trial *attempt) {
    tfl_operator *op = &attempt->op;
    uint32_t flags = attempt->lowering->flags;
    if (flags & TFL_COPIES) replace_each(op, &op->inputs, under_output_scale);
    if (flags & TFL_IGNORES_SCALES) {
        replace_each(op, &op->inputs, with_no_scale);
    } else if (!(flags & (TFL_COPIES | TFL_AS_STORED)) &&
               (has_scaled_short_integers(op->inputs) || has_scaled_short_integers(op->types))) {
        return false;
    }
    if (nb_attempt(op->graph->session, run_trial, attempt)) return true;
    if (op->graph->session->fatal || flags & (TFL_AS_STORED | TFL_IGNORES_SCALES))
        nb_unwind(op->graph->session);
    if (!replace_each(op, &op->inputs, with_unit_scale)) return false;
    replace_each(op, &op->types, with_unit_scale);
    return nb_attempt(op->graph->session, run_trial, attempt);
}

static void apply_to_real_numbers(tfl_operator *op, const tfl_lowering *lowering) {
    nb_session *session = op->graph->session;
    trial attempt = {*op, op, lowering};
    if (!try_as_stored(&attempt)) {
        if (session->fatal || !(has_narrow_value(attempt.op.inputs) || has_narrow_value(op->types)))
            nb_unwind(session);
        widen(&attempt.op);
        run_trial(&attempt);
    }
    op->outputs = attempt.op.outputs;
    op->updates = attempt.op.updates;
}

static void move_imaginary_part(tfl_operator *op, const tfl_lowering *lowering) {
    tfl_operator twin = *op;
    twin.inputs.items =
        nb_duplicate(op->graph->session, op->inputs.items, op->inputs.count, sizeof(nb_value *));
    twin.inputs.items[0] = tfl_note_of(op->inputs.items[0]).imaginary;
    apply_to_real_numbers(&twin, lowering);
    for (uint32_t i = 0; i < op->outputs.count; i++)
        op->outputs.items[i] = tfl_noted(op->graph, op->outputs.items[i],
                                         (tfl_note){.imaginary = twin.outputs.items[i]});
}

void tfl_apply(tfl_operator *op, const tfl_lowering *lowering) {
    op->code = lowering->code;
    bool moves_complex = lowering->flags & TFL_MOVES && tfl_note_of(tfl_input(op, 0)).imaginary;
    if (!moves_complex && !(lowering->flags & TFL_COMPLEX)) {
        bool is_complex = op->types.count && tfl_note_of(op->types.items[0]).imaginary;
        for (uint32_t i = 0; i < op->inputs.count; i++)
            is_complex |= op->inputs.items[i] && tfl_note_of(op->inputs.items[i]).imaginary;
        if (is_complex) nb_refuse(op->graph->session, "it does not take complex tensors");
    }
    apply_to_real_numbers(op, lowering);
    if (moves_complex) move_imaginary_part(op, lowering);
}
