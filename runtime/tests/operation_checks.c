#include "runtime/tests/operation_checks.h"

#include <string.h>

#include "runtime/ops/table.h"

static const nn_compile_options on_reference = {NN_DEVICE_REFERENCE};

uint32_t graph_omitted(test_graph *graph, int32_t type) {
    uint32_t index = graph_operand(graph, (nn_tensor){type, .scale = nn_type(type)->is_quantized});
    nn_error error;
    assert_int_equal(nn_model_copy_value(graph->model, index, NULL, 0, &error), 0);
    return index;
}

int graph_finish_with(test_graph *graph, int32_t code, nn_index_list inputs,
                      const nn_tensor *outputs, size_t output_count, nn_error *error) {
    const uint32_t *added = graph->outputs + graph->output_count;
    for (size_t i = 0; i < output_count; i++) graph_output(graph, graph_operand(graph, outputs[i]));
    return nn_model_add_operation(graph->model, nn_find_operation(code), inputs.count, inputs.items,
                                  (uint32_t)output_count, added, error);
}

static test_result try_operation(test_graph *graph, int32_t code, nn_index_list inputs,
                                 const nn_tensor *outputs, size_t output_count) {
    test_result refused = {0};
    refused.code = graph_finish_with(graph, code, inputs, outputs, output_count, &refused.error);
    return refused.code ? refused : graph_run(graph, NULL, on_reference);
}

test_result run_operation(test_graph *graph, int32_t code, nn_index_list inputs,
                          const nn_tensor *outputs, size_t output_count) {
    test_result result = try_operation(graph, code, inputs, outputs, output_count);
    if (result.code) fail_msg("%s", result.error.message);
    return result;
}

void expect_refusal(test_graph *graph, const char *words, int32_t code, nn_index_list inputs,
                    const nn_tensor *outputs, size_t output_count) {
    test_result result = try_operation(graph, code, inputs, outputs, output_count);
    if (result.code != ANEURALNETWORKS_BAD_DATA || !strstr(result.error.message, words))
        fail_msg("expected BAD_DATA with \"%s\", but got %s: %s", words,
                 nn_result_name(result.code), result.error.message);
    next_case(graph, &result);
}

void next_case(test_graph *graph, test_result *result) {
    result_free(result);
    graph_end(graph);
    *graph = graph_begin(graph->seed);
}

void expect_values(const nn_tensor *actual, const double *expected, size_t count,
                   double tolerance) {
    assert_int_equal(nn_element_count(actual), count);
    for (size_t i = 0; i < count; i++) {
        double value = nn_load_raw(actual, i);
        if (value != expected[i] && !(fabs(value - expected[i]) <= tolerance))
            fail_msg("element %zu is %.9g, not %.9g", i, value, expected[i]);
    }
}

int begin_graph_test(void **state) {
    static test_graph graph;
    graph = graph_begin(1);
    *state = &graph;
    return 0;
}

int end_graph_test(void **state) {
    graph_end(*state);
    return 0;
}
