#include "runtime/builder/window.h"

void nb_append_window(nb_graph *graph, nb_values *operands, const nb_window *window) {
    nb_value *lists[] = {window->strides, window->dilations, window->padding_before,
                         window->padding_after};
    nb_append(graph, operands, nb_bool(graph, window->channels_first));
    for (size_t i = 0; i < NN_COUNT(lists); i++)
        nb_append(graph, operands, nb_optional(graph, lists[i], NN_I32));
    nb_append(graph, operands, nb_int(graph, window->padding));
}
