/* The builder's layers give what their formulas do, at sizes that the model leaves open. */
#include "runtime/builder/convolution.h"
#include "runtime/builder/matmul.h"
#include "runtime/builder/normalization.h"
#include "runtime/builder/pooling.h"
#include "runtime/builder/quantization.h"
#include "runtime/builder/recurrent.h"
#include "runtime/ops/elements.h"
#include "runtime/tests/composed_graph.h"

#define ADD(a, b) NB_ARITHMETIC(graph, ADD, a, b)
#define SUB(a, b) NB_ARITHMETIC(graph, SUB, a, b)
#define MUL(a, b) NB_ARITHMETIC(graph, MUL, a, b)
#define DIV(a, b) NB_ARITHMETIC(graph, DIV, a, b)
#define NUMBER(value) nb_number(graph, nb_of_type(graph, NN_F32), value)
#define REALS(...) composed_constant(NN_F32, SHAPE(__VA_ARGS__))

static nb_graph *graph;

static nb_value *standardized(nb_value *x, nb_value *axes) {
    x = SUB(x, nb_reduce(graph, ANEURALNETWORKS_MEAN, x, x, axes, true));
    nb_value *variance = nb_reduce(graph, ANEURALNETWORKS_MEAN, x, MUL(x, x), axes, true);
    return DIV(x, NB_EMIT(graph, SQRT, x, ADD(variance, NUMBER(0.125))));
}

static void instances_and_groups_are_standardized(void) {
    graph = composed_begin(1);
    nb_value *x = composed_input(NN_F32, SHAPE(2, 5, 4, 6), 7);
    nb_normalization options = {REALS(6), REALS(6), 0.125F, -1};
    nb_value *groups = standardized(nb_reshape(graph, x, SHAPE(2, 20, 2, 3)), NB_INTS(graph, 1, 3));
    composed_check_equal(
        NB_VALUES(
            nb_instance_normalization(graph, x, options),
            nb_group_normalization(graph, x, 2, options),
            ADD(MUL(standardized(x, NB_INTS(graph, 1, 2)), options.scale), options.bias),
            ADD(MUL(nb_reshape(graph, groups, SHAPE(2, 5, 4, 6)), options.scale), options.bias)),
        1e-5);
}

static void a_local_response_is_that_of_the_row(void) {
    graph = composed_begin(1);
    nb_value *x = composed_input(NN_F32, SHAPE(2, 7, 3, 2), 0xD);
    composed_check_equal(
        NB_VALUES(nb_local_response_normalization(graph, x, (nb_local_response){5, 2.5F, 0.75F, 2}),
                  NB_EMIT(graph, LOCAL_RESPONSE_NORMALIZATION, x, x, nb_int(graph, 2),
                          nb_float(graph, 2), nb_float(graph, 0.5F), nb_float(graph, 0.75F),
                          nb_int(graph, 1))),
        1e-6);
}

static void vectors_multiply_as_rows_and_columns(void) {
    graph = composed_begin(1);
    nb_value *x = composed_input(NN_F32, SHAPE(3, 4, 4), 1),
             *v = composed_input(NN_F32, SHAPE(4), 1);
    composed_check_equal(
        NB_VALUES(
            nb_matmul(graph, x, v), nb_matmul(graph, v, x),
            nb_reduce(graph, ANEURALNETWORKS_REDUCE_SUM, x, MUL(x, v), NB_INTS(graph, 2), false),
            nb_reduce(graph, ANEURALNETWORKS_REDUCE_SUM, x, MUL(x, nb_expand(graph, v, 1)),
                      NB_INTS(graph, 1), false)),
        1e-6);
}

static nb_value *logistic(nb_value *x) {
    return NB_EMIT(graph, LOGISTIC, x, x);
}

static nb_value *dense(nb_value *x, nb_value *weights, nb_value *bias) {
    return nb_gemm(graph, x, weights, (nb_gemm_options){bias, 1, 1, .transpose_b = true});
}

static void cells_follow_their_gate_orders(void) {
    graph = composed_begin(1);
    nb_value *x = composed_input(NN_F32, SHAPE(2, 3), 1),
             *h = composed_input(NN_F32, SHAPE(2, 4), 1);
    nb_value *c = composed_input(NN_F32, SHAPE(2, 4), 1);
    nb_recurrence lstm = {NB_LSTM, REALS(16, 3),        REALS(16, 4), REALS(16), REALS(16), h,
                          c,       .gate_order = "ifgo"};
    nb_value *const *gates = nb_split(graph,
                                      ADD(dense(x, lstm.weights, lstm.bias),
                                          dense(h, lstm.recurrent_weights, lstm.recurrent_bias)),
                                      1, 4)
                                 .items;
    nb_value *cell =
        ADD(MUL(logistic(gates[1]), c), MUL(logistic(gates[0]), NB_EMIT(graph, TANH, x, gates[2])));
    nb_recurrent_results once = nb_recur_once(graph, x, lstm);

    nb_recurrence gru = {NB_GRU, REALS(12, 3),        REALS(12, 4),        REALS(12), REALS(12),
                         h,      .gate_order = "rzn", .resets_after = true};
    nb_value *const *own = nb_split(graph, dense(x, gru.weights, gru.bias), 1, 3).items;
    nb_value *const *past =
        nb_split(graph, dense(h, gru.recurrent_weights, gru.recurrent_bias), 1, 3).items;
    nb_value *fresh =
        NB_EMIT(graph, TANH, x, ADD(own[2], MUL(logistic(ADD(own[0], past[0])), past[2])));
    composed_check_equal(NB_VALUES(once.cell, once.hidden, nb_recur_once(graph, x, gru).hidden,
                                   cell, MUL(logistic(gates[3]), NB_EMIT(graph, TANH, x, cell)),
                                   ADD(fresh, MUL(logistic(ADD(own[1], past[1])), SUB(h, fresh)))),
                         1e-5);
}

