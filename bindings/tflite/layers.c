#include "bindings/tflite/layers.h"

#include "bindings/tflite/schema.h"
#include "runtime/ops/elements.h"

static bool is_fusable(int32_t activation) {
    return activation >= TFL_FUSED_NONE && activation <= TFL_FUSED_RELU6;
}

int32_t tfl_clamping_part(int32_t activation) {
    return is_fusable(activation) ? activation : TFL_FUSED_NONE;
}

nb_value *tfl_fuse_code(nb_graph *graph, int32_t activation) {
    return nb_int(graph, tfl_clamping_part(activation));
}

nb_value *tfl_after_fusing(nb_graph *graph, nb_value *value, int32_t activation) {
    if (is_fusable(activation)) return value;
    if (nb_is_quantized(value)) nb_refuse(graph->session, "its activation needs real numbers");
    return tfl_activate(graph, value, activation);
}

nb_value *tfl_clamp(nb_graph *graph, nb_value *value, double lowest, double highest) {
    return NB_EXTENSION(graph, CLAMP, value, value, nb_number(graph, value, lowest),
                        nb_number(graph, value, highest));
}

nb_value *tfl_activate(nb_graph *graph, nb_value *value, int32_t activation) {
    if (activation == TFL_FUSED_NONE) return value;
    if (is_fusable(activation) && nn_type(value->tensor.type)->is_integer) {
        nn_range range = nn_activation_range(activation);
        return tfl_clamp(graph, value, range.lowest, range.highest);
    }
    switch (activation) {
    case TFL_FUSED_RELU: return NB_EMIT(graph, RELU, value, value);
    case TFL_FUSED_RELU1: return NB_EMIT(graph, RELU1, value, value);
    case TFL_FUSED_RELU6: return NB_EMIT(graph, RELU6, value, value);
    case TFL_FUSED_TANH: return NB_EMIT(graph, TANH, value, value);
    default: nb_refuse(graph->session, "fused activation %d is not supported", activation);
    }
}

nb_value *tfl_fit_bias(nb_graph *graph, nb_value *bias, const nb_value *input,
                       const nb_value *filter) {
    if (!bias) return nb_omitted(graph, nb_is_quantized(input) ? NN_I32 : input->tensor.type);
    if (bias->tensor.data && bias->tensor.type == NN_I32) {
        /* The scale that NNAPI wants declared, so that any driver can be given the layer. */
        nn_tensor scaled = bias->tensor;
        scaled.scale = input->tensor.scale * filter->tensor.scale;
        bias = nb_stored_constant(graph, scaled, bias->keeper);
    }
    if (bias->tensor.shape.rank == 1) return bias;
    uint32_t count =
        nb_is_known(bias) ? (uint32_t)nn_element_count(&bias->tensor) : NN_UNKNOWN_SIZE;
    return nb_reshape(graph, bias, (nn_shape){1, {count}});
}

nb_value *tfl_dense(nb_graph *graph, nb_value *like, nb_value *input, nb_value *weights,
                    nb_value *bias, int32_t activation) {
    uint32_t rank = input->tensor.shape.rank;
    if (rank < 2 || rank > 4)
        input = nb_reshape_to(graph, input,
                              NB_JOIN(graph, NB_INTS(graph, -1), nb_size_of(graph, weights, 1)));
    nb_value *output =
        NB_EMIT(graph, FULLY_CONNECTED, like, input, weights,
                tfl_fit_bias(graph, bias, input, weights), tfl_fuse_code(graph, activation));
    return tfl_after_fusing(graph, output, activation);
}

nb_value *tfl_with_rows_of(nb_graph *graph, nb_value *matrix, nb_value *input, nb_value *weights) {
    uint32_t last = nb_axis(graph, -1, nb_rank(graph, input));
    nn_shape shape = input->tensor.shape;
    shape.dims[last] = weights->tensor.shape.dims[0];
    if (nb_is_known(input) && nb_is_known(weights)) return nb_reshape(graph, matrix, shape);
    nb_value *sizes =
        NB_JOIN(graph, nb_sizes_of(graph, input, 0, last), nb_size_of(graph, weights, 0));
    return nb_refine(graph, nb_reshape_to(graph, matrix, sizes), shape);
}
