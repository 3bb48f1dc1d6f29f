/* Spells MAX_POOL, AVERAGE_POOL and NORM_POOL as reductions or as pools of images. */
#include "runtime/compiler/passes/specialize.h"
#include "runtime/ops/general_pooling.h"

static const nn_sliding_axis NO_AXIS = {1, 1, 1, 1, 1};

static bool covers_everything(const nn_sliding *sliding) {
    bool covers = true;
    for (const nn_sliding_axis *axis = sliding->axes; axis < sliding->axes + sliding->axis_count;
         axis++)
        covers &= axis->filter == axis->input && axis->output == 1 && axis->dilation == 1 &&
                  !axis->before && !axis->after;
    return covers;
}

static nn_value *reduce(nn_cursor at, const nn_sliding *sliding) {
    nn_value *x = at.node->inputs[0];
    nn_order all = nn_same_order(sliding->axis_count + 2);
    nn_value *axes =
        nn_graph_list(at.graph, sliding->axis_count, all.from + 1 + sliding->channels_first);
    return nn_node_is(at.node, NNAPID_MAX_POOL)
               ? NN_EMIT(at, ANEURALNETWORKS_REDUCE_MAX, x, x, axes, nn_graph_bool(at.graph, true))
               : NN_EMIT(at, ANEURALNETWORKS_MEAN, x, x, axes, nn_graph_int(at.graph, 1));
}

/* How far the last window reaches past the input. */
static int64_t overhang(const nn_sliding_axis *axis) {
    int64_t end =
        ((int64_t)axis->output - 1) * axis->stride + nn_sliding_reach(axis) - axis->before;
    return end > axis->input ? end - axis->input : 0;
}

/* The taps of a dilated window are gathered side by side, which leaves a plain one. Padding is left
 * out by repeating a tap that lies inside, which only a maximum does not notice. */
static nn_value *gather_taps(nn_cursor at, nn_value *x, nn_sliding_axis *axis, uint32_t index) {
    uint32_t count = axis->output * axis->filter;
    uint32_t *positions = nn_graph_allocate(at.graph, count, sizeof *positions);
    for (uint32_t i = 0; i < count; i++) {
        int64_t position = (int64_t)(i / axis->filter) * axis->stride - axis->before +
                           (int64_t)(i % axis->filter) * axis->dilation;
        if (position < 0) position = (position % axis->dilation + axis->dilation) % axis->dilation;
        positions[i] = position < axis->input ? (uint32_t)position : positions[i - 1];
    }
    *axis = (nn_sliding_axis){count, axis->output, axis->filter, axis->filter, 1};
    return NN_EMIT(at, ANEURALNETWORKS_GATHER, x, x, nn_graph_int(at.graph, (int32_t)index),
                   nn_graph_list(at.graph, count, positions));
}

/* Pools axes `last` - 1 and `last` of a tensor with its channels last. */
static nn_value *pool_plane(nn_cursor at, int32_t code, nn_value *value, const nn_sliding *sliding,
                            uint32_t last) {
    const nn_sliding_axis *x = &sliding->axes[last - 1], *y = last > 1 ? x - 1 : &NO_AXIS;
    nn_shape shape = value->tensor.shape;
    nn_shape image = {4,
                      {(uint32_t)nn_shape_span(&shape, 0, last > 1 ? last - 1 : 1), y->input,
                       x->input, (uint32_t)nn_shape_span(&shape, last + 1, shape.rank)}};
    const int64_t numbers[] = {x->before,   overhang(x), y->before,
                               overhang(y), x->stride,   y->stride,
                               x->filter,   y->filter,   ANEURALNETWORKS_FUSED_NONE};
    nn_value *operands[1 + NN_COUNT(numbers)] = {nn_reshaped(at, value, image)};
    for (size_t i = 0; i < NN_COUNT(numbers); i++)
        operands[i + 1] = nn_graph_int(at.graph, (int32_t)numbers[i]);
    shape.dims[last] = x->output;
    if (last > 1) shape.dims[last - 1] = y->output;
    return nn_reshaped(at, nn_emit(at, code, value, operands, NN_COUNT(operands)), shape);
}

