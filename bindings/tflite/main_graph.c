#include "bindings/tflite/main_graph.h"

#include "bindings/tflite/tensors.h"

static tfl_ports new_ports(tfl_session *session, uint32_t capacity) {
    return (tfl_ports){tfl_allocate(session, capacity, sizeof(tfl_port))};
}

static void describe(tfl_ports *list, const char *name, const tfl_value *value,
                     bool may_be_scalar) {
    const nn_tensor *tensor = &value->tensor;
    tfl_port *added = &list->items[list->count++];
    added->shape = tensor->shape;
    if (may_be_scalar && nn_shape_equal(&added->shape, &(nn_shape){1, {1}})) added->shape.rank = 0;
    added->tensor =
        (nnapid_tflite_tensor){name,
                               {tensor->type, added->shape.rank, added->shape.dims, tensor->scale,
                                tensor->zero_point + value->int16_zero_point},
                               value->dynamic ? 0 : nn_tensor_bytes(tensor)};
}

static fb_table end_tensor(fb_table subgraph, int field, uint32_t position) {
    int64_t index = fb_signed_item(fb_ints(subgraph, field), position);
    return fb_table_item(fb_tables(subgraph, TFL_SUBGRAPH_TENSORS), (size_t)index);
}

static tfl_ports describe_ends(tfl_session *session, fb_table subgraph, int field,
                               tfl_values values) {
    tfl_ports list = new_ports(session, values.count);
    for (uint32_t i = 0; i < values.count; i++) {
        fb_table tensor = end_tensor(subgraph, field, i);
        describe(&list, fb_text(tensor, TFL_TENSOR_NAME), values.items[i],
                 !fb_ints(tensor, TFL_TENSOR_SHAPE).count && !values.items[i]->is_vector);
    }
    return list;
}

static bool has_open_batch(fb_table tensor) {
    fb_vector signature = fb_ints(tensor, TFL_TENSOR_SIGNATURE);
    return signature.count && fb_signed_item(signature, 0) < 0;
}

static void resize_input(tfl_import *import, uint32_t index, nn_shape *shape,
                         const ANeuralNetworksOperandType *wanted) {
    if (!wanted->dimensionCount) return;
    if (wanted->dimensionCount != shape->rank || !wanted->dimensions)
        tfl_refuse(&import->session, "input %u needs %u dimensions, not %u", index, shape->rank,
                   wanted->dimensions ? wanted->dimensionCount : 0);
    if (!index && shape->rank > 1 && wanted->dimensions[0] != shape->dims[0])
        import->batch_size = wanted->dimensions[0];
    for (uint32_t axis = 0; axis < shape->rank; axis++) {
        shape->dims[axis] = wanted->dimensions[axis];
        if (!shape->dims[axis])
            tfl_refuse(&import->session, "input %u cannot have a size of 0", index);
    }
}

/* The batch goes to the inputs whose first size the file leaves open. If it leaves none open, it
 * goes to all but the lists and scalars. */
static void declare_inputs(tfl_import *import, fb_table subgraph, nnapid_tflite_sizes sizes) {
    tfl_graph *graph = import->main;
    uint32_t count = fb_ints(subgraph, TFL_SUBGRAPH_INPUTS).count;
    if (sizes.shape_count > count)
        tfl_refuse(graph->session, "there are %u shapes for %u inputs", sizes.shape_count, count);
    import->batch_size = sizes.batch_size;
    import->is_resized = sizes.batch_size || sizes.shape_count;
    bool any_open = false;
    for (uint32_t i = 0; i < count; i++)
        any_open |= has_open_batch(end_tensor(subgraph, TFL_SUBGRAPH_INPUTS, i));
    for (uint32_t i = 0; i < count; i++) {
        fb_table tensor = end_tensor(subgraph, TFL_SUBGRAPH_INPUTS, i);
        tfl_value *input = tfl_placeholder(graph, tfl_declare_tensor(graph, tensor));
        nn_shape *shape = &input->tensor.shape;
        if (sizes.batch_size && (any_open ? has_open_batch(tensor) : shape->rank > 1))
            shape->dims[0] = sizes.batch_size;
        if (i < sizes.shape_count) resize_input(import, i, shape, &sizes.shapes[i]);
        tfl_check_size(graph, input);
        tfl_append(graph, &graph->inputs, input);
    }
}

static tfl_ports connect_states(tfl_import *import) {
    tfl_graph *graph = import->main;
    tfl_values results = graph->outputs;
    graph->outputs = (tfl_values){0};
    for (uint32_t i = 0; i < results.count; i++)
        tfl_append(graph, &graph->outputs, results.items[i]);
    uint32_t count = 0;
    for (const tfl_variable *state = import->variables; state; state = state->next) count++;
    tfl_ports states = new_ports(graph->session, count);
    for (const tfl_variable *state = import->variables; state; state = state->next) {
        if (!state->input) continue;
        describe(&states, state->name, state->input, false);
        tfl_append(graph, &graph->inputs, state->input);
        tfl_append(graph, &graph->outputs,
                   tfl_reshape(graph, tfl_convert(graph, state->current, state->input),
                               state->input->tensor.shape));
    }
    return states;
}

tfl_ends tfl_lower_main_graph(tfl_import *import, nnapid_tflite_sizes sizes) {
    tfl_session *session = &import->session;
    int32_t version = fb_int(fb_root(&import->file), TFL_MODEL_VERSION, 0);
    if (version != TFL_SCHEMA_VERSION)
        tfl_refuse(session, "the model has format version %d, not %d", version, TFL_SCHEMA_VERSION);

    fb_table subgraph = tfl_subgraph(import, 0);
    tfl_graph *graph = import->main = tfl_new_graph(session);
    declare_inputs(import, subgraph, sizes);
    graph->outputs = tfl_lower_subgraph(import, graph, subgraph, graph->inputs);
    if (import->gaps) tfl_refuse(session, "the model cannot run");

    tfl_ends ends;
    ends.inputs = describe_ends(session, subgraph, TFL_SUBGRAPH_INPUTS, graph->inputs);
    ends.outputs = describe_ends(session, subgraph, TFL_SUBGRAPH_OUTPUTS, graph->outputs);
    ends.states = connect_states(import);
    return ends;
}
