#include "runtime/builder/normalization.h"

#include "runtime/builder/numbers.h"
#include "runtime/builder/pooling.h"

nb_value *nb_along_axes(nb_graph *graph, nb_value *value, nb_value *axes, uint32_t rank) {
    uint32_t count = nb_rank(graph, value), placed = 0;
    const int32_t *listed = nb_read_ints(graph, axes, count, "the axes");
    int32_t sources[NN_MAX_RANK] = {0}, order[NN_MAX_RANK]; /* Each source + 1. */
    for (uint32_t i = 0; i < count; i++) {
        int32_t *source = &sources[nb_axis(graph, listed[i], rank)];
        if (*source) nb_refuse(graph->session, "it names axis %d twice", listed[i]);
        *source = (int32_t)i + 1;
    }
    for (uint32_t axis = 0; axis < rank; axis++)
        if (sources[axis]) order[placed++] = sources[axis] - 1;
    value = nb_transpose(graph, value, order);
    for (uint32_t axis = 0; axis < rank; axis++)
        if (!sources[axis]) value = nb_expand(graph, value, (int32_t)axis);
    return value;
}

/* FP32, unless the input is wider. */
static nb_value *widened(nb_graph *graph, nb_value *input) {
    if (!nn_type(input->tensor.type)->is_float)
        nb_refuse(graph->session, "it normalizes real numbers, not %s",
                  nn_type(input->tensor.type)->name);
    return input->tensor.type == NN_F64 ? input : nb_cast(graph, input, NN_F32);
}

/* A list along one axis of `like`, made to broadcast to it. */
static nb_value *along(nb_graph *graph, nb_value *list, const nb_value *like, int32_t axis) {
    if (!list) return NULL;
    uint32_t rank = nb_rank(graph, like),
             size = like->tensor.shape.dims[nb_axis(graph, axis, rank)];
    return nb_along_axes(graph, nb_refine(graph, list, (nn_shape){1, {size}}), NB_INTS(graph, axis),
                         rank);
}

static nb_value *combine(nb_graph *graph, int32_t code, nb_value *value, nb_value *other) {
    return other ? nb_arithmetic(graph, code, value, nb_cast(graph, other, value->tensor.type))
                 : value;
}

nb_value *nb_batch_normalization(nb_graph *graph, nb_value *input, nb_value *mean,
                                 nb_value *variance, nb_normalization options) {
    nb_value *x = widened(graph, input);
    int32_t axis = options.channel_axis;
    nb_value *epsilon = nb_number(graph, x, options.epsilon);
    nb_value *spread =
        combine(graph, ANEURALNETWORKS_ADD, epsilon, along(graph, variance, x, axis));
    nb_value *scale = options.scale ? along(graph, options.scale, x, axis) : nb_number(graph, x, 1);
    nb_value *gain = NB_ARITHMETIC(graph, DIV, nb_cast(graph, scale, x->tensor.type),
                                   NB_EMIT(graph, SQRT, x, spread));
    x = combine(graph, ANEURALNETWORKS_SUB, x, along(graph, mean, x, axis));
    x = combine(graph, ANEURALNETWORKS_MUL, x, gain);
    x = combine(graph, ANEURALNETWORKS_ADD, x, along(graph, options.bias, x, axis));
    return nb_cast(graph, x, input->tensor.type);
}

static nb_value *normalize(nb_graph *graph, int32_t code, nb_value *input, nb_value *axes,
                           nb_normalization options) {
    nb_value *factors[] = {options.scale, options.bias};
    int32_t type = input->tensor.type;
    bool is_uniform = type != NN_BF16;
    for (size_t i = 0; i < 2; i++) is_uniform &= !factors[i] || factors[i]->tensor.type == type;
    nb_value *x = is_uniform ? input : widened(graph, input);
    for (size_t i = 0; i < 2; i++)
        factors[i] = factors[i] ? nb_cast(graph, factors[i], x->tensor.type)
                                : nb_omitted(graph, x->tensor.type);
    nb_values operands =
        NB_VALUES(x, factors[0], factors[1], axes, nb_float(graph, options.epsilon));
    return nb_cast(graph, nb_emit(graph, code, x, operands), type);
}

