/* Signatures and shape rules of the convolutions and of FULLY_CONNECTED. */
#include "runtime/ops/convolution.h"

#include "runtime/ops/outlines.h"

static int read_fully_connected(const nn_call *call, nn_convolution *layer) {
    const nn_tensor *input = layer->input;
    uint32_t depth = layer->filter->shape.dims[1];
    size_t count = nn_element_count(input);
    NN_REQUIRE(call, count % depth == 0, input,
               "has shape %s, which does not divide into rows of the filter's %u elements",
               nn_shape_text(&input->shape).text, depth);
    layer->batches = count / depth;
    layer->input_channels = depth;
    layer->height = layer->width = (nn_window_axis){1, 1, 1, 1, 1, 0};
    return 0;
}

static int read_depthwise_channels(const nn_call *call, nn_convolution *layer) {
    const nn_tensor *filter = layer->filter;
    uint32_t multiplier = 0;
    NN_TRY(nn_read_at_least(call, "depth_multiplier", 1, &multiplier));
    layer->output_channels = filter->shape.dims[3];
    layer->groups = layer->input_channels;
    NN_REQUIRE(call, filter->shape.dims[0] == 1, filter,
               "has shape %s, but its first dimension must be 1",
               nn_shape_text(&filter->shape).text);
    NN_REQUIRE(call, (uint64_t)layer->input_channels * multiplier == layer->output_channels, filter,
               "has %u channels, not the input's %u times the depth multiplier %u",
               layer->output_channels, layer->input_channels, multiplier);
    return 0;
}

static int read_grouped_channels(const nn_call *call, nn_convolution *layer) {
    const nn_tensor *filter = layer->filter;
    uint32_t depth = filter->shape.dims[3];
    NN_TRY(nn_read_at_least(call, "groups", 1, &layer->groups));
    /* GROUPED_CONV_2D has no dilation, so with extensions CONV_2D takes groups from its filter. */
    if (call->extended && call->definition->code == ANEURALNETWORKS_CONV_2D &&
        layer->input_channels % depth == 0)
        layer->groups = layer->input_channels / depth;
    NN_REQUIRE(call, (uint64_t)depth * layer->groups == layer->input_channels, filter,
               "has depth %u, but the input has %u channels in %u group(s)", depth,
               layer->input_channels, layer->groups);
    NN_REQUIRE(call, layer->output_channels % layer->groups == 0, filter,
               "has %u output channels, which do not divide into %u groups", layer->output_channels,
               layer->groups);
    return 0;
}

static int read_output_shape(const nn_call *call, nn_convolution *layer) {
    const nn_tensor *operand = nn_input(call, "output_shape");
    if (!operand) return 0;
    NN_TRY(nn_expect_shape(call, operand, (nn_shape){1, {4}}));
    nn_shape shape = {.rank = 4};
    for (int axis = 0; axis < 4; axis++) {
        int32_t size = ((const int32_t *)operand->data)[axis];
        NN_REQUIRE(call, size >= (axis > 0), operand, "holds %d for dimension %d", size, axis);
        shape.dims[axis] = size;
    }
    nn_image image = nn_image_of(&shape, layer->nchw);
    NN_REQUIRE(call, image.batches == layer->batches && image.channels == layer->output_channels,
               operand, "is %s, but there are %u batches and %u output channels",
               nn_shape_text(&shape).text, layer->batches, layer->output_channels);
    layer->height.output = image.height;
    layer->width.output = image.width;
    return 0;
}

static int read_spatial(const nn_call *call, nn_convolution *layer) {
    nn_image image;
    NN_TRY(nn_read_image(call, &image));
    layer->nchw = image.nchw;
    layer->batches = image.batches;
    layer->input_channels = image.channels;
    layer->height = (nn_window_axis){.input = image.height, .filter = layer->filter->shape.dims[1]};
    layer->width = (nn_window_axis){.input = image.width, .filter = layer->filter->shape.dims[2]};
    NN_TRY(layer->kind == NN_DEPTHWISE ? read_depthwise_channels(call, layer)
                                       : read_grouped_channels(call, layer));
    if (layer->kind != NN_TRANSPOSED) return nn_read_window(call, &layer->height, &layer->width);
    NN_TRY(read_output_shape(call, layer));
    return nn_read_transposed_window(call, &layer->height, &layer->width);
}

static int check_channel_scales(const nn_call *call, const nn_convolution *layer) {
    const nn_channel_quantization *channels = layer->filter->channels;
    uint32_t axis = layer->kind == NN_DEPTHWISE ? 3 : 0;
    if (!channels) return 0;
    NN_REQUIRE(call, channels->axis == axis, layer->filter,
               "must be quantized along dimension %u, not %u", axis, channels->axis);
    NN_REQUIRE(call, channels->count == layer->output_channels, layer->filter,
               "has %u scales for %u channels", channels->count, layer->output_channels);
    return 0;
}

