#include "bindings/tflite/import.h"

#include <string.h>

#include "bindings/tflite/tensors.h"

enum { MOST_DEPTH = 32, MOST_VARIABLES = 4096 };

static const tfl_lowering *const families[] = {
    tfl_convolution_lowerings, tfl_arithmetic_lowerings, tfl_shape_lowerings,
    tfl_slice_lowerings,       tfl_reduction_lowerings,  tfl_indexing_lowerings,
    tfl_recurrent_lowerings,   tfl_detection_lowerings,  tfl_spectral_lowerings,
    tfl_control_lowerings,
};

/* What is known of one of a subgraph's tensors. */
typedef struct slot {
    tfl_value *value;
    tfl_variable *variable;
    bool is_lost; /* Its operator could not be lowered. */
} slot;

typedef struct scope {
    tfl_import *import;
    tfl_graph *graph;
    fb_vector tensors;
    slot *slots;
    /* The operator at hand. */
    fb_table table;
    const tfl_lowering *lowering;
} scope;

fb_table tfl_subgraph(tfl_import *import, int32_t index) {
    return fb_table_item(fb_tables(fb_root(&import->file), TFL_MODEL_SUBGRAPHS), (size_t)index);
}

tfl_variable *tfl_new_variable(tfl_import *import, const char *name) {
    tfl_variable **end = &import->variables;
    for (uint32_t count = 1; *end; end = &(*end)->next)
        if (++count > MOST_VARIABLES)
            tfl_refuse(&import->session, "a model may have at most %d variables", MOST_VARIABLES);
    *end = tfl_allocate(&import->session, 1, sizeof **end);
    (*end)->name = name;
    return *end;
}

static slot *slot_at(const scope *here, int64_t index) {
    if (index < 0 || index >= here->tensors.count)
        tfl_damaged(here->graph->session, "it refers to tensor %ld of %u", (long)index,
                    here->tensors.count);
    return &here->slots[index];
}

static tfl_value *start_variable(scope *here, slot *place, fb_table tensor) {
    tfl_import *import = here->import;
    if (here->graph != import->main)
        tfl_refuse(&import->session, "state inside IF or WHILE is not supported");
    tfl_value *input = tfl_placeholder(here->graph, tfl_declare_tensor(here->graph, tensor));
    if (import->batch_size) input->tensor.shape.dims[0] = import->batch_size;
    tfl_check_size(here->graph, input);
    place->variable = tfl_new_variable(import, fb_text(tensor, TFL_TENSOR_NAME));
    return place->variable->input = place->variable->current = input;
}

static tfl_value *read_tensor(scope *here, int64_t index) {
    slot *place = slot_at(here, index);
    if (place->value) return place->value;
    fb_table tensor = fb_table_item(here->tensors, (size_t)index);
    if (place->is_lost)
        place->value = tfl_declare_tensor(here->graph, tensor);
    else if (fb_flag(tensor, TFL_TENSOR_IS_VARIABLE))
        place->value = start_variable(here, place, tensor);
    else
        place->value = tfl_read_constant(here->graph, tensor);
    if (!place->value)
        tfl_damaged(here->graph->session, "tensor \"%.100s\" is read before anything writes it",
                    fb_text(tensor, TFL_TENSOR_NAME));
    return place->value;
}

static bool is_scalar(fb_table tensor, const tfl_value *value) {
    return !fb_ints(tensor, TFL_TENSOR_SHAPE).count && value->tensor.shape.rank == 1 &&
           value->tensor.shape.dims[0] == 1 && !value->is_vector;
}

/* Where the shape rules cannot know a result's shape yet, the file's word is taken. */
static tfl_value *adopt_shape(scope *here, tfl_value *value, fb_table tensor, nn_shape declared) {
    if (!value->dynamic || value->tensor.shape.rank || !value->is_result) return value;
    if (!fb_ints(tensor, TFL_TENSOR_SHAPE).count) {
        bool is_known = fb_flag(tensor, TFL_TENSOR_HAS_RANK);
        return is_known ? tfl_reshape(here->graph, value, declared) : value;
    }
    fb_vector signature = fb_ints(tensor, TFL_TENSOR_SIGNATURE);
    for (uint32_t i = 0; i < declared.rank; i++)
        if (i < signature.count ? fb_signed_item(signature, i) < 0 : here->import->is_resized)
            declared.dims[i] = 0;
    value->tensor.shape = declared;
    value->dynamic = !nn_element_count(&value->tensor);
    return value;
}

