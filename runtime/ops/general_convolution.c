#include "runtime/ops/general_convolution.h"

#include "runtime/ops/convolution.h"
#include "runtime/ops/pace.h"
#include "runtime/ops/walk.h"

static int read_filter_order(const nn_call *call, nn_general_convolution *layer) {
    uint32_t rank = layer->input->shape.rank, *order = layer->filter_order;
    NN_REQUIRE(call, layer->filter->shape.rank == rank, layer->filter,
               "must have the input's rank %u, not %u", rank, layer->filter->shape.rank);
    NN_REQUIRE(call, nn_element_count(layer->filter), layer->filter, "must not be empty");
    NN_TRY(nn_resolve_axis(call, nn_input(call, "output_axis"), nn_int(call, "output_axis"), rank,
                           &order[0]));
    NN_TRY(nn_resolve_axis(call, nn_input(call, "input_axis"), nn_int(call, "input_axis"), rank,
                           &order[rank - 1]));
    NN_REQUIRE(call, order[0] != order[rank - 1], nn_input(call, "input_axis"),
               "must differ from output_axis");
    for (uint32_t axis = 0, next = 1; axis < rank; axis++)
        if (axis != order[0] && axis != order[rank - 1]) order[next++] = axis;
    return 0;
}

static int read_channels(const nn_call *call, nn_general_convolution *layer) {
    const nn_shape *filter = &layer->filter->shape;
    bool is_transposed = layer->sliding.is_transposed;
    uint32_t channels = layer->sliding.channels, outputs = filter->dims[layer->filter_order[0]];
    uint32_t depth = filter->dims[layer->filter_order[filter->rank - 1]];
    bool has_inputs = channels != NN_UNKNOWN_SIZE && depth != NN_UNKNOWN_SIZE;
    NN_TRY(nn_read_at_least(call, "groups", 0, &layer->groups));
    if (!layer->groups)
        layer->groups = !is_transposed && has_inputs && channels > depth ? channels / depth : 1;
    uint32_t groups = layer->groups;
    NN_REQUIRE(call, !has_inputs || (uint64_t)depth * (is_transposed ? 1 : groups) == channels,
               layer->filter, "has depth %u, but the input has %u channels in %u group(s)", depth,
               channels, groups);
    uint32_t shared = is_transposed ? depth : outputs;
    NN_REQUIRE(call, shared == NN_UNKNOWN_SIZE || shared % groups == 0, layer->filter,
               "has %u channels, which do not divide into %u groups", shared, groups);
    uint64_t all = is_transposed ? (uint64_t)outputs * groups : outputs;
    layer->output_channels = all < NN_UNKNOWN_SIZE ? (uint32_t)all : NN_UNKNOWN_SIZE;
    const nn_channel_quantization *scales = layer->filter->channels;
    NN_REQUIRE(call, !scales || (scales->axis == layer->filter_order[0] && scales->count == all),
               layer->filter, "must have a scale for each output channel");
    return nn_expect_open_shape(call, layer->bias, (nn_shape){1, {layer->output_channels}});
}

static int slide_transposed(const nn_call *call, nn_sliding *sliding, uint32_t index) {
    nn_sliding_axis *axis = &sliding->axes[index];
    uint32_t extra = 0, stated = 0;
    bool is_stated = nn_input(call, "output_sizes");
    NN_TRY(nn_read_spatial_entry(call, sliding, "output_padding", index, 0, &extra));
    NN_TRY(nn_read_spatial_entry(call, sliding, "output_sizes", index, 1, &stated));
    axis->output = is_stated ? stated : NN_UNKNOWN_SIZE;
    if (axis->input == NN_UNKNOWN_SIZE || axis->filter == NN_UNKNOWN_SIZE) return 0;
    int64_t full = ((int64_t)axis->input - 1) * axis->stride + nn_sliding_reach(axis);
    bool is_explicit = sliding->padding == NNAPID_PADDING_EXPLICIT;
    int64_t output = is_stated     ? stated
                     : is_explicit ? full + extra - axis->before - axis->after
                                   : (int64_t)axis->input * axis->stride;
    NN_REQUIRE(call, output >= 1 && output <= INT32_MAX && full <= INT32_MAX, call->outputs,
               "would have a size of %lld on spatial axis %u", (long long)output, index);
    if (!is_explicit && full + extra > output)
        axis->before =
            (full + extra - output + (sliding->padding == NNAPID_PADDING_SAME_LOWER)) / 2;
    axis->output = (uint32_t)output;
    axis->after = full - axis->before - output;
    return 0;
}