int nn_read_convolution(const nn_call *call, nn_convolution *convolution) {
    int32_t code = call->definition->code;
    const nn_tensor *filter = nn_input(call, "filter");
    *convolution = (nn_convolution){
        .kind = code == ANEURALNETWORKS_DEPTHWISE_CONV_2D   ? NN_DEPTHWISE
                : code == ANEURALNETWORKS_TRANSPOSE_CONV_2D ? NN_TRANSPOSED
                                                            : NN_CONVOLUTION,
        .input = nn_input(call, "input"),
        .filter = filter,
        .bias = nn_input(call, "bias"),
        .output = nn_output(call, "output"),
        .output_channels = filter->shape.dims[0],
        .groups = 1,
    };
    NN_REQUIRE(call, nn_element_count(filter), filter, "must not be empty");
    NN_TRY(code == ANEURALNETWORKS_FULLY_CONNECTED ? read_fully_connected(call, convolution)
                                                   : read_spatial(call, convolution));
    NN_TRY(nn_expect_shape(call, convolution->bias, (nn_shape){1, {convolution->output_channels}}));
    NN_TRY(check_channel_scales(call, convolution));
    return nn_read_activation(call, &convolution->activation);
}

static int validate_bias(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input"), *filter = nn_input(call, "filter");
    const nn_tensor *bias = nn_input(call, "bias");
    if (!bias || !nn_is_quantized(input)) return 0;
    NN_REQUIRE(call, bias->zero_point == 0, bias, "must have zero point 0, not %d",
               bias->zero_point);
    /* The scale is implied, so beyond NNAPI's own forms a bias need not state it. */
    bool beyond_nnapi = call->extended || bias->type == NN_I64;
    if (beyond_nnapi && (bias->scale == 0 || filter->scale == 0)) return 0;
    /* Converters round the product in their own ways. A per-channel filter's scale is 0. */
    double expected = (double)input->scale * filter->scale;
    double tolerance =
        call->extended ? 0.02 * fmax(expected, call->outputs[0].scale) : 1e-4 * expected;
    NN_REQUIRE(call, fabs(bias->scale - expected) <= tolerance, bias,
               "must have scale %g (%s), not %g", expected,
               filter->scale == 0 ? "as the filter has one per channel"
                                  : "the input's times the filter's",
               bias->scale);
    return 0;
}

static int infer(const nn_call *call) {
    nn_convolution layer;
    NN_TRY(nn_read_convolution(call, &layer));
    nn_image image = {layer.batches, layer.height.output, layer.width.output, layer.output_channels,
                      layer.nchw};
    layer.output->shape = call->definition->code == ANEURALNETWORKS_FULLY_CONNECTED
                              ? (nn_shape){2, {layer.batches, layer.output_channels}}
                              : nn_image_shape(image);
    return 0;
}

static int outline(const nn_call *call) {
    if (call->definition->code != ANEURALNETWORKS_FULLY_CONNECTED) return nn_outline_image(call);
    const nn_shape *filter = &nn_input(call, "filter")->shape;
    call->outputs->shape = (nn_shape){2, {NN_UNKNOWN_SIZE, filter->dims[0]}};
    return nn_shape_is_known(filter) ? nn_outline_by_trial(call) : 0;
}

/* T is the type of input and output, U the filter's and V the bias's. */
// clang-format off
#define TYPE_ROWS(per_channel_is_extended) \
    {{NN_F32, NN_F32, NN_F32}}, \
    {{NN_F16, NN_F16, NN_F16}}, \
    {{NN_QU8, NN_QU8, NN_I32}}, \
    {{NN_QS8, NN_QS8, NN_I32}}, \
    {{NN_QU8, NN_QS8_CHANNELS, NN_I32}, per_channel_is_extended}, \
    {{NN_QS8, NN_QS8_CHANNELS, NN_I32}, per_channel_is_extended}, \
    {{NN_QU8, NN_QU8_CHANNELS, NN_I32}}, \
    {{NN_QS8, NN_QS8_SYMM, NN_I32}, true}, \
    {{NN_QU8, NN_QS8, NN_I32}, true}, \
    {{NN_QS8, NN_QU8, NN_I32}, true}, \
    {{NN_QS8, NN_QU8_CHANNELS, NN_I32}, true}, \
    {{NN_QS16, NN_QS16, NN_I64}}, \
    {{NN_QS16, NN_QS16_CHANNELS, NN_I64}}, \
    {{NN_QS16, NN_QS8, NN_I64}}, \
    {{NN_QS16, NN_QS8_SYMM, NN_I64}}, \
    {{NN_QS16, NN_QS8_CHANNELS, NN_I64}}, \
    {{NN_QS16, NN_QS8, NN_I32}, true}, \
    {{NN_QS16, NN_QS8_SYMM, NN_I32}, true}, \
    {{NN_QS16, NN_QS8_CHANNELS, NN_I32}, true}

