/* Which call refuses what: as on Android, or early for a model that asks. */
#include "bindings/c/tests/support.h"

#define BYTES(scale, ...)                                                                          \
    (&(ANeuralNetworksOperandType){ANEURALNETWORKS_TENSOR_QUANT8_ASYMM, INDEXES(__VA_ARGS__),      \
                                   scale})
#define TYPES(...) ((const ANeuralNetworksOperandType *[]){__VA_ARGS__, NULL})

typedef enum stage { ACCEPTED, ADDING, COMPILED } stage;

static ANeuralNetworksModel *new_model(bool fails_early) {
    ANeuralNetworksModel *model;
    OK(ANeuralNetworksModel_create(&model));
    if (fails_early) OK(nnapid_model_fail_early(model));
    return model;
}

/* Of one operation, whose last operand is its output, and whose others are the model's inputs. */
static int add_whole(ANeuralNetworksModel *model, int32_t code,
                     const ANeuralNetworksOperandType *const *types) {
    static const uint32_t indexes[] = {0, 1, 2, 3, 4, 5, 6, 7};
    uint32_t count = 0;
    while (types[count]) OK(ANeuralNetworksModel_addOperand(model, types[count++]));
    const uint32_t *output = indexes + count - 1;
    OK(ANeuralNetworksModel_identifyInputsAndOutputs(model, count - 1, indexes, 1, output));
    return ANeuralNetworksModel_addOperation(model, code, count - 1, indexes, 1, output);
}

static stage refused_at(bool fails_early, int32_t code,
                        const ANeuralNetworksOperandType *const *types) {
    ANeuralNetworksModel *model = new_model(fails_early);
    int result = add_whole(model, code, types);
    if (result) {
        EXPECT(BAD_DATA, result);
        ANeuralNetworksModel_free(model);
        return ADDING;
    }
    OK(ANeuralNetworksModel_finish(model));
    ANeuralNetworksCompilation *compilation;
    OK(ANeuralNetworksCompilation_create(model, &compilation));
    OK(ANeuralNetworksCompilation_finish(compilation));
    char *json;
    result = nnapid_compilation_describe(compilation, &json);
    free(json);
    ANeuralNetworksCompilation_free(compilation);
    ANeuralNetworksModel_free(model);
    return result ? COMPILED : ACCEPTED;
}

