#include "bindings/tflite/graph.h"

#include "runtime/ops/elements.h"

tfl_graph *tfl_new_graph(tfl_session *session) {
    tfl_graph *graph = tfl_allocate(session, 1, sizeof *graph);
    graph->session = session;
    return graph;
}

tfl_values tfl_new_values(tfl_graph *graph, uint32_t count) {
    return (tfl_values){tfl_allocate(graph->session, count, sizeof(tfl_value *)), count};
}

void tfl_append(tfl_graph *graph, tfl_values *list, tfl_value *value) {
    bool is_full = (list->count & (list->count - 1)) == 0;
    if (is_full) {
        tfl_values larger = tfl_new_values(graph, list->count ? 2 * list->count : 1);
        for (uint32_t i = 0; i < list->count; i++) larger.items[i] = list->items[i];
        list->items = larger.items;
    }
    list->items[list->count++] = value;
}

tfl_value *tfl_new_value(tfl_graph *graph, nn_tensor tensor) {
    return tfl_duplicate(graph->session, &(tfl_value){.tensor = tensor}, 1, sizeof(tfl_value));
}

tfl_value *tfl_of_type(tfl_graph *graph, int32_t type) {
    return tfl_new_value(graph, (nn_tensor){.type = type});
}

tfl_value *tfl_placeholder(tfl_graph *graph, const tfl_value *like) {
    if (like->imaginary || like->variable)
        tfl_refuse(graph->session, "a complex tensor or a variable crosses the edge of a graph");
    tfl_value *value = tfl_new_value(graph, like->tensor);
    value->tensor.data = NULL;
    value->tensor.omitted = false;
    value->dynamic = like->dynamic;
    value->int16_zero_point = like->int16_zero_point;
    return value;
}

tfl_value *tfl_new_constant(tfl_graph *graph, const tfl_value *like, nn_shape shape) {
    tfl_value *value = tfl_new_value(graph, like->tensor);
    value->tensor.shape = shape;
    value->tensor.data = tfl_allocate(graph->session, nn_tensor_bytes(&value->tensor), 1);
    return value;
}

static tfl_value *scalar(tfl_graph *graph, int32_t type, const void *data, size_t size) {
    void *copy = tfl_duplicate(graph->session, data, 1, size);
    return tfl_new_value(graph, (nn_tensor){.type = type, .data = copy});
}

tfl_value *tfl_int(tfl_graph *graph, int32_t number) {
    return scalar(graph, NN_SCALAR_I32, &number, sizeof number);
}

tfl_value *tfl_float(tfl_graph *graph, float number) {
    return scalar(graph, NN_SCALAR_F32, &number, sizeof number);
}

tfl_value *tfl_bool(tfl_graph *graph, bool truth) {
    return scalar(graph, NN_SCALAR_BOOL, &truth, sizeof truth);
}

tfl_value *tfl_omitted(tfl_graph *graph) {
    return tfl_new_value(graph, (nn_tensor){.type = NN_F32, .omitted = true});
}

tfl_value *tfl_int_list(tfl_graph *graph, uint32_t count, const int32_t *numbers) {
    void *copy = tfl_duplicate(graph->session, numbers, count, sizeof *numbers);
    return tfl_new_value(graph, (nn_tensor){.type = NN_I32, .shape = {1, {count}}, .data = copy});
}

tfl_value *tfl_number(tfl_graph *graph, const tfl_value *like, double number) {
    if (like->tensor.channels || !nn_type(like->tensor.type)->is_tensor)
        tfl_refuse(graph->session, "it cannot take a %s", nn_type(like->tensor.type)->name);
    tfl_value *value = tfl_new_constant(graph, like, (nn_shape){1, {1}});
    nn_store(&value->tensor, 0, number);
    return value;
}

static tfl_values keep(tfl_graph *graph, tfl_values list) {
    list.items = tfl_duplicate(graph->session, list.items, list.count, sizeof(tfl_value *));
    return list;
}

void tfl_add_node(tfl_graph *graph, int32_t code, tfl_values inputs, tfl_values outputs) {
    tfl_node *node = tfl_allocate(graph->session, 1, sizeof *node);
    *node = (tfl_node){code, keep(graph, inputs), keep(graph, outputs), graph->last};
    for (uint32_t i = 0; i < outputs.count; i++) outputs.items[i]->is_result = true;
    *(graph->last ? &graph->last->next : &graph->first) = node;
    graph->last = node;
}

tfl_values tfl_emit_many(tfl_graph *graph, int32_t code, tfl_values inputs, tfl_values like) {
    tfl_values outputs = tfl_new_values(graph, like.count);
    for (uint32_t i = 0; i < like.count; i++) {
        const nn_tensor *kind = &like.items[i]->tensor;
        outputs.items[i] = tfl_new_value(
            graph,
            (nn_tensor){.type = kind->type, .scale = kind->scale, .zero_point = kind->zero_point});
    }
    if (!tfl_evaluate(graph->session, &(tfl_node){code, inputs, outputs}))
        tfl_add_node(graph, code, inputs, outputs);
    for (uint32_t i = 0; i < like.count; i++) {
        tfl_value *output = outputs.items[i];
        if (output->dynamic || output->tensor.shape.rank ||
            !nn_type(output->tensor.type)->is_tensor)
            continue;
        if (output->tensor.data)
            output->tensor.shape = (nn_shape){1, {1}};
        else
            outputs.items[i] = TFL_EMIT(graph, RESHAPE, output, output, TFL_INTS(graph, 1));
    }
    return outputs;
}

tfl_value *tfl_emit(tfl_graph *graph, int32_t code, tfl_value *like, tfl_values inputs) {
    return tfl_emit_many(graph, code, inputs, TFL_VALUES(like)).items[0];
}
