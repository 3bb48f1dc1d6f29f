/* nnapid_webnn.h, with the memory and the connection that a binding uses beside it. The methods
 * themselves are tested from Node. */
#include <nnapid_webnn.h>

#include "bindings/c/tests/support.h"

#define FOUR "{\"dataType\": \"float32\", \"shape\": [4]}"

static int add(nnapid_webnn_builder *builder, const char *method, const char *arguments) {
    char *results = NULL;
    int code = nnapid_webnn_add(builder, method, arguments, NULL, 0, &results);
    free(results);
    return code;
}

static void a_model_outlives_its_builder_and_runs_in_allocated_memory(void **state) {
    nnapid_webnn_builder *builder;
    ANeuralNetworksModel *model;
    OK(nnapid_webnn_create(&builder));
    OK(add(builder, "input", FOUR));
    OK(add(builder, "input", FOUR));
    OK(add(builder, "relu", "{\"input\": 1}"));
    OK(add(builder, "linear", "{\"input\": 0, \"alpha\": 3}"));
    OK(nnapid_webnn_finish(builder, INDEXES(0), INDEXES(3), &model));
    EXPECT(BAD_STATE, add(builder, "input", FOUR));
    nnapid_webnn_free(builder);

    ANeuralNetworksCompilation *compilation;
    OK(ANeuralNetworksCompilation_create(model, &compilation));
    ANeuralNetworksModel_free(model);
    OK(ANeuralNetworksCompilation_finish(compilation));
    ANeuralNetworksMemory *memory;
    void *data;
    size_t size;
    OK(nnapid_webnn_measure(FOUR, &size));
    OK(nnapid_memory_allocate(2 * size, &memory, &data));
    memcpy(data, ones_to_fours, sizeof ones_to_fours);
    ANeuralNetworksExecution *run = new_execution(compilation);
    OK(ANeuralNetworksExecution_setInputFromMemory(run, 0, NULL, memory, 0, size));
    OK(ANeuralNetworksExecution_setOutputFromMemory(run, 0, NULL, memory, size, size));
    OK(ANeuralNetworksExecution_compute(run));
    assert_multiple_of_input((float *)data + 4, 3);
    ANeuralNetworksExecution_free(run);
    ANeuralNetworksMemory_free(memory);
    ANeuralNetworksCompilation_free(compilation);
}

static void wrong_calls_are_refused(void **state) {
    static const char *const calls[][2] = {
        {"relu", "["},
        {"relu", "{}"},
        {"relu", "{\"input\": 9}"},
        {"relu", "{\"input\": []}"},
        {"relu", "{\"input\": [0, 0]}"},
        {"nothing", "{\"input\": 0}"},
        {"concat", "{\"inputs\": [0, null], \"axis\": 0}"},
        {"reshape", "{\"input\": 0, \"newShape\": 4}"},
        {"cast", "{\"input\": 0, \"dataType\": 1}"},
        {"constant", FOUR},
    };
    nnapid_webnn_builder *builder;
    ANeuralNetworksModel *model;
    OK(nnapid_webnn_create(&builder));
    OK(add(builder, "input", FOUR));
    for (size_t i = 0; i < COUNT(calls); i++)
        EXPECT(BAD_DATA, add(builder, calls[i][0], calls[i][1]));
    EXPECT(BAD_DATA, nnapid_webnn_finish(builder, INDEXES(0), INDEXES(1), &model));
    nnapid_webnn_free(builder);
}

static void only_a_daemon_has_a_connection(void **state) {
    nnapid_connection *connection;
    OK(nnapid_connection_open(&connection));
    assert_int_equal(connection == NULL, is_embedded());
    OK(nnapid_connection_check(connection));
    nnapid_connection_free(connection);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_outlives_its_builder_and_runs_in_allocated_memory),
        cmocka_unit_test(wrong_calls_are_refused),
        cmocka_unit_test(only_a_daemon_has_a_connection),
    };
    return run_on_both_back_ends(tests, COUNT(tests));
}
