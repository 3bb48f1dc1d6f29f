/* Matrix products of real numbers and plain integers. */
#include "bindings/onnx/lowerings.h"
#include "runtime/builder/matmul.h"

/* Where each turn of a loop takes one step of a sequence and multiplies it by stored weights, the
 * whole sequence is multiplied beforehand, which reads them once. NULL for any other product. */
static nb_value *multiply_before_loop(onnx_operator *op, const nb_value *step, nb_value *weights) {
    nb_value *sequence = nb_operand_of(step, ANEURALNETWORKS_GATHER, 0);
    if (!sequence || !op->outside_loop || sequence->graph != op->outside_loop) return NULL;
    nb_value *index = nb_operand_of(step, ANEURALNETWORKS_GATHER, 2);
    const int32_t *axis = nb_operand_of(step, ANEURALNETWORKS_GATHER, 1)->tensor.data;
    const nn_shape *shape = &sequence->tensor.shape;
    if (index->graph != op->graph || !nn_shape_equal(&index->tensor.shape, &ONNX_SCALAR) ||
        *axis != 0 || !weights->tensor.data || weights->tensor.shape.rank != 2 || shape->rank < 2 ||
        shape->dims[shape->rank - 1] != weights->tensor.shape.dims[0])
        return NULL;
    return onnx_gather(op->graph, nb_matmul(op->outside_loop, sequence, weights), 0, index);
}

static nb_value *lower_matmul(onnx_operator *op) {
    nb_value *a = onnx_input(op, 0), *b = onnx_input(op, 1),
             *early = multiply_before_loop(op, a, b);
    return early ? early : nb_matmul(op->graph, a, b);
}

static nb_value *flip(nb_graph *graph, nb_value *x) {
    return nb_rank(graph, x) < 2 ? x : nb_move_axis(graph, x, -1, -2);
}

nb_value *onnx_gemm(onnx_operator *op, nb_value *a, nb_value *b, nb_value *c, float beta) {
    nb_graph *graph = op->graph;
    nb_gemm_options options = {beta != 0 && c && !nb_is_empty(c) ? c : NULL,
                               onnx_float(op, "alpha", 1), beta, onnx_flag(op, "transA", false),
                               onnx_flag(op, "transB", false)};
    b = onnx_with_rank(graph, b, 2);
    if (op->version < 29 || nb_rank(graph, a) == 2)
        return nb_gemm(graph, onnx_with_rank(graph, a, 2), b, options);
    nb_value *product = nb_matmul(graph, options.transpose_a ? flip(graph, a) : a,
                                  options.transpose_b ? flip(graph, b) : b);
    if (!onnx_is_real(a) && (options.alpha != 1 || beta != 1))
        ONNX_REFUSE(op, "scaled batches of integers are not supported");
    return onnx_add(graph, onnx_times(graph, product, options.alpha),
                    options.c ? onnx_times(graph, c, beta) : NULL);
}

static nb_value *lower_gemm(onnx_operator *op) {
    return onnx_gemm(op, onnx_input(op, 0), onnx_input(op, 1), onnx_optional_input(op, 2),
                     onnx_float(op, "beta", 1));
}

static nb_value *lower_fused_gemm(onnx_operator *op) {
    static const char *const names[] = {"activation_alpha", "activation_beta"};
    nb_graph *graph = op->graph;
    nb_values parameters = {0};
    for (size_t i = 0; i < NN_COUNT(names) && onnx_find_attribute(op, names[i]); i++)
        nb_append(graph, &parameters,
                  onnx_flatten(graph, onnx_scalar(graph, NN_F32, onnx_float(op, names[i], 0))));
    return onnx_fused_activation(op, lower_gemm(op),
                                 parameters.count ? nb_concatenate(graph, parameters, 0) : NULL);
}

static nb_value *fused_factor(onnx_operator *op, uint32_t index, const char *flips,
                              const char *moves_batch) {
    nb_value *x = onnx_input(op, index);
    if (onnx_flag(op, moves_batch, false)) x = nb_move_axis(op->graph, x, 0, -2);
    return onnx_flag(op, flips, false) ? flip(op->graph, x) : x;
}

static nb_value *lower_fused_matmul(onnx_operator *op) {
    nb_value *a = fused_factor(op, 0, "transA", "transBatchA"),
             *b = fused_factor(op, 1, "transB", "transBatchB");
    return onnx_times(op->graph, nb_matmul(op->graph, a, b), onnx_float(op, "alpha", 1));
}

static nb_value *lower_grouped_matmul(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *rows = nb_expand(graph, nb_expand(graph, onnx_input(op, 0), 1), 1);
    nb_value *groups = onnx_input(op, 2), *bias = onnx_optional_input(op, 3);
    nb_value *weights = onnx_gather(graph, onnx_input(op, 1), 0, groups);
    if (onnx_flag(op, "transB", false)) weights = flip(graph, weights);
    nb_value *product = nb_squeeze(graph, nb_matmul(graph, rows, weights), 2);
    return onnx_add(graph, product, bias ? onnx_gather(graph, bias, 0, groups) : NULL);
}

const onnx_lowering onnx_matmul_lowerings[] = {
    {"Gemm", lower_gemm},
    {"GroupedMatMul", lower_grouped_matmul},
    {"MatMul", lower_matmul},
    {ONNX_MICROSOFT("FusedGemm"), lower_fused_gemm, .flags = ONNX_WIDE},
    {ONNX_MICROSOFT("FusedMatMul"), lower_fused_matmul},
    {ONNX_MICROSOFT("TransposeMatMul"), lower_fused_matmul},
    {0},
};