int nn_read_general_convolution(const nn_call *call, nn_general_convolution *layer) {
    *layer = (nn_general_convolution){nn_input(call, "input"), nn_input(call, "filter"),
                                      nn_input(call, "bias"), call->outputs};
    nn_sliding *sliding = &layer->sliding;
    NN_TRY(nn_read_sliding(call, sliding));
    sliding->is_transposed = call->definition->code == NNAPID_TRANSPOSED_CONVOLUTION;
    NN_TRY(read_filter_order(call, layer));
    NN_TRY(read_channels(call, layer));
    for (uint32_t i = 0; i < sliding->axis_count; i++) {
        sliding->axes[i].filter = layer->filter->shape.dims[layer->filter_order[i + 1]];
        NN_TRY(sliding->is_transposed ? slide_transposed(call, sliding, i)
                                      : nn_slide(call, sliding, i, NNAPID_ROUND_DOWN));
    }
    NN_TRY(nn_expect_broadcast(call, nn_input(call, "input_zero_point"), &(nn_shape){1, {1}}));
    return nn_expect_broadcast(call, nn_input(call, "filter_zero_point"),
                               &(nn_shape){1, {layer->output_channels}});
}

static int infer(const nn_call *call) {
    nn_general_convolution layer;
    NN_TRY(nn_read_general_convolution(call, &layer));
    layer.output->shape = nn_sliding_output_shape(&layer.sliding, layer.output_channels);
    return 0;
}

static int outline(const nn_call *call) {
    call->outputs->shape = nn_open_shape(call->inputs->shape.rank);
    return nn_parameters_are_known(call) ? infer(call) : 0;
}

/* Input and filter less their zero points. FP32 holds every type exactly, and FP64 the sums of
 * 8-bit products. */
typedef struct operands {
    nn_general_convolution layer;
    nn_sliding_counts counts;
    size_t depth, columns; /* A group's input and output channels. */
    float *input;          /* [batches, pixels, channels] */
    float *filter;         /* [taps, output channels, depth] */
    double *sums;          /* Of one pixel. */
} operands;

static double zero_point_at(const nn_tensor *list, size_t channel, int32_t otherwise) {
    return list ? nn_load_raw(list, channel % nn_element_count(list)) : otherwise;
}

static int widen_input(const nn_call *call, const operands *from) {
    const nn_sliding *sliding = &from->layer.sliding;
    const nn_tensor *input = from->layer.input;
    double zero = zero_point_at(nn_input(call, "input_zero_point"), 0, input->zero_point);
    size_t pixels = from->counts.inputs, channels = sliding->channels, unpolled = 0;
    for (size_t i = 0; i < sliding->batches * pixels; i++) {
        NN_TRY(nn_pace(call, &unpolled, channels));
        for (size_t channel = 0; channel < channels; channel++) {
            size_t at =
                nn_sliding_index(sliding, pixels, channels, i / pixels, i % pixels, channel);
            from->input[i * channels + channel] = (float)(nn_load_raw(input, at) - zero);
        }
    }
    return 0;
}

static int widen_filter(const nn_call *call, const operands *from) {
    const nn_general_convolution *layer = &from->layer;
    const nn_tensor *filter = layer->filter, *zeros = nn_input(call, "filter_zero_point");
    uint32_t rank = filter->shape.rank;
    nn_walk walk = {0};
    for (uint32_t i = 0; i < rank; i++)
        nn_walk_add_axis(&walk, filter->shape.dims[layer->filter_order[i]],
                         nn_shape_span(&filter->shape, layer->filter_order[i] + 1, rank), 0);
    size_t inputs = filter->shape.dims[layer->filter_order[rank - 1]], unpolled = 0;
    for (size_t i = 0, count = nn_element_count(filter); i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, rank));
        size_t input = i % inputs, tap = i / inputs % from->counts.taps;
        size_t channel = i / inputs / from->counts.taps + input / from->depth * from->columns;
        double zero =
            zero_point_at(zeros, channel, nn_filter_zero_point(filter, (uint32_t)channel));
        from->filter[(tap * layer->output_channels + channel) * from->depth + input % from->depth] =
            (float)(nn_load_raw(filter, nn_walk_offset(&walk, 0, i)) - zero);
    }
    return 0;
}

static void add_tap(const operands *from, const float *pixel, size_t tap) {
    size_t channels = from->layer.output_channels, depth = from->depth;
    for (size_t channel = 0; channel < channels; channel++) {
        const float *input = pixel + channel / from->columns * depth;
        const float *filter = from->filter + (tap * channels + channel) * depth;
        double sum = from->sums[channel];
        for (size_t i = 0; i < depth; i++) sum += (double)input[i] * filter[i];
        from->sums[channel] = sum;
    }
}

static void store_sum(const nn_general_convolution *layer, size_t index, uint32_t channel,
                      double sum) {
    const nn_tensor *output = layer->output;
    if (layer->bias) sum += nn_load_raw(layer->bias, channel);
    if (output->type == NN_I32) sum = (int32_t)(int64_t)sum;
    if (!nn_is_quantized(output)) {
        nn_store_raw(output, index, sum);
        return;
    }
    float multiplier = nn_product_multiplier(
        layer->input->scale, nn_filter_scale(layer->filter, channel), output->scale);
    nn_store_scaled(output, index, (float)sum * multiplier, nn_bounds_of(output, NN_UNBOUNDED));
}

