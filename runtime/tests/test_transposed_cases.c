/* The required transposed convolutions, whose figures are in the shared folder. */
#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/tests/math_cases.h"

enum { MOST_VALUES = 64, MOST_CHANNELS = 8 };

static json_object *member(json_object *object, const char *name) {
    return object ? json_object_object_get(object, name) : NULL;
}

/* A list's element, or the one number that stands for them all. */
static double number_at(json_object *list, size_t index) {
    bool is_list = json_object_is_type(list, json_type_array);
    return json_object_get_double(is_list ? json_object_array_get_idx(list, index) : list);
}

/* A tensor of the case, with room for all that it points to. */
typedef struct case_tensor {
    nn_tensor tensor;
    nn_channel_quantization channels;
    float scales[MOST_CHANNELS];
    int32_t zero_points[MOST_CHANNELS];
    int64_t data[MOST_VALUES];
} case_tensor;

static void read_tensor(json_object *test, const char *name, case_tensor *read) {
    json_object *shape = member(member(test, name), "shape");
    json_object *quantization = member(member(test, "quantization"), name);
    nn_tensor *tensor = &read->tensor;
    *tensor = (nn_tensor){NN_F32, {.rank = 4}, .data = read->data};
    for (size_t axis = 0; axis < 4; axis++) tensor->shape.dims[axis] = number_at(shape, axis);
    assert_true(nn_element_count(tensor) <= MOST_VALUES && tensor->shape.dims[0] <= MOST_CHANNELS);
    for (size_t i = 0; quantization && i < tensor->shape.dims[0]; i++) {
        read->scales[i] = (float)number_at(member(quantization, "scale"), i);
        read->zero_points[i] = (int32_t)number_at(member(quantization, "zero_point"), i);
    }
    bool is_wide =
        quantization && strcmp(json_object_get_string(member(quantization, "type")), "int16") == 0;
    if (json_object_is_type(member(quantization, "scale"), json_type_array)) {
        tensor->type = is_wide ? NN_QS16_CHANNELS : NN_QU8_CHANNELS;
        read->channels =
            (nn_channel_quantization){0, tensor->shape.dims[0], read->scales, read->zero_points};
        tensor->channels = &read->channels;
    } else if (quantization) {
        tensor->type = is_wide ? NN_QS16 : NN_QU8;
        tensor->scale = read->scales[0];
        tensor->zero_point = read->zero_points[0];
    }
    for (size_t i = 0; i < nn_element_count(tensor); i++)
        nn_store(tensor, i, number_at(member(member(test, name), "values"), i));
}

static uint32_t add_bias(test_graph *graph, json_object *values, const nn_tensor *input,
                         const case_tensor *filter) {
    int64_t data[MOST_CHANNELS];
    int32_t type = input->type == NN_F32 ? NN_F32 : input->type == NN_QU8 ? NN_I32 : NN_I64;
    nn_tensor bias = {type, SHAPE(filter->tensor.shape.dims[0]),
                      input->scale * filter->tensor.scale, .data = data};
    if (!values) {
        nn_error error;
        uint32_t omitted = graph_operand(graph, bias);
        assert_int_equal(nn_model_copy_value(graph->model, omitted, NULL, 0, &error), 0);
        return omitted;
    }
    for (size_t i = 0; i < bias.shape.dims[0]; i++)
        nn_store_raw(&bias, i,
                     number_at(values, i) /
                         (type == NN_F32 ? 1 : input->scale * filter->scales[i]));
    return graph_constant(graph, bias, data);
}

static void check_case(json_object *test) {
    case_tensor input, filter, output;
    read_tensor(test, "input", &input);
    read_tensor(test, "filter", &filter);
    read_tensor(test, "output", &output);
    bool is_same = strcmp(json_object_get_string(member(test, "padding")), "same") == 0;
    test_graph built = graph_begin(0), *graph = &built;
    graph->model->extended = false;
    uint32_t stride = graph_int(graph, json_object_get_int(member(test, "stride")));
    graph_result(graph, ANEURALNETWORKS_TRANSPOSE_CONV_2D,
                 OPERANDS(graph_input(graph, input.tensor, input.data),
                          graph_constant(graph, filter.tensor, filter.data),
                          add_bias(graph, member(test, "bias"), &input.tensor, &filter),
                          graph_list(graph, (nn_index_list){output.tensor.shape.dims, 4}),
                          graph_int(graph, is_same ? ANEURALNETWORKS_PADDING_SAME
                                                   : ANEURALNETWORKS_PADDING_VALID),
                          stride, stride, graph_int(graph, 0), graph_bool(graph, false)),
                 output.tensor);
    double expected[MOST_VALUES];
    for (size_t i = 0; i < nn_element_count(&output.tensor); i++)
        expected[i] = number_at(member(member(test, "output"), "values"), i);
    expect_exactly(graph, expected, nn_element_count(&output.tensor));
}

static void all_seven_are_exact(void **state) {
    (void)state;
    const char *shared = getenv("NNAPID_SHARED");
    char path[4096];
    snprintf(path, sizeof path, "%s/cases/transpose_conv.json", shared ? shared : "../shared");
    json_object *tests = json_object_from_file(path);
    if (!tests) {
        print_message("skipped: cannot read %s\n", path);
        skip();
    }
    assert_int_equal(json_object_array_length(tests), 7);
    for (size_t i = 0; i < 7; i++) check_case(json_object_array_get_idx(tests, i));
    json_object_put(tests);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(all_seven_are_exact)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
