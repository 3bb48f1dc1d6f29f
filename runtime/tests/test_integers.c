/* Holds integer arithmetic of every width, on both devices, to C's own, with random shapes that
 * include scalars and empty tensors. */
#include <inttypes.h>
#include <string.h>

#include "runtime/ops/table.h"
#include "runtime/tests/graph_builder.h"

enum { MOST_ELEMENTS = 3 * 3 * 37, ROUNDS = 6 };

static const int32_t types[] = {NN_I8, NN_U8, NN_I16, NN_U16, NN_I32, NN_U32, NN_I64, NN_U64};

/* Numbers are held as 64 bits, to which those of signed types are extended by their sign. */
typedef struct array {
    int32_t type;
    nn_shape shape;
    uint64_t items[MOST_ELEMENTS];
} array;

static bool is_signed(int32_t type) {
    return nn_type(type)->lowest < 0;
}

static uint64_t narrow(int32_t type, uint64_t bits) {
    int spare = 64 - 8 * nn_type(type)->size;
    return is_signed(type) ? (uint64_t)((int64_t)(bits << spare) >> spare) : bits << spare >> spare;
}

static bool is_less(int32_t type, uint64_t a, uint64_t b) {
    return is_signed(type) ? (int64_t)a < (int64_t)b : a < b;
}

static size_t count_of(const nn_shape *shape) {
    return nn_shape_span(shape, 0, shape->rank);
}

static nn_shape draw_shape(test_graph *graph) {
    nn_shape shape = {graph_random(graph, 4)};
    for (uint32_t axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] =
            graph_random(graph, 12) ? 1 + graph_random(graph, axis + 1 < shape.rank ? 3 : 37) : 0;
    return shape;
}

/* Small numbers, those around the type's ends, and any bits at all. */
static uint64_t draw_number(test_graph *graph, int32_t type) {
    uint64_t small = (uint64_t)graph_random(graph, 7) - 3, any = 0;
    for (int i = 0; i < 4; i++) any = any << 16 | graph_random(graph, 1 << 16);
    const uint64_t kinds[] = {small, small + (UINT64_C(1) << (8 * nn_type(type)->size - 1)),
                              graph_random(graph, 70), any, any};
    return narrow(type, kinds[graph_random(graph, NN_COUNT(kinds))]);
}

static uint32_t draw_input(test_graph *graph, int32_t type, nn_shape shape, array *drawn) {
    size_t size = nn_type(type)->size;
    uint64_t bytes[MOST_ELEMENTS];
    *drawn = (array){type, shape};
    for (size_t i = 0; i < count_of(&shape); i++) {
        drawn->items[i] = draw_number(graph, type);
        memcpy((char *)bytes + i * size, &drawn->items[i], size);
    }
    uint32_t input = graph_input(graph, (nn_tensor){type, shape}, bytes);
    /* NNAPI's spelling has neither scalars nor empty tensors. */
    graph->model->operands[input].tensor.shape = shape;
    return input;
}

static void expect(test_graph *graph, int32_t code, nn_index_list inputs, const array *expected) {
    graph_output(graph, graph_operation(graph, code, inputs, (nn_tensor){expected->type}));
    const char *name = nn_find_operation(code)->name;
    size_t size = nn_type(expected->type)->size;
    for (nn_device device = NN_DEVICE_CPU; device <= NN_DEVICE_REFERENCE; device++) {
        test_result result = graph_run(graph, NULL, (nn_compile_options){device});
        if (result.code) fail_msg("%s", result.error.message);
        if (!nn_shape_equal(&result.outputs->shape, &expected->shape))
            fail_msg("%s gave shape %s, not %s", name, nn_shape_text(&result.outputs->shape).text,
                     nn_shape_text(&expected->shape).text);
        for (size_t i = 0; i < count_of(&expected->shape); i++)
            if (memcmp((char *)result.outputs->data + i * size, &expected->items[i], size) != 0)
                fail_msg("%s to %s: element %zu is not %" PRIx64 ", by\n%s", name,
                         nn_type(expected->type)->name, i, expected->items[i], result.steps);
        result_free(&result);
    }
    graph_end(graph);
}

