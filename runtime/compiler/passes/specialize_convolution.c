/* Spells CONVOLUTION and TRANSPOSED_CONVOLUTION as CONV_2D and TRANSPOSE_CONV_2D. */
#include "runtime/compiler/passes/specialize.h"
#include "runtime/ops/general_convolution.h"

/* The input has its channels last, and the filter is [outputs, spatial axes, inputs]. One with a
 * scale for each channel is plain bytes until the end. */
typedef struct convolution {
    nn_cursor at;
    nn_value *input, *filter, *bias;
    nn_sliding sliding;
    uint32_t groups;
} convolution;

static const nn_sliding_axis NO_AXIS = {1, 1, 1, 1, 1};

static nn_value *typed_filter(const convolution *self, nn_shape shape) {
    nn_value *filter = nn_reshaped(self->at, self->filter, shape);
    nn_tensor like = self->at.node->inputs[1]->tensor;
    if (!like.channels) return filter;
    nn_channel_quantization *channels =
        nn_graph_keep(self->at.graph, like.channels, sizeof *channels);
    channels->axis = 0;
    like.channels = channels;
    return nn_retyped(self->at, filter, &like);
}

/* Runs the last one or two spatial axes. */
static nn_value *emit_planar(const convolution *self) {
    nn_graph *graph = self->at.graph;
    const nn_sliding *sliding = &self->sliding;
    const nn_sliding_axis *x = &sliding->axes[sliding->axis_count - 1];
    const nn_sliding_axis *y = sliding->axis_count > 1 ? x - 1 : &NO_AXIS;
    const nn_shape *taps = &self->filter->tensor.shape;
    nn_value *operands[13] = {
        nn_reshaped(self->at, self->input,
                    (nn_shape){4, {sliding->batches, y->input, x->input, sliding->channels}}),
        typed_filter(
            self, (nn_shape){4, {taps->dims[0], y->filter, x->filter, taps->dims[taps->rank - 1]}}),
        self->bias};
    const int64_t numbers[] = {
        x->before, x->after, y->before, y->after, x->stride, y->stride, ANEURALNETWORKS_FUSED_NONE};
    uint32_t count = 3;
    for (size_t i = 0; i < NN_COUNT(numbers); i++)
        operands[count++] = nn_graph_int(graph, (int32_t)numbers[i]);
    operands[count++] = nn_graph_bool(graph, false);
    if (sliding->is_transposed)
        return nn_emit(self->at, ANEURALNETWORKS_TRANSPOSE_CONV_2D, self->at.node->outputs[0],
                       operands, count);
    operands[count++] = nn_graph_int(graph, (int32_t)x->dilation);
    operands[count++] = nn_graph_int(graph, (int32_t)y->dilation);
    return nn_emit(self->at, ANEURALNETWORKS_CONV_2D, self->at.node->outputs[0], operands, count);
}

static uint32_t input_span(const nn_sliding *sliding, uint32_t first, uint32_t end) {
    uint32_t span = 1;
    for (uint32_t i = first; i < end; i++) span *= sliding->axes[i].input;
    return span;
}

/* The positions under the taps of the first spatial axis become more channels, and its outputs more
 * batches. */
static void unfold_first_axis(convolution *self) {
    nn_cursor at = self->at;
    nn_sliding *sliding = &self->sliding;
    nn_sliding_axis axis = sliding->axes[0];
    uint32_t depth = sliding->channels / self->groups;
    uint32_t runs = input_span(sliding, 1, sliding->axis_count) * self->groups;
    nn_value *x =
        nn_reshaped(at, self->input, (nn_shape){4, {sliding->batches, axis.input, runs, depth}});
    x = nn_padded(at, x, (int64_t[4]){0, axis.before}, (int64_t[4]){0, axis.after});
    uint32_t *planes =
        nn_graph_allocate(at.graph, (size_t)axis.output * axis.filter, sizeof *planes);
    for (uint32_t i = 0; i < axis.output * axis.filter; i++)
        planes[i] = i / axis.filter * axis.stride + i % axis.filter * axis.dilation;
    x = NN_EMIT(
        at, ANEURALNETWORKS_GATHER, x, x, nn_graph_int(at.graph, 1),
        nn_graph_constant(at.graph, NN_I32, (nn_shape){2, {axis.output, axis.filter}}, planes));
    self->input = nn_transposed(at, x, (nn_order){5, {0, 1, 3, 2, 4}});

    uint32_t outputs = self->filter->tensor.shape.dims[0];
    uint32_t taps = (uint32_t)(nn_count_sliding(sliding).taps / axis.filter);
    nn_value *filter =
        nn_reshaped(at, self->filter, (nn_shape){4, {outputs, axis.filter, taps, depth}});
    filter = nn_transposed(at, filter, (nn_order){4, {0, 2, 1, 3}});
    self->filter = nn_reshaped(at, filter, (nn_shape){3, {outputs, taps, axis.filter * depth}});
    sliding->batches *= axis.output, sliding->channels *= axis.filter, sliding->axis_count--;
    for (uint32_t i = 0; i < sliding->axis_count; i++) sliding->axes[i] = sliding->axes[i + 1];
}

