#include "runtime/ops/window.h"

nn_image nn_image_of(const nn_shape *shape, bool nchw) {
    const uint32_t *dims = shape->dims;
    return nchw ? (nn_image){dims[0], dims[2], dims[3], dims[1], true}
                : (nn_image){dims[0], dims[1], dims[2], dims[3], false};
}

nn_shape nn_image_shape(nn_image image) {
    return image.nchw ? (nn_shape){4, {image.batches, image.channels, image.height, image.width}}
                      : (nn_shape){4, {image.batches, image.height, image.width, image.channels}};
}

nn_image_position nn_image_locate(const nn_image *image, size_t index) {
    nn_shape shape = nn_image_shape(*image);
    for (int axis = 3; axis >= 0; axis--) {
        uint32_t size = shape.dims[axis];
        shape.dims[axis] = index % size;
        index /= size;
    }
    nn_image at = nn_image_of(&shape, image->nchw);
    return (nn_image_position){at.batches, at.height, at.width, at.channels};
}

int nn_read_image(const nn_call *call, nn_image *image) {
    const nn_tensor *input = nn_input(call, "input");
    *image = nn_image_of(&input->shape, nn_flag(call, "nchw"));
    NN_REQUIRE(call, image->height && image->width && image->channels, input,
               "has shape %s, but only its batches may be 0", nn_shape_text(&input->shape).text);
    return 0;
}

int nn_read_at_least(const nn_call *call, const char *name, int32_t least, uint32_t *value) {
    int32_t given = nn_int_or(call, name, least);
    NN_REQUIRE(call, given >= least, nn_input(call, name), "must be at least %d, not %d", least,
               given);
    *value = given;
    return 0;
}

typedef struct axis_names {
    const char *axis, *stride, *dilation, *before, *after;
} axis_names;

static const axis_names height_names = {"height", "stride_height", "dilation_height", "padding_top",
                                        "padding_bottom"};
static const axis_names width_names = {"width", "stride_width", "dilation_width", "padding_left",
                                       "padding_right"};

/* Sets the stride, the dilation and, if they are explicit, both paddings. */
static int read_steps(const nn_call *call, const axis_names *names, nn_window_axis *axis,
                      uint32_t *padding_after) {
    NN_TRY(nn_read_at_least(call, names->stride, 1, &axis->stride));
    NN_TRY(nn_read_at_least(call, names->dilation, 1, &axis->dilation));
    NN_TRY(nn_read_at_least(call, names->before, 0, &axis->padding_before));
    return nn_read_at_least(call, names->after, 0, padding_after);
}

static int set_output(const nn_call *call, const axis_names *names, nn_window_axis *axis,
                      int64_t output) {
    NN_REQUIRE(call, output >= 1 && output <= INT32_MAX, &call->outputs[0],
               "would have a %s of %lld", names->axis, (long long)output);
    axis->output = output;
    return 0;
}

static int read_axis(const nn_call *call, const axis_names *names, nn_window_axis *axis) {
    uint32_t padding_after = 0;
    NN_TRY(read_steps(call, names, axis, &padding_after));
    int32_t scheme = nn_int_or(call, "padding", ANEURALNETWORKS_PADDING_VALID);
    NN_REQUIRE(
        call, scheme == ANEURALNETWORKS_PADDING_SAME || scheme == ANEURALNETWORKS_PADDING_VALID,
        nn_input(call, "padding"), "must be PADDING_SAME (1) or PADDING_VALID (2), not %d", scheme);

    int64_t extent = ((int64_t)axis->filter - 1) * axis->dilation + 1;
    NN_REQUIRE(call, extent <= INT32_MAX, NULL, "the dilated filter's %s, %lld, is too large",
               names->axis, (long long)extent);
    if (scheme == ANEURALNETWORKS_PADDING_SAME) {
        int64_t last_start = ((int64_t)axis->input - 1) / axis->stride * axis->stride;
        int64_t total = last_start + extent > axis->input ? last_start + extent - axis->input : 0;
        axis->padding_before = total / 2;
        padding_after = total - total / 2;
    }
    int64_t padded = (int64_t)axis->input + axis->padding_before + padding_after;
    /* In LiteRT a window that just fails to fit has no positions. */
    if (call->extended && padded < extent && extent - padded < 2 * (int64_t)axis->stride) {
        axis->output = 0;
        return 0;
    }
    NN_REQUIRE(call, padded >= extent, &call->inputs[0],
               "has a padded %s of %lld, less than the filter's %lld", names->axis,
               (long long)padded, (long long)extent);
    return set_output(call, names, axis, (padded - extent) / axis->stride + 1);
}

static int read_transposed_axis(const nn_call *call, const axis_names *names,
                                nn_window_axis *axis) {
    uint32_t padding_after = 0;
    NN_TRY(read_steps(call, names, axis, &padding_after));
    if (!nn_input(call, "padding")) {
        int64_t full = ((int64_t)axis->input - 1) * axis->stride + axis->filter;
        return set_output(call, names, axis, full - axis->padding_before - padding_after);
    }
    /* Implicit padding is that of the convolution which leads from the output to the input. */
    nn_window_axis forward = {.input = axis->output, .filter = axis->filter};
    NN_TRY(read_axis(call, names, &forward));
    NN_REQUIRE(call, call->extended || forward.output == axis->input,
               nn_input(call, "output_shape"),
               "asks for a %s of %u, which needs an input %s of %u, not %u", names->axis,
               axis->output, names->axis, forward.output, axis->input);
    axis->padding_before = forward.padding_before;
    return 0;
}

int nn_read_window(const nn_call *call, nn_window_axis *height, nn_window_axis *width) {
    NN_TRY(read_axis(call, &height_names, height));
    return read_axis(call, &width_names, width);
}

int nn_read_transposed_window(const nn_call *call, nn_window_axis *height, nn_window_axis *width) {
    NN_TRY(read_transposed_axis(call, &height_names, height));
    return read_transposed_axis(call, &width_names, width);
}
