/* Synchronous executions: arguments, states, shapes, bursts and time limits. */
#include "bindings/c/tests/support.h"

static void wrong_arguments_are_refused_and_can_be_put_right(void **state) {
    ANeuralNetworksCompilation *compilation = compile(draft_doubling(FOUR_FLOATS));
    ANeuralNetworksExecution *run = new_execution(compilation);
    const float *in = ones_to_fours;
    float out[5];
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksExecution_create(compilation, NULL));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksExecution_setInput(run, 0, NULL, NULL, 16));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksExecution_setOutput(run, 0, NULL, NULL, 16));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksExecution_compute(NULL));
    EXPECT(UNEXPECTED_NULL, nnapid_execution_cancel(NULL));
    EXPECT(BAD_DATA, ANeuralNetworksExecution_setInput(run, 1, NULL, in, 16));
    EXPECT(BAD_DATA, ANeuralNetworksExecution_setInput(run, -1, NULL, in, 16));
    EXPECT(BAD_DATA, ANeuralNetworksExecution_setInput(run, 0, TENSOR(INT32, 4), in, 16));
    EXPECT(BAD_DATA, ANeuralNetworksExecution_setInput(run, 0, TENSOR(FLOAT32, 2, 2), in, 16));
    EXPECT(BAD_DATA, ANeuralNetworksExecution_setInput(run, 0, NULL, in, 12));
    assert_error_mentions("input 0: TENSOR_FLOAT32 [4] takes 16 bytes, but was given 12");
    EXPECT(BAD_DATA, ANeuralNetworksExecution_setOutput(run, 1, NULL, out, 16));
    EXPECT(BAD_DATA, ANeuralNetworksExecution_setOutput(run, 0, NULL, out, 20));
    EXPECT(BAD_DATA, ANeuralNetworksExecution_setMeasureTiming(run, true));
    EXPECT(BAD_DATA, ANeuralNetworksExecution_setTimeout(run, SECOND));

    OK(ANeuralNetworksExecution_setInput(run, 0, FOUR_FLOATS, in, 16));
    EXPECT(BAD_STATE, ANeuralNetworksExecution_setInput(run, 0, NULL, in, 16));
    EXPECT(BAD_STATE, ANeuralNetworksExecution_enableInputAndOutputPadding(run, true));
    EXPECT(BAD_DATA, ANeuralNetworksExecution_compute(run));
    assert_error_mentions("output 0");
    OK(ANeuralNetworksExecution_setOutput(run, 0, NULL, out, 16));
    OK(ANeuralNetworksExecution_compute(run));
    assert_multiple_of_input(out, 2);
    EXPECT(BAD_STATE, ANeuralNetworksExecution_compute(run));
    ANeuralNetworksExecution_free(run);
    ANeuralNetworksCompilation_free(compilation);
}

static void expect_from_every_setter(int code, ANeuralNetworksExecution *run, float *out) {
    assert_int_equal(ANeuralNetworksExecution_enableInputAndOutputPadding(run, true), code);
    assert_int_equal(ANeuralNetworksExecution_setReusable(run, true), code);
    assert_int_equal(ANeuralNetworksExecution_setMeasureTiming(run, true), code);
    assert_int_equal(ANeuralNetworksExecution_setTimeout(run, UINT64_MAX), code);
    assert_int_equal(ANeuralNetworksExecution_setLoopTimeout(run, UINT64_MAX), code);
    assert_int_equal(nnapid_execution_set_profiling(run, true), code);
    assert_int_equal(ANeuralNetworksExecution_setInput(run, 0, NULL, ones_to_fours, 16), code);
    assert_int_equal(ANeuralNetworksExecution_setOutput(run, 0, NULL, out, 16), code);
}

static void expect_from_every_getter(int code, ANeuralNetworksExecution *run) {
    uint32_t number;
    char *json;
    assert_int_equal(ANeuralNetworksExecution_getOutputOperandRank(run, 0, &number), code);
    assert_int_equal(ANeuralNetworksExecution_getOutputOperandDimensions(run, 0, &number), code);
    assert_int_equal(ANeuralNetworksExecution_getDuration(run, 0, &(uint64_t){0}), code);
    assert_int_equal(nnapid_execution_get_profile(run, &json), code);
    free(json);
}

