#include "bindings/tflite/import.h"

#include <stdio.h>
#include <string.h>

#include "bindings/tflite/tensors.h"

enum { MOST_DEPTH = 32 };

#define NAME_OF(NAME) #NAME,
static const char *const builtin_names[] = {TFL_BUILTINS(NAME_OF)};

static const tfl_lowering *const families[] = {
    tfl_convolution_lowerings, tfl_arithmetic_lowerings, tfl_shape_lowerings,
    tfl_slice_lowerings,       tfl_reduction_lowerings,  tfl_indexing_lowerings,
    tfl_recurrent_lowerings,   tfl_detection_lowerings,  tfl_spectral_lowerings,
    tfl_scatter_lowerings,     tfl_control_lowerings,    tfl_random_lowerings,
};

/* What is known of one of a subgraph's tensors. */
typedef struct slot {
    nb_value *value;
    nb_value *real; /* A quantized constant, as a hybrid operator reads it. */
    tfl_variable *variable;
    bool is_lost; /* Its operator could not be lowered. */
} slot;

typedef struct scope {
    tfl_import *import;
    nb_graph *graph;
    fb_vector tensors;
    slot *slots;
    /* The operator at hand. */
    fb_table table;
    const tfl_lowering *lowering;
} scope;

fb_table tfl_subgraph(tfl_import *import, int32_t index) {
    return fb_table_item(fb_tables(fb_root(&import->file), TFL_MODEL_SUBGRAPHS), (size_t)index);
}

static slot *slot_at(const scope *here, int64_t index) {
    if (index < 0 || index >= here->tensors.count)
        nb_damaged(here->graph->session, "it refers to tensor %ld of %u", (long)index,
                   here->tensors.count);
    return &here->slots[index];
}

static nb_value *read_variable(const scope *here, slot *place, fb_table tensor) {
    tfl_variables *all = &here->import->variables;
    nb_graph *main = here->import->reading->graph;
    if (!place->variable)
        place->variable =
            tfl_find_variable(all, main, fb_text(tensor, TFL_TENSOR_NAME), tensor.position);
    return tfl_read_variable(all, main, place->variable, tfl_declare_tensor(main, tensor));
}

static nb_value *read_tensor(const scope *here, int64_t index) {
    slot *place = slot_at(here, index);
    if (place->value) return place->value;
    fb_table tensor = fb_table_item(here->tensors, (size_t)index);
    if (place->is_lost)
        place->value = nb_input(here->graph, &tfl_declare_tensor(here->graph, tensor)->tensor);
    else if (fb_flag(tensor, TFL_TENSOR_IS_VARIABLE))
        return read_variable(here, place, tensor);
    else
        place->value = tfl_read_constant(here->import->reading, tensor);
    if (!place->value)
        nb_damaged(here->graph->session, "tensor \"%.100s\" is read before anything writes it",
                   fb_text(tensor, TFL_TENSOR_NAME));
    return place->value;
}

/* NULL unless it is a quantized constant. */
static nb_value *read_real_weights(const scope *here, int64_t index) {
    slot *place = slot_at(here, index);
    if (!place->real)
        place->real = tfl_read_real_weights(here->import->reading, here->graph, here->tensors,
                                            fb_table_item(here->tensors, (size_t)index),
                                            here->lowering->flags & TFL_SIGNS_BYTES);
    return place->real;
}

/* Where the shape rules cannot know a result's rank, the file's word is taken; each run checks it.
 * Its sizes are not, since converters store 1 for those that they do not know. */
static void adopt_rank(const scope *here, nb_value *value, fb_table tensor) {
    uint32_t rank = fb_ints(tensor, TFL_TENSOR_SHAPE).count;
    if (value->tensor.shape.unranked && (rank || fb_flag(tensor, TFL_TENSOR_HAS_RANK)))
        nb_refine(here->graph, value, nn_open_shape(rank));
}

