/* Normalizations, with the forms that ONNX Runtime's optimizer fuses. */
#include "bindings/onnx/lowerings.h"
#include "runtime/builder/normalization.h"

static nb_normalization read_normalization(onnx_operator *op, nb_value *scale, nb_value *bias) {
    onnx_find_attribute(op, "stash_type"); /* Statistics are always FP32 or better. */
    return (nb_normalization){scale, bias, onnx_float(op, "epsilon", 1e-5F), .channel_axis = 1};
}

static nb_normalization read_channel_normalization(onnx_operator *op) {
    return read_normalization(op, onnx_input(op, 1), onnx_input(op, 2));
}

static nb_value *mean(nb_graph *graph, nb_value *x, nb_value *axes) {
    return nb_reduce(graph, ANEURALNETWORKS_MEAN, x, x, axes, true);
}

static nb_value *mean_square(nb_graph *graph, nb_value *x, nb_value *axes) {
    return mean(graph, onnx_multiply(graph, x, x), axes);
}

static nb_value *lower_batch(onnx_operator *op) {
    if (onnx_flag(op, "training_mode", false)) ONNX_REFUSE(op, "training is not supported");
    if (!onnx_flag(op, "spatial", true))
        ONNX_REFUSE(op, "statistics for each position are not supported");
    onnx_find_attribute(op, "momentum");
    return nb_batch_normalization(op->graph, onnx_input(op, 0), onnx_input(op, 3),
                                  onnx_input(op, 4), read_channel_normalization(op));
}

static nb_value *lower_instance(onnx_operator *op) {
    return nb_instance_normalization(op->graph, onnx_input(op, 0), read_channel_normalization(op));
}

static nb_value *lower_group(onnx_operator *op) {
    return nb_group_normalization(op->graph, onnx_input(op, 0), onnx_count(op, "num_groups"),
                                  read_channel_normalization(op));
}

static nb_value *trailing_axes(onnx_operator *op, nb_value *x) {
    int32_t axis = onnx_int(op, "axis", -1);
    if (axis == -1) return NB_INTS(op->graph, -1);
    uint32_t rank = nb_rank(op->graph, x);
    return onnx_axes_between(op->graph, nb_axis(op->graph, axis, rank), rank);
}

/* Sets the outputs from `first` on, if they are wanted: the mean unless `is_centered` is false, and
 * the reciprocal of the deviation. */
static void give_statistics(onnx_operator *op, nb_value *x, nb_value *axes, float epsilon,
                            bool is_centered) {
    nb_graph *graph = op->graph;
    if (!onnx_wants_output(op, 1) && !onnx_wants_output(op, 2)) return;
    x = nb_cast(graph, x, NN_F32);
    if (is_centered) {
        nb_value *center = mean(graph, x, axes);
        onnx_set_output(op, 1, center);
        x = onnx_subtract(graph, x, center);
    }
    onnx_set_output(
        op, 1 + is_centered,
        NB_EMIT(graph, RSQRT, x, onnx_plus(graph, mean_square(graph, x, axes), epsilon)));
}

static nb_value *lower_layer(onnx_operator *op) {
    nb_value *x = onnx_input(op, 0), *axes = trailing_axes(op, x);
    nb_normalization options =
        read_normalization(op, onnx_input(op, 1), onnx_optional_input(op, 2));
    give_statistics(op, x, axes, options.epsilon, true);
    return nb_layer_normalization(op->graph, x, axes, options);
}

static nb_value *lower_root_mean_square(onnx_operator *op) {
    nb_value *x = onnx_input(op, 0), *axes = trailing_axes(op, x), *scale = onnx_input(op, 1);
    nb_normalization options = read_normalization(op, scale, NULL);
    give_statistics(op, x, axes, options.epsilon, false);
    return nb_cast(op->graph, nb_rms_normalization(op->graph, x, axes, options),
                   scale->tensor.type);
}

static nb_value *lower_skip(onnx_operator *op) {
    nb_graph *graph = op->graph;
    bool is_centered = op->code == NNAPID_LAYER_NORMALIZATION;
    nb_value *sum = onnx_add(graph, onnx_input(op, 0), onnx_optional_input(op, 3 + is_centered));
    sum = onnx_add(graph, sum, onnx_input(op, 1));
    onnx_set_output(op, 3, sum);
    nb_normalization options = {onnx_input(op, 2), is_centered ? onnx_optional_input(op, 3) : NULL,
                                onnx_float(op, "epsilon", 1e-12F)};
    if (is_centered) give_statistics(op, sum, NB_INTS(graph, -1), options.epsilon, true);
    return (is_centered ? nb_layer_normalization
                        : nb_rms_normalization)(graph, sum, NB_INTS(graph, -1), options);
}

static nb_value *lower_mean_variance(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0), *axes = onnx_ints(op, "axes");
    if (!axes) axes = NB_INTS(graph, 0, 2, 3);
    if (nb_is_empty(axes)) axes = nb_count_up(graph, onnx_rank_of(graph, x));
    x = onnx_subtract(graph, x, mean(graph, x, axes));
    nb_value *deviation = NB_EMIT(graph, SQRT, x, mean_square(graph, x, axes));
    return onnx_divide(graph, x, onnx_plus(graph, deviation, onnx_float(op, "epsilon", 1e-9F)));
}

static nb_value *lower_norm(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0), *axis = NB_INTS(graph, onnx_int(op, "axis", -1));
    int32_t p = onnx_int(op, "p", 2);
    if (p != 1 && p != 2) ONNX_REFUSE(op, "its p is %d, but must be 1 or 2", p);
    nb_value *terms = p == 1 ? NB_EMIT(graph, ABS, x, x) : onnx_multiply(graph, x, x);
    nb_value *norm = nb_reduce(graph, ANEURALNETWORKS_REDUCE_SUM, x, terms, axis, true);
    if (p == 2) norm = NB_EMIT(graph, SQRT, x, norm);
    return onnx_divide(
        graph, x, nb_select(graph, ONNX_IS(graph, norm, EQUAL, 0), nb_number(graph, x, 1), norm));
}

static nb_value *lower_local_response(onnx_operator *op) {
    nb_local_response options = {onnx_count(op, "size"), onnx_float(op, "alpha", 1e-4F),
                                 onnx_float(op, "beta", 0.75F), onnx_float(op, "bias", 1)};
    return nb_local_response_normalization(op->graph, onnx_input(op, 0), options);
}

const onnx_lowering onnx_normalization_lowerings[] = {
    {"BatchNormalization", lower_batch},
    {"GroupNormalization", lower_group},
    {"InstanceNormalization", lower_instance},
    {"LRN", lower_local_response},
    {"LayerNormalization", lower_layer},
    {"LpNormalization", lower_norm, .flags = ONNX_WIDE},
    {"MeanVarianceNormalization", lower_mean_variance, .flags = ONNX_WIDE},
    {"RMSNormalization", lower_root_mean_square},
    {"SimplifiedLayerNormalization", lower_root_mean_square},
    {ONNX_MICROSOFT("SkipLayerNormalization"), lower_skip, NNAPID_LAYER_NORMALIZATION},
    {ONNX_MICROSOFT("SkipSimplifiedLayerNormalization"), lower_skip, NNAPID_RMS_NORMALIZATION},
    {0},
};
