/* What exporters write reaches the steps that a graph written for us would, with the same results.
 */
#include <math.h>

#include "runtime/builder/convolution.h"
#include "runtime/builder/matmul.h"
#include "runtime/builder/normalization.h"
#include "runtime/builder/pooling.h"
#include "runtime/builder/recurrent.h"
#include "runtime/builder/resize.h"
#include "runtime/tests/composed_graph.h"

#define CLOSE 2e-5
#define ORDER(...) ((int32_t[]){__VA_ARGS__})
#define ADD(a, b) NB_ARITHMETIC(graph, ADD, a, b)
#define SUB(a, b) NB_ARITHMETIC(graph, SUB, a, b)
#define MUL(a, b) NB_ARITHMETIC(graph, MUL, a, b)
#define DIV(a, b) NB_ARITHMETIC(graph, DIV, a, b)
#define NUMBER(value) nb_number(graph, nb_of_type(graph, NN_F32), value)
#define WEIGHTS(...) MUL(composed_constant(NN_F32, SHAPE(__VA_ARGS__)), NUMBER(0.25))

enum { BATCH = 1, ALL_BUT_CHANNELS = 0xD };

static nb_graph *graph;

/* As PyTorch has it: channels first, with an OIHW filter. */
static nb_value *convolve(nb_value *x, nn_shape filter) {
    return nb_convolve(graph, x, MUL(composed_constant(NN_F32, filter), NUMBER(0.25)),
                       (nb_convolution){{true, .padding = NNAPID_PADDING_SAME_LOWER}, 0, 1});
}

static nb_value *clamp(nb_value *x, double low, double high) {
    return NB_EXTENSION(graph, CLAMP, x, x, NUMBER(low), NUMBER(high));
}

static nb_value *normalize_batch(nb_value *x, uint32_t channels) {
    return nb_batch_normalization(
        graph, x, WEIGHTS(channels), ADD(WEIGHTS(channels), NUMBER(1)),
        (nb_normalization){WEIGHTS(channels), WEIGHTS(channels), 1e-5F, 1});
}

static void a_channels_first_network_is_transposed_only_at_its_start(void) {
    graph = composed_begin(1);
    nb_value *x = composed_input(NN_F32, SHAPE(2, 3, 9, 8), ALL_BUT_CHANNELS);
    x = clamp(normalize_batch(convolve(x, SHAPE(8, 3, 3, 3)), 8), -0.1, 0.3);
    nb_value *gate =
        convolve(nb_average_pool(graph, x, (nb_pooling){{true}}, false), SHAPE(8, 8, 1, 1));
    nb_values halves = nb_split(graph, MUL(x, NB_EMIT(graph, LOGISTIC, x, gate)), 1, 2);
    nb_value *branch = nb_max_pool(
        graph, halves.items[0],
        (nb_pooling){{true, .padding = NNAPID_PADDING_SAME_UPPER}, NB_INTS(graph, 2, 3)});
    x = ADD(
        convolve(nb_concatenate(graph, NB_VALUES(halves.items[1], branch), 1), SHAPE(8, 1, 3, 3)),
        x);
    x = nb_resize(graph, x,
                  (nb_resizing){.axes = NB_INTS(graph, 2, 3),
                                .sizes = NB_INTS(graph, 5, 11),
                                .interpolation = NNAPID_INTERPOLATE_LINEAR});
    x = nb_reduce(graph, ANEURALNETWORKS_MEAN, x, x, NB_INTS(graph, -1, 2), false);
    x = nb_gemm(graph, x, WEIGHTS(5, 8),
                (nb_gemm_options){WEIGHTS(5), 0.5, 2, .transpose_b = true});
    composed_check(
        NB_VALUES(x), CLOSE,
        "TRANSPOSE CONV_2D+SUB+MUL+ADD+CLAMP MEAN CONV_2D LOGISTIC MUL SPLIT MAX_POOL_2D "
        "CONCATENATION CONV_2D ADD RESIZE MEAN FULLY_CONNECTED+MUL+ADD");
}