static void lower_operator(void *context) {
    scope *here = context;
    tfl_graph *graph = here->graph;
    fb_vector reads = fb_ints(here->table, TFL_OPERATOR_INPUTS);
    fb_vector writes = fb_ints(here->table, TFL_OPERATOR_OUTPUTS);
    tfl_operator op = {here->import,
                       graph,
                       here->table,
                       fb_child(here->table, TFL_OPERATOR_OPTIONS),
                       .inputs = tfl_new_values(graph, reads.count),
                       .is_scalar = tfl_allocate(graph->session, reads.count, sizeof(bool)),
                       .types = tfl_new_values(graph, writes.count)};
    for (uint32_t i = 0; i < reads.count; i++) {
        int64_t index = fb_signed_item(reads, i);
        if (index == -1) continue;
        op.inputs.items[i] = read_tensor(here, index);
        op.is_scalar[i] = is_scalar(fb_table_item(here->tensors, index), op.inputs.items[i]);
    }
    for (uint32_t i = 0; i < writes.count; i++)
        op.types.items[i] =
            tfl_declare_tensor(graph, fb_table_item(here->tensors, fb_signed_item(writes, i)));

    tfl_apply(&op, here->lowering);

    for (uint32_t i = 0; i < reads.count; i++) {
        if (!op.updates.items[i]) continue;
        slot *place = slot_at(here, fb_signed_item(reads, i));
        if (place->variable) place->value = place->variable->current = op.updates.items[i];
    }
    for (uint32_t i = 0; i < writes.count; i++) {
        int64_t index = fb_signed_item(writes, i);
        slot_at(here, index)->value =
            adopt_shape(here, op.outputs.items[i], fb_table_item(here->tensors, index),
                        op.types.items[i]->tensor.shape);
    }
}

static const tfl_lowering *find_lowering(int32_t builtin, const char *custom_name) {
    for (size_t i = 0; i < NN_COUNT(families); i++)
        for (const tfl_lowering *row = families[i]; row->lower; row++)
            if (row->builtin == builtin &&
                (builtin != TFL_CUSTOM || strcmp(row->custom_name, custom_name) == 0))
                return row;
    return NULL;
}

static void visit_operator(scope *here) {
    tfl_session *session = here->graph->session;
    fb_vector codes = fb_tables(fb_root(&here->import->file), TFL_MODEL_CODES);
    fb_table code = fb_table_item(codes, (uint32_t)fb_int(here->table, TFL_OPERATOR_CODE, 0));
    /* Old files have only the 8-bit field; new ones cap it at 127. */
    int32_t builtin = fb_int(code, TFL_CODE_BUILTIN, 0);
    int32_t old_builtin = fb_byte(code, TFL_CODE_OLD_BUILTIN, 0);
    if (old_builtin > builtin) builtin = old_builtin;
    const char *custom_name = fb_text(code, TFL_CODE_CUSTOM);

    here->lowering = find_lowering(builtin, custom_name);
    if (here->lowering && tfl_attempt(session, lower_operator, here)) return;
    if (session->fatal) tfl_unwind(session);
    tfl_note_gap(session, &here->import->gaps, builtin, custom_name,
                 here->lowering ? session->error.message : NULL);
    /* The walk goes on with the file's shapes, so that the refusal can list everything. */
    fb_vector writes = fb_ints(here->table, TFL_OPERATOR_OUTPUTS);
    for (uint32_t i = 0; i < writes.count; i++)
        slot_at(here, fb_signed_item(writes, i))->is_lost = true;
}

tfl_values tfl_lower_subgraph(tfl_import *import, tfl_graph *graph, fb_table subgraph,
                              tfl_values inputs) {
    tfl_session *session = &import->session;
    scope here = {import, graph, fb_tables(subgraph, TFL_SUBGRAPH_TENSORS)};
    here.slots = tfl_allocate(session, here.tensors.count, sizeof *here.slots);
    fb_vector parameters = fb_ints(subgraph, TFL_SUBGRAPH_INPUTS);
    if (parameters.count != inputs.count)
        tfl_damaged(session, "a subgraph with %u inputs is given %u", parameters.count,
                    inputs.count);
    for (uint32_t i = 0; i < inputs.count; i++)
        slot_at(&here, fb_signed_item(parameters, i))->value = inputs.items[i];

    if (++import->depth > MOST_DEPTH)
        tfl_damaged(session, "its subgraphs call each other more than %d deep", MOST_DEPTH);
    fb_vector operators = fb_tables(subgraph, TFL_SUBGRAPH_OPERATORS);
    for (uint32_t i = 0; i < operators.count; i++) {
        here.table = fb_table_item(operators, i);
        visit_operator(&here);
    }
    import->depth--;

    fb_vector results = fb_ints(subgraph, TFL_SUBGRAPH_OUTPUTS);
    tfl_values outputs = tfl_new_values(graph, results.count);
    for (uint32_t i = 0; i < results.count; i++)
        outputs.items[i] = read_tensor(&here, fb_signed_item(results, i));
    return outputs;
}
