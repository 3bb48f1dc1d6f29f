#include "runtime/ops/sliding.h"

int nn_read_spatial_entry(const nn_call *call, const nn_sliding *sliding, const char *name,
                          uint32_t axis, int32_t least, uint32_t *entry) {
    const nn_tensor *list = nn_input(call, name);
    NN_TRY(nn_expect_shape(call, list, (nn_shape){1, {sliding->axis_count}}));
    int32_t given = list ? ((const int32_t *)list->data)[axis] : least;
    NN_REQUIRE(call, given >= least, list, "must hold at least %d, not %d", least, given);
    *entry = (uint32_t)given;
    return 0;
}

int nn_read_sliding(const nn_call *call, nn_sliding *sliding) {
    const nn_shape *shape = &nn_input(call, "input")->shape;
    bool first = nn_flag(call, "channels_first");
    *sliding = (nn_sliding){first, .batches = shape->dims[0],
                            .channels = shape->dims[first ? 1 : shape->rank - 1],
                            .axis_count = shape->rank - 2};
    NN_TRY(nn_read_code(call, "padding", NNAPID_PADDING_SAME_LOWER, &sliding->padding));
    for (uint32_t i = 0; i < sliding->axis_count; i++) {
        nn_sliding_axis *axis = &sliding->axes[i];
        uint32_t before = 0, after = 0;
        axis->input = shape->dims[i + 1 + first];
        NN_TRY(nn_read_spatial_entry(call, sliding, "strides", i, 1, &axis->stride));
        NN_TRY(nn_read_spatial_entry(call, sliding, "dilations", i, 1, &axis->dilation));
        if (sliding->padding != NNAPID_PADDING_EXPLICIT) continue;
        NN_TRY(nn_read_spatial_entry(call, sliding, "padding_before", i, 0, &before));
        NN_TRY(nn_read_spatial_entry(call, sliding, "padding_after", i, 0, &after));
        axis->before = before, axis->after = after;
    }
    return 0;
}

int nn_slide(const nn_call *call, nn_sliding *sliding, uint32_t index,
             nnapid_rounding_code rounding) {
    nn_sliding_axis *axis = &sliding->axes[index];
    axis->output = NN_UNKNOWN_SIZE;
    if (axis->input == NN_UNKNOWN_SIZE || axis->filter == NN_UNKNOWN_SIZE) return 0;
    int64_t input = axis->input, stride = axis->stride, reach = nn_sliding_reach(axis);
    NN_REQUIRE(call, axis->filter && reach <= INT32_MAX, NULL,
               "the window spans %lld positions of spatial axis %u", (long long)reach, index);
    if (sliding->padding != NNAPID_PADDING_EXPLICIT) {
        axis->output = (uint32_t)((input + stride - 1) / stride);
        int64_t total = ((int64_t)axis->output - 1) * stride + reach - input;
        if (total < 0) total = 0;
        axis->before = (total + (sliding->padding == NNAPID_PADDING_SAME_LOWER)) / 2;
        axis->after = total - axis->before;
        return 0;
    }
    int64_t padded = input + axis->before + axis->after;
    int64_t room = padded - reach + (rounding == NNAPID_ROUND_DOWN ? 0 : stride - 1);
    NN_REQUIRE(call, room >= 0, nn_input(call, "input"),
               "has a padded size of %lld on spatial axis %u, less than the window's %lld",
               (long long)padded, index, (long long)reach);
    int64_t output = room / stride + 1;
    if (rounding == NNAPID_ROUND_UP_INSIDE && (output - 1) * stride >= input + axis->before)
        output--;
    NN_REQUIRE(call, output <= INT32_MAX, call->outputs, "would have a size of %lld",
               (long long)output);
    axis->output = (uint32_t)output;
    return 0;
}

nn_shape nn_sliding_output_shape(const nn_sliding *sliding, uint32_t channels) {
    nn_shape shape = {sliding->axis_count + 2, {sliding->batches}};
    shape.dims[sliding->channels_first ? 1 : shape.rank - 1] = channels;
    for (uint32_t i = 0; i < sliding->axis_count; i++)
        shape.dims[i + 1 + sliding->channels_first] = sliding->axes[i].output;
    return shape;
}

nn_sliding_counts nn_count_sliding(const nn_sliding *sliding) {
    uint32_t rank = sliding->axis_count;
    nn_shape inputs = {rank}, outputs = {rank}, taps = {rank};
    for (uint32_t i = 0; i < rank; i++) {
        inputs.dims[i] = sliding->axes[i].input;
        outputs.dims[i] = sliding->axes[i].output;
        taps.dims[i] = sliding->axes[i].filter;
    }
    return (nn_sliding_counts){nn_shape_span(&inputs, 0, rank), nn_shape_span(&outputs, 0, rank),
                               nn_shape_span(&taps, 0, rank)};
}

int64_t nn_tap_pixel(const nn_sliding *sliding, size_t output, size_t tap) {
    int64_t pixel = 0, span = 1;
    bool is_inside = true;
    for (uint32_t i = sliding->axis_count; i--;) {
        const nn_sliding_axis *axis = &sliding->axes[i];
        int64_t at = (int64_t)(output % axis->output);
        int64_t offset = (int64_t)(tap % axis->filter) * axis->dilation - axis->before;
        int64_t position = at * axis->stride + offset;
        if (sliding->is_transposed)
            position = (at - offset) % axis->stride ? -1 : (at - offset) / axis->stride;
        else if (position >= axis->input + axis->after)
            return NN_PAST_PADDING;
        is_inside &= position >= 0 && position < axis->input;
        if (is_inside) pixel += position * span;
        span *= axis->input, output /= axis->output, tap /= axis->filter;
    }
    return is_inside ? pixel : NN_IN_PADDING;
}