nb_value *nb_layer_normalization(nb_graph *graph, nb_value *input, nb_value *axes,
                                 nb_normalization options) {
    return normalize(graph, NNAPID_LAYER_NORMALIZATION, input, axes, options);
}

nb_value *nb_rms_normalization(nb_graph *graph, nb_value *input, nb_value *axes,
                               nb_normalization options) {
    return normalize(graph, NNAPID_RMS_NORMALIZATION, input, axes, options);
}

nb_value *nb_instance_normalization(nb_graph *graph, nb_value *input, nb_normalization options) {
    uint32_t rank = nb_rank(graph, input), count = 0;
    int32_t channels = (int32_t)nb_axis(graph, options.channel_axis, rank), axes[NN_MAX_RANK];
    for (int32_t axis = 1; axis < (int32_t)rank; axis++)
        if (axis != channels) axes[count++] = axis;
    options.scale = along(graph, options.scale, input, channels);
    options.bias = along(graph, options.bias, input, channels);
    return nb_layer_normalization(graph, input, nb_int_list(graph, count, axes), options);
}

nb_value *nb_group_normalization(nb_graph *graph, nb_value *input, int32_t groups,
                                 nb_normalization options) {
    if (groups < 1) nb_refuse(graph->session, "it has %d groups", groups);
    nb_value *x = nb_move_axis(graph, input, options.channel_axis, 1);
    nb_value *count = NB_INTS(graph, groups);
    nb_value *grouped =
        nb_reshape_to(graph, x,
                      NB_JOIN(graph, nb_size_of(graph, x, 0), count,
                              NB_ARITHMETIC(graph, DIV, nb_size_of(graph, x, 1), count),
                              nb_span_of(graph, x, 2, nb_rank(graph, x))));
    nb_value *by_group = NB_INTS(graph, groups, -1, 1);
    if (options.scale) options.scale = nb_reshape_to(graph, options.scale, by_group);
    if (options.bias) options.bias = nb_reshape_to(graph, options.bias, by_group);
    grouped = nb_layer_normalization(graph, grouped, NB_INTS(graph, 2, 3), options);
    x = nb_refine(graph, nb_reshape_to(graph, grouped, nb_shape_of(graph, x)), x->tensor.shape);
    return nb_move_axis(graph, x, 1, options.channel_axis);
}

nb_value *nb_local_response_normalization(nb_graph *graph, nb_value *input,
                                          nb_local_response options) {
    if (options.size < 1) nb_refuse(graph->session, "its window has size %d", options.size);
    nb_value *x = widened(graph, input);
    nb_value *lines = nb_reshape_to(
        graph, NB_ARITHMETIC(graph, MUL, x, x),
        NB_JOIN(graph, nb_sizes_of(graph, x, 0, 2), nb_span_of(graph, x, 2, nb_rank(graph, x))));
    nb_pooling window = {{.padding_before = NB_INTS(graph, (options.size - 1) / 2),
                          .padding_after = NB_INTS(graph, options.size / 2)},
                         NB_INTS(graph, options.size)};
    nb_value *energy =
        nb_reshape_to(graph, nb_average_pool(graph, lines, window, true), nb_shape_of(graph, x));
    energy = NB_ARITHMETIC(graph, MUL, energy, nb_number(graph, x, options.alpha));
    energy = NB_ARITHMETIC(graph, ADD, energy, nb_number(graph, x, options.bias));
    nb_value *divisor = NB_EMIT(graph, POW, x, energy, nb_number(graph, x, options.beta));
    x = nb_refine(graph, NB_ARITHMETIC(graph, DIV, x, divisor), x->tensor.shape);
    return nb_cast(graph, x, input->tensor.type);
}