static void channels_are_shuffled_in_one_step(void) {
    graph = composed_begin(1);
    nb_value *x = composed_input(NN_F32, SHAPE(2, 5, 4, 3), 0);
    x = convolve(nb_transpose(graph, x, ORDER(0, 3, 1, 2)), SHAPE(6, 3, 1, 1));
    x = nb_transpose(graph, nb_reshape(graph, x, SHAPE(2, 2, 3, 5, 4)), ORDER(0, 2, 1, 3, 4));
    x = NB_EMIT(graph, TANH, x, nb_reshape(graph, x, SHAPE(2, 6, 5, 4)));
    x = nb_transpose(graph, convolve(x, SHAPE(7, 6, 1, 1)), ORDER(0, 2, 3, 1));
    composed_check(NB_VALUES(x), CLOSE, "CONV_2D TRANSPOSE TANH CONV_2D");
}

static nb_value *mean(nb_value *x, int32_t axis) {
    return nb_reduce(graph, ANEURALNETWORKS_MEAN, x, x, NB_INTS(graph, axis), true);
}

static nb_value *root_mean_square(nb_value *x, int32_t axis) {
    return NB_EMIT(graph, SQRT, x,
                   ADD(mean(NB_EMIT(graph, POW, x, x, NUMBER(2)), axis), NUMBER(1e-3)));
}

static void normalizations_are_put_together_again(void) {
    graph = composed_begin(1);
    nb_value *x = composed_input(NN_F32, SHAPE(2, 4, 19), 1 << 2);
    x = convolve(x, SHAPE(21, 4, 3));
    x = SUB(x, mean(x, 1));
    x = ADD(MUL(DIV(x, root_mean_square(x, 1)), WEIGHTS(21, 1)), WEIGHTS(21, 1));
    x = nb_transpose(graph, x, ORDER(0, 2, 1));
    x = MUL(WEIGHTS(21), MUL(x, DIV(NUMBER(1), root_mean_square(x, -1))));
    composed_check(NB_VALUES(x), CLOSE, "TRANSPOSE CONV_2D LAYER_NORMALIZATION RMS_NORMALIZATION");
}

static nb_value *spell_activation(nb_value *x, int spelling, double slip) {
    nb_value *one = NUMBER(1), *half = NUMBER(0.5 + slip), *six = NUMBER(6 + slip);
    nb_value *erf = NB_EXTENSION(graph, ERF, x, DIV(x, NUMBER(M_SQRT2)));
    nb_value *cubic = ADD(x, MUL(NUMBER(0.044715), NB_EMIT(graph, POW, x, x, NUMBER(3))));
    nb_value *factored = MUL(MUL(x, NUMBER(0.7978846)), ADD(one, MUL(MUL(NUMBER(0.044715), x), x)));
    switch (spelling) {
    case 0: return MUL(MUL(x, ADD(erf, one)), half);
    case 1:
        return MUL(MUL(half, x), ADD(one, NB_EMIT(graph, TANH, x, MUL(cubic, NUMBER(0.7978846)))));
    case 2: return MUL(x, MUL(half, ADD(one, NB_EMIT(graph, TANH, x, factored))));
    case 3: return DIV(MUL(x, clamp(ADD(x, NUMBER(3)), 0, 6)), six);
    case 4:
        return MUL(
            x, DIV(NB_EMIT(graph, ADD, x, x, NUMBER(3), nb_int(graph, ANEURALNETWORKS_FUSED_RELU6)),
                   six));
    default:
        return MUL(NB_EXTENSION(graph, HARD_SIGMOID, x, x, nb_float(graph, 1.0F / 6),
                                nb_float(graph, (float)(0.5 + slip))),
                   x);
    }
}

