/* Reference code of the convolutions and of FULLY_CONNECTED. */
#include "runtime/ops/convolution.h"
#include "runtime/ops/pace.h"

/* Input and filter less their zero points, in one layout each. FP32 holds every type exactly. */
typedef struct operands {
    const nn_convolution *layer;
    uint32_t depth;      /* Input channels in a group. */
    const float *input;  /* NHWC. */
    const float *filter; /* [output_channels, height, width, depth]. */
    bool is_quantized;
} operands;

typedef struct product_sum {
    double real;
    uint64_t integer;
} product_sum;

static const float *widen_input(const nn_call *call, const nn_convolution *layer) {
    size_t count = nn_element_count(layer->input);
    float *values = nn_scratch(call, count, sizeof(float));
    if (!values) return NULL;
    nn_image stored = {layer->batches, layer->height.input, layer->width.input,
                       layer->input_channels, layer->nchw};
    nn_image nhwc = stored;
    nhwc.nchw = false;
    for (size_t i = 0; i < count; i++)
        values[nn_image_index(&nhwc, nn_image_locate(&stored, i))] =
            nn_load_centered(layer->input, i);
    return values;
}

static const float *widen_filter(const nn_call *call, const nn_convolution *layer) {
    size_t count = nn_element_count(layer->filter), length = count / layer->output_channels;
    float *values = nn_scratch(call, count, sizeof(float));
    if (!values) return NULL;
    for (uint32_t channel = 0; channel < layer->output_channels; channel++) {
        int32_t zero_point = nn_filter_zero_point(layer->filter, channel);
        for (size_t i = 0; i < length; i++) {
            size_t index = layer->kind == NN_DEPTHWISE ? i * layer->output_channels + channel
                                                       : channel * length + i;
            values[channel * length + i] = (float)(nn_load_raw(layer->filter, index) - zero_point);
        }
    }
    return values;
}

/* The input position that `tap` joins to `output`, or -1 if there is none. */
static int64_t input_position(const nn_convolution *layer, const nn_window_axis *axis,
                              int64_t output, int64_t tap) {
    int64_t position = output * axis->stride - axis->padding_before + tap * axis->dilation;
    if (layer->kind == NN_TRANSPOSED) {
        int64_t spread = output + axis->padding_before - tap * axis->dilation;
        position = spread % axis->stride ? -1 : spread / axis->stride;
    }
    return position >= 0 && position < axis->input ? position : -1;
}

static void add_products(const operands *from, const float *input, const float *filter,
                         product_sum *sum) {
    product_sum added = *sum;
    if (from->is_quantized) {
        for (uint32_t i = 0; i < from->depth; i++)
            added.integer += (int64_t)input[i] * (int64_t)filter[i];
    } else {
        for (uint32_t i = 0; i < from->depth; i++) added.real += (double)input[i] * filter[i];
    }
    *sum = added;
}

static product_sum sum_window(const operands *from, nn_image_position at) {
    const nn_convolution *layer = from->layer;
    const nn_window_axis *height = &layer->height, *width = &layer->width;
    nn_image image = {layer->batches, height->input, width->input, layer->input_channels};
    uint32_t first_channel = at.channel / (layer->output_channels / layer->groups) * from->depth;
    product_sum sum = {0};
    for (uint32_t row = 0; row < height->filter; row++) {
        int64_t y = input_position(layer, height, at.y, row);
        for (uint32_t column = 0; y >= 0 && column < width->filter; column++) {
            int64_t x = input_position(layer, width, at.x, column);
            if (x < 0) continue;
            size_t pixel =
                nn_image_index(&image, (nn_image_position){at.batch, y, x, first_channel});
            size_t tap = ((size_t)at.channel * height->filter + row) * width->filter + column;
            add_products(from, from->input + pixel, from->filter + tap * from->depth, &sum);
        }
    }
    return sum;
}

static float scale_sum(const nn_convolution *layer, uint32_t channel, uint64_t sum) {
    const nn_tensor *bias = layer->bias;
    if (bias)
        sum += bias->type == NN_I64 ? ((const int64_t *)bias->data)[channel]
                                    : ((const int32_t *)bias->data)[channel];
    return (float)(int64_t)sum * nn_product_multiplier(layer->input->scale,
                                                       nn_filter_scale(layer->filter, channel),
                                                       layer->output->scale);
}

int nn_compute_convolution(const nn_call *call) {
    nn_convolution layer;
    NN_TRY(nn_read_convolution(call, &layer));
    operands from = {&layer, layer.input_channels / layer.groups, widen_input(call, &layer),
                     widen_filter(call, &layer), nn_is_quantized(layer.input)};
    if (!from.input || !from.filter) return call->error->code;

    nn_image image = {layer.batches, layer.height.output, layer.width.output, layer.output_channels,
                      layer.nchw};
    nn_quantized_bounds bounds = nn_bounds_of(layer.output, layer.activation);
    size_t count = nn_element_count(layer.output), unpolled = 0;
    size_t work = nn_element_count(layer.filter) / layer.output_channels;
    for (size_t i = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, work));
        nn_image_position at = nn_image_locate(&image, i);
        product_sum sum = sum_window(&from, at);
        if (from.is_quantized) {
            nn_store_scaled(layer.output, i, scale_sum(&layer, at.channel, sum.integer), bounds);
        } else {
            double bias = layer.bias ? nn_load(layer.bias, at.channel) : 0;
            nn_store(layer.output, i, nn_clamp(sum.real + bias, layer.activation));
        }
    }
    return 0;
}
