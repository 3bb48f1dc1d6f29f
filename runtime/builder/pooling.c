#include "runtime/builder/pooling.h"

static nb_values operands_of(nb_graph *graph, nb_value *input, const nb_pooling *options,
                             nb_value *last) {
    nb_values operands = {0};
    nb_append(graph, &operands, input);
    nb_append(graph, &operands, nb_optional(graph, options->sizes, NN_I32));
    nb_append_window(graph, &operands, &options->window);
    nb_append(graph, &operands, nb_int(graph, options->rounding));
    nb_append(graph, &operands, nb_optional(graph, options->output_sizes, NN_I32));
    nb_append(graph, &operands, last);
    return operands;
}

nb_value *nb_max_pool(nb_graph *graph, nb_value *input, nb_pooling options) {
    return nb_emit(graph, NNAPID_MAX_POOL, input,
                   operands_of(graph, input, &options, nb_bool(graph, false)));
}

nb_values nb_max_pool_with_indexes(nb_graph *graph, nb_value *input, nb_pooling options,
                                   bool reverses_axes) {
    return nb_emit_many(graph, NNAPID_MAX_POOL,
                        operands_of(graph, input, &options, nb_bool(graph, reverses_axes)),
                        NB_VALUES(input, nb_of_type(graph, NN_I64)));
}

nb_value *nb_average_pool(nb_graph *graph, nb_value *input, nb_pooling options,
                          bool counts_padding) {
    return nb_emit(graph, NNAPID_AVERAGE_POOL, input,
                   operands_of(graph, input, &options, nb_bool(graph, counts_padding)));
}

nb_value *nb_norm_pool(nb_graph *graph, nb_value *input, nb_pooling options, float p) {
    return nb_emit(graph, NNAPID_NORM_POOL, input,
                   operands_of(graph, input, &options, nb_float(graph, p)));
}
