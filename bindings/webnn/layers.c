/* Matrix products, normalizations and quantization. */
#include "bindings/webnn/method.h"
#include "runtime/builder/matmul.h"
#include "runtime/builder/normalization.h"
#include "runtime/builder/quantization.h"

static nb_value *matmul(webnn_call *call) {
    return nb_matmul(call->graph, webnn_operand(call, "a"), webnn_operand(call, "b"));
}

static nb_value *gemm(webnn_call *call) {
    nb_value *a = webnn_operand(call, "a");
    nb_gemm_options options = {.c = webnn_operand(call, "c"),
                               .alpha = webnn_real(call, "alpha", a, 1),
                               .beta = webnn_real(call, "beta", a, 1),
                               .transpose_a = webnn_flag(call, "aTranspose", false),
                               .transpose_b = webnn_flag(call, "bTranspose", false)};
    return nb_gemm(call->graph, a, webnn_operand(call, "b"), options);
}

static nb_normalization read_normalization(const webnn_call *call, nn_shape factors) {
    return (nb_normalization){.scale = webnn_operand_shaped(call, "scale", factors),
                              .bias = webnn_operand_shaped(call, "bias", factors),
                              .epsilon =
                                  webnn_real(call, "epsilon", webnn_operand(call, "input"), 1e-5)};
}

static nb_value *batch_normalization(webnn_call *call) {
    nb_value *input = webnn_operand(call, "input");
    int32_t axis = webnn_axis(call, input, 1);
    nn_shape list = {1, {input->tensor.shape.dims[axis]}};
    nb_normalization options = read_normalization(call, list);
    options.channel_axis = axis;
    return nb_batch_normalization(call->graph, input, webnn_operand_shaped(call, "mean", list),
                                  webnn_operand_shaped(call, "variance", list), options);
}

static nb_value *instance_normalization(webnn_call *call) {
    nb_value *input = webnn_operand(call, "input");
    int32_t axis = WEBNN_CHOICE(call, "layout", "nchw", "nhwc") ? 3 : 1;
    nb_normalization options =
        read_normalization(call, (nn_shape){1, {input->tensor.shape.dims[axis]}});
    options.channel_axis = axis;
    return nb_instance_normalization(call->graph, input, options);
}

static nb_value *layer_normalization(webnn_call *call) {
    nb_graph *graph = call->graph;
    nb_value *input = webnn_operand(call, "input"), *axes = webnn_axes(call, input, 1);
    const nn_shape *shape = &input->tensor.shape;
    nn_shape factors = {(uint32_t)nn_element_count(&axes->tensor)};
    for (uint32_t i = 0; i < factors.rank; i++)
        factors.dims[i] = shape->dims[((const int32_t *)axes->tensor.data)[i]];
    nb_normalization options = read_normalization(call, factors);
    if (options.scale) options.scale = nb_along_axes(graph, options.scale, axes, shape->rank);
    if (options.bias) options.bias = nb_along_axes(graph, options.bias, axes, shape->rank);
    return nb_layer_normalization(graph, input, axes, options);
}

static nb_quantization read_quantization(const webnn_call *call, const nb_value *input) {
    const nn_shape *shape = &input->tensor.shape;
    nb_value *scale = webnn_operand_shaped(call, "scale", nn_open_shape(shape->rank));
    const nn_shape *blocks = &scale->tensor.shape;
    for (uint32_t axis = 0; axis < shape->rank; axis++)
        if (shape->dims[axis] % blocks->dims[axis])
            WEBNN_REFUSE(call, "scale has the shape %s, which does not divide the input's, %s",
                         nn_shape_text(blocks).text, nn_shape_text(shape).text);
    return (nb_quantization){scale, webnn_operand_shaped(call, "zeroPoint", *blocks)};
}

static nb_value *quantize(webnn_call *call) {
    nb_value *input = webnn_operand(call, "input");
    nb_quantization options = read_quantization(call, input);
    call->gives_nibbles = webnn_operand_type(options.zero_point)->is_nibble;
    options.bits = call->gives_nibbles ? 4 : 0;
    return nb_quantize(call->graph, input, options);
}

static nb_value *dequantize(webnn_call *call) {
    nb_value *input = webnn_operand(call, "input");
    return nb_dequantize(call->graph, input, read_quantization(call, input));
}

static const webnn_rule MATMUL[] = {
    {"a", WEBNN_RANK_FROM(2)}, {"b", WEBNN_RANK_FROM(2)}, {"output", WEBNN_RANK_FROM(2)}, {0}};
static const webnn_rule GEMM[] = {{"a", WEBNN_RANK(2)},
                                  {"b", WEBNN_RANK(2)},
                                  {"c", .most_rank = 2, .is_option = true},
                                  {"output", WEBNN_RANK(2)},
                                  {0}};
static const webnn_rule BATCH_NORMALIZATION[] = {{"input", WEBNN_RANK_FROM(1)},
                                                 {"mean", WEBNN_RANK(1)},
                                                 {"variance", WEBNN_RANK(1)},
                                                 {"scale", WEBNN_RANK(1), .is_option = true},
                                                 {"bias", WEBNN_RANK(1), .is_option = true},
                                                 {"output", WEBNN_RANK_FROM(1)},
                                                 {0}};
static const webnn_rule INSTANCE_NORMALIZATION[] = {{"input", WEBNN_RANK(4)},
                                                    {"scale", WEBNN_RANK(1), .is_option = true},
                                                    {"bias", WEBNN_RANK(1), .is_option = true},
                                                    {"output", WEBNN_RANK(4)},
                                                    {0}};
static const webnn_rule LAYER_NORMALIZATION[] = {{"input", WEBNN_ANY_RANK},
                                                 {"scale", WEBNN_ANY_RANK, .is_option = true},
                                                 {"bias", WEBNN_ANY_RANK, .is_option = true},
                                                 {"output", WEBNN_ANY_RANK},
                                                 {0}};
static const webnn_rule QUANTIZE[] = {{"input", WEBNN_ANY_RANK},
                                      {"scale", WEBNN_ANY_RANK},
                                      {"zeroPoint", WEBNN_ANY_RANK, .types = WEBNN_QUANTA},
                                      {"output", WEBNN_ANY_RANK, .types = WEBNN_QUANTA},
                                      {0}};
static const webnn_rule DEQUANTIZE[] = {{"input", WEBNN_ANY_RANK},
                                        {"scale", WEBNN_ANY_RANK, .types = WEBNN_FLOATS},
                                        {"zeroPoint", WEBNN_ANY_RANK},
                                        {"output", WEBNN_ANY_RANK, .types = WEBNN_FLOATS},
                                        {0}};

const webnn_method webnn_layer_methods[] = {
    {"matmul", MATMUL, WEBNN_FLOATS, matmul},
    {"gemm", GEMM, WEBNN_FLOATS, gemm},
    {"batchNormalization", BATCH_NORMALIZATION, WEBNN_FLOATS, batch_normalization},
    {"instanceNormalization", INSTANCE_NORMALIZATION, WEBNN_FLOATS, instance_normalization},
    {"layerNormalization", LAYER_NORMALIZATION, WEBNN_FLOATS, layer_normalization},
    {"quantizeLinear", QUANTIZE, WEBNN_FLOATS, quantize},
    {"dequantizeLinear", DEQUANTIZE, WEBNN_QUANTA, dequantize},
    {0},
};
