/* Operations that move data, against the index formulas that define them. */
#include "runtime/tests/operation_checks.h"

enum { ROUNDS = 80 };

/* Of every element size; now and then with sides long enough to be copied in tiles. */
static nn_tensor random_tensor(test_graph *g) {
    static const nn_tensor kinds[] = {
        {NN_QU8, .scale = 1, .zero_point = 7}, {NN_F16}, {NN_F32}, {NN_I64}};
    nn_tensor tensor = kinds[graph_random(g, NN_COUNT(kinds))];
    uint32_t rank = tensor.shape.rank = 1 + graph_random(g, 5);
    for (uint32_t axis = 0; axis < rank; axis++)
        tensor.shape.dims[axis] = 1 + graph_random(g, rank <= 2 ? 100 : rank == 3 ? 16 : 4);
    return tensor;
}

static nn_tensor unshaped(nn_tensor tensor) {
    tensor.shape = (nn_shape){0};
    return tensor;
}

static uint32_t per_axis(test_graph *g, uint32_t rank, const int32_t *values) {
    return graph_constant(g, (nn_tensor){NN_I32, {1, {rank}}}, values);
}

/* Output position p of an axis reads position first + p * step of input axis `source`. */
typedef struct axis_map {
    uint32_t source, count;
    int32_t first, step;
} axis_map;

typedef enum { GIVES_ZERO, WRAPS, REFLECTS, MIRRORS } outside;

static int32_t bring_inside(int32_t at, int32_t size, outside rule) {
    if (at >= 0 && at < size) return at;
    if (rule == GIVES_ZERO) return -1;
    if (rule == WRAPS) return at % size;
    return at < 0 ? -at - (rule == MIRRORS) : 2 * size - 1 - at - (rule == REFLECTS);
}

static void expect_mapping(test_graph *g, int32_t code, nn_index_list inputs, nn_tensor input,
                           const axis_map *maps, outside rule) {
    test_result result = run_operation(g, code, inputs, LIKE(unshaped(input)));
    const nn_tensor *output = &result.outputs[0];
    uint32_t rank = input.shape.rank;
    input.data = g->input_data[0];
    assert_int_equal(output->shape.rank, rank);
    for (uint32_t axis = 0; axis < rank; axis++)
        assert_int_equal(output->shape.dims[axis], maps[axis].count);
    for (size_t i = 0; i < nn_element_count(output); i++) {
        size_t rest = i, index = 0;
        bool inside = true;
        for (uint32_t axis = rank; axis-- > 0; rest /= maps[axis].count) {
            axis_map map = maps[axis];
            int32_t at = bring_inside(map.first + (int32_t)(rest % map.count) * map.step,
                                      (int32_t)input.shape.dims[map.source], rule);
            inside &= at >= 0;
            index += at * nn_shape_span(&input.shape, map.source + 1, rank);
        }
        assert_true(nn_load_raw(output, i) ==
                    (inside ? nn_load_raw(&input, index) : input.zero_point));
    }
    next_case(g, &result);
}

static void transposes_any_permutation(void **state) {
    test_graph *g = *state;
    for (int round = 0; round < 3 * ROUNDS; round++) {
        nn_tensor input = random_tensor(g);
        int32_t order[NN_MAX_RANK] = {0};
        axis_map maps[NN_MAX_RANK];
        for (uint32_t i = 0; i < input.shape.rank; i++) {
            uint32_t other = graph_random(g, i + 1);
            order[i] = order[other];
            order[other] = (int32_t)i;
        }
        for (uint32_t i = 0; i < input.shape.rank; i++)
            maps[i] = (axis_map){order[i], input.shape.dims[order[i]], 0, 1};
        expect_mapping(g, ANEURALNETWORKS_TRANSPOSE,
                       OPERANDS(graph_input(g, input, NULL), per_axis(g, input.shape.rank, order)),
                       input, maps, GIVES_ZERO);
    }
}