static void settings_come_before_a_computation_and_results_after(void **state) {
    ANeuralNetworksCompilation *compilation = compile_for_one_device(draft_doubling(FOUR_FLOATS));
    ANeuralNetworksExecution *run = new_execution(compilation);
    float out[4];
    expect_from_every_setter(ANEURALNETWORKS_UNEXPECTED_NULL, NULL, out);
    expect_from_every_getter(ANEURALNETWORKS_UNEXPECTED_NULL, NULL);
    expect_from_every_setter(ANEURALNETWORKS_NO_ERROR, run, out);
    expect_from_every_getter(ANEURALNETWORKS_BAD_STATE, run);
    OK(ANeuralNetworksExecution_compute(run));
    expect_from_every_setter(ANEURALNETWORKS_BAD_STATE, run, out);
    expect_from_every_getter(ANEURALNETWORKS_NO_ERROR, run);

    uint32_t number;
    uint64_t duration;
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksExecution_getOutputOperandRank(run, 0, NULL));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksExecution_getOutputOperandDimensions(run, 0, NULL));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksExecution_getDuration(run, 0, NULL));
    EXPECT(UNEXPECTED_NULL, nnapid_execution_get_profile(run, NULL));
    EXPECT(BAD_DATA, ANeuralNetworksExecution_getOutputOperandRank(run, 1, &number));
    EXPECT(BAD_DATA, ANeuralNetworksExecution_getOutputOperandDimensions(run, -1, &number));
    EXPECT(BAD_DATA, ANeuralNetworksExecution_getDuration(run, 4, &duration));
    for (int code = 0; code < 4; code++) {
        OK(ANeuralNetworksExecution_getDuration(run, code, &duration));
        assert_in_range(duration, 1, UINT64_MAX - 1);
    }
    char *text;
    OK(nnapid_execution_get_profile(run, &text));
    json_object *profile = take_json(text), *value;
    assert_int_equal(json_pointer_get(profile, "/steps/0/duration_ns", &value), 0);
    json_object_put(profile);
    ANeuralNetworksExecution_free(run);

    run = bound_execution(compilation, out);
    OK(ANeuralNetworksExecution_compute(run));
    OK(ANeuralNetworksExecution_getDuration(run, 0, &duration));
    assert_true(duration == UINT64_MAX);
    EXPECT(BAD_STATE, nnapid_execution_get_profile(run, &text));
    ANeuralNetworksExecution_free(run);
    ANeuralNetworksCompilation_free(compilation);
}

static void a_reusable_execution_reads_its_buffers_anew_and_leaves_padding_alone(void **state) {
    ANeuralNetworksCompilation *compilation = compile(draft_doubling(FOUR_FLOATS));
    ANeuralNetworksExecution *run = new_execution(compilation);
    float in[6] = {0}, out[6] = {[4] = -1, [5] = -1};
    OK(ANeuralNetworksExecution_setReusable(run, true));
    OK(ANeuralNetworksExecution_enableInputAndOutputPadding(run, true));
    EXPECT(BAD_DATA, ANeuralNetworksExecution_setInput(run, 0, NULL, in, 12));
    OK(ANeuralNetworksExecution_setInput(run, 0, NULL, in, sizeof in));
    OK(ANeuralNetworksExecution_setOutput(run, 0, NULL, out, sizeof out));
    for (int round = 1; round <= 3; round++) {
        for (int i = 0; i < 4; i++) in[i] += ones_to_fours[i];
        OK(ANeuralNetworksExecution_compute(run));
        assert_multiple_of_input(out, 2 * (float)round);
        assert_true(out[4] == -1 && out[5] == -1);
    }
    ANeuralNetworksExecution_free(run);
    ANeuralNetworksCompilation_free(compilation);
}

static void an_output_tells_its_shape_even_when_it_does_not_fit(void **state) {
    ANeuralNetworksCompilation *compilation = compile(draft_doubling(TENSOR(FLOAT32, 0, 0)));
    for (size_t room = 12; room <= 20; room += 4) {
        ANeuralNetworksExecution *run = new_execution(compilation);
        float out[5] = {[3] = -1};
        uint32_t rank, dimensions[2];
        int expected = room < 16 ? ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE : 0;
        EXPECT(BAD_DATA, ANeuralNetworksExecution_setInput(run, 0, NULL, ones_to_fours, 16));
        OK(ANeuralNetworksExecution_setInput(run, 0, TENSOR(FLOAT32, 1, 4), ones_to_fours, 16));
        OK(ANeuralNetworksExecution_setOutput(run, 0, NULL, out, room));
        assert_int_equal(ANeuralNetworksExecution_compute(run), expected);
        assert_int_equal(ANeuralNetworksExecution_getOutputOperandRank(run, 0, &rank), expected);
        assert_int_equal(ANeuralNetworksExecution_getOutputOperandDimensions(run, 0, dimensions),
                         expected);
        assert_true(rank == 2 && dimensions[0] == 1 && dimensions[1] == 4);
        assert_true(out[3] == (expected ? -1 : 8));
        ANeuralNetworksExecution_free(run);
    }
    ANeuralNetworksCompilation_free(compilation);
}

static void buffers_and_constants_may_be_misaligned(void **state) {
    enum { LENGTH = 100, BYTES = LENGTH * sizeof(float) };
    float values[LENGTH];
    for (int i = 0; i < LENGTH; i++) values[i] = (float)i;
    _Alignas(16) unsigned char in[BYTES + 1], out[BYTES + 3];
    memcpy(in + 1, values, BYTES);
    ANeuralNetworksModel *model = draft_offsetting(TENSOR(FLOAT32, LENGTH));
    OK(ANeuralNetworksModel_setOperandValue(model, 3, in + 1, BYTES));
    ANeuralNetworksCompilation *compilation = compile(model);
    ANeuralNetworksExecution *run = new_execution(compilation);
    OK(ANeuralNetworksExecution_setInput(run, 0, NULL, in + 1, BYTES));
    OK(ANeuralNetworksExecution_setOutput(run, 0, NULL, out + 3, BYTES));
    OK(ANeuralNetworksExecution_compute(run));
    memcpy(values, out + 3, BYTES);
    for (int i = 0; i < LENGTH; i++) assert_true(values[i] == (float)(2 * i));
    ANeuralNetworksExecution_free(run);
    ANeuralNetworksCompilation_free(compilation);
}

