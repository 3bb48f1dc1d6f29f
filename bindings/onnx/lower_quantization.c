/* Linear quantization. An operator on quantized tensors is spelled as the real one between
 * dequantizing and quantizing, which the builder turns into its 8-bit form. */
#include "bindings/onnx/lowerings.h"
#include "runtime/builder/matmul.h"
#include "runtime/builder/pooling.h"
#include "runtime/builder/quantization.h"

/* The scale at `index`, and the zero point after it. */
static nb_quantization read_quantization(onnx_operator *op, uint32_t index, int32_t axis) {
    return (nb_quantization){onnx_input(op, index), onnx_optional_input(op, index + 1), axis};
}

static nb_quantization read_blocks(onnx_operator *op) {
    nb_quantization options = read_quantization(op, 1, onnx_int(op, "axis", 1));
    options.block_size = onnx_int(op, "block_size", 0);
    return options;
}

static nb_value *lower_quantize(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_quantization options = read_blocks(op);
    int64_t asked = onnx_long(op, "output_dtype", 0);
    onnx_type type = {NN_U8};
    if (asked) type = onnx_element_type(graph->session, asked);
    if (options.zero_point)
        type = (onnx_type){options.zero_point->tensor.type, onnx_note_of(options.zero_point).bits};
    options.type = type.held;
    options.bits = type.bits;
    onnx_find_attribute(op, "saturate"); /* It concerns only 8-bit real numbers. */
    int32_t precision = onnx_type_attribute(op, "precision", options.scale->tensor.type);
    options.scale = nb_cast(graph, options.scale, precision);
    nb_value *integers = nb_quantize(graph, nb_cast(graph, onnx_input(op, 0), precision), options);
    return type.bits ? onnx_annotate(graph, integers, (onnx_note){type.bits}) : integers;
}

static nb_value *lower_dequantize(onnx_operator *op) {
    nb_value *x = onnx_input(op, 0);
    nb_quantization options = read_blocks(op);
    options.type = onnx_type_attribute(op, "output_dtype", 0);
    options.bits = onnx_note_of(x).bits;
    return nb_dequantize(op->graph, x, options);
}

static nb_value *lower_quantize_dynamically(onnx_operator *op) {
    return onnx_set_outputs(op, nb_quantize_dynamically(op->graph, onnx_input(op, 0)));
}

static nb_value *lower_integer_matmul(onnx_operator *op) {
    return nb_matmul_integers(op->graph, onnx_input(op, 0), onnx_input(op, 1),
                              onnx_optional_input(op, 2), onnx_optional_input(op, 3));
}

nb_value *onnx_scaled_product(nb_graph *graph, nb_value *a, nb_value *b, nb_value *a_scale,
                              nb_value *b_scale, nb_value *a_zero_point, nb_value *b_zero_point) {
    nb_value *sums =
        nb_cast(graph, nb_matmul_integers(graph, a, b, a_zero_point, b_zero_point), NN_F32);
    nb_value *scale =
        onnx_multiply(graph, nb_cast(graph, a_scale, NN_F32), nb_cast(graph, b_scale, NN_F32));
    return nb_cast(graph, onnx_multiply(graph, sums, scale), a_scale->tensor.type);
}

static nb_value *lower_matmul_to_float(onnx_operator *op) {
    nb_value *product = onnx_scaled_product(op->graph, onnx_input(op, 0), onnx_input(op, 1),
                                            onnx_input(op, 2), onnx_input(op, 3),
                                            onnx_optional_input(op, 4), onnx_optional_input(op, 5));
    return onnx_add(op->graph, product, onnx_optional_input(op, 6));
}

static nb_value *lower_dynamic_matmul(onnx_operator *op) {
    nb_value **a = nb_quantize_dynamically(op->graph, onnx_input(op, 0)).items;
    nb_value *product = onnx_scaled_product(op->graph, a[0], onnx_input(op, 1), a[1],
                                            onnx_input(op, 2), a[2], onnx_optional_input(op, 3));
    return onnx_add(op->graph, product, onnx_optional_input(op, 4));
}

/* The FP32 values of the input at `index`, whose scale and zero point follow it. */
static nb_value *real_input(onnx_operator *op, uint32_t index, int32_t axis) {
    nb_quantization options = read_quantization(op, index + 1, axis);
    options.type = NN_F32;
    return nb_dequantize(op->graph, onnx_input(op, index), options);
}

/* With no zero point, it has the type of the input at `like`. */
static nb_value *quantize_result(onnx_operator *op, nb_value *result, uint32_t scale_index,
                                 uint32_t like) {
    nb_quantization options = read_quantization(op, scale_index, 0);
    options.scale = nb_cast(op->graph, options.scale, NN_F32);
    if (!options.zero_point) options.type = onnx_input(op, like)->tensor.type;
    return nb_quantize(op->graph, result, options);
}

/* A product's INT32 bias counts steps of its two factors' scales. */
static nb_value *real_bias(onnx_operator *op, uint32_t index) {
    nb_value *bias = onnx_optional_input(op, index);
    if (!bias) return NULL;
    nb_value *scale = onnx_multiply(op->graph, onnx_input(op, 4), onnx_input(op, 1));
    return nb_dequantize(op->graph, bias, (nb_quantization){scale, .axis = -1});
}

static nb_value *lower_convolution(onnx_operator *op) {
    return quantize_result(
        op, onnx_convolve(op, real_input(op, 0, 1), real_input(op, 3, 0), real_bias(op, 8)), 6, 0);
}

