#include "runtime/builder/convolution.h"

static nb_values operands_of(nb_graph *graph, nb_values tensors, const nb_convolution *options) {
    nb_values operands = {0};
    for (uint32_t i = 0; i < tensors.count; i++) nb_append(graph, &operands, tensors.items[i]);
    nb_append_window(graph, &operands, &options->window);
    nb_append(graph, &operands, nb_int(graph, options->output_axis));
    nb_append(graph, &operands, nb_int(graph, options->input_axis));
    nb_append(graph, &operands, nb_int(graph, options->groups));
    return operands;
}

static nb_values biased_operands(nb_graph *graph, nb_value *input, nb_value *filter,
                                 const nb_convolution *options) {
    int32_t type = nn_type(input->tensor.type)->is_float ? input->tensor.type : NN_I32;
    return operands_of(graph, NB_VALUES(input, filter, nb_optional(graph, options->bias, type)),
                       options);
}

nb_value *nb_convolve(nb_graph *graph, nb_value *input, nb_value *filter, nb_convolution options) {
    return nb_emit(graph, NNAPID_CONVOLUTION, options.like ? options.like : input,
                   biased_operands(graph, input, filter, &options));
}

nb_value *nb_convolve_transposed(nb_graph *graph, nb_value *input, nb_value *filter,
                                 nb_convolution options) {
    nb_values operands = biased_operands(graph, input, filter, &options);
    nb_append(graph, &operands, nb_optional(graph, options.output_padding, NN_I32));
    nb_append(graph, &operands, nb_optional(graph, options.output_sizes, NN_I32));
    return nb_emit(graph, NNAPID_TRANSPOSED_CONVOLUTION, options.like ? options.like : input,
                   operands);
}

nb_value *nb_convolve_integers(nb_graph *graph, nb_value *input, nb_value *filter,
                               nb_value *input_zero_point, nb_value *filter_zero_point,
                               nb_convolution options) {
    nb_values tensors =
        NB_VALUES(input, filter, nb_optional(graph, input_zero_point, input->tensor.type),
                  nb_optional(graph, filter_zero_point, filter->tensor.type));
    return nb_emit(graph, NNAPID_INTEGER_CONVOLUTION, nb_of_type(graph, NN_I32),
                   operands_of(graph, tensors, &options));
}