static void only_true_gelus_and_hard_swishes_become_one_step(void) {
    for (int spelling = 0; spelling < 12; spelling++) {
        graph = composed_begin(spelling);
        nb_value *x = MUL(composed_input(NN_F32, SHAPE(3, 50), BATCH), NUMBER(5));
        composed_check(NB_VALUES(spell_activation(x, spelling % 6, spelling < 6 ? 0 : 0.01)), 2e-6,
                       spelling < 3   ? "MUL GELU"
                       : spelling < 6 ? "MUL HARD_SWISH"
                                      : NULL);
    }
}

static nb_value *project(nb_value *x, uint32_t heads, const int32_t *order) {
    nb_value *y = ADD(WEIGHTS(heads * 5), nb_matmul(graph, x, WEIGHTS(12, heads * 5)));
    y = nb_reshape_to(
        graph, y, NB_JOIN(graph, nb_sizes_of(graph, x, 0, 2), NB_INTS(graph, (int32_t)heads, 5)));
    return nb_transpose(graph, y, order);
}

static void attention_is_one_step_between_its_projections(void) {
    graph = composed_begin(1);
    nb_value *x = composed_input(NN_F32, SHAPE(2, 53, 12), 3);
    nb_value *mask = composed_input(NN_F32, SHAPE(2, 1, 1, 53), 9);
    nb_value *q = project(x, 3, ORDER(0, 2, 1, 3)), *k = project(x, 3, ORDER(0, 2, 3, 1));
    nb_value *v = project(x, 3, ORDER(0, 2, 1, 3));
    nb_value *scores = ADD(DIV(nb_matmul(graph, q, k), NUMBER(sqrt(5))), mask);
    nb_value *mixed = nb_matmul(graph, NB_EMIT(graph, SOFTMAX, x, scores, nb_float(graph, 1)), v);
    mixed = nb_reshape(graph, nb_transpose(graph, mixed, ORDER(0, 2, 1, 3)), SHAPE(2, 53, 15));
    composed_check(
        NB_VALUES(ADD(nb_matmul(graph, mixed, WEIGHTS(15, 12)), x)), CLOSE,
        "FULLY_CONNECTED+ADD FULLY_CONNECTED+ADD FULLY_CONNECTED+ADD ATTENTION+TRANSPOSE FULLY_CONNECTED+ADD");
}

static nb_value *repeated_heads(void) {
    nb_value *x = nb_expand(graph, composed_input(NN_F32, SHAPE(1, 2, 9, 8), 0), 2);
    return nb_reshape(graph, nb_broadcast(graph, x, NB_INTS(graph, 1, 2, 3, 9, 8)),
                      SHAPE(1, 6, 9, 8));
}

static void shared_heads_are_not_repeated(void) {
    graph = composed_begin(1);
    nb_value *q = MUL(composed_input(NN_F32, SHAPE(1, 6, 4, 8), 0), NUMBER(0.3));
    nb_value *scores =
        nb_matmul(graph, q, nb_transpose(graph, repeated_heads(), ORDER(0, 1, 3, 2)));
    nb_value *weights = NB_EMIT(graph, SOFTMAX, q, scores, nb_float(graph, 2));
    composed_check(NB_VALUES(nb_matmul(graph, weights, repeated_heads())), CLOSE, "ATTENTION");
}

static void causal_attention_agrees_across_bands(void) {
    for (uint32_t seed = 0; seed < 12; seed++) {
        graph = composed_begin(seed);
        uint32_t queries = 1 + composed_random(70), keys = 1 + composed_random(seed % 4 ? 70 : 300);
        nb_value *q = composed_input(NN_F32, SHAPE(1, 2, queries, 3), 0);
        nb_value *k = composed_input(NN_F32, SHAPE(1, 1, keys, 3), 0),
                 *v = composed_input(NN_F32, SHAPE(1, 1, keys, 19), 0);
        nb_value *mask = seed % 2 ? composed_input(NN_BOOL8, SHAPE(queries, keys), 0) : NULL;
        composed_check(
            NB_VALUES(nb_attention(graph, q, k, v, (nb_attention_options){mask, 0, seed % 3})),
            CLOSE, "ATTENTION");
    }
}