/* The bytes are moved, not their real values, which would hide the 8-bit form. */
static nb_value *lower_convolution_in_either_layout(onnx_operator *op) {
    if (!onnx_flag(op, "channels_last", false)) return lower_convolution(op);
    nb_value *x =
        onnx_with_rank(op->graph, onnx_input(op, 0), nb_rank(op->graph, onnx_input(op, 3)));
    op->inputs.items[0] = nb_move_axis(op->graph, x, -1, 1);
    return nb_move_axis(op->graph, lower_convolution(op), 1, -1);
}

static nb_value *lower_matmul(onnx_operator *op) {
    return quantize_result(op, nb_matmul(op->graph, real_input(op, 0, -2), real_input(op, 3, -1)),
                           6, 0);
}

static nb_value *lower_gemm(onnx_operator *op) {
    nb_value *b = real_input(op, 3, onnx_flag(op, "transB", false) ? 0 : 1);
    nb_value *result =
        onnx_gemm(op, real_input(op, 0, 0), b, real_bias(op, 6), onnx_float(op, "alpha", 1));
    return onnx_optional_input(op, 7) ? quantize_result(op, result, 7, 0) : result;
}

static nb_value *lower_arithmetic(onnx_operator *op) {
    return quantize_result(
        op, nb_arithmetic(op->graph, op->code, real_input(op, 0, 0), real_input(op, 3, 0)), 6, 0);
}

static nb_value *lower_sigmoid(onnx_operator *op) {
    nb_value *x = real_input(op, 0, 0);
    return quantize_result(op, NB_EMIT(op->graph, LOGISTIC, x, x), 3, 0);
}

static nb_value *lower_leaky_relu(onnx_operator *op) {
    nb_value *x = real_input(op, 0, 0),
             *alpha = nb_float(op->graph, onnx_float(op, "alpha", 0.01F));
    return quantize_result(op, NB_EXTENSION(op->graph, LEAKY_RELU, x, x, alpha), 3, 0);
}

static nb_value *lower_softmax(onnx_operator *op) {
    nb_value *y = onnx_normalize_scores(op->graph, ANEURALNETWORKS_SOFTMAX, real_input(op, 0, 0),
                                        onnx_int(op, "axis", -1), onnx_required_int(op, "opset"));
    return quantize_result(op, y, 3, 0);
}

static nb_value *lower_average_pool(onnx_operator *op) {
    return quantize_result(
        op, onnx_average_pool(op, real_input(op, 0, 0), !onnx_flag(op, "channels_last", false)), 3,
        0);
}

static nb_value *lower_global_pool(onnx_operator *op) {
    nb_pooling whole = {.window.channels_first = !onnx_flag(op, "channels_last", false)};
    return quantize_result(op, nb_average_pool(op->graph, real_input(op, 0, 0), whole, false), 3,
                           0);
}

static nb_value *lower_concatenate(onnx_operator *op) {
    nb_values parts = {0};
    for (uint32_t i = 2; i < op->inputs.count; i += 3)
        nb_append(op->graph, &parts, real_input(op, i, 0));
    return quantize_result(op, nb_concatenate(op->graph, parts, onnx_required_int(op, "axis")), 0,
                           2);
}

static nb_value *lower_where(onnx_operator *op) {
    return quantize_result(
        op, nb_select(op->graph, onnx_input(op, 0), real_input(op, 1, 0), real_input(op, 4, 0)), 7,
        1);
}

const onnx_lowering onnx_quantization_lowerings[] = {
    {"DequantizeLinear", lower_dequantize, .flags = ONNX_NARROW},
    {"DynamicQuantizeLinear", lower_quantize_dynamically},
    {"MatMulInteger", lower_integer_matmul},
    {"QLinearConv", lower_convolution},
    {"QLinearMatMul", lower_matmul},
    {"QuantizeLinear", lower_quantize, .flags = ONNX_NARROW},
    {ONNX_MICROSOFT("DequantizeLinear"), lower_dequantize, .flags = ONNX_NARROW},
    {ONNX_MICROSOFT("DynamicQuantizeMatMul"), lower_dynamic_matmul},
    {ONNX_MICROSOFT("MatMulIntegerToFloat"), lower_matmul_to_float},
    {ONNX_MICROSOFT("QGemm"), lower_gemm},
    {ONNX_MICROSOFT("QLinearAdd"), lower_arithmetic, ANEURALNETWORKS_ADD},
    {ONNX_MICROSOFT("QLinearAveragePool"), lower_average_pool},
    {ONNX_MICROSOFT("QLinearConcat"), lower_concatenate},
    {ONNX_MICROSOFT("QLinearConv"), lower_convolution_in_either_layout},
    {ONNX_MICROSOFT("QLinearGlobalAveragePool"), lower_global_pool},
    {ONNX_MICROSOFT("QLinearLeakyRelu"), lower_leaky_relu},
    {ONNX_MICROSOFT("QLinearMul"), lower_arithmetic, ANEURALNETWORKS_MUL},
    {ONNX_MICROSOFT("QLinearSigmoid"), lower_sigmoid},
    {ONNX_MICROSOFT("QLinearSoftmax"), lower_softmax},
    {ONNX_MICROSOFT("QLinearWhere"), lower_where},
    {ONNX_MICROSOFT("QuantizeLinear"), lower_quantize, .flags = ONNX_NARROW},
    {0},
};