static void transposes_every_size_around_a_vector(void **state) {
    test_graph *g = *state;
    static const uint32_t sides[] = {2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 32, 34, 50};
    static const nn_tensor kinds[] = {{NN_QU8, .scale = 1}, {NN_F16}, {NN_F32}};
    for (size_t i = 0, count = NN_COUNT(sides); i < NN_COUNT(kinds) * count * count; i++) {
        nn_tensor input = kinds[i / count / count];
        input.shape = SHAPE(sides[i / count % count], sides[i % count]);
        axis_map maps[] = {{1, input.shape.dims[1], 0, 1}, {0, input.shape.dims[0], 0, 1}};
        expect_mapping(g, ANEURALNETWORKS_TRANSPOSE,
                       OPERANDS(graph_input(g, input, NULL), per_axis(g, 2, INTS(1, 0))), input,
                       maps, GIVES_ZERO);
    }
}

static void slices_forwards_and_backwards(void **state) {
    test_graph *g = *state;
    for (int round = 0; round < ROUNDS; round++) {
        nn_tensor input = random_tensor(g);
        uint32_t rank = input.shape.rank;
        int32_t begin[NN_MAX_RANK], end[NN_MAX_RANK], steps[NN_MAX_RANK];
        axis_map maps[NN_MAX_RANK];
        for (uint32_t i = 0; i < rank; i++) {
            int32_t size = (int32_t)input.shape.dims[i], first = (int32_t)graph_random(g, size);
            steps[i] = INTS(1, 1, -1, 2, -3)[graph_random(g, 5)];
            begin[i] = graph_random(g, 2) ? first : first - size;
            end[i] = steps[i] > 0 ? INT32_MAX : INT32_MIN;
            maps[i] = (axis_map){i, 1 + (steps[i] > 0 ? size - 1 - first : -first) / steps[i],
                                 first, steps[i]};
        }
        uint32_t zero = graph_int(g, 0);
        expect_mapping(g, ANEURALNETWORKS_STRIDED_SLICE,
                       OPERANDS(graph_input(g, input, NULL), per_axis(g, rank, begin),
                                per_axis(g, rank, end), per_axis(g, rank, steps), zero, zero, zero),
                       input, maps, GIVES_ZERO);
    }
}

static void pads_with_zero_or_mirror_images(void **state) {
    test_graph *g = *state;
    for (int round = 0; round < ROUNDS; round++) {
        nn_tensor input = random_tensor(g);
        outside rule = (const outside[]){GIVES_ZERO, REFLECTS, MIRRORS}[round % 3];
        int32_t pairs[NN_MAX_RANK][2];
        axis_map maps[NN_MAX_RANK];
        for (uint32_t i = 0; i < input.shape.rank; i++) {
            uint32_t size = input.shape.dims[i];
            for (int side = 0; side < 2; side++)
                pairs[i][side] = (int32_t)graph_random(g, size + (rule != REFLECTS));
            maps[i] = (axis_map){i, pairs[i][0] + size + pairs[i][1], -pairs[i][0], 1};
        }
        uint32_t inputs[] = {
            graph_input(g, input, NULL),
            graph_constant(g, (nn_tensor){NN_I32, SHAPE(input.shape.rank, 2)}, pairs),
            graph_int(g, rule == MIRRORS)};
        expect_mapping(g, rule == GIVES_ZERO ? ANEURALNETWORKS_PAD : ANEURALNETWORKS_MIRROR_PAD,
                       (nn_index_list){inputs, rule == GIVES_ZERO ? 2 : 3}, input, maps, rule);
    }
}