static uint64_t quotient(int32_t type, uint64_t a, uint64_t b, bool floors) {
    if (b == 0) return 0;
    if (!is_signed(type)) return a / b;
    if (b == UINT64_MAX) return -a;
    uint64_t truncated = (uint64_t)((int64_t)a / (int64_t)b);
    return truncated - (floors && truncated * b != a && (a ^ b) >> 63);
}

static uint64_t power(int32_t type, uint64_t a, uint64_t b) {
    if (is_less(type, b, 0) && a != 1 && a != UINT64_MAX) return 0;
    uint64_t result = 1;
    for (int bit = 63; bit >= 0; bit--) result = result * result * (b >> bit & 1 ? a : 1);
    return result;
}

static uint64_t shift_right(int32_t type, uint64_t a, uint64_t b) {
    uint64_t sign = is_less(type, a, 0) ? UINT64_MAX : 0;
    return b < 64 ? (a ^ sign) >> b ^ sign : sign;
}

// clang-format off
#define BINARY_ANSWERS(X) \
    X(ANEURALNETWORKS_ADD, a + b) \
    X(ANEURALNETWORKS_SUB, a - b) \
    X(ANEURALNETWORKS_MUL, a * b) \
    X(ANEURALNETWORKS_DIV, quotient(type, a, b, true)) \
    X(ANEURALNETWORKS_POW, power(type, a, b)) \
    X(ANEURALNETWORKS_MAXIMUM, is_less(type, a, b) ? b : a) \
    X(ANEURALNETWORKS_MINIMUM, is_less(type, a, b) ? a : b) \
    X(ANEURALNETWORKS_PRELU, is_less(type, a, 0) ? a * b : a) \
    X(NNAPID_SQUARED_DIFFERENCE, (a - b) * (a - b)) \
    X(NNAPID_FLOOR_DIV, quotient(type, a, b, true)) \
    X(NNAPID_TRUNCATE_DIV, quotient(type, a, b, false)) \
    X(NNAPID_FLOOR_MOD, b ? a - b * quotient(type, a, b, true) : 0) \
    X(NNAPID_TRUNCATE_MOD, b ? a - b * quotient(type, a, b, false) : 0) \
    X(NNAPID_BITWISE_AND, a & b) \
    X(NNAPID_BITWISE_OR, a | b) \
    X(NNAPID_BITWISE_XOR, a ^ b) \
    X(NNAPID_SHIFT_LEFT, b < 64 ? a << b : 0) \
    X(NNAPID_SHIFT_RIGHT, shift_right(type, a, b)) \
    X(ANEURALNETWORKS_EQUAL, a == b) \
    X(ANEURALNETWORKS_NOT_EQUAL, a != b) \
    X(ANEURALNETWORKS_LESS, is_less(type, a, b)) \
    X(ANEURALNETWORKS_LESS_EQUAL, !is_less(type, b, a)) \
    X(ANEURALNETWORKS_GREATER, is_less(type, b, a)) \
    X(ANEURALNETWORKS_GREATER_EQUAL, !is_less(type, a, b))
#define UNARY_ANSWERS(X) \
    X(ANEURALNETWORKS_ABS, is_less(type, a, 0) ? -a : a) \
    X(ANEURALNETWORKS_NEG, -a) \
    X(ANEURALNETWORKS_RELU, is_less(type, a, 0) ? 0 : a) \
    X(NNAPID_SIGN, is_less(type, a, 0) ? UINT64_MAX : a != 0) \
    X(NNAPID_ROUND, a) \
    X(NNAPID_BITWISE_NOT, ~a)
// clang-format on
#define CODE(code, formula) code,

static uint64_t answer(int32_t code, int32_t type, uint64_t a, uint64_t b) {
#define CASE(each, formula)                                                                        \
    if (code == (each)) return formula;
    BINARY_ANSWERS(CASE)
    UNARY_ANSWERS(CASE)
    fail();
    return 0;
}

/* Declares `code`, `type` and a `graph`, several times for each pair of the two. */
#define EACH_CASE(codes, ...)                                                                      \
    for (size_t turn = 0; turn < NN_COUNT(codes) * NN_COUNT(types) * ROUNDS; turn++) {             \
        int32_t code = (codes)[turn / NN_COUNT(types) / ROUNDS];                                   \
        int32_t type = types[turn % NN_COUNT(types)];                                              \
        test_graph graph = graph_begin(turn);                                                      \
        __VA_ARGS__                                                                                \
    }

