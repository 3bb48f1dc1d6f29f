/* What specs cannot see of the whole operations: their steps, and what changes from run to run. */
#include "runtime/tests/math_cases.h"
#include "runtime/tests/operation_checks.h"

static uint32_t plus_itself(test_graph *graph, uint32_t x, int32_t type) {
    return graph_operation(graph, ANEURALNETWORKS_ADD, OPERANDS(x, x, graph_int(graph, 0)),
                           (nn_tensor){type});
}

static uint32_t update_cache(test_graph *graph, bool keeps_old) {
    uint32_t cache =
        plus_itself(graph, graph_input(graph, (nn_tensor){NN_F32, SHAPE(64, 256)}, NULL), NN_F32);
    uint32_t row = graph_input(graph, (nn_tensor){NN_F32, SHAPE(1, 256)}, NULL);
    uint32_t starts = graph_input(graph, (nn_tensor){NN_I64, SHAPE(2)}, (int64_t[]){17, 5});
    uint32_t updated = graph_operation(graph, NNAPID_UPDATE_SLICE, OPERANDS(cache, row, starts),
                                       (nn_tensor){NN_F32});
    return graph_operation(graph, ANEURALNETWORKS_MUL,
                           OPERANDS(updated, keeps_old ? cache : updated, graph_int(graph, 0)),
                           (nn_tensor){NN_F32});
}

static void an_update_overwrites_only_a_dead_input(void **state) {
    (void)state;
    for (size_t keeps_old = 0; keeps_old < 2; keeps_old++) {
        test_graph graph = graph_begin(1);
        graph_output(&graph, update_cache(&graph, keeps_old));
        test_result result = graph_run(&graph, NULL, (nn_compile_options){NN_DEVICE_CPU});
        assert_int_equal(result.report.arena_bytes, (1 + keeps_old) * 64 * 256 * sizeof(float));
        result_free(&result);
        expect_kernel(&graph, NN_F32, "UPDATE_SLICE update");
    }
}

static void running_totals_go_either_way_along_any_axis(void **state) {
    (void)state;
    static const int32_t types[] = {NN_F32, NN_I32, NN_I64};
    for (int32_t turn = 0; turn < 3 * 3; turn++) {
        test_graph graph = graph_begin(turn);
        int32_t type = types[turn % 3];
        uint32_t x = graph_input(&graph, (nn_tensor){type, SHAPE(5, 37, 70)}, NULL);
        for (int flags = 0; flags < 4; flags++)
            graph_result(&graph, NNAPID_CUMSUM,
                         OPERANDS(plus_itself(&graph, x, type), graph_int(&graph, turn / 3),
                                  graph_bool(&graph, flags & 1), graph_bool(&graph, flags & 2)),
                         (nn_tensor){type});
        graph_expect_agreement(&graph, 0, "cumulative_sum");
        graph_end(&graph);
    }
}

static void casts_of_masks_and_positions_have_steps(void **state) {
    (void)state;
    static const int32_t pairs[][2] = {{NN_BOOL8, NN_I32}, {NN_BOOL8, NN_I64}, {NN_BOOL8, NN_F32},
                                       {NN_U8, NN_F32},    {NN_I8, NN_F32},    {NN_I32, NN_BOOL8},
                                       {NN_I64, NN_BOOL8}, {NN_I64, NN_F32},   {NN_F32, NN_BOOL8},
                                       {NN_F32, NN_I64}};
    const float reals[] = {0, -0.F, 0.5F, -2.5F, 3e9F, 0x1p63F, -0x1p63F, 1e30F, -INFINITY, NAN};
    for (size_t i = 0; i < NN_COUNT(pairs); i++) {
        test_graph graph = graph_begin(i);
        bool is_real = pairs[i][0] == NN_F32;
        nn_tensor like = {pairs[i][0], SHAPE(is_real ? NN_COUNT(reals) : 3000)};
        graph_result(&graph, ANEURALNETWORKS_CAST,
                     OPERANDS(graph_input(&graph, like, is_real ? reals : NULL)),
                     (nn_tensor){pairs[i][1]});
        graph_expect_agreement(&graph, 0, "CAST cast");
        graph_end(&graph);
    }
}

static void a_clamp_that_is_a_relu_fuses(void **state) {
    (void)state;
    static const struct {
        float low, high;
        const char *step;
    } cases[] = {{0, 6, "ADD+CLAMP"}, {-1, 1, "ADD+CLAMP"}, {0, INFINITY, "ADD+CLAMP"},
                 {0, 5, "\nCLAMP"},   {NAN, 2, "\nCLAMP"},  {3, 1, "\nCLAMP"}};
    for (size_t i = 0; i < NN_COUNT(cases); i++) {
        test_graph graph = graph_begin(i);
        uint32_t x = graph_input(&graph, (nn_tensor){NN_F32, SHAPE(99), 8}, NULL);
        nn_tensor bound = {NN_F32, SHAPE(1)};
        graph_result(&graph, NNAPID_CLAMP,
                     OPERANDS(plus_itself(&graph, x, NN_F32),
                              graph_constant(&graph, bound, &cases[i].low),
                              graph_constant(&graph, bound, &cases[i].high)),
                     bound);
        expect_kernel(&graph, NN_F32, cases[i].step);
    }
}

/* The first execution, by which graph_run learns the shapes, draws the first of these. */
static void a_second_run_draws_on(void **state) {
    (void)state;
    for (int32_t code = NNAPID_RANDOM_UNIFORM; code <= NNAPID_RANDOM_NORMAL; code++) {
        test_graph graph = graph_begin(0);
        graph_result(&graph, code, OPERANDS(INT_LIST(&graph, 5), INT_LIST(&graph, 12, 34)),
                     (nn_tensor){NN_F32});
        for (nn_device device = NN_DEVICE_CPU; device <= NN_DEVICE_REFERENCE; device++) {
            test_result result = graph_run(&graph, NULL, (nn_compile_options){device});
            /* LiteRT's second run with these seeds. */
            if (code == NNAPID_RANDOM_UNIFORM)
                EXPECT_NEAR(result.outputs, 1e-7, 0.962247849, 0.775947571, 0.652104974,
                            0.125576735, 0.300673008);
            else
                EXPECT_NEAR(result.outputs, 1e-6, -0.273749411, 0.0450299978, 0.656238079,
                            0.651499093, 0.296106666);
            result_free(&result);
        }
        graph_end(&graph);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_update_overwrites_only_a_dead_input),
        cmocka_unit_test(running_totals_go_either_way_along_any_axis),
        cmocka_unit_test(casts_of_masks_and_positions_have_steps),
        cmocka_unit_test(a_clamp_that_is_a_relu_fuses),
        cmocka_unit_test(a_second_run_draws_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
