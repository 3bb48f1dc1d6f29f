/* Activations, gated ones too, and the softmax family. */
#include <float.h>
#include <string.h>

#include "bindings/onnx/lowerings.h"

static nb_value *leaky_relu(nb_graph *graph, nb_value *x, float alpha) {
    return NB_EXTENSION(graph, LEAKY_RELU, x, x, nb_float(graph, alpha));
}

static nb_value *hard_sigmoid(nb_graph *graph, nb_value *x, float alpha, float beta) {
    return NB_EXTENSION(graph, HARD_SIGMOID, x, x, nb_float(graph, alpha), nb_float(graph, beta));
}

static nb_value *gelu(nb_graph *graph, nb_value *x, bool is_approximate) {
    return NB_EXTENSION(graph, GELU, x, x, nb_bool(graph, is_approximate));
}

static nb_value *swish(nb_graph *graph, nb_value *x, float alpha) {
    return onnx_multiply(graph, x, NB_EMIT(graph, LOGISTIC, x, onnx_times(graph, x, alpha)));
}

static nb_value *lower_elu(onnx_operator *op) {
    return nb_elu(op->graph, onnx_input(op, 0), onnx_float(op, "alpha", 1));
}

static nb_value *lower_selu(onnx_operator *op) {
    nb_value *y = nb_elu(op->graph, onnx_input(op, 0), onnx_float(op, "alpha", 1.67326319F));
    return onnx_times(op->graph, y, onnx_float(op, "gamma", 1.05070102F));
}

static nb_value *lower_celu(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0);
    float alpha = onnx_float(op, "alpha", 1);
    if (alpha > 0) return onnx_times(graph, nb_elu(graph, onnx_over(graph, x, alpha), 1), alpha);
    nb_value *curve = onnx_plus(graph, NB_EMIT(graph, EXP, x, onnx_over(graph, x, alpha)), -1);
    return nb_select(graph, ONNX_IS(graph, x, GREATER, 0), x, onnx_times(graph, curve, alpha));
}

static nb_value *lower_leaky_relu(onnx_operator *op) {
    return leaky_relu(op->graph, onnx_input(op, 0), onnx_float(op, "alpha", 0.01F));
}

static nb_value *lower_hard_sigmoid(onnx_operator *op) {
    return hard_sigmoid(op->graph, onnx_input(op, 0), onnx_float(op, "alpha", 0.2F),
                        onnx_float(op, "beta", 0.5F));
}

static nb_value *lower_thresholded_relu(onnx_operator *op) {
    nb_value *x = onnx_input(op, 0);
    return nb_select(op->graph, ONNX_IS(op->graph, x, GREATER, onnx_float(op, "alpha", 1)), x,
                     nb_number(op->graph, x, 0));
}

static nb_value *lower_shrink(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *input = onnx_input(op, 0);
    nb_value *x = onnx_is_real(input) ? input : nb_cast(graph, input, NN_F64);
    float bias = onnx_float(op, "bias", 0), bound = onnx_float(op, "lambd", 0.5F);
    nb_value *upper = nb_select(graph, ONNX_IS(graph, x, GREATER, bound),
                                onnx_plus(graph, x, -bias), nb_number(graph, x, 0));
    nb_value *y =
        nb_select(graph, ONNX_IS(graph, x, LESS, -bound), onnx_plus(graph, x, bias), upper);
    return nb_cast(graph, y, input->tensor.type);
}

static nb_value *lower_mish(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0);
    return onnx_multiply(graph, x, NB_EMIT(graph, TANH, x, NB_EXTENSION(graph, SOFTPLUS, x, x)));
}

static nb_value *lower_gelu(onnx_operator *op) {
    return gelu(op->graph, onnx_input(op, 0), ONNX_CHOICE(op, "approximate", "none", "tanh"));
}

/* op->code tells whether it is the approximation. */
static nb_value *lower_biased_gelu(onnx_operator *op) {
    return gelu(op->graph, onnx_add(op->graph, onnx_input(op, 0), onnx_optional_input(op, 1)),
                op->code);
}

static nb_value *lower_swish(onnx_operator *op) {
    return swish(op->graph, onnx_input(op, 0), onnx_float(op, "alpha", 1));
}

static nb_value *lower_quick_gelu(onnx_operator *op) {
    return swish(op->graph, onnx_input(op, 0), onnx_float(op, "alpha", 1.702F));
}

static nb_value *lower_gated_gelu(onnx_operator *op) {
    return onnx_multiply(op->graph, lower_gelu(op), onnx_input(op, 1));
}

static nb_value *lower_gated_swish(onnx_operator *op) {
    return onnx_multiply(op->graph, lower_swish(op), onnx_input(op, 1));
}

static nb_value *clip_bound(onnx_operator *op, uint32_t index, const char *name, float otherwise) {
    nb_value *x = onnx_input(op, 0);
    if (op->version < 11) return nb_number(op->graph, x, onnx_float(op, name, otherwise));
    nb_value *bound = onnx_optional_scalar(op, index);
    return bound ? bound : nb_omitted(op->graph, x->tensor.type);
}

static nb_value *lower_clip(onnx_operator *op) {
    nb_value *x = onnx_input(op, 0);
    return NB_EXTENSION(op->graph, CLAMP, x, x, clip_bound(op, 1, "min", -FLT_MAX),
                        clip_bound(op, 2, "max", FLT_MAX));
}