static void check_binary(test_graph *graph, int32_t code, int32_t type) {
    nn_shape shape = draw_shape(graph), tail = {graph_random(graph, shape.rank + 1)};
    memcpy(tail.dims, shape.dims + shape.rank - tail.rank, tail.rank * sizeof(uint32_t));
    bool swaps = graph_random(graph, 2);
    array a, b;
    uint32_t inputs[] = {draw_input(graph, type, swaps ? tail : shape, &a),
                         draw_input(graph, type, swaps ? shape : tail, &b), graph_int(graph, 0)};
    const nn_form *form = nn_find_operation(code)->forms.items;
    array expected = {form->outputs.items->type == NN_BOOL8 ? NN_BOOL8 : type, shape};
    for (size_t i = 0; i < count_of(&shape); i++)
        expected.items[i] =
            answer(code, type, a.items[i % count_of(&a.shape)], b.items[i % count_of(&b.shape)]);
    expect(graph, code, (nn_index_list){inputs, form->inputs.count}, &expected);
}

static void binary_operations_wrap(void **state) {
    (void)state;
    static const int32_t codes[] = {BINARY_ANSWERS(CODE)};
    EACH_CASE(codes, check_binary(&graph, code, type);)
}

static void unary_operations_wrap(void **state) {
    (void)state;
    static const int32_t codes[] = {UNARY_ANSWERS(CODE)};
    EACH_CASE(codes, {
        array x;
        uint32_t input = draw_input(&graph, type, draw_shape(&graph), &x);
        for (size_t i = 0; i < count_of(&x.shape); i++)
            x.items[i] = answer(code, type, x.items[i], 0);
        expect(&graph, code, OPERANDS(input), &x);
    })
}

static void casts_keep_the_low_bits(void **state) {
    (void)state;
    EACH_CASE(types, {
        array x;
        uint32_t input = draw_input(&graph, type, draw_shape(&graph), &x);
        x.type = code;
        expect(&graph, ANEURALNETWORKS_CAST, OPERANDS(input), &x);
    })
}

static uint64_t fold_line(int32_t code, int32_t type, const uint64_t *line, size_t length) {
    uint64_t lowest = (uint64_t)nn_type(type)->lowest, highest = narrow(type, lowest - 1);
    bool wants_largest = code == ANEURALNETWORKS_REDUCE_MAX || code == ANEURALNETWORKS_ARGMAX;
    uint64_t sum = 0, product = 1, best = wants_largest ? lowest : highest, place = 0;
    for (size_t i = 0; i < length; i++) {
        sum += line[i];
        product *= line[i];
        if (wants_largest ? is_less(type, best, line[i]) : is_less(type, line[i], best))
            best = line[i], place = i;
    }
    if (code == ANEURALNETWORKS_REDUCE_SUM) return sum;
    if (code == ANEURALNETWORKS_REDUCE_PROD) return product;
    return code == ANEURALNETWORKS_ARGMAX || code == ANEURALNETWORKS_ARGMIN ? place : best;
}

static void lines_fold_exactly(void **state) {
    (void)state;
    static const int32_t codes[] = {ANEURALNETWORKS_REDUCE_SUM, ANEURALNETWORKS_REDUCE_PROD,
                                    ANEURALNETWORKS_REDUCE_MAX, ANEURALNETWORKS_REDUCE_MIN,
                                    ANEURALNETWORKS_ARGMAX,     ANEURALNETWORKS_ARGMIN};
    EACH_CASE(codes, {
        bool searches = code == ANEURALNETWORKS_ARGMAX || code == ANEURALNETWORKS_ARGMIN;
        uint32_t rows = graph_random(&graph, 4), length = searches + graph_random(&graph, 9);
        array x, expected = {searches ? NN_I64 : type, SHAPE(rows)};
        uint32_t input = draw_input(&graph, type, SHAPE(rows, length), &x);
        for (size_t row = 0; row < rows; row++)
            expected.items[row] = fold_line(code, type, x.items + row * length, length);
        uint32_t axes = graph_constant(&graph, (nn_tensor){NN_I32, SHAPE(1)}, &(int32_t){1});
        expect(&graph, code,
               searches ? OPERANDS(input, graph_int(&graph, 1))
                        : OPERANDS(input, axes, graph_bool(&graph, false)),
               &expected);
    })
}