static void tiles_and_broadcasts(void **state) {
    test_graph *g = *state;
    for (int round = 0; round < ROUNDS; round++) {
        nn_tensor input = random_tensor(g);
        bool tiles = round % 2;
        int32_t values[NN_MAX_RANK];
        axis_map maps[NN_MAX_RANK];
        for (uint32_t i = 0; i < input.shape.rank; i++) {
            uint32_t *size = &input.shape.dims[i],
                     count = *size * (tiles ? 1 + graph_random(g, 3) : 1);
            if (graph_random(g, 3) == 0) *size = 1;
            values[i] = (int32_t)(tiles ? count / *size : count);
            maps[i] = (axis_map){i, count, 0, 1};
        }
        expect_mapping(g, tiles ? ANEURALNETWORKS_TILE : NNAPID_BROADCAST_TO,
                       OPERANDS(graph_input(g, input, NULL), per_axis(g, input.shape.rank, values)),
                       input, maps, WRAPS);
    }
}

static uint32_t floats(test_graph *g, nn_shape shape) {
    return graph_input(g, (nn_tensor){NN_F32, shape}, FLOATS(1, 2, 3, 4, 5, 6, 7, 8));
}

static void shrinks_to_the_last_element(void **state) {
    test_graph *g = *state;
    uint32_t zero = graph_int(g, 0);
    test_result result =
        run_operation(g, ANEURALNETWORKS_STRIDED_SLICE,
                      OPERANDS(floats(g, SHAPE(2, 3)), INT_LIST(g, -1, 0), INT_LIST(g, 0, 3),
                               INT_LIST(g, 1, 1), zero, zero, graph_int(g, 1)),
                      LIKE({NN_F32}));
    assert_int_equal(result.outputs[0].shape.rank, 1);
    EXPECT_VALUES(&result.outputs[0], 4, 5, 6);
    next_case(g, &result);
}

static void concatenation_requantizes_and_saturates(void **state) {
    test_graph *g = *state;
    for (int wide = 0; wide < 2; wide++) {
        int32_t type = wide ? NN_QS16 : NN_QS8;
        const void *data =
            wide ? (const void *)(int16_t[]){3, -30000} : (const void *)(int8_t[]){3, -100};
        uint32_t coarse = graph_input(g, (nn_tensor){type, SHAPE(2, 1), 2}, data);
        uint32_t fine = graph_input(g, (nn_tensor){type, SHAPE(2, 1), 0.5F}, data);
        test_result result =
            run_operation(g, ANEURALNETWORKS_CONCATENATION,
                          OPERANDS(coarse, fine, graph_int(g, -1)), LIKE({type, .scale = 1}));
        EXPECT_VALUES(&result.outputs[0], 6, 2, wide ? INT16_MIN : INT8_MIN, wide ? -15000 : -50);
        next_case(g, &result);
    }
}

static void shape_gives_the_dimensions(void **state) {
    test_graph *g = *state;
    test_result result =
        run_operation(g, NNAPID_SHAPE, OPERANDS(floats(g, SHAPE(2, 1, 3))), LIKE({NN_I32}));
    EXPECT_VALUES(&result.outputs[0], 2, 1, 3);
    next_case(g, &result);
}

