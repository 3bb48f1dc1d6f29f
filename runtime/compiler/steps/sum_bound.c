#include "runtime/compiler/steps/sum_bound.h"

#include <math.h>
#include <string.h>

#include "runtime/ops/elements.h"

static bool holds_quantized_bytes(const nn_tensor *tensor) {
    return nn_type(tensor->type)->is_quantized && nn_type(tensor->type)->size == 1;
}

/* The furthest that an element can lie from the zero point. */
static double reach(const nn_tensor *tensor, int32_t zero_point) {
    const nn_type_traits *type = nn_type(tensor->type);
    return fmax((double)type->highest - zero_point, zero_point - (double)type->lowest);
}

bool nn_product_sums_fit(const nn_tensor *a, const nn_tensor *b, size_t depth) {
    return !holds_quantized_bytes(a) ||
           reach(a, a->zero_point) * reach(b, b->zero_point) * (double)depth <= INT32_MAX;
}

static double total_weight(const nn_convolution *layer, uint32_t channel, size_t depth) {
    int32_t zero_point = nn_filter_zero_point(layer->filter, channel);
    double total = 0;
    for (size_t i = 0; i < depth; i++) {
        size_t index = layer->kind == NN_DEPTHWISE ? i * layer->output_channels + channel
                                                   : channel * depth + i;
        total += fabs(nn_load_raw(layer->filter, index) - zero_point);
    }
    return total;
}

static double largest_bias(const nn_convolution *layer, uint32_t channel) {
    const nn_tensor *bias = layer->bias;
    if (!bias || bias->type != NN_I32) return 0;
    if (!bias->data) {
        float multiplier = nn_product_multiplier(
            layer->input->scale, nn_filter_scale(layer->filter, channel), layer->output->scale);
        return (double)nn_bounded_bias(INT32_MAX, multiplier);
    }
    int32_t value;
    memcpy(&value, (const char *)bias->data + channel * sizeof value, sizeof value);
    return fabs((double)value);
}

bool nn_layer_sums_fit(const nn_convolution *layer) {
    const nn_tensor *filter = layer->filter;
    if (!holds_quantized_bytes(layer->input)) return true;
    size_t depth = nn_element_count(filter) / layer->output_channels;
    double input_reach = reach(layer->input, layer->input->zero_point);
    for (uint32_t channel = 0; channel < layer->output_channels; channel++) {
        double room = (INT32_MAX - largest_bias(layer, channel)) / input_reach;
        if (reach(filter, nn_filter_zero_point(filter, channel)) * (double)depth <= room) continue;
        if (!filter->data || total_weight(layer, channel, depth) > room) return false;
    }
    return true;
}