/* Moves the padding that counts out of the windows. False if some window then holds nothing, or
 * the rewriting would be too large. */
static bool plan_padding(nn_sliding *sliding, int32_t code, bool counts_padding, int64_t *before,
                         int64_t *after) {
    double elements = (double)sliding->batches * sliding->channels;
    bool adds_tensors = counts_padding || code == NNAPID_NORM_POOL;
    for (uint32_t i = 0; i < sliding->axis_count; i++) {
        nn_sliding_axis *axis = &sliding->axes[i];
        if (counts_padding || code == NNAPID_NORM_POOL) {
            before[i + 1] = axis->before;
            after[i + 1] = code == NNAPID_NORM_POOL ? overhang(axis) : axis->after;
            if (!nn_is_affordable((double)(axis->input + before[i + 1] + after[i + 1])))
                return false;
            axis->input += (uint32_t)(before[i + 1] + after[i + 1]), axis->before = 0;
        }
        if (axis->filter == 1) axis->dilation = 1;
        bool is_dilated = axis->dilation > 1, is_padded = axis->before || overhang(axis);
        if (axis->before >= nn_sliding_reach(axis) ||
            ((int64_t)axis->output - 1) * axis->stride - axis->before >= axis->input ||
            (is_dilated && is_padded && (code != NNAPID_MAX_POOL || axis->dilation > axis->input)))
            return false;
        adds_tensors |= is_dilated;
        elements *=
            fmax(axis->input, is_dilated ? (double)axis->output * axis->filter : axis->output);
    }
    return (!adds_tensors && sliding->axis_count <= 2) || nn_is_affordable(elements);
}

nn_value *nn_specialize_pooling(nn_cursor at) {
    nn_call call = nn_node_glance(at.graph, at.node);
    nn_general_pooling pool;
    nn_graph_require(at.graph, nn_read_general_pooling(&call, &pool));
    nn_sliding *sliding = &pool.sliding;
    int32_t code = at.node->definition->code, type = pool.input->type;
    const nn_value *indexes = pool.indexes ? at.node->outputs[1] : NULL;
    bool is_real = type == NN_F32 || type == NN_F16;
    if ((indexes && (indexes->reader_count || indexes->is_output)) ||
        !(is_real || type == NN_QU8 || type == NN_QS8) ||
        (code == NNAPID_NORM_POOL && pool.power != 2))
        return NULL;
    if (code != NNAPID_NORM_POOL && covers_everything(sliding)) return reduce(at, sliding);
    /* Beyond two axes, an average is rounded more than once. */
    int64_t before[NN_MAX_RANK] = {0}, after[NN_MAX_RANK] = {0};
    if ((sliding->axis_count > 2 && code != NNAPID_MAX_POOL && !is_real) ||
        !plan_padding(sliding, code, pool.counts_padding, before, after))
        return NULL;

    uint32_t rank = sliding->axis_count + 2;
    nn_order order = sliding->channels_first ? nn_channels_last(rank) : nn_same_order(rank);
    nn_value *x = nn_padded(at, nn_transposed(at, at.node->inputs[0], order), before, after);
    for (uint32_t i = 0; i < sliding->axis_count; i++)
        if (sliding->axes[i].dilation > 1) x = gather_taps(at, x, &sliding->axes[i], i + 1);
    int32_t planar = code == NNAPID_MAX_POOL       ? ANEURALNETWORKS_MAX_POOL_2D
                     : code == NNAPID_AVERAGE_POOL ? ANEURALNETWORKS_AVERAGE_POOL_2D
                                                   : ANEURALNETWORKS_L2_POOL_2D;
    for (int last = (int)sliding->axis_count; last > 0; last -= 2)
        x = pool_plane(at, planar, x, sliding, (uint32_t)last);
    if (code == NNAPID_NORM_POOL) /* L2_POOL_2D takes the mean of the squares. */
        x = nn_arithmetic(
            at, ANEURALNETWORKS_MUL, x,
            nn_graph_number(at.graph, x, sqrt((double)nn_count_sliding(sliding).taps)));
    return nn_restored(at, x, order);
}