nb_value *onnx_fused_activation(onnx_operator *op, nb_value *x, nb_value *parameters) {
    static const struct {
        const char *name;
        int32_t code;
        uint32_t parameter_count;
    } kinds[] = {
        {"Relu", ANEURALNETWORKS_RELU},          {"Tanh", ANEURALNETWORKS_TANH},
        {"Sigmoid", ANEURALNETWORKS_LOGISTIC},   {"HardSwish", ANEURALNETWORKS_HARD_SWISH},
        {"Softplus", NNAPID_SOFTPLUS},           {"Softsign", NNAPID_SOFTSIGN},
        {"Elu", ANEURALNETWORKS_ELU, 1},         {"LeakyRelu", NNAPID_LEAKY_RELU, 1},
        {"HardSigmoid", NNAPID_HARD_SIGMOID, 2}, {"Clip", NNAPID_CLAMP, 2},
    };
    nb_graph *graph = op->graph;
    const char *name = onnx_string(op, "activation", "");
    if (!*name) return x;
    for (size_t i = 0; i < NN_COUNT(kinds); i++) {
        if (strcmp(name, kinds[i].name) != 0) continue;
        if (kinds[i].parameter_count && !parameters)
            ONNX_REFUSE(op, "its %s lacks parameters", name);
        if (kinds[i].code == ANEURALNETWORKS_ELU)
            return nb_elu(graph, x, (float)nb_read_number(graph, parameters, "Elu's alpha"));
        nb_values operands = {0};
        nb_append(graph, &operands, x);
        for (uint32_t j = 0; j < kinds[i].parameter_count; j++) {
            nb_value *number = onnx_pick(graph, parameters, 0, (int32_t)j);
            nb_append(graph, &operands,
                      kinds[i].code == NNAPID_CLAMP ? nb_cast(graph, number, x->tensor.type)
                                                    : nb_as_parameter(graph, number));
        }
        return nb_emit(graph, kinds[i].code, x, operands);
    }
    ONNX_REFUSE(op, "the activation \"%s\" is not supported", name);
}

static nb_value *along_axis(nb_graph *graph, int32_t code, nb_value *x, int32_t axis) {
    if (code) return onnx_softmax(graph, code, x, axis);
    uint32_t rank = nb_rank(graph, x), index = nb_axis(graph, axis, rank);
    nb_value *best = NB_EMIT(graph, ARGMAX, nb_of_type(graph, NN_I32), x, nb_int(graph, axis));
    best = rank == 1 ? best : nb_expand(graph, best, (int32_t)index);
    nb_value *places = onnx_positions(graph, nb_size_of(graph, x, axis), index, rank);
    return nb_cast(graph, NB_COMPARE(graph, EQUAL, places, best), x->tensor.type);
}

nb_value *onnx_normalize_scores(nb_graph *graph, int32_t code, nb_value *x, int32_t axis,
                                int32_t version) {
    if (version >= 13 || axis == -1) return along_axis(graph, code, x, axis);
    /* Older sets take all the axes from this one on together. */
    uint32_t rank = nb_rank(graph, x), first = nb_axis(graph, axis, rank);
    if (first + 1 == rank) return along_axis(graph, code, x, axis);
    nb_value *rows =
        ONNX_RESHAPE(graph, x, nb_span_of(graph, x, 0, first), nb_span_of(graph, x, first, rank));
    return nb_refine(graph,
                     nb_reshape_to(graph, along_axis(graph, code, rows, 1), nb_shape_of(graph, x)),
                     x->tensor.shape);
}

static nb_value *lower_softmax(onnx_operator *op) {
    int32_t axis = onnx_int(op, "axis", op->version < 13 ? 1 : -1);
    return onnx_normalize_scores(op->graph, op->code, onnx_input(op, 0), axis, op->version);
}

const onnx_lowering onnx_activation_lowerings[] = {
    {"Celu", lower_celu, .flags = ONNX_WIDE},
    {"Clip", lower_clip},
    {"Elu", lower_elu, .flags = ONNX_WIDE},
    {"GeGLU", lower_gated_gelu, .flags = ONNX_WIDE},
    {"Gelu", lower_gelu},
    {"HardSigmoid", lower_hard_sigmoid},
    {"HardSwish", onnx_lower_unary, ANEURALNETWORKS_HARD_SWISH},
    {"Hardmax", lower_softmax},
    {"LeakyRelu", lower_leaky_relu},
    {"LogSoftmax", lower_softmax, ANEURALNETWORKS_LOG_SOFTMAX, ONNX_WIDE},
    {"Mish", lower_mish, .flags = ONNX_WIDE},
    {"PRelu", onnx_lower_binary, ANEURALNETWORKS_PRELU},
    {"Relu", onnx_lower_unary, ANEURALNETWORKS_RELU},
    {"Selu", lower_selu, .flags = ONNX_WIDE},
    {"Shrink", lower_shrink, .flags = ONNX_WIDE},
    {"Sigmoid", onnx_lower_unary, ANEURALNETWORKS_LOGISTIC},
    {"Softmax", lower_softmax, ANEURALNETWORKS_SOFTMAX, ONNX_WIDE},
    {"Softplus", onnx_lower_unary, NNAPID_SOFTPLUS},
    {"Softsign", onnx_lower_unary, NNAPID_SOFTSIGN},
    {"SwiGLU", lower_gated_swish, .flags = ONNX_WIDE},
    {"Swish", lower_swish, .flags = ONNX_WIDE},
    {"Tanh", onnx_lower_unary, ANEURALNETWORKS_TANH},
    {"ThresholdedRelu", lower_thresholded_relu, .flags = ONNX_WIDE},
    {ONNX_MICROSOFT("BiasGelu"), lower_biased_gelu, false, ONNX_WIDE},
    {ONNX_MICROSOFT("FastGelu"), lower_biased_gelu, true, ONNX_WIDE},
    {ONNX_MICROSOFT("Gelu"), lower_biased_gelu, false},
    {ONNX_MICROSOFT("QuickGelu"), lower_quick_gelu, .flags = ONNX_WIDE},
    {0},
};