static int compute(const nn_call *call) {
    operands from;
    const nn_general_convolution *layer = &from.layer;
    const nn_sliding *sliding = &layer->sliding;
    NN_TRY(nn_read_general_convolution(call, &from.layer));
    uint32_t channels = layer->output_channels;
    from.counts = nn_count_sliding(sliding);
    from.depth = sliding->channels / layer->groups, from.columns = channels / layer->groups;
    from.input = nn_scratch(call, nn_element_count(layer->input), sizeof(float));
    from.filter = nn_scratch(call, nn_element_count(layer->filter), sizeof(float));
    from.sums = nn_scratch(call, channels, sizeof(double));
    if (!from.input || !from.filter || !from.sums) return call->error->code;
    NN_TRY(widen_input(call, &from));
    NN_TRY(widen_filter(call, &from));

    size_t pixels = from.counts.outputs, unpolled = 0;
    for (size_t i = 0; i < sliding->batches * pixels; i++) {
        const float *image = from.input + i / pixels * from.counts.inputs * sliding->channels;
        for (size_t tap = 0; tap < from.counts.taps; tap++) {
            NN_TRY(nn_pace(call, &unpolled, channels * from.depth));
            int64_t pixel = nn_tap_pixel(sliding, i % pixels, tap);
            if (pixel >= 0) add_tap(&from, image + pixel * sliding->channels, tap);
        }
        for (uint32_t channel = 0; channel < channels; from.sums[channel++] = 0)
            store_sum(layer,
                      nn_sliding_index(sliding, pixels, channels, i / pixels, i % pixels, channel),
                      channel, from.sums[channel]);
    }
    return 0;
}

/* T is the type of the input, U the filter's and V the bias's. */
// clang-format off
#define QUANTIZED_ROWS(type) \
    {{type, NN_QU8, NN_I32}}, {{type, NN_QS8, NN_I32}}, \
    {{type, NN_QU8_CHANNELS, NN_I32}}, {{type, NN_QS8_CHANNELS, NN_I32}}
#define TENSORS {"input", NN_T, NN_SLIDING_RANK}, {"filter", NN_U, NN_SLIDING_RANK}
#define BIAS {"bias", NN_V, NN_RANK(1), NN_OMITTABLE}
#define GEOMETRY \
    NN_SLIDING_OPERANDS, NN_PARAMETER("output_axis", NN_SCALAR_I32), \
    NN_PARAMETER("input_axis", NN_SCALAR_I32), NN_PARAMETER("groups", NN_SCALAR_I32)
// clang-format on
#define FUNCTIONS .infer = infer, .outline = outline, .compute = compute

static const nn_type_row types[] = {{{NN_F32, NN_F32, NN_F32}},
                                    {{NN_F16, NN_F16, NN_F16}},
                                    QUANTIZED_ROWS(NN_QU8),
                                    QUANTIZED_ROWS(NN_QS8)};
static const nn_operand_rule outputs[] = {{"output", NN_T, NN_SLIDING_RANK}};

static const nn_operand_rule inputs[] = {TENSORS, BIAS, GEOMETRY};
NN_EXTENSION_OPERATION(CONVOLUTION,
                       .summary = "Convolves over any number of axes, in groups and in any layout.",
                       .forms = NN_ONE_FORM(inputs, outputs, types), FUNCTIONS);

static const nn_operand_rule transposed_inputs[] = {
    TENSORS, BIAS, GEOMETRY, NN_SPATIAL_LIST("output_padding"), NN_SPATIAL_LIST("output_sizes")};
NN_EXTENSION_OPERATION(TRANSPOSED_CONVOLUTION,
                       .summary = "Spreads each position through a filter: CONVOLUTION's gradient.",
                       .forms = NN_ONE_FORM(transposed_inputs, outputs, types), FUNCTIONS);

static const nn_type_row integer_types[] = {
    {{NN_U8, NN_U8}}, {{NN_U8, NN_I8}}, {{NN_I8, NN_U8}}, {{NN_I8, NN_I8}}};
static const nn_operand_rule integer_inputs[] = {
    TENSORS,
    {"input_zero_point", NN_T, NN_RANKS(0, 1), NN_OMITTABLE},
    {"filter_zero_point", NN_U, NN_RANKS(0, 1), NN_OMITTABLE},
    GEOMETRY};
static const nn_operand_rule integer_outputs[] = {{"output", NN_I32, NN_SLIDING_RANK}};
NN_EXTENSION_OPERATION(INTEGER_CONVOLUTION,
                       .summary = "Gives CONVOLUTION's sums for bytes less their zero points.",
                       .forms = NN_ONE_FORM(integer_inputs, integer_outputs, integer_types),
                       FUNCTIONS);