static void products_of_matrices_wrap(void **state) {
    (void)state;
    static const int32_t codes[] = {ANEURALNETWORKS_BATCH_MATMUL};
    EACH_CASE(codes, {
        uint32_t rows = graph_random(&graph, 5), depth = graph_random(&graph, 5), columns = 3;
        bool widens = nn_type(type)->size == 1 && graph_random(&graph, 2);
        array a, b, expected = {widens ? NN_I32 : type, SHAPE(rows, columns)};
        nn_index_list inputs = OPERANDS(draw_input(&graph, type, SHAPE(rows, depth), &a),
                                        draw_input(&graph, type, SHAPE(depth, columns), &b));
        for (size_t i = 0; i < (size_t)rows * columns; i++)
            for (size_t k = 0; k < depth; k++)
                expected.items[i] +=
                    a.items[i / columns * depth + k] * b.items[k * columns + i % columns];
        expect(&graph, code, inputs, &expected);
    })
}

static uint32_t no_sizes(test_graph *graph, nn_shape shape) {
    array unused;
    return draw_input(graph, NN_I32, shape, &unused);
}

/* The inputs after the first with which an operation leaves a scalar as it is. */
static uint32_t leave_scalar(test_graph *graph, int32_t code, uint32_t *inputs) {
    bool takes_update = code == NNAPID_UPDATE_SLICE, pads = code == ANEURALNETWORKS_PAD;
    uint32_t count = 1;
    if (takes_update) inputs[count++] = inputs[0];
    inputs[count++] = no_sizes(graph, pads ? SHAPE(0, 2) : SHAPE(0));
    if (code == ANEURALNETWORKS_SLICE) inputs[count++] = no_sizes(graph, SHAPE(0));
    return count;
}

static void scalars_can_be_moved(void **state) {
    (void)state;
    static const int32_t codes[] = {ANEURALNETWORKS_RESHAPE, ANEURALNETWORKS_TILE,
                                    ANEURALNETWORKS_SLICE,   ANEURALNETWORKS_TRANSPOSE,
                                    ANEURALNETWORKS_PAD,     NNAPID_BROADCAST_TO,
                                    NNAPID_UPDATE_SLICE,     ANEURALNETWORKS_EXPAND_DIMS};
    EACH_CASE(codes, {
        array x;
        uint32_t inputs[3] = {draw_input(&graph, type, (nn_shape){0}, &x), graph_int(&graph, 0)};
        bool expands = code == ANEURALNETWORKS_EXPAND_DIMS;
        uint32_t count = expands ? 2 : leave_scalar(&graph, code, inputs);
        if (expands) x.shape = SHAPE(1);
        expect(&graph, code, (nn_index_list){inputs, count}, &x);
    })
}

static void updating_nothing_changes_nothing(void **state) {
    (void)state;
    static const int32_t codes[] = {NNAPID_UPDATE_SLICE, NNAPID_SCATTER_ND,
                                    NNAPID_SCATTER_ELEMENTS};
    EACH_CASE(codes, {
        array x, other;
        uint32_t input = draw_input(&graph, type, SHAPE(graph_random(&graph, 3), 5), &x);
        uint32_t updates = draw_input(&graph, type, SHAPE(0, 5), &other);
        uint32_t zero = graph_int(&graph, 0);
        uint32_t indices = draw_input(&graph, type,
                                      code == NNAPID_UPDATE_SLICE ? SHAPE(2)
                                      : code == NNAPID_SCATTER_ND ? SHAPE(0, 1)
                                                                  : SHAPE(0, 5),
                                      &other);
        expect(&graph, code,
               code == NNAPID_UPDATE_SLICE ? OPERANDS(input, updates, indices)
               : code == NNAPID_SCATTER_ND ? OPERANDS(input, indices, updates, zero)
                                           : OPERANDS(input, zero, indices, updates, zero),
               &x);
    })
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(binary_operations_wrap),           cmocka_unit_test(unary_operations_wrap),
        cmocka_unit_test(casts_keep_the_low_bits),          cmocka_unit_test(lines_fold_exactly),
        cmocka_unit_test(products_of_matrices_wrap),        cmocka_unit_test(scalars_can_be_moved),
        cmocka_unit_test(updating_nothing_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
