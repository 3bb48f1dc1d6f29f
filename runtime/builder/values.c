/* Lists, descriptions and constants: the values that need no operation. */
#include "runtime/builder/graph.h"
#include "runtime/ops/elements.h"

nb_values nb_new_values(nb_graph *graph, uint32_t count) {
    return (nb_values){nb_allocate(graph->session, count, sizeof(nb_value *)), count};
}

void nb_append(nb_graph *graph, nb_values *list, nb_value *value) {
    bool is_full = (list->count & (list->count - 1)) == 0;
    if (is_full) {
        nb_values larger = nb_new_values(graph, list->count ? 2 * list->count : 1);
        for (uint32_t i = 0; i < list->count; i++) larger.items[i] = list->items[i];
        list->items = larger.items;
    }
    list->items[list->count++] = value;
}

nb_value *nb_stored_constant(nb_graph *graph, nn_tensor tensor, nn_keeper *keeper) {
    nn_error *error = &graph->session->error;
    if (nn_tensor_check_size(&tensor, error))
        nb_check(graph->session, nn_add_context(error, "a tensor is too large"));
    return nb_duplicate(graph->session, &(nb_value){tensor, keeper}, 1, sizeof(nb_value));
}

nb_value *nb_new_value(nb_graph *graph, nn_tensor tensor) {
    return nb_stored_constant(graph, tensor, NULL);
}

nb_value *nb_of_type(nb_graph *graph, int32_t type) {
    return nb_new_value(graph, (nn_tensor){.type = type});
}

nb_value *nb_new_constant(nb_graph *graph, const nb_value *like, nn_shape shape) {
    const nn_tensor *kind = &like->tensor;
    if (!nn_shape_is_known(&shape))
        nb_refuse(graph->session, "it needs a shape that is not known until the model runs");
    nb_value *value = nb_new_value(
        graph, (nn_tensor){kind->type, shape, kind->scale, kind->zero_point, kind->channels});
    size_t bytes = nn_tensor_bytes(&value->tensor);
    nb_charge(graph->session, 1, bytes);
    value->keeper = nb_hold(graph->session, nn_keeper_allocate(bytes, &value->tensor.data));
    return value;
}

nn_tensor nb_aligned(nb_graph *graph, const nb_value *constant) {
    nn_tensor tensor = constant->tensor;
    size_t size = nn_type(tensor.type)->size;
    if (size && (uintptr_t)tensor.data % size)
        tensor.data = nb_duplicate(graph->session, tensor.data, nn_element_count(&tensor), size);
    return tensor;
}

static nb_value *parameter(nb_graph *graph, int32_t type, const void *data, size_t size) {
    void *copy = nb_duplicate(graph->session, data, 1, size);
    return nb_new_value(graph, (nn_tensor){.type = type, .data = copy});
}

nb_value *nb_int(nb_graph *graph, int32_t number) {
    return parameter(graph, NN_SCALAR_I32, &number, sizeof number);
}

nb_value *nb_float(nb_graph *graph, float number) {
    return parameter(graph, NN_SCALAR_F32, &number, sizeof number);
}

nb_value *nb_bool(nb_graph *graph, bool truth) {
    return parameter(graph, NN_SCALAR_BOOL, &truth, sizeof truth);
}

nb_value *nb_omitted(nb_graph *graph, int32_t type) {
    nn_shape shape = {.unranked = nn_type(type)->is_tensor};
    return nb_new_value(graph, (nn_tensor){type, shape, .omitted = true});
}

nb_value *nb_int_list(nb_graph *graph, uint32_t count, const int32_t *numbers) {
    void *copy = nb_duplicate(graph->session, numbers, count, sizeof *numbers);
    return nb_new_value(graph, (nn_tensor){.type = NN_I32, .shape = {1, {count}}, .data = copy});
}

nb_value *nb_number(nb_graph *graph, const nb_value *like, double number) {
    if (like->tensor.channels || !nn_type(like->tensor.type)->is_tensor)
        nb_refuse(graph->session, "it cannot take a %s", nn_type(like->tensor.type)->name);
    nb_value *value = nb_new_constant(graph, like, (nn_shape){0});
    nn_store(&value->tensor, 0, number);
    return value;
}
