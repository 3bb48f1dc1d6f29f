/* Spells INTEGER_CONVOLUTION as an INTEGER_MATMUL of its windows, with channels last. */
#include "runtime/compiler/constants.h"
#include "runtime/compiler/lowering.h"
#include "runtime/compiler/passes/passes.h"
#include "runtime/compiler/passes/specialize.h"
#include "runtime/compiler/steps/patches.h"
#include "runtime/ops/general_convolution.h"

enum { INPUT, FILTER, INPUT_ZERO_POINT, FILTER_ZERO_POINT, FIRST_SLIDING };

/* The input has its channels last, and the filter is [outputs, spatial axes, inputs]. */
typedef struct convolution {
    nn_cursor at;
    nn_value *input, *filter, *input_zero_point, *filter_zero_point;
    nn_sliding sliding;
    uint32_t groups;
} convolution;

/* Up to this many products of bytes add up exactly in FP32. */
enum { MOST_EXACT_PRODUCTS = (1 << 24) / (UINT8_MAX * UINT8_MAX) };

static nn_value *with_shape(nn_cursor at, nn_value *zero_points, nn_shape shape) {
    if (zero_points->tensor.omitted) return zero_points;
    return nn_reshaped(at, zero_points,
                       nn_element_count(&zero_points->tensor) > 1 ? shape : (nn_shape){0});
}

/* Zero points run along the first axis. */
static nn_value *centered_reals(nn_cursor at, nn_value *bytes, nn_value *zero_points) {
    nn_shape shape = bytes->tensor.shape;
    for (uint32_t axis = 1; axis < shape.rank; axis++) shape.dims[axis] = 1;
    zero_points = with_shape(at, zero_points, shape);
    const nn_value reals = {{NN_F32}};
    if (zero_points->tensor.omitted || !zero_points->tensor.shape.rank)
        return NN_EMIT(at, NNAPID_DEQUANTIZE_LINEAR, &reals, bytes,
                       nn_graph_number(at.graph, &reals, 1), zero_points);
    return nn_arithmetic(at, ANEURALNETWORKS_SUB, nn_converted(at, bytes, NN_F32),
                         nn_converted(at, zero_points, NN_F32));
}

/* A matrix product would leave a depthwise layer one column. And with few weights, writing out the
 * windows costs more than bytes save; those sums are only near, so they must end up as reals. */
static bool suits_reals(const convolution *self, bool is_scaled) {
    const nn_target *target = &self->at.graph->target;
    bool is_exact_depthwise = self->groups > 1 && self->groups == self->sliding.channels &&
                              nn_count_sliding(&self->sliding).taps <= MOST_EXACT_PRODUCTS;
    return (is_exact_depthwise || (is_scaled && nn_is_small(self->filter))) &&
           target->precision != NNAPID_PRECISION_FP16 && !target->relaxed;
}

static nn_value *convolve_reals(const convolution *self) {
    nn_cursor at = self->at;
    nn_value *const *sliding = at.node->inputs + FIRST_SLIDING;
    nn_value *x = centered_reals(at, self->input, self->input_zero_point);
    return NN_EMIT(at, NNAPID_CONVOLUTION, x, x,
                   centered_reals(at, self->filter, self->filter_zero_point),
                   nn_graph_omitted(at.graph, NN_F32), nn_graph_bool(at.graph, false),
                   sliding[NN_SLIDING_STRIDES], sliding[NN_SLIDING_DILATIONS],
                   sliding[NN_SLIDING_PADDING_BEFORE], sliding[NN_SLIDING_PADDING_AFTER],
                   sliding[NN_SLIDING_PADDING], nn_graph_int(at.graph, 0),
                   nn_graph_int(at.graph, -1), nn_graph_int(at.graph, (int32_t)self->groups));
}

static bool is_pointwise(const nn_sliding *sliding) {
    bool is = true;
    for (const nn_sliding_axis *axis = sliding->axes; axis < sliding->axes + sliding->axis_count;
         axis++)
        is &= axis->filter == 1 && axis->stride == 1 && !axis->before && !axis->after;
    return is;
}

