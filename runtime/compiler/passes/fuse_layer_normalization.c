/* Finds layer normalization, which converters spell out in up to ten operations, and makes it one.
 *
 * Patterns are matched from their result backwards, and only the last node is replaced. So an
 * intermediate value that has other readers is still computed. */
#include "runtime/compiler/lowering.h"
#include "runtime/compiler/passes/passes.h"
#include "runtime/compiler/steps/layer_normalization.h"
#include "runtime/ops/reduction.h"

/* What has been recognized so far. A rule that fails may leave it half filled, so alternatives are
 * tried on copies. */
typedef struct match {
    nn_graph *graph;
    nn_value *input, *gain;
    nn_layer_normalization layer;
} match;

typedef bool rule(match *found, nn_value *value);

/* The operands of the value's producer, if it is that operation and has no fused activation. */
static nn_value **operands_of(const nn_value *value, int32_t code) {
    if (!nn_node_is(value->producer, code)) return NULL;
    const nn_value *activation = nn_node_input(value->producer, "activation");
    return activation && nn_load_raw(&activation->tensor, 0) != 0 ? NULL : value->producer->inputs;
}

/* Whether the value is `first` combined with `second`, which may swap if the operation allows. */
static bool is_pair(match *found, const nn_value *value, int32_t code, rule *first, rule *second) {
    nn_value **operands = operands_of(value, code);
    int orders = code == ANEURALNETWORKS_SUB || code == ANEURALNETWORKS_DIV ? 1 : 2;
    for (int order = 0; operands && order < orders; order++) {
        match attempt = *found;
        if (!first(&attempt, operands[order]) || !second(&attempt, operands[!order])) continue;
        *found = attempt;
        return true;
    }
    return false;
}

static bool is_function(match *found, const nn_value *value, int32_t code, rule *argument) {
    nn_value **operands = operands_of(value, code);
    return operands && argument(found, operands[0]);
}

static bool is_row_mean(match *found, const nn_value *value, rule *terms) {
    if (!nn_node_is(value->producer, ANEURALNETWORKS_MEAN)) return false;
    nn_call call = nn_node_call(found->graph, value->producer);
    nn_reduction mean;
    nn_graph_require(found->graph, nn_read_reduction(&call, &mean));
    uint32_t rank = mean.input->shape.rank;
    return rank && rank == value->tensor.shape.rank && mean.axes == 1U << (rank - 1) &&
           terms(found, value->producer->inputs[0]);
}

static bool is_input(match *found, nn_value *value) {
    if (!found->input) found->input = value;
    return found->input == value;
}

static bool is_constant_row(const nn_value *value) {
    const nn_shape *shape = &value->tensor.shape;
    return nn_is_constant(value) && (!shape->rank || nn_shape_span(shape, 0, shape->rank - 1) == 1);
}

static bool is_gamma(match *found, nn_value *value) {
    found->layer.gamma = value;
    return is_constant_row(value);
}

static bool is_beta(match *found, nn_value *value) {
    found->layer.beta = value;
    return is_constant_row(value);
}

static bool is_epsilon(match *found, nn_value *value) {
    if (!nn_is_constant(value) || nn_element_count(&value->tensor) != 1) return false;
    found->layer.epsilon = (float)nn_load(&value->tensor, 0);
    return true;
}

static bool is_mean(match *found, nn_value *value) {
    return is_row_mean(found, value, is_input);
}

static bool is_centered(match *found, nn_value *value) {
    return is_pair(found, value, ANEURALNETWORKS_SUB, is_input, is_mean);
}

static bool is_squared_deviation(match *found, nn_value *value) {
    return is_pair(found, value, NNAPID_SQUARED_DIFFERENCE, is_input, is_mean) ||
           is_pair(found, value, ANEURALNETWORKS_MUL, is_centered, is_centered);
}

static bool is_variance(match *found, nn_value *value) {
    return is_row_mean(found, value, is_squared_deviation);
}

static bool is_padded_variance(match *found, nn_value *value) {
    return is_pair(found, value, ANEURALNETWORKS_ADD, is_variance, is_epsilon);
}

static bool is_deviation(match *found, nn_value *value) {
    return is_function(found, value, ANEURALNETWORKS_SQRT, is_padded_variance);
}

static bool is_inverse_deviation(match *found, nn_value *value) {
    return is_function(found, value, ANEURALNETWORKS_RSQRT, is_padded_variance);
}

/* Both uses of a gain must be of one value, or they could differ in gamma or epsilon. */
static bool is_gain(match *found, nn_value *value) {
    if (found->gain) return found->gain == value;
    found->gain = value;
    return is_inverse_deviation(found, value) ||
           is_pair(found, value, ANEURALNETWORKS_MUL, is_inverse_deviation, is_gamma);
}

static bool is_standardized(match *found, nn_value *value) {
    return is_pair(found, value, ANEURALNETWORKS_MUL, is_centered, is_inverse_deviation) ||
           is_pair(found, value, ANEURALNETWORKS_DIV, is_centered, is_deviation);
}

static bool is_scaled(match *found, nn_value *value) {
    return is_pair(found, value, ANEURALNETWORKS_MUL, is_standardized, is_gamma) ||
           is_pair(found, value, ANEURALNETWORKS_MUL, is_centered, is_gain) ||
           is_standardized(found, value);
}

/* TensorFlow's order is input * gain + (beta - mean * gain). */
static bool is_gained_input(match *found, nn_value *value) {
    return is_pair(found, value, ANEURALNETWORKS_MUL, is_input, is_gain);
}

static bool is_gained_mean(match *found, nn_value *value) {
    return is_pair(found, value, ANEURALNETWORKS_MUL, is_mean, is_gain);
}

static bool is_shift(match *found, nn_value *value) {
    return is_pair(found, value, ANEURALNETWORKS_SUB, is_beta, is_gained_mean);
}

static bool is_normalized(match *found, nn_value *value) {
    return is_pair(found, value, ANEURALNETWORKS_ADD, is_gained_input, is_shift) ||
           is_pair(found, value, ANEURALNETWORKS_ADD, is_scaled, is_beta) ||
           is_scaled(found, value);
}

void nn_fuse_layer_normalization(nn_graph *graph) {
    for (nn_node *node = graph->last; node; node = node->previous) {
        nn_value *output = node->outputs[0];
        match found = {graph};
        if ((output->tensor.type != NN_F32 && output->tensor.type != NN_F16) ||
            !is_normalized(&found, output) || nn_has_empty_tensor(node) ||
            !nn_shape_equal(&found.input->tensor.shape, &output->tensor.shape))
            continue;
        nn_layer_normalization *layer = nn_graph_allocate(graph, 1, sizeof *layer);
        *layer = found.layer;
        nn_graph_add_fused(graph, node, "LAYER_NORMALIZATION",
                           (nn_fusion){NN_FUSED_NORMALIZATION, .normalization = layer},
                           &found.input, 1, &output, 1);
        nn_graph_remove(graph, node);
    }
}