/* Puts zeros between the positions of one axis, and pads it as the mirrored filter needs. */
static void spread_axis(convolution *self, uint32_t index) {
    nn_cursor at = self->at;
    nn_sliding *sliding = &self->sliding;
    nn_sliding_axis *axis = &sliding->axes[index];
    uint32_t outer = sliding->batches * input_span(sliding, 0, index);
    uint32_t inner = input_span(sliding, index + 1, sliding->axis_count) * sliding->channels;
    nn_value *x = nn_reshaped(at, self->input, (nn_shape){4, {outer, axis->input, 1, inner}});
    x = nn_padded(at, x, (int64_t[4]){0}, (int64_t[4]){0, 0, axis->stride - 1});
    x = nn_reshaped(at, x, (nn_shape){3, {outer, axis->input * axis->stride, inner}});
    int64_t overlap = nn_sliding_reach(axis) - 1;
    self->input = nn_padded(at, x, (int64_t[3]){0, overlap - axis->before},
                            (int64_t[3]){0, overlap - axis->after - (axis->stride - 1)});
    *axis = (nn_sliding_axis){self->input->tensor.shape.dims[1], axis->output, axis->filter, 1,
                              axis->dilation};
}

/* A transposed convolution is a plain one of the spread input and the mirrored filter. */
static void untranspose(convolution *self) {
    nn_cursor at = self->at;
    nn_sliding *sliding = &self->sliding;
    uint32_t taps = (uint32_t)nn_count_sliding(sliding).taps, groups = self->groups;
    uint32_t columns = self->filter->tensor.shape.dims[0], depth = sliding->channels / groups;
    nn_value *filter = nn_reshaped(at, self->filter, (nn_shape){4, {columns, taps, groups, depth}});
    filter = NN_EMIT(at, ANEURALNETWORKS_REVERSE, filter, filter,
                     nn_graph_list(at.graph, 1, (uint32_t[]){1}));
    filter = nn_transposed(at, filter, (nn_order){4, {2, 0, 1, 3}});
    self->filter = nn_reshaped(at, filter, (nn_shape){3, {groups * columns, taps, depth}});
    for (uint32_t i = 0; i < sliding->axis_count; i++) spread_axis(self, i);
    sliding->is_transposed = false;
}

static bool is_planar(const nn_sliding *sliding, uint32_t groups) {
    bool suits = sliding->axis_count <= 2 && (!sliding->is_transposed || groups == 1);
    for (uint32_t i = 0; sliding->is_transposed && i < sliding->axis_count; i++)
        suits &= sliding->axes[i].dilation == 1 && sliding->axes[i].after >= 0 &&
                 sliding->axes[i].after <= INT32_MAX;
    return suits;
}

/* Bounds the elements of any tensor that the two rewritings above make. */
static double largest_tensor(const nn_sliding *sliding) {
    double elements = (double)sliding->batches * sliding->channels;
    for (uint32_t i = 0; i < sliding->axis_count; i++) {
        const nn_sliding_axis *axis = &sliding->axes[i];
        double padded = (double)axis->input + (double)(axis->before + axis->after);
        if (sliding->is_transposed)
            padded = (double)axis->input * axis->stride + axis->output +
                     2 * (double)nn_sliding_reach(axis) + (double)axis->before;
        elements *= i + 2 < sliding->axis_count ? fmax(padded, (double)axis->output * axis->filter)
                                                : padded;
    }
    return elements;
}

nn_value *nn_specialize_convolution(nn_cursor at) {
    nn_call call = nn_node_glance(at.graph, at.node);
    nn_general_convolution read;
    nn_graph_require(at.graph, nn_read_general_convolution(&call, &read));
    convolution self = {at,           at.node->inputs[0], at.node->inputs[1], at.node->inputs[2],
                        read.sliding, read.groups};
    bool is_direct = is_planar(&self.sliding, self.groups);
    if (!is_direct && !nn_is_affordable(largest_tensor(&self.sliding))) return NULL;

    uint32_t rank = self.sliding.axis_count + 2;
    nn_order order = self.sliding.channels_first ? nn_channels_last(rank) : nn_same_order(rank);
    nn_order filter_order = {rank};
    for (uint32_t i = 0; i < rank; i++) filter_order.from[i] = read.filter_order[i];
    if (self.filter->tensor.channels)
        self.filter = nn_retyped(at, self.filter, &(nn_tensor){NN_U8});
    if (self.bias->tensor.type == NN_I32 && !self.bias->tensor.omitted)
        self.bias = nn_retyped(at, self.bias, &(nn_tensor){NN_I32}); /* Its scale is implied. */
    self.input = nn_transposed(at, self.input, order);
    self.filter = nn_transposed(at, self.filter, filter_order);
    if (!is_direct && self.sliding.is_transposed) untranspose(&self);
    while (self.sliding.axis_count > 2) unfold_first_axis(&self);
    nn_shape shape = nn_shape_in_order(&at.node->outputs[0]->tensor.shape, order);
    return nn_restored(at, nn_reshaped(at, emit_planar(&self), shape), order);
}