/* Gives [groups, pixels, a group's outputs], or for one group a matrix. */
static nn_value *multiply_windows(const convolution *self) {
    nn_cursor at = self->at;
    uint32_t groups = self->groups, columns = self->filter->tensor.shape.dims[0] / groups;
    uint32_t depth = (uint32_t)nn_element_count(&self->filter->tensor) / groups / columns;
    nn_value *zero_point = with_shape(at, self->input_zero_point, (nn_shape){0});
    nn_value *rows = groups == 1 && is_pointwise(&self->sliding)
                         ? self->input
                         : nn_emit_patches(at, self->input, zero_point, &self->sliding, groups);
    nn_value *filter = nn_reshaped(at, self->filter, (nn_shape){3, {groups, columns, depth}});
    filter = nn_transposed(at, filter, nn_swapped_order(3));
    nn_shape zeros = {3, {groups, 1, columns}};
    if (groups == 1) {
        uint32_t count = (uint32_t)nn_element_count(&rows->tensor) / depth;
        rows = nn_reshaped(at, rows, (nn_shape){2, {count, depth}});
        filter = nn_with_rank(at, filter, 2), zeros = (nn_shape){1, {columns}};
    }
    return NN_EMIT(at, NNAPID_INTEGER_MATMUL, at.node->outputs[0], rows, filter, zero_point,
                   with_shape(at, self->filter_zero_point, zeros));
}

/* The MUL by one number that follows the sums' CAST to FP32, or NULL. */
static nn_node *find_scaling(const nn_value *sums, nn_value **factor) {
    const nn_node *cast = nn_only_reader(sums);
    if (!nn_node_is(cast, ANEURALNETWORKS_CAST) || cast->outputs[0]->tensor.type != NN_F32)
        return NULL;
    nn_node *product = nn_only_reader(cast->outputs[0]);
    if (!nn_node_is(product, ANEURALNETWORKS_MUL) || nn_node_clamps(product)) return NULL;
    *factor = product->inputs[product->inputs[0] == cast->outputs[0]];
    return nn_element_count(&(*factor)->tensor) == 1 ? product : NULL;
}

static void unfold(nn_cursor at) {
    nn_call call = nn_node_glance(at.graph, at.node);
    nn_general_convolution read;
    nn_graph_require(at.graph, nn_read_general_convolution(&call, &read));
    nn_value *const *inputs = at.node->inputs, *output = at.node->outputs[0], *factor = NULL;
    convolution self = {at,
                        inputs[INPUT],
                        inputs[FILTER],
                        inputs[INPUT_ZERO_POINT],
                        inputs[FILTER_ZERO_POINT],
                        read.sliding,
                        read.groups};
    nn_sliding_counts counts = nn_count_sliding(&self.sliding);
    double windows = (double)self.sliding.batches * (double)counts.outputs;
    nn_node *scaling = find_scaling(output, &factor);
    bool in_reals = suits_reals(&self, scaling);
    if (!nn_is_affordable(in_reals ? (double)nn_element_count(&self.input->tensor)
                                   : windows * (double)counts.taps * self.sliding.channels /
                                         sizeof(float)))
        return;
    uint32_t rank = self.sliding.axis_count + 2;
    nn_order order = self.sliding.channels_first ? nn_channels_last(rank) : nn_same_order(rank);
    nn_order filter_order = {rank};
    for (uint32_t i = 0; i < rank; i++) filter_order.from[i] = read.filter_order[i];
    self.input = nn_transposed(at, self.input, order);
    self.filter = nn_transposed(at, self.filter, filter_order);
    nn_value *sums = in_reals ? convolve_reals(&self) : multiply_windows(&self);

    /* The scaling goes next to the product, which can then take it in. */
    if (scaling) at.node = scaling;
    sums = nn_converted(at, sums, scaling ? NN_F32 : NN_I32);
    if (scaling)
        sums = nn_arithmetic(at, ANEURALNETWORKS_MUL, sums, nn_reshaped(at, factor, (nn_shape){0}));
    if (!in_reals && self.groups > 1) sums = nn_transposed(at, sums, (nn_order){3, {1, 0, 2}});
    nn_replace(
        at, nn_restored(at, nn_reshaped(at, sums, nn_shape_in_order(&output->tensor.shape, order)),
                        order));
}

void nn_unfold_integer_convolutions(nn_graph *graph) {
    for (nn_node *node = graph->first; node; node = node->next)
        if (nn_node_is(node, NNAPID_INTEGER_CONVOLUTION) && !nn_has_empty_tensor(node))
            unfold((nn_cursor){graph, node});
}
