/* Finds layer and RMS normalization, which converters spell out in up to ten operations.
 *
 * Patterns are matched from their result backwards, and only the last node is replaced. So an
 * intermediate value that has other readers is still computed. */
#include "runtime/compiler/lowering.h"
#include "runtime/compiler/passes/passes.h"
#include "runtime/compiler/rewrite.h"
#include "runtime/ops/reduction.h"

/* What has been recognized so far. A rule that fails may leave it half filled, so alternatives are
 * tried on copies. */
typedef struct match {
    nn_graph *graph;
    bool centers;
    nn_value *input, *gain, *gamma, *beta;
    uint32_t axes; /* A bit for each that the means run over. */
    double epsilon;
} match;

typedef bool rule(match *found, nn_value *value);

/* Whether the value is `first` combined with `second`, which may swap if the operation allows. */
static bool is_pair(match *found, const nn_value *value, int32_t code, rule *first, rule *second) {
    nn_value **operands = nn_operands_of(value, code);
    int orders =
        code == ANEURALNETWORKS_SUB || code == ANEURALNETWORKS_DIV || code == ANEURALNETWORKS_POW
            ? 1
            : 2;
    for (int order = 0; operands && order < orders; order++) {
        match attempt = *found;
        if (!first(&attempt, operands[order]) || !second(&attempt, operands[!order])) continue;
        *found = attempt;
        return true;
    }
    return false;
}

static bool is_function(match *found, const nn_value *value, int32_t code, rule *argument) {
    nn_value **operands = nn_operands_of(value, code);
    return operands && argument(found, operands[0]);
}

static bool is_mean_of(match *found, const nn_value *value, rule *terms) {
    if (!nn_node_is(value->producer, ANEURALNETWORKS_MEAN)) return false;
    nn_call call = nn_node_glance(found->graph, value->producer);
    nn_reduction mean;
    nn_graph_require(found->graph, nn_read_reduction(&call, &mean));
    if (!found->axes) found->axes = mean.axes;
    return mean.axes && mean.axes == found->axes &&
           mean.input->shape.rank == value->tensor.shape.rank &&
           terms(found, value->producer->inputs[0]);
}

static bool is_input(match *found, nn_value *value) {
    if (!found->input) found->input = value;
    return found->input == value;
}

static bool is_gamma(match *found, nn_value *value) {
    found->gamma = value;
    return nn_is_constant(value);
}

static bool is_beta(match *found, nn_value *value) {
    found->beta = value;
    return nn_is_constant(value);
}

static bool is_epsilon(match *found, nn_value *value) {
    return nn_is_number(value, &found->epsilon);
}

static bool is_exactly(const nn_value *value, double wanted) {
    double number;
    return nn_is_number(value, &number) && number == wanted;
}

static bool is_one(match *found, nn_value *value) {
    (void)found;
    return is_exactly(value, 1);
}

static bool is_two(match *found, nn_value *value) {
    (void)found;
    return is_exactly(value, 2);
}

static bool is_mean(match *found, nn_value *value) {
    return found->centers && is_mean_of(found, value, is_input);
}

static bool is_centered(match *found, nn_value *value) {
    return found->centers ? is_pair(found, value, ANEURALNETWORKS_SUB, is_input, is_mean)
                          : is_input(found, value);
}

static bool is_squared_deviation(match *found, nn_value *value) {
    return is_pair(found, value, NNAPID_SQUARED_DIFFERENCE, is_input, is_mean) ||
           is_pair(found, value, ANEURALNETWORKS_MUL, is_centered, is_centered) ||
           is_pair(found, value, ANEURALNETWORKS_POW, is_centered, is_two);
}

static bool is_variance(match *found, nn_value *value) {
    return is_mean_of(found, value, is_squared_deviation);
}

static bool is_padded_variance(match *found, nn_value *value) {
    return is_pair(found, value, ANEURALNETWORKS_ADD, is_variance, is_epsilon);
}

static bool is_deviation(match *found, nn_value *value) {
    return is_function(found, value, ANEURALNETWORKS_SQRT, is_padded_variance);
}

static bool is_inverse_deviation(match *found, nn_value *value) {
    return is_function(found, value, ANEURALNETWORKS_RSQRT, is_padded_variance) ||
           is_function(found, value, NNAPID_RECIPROCAL, is_deviation) ||
           is_pair(found, value, ANEURALNETWORKS_DIV, is_one, is_deviation);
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

/* LiteRT's converter writes that with no gamma and a beta of 0, and applies both afterwards. */
static bool is_shifted_without_beta(match *found, nn_value *value) {
    if (!is_pair(found, value, ANEURALNETWORKS_ADD, is_gained_input, is_shift) || found->gamma ||
        !is_exactly(found->beta, 0))
        return false;
    found->beta = NULL;
    return true;
}

static bool is_scaled(match *found, nn_value *value) {
    return is_pair(found, value, ANEURALNETWORKS_MUL, is_shifted_without_beta, is_gamma) ||
           is_pair(found, value, ANEURALNETWORKS_MUL, is_standardized, is_gamma) ||
           is_pair(found, value, ANEURALNETWORKS_MUL, is_centered, is_gain) ||
           is_standardized(found, value);
}

static bool is_normalized(match *found, nn_value *value) {
    return is_pair(found, value, ANEURALNETWORKS_ADD, is_gained_input, is_shift) ||
           is_pair(found, value, ANEURALNETWORKS_ADD, is_scaled, is_beta) ||
           is_scaled(found, value);
}

static void replace(nn_cursor at, const match *found) {
    nn_value *x = found->input, *none = nn_graph_omitted(at.graph, x->tensor.type);
    uint32_t axes[NN_MAX_RANK], count = 0;
    for (uint32_t axis = 0; axis < x->tensor.shape.rank; axis++)
        if (found->axes >> axis & 1 && (x->tensor.shape.dims[axis] > 1 || found->axes >> axis == 1))
            axes[count++] = axis;
    nn_replace(at,
               NN_EMIT(at, found->centers ? NNAPID_LAYER_NORMALIZATION : NNAPID_RMS_NORMALIZATION,
                       x, x, found->gamma ? found->gamma : none, found->beta ? found->beta : none,
                       nn_graph_list(at.graph, count, axes),
                       nn_graph_float(at.graph, (float)found->epsilon)));
}

void nn_fuse_layer_normalization(nn_graph *graph) {
    for (nn_node *node = graph->last; node; node = node->previous) {
        const nn_tensor *output = &node->outputs[0]->tensor;
        if (!nn_node_is_used(node)) {
            nn_graph_remove(graph, node);
            continue;
        }
        if ((output->type != NN_F32 && output->type != NN_F16) || nn_has_empty_tensor(node))
            continue;
        for (int centers = 1; centers >= 0; centers--) {
            match found = {graph, centers};
            if (!is_normalized(&found, node->outputs[0]) ||
                !nn_shape_equal(&found.input->tensor.shape, &output->shape))
                continue;
            replace((nn_cursor){graph, node}, &found);
            break;
        }
    }
}
