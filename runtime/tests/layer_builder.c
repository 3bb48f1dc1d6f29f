#include "runtime/tests/layer_builder.h"

#include <math.h>

enum { MOST_CHANNELS = 1024, MOST_OPERANDS = 16 };

static bool is_real(number_format format) {
    return format <= HALVES || format >= FLOATS_IN_BF16;
}

nn_tensor tensor_of(number_format format, nn_shape shape) {
    if (is_real(format)) return (nn_tensor){format == HALVES ? NN_F16 : NN_F32, shape};
    if (format == SHORTS) return (nn_tensor){NN_QS16, shape, 2e-4F};
    return format == SIGNED_BYTES ? (nn_tensor){NN_QS8, shape, 0.05F, -7}
                                  : (nn_tensor){NN_QU8, shape, 0.05F, 119};
}

/* Those of the conformance suite. */
double tolerance_of(number_format format) {
    return format == HALVES || format == FLOATS_IN_FP16 ? 5.0 / 1024 : 1e-5;
}

nnapid_precision precision_of(number_format format) {
    return format == FLOATS_IN_BF16   ? NNAPID_PRECISION_BF16
           : format == FLOATS_IN_FP16 ? NNAPID_PRECISION_FP16
                                      : NNAPID_PRECISION_DEFAULT;
}

static uint32_t or_one(uint32_t value) {
    return value ? value : 1;
}

/* Weights are scaled so that results spread over the output's range without saturating. */
static void add_weights(test_graph *graph, number_format format, uint32_t input_channels,
                        test_layer layer, uint32_t *operands) {
    bool is_depthwise = layer.code == ANEURALNETWORKS_DEPTHWISE_CONV_2D;
    uint32_t height = or_one(layer.filter[0]), width = or_one(layer.filter[1]);
    uint32_t depth = is_depthwise ? 1 : input_channels / or_one(layer.groups);
    nn_shape shape = is_depthwise ? SHAPE(1, height, width, layer.channels)
                     : layer.code == ANEURALNETWORKS_FULLY_CONNECTED
                         ? SHAPE(layer.channels, depth)
                         : SHAPE(layer.channels, height, width, depth);
    float size = 1 / sqrtf((float)(height * width * depth)), scales[MOST_CHANNELS];
    int32_t zero_points[MOST_CHANNELS];
    nn_channel_quantization channels = {is_depthwise ? 3 : 0, layer.channels, scales, zero_points};
    assert_true(layer.channels <= MOST_CHANNELS);
    for (uint32_t i = 0; i < layer.channels; i++) {
        scales[i] = size * (float)(50 + graph_random(graph, 50)) / 1e4F;
        zero_points[i] = format == UNSIGNED_CHANNELS ? 100 + (int32_t)graph_random(graph, 50) : 0;
    }
    nn_tensor filters[NUMBER_FORMATS] = {{NN_F32, shape, size},
                                         {NN_F16, shape, size},
                                         {NN_QU8, shape, scales[0], 141},
                                         {NN_QS8_CHANNELS, shape, .channels = &channels},
                                         {NN_QU8_CHANNELS, shape, .channels = &channels}};
    filters[MIXED_BYTES] = filters[SHORTS] = filters[SIGNED_BYTES];
    filters[FLOATS_IN_BF16] = filters[FLOATS_IN_FP16] = filters[FLOATS];
    nn_tensor bias = {is_real(format)    ? filters[format].type
                      : format == SHORTS ? NN_I64
                                         : NN_I32,
                      SHAPE(layer.channels)};
    uint32_t (*add)(test_graph *, nn_tensor, const void *) =
        layer.weights_are_inputs ? graph_input : graph_constant;
    graph->skips_lowest = format != UNSIGNED_CHANNELS; /* As converters do. */
    operands[0] = add(graph, filters[format], layer.weights);
    graph->skips_lowest = false;
    operands[1] = layer.has_no_bias ? graph_operand(graph, bias) : add(graph, bias, NULL);
    nn_error error;
    if (layer.has_no_bias)
        assert_int_equal(nn_model_copy_value(graph->model, operands[1], NULL, 0, &error), 0);
}

uint32_t add_layer(test_graph *graph, number_format format, uint32_t input, uint32_t input_channels,
                   test_layer layer) {
    uint32_t operands[MOST_OPERANDS] = {input}, count = 3;
    bool is_spatial = layer.code != ANEURALNETWORKS_FULLY_CONNECTED,
         is_depthwise = layer.code == ANEURALNETWORKS_DEPTHWISE_CONV_2D;
    add_weights(graph, format, input_channels, layer, operands + 1);
    for (int i = 0; is_spatial && i < 4; i++)
        operands[count++] = graph_int(graph, (int32_t)layer.padding[i]);
    for (int i = 2; is_spatial && i--;)
        operands[count++] = graph_int(graph, (int32_t)or_one(layer.stride[i]));
    if (is_depthwise)
        operands[count++] = graph_int(graph, (int32_t)(layer.channels / input_channels));
    if (layer.code == ANEURALNETWORKS_GROUPED_CONV_2D)
        operands[count++] = graph_int(graph, (int32_t)layer.groups);
    operands[count++] = graph_int(graph, layer.activation);
    if (is_spatial) operands[count++] = graph_bool(graph, layer.nchw);
    for (int i = 2; (is_depthwise || layer.code == ANEURALNETWORKS_CONV_2D) && i--;)
        operands[count++] = graph_int(graph, (int32_t)or_one(layer.dilation[i]));
    return graph_operation(graph, layer.code, (nn_index_list){operands, count},
                           tensor_of(format, (nn_shape){0}));
}
