/* States: what computations carry from one to the next. */
#include "bindings/c/tests/support.h"

enum { X, TOTAL, NO_ACTIVATION, SUM, NEXT_TOTAL };

/* Its output is the sum of its inputs so far. */
static ANeuralNetworksCompilation *compile_totalling(const char *name, uint32_t length) {
    ANeuralNetworksModel *model;
    OK(ANeuralNetworksModel_create(&model));
    for (int i = X; i <= NEXT_TOTAL; i++)
        OK(ANeuralNetworksModel_addOperand(model, i == NO_ACTIVATION ? RANKLESS(INT32)
                                                                     : TENSOR(FLOAT32, length)));
    OK(ANeuralNetworksModel_setOperandValue(model, NO_ACTIVATION, &(int32_t){0}, 4));
    for (uint32_t result = SUM; result <= NEXT_TOTAL; result++)
        OK(ANeuralNetworksModel_addOperation(model, ANEURALNETWORKS_ADD,
                                             INDEXES(X, TOTAL, NO_ACTIVATION), INDEXES(result)));
    OK(ANeuralNetworksModel_identifyInputsAndOutputs(model, INDEXES(X, TOTAL),
                                                     INDEXES(SUM, NEXT_TOTAL)));
    ANeuralNetworksCompilation *compilation;
    OK(ANeuralNetworksCompilation_create(finished(model), &compilation));
    EXPECT(BAD_DATA, nnapid_compilation_carry(compilation, 3, (const char *[]){"a", "b", "c"}));
    OK(nnapid_compilation_carry(compilation, 1, &name));
    OK(ANeuralNetworksCompilation_finish(compilation));
    ANeuralNetworksModel_free(model);
    return compilation;
}

static void expect_total(ANeuralNetworksCompilation *compilation, nnapid_state *held,
                         float factor) {
    float sum[4];
    ANeuralNetworksExecution *execution = bound_execution(compilation, sum);
    if (held) OK(nnapid_execution_set_state(execution, held));
    OK(ANeuralNetworksExecution_compute(execution));
    assert_multiple_of_input(sum, factor);
    ANeuralNetworksExecution_free(execution);
}

static void compilations_share_a_value_by_its_name(void **state) {
    ANeuralNetworksCompilation *one = compile_totalling("a", 4), *same = compile_totalling("a", 4);
    ANeuralNetworksCompilation *other = compile_totalling("b", 4);
    nnapid_state *held;
    OK(nnapid_state_create(&held));
    expect_total(one, held, 1);
    expect_total(other, held, 1);
    ANeuralNetworksCompilation_free(one);
    expect_total(same, held, 2);
    expect_total(same, NULL, 1);
    expect_total(other, held, 2);
    ANeuralNetworksCompilation_free(same);
    ANeuralNetworksCompilation_free(other);
    nnapid_state_free(held);
}

static void undoing_and_cloning(void **state) {
    ANeuralNetworksCompilation *compilation = compile_totalling("a", 4);
    nnapid_state *held, *clone;
    OK(nnapid_state_create(&held));
    EXPECT(BAD_STATE, nnapid_state_undo(held));
    for (int total = 1; total <= 2; total++) {
        expect_total(compilation, held, (float)total);
        OK(nnapid_state_undo(held));
        expect_total(compilation, held, (float)total);
    }
    OK(nnapid_state_undo(held));
    EXPECT(BAD_STATE, nnapid_state_undo(held));
    OK(nnapid_state_clone(held, &clone));
    expect_total(compilation, held, 2);
    expect_total(compilation, held, 3);
    nnapid_state_free(held);
    expect_total(compilation, clone, 2);
    nnapid_state_free(clone);
    ANeuralNetworksCompilation_free(compilation);
}

static void a_value_of_another_shape_is_refused_and_kept(void **state) {
    ANeuralNetworksCompilation *four = compile_totalling("a", 4), *two = compile_totalling("a", 2);
    nnapid_state *held;
    OK(nnapid_state_create(&held));
    expect_total(four, held, 1);
    float sum[2];
    ANeuralNetworksExecution *execution = new_execution(two);
    OK(ANeuralNetworksExecution_setInput(execution, 0, NULL, ones_to_fours, sizeof sum));
    OK(ANeuralNetworksExecution_setOutput(execution, 0, NULL, sum, sizeof sum));
    EXPECT(BAD_DATA, ANeuralNetworksExecution_setInput(execution, 1, NULL, sum, sizeof sum));
    OK(nnapid_execution_set_state(execution, held));
    EXPECT(OP_FAILED, ANeuralNetworksExecution_compute(execution));
    assert_error_mentions("the state's \"a\" would be");
    expect_total(four, held, 2);
    nnapid_state_free(held);
    ANeuralNetworksExecution_free(execution);
    ANeuralNetworksCompilation_free(four);
    ANeuralNetworksCompilation_free(two);
}

static void a_reusable_execution_keeps_its_state_alive(void **state) {
    ANeuralNetworksCompilation *compilation = compile_totalling("a", 4);
    ANeuralNetworksBurst *burst;
    nnapid_state *held;
    float sum[4];
    ANeuralNetworksExecution *execution = bound_execution(compilation, sum);
    OK(ANeuralNetworksBurst_create(compilation, &burst));
    OK(ANeuralNetworksExecution_setReusable(execution, true));
    OK(nnapid_state_create(&held));
    OK(nnapid_execution_set_state(execution, held));
    nnapid_state_free(held);
    for (int total = 1; total <= 6; total++) {
        OK(total % 2 ? ANeuralNetworksExecution_burstCompute(execution, burst)
                     : ANeuralNetworksExecution_compute(execution));
        assert_multiple_of_input(sum, (float)total);
    }
    ANeuralNetworksExecution_free(execution);
    ANeuralNetworksBurst_free(burst);
    ANeuralNetworksCompilation_free(compilation);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compilations_share_a_value_by_its_name),
        cmocka_unit_test(undoing_and_cloning),
        cmocka_unit_test(a_value_of_another_shape_is_refused_and_kept),
        cmocka_unit_test(a_reusable_execution_keeps_its_state_alive),
    };
    return run_on_both_back_ends(tests, COUNT(tests));
}