static void a_recurrent_layer_is_a_product_and_a_loop_each_way(void) {
    graph = composed_begin(1);
    nb_recurrence gru = {NB_GRU,
                         WEIGHTS(2, 21, 4),
                         WEIGHTS(2, 21, 7),
                         WEIGHTS(2, 21),
                         WEIGHTS(2, 21),
                         .direction = NNAPID_BOTH_DIRECTIONS,
                         .gate_order = "rzn"};
    nb_recurrent_results results = nb_recur(graph, composed_input(NN_F32, SHAPE(5, 3, 4), 3), gru);
    composed_check(NB_VALUES(results.sequence), CLOSE,
                   "FULLY_CONNECTED+ADD GRU_LAYER FULLY_CONNECTED+ADD GRU_LAYER CONCATENATION");
}

static nn_shape random_shape(size_t count) {
    nn_shape shape = {2 + composed_random(4)};
    for (uint32_t axis = 0; axis < shape.rank; axis++) shape.dims[axis] = 1;
    for (uint32_t factor = 2; count > 1; factor++)
        for (; count % factor == 0; count /= factor)
            shape.dims[composed_random(shape.rank)] *= factor;
    return shape;
}

static nb_value *random_operation(nb_value *x, nb_value *earlier) {
    nn_shape shape = x->tensor.shape, part = shape;
    int32_t rank = (int32_t)shape.rank, axis = (int32_t)composed_random(shape.rank);
    uint32_t size = shape.dims[axis];
    bool is_alike = nn_shape_equal(&earlier->tensor.shape, &shape);
    part.dims[axis] = 1;
    switch (composed_random(14)) {
    case 0:
    case 1: return nb_move_axis(graph, x, axis, (int32_t)composed_random(shape.rank));
    case 2: return nb_reshape(graph, x, random_shape(nn_element_count(&x->tensor)));
    case 3: return rank < 5 ? nb_expand(graph, x, axis) : x;
    case 4: return SUB(composed_constant(NN_F32, axis ? part : nb_without_axis(shape, 0)), x);
    case 5: return is_alike ? ADD(earlier, x) : NB_EMIT(graph, TANH, x, x);
    case 6:
        return nb_concatenate(
            graph, NB_VALUES(x, is_alike ? earlier : composed_constant(NN_F32, part)), axis);
    case 7: return size % 2 ? nb_pad(graph, x, axis, 1, 2) : nb_split(graph, x, axis, 2).items[1];
    case 8: return nb_slice(graph, x, axis, size > 1, -1);
    case 9:
        return nb_reduce(graph, ANEURALNETWORKS_REDUCE_MAX, x, x, NB_INTS(graph, axis - rank),
                         rank < 3 || size % 2);
    case 10:
        return size % 2 ? NB_EMIT(graph, SOFTMAX, x, x, nb_float(graph, 1))
                        : NB_EMIT(graph, SOFTMAX, x, x, nb_float(graph, 1), nb_int(graph, axis));
    case 11: return MUL(x, mean(x, axis));
    default:
        if (rank < 3 || shape.dims[1] > 32) return x;
        part = (nn_shape){shape.rank,
                          {composed_random(2) ? shape.dims[1] : 3, shape.dims[1], 1, 1, 1}};
        return convolve(x, part);
    }
}

static void random_movements_around_convolutions_change_nothing(void) {
    for (uint32_t seed = 0; seed < 150; seed++) {
        graph = composed_begin(seed);
        nb_value *values[13] = {convolve(
            composed_input(NN_F32, SHAPE(1 + seed % 2, 3, 1 + seed % 3, 4), 0), SHAPE(6, 3, 1, 1))};
        for (uint32_t i = 1; i < NN_COUNT(values); i++)
            values[i] = random_operation(values[i - 1], values[composed_random(i)]);
        composed_check(
            NB_VALUES(values[NN_COUNT(values) - 1], values[composed_random(NN_COUNT(values))]),
            1e-4, NULL);
    }
}

