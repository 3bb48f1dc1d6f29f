/* What the validator says of a graph as a whole, and plans that change with an execution's inputs.
 */
#include <string.h>

#include "runtime/ops/table.h"
#include "runtime/tests/operation_checks.h"

enum { VECTORS = 4 };

/* Operands 0 to 3 are vectors; 0 is the input and 3 the output. Each edge is a NEG. */
static int finish_with_edges(test_graph *g, const uint32_t (*edges)[2], size_t count,
                             nn_error *error) {
    graph_input(g, (nn_tensor){NN_F32, SHAPE(2)}, FLOATS(1, -2));
    for (int i = 1; i < VECTORS; i++) graph_operand(g, (nn_tensor){NN_F32, SHAPE(2)});
    graph_output(g, VECTORS - 1);
    for (size_t i = 0; i < count; i++)
        NN_TRY(nn_model_add_operation(g->model, nn_find_operation(ANEURALNETWORKS_NEG), 1,
                                      &edges[i][0], 1, &edges[i][1], error));
    NN_TRY(nn_model_identify(g->model, 1, g->inputs, 1, g->outputs, error));
    return nn_model_finish(g->model, error);
}

static void operations_may_be_added_in_any_order(void **state) {
    test_graph *g = *state;
    nn_error error;
    assert_int_equal(finish_with_edges(g, (const uint32_t[][2]){{2, 3}, {0, 1}, {1, 2}}, 3, &error),
                     0);
    test_result result = graph_run(g, NULL, (nn_compile_options){0});
    EXPECT_VALUES(result.outputs, -1, 2);
    result_free(&result);
}

static void faults_of_the_whole_graph_are_named(void **state) {
    (void)state;
    static const struct {
        uint32_t edges[3][2];
        size_t count;
        const char *words;
    } faults[] = {{{{1, 2}, {2, 1}, {2, 3}}, 3, "depends on its own result"},
                  {{{0, 3}, {0, 3}}, 2, "operand 3 is written twice"},
                  {{{0, 3}, {3, 0}}, 2, "operand 0, which is a model input"},
                  {{{0, 1}}, 1, "no operation writes output 0"},
                  {{{1, 3}}, 1, "operand 1, which has no value"}};
    for (size_t i = 0; i < NN_COUNT(faults); i++) {
        test_graph graph = graph_begin(1);
        nn_error error;
        assert_int_equal(finish_with_edges(&graph, faults[i].edges, faults[i].count, &error),
                         ANEURALNETWORKS_BAD_DATA);
        if (!strstr(error.message, faults[i].words)) fail_msg("%s", error.message);
        graph_end(&graph);
    }
}

enum { DEPTH = 3, COLUMNS = 2, MOST_ROWS = 12 };

static void expect_product(nn_compilation *compilation, uint32_t rows, int32_t activation,
                           float weight) {
    float x[MOST_ROWS * DEPTH], y[MOST_ROWS * COLUMNS];
    float weights[COLUMNS * DEPTH] = {weight, weight, weight, -1, 0, 0};
    for (uint32_t i = 0; i < rows * DEPTH; i++) x[i] = (float)i;
    nn_argument inputs[] = {{x, sizeof x, .shape = SHAPE(rows, DEPTH)},
                            {weights, sizeof weights},
                            {&activation, sizeof activation}};
    nn_argument output = {y, sizeof y};
    nn_error error;
    assert_int_equal(nn_execute(compilation, &(nn_request){inputs, &output, 3, 1}, &error), 0);
    assert_true(nn_shape_equal(&output.shape, &SHAPE(rows, COLUMNS)));
    for (size_t row = 0; row < rows; row++) {
        const float *given = x + row * DEPTH;
        assert_near(y[row * COLUMNS], weight * (given[0] + given[1] + given[2]), 0);
        assert_near(y[row * COLUMNS + 1], activation ? 0 : -given[0], 0);
    }
}

static void note_kernel(void *kernel, const nn_step_report *step) {
    *(const char **)kernel = step->kernel;
}

/* There are more sizes than plans are kept, so plans are made, found again, dropped and remade. */
static void shapes_parameters_and_weights_may_change_between_executions(void **state) {
    test_graph *g = *state;
    uint32_t inputs[] = {graph_operand(g, (nn_tensor){NN_F32, SHAPE(0, DEPTH)}),
                         graph_operand(g, (nn_tensor){NN_F32, SHAPE(COLUMNS, DEPTH)}),
                         graph_operand(g, (nn_tensor){NN_SCALAR_I32})};
    uint32_t bias = graph_constant(g, (nn_tensor){NN_F32, SHAPE(COLUMNS)}, FLOATS(0, 0));
    uint32_t output =
        graph_operation(g, ANEURALNETWORKS_FULLY_CONNECTED,
                        OPERANDS(inputs[0], inputs[1], bias, inputs[2]), (nn_tensor){NN_F32});
    nn_error error;
    nn_engine *engine;
    nn_compilation *compilation;
    assert_int_equal(nn_model_identify(g->model, 3, inputs, 1, &output, &error), 0);
    assert_int_equal(nn_model_finish(g->model, &error), 0);
    assert_int_equal(nn_engine_create(&(nn_engine_options){0}, &engine, &error), 0);
    assert_int_equal(
        nn_compile(engine, g->model, &(nn_compile_options){0}, NULL, &compilation, &error), 0);
    assert_false(nn_compilation_describe(compilation, NULL, NULL).planned);
    for (int turn = 0; turn < 200; turn++)
        expect_product(compilation, 1 + graph_random(g, MOST_ROWS), (int32_t)graph_random(g, 2),
                       (float)turn);
    const char *kernel = "";
    assert_true(nn_compilation_describe(compilation, note_kernel, (void *)&kernel).planned);
    assert_non_null(strstr(kernel, "gemm"));
    nn_compilation_release(compilation);
    nn_engine_destroy(engine);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(operations_may_be_added_in_any_order),
        cmocka_unit_test(faults_of_the_whole_graph_are_named),
        GRAPH_TEST(shapes_parameters_and_weights_may_change_between_executions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