#define TENSORS(bias_flags) \
    {"input", NN_T, NN_RANK(4)}, {"filter", NN_U, NN_RANK(4)}, {"bias", NN_V, NN_RANK(1), bias_flags}
#define LAYOUT NN_ROLE("nchw", NN_SCALAR_BOOL, NN_LAYOUT)
#define OPTIONAL_LAYOUT_AND_DILATION \
    NN_OPTIONAL_LAYOUT, \
    NN_OPTIONAL_PARAMETER("dilation_width", NN_SCALAR_I32), \
    {"dilation_height", NN_SCALAR_I32, NN_NO_RANK, NN_OMITTABLE}

/* An operation's explicit and implicit forms, given what follows the strides. */
#define PADDED_FORMS(name, ...) \
    static const nn_operand_rule name##_explicit[] = { \
        TENSORS(NN_OMITTABLE_IF_EXTENDED), NN_EXPLICIT_PADDING, NN_STRIDES, __VA_ARGS__}; \
    static const nn_operand_rule name##_implicit[] = { \
        TENSORS(NN_OMITTABLE_IF_EXTENDED), NN_IMPLICIT_PADDING, NN_STRIDES, __VA_ARGS__}; \
    static const nn_form name##_forms[] = { \
        {NN_LIST(name##_explicit), NN_LIST(image_output), NN_LIST(image_types)}, \
        {NN_LIST(name##_implicit), NN_LIST(image_output), NN_LIST(image_types)}}
// clang-format on

#define FUNCTIONS                                                                                  \
    .validate = validate_bias, .infer = infer, .outline = outline, .compute = nn_compute_convolution

static const nn_type_row image_types[] = {TYPE_ROWS(false)};
static const nn_operand_rule image_output[] = {{"output", NN_T, NN_RANK(4)}};

PADDED_FORMS(plain, NN_FUSED_ACTIVATION, OPTIONAL_LAYOUT_AND_DILATION);
NN_OPERATION(CONV_2D, .summary = "Convolves images with filters that span all their channels.",
             .forms = NN_LIST(plain_forms), FUNCTIONS);

PADDED_FORMS(depthwise, NN_PARAMETER("depth_multiplier", NN_SCALAR_I32), NN_FUSED_ACTIVATION,
             OPTIONAL_LAYOUT_AND_DILATION);
NN_OPERATION(DEPTHWISE_CONV_2D, .summary = "Convolves each channel with filters of its own.",
             .forms = NN_LIST(depthwise_forms), FUNCTIONS);

PADDED_FORMS(grouped, NN_PARAMETER("groups", NN_SCALAR_I32), NN_FUSED_ACTIVATION, LAYOUT);
NN_OPERATION(GROUPED_CONV_2D,
             .summary = "Convolves each group of channels with filters of its own.",
             .forms = NN_LIST(grouped_forms), FUNCTIONS);

static const nn_operand_rule transposed_explicit[] = {TENSORS(NN_OMITTABLE), NN_EXPLICIT_PADDING,
                                                      NN_STRIDES, NN_FUSED_ACTIVATION, LAYOUT};
static const nn_operand_rule transposed_implicit[] = {
    TENSORS(NN_OMITTABLE), {"output_shape", NN_I32, NN_RANK(1), NN_STEERS | NN_PER_AXIS},
    NN_IMPLICIT_PADDING,   NN_STRIDES,
    NN_FUSED_ACTIVATION,   LAYOUT};
static const nn_form transposed_forms[] = {
    {NN_LIST(transposed_explicit), NN_LIST(image_output), NN_LIST(image_types)},
    {NN_LIST(transposed_implicit), NN_LIST(image_output), NN_LIST(image_types)},
};
NN_OPERATION(TRANSPOSE_CONV_2D,
             .summary = "Spreads each pixel over the output through a filter: CONV_2D's gradient.",
             .forms = NN_LIST(transposed_forms), FUNCTIONS);

static const nn_type_row matrix_types[] = {TYPE_ROWS(true)};
static const nn_operand_rule matrix_inputs[] = {
    {"input", NN_T, {2, 4, true}},
    {"filter", NN_U, NN_RANK(2)},
    {"bias", NN_V, NN_RANK(1), NN_OMITTABLE_IF_EXTENDED},
    NN_FUSED_ACTIVATION,
};
static const nn_operand_rule matrix_output[] = {{"output", NN_T, NN_RANK(2)}};
NN_OPERATION(FULLY_CONNECTED,
             .summary = "Multiplies rows by the transpose of a weight matrix and adds a bias.",
             .forms = NN_ONE_FORM(matrix_inputs, matrix_output, matrix_types), FUNCTIONS);