static void a_required_input_cannot_be_omitted(void **state) {
    ANeuralNetworksCompilation *compilation = compile(draft_doubling(FOUR_FLOATS));
    ANeuralNetworksExecution *run = new_execution(compilation);
    float out[4];
    OK(ANeuralNetworksExecution_setInput(run, 0, NULL, NULL, 0));
    OK(ANeuralNetworksExecution_setOutput(run, 0, NULL, out, 16));
    EXPECT(OP_FAILED, ANeuralNetworksExecution_compute(run));
    EXPECT(BAD_STATE, ANeuralNetworksExecution_getOutputOperandRank(run, 0, &(uint32_t){0}));
    ANeuralNetworksExecution_free(run);
    ANeuralNetworksCompilation_free(compilation);
}

static void a_burst_serves_the_executions_of_its_compilation(void **state) {
    ANeuralNetworksCompilation *compilation = compile(draft_doubling(FOUR_FLOATS));
    ANeuralNetworksCompilation *other = compile(draft_doubling(FOUR_FLOATS));
    ANeuralNetworksBurst *burst;
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksBurst_create(compilation, NULL));
    OK(ANeuralNetworksBurst_create(compilation, &burst));
    for (int round = 0; round < 3; round++) {
        float out[4] = {0};
        ANeuralNetworksExecution *run = bound_execution(compilation, out);
        ANeuralNetworksExecution *stranger = bound_execution(other, out);
        EXPECT(UNEXPECTED_NULL, ANeuralNetworksExecution_burstCompute(NULL, burst));
        EXPECT(UNEXPECTED_NULL, ANeuralNetworksExecution_burstCompute(run, NULL));
        EXPECT(BAD_DATA, ANeuralNetworksExecution_burstCompute(stranger, burst));
        OK(ANeuralNetworksExecution_burstCompute(run, burst));
        assert_multiple_of_input(out, 2);
        EXPECT(BAD_STATE, ANeuralNetworksExecution_burstCompute(run, burst));
        ANeuralNetworksExecution_free(run);
        ANeuralNetworksExecution_free(stranger);
    }
    ANeuralNetworksBurst_free(burst);
    ANeuralNetworksCompilation_free(compilation);
    ANeuralNetworksCompilation_free(other);
}

static void either_timeout_stops_an_endless_loop(void **state) {
    int (*const setters[])(ANeuralNetworksExecution *, uint64_t) = {
        ANeuralNetworksExecution_setTimeout, ANeuralNetworksExecution_setLoopTimeout};
    ANeuralNetworksCompilation *compilation = compile_endless_loop();
    for (size_t i = 0; i < COUNT(setters); i++) {
        float out[4];
        ANeuralNetworksExecution *run = bound_execution(compilation, out);
        OK(setters[i](run, SECOND / 200));
        EXPECT(MISSED_DEADLINE_TRANSIENT, ANeuralNetworksExecution_compute(run));
        ANeuralNetworksExecution_free(run);
    }
    ANeuralNetworksCompilation_free(compilation);
}

static void an_early_cancellation_stops_only_the_next_computation(void **state) {
    ANeuralNetworksCompilation *compilation = compile(draft_doubling(FOUR_FLOATS));
    float out[4];
    ANeuralNetworksExecution *run = bound_execution(compilation, out);
    OK(ANeuralNetworksExecution_setReusable(run, true));
    OK(nnapid_execution_cancel(run));
    EXPECT(OP_FAILED, ANeuralNetworksExecution_compute(run));
    OK(ANeuralNetworksExecution_compute(run));
    assert_multiple_of_input(out, 2);
    ANeuralNetworksExecution_free(run);
    ANeuralNetworksCompilation_free(compilation);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrong_arguments_are_refused_and_can_be_put_right),
        cmocka_unit_test(settings_come_before_a_computation_and_results_after),
        cmocka_unit_test(a_reusable_execution_reads_its_buffers_anew_and_leaves_padding_alone),
        cmocka_unit_test(an_output_tells_its_shape_even_when_it_does_not_fit),
        cmocka_unit_test(buffers_and_constants_may_be_misaligned),
        cmocka_unit_test(a_required_input_cannot_be_omitted),
        cmocka_unit_test(a_burst_serves_the_executions_of_its_compilation),
        cmocka_unit_test(either_timeout_stops_an_endless_loop),
        cmocka_unit_test(an_early_cancellation_stops_only_the_next_computation),
    };
    return run_on_both_back_ends(tests, COUNT(tests));
}