#define EXPECT_STAGES(usual, early, CODE, ...)                                                     \
    do {                                                                                           \
        assert_int_equal(refused_at(false, ANEURALNETWORKS_##CODE, TYPES(__VA_ARGS__)), usual);    \
        assert_int_equal(refused_at(true, ANEURALNETWORKS_##CODE, TYPES(__VA_ARGS__)), early);     \
    } while (0)

static void scales_and_most_ranks_are_judged_last(void **state) {
    EXPECT_STAGES(ACCEPTED, ACCEPTED, LOGISTIC, BYTES(1, 4), BYTES(0x1p-8F, 4));
    EXPECT_STAGES(COMPILED, ADDING, LOGISTIC, BYTES(1, 4), BYTES(1, 4));
    assert_error_mentions("must have scale");
    EXPECT_STAGES(COMPILED, ADDING, PAD, FOUR_FLOATS, TENSOR(INT32, 2), FOUR_FLOATS);
    EXPECT_STAGES(COMPILED, ADDING, RELU, FOUR_FLOATS, TENSOR(FLOAT32, 1, 1, 1, 1, 4));
}

static void types_and_the_ranks_of_data_are_judged_at_once(void **state) {
    EXPECT_STAGES(ADDING, ADDING, RELU, FOUR_FLOATS, TENSOR(INT32, 4));
    EXPECT_STAGES(ADDING, ADDING, RELU, TENSOR(FLOAT32, 1, 1, 1, 1, 4), FOUR_FLOATS);
    EXPECT_STAGES(ADDING, ADDING, MUL, BYTES(1, 4), BYTES(1, 4), RANKLESS(INT32), BYTES(1, 4));
    const ANeuralNetworksOperandType *rows = TENSOR(FLOAT32, 2, 4), *axis = RANKLESS(INT32);
    EXPECT_STAGES(ACCEPTED, ACCEPTED, PACK, axis, RANKLESS(TENSOR_FLOAT32), FOUR_FLOATS, rows);
    EXPECT_STAGES(ADDING, ACCEPTED, PACK, axis, FOUR_FLOATS, rows, rows);
    EXPECT_STAGES(ADDING, ACCEPTED, PACK, axis, FOUR_FLOATS, FOUR_FLOATS, FOUR_FLOATS);
    EXPECT_STAGES(ADDING, ACCEPTED, REVERSE, FOUR_FLOATS, TENSOR(INT32, 1), rows);
}

static void allowing_extensions_later_does_not_spare_what_was_added(void **state) {
    ANeuralNetworksModel *model = new_model(false);
    OK(add_whole(model, ANEURALNETWORKS_PAD, TYPES(FOUR_FLOATS, TENSOR(INT32, 2), FOUR_FLOATS)));
    OK(nnapid_model_allow_extensions(model));
    EXPECT(BAD_DATA, ANeuralNetworksModel_finish(model));
    assert_error_mentions("must have rank 2");
    ANeuralNetworksModel_free(model);
}

static void a_fault_in_a_referenced_model_is_its_callers(void **state) {
    ANeuralNetworksModel *branch = new_model(false);
    OK(add_whole(branch, ANEURALNETWORKS_LOGISTIC, TYPES(BYTES(1, 4), BYTES(1, 4))));
    finished(branch);
    for (int fails_early = 0; fails_early < 2; fails_early++) {
        ANeuralNetworksModel *model = new_model(fails_early);
        OK(ANeuralNetworksModel_addOperand(model, TENSOR(BOOL8, 1)));
        OK(ANeuralNetworksModel_addOperand(model, RANKLESS(MODEL)));
        for (int i = 0; i < 2; i++) OK(ANeuralNetworksModel_addOperand(model, BYTES(1, 4)));
        OK(ANeuralNetworksModel_setOperandValueFromModel(model, 1, branch));
        OK(ANeuralNetworksModel_addOperation(model, ANEURALNETWORKS_IF, INDEXES(0, 1, 1, 2),
                                             INDEXES(3)));
        OK(ANeuralNetworksModel_identifyInputsAndOutputs(model, INDEXES(0, 2), INDEXES(3)));
        if (fails_early) {
            EXPECT(BAD_DATA, ANeuralNetworksModel_finish(model));
            ANeuralNetworksModel_free(model);
        } else {
            char *json;
            ANeuralNetworksCompilation *compilation = compile(model);
            EXPECT(BAD_DATA, nnapid_compilation_describe(compilation, &json));
            ANeuralNetworksCompilation_free(compilation);
        }
        assert_error_mentions("must have scale");
    }
    ANeuralNetworksModel_free(branch);
}

static void pointers_must_agree_with_their_counts(void **state) {
    ANeuralNetworksOperandType rankless = {ANEURALNETWORKS_TENSOR_FLOAT32, 0, (uint32_t[]){4}};
    ANeuralNetworksSymmPerChannelQuantParams no_scales = {0, 2, NULL};
    ANeuralNetworksModel *model = new_model(false);
    OK(ANeuralNetworksModel_addOperand(model, TENSOR(QUANT8_SYMM_PER_CHANNEL, 2)));
    EXPECT(BAD_DATA,
           ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(model, 0, &no_scales));
    EXPECT(BAD_DATA, ANeuralNetworksModel_addOperand(model, &rankless));
    EXPECT(UNEXPECTED_NULL,
           ANeuralNetworksModel_identifyInputsAndOutputs(model, 0, NULL, INDEXES(0)));
    EXPECT(UNEXPECTED_NULL,
           ANeuralNetworksModel_identifyInputsAndOutputs(model, INDEXES(0), 0, NULL));
    OK(nnapid_model_fail_early(model));
    OK(ANeuralNetworksModel_addOperand(model, &rankless));
    OK(ANeuralNetworksModel_identifyInputsAndOutputs(model, 0, NULL, INDEXES(0)));
    ANeuralNetworksModel_free(model);
}

static void a_model_that_could_not_be_finished_can_only_be_freed(void **state) {
    ANeuralNetworksModel *model = draft_offsetting(FOUR_FLOATS);
    ANeuralNetworksCompilation *compilation;
    EXPECT(BAD_DATA, ANeuralNetworksModel_finish(model));
    EXPECT(BAD_STATE, ANeuralNetworksModel_setOperandValue(model, 3, ones_to_fours, 16));
    EXPECT(BAD_STATE, ANeuralNetworksModel_addOperand(model, FOUR_FLOATS));
    EXPECT(BAD_STATE, ANeuralNetworksModel_finish(model));
    EXPECT(BAD_STATE, ANeuralNetworksCompilation_create(model, &compilation));
    ANeuralNetworksModel_free(model);
}

static ANeuralNetworksModel *with_a_wrong_activation(void) {
    ANeuralNetworksModel *model = draft_doubling(FOUR_FLOATS);
    OK(ANeuralNetworksModel_setOperandValue(model, 2, &(int32_t){999}, 4));
    return model;
}

static void a_misfit_compiles_and_fails_each_computation(void **state) {
    ANeuralNetworksCompilation *compilation = compile(with_a_wrong_activation());
    float out[4] = {0};
    char *json;
    ANeuralNetworksBurst *burst;
    ANeuralNetworksEvent *event;
    ANeuralNetworksExecution *run = bound_execution(compilation, out);
    OK(ANeuralNetworksExecution_setReusable(run, true));
    OK(ANeuralNetworksBurst_create(compilation, &burst));
    EXPECT(OP_FAILED, ANeuralNetworksExecution_compute(run));
    EXPECT(OP_FAILED, ANeuralNetworksExecution_burstCompute(run, burst));
    OK(ANeuralNetworksExecution_startCompute(run, &event));
    EXPECT(OP_FAILED, ANeuralNetworksEvent_wait(event));
    assert_error_mentions("activation");
    assert_multiple_of_input(out, 0);
    OK(nnapid_execution_cancel(run));
    EXPECT(BAD_DATA, nnapid_compilation_describe(compilation, &json));
    ANeuralNetworksEvent_free(event);
    ANeuralNetworksBurst_free(burst);
    ANeuralNetworksExecution_free(run);
    ANeuralNetworksCompilation_free(compilation);

    ANeuralNetworksModel *model = with_a_wrong_activation();
    OK(nnapid_model_fail_early(model));
    OK(ANeuralNetworksCompilation_create(finished(model), &compilation));
    EXPECT(BAD_DATA, ANeuralNetworksCompilation_finish(compilation));
    ANeuralNetworksCompilation_free(compilation);
    ANeuralNetworksModel_free(model);
}

static void shapes_that_turn_out_not_to_fit(void **state) {
    for (int fails_early = 0; fails_early < 2; fails_early++) {
        ANeuralNetworksModel *model = new_model(fails_early);
        OK(add_whole(model, ANEURALNETWORKS_RELU, TYPES(TENSOR(FLOAT32, 0), FOUR_FLOATS)));
        ANeuralNetworksCompilation *compilation = compile(model);
        ANeuralNetworksExecution *run = new_execution(compilation);
        float out[4];
        OK(ANeuralNetworksExecution_setInput(run, 0, TENSOR(FLOAT32, 3), ones_to_fours, 12));
        OK(ANeuralNetworksExecution_setOutput(run, 0, NULL, out, sizeof out));
        assert_int_equal(ANeuralNetworksExecution_compute(run),
                         fails_early ? ANEURALNETWORKS_BAD_DATA : ANEURALNETWORKS_OP_FAILED);
        assert_error_mentions("comes out as [3]");
        ANeuralNetworksExecution_free(run);
        ANeuralNetworksCompilation_free(compilation);
    }
}

static void a_role_needs_a_finished_compilation(void **state) {
    ANeuralNetworksModel *model = finished(draft_doubling(FOUR_FLOATS));
    ANeuralNetworksCompilation *compilation;
    ANeuralNetworksMemoryDesc *description;
    OK(ANeuralNetworksCompilation_create(model, &compilation));
    OK(ANeuralNetworksMemoryDesc_create(&description));
    EXPECT(BAD_DATA, ANeuralNetworksMemoryDesc_addInputRole(description, compilation, 0, 1));
    EXPECT(BAD_DATA, ANeuralNetworksMemoryDesc_addOutputRole(description, compilation, 0, 1));
    ANeuralNetworksMemoryDesc_free(description);
    ANeuralNetworksCompilation_free(compilation);
    ANeuralNetworksModel_free(model);
}

/* Adds the role of an input whose second channel has this scale. */
static int add_channel_role(ANeuralNetworksMemoryDesc *description, float scale) {
    ANeuralNetworksModel *model = new_model(false);
    OK(add_whole(model, ANEURALNETWORKS_DEQUANTIZE,
                 TYPES(TENSOR(QUANT8_SYMM_PER_CHANNEL, 2), TENSOR(FLOAT32, 2))));
    ANeuralNetworksSymmPerChannelQuantParams channels = {0, 2, (float[]){1, scale}};
    OK(ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(model, 0, &channels));
    ANeuralNetworksCompilation *compilation = compile(model);
    int result = ANeuralNetworksMemoryDesc_addInputRole(description, compilation, 0, 1);
    ANeuralNetworksCompilation_free(compilation);
    return result;
}

static void one_memory_has_one_set_of_scales(void **state) {
    ANeuralNetworksMemory *memories[3];
    for (int i = 0; i < 3; i++) {
        ANeuralNetworksMemoryDesc *description;
        float scale = i < 2 ? 2 : 3;
        OK(ANeuralNetworksMemoryDesc_create(&description));
        OK(add_channel_role(description, scale));
        OK(add_channel_role(description, scale));
        EXPECT(BAD_DATA, add_channel_role(description, 4));
        OK(ANeuralNetworksMemoryDesc_finish(description));
        OK(ANeuralNetworksMemory_createFromDesc(description, &memories[i]));
        ANeuralNetworksMemoryDesc_free(description);
    }
    void *view;
    ANeuralNetworksMemory *bytes = file_memory(2, PROT_READ, &view);
    OK(ANeuralNetworksMemory_copy(bytes, memories[0]));
    OK(ANeuralNetworksMemory_copy(memories[0], memories[1]));
    EXPECT(BAD_DATA, ANeuralNetworksMemory_copy(memories[0], memories[2]));
    for (int i = 0; i < 3; i++) ANeuralNetworksMemory_free(memories[i]);
    ANeuralNetworksMemory_free(bytes);
    munmap(view, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scales_and_most_ranks_are_judged_last),
        cmocka_unit_test(types_and_the_ranks_of_data_are_judged_at_once),
        cmocka_unit_test(allowing_extensions_later_does_not_spare_what_was_added),
        cmocka_unit_test(a_fault_in_a_referenced_model_is_its_callers),
        cmocka_unit_test(pointers_must_agree_with_their_counts),
        cmocka_unit_test(a_model_that_could_not_be_finished_can_only_be_freed),
        cmocka_unit_test(a_misfit_compiles_and_fails_each_computation),
        cmocka_unit_test(shapes_that_turn_out_not_to_fit),
        cmocka_unit_test(a_role_needs_a_finished_compilation),
        cmocka_unit_test(one_memory_has_one_set_of_scales),
    };
    return run_on_both_back_ends(tests, COUNT(tests));
}