static void borders_are_mirrored_in_one_step(void) {
    for (uint32_t seed = 0; seed < 40; seed++) {
        graph = composed_begin(seed);
        nb_value *x = composed_input(seed % 3 ? NN_F32 : NN_U8, SHAPE(4, 3, 40), 0);
        int32_t amounts[6];
        for (size_t i = 0; i < NN_COUNT(amounts); i++)
            amounts[i] = (int32_t)composed_random(x->tensor.shape.dims[i / 2]);
        nb_value *pairs = nb_reshape(graph, nb_int_list(graph, 6, amounts), SHAPE(3, 2));
        x = NB_EMIT(graph, MIRROR_PAD, x, x, pairs, nb_int(graph, (int32_t)seed % 4));
        composed_check(NB_VALUES(x), 0, "MIRROR_PAD");
    }
}

/* Some indexes lie outside the axis, for each mode that allows it. */
static void elements_are_gathered_along_any_axis(void) {
    for (uint32_t seed = 0; seed < 18; seed++) {
        graph = composed_begin(seed);
        int32_t mode = NNAPID_INDEX_FROM_END + (int32_t)seed / 6;
        nb_value *x = composed_input(seed % 2 ? NN_F32 : NN_F16, SHAPE(5, 5, 5), 0);
        nb_value *indices = nb_new_constant(graph, nb_of_type(graph, NN_I32), SHAPE(2, 4, 3));
        int32_t reach = mode == NNAPID_INDEX_FROM_END ? 5 : 7;
        for (size_t i = 0; i < 24; i++)
            ((int32_t *)indices->tensor.data)[i] =
                (int32_t)composed_random(2 * (uint32_t)reach) - reach;
        x = NB_EXTENSION(graph, GATHER_ELEMENTS, x, x, nb_int(graph, (int32_t)seed % 3),
                         nb_cast(graph, indices, seed % 4 ? NN_I64 : NN_I32), nb_int(graph, mode));
        composed_check(NB_VALUES(x), 0, "GATHER_ELEMENTS");
    }
}

static void plain_bytes_are_pooled_and_resized_on_kernels(void) {
    graph = composed_begin(1);
    nb_value *x = composed_input(NN_I8, SHAPE(1, 6, 5, 7), 0);
    x = nb_max_pool(graph, x,
                    (nb_pooling){{.padding = NNAPID_PADDING_SAME_UPPER}, NB_INTS(graph, 2, 3)});
    x = nb_resize(graph, x,
                  (nb_resizing){.axes = NB_INTS(graph, 1, 2), .sizes = NB_INTS(graph, 12, 11)});
    composed_check(NB_VALUES(x), 0, "MAX_POOL_2D RESIZE");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        COMPOSED_TEST(a_channels_first_network_is_transposed_only_at_its_start),
        COMPOSED_TEST(channels_are_shuffled_in_one_step),
        COMPOSED_TEST(normalizations_are_put_together_again),
        COMPOSED_TEST(only_true_gelus_and_hard_swishes_become_one_step),
        COMPOSED_TEST(attention_is_one_step_between_its_projections),
        COMPOSED_TEST(shared_heads_are_not_repeated),
        COMPOSED_TEST(causal_attention_agrees_across_bands),
        COMPOSED_TEST(a_recurrent_layer_is_a_product_and_a_loop_each_way),
        COMPOSED_TEST(borders_are_mirrored_in_one_step),
        COMPOSED_TEST(elements_are_gathered_along_any_axis),
        COMPOSED_TEST(plain_bytes_are_pooled_and_resized_on_kernels),
        COMPOSED_TEST(random_movements_around_convolutions_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