static void lower_operator(void *context) {
    scope *here = context;
    nb_graph *graph = here->graph;
    fb_vector reads = fb_ints(here->table, TFL_OPERATOR_INPUTS);
    fb_vector writes = fb_ints(here->table, TFL_OPERATOR_OUTPUTS);
    tfl_operator op = {here->import,
                       graph,
                       here->table,
                       fb_child(here->table, TFL_OPERATOR_OPTIONS),
                       .inputs = nb_new_values(graph, reads.count),
                       .types = nb_new_values(graph, writes.count)};
    for (uint32_t i = 0; i < writes.count; i++)
        op.types.items[i] =
            tfl_declare_tensor(graph, fb_table_item(here->tensors, fb_signed_item(writes, i)));
    bool is_hybrid = here->lowering->flags & TFL_MAY_BE_HYBRID &&
                     nn_type(tfl_output_type(&op, 0)->tensor.type)->is_float;
    for (uint32_t i = 0; i < reads.count; i++) {
        int64_t index = fb_signed_item(reads, i);
        if (index == -1) continue;
        if (is_hybrid) op.inputs.items[i] = read_real_weights(here, index);
        op.is_hybrid |= op.inputs.items[i] != NULL;
        if (!op.inputs.items[i]) op.inputs.items[i] = read_tensor(here, index);
    }

    tfl_apply(&op, here->lowering);

    for (uint32_t i = 0; i < reads.count; i++) {
        if (!op.updates.items[i]) continue;
        slot *place = slot_at(here, fb_signed_item(reads, i));
        if (place->variable) place->variable->latest = op.updates.items[i];
    }
    for (uint32_t i = 0; i < writes.count; i++) {
        int64_t index = fb_signed_item(writes, i);
        adopt_rank(here, op.outputs.items[i], fb_table_item(here->tensors, index));
        slot_at(here, index)->value = op.outputs.items[i];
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

int32_t tfl_builtin_of(tfl_import *import, fb_table operator, const char ** custom_name) {
    fb_vector codes = fb_tables(fb_root(&import->file), TFL_MODEL_CODES);
    fb_table code = fb_table_item(codes, (uint32_t)fb_int(operator, TFL_OPERATOR_CODE, 0));
    *custom_name = fb_text(code, TFL_CODE_CUSTOM);
    /* Old files have only the 8-bit field; new ones cap it at 127. */
    int32_t builtin = fb_int(code, TFL_CODE_BUILTIN, 0);
    int32_t old_builtin = fb_byte(code, TFL_CODE_OLD_BUILTIN, 0);
    return old_builtin > builtin ? old_builtin : builtin;
}

static void note_gap(const scope *here, int32_t builtin, const char *custom_name) {
    char name[128];
    if (builtin == TFL_CUSTOM)
        snprintf(name, sizeof name, "custom operator %s", custom_name);
    else if (builtin >= 0 && builtin < TFL_BUILTIN_COUNT)
        snprintf(name, sizeof name, "%s", builtin_names[builtin]);
    else
        snprintf(name, sizeof name, "built-in operator %d", builtin);
    file_note_gap(here->import->reading, name,
                  here->lowering ? here->graph->session->error.message : NULL);
}

static void visit_operator(scope *here) {
    nb_session *session = here->graph->session;
    const char *custom_name;
    int32_t builtin = tfl_builtin_of(here->import, here->table, &custom_name);
    here->lowering = find_lowering(builtin, custom_name);
    if (here->lowering && nb_attempt(session, lower_operator, here)) return;
    if (session->fatal) nb_unwind(session);
    note_gap(here, builtin, custom_name);
    /* The walk goes on with the file's shapes, so that the refusal can list everything. */
    fb_vector writes = fb_ints(here->table, TFL_OPERATOR_OUTPUTS);
    for (uint32_t i = 0; i < writes.count; i++)
        slot_at(here, fb_signed_item(writes, i))->is_lost = true;
}

nb_values tfl_lower_subgraph(tfl_import *import, nb_graph *graph, fb_table subgraph,
                             nb_values inputs) {
    nb_session *session = graph->session;
    scope here = {import, graph, fb_tables(subgraph, TFL_SUBGRAPH_TENSORS)};
    here.slots = nb_allocate(session, here.tensors.count, sizeof *here.slots);
    fb_vector parameters = fb_ints(subgraph, TFL_SUBGRAPH_INPUTS);
    if (parameters.count != inputs.count)
        nb_damaged(session, "a subgraph with %u inputs is given %u", parameters.count,
                   inputs.count);
    for (uint32_t i = 0; i < inputs.count; i++) {
        int64_t index = fb_signed_item(parameters, i);
        slot *place = slot_at(&here, index);
        place->value = tfl_relabel(graph, inputs.items[i],
                                   tfl_declare_tensor(graph, fb_table_item(here.tensors, index)));
    }

    if (++import->depth > MOST_DEPTH)
        nb_damaged(session, "its subgraphs call each other more than %d deep", MOST_DEPTH);
    fb_vector operators = fb_tables(subgraph, TFL_SUBGRAPH_OPERATORS);
    for (uint32_t i = 0; i < operators.count; i++) {
        here.table = fb_table_item(operators, i);
        visit_operator(&here);
    }
    import->depth--;

    fb_vector results = fb_ints(subgraph, TFL_SUBGRAPH_OUTPUTS);
    nb_values outputs = nb_new_values(graph, results.count);
    for (uint32_t i = 0; i < results.count; i++)
        outputs.items[i] = read_tensor(&here, fb_signed_item(results, i));
    return outputs;
}