static nb_quantization steps_of(double scale, int32_t type, int32_t zero_point) {
    return (nb_quantization){NUMBER(scale), nb_number(graph, nb_of_type(graph, type), zero_point)};
}

/* With `hides`, the builder cannot tell that the result was dequantized. */
static nb_value *real(nb_value *integers, nb_quantization steps, bool hides) {
    nb_value *value = nb_dequantize(graph, integers, steps);
    return hides ? MUL(value, NUMBER(1)) : value;
}

typedef struct quantized_layer {
    nb_value *filter, *scales, *bias;
} quantized_layer;

static quantized_layer quantized_layer_of(nn_shape filter, uint32_t channels) {
    return (quantized_layer){composed_constant(NN_I8, filter),
                             ADD(MUL(REALS(channels), NUMBER(1e-3)), NUMBER(2e-3)),
                             composed_constant(NN_I32, SHAPE(channels))};
}

/* A convolution, a pool, an addition and a dense layer, as quantizing tools write them. */
static nb_value *quantized_network(nb_value *bytes, const quantized_layer *layers, bool hides) {
    int32_t type = bytes->tensor.type, middle = type == NN_U8 ? 128 : 0;
    nb_quantization first = steps_of(0.021, type, middle + 3),
                    second = steps_of(0.017, type, middle - 99);
    nb_value *x = real(bytes, first, hides);
    nb_value *bias =
        nb_dequantize(graph, layers[0].bias, (nb_quantization){MUL(layers[0].scales, first.scale)});
    nb_value *y = nb_convolve(
        graph, x, nb_dequantize(graph, layers[0].filter, (nb_quantization){layers[0].scales}),
        (nb_convolution){{true, .padding = NNAPID_PADDING_SAME_UPPER}, 0, 1, .bias = bias});
    y = real(nb_quantize(graph, NB_EXTENSION(graph, CLAMP, y, y, NUMBER(0), NUMBER(6)), second),
             second, hides);
    y = nb_max_pool(
        graph, y, (nb_pooling){{true, .padding = NNAPID_PADDING_SAME_LOWER}, NB_INTS(graph, 2, 2)});
    y = ADD(real(nb_quantize(graph, y, second), second, hides), x);
    y = nb_transpose(graph, real(nb_quantize(graph, y, first), first, hides),
                     (int32_t[]){0, 2, 3, 1});
    y = nb_matmul(
        graph, real(nb_quantize(graph, y, first), first, hides),
        nb_dequantize(graph, layers[1].filter, (nb_quantization){layers[1].scales, .axis = 1}));
    bias =
        nb_dequantize(graph, layers[1].bias, (nb_quantization){MUL(layers[1].scales, first.scale)});
    return nb_quantize(graph, NB_EMIT(graph, RELU, y, ADD(y, bias)), second);
}

static void dequantized_operations_run_in_8_bits_and_keep_their_results(void) {
    for (int variant = 0; variant < 4; variant++) {
        graph = composed_begin(variant);
        nb_value *bytes = composed_input(variant % 2 ? NN_I8 : NN_U8, SHAPE(2, 6, 7, 5), 0xD);
        quantized_layer layers[] = {quantized_layer_of(SHAPE(6, 6, 3, 3), 6),
                                    quantized_layer_of(SHAPE(6, 9), 9)};
        nb_value *fused = quantized_network(bytes, layers, false);
        if (variant < 2)
            composed_check(NB_VALUES(fused), 0,
                           "TRANSPOSE CONV_2D+RELU6 MAX_POOL_2D ADD FULLY_CONNECTED+RELU");
        else
            composed_check_equal(NB_VALUES(fused, quantized_network(bytes, layers, true)), 1);
    }
}

static void packed_weights_in_blocks_dequantize_as_any_others(void) {
    graph = composed_begin(1);
    nb_value *packed = composed_constant(NN_U8, SHAPE(1200));
    nb_value *nibbles = nb_unpack_bits(graph, packed, 4, NN_I8, NB_INTS(graph, 40, 60));
    nb_quantization blocks = {REALS(3, 60), composed_constant(NN_I8, SHAPE(3, 60)), 0, 16};
    nb_value *compressed = nb_dequantize(graph, nibbles, blocks);
    assert_non_null(nb_operand_of(compressed, NNAPID_DEQUANTIZE_BLOCKS, 0));
    nb_value *plain = nb_cast(graph, nb_cast(graph, nibbles, NN_I32), NN_I8);
    composed_check_equal(NB_VALUES(compressed, nb_pack_bits(graph, nibbles, 4),
                                   nb_dequantize(graph, plain, blocks), packed),
                         0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        COMPOSED_TEST(instances_and_groups_are_standardized),
        COMPOSED_TEST(a_local_response_is_that_of_the_row),
        COMPOSED_TEST(vectors_multiply_as_rows_and_columns),
        COMPOSED_TEST(cells_follow_their_gate_orders),
        COMPOSED_TEST(dequantized_operations_run_in_8_bits_and_keep_their_results),
        COMPOSED_TEST(packed_weights_in_blocks_dequantize_as_any_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