#define REFUSES(words, OPERATION, ...)                                                             \
    expect_refusal(g, words, ANEURALNETWORKS_##OPERATION, OPERANDS(__VA_ARGS__), LIKE({NN_F32}))

static uint32_t paddings(test_graph *g, int32_t before, int32_t after) {
    return graph_constant(g, (nn_tensor){NN_I32, SHAPE(1, 2)}, INTS(before, after));
}

static void refuses_bad_parameters(void **state) {
    test_graph *g = *state;
    REFUSES("RESHAPE: input 1 (shape) has more than one -1", RESHAPE, floats(g, SHAPE(6)),
            INT_LIST(g, -1, -1));
    REFUSES("no one size", RESHAPE, floats(g, SHAPE(6)), INT_LIST(g, -1, 0));
    REFUSES("has 6 elements", RESHAPE, floats(g, SHAPE(6)), INT_LIST(g, 4, 2));
    REFUSES("whose size is 2", SQUEEZE, floats(g, SHAPE(2, 1)), INT_LIST(g, 0));
    REFUSES("twice", TRANSPOSE, floats(g, SHAPE(2, 3)), INT_LIST(g, 1, 1));
    REFUSES("may not be negative", PAD, floats(g, SHAPE(2)), paddings(g, -1, 0));
    REFUSES("3 (wrap)", MIRROR_PAD, floats(g, SHAPE(2)), paddings(g, 2, 0), graph_int(g, 4));
    g->model->extended = false;
    REFUSES("less than its size", MIRROR_PAD, floats(g, SHAPE(2)), paddings(g, 2, 0),
            graph_int(g, 0));
    REFUSES("input 2 (size)", SLICE, floats(g, SHAPE(4)), INT_LIST(g, 1), INT_LIST(g, INT32_MAX));
    REFUSES("must have shape [2, 3]", CONCATENATION, floats(g, SHAPE(2, 3)), floats(g, SHAPE(2, 2)),
            graph_int(g, 0));
    REFUSES("there are 1 outputs", SPLIT, floats(g, SHAPE(4)), graph_int(g, 0), graph_int(g, 2));
    REFUSES("positive divisor", CHANNEL_SHUFFLE, floats(g, SHAPE(4)), graph_int(g, 0),
            graph_int(g, 0));
    REFUSES("multiple of 4", DEPTH_TO_SPACE, floats(g, SHAPE(1, 1, 1, 6)), graph_int(g, 2));
    REFUSES("from 0 to 0", REVERSE, floats(g, SHAPE(4)), INT_LIST(g, -1));
    nn_tensor bytes = {NN_QU8, SHAPE(2), 1};
    expect_refusal(g, "cannot hold", ANEURALNETWORKS_PAD_V2,
                   OPERANDS(graph_input(g, bytes, NULL), paddings(g, 1, 1), graph_int(g, 256)),
                   LIKE(unshaped(bytes)));
}

static void refuses_sizes_that_would_overflow(void **state) {
    test_graph *g = *state;
    REFUSES("the limit", PAD, floats(g, SHAPE(3)), paddings(g, INT32_MAX, INT32_MAX));
    REFUSES("the limit", TILE, floats(g, SHAPE(4)), INT_LIST(g, (1 << 30) + 1));
    REFUSES("too large", FILL, INT_LIST(g, 65536, 65536, 65536, 65536), graph_float(g, 1));
    REFUSES("has 6 elements", RESHAPE, floats(g, SHAPE(6)),
            INT_LIST(g, 65536, 65536, 65536, 65536));
    REFUSES("blocks of more than", DEPTH_TO_SPACE, floats(g, SHAPE(1, 1, 1, 4)),
            graph_int(g, 65536));
}

static void other_types_and_ranks_need_extensions(void **state) {
    test_graph *g = *state;
    g->model->extended = false;
    REFUSES("rank 0 to 4", TRANSPOSE, floats(g, SHAPE(1, 1, 1, 1, 2)), graph_omitted(g, NN_I32));
    g->model->extended = false;
    expect_refusal(g, "not TENSOR_INT32", ANEURALNETWORKS_PAD,
                   OPERANDS(INT_LIST(g, 1, 2), paddings(g, 1, 1)), LIKE({NN_I32}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(transposes_any_permutation),
        GRAPH_TEST(transposes_every_size_around_a_vector),
        GRAPH_TEST(slices_forwards_and_backwards),
        GRAPH_TEST(pads_with_zero_or_mirror_images),
        GRAPH_TEST(tiles_and_broadcasts),
        GRAPH_TEST(shrinks_to_the_last_element),
        GRAPH_TEST(concatenation_requantizes_and_saturates),
        GRAPH_TEST(shape_gives_the_dimensions),
        GRAPH_TEST(refuses_bad_parameters),
        GRAPH_TEST(refuses_sizes_that_would_overflow),
        GRAPH_TEST(other_types_and_ranks_need_extensions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
