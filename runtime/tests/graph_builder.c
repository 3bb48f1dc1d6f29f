#include "runtime/tests/graph_builder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/kernels/kernels.h"
#include "runtime/model/half.h"
#include "runtime/model/scratch.h"
#include "runtime/ops/elements.h"
#include "runtime/ops/table.h"

enum { GUARD_BYTE = 0xA5, TEST_THREADS = 3 };

static nn_error last_error;
#define SUCCEEDS(call)                                                                             \
    do {                                                                                           \
        if (call) fail_msg("%s", last_error.message);                                              \
    } while (0)

static size_t guarded_span(size_t bytes) {
    return nn_round_up(bytes + 64, (size_t)getpagesize());
}

static void *guarded_allocate(size_t bytes) {
    size_t span = guarded_span(bytes), page = (size_t)getpagesize();
    char *start =
        mmap(NULL, span + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(start != MAP_FAILED && mprotect(start + span, page, PROT_NONE) == 0);
    memset(start, GUARD_BYTE, span);
    return start + span - bytes;
}

static void guarded_free(void *data, size_t bytes) {
    unsigned char *start = (unsigned char *)data + bytes - guarded_span(bytes);
    for (const unsigned char *guard = (unsigned char *)data - 64; guard < (unsigned char *)data;
         guard++)
        if (*guard != GUARD_BYTE) fail_msg("a byte before a tensor was overwritten");
    munmap(start, guarded_span(bytes) + (size_t)getpagesize());
}

static const nn_tensor *declared(const test_graph *graph, uint32_t operand) {
    return &graph->model->operands[operand].tensor;
}

test_graph graph_begin(uint64_t seed) {
    test_graph graph = {nn_model_create(), .seed = seed};
    assert_non_null(graph.model);
    graph.model->extended = true;
    return graph;
}

void graph_end(test_graph *graph) {
    for (uint32_t i = 0; i < graph->input_count; i++)
        guarded_free(graph->input_data[i], nn_tensor_bytes(&graph->given[i]));
    nn_model_release(graph->model);
}

uint32_t graph_random(test_graph *graph, uint32_t below) {
    graph->seed = graph->seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((graph->seed >> 32) * below >> 32);
}

static float in_precision(const test_graph *graph, float value) {
    if (graph->precision == NNAPID_PRECISION_BF16)
        return nn_bfloat_to_float(nn_bfloat_from_float(value));
    if (graph->precision == NNAPID_PRECISION_FP16)
        return nn_half_to_float(nn_half_from_float(value));
    return value;
}

void graph_fill(test_graph *graph, nn_tensor like, const void *data) {
    const nn_type_traits *type = nn_type(like.type);
    size_t count = nn_element_count(&like);
    if (data) memcpy(like.data, data, nn_tensor_bytes(&like));
    for (size_t i = 0; !data && i < count; i++) {
        double value;
        if (type->is_float)
            value = (graph_random(graph, 1 << 20) * 0x1p-19 - 1) * (like.scale ? like.scale : 1);
        else if (type->size > 2)
            value = graph_random(graph, 2001) - 1000.0;
        else
            value = (double)(type->lowest +
                             graph_random(graph, (uint32_t)(type->highest - type->lowest + 1)));
        if (like.type == NN_F32) value = in_precision(graph, (float)value);
        if (graph->skips_lowest && !type->is_float && value == (double)type->lowest) value++;
        nn_store_raw(&like, i, value);
    }
}

uint32_t graph_operand(test_graph *graph, nn_tensor like) {
    ANeuralNetworksOperandType type = {like.type, like.shape.rank, like.shape.dims,
                                       nn_type(like.type)->is_float ? 0 : like.scale,
                                       like.zero_point};
    uint32_t index = graph->model->operand_count;
    SUCCEEDS(nn_model_add_operand(graph->model, &type, &last_error));
    if (like.channels)
        SUCCEEDS(nn_model_set_channels(graph->model, index, like.channels, &last_error));
    return index;
}

uint32_t graph_input(test_graph *graph, nn_tensor like, const void *data) {
    assert_true(graph->input_count < MOST_PORTS);
    like.data = graph->input_data[graph->input_count] = guarded_allocate(nn_tensor_bytes(&like));
    graph_fill(graph, like, data);
    graph->given[graph->input_count] = like;
    return graph->inputs[graph->input_count++] = graph_operand(graph, like);
}

uint32_t graph_constant(test_graph *graph, nn_tensor like, const void *data) {
    uint32_t index = graph_operand(graph, like);
    like.data = malloc(nn_tensor_bytes(&like));
    graph_fill(graph, like, data);
    SUCCEEDS(
        nn_model_copy_value(graph->model, index, like.data, nn_tensor_bytes(&like), &last_error));
    free(like.data);
    return index;
}

uint32_t graph_int(test_graph *graph, int32_t value) {
    return graph_constant(graph, (nn_tensor){NN_SCALAR_I32}, &value);
}

uint32_t graph_bool(test_graph *graph, bool value) {
    return graph_constant(graph, (nn_tensor){NN_SCALAR_BOOL}, &value);
}

uint32_t graph_float(test_graph *graph, float value) {
    return graph_constant(graph, (nn_tensor){NN_SCALAR_F32}, &value);
}

uint32_t graph_operation(test_graph *graph, int32_t code, nn_index_list inputs, nn_tensor like) {
    uint32_t output = graph_operand(graph, like);
    SUCCEEDS(nn_model_add_operation(graph->model, nn_find_operation(code), inputs.count,
                                    inputs.items, 1, &output, &last_error));
    return output;
}

void graph_output(test_graph *graph, uint32_t operand) {
    assert_true(graph->output_count < MOST_PORTS);
    graph->outputs[graph->output_count++] = operand;
}

static void list_step(void *context, const nn_step_report *step) {
    test_result *result = context;
    size_t used = strlen(result->steps);
    snprintf(result->steps + used, sizeof result->steps - used, "%s %s\n", step->operation,
             step->kernel);
}

/* With no `shapes`, a first execution with omitted outputs learns them. */
static int execute(const test_graph *graph, nn_compilation *compilation, const nn_tensor *shapes,
                   test_result *result) {
    nn_argument inputs[MOST_PORTS], outputs[MOST_PORTS];
    nn_request request = {inputs, outputs, graph->input_count, graph->output_count};
    for (uint32_t i = 0; i < graph->input_count; i++)
        inputs[i] = (nn_argument){graph->input_data[i], nn_tensor_bytes(&graph->given[i]),
                                  .shape = graph->given[i].shape};
    for (uint32_t i = 0; i < graph->output_count; i++) outputs[i] = (nn_argument){.omitted = true};
    if (!shapes) NN_TRY(nn_execute(compilation, &request, &result->error));
    for (uint32_t i = 0; i < graph->output_count; i++) {
        nn_tensor *output = &result->outputs[i];
        *output = *declared(graph, graph->outputs[i]);
        output->shape = shapes ? shapes[i].shape : outputs[i].shape;
        output->data = guarded_allocate(nn_tensor_bytes(output));
        outputs[i] = (nn_argument){output->data, nn_tensor_bytes(output), .shape = output->shape};
    }
    return nn_execute(compilation, &request, &result->error);
}

static test_result run_with_shapes(test_graph *graph, const char *isa, nn_compile_options options,
                                   const nn_tensor *shapes) {
    test_result result = {0};
    nn_engine *engine;
    nn_compilation *compilation;
    if (!graph->model->finished) {
        SUCCEEDS(nn_model_identify(graph->model, graph->input_count, graph->inputs,
                                   graph->output_count, graph->outputs, &last_error));
        SUCCEEDS(nn_model_finish(graph->model, &last_error));
    }
    SUCCEEDS(nn_engine_create(&(nn_engine_options){TEST_THREADS, isa}, &engine, &last_error));
    result.code = nn_compile(engine, graph->model, &options, NULL, &compilation, &result.error);
    if (!result.code) {
        result.code = execute(graph, compilation, shapes, &result);
        result.report = nn_compilation_describe(compilation, list_step, &result);
        nn_compilation_release(compilation);
    }
    nn_engine_destroy(engine);
    return result;
}

test_result graph_run(test_graph *graph, const char *isa, nn_compile_options options) {
    return run_with_shapes(graph, isa, options, NULL);
}

void result_free(test_result *result) {
    for (nn_tensor *output = result->outputs; output < result->outputs + MOST_PORTS; output++)
        if (output->data) guarded_free(output->data, nn_tensor_bytes(output));
}

static void compare(const nn_tensor *actual, const nn_tensor *expected, double tolerance,
                    const char *steps) {
    if (!nn_type(expected->type)->is_float) tolerance = 0;
    for (size_t i = 0, count = nn_element_count(expected); i < count; i++) {
        double got = nn_load_raw(actual, i), wanted = nn_load_raw(expected, i);
        if (got == wanted || (isnan(got) && isnan(wanted))) continue;
        if (isinf(wanted) || !(fabs(got - wanted) <= tolerance * (1 + fabs(wanted))))
            fail_msg("element %zu of %s is %.9g, not %.9g, by\n%s", i,
                     nn_shape_text(&expected->shape).text, got, wanted, steps);
    }
}

const char *test_isa(size_t index) {
    if (index && getenv("NNAPID_TEST_BEST_ISA")) return NULL;
    const char *found = NULL;
    bool is_first = index == 0;
    char *names = strdup(nn_instruction_set_names);
    for (char *space; !found && (space = strrchr(names, ' ')); *space = 0) {
        nn_kernels kernels;
        if (nn_choose_kernels(space + 1, &kernels) && strcmp(kernels.name, space + 1) == 0 &&
            index-- == 0)
            found = kernels.name;
    }
    free(names);
    if (!found && is_first) fail_msg("there is no instruction set to test");
    return found;
}

void graph_expect_agreement(test_graph *graph, double tolerance, const char *step) {
    test_result expected = graph_run(graph, NULL, (nn_compile_options){NN_DEVICE_REFERENCE});
    if (expected.code) fail_msg("%s", expected.error.message);
    const char *isa;
    for (size_t set = 0; (isa = test_isa(set)); set++) {
        for (uint32_t threads = 1; threads <= TEST_THREADS; threads += TEST_THREADS - 1) {
            test_result actual = run_with_shapes(
                graph, isa, (nn_compile_options){.precision = graph->precision, .threads = threads},
                expected.outputs);
            if (actual.code) fail_msg("%s: %s", isa, actual.error.message);
            if (step && (!strstr(actual.steps, step) || strstr(actual.steps, "reference")))
                fail_msg("%s: expected \"%s\" and no reference code, but ran\n%s", isa, step,
                         actual.steps);
            for (uint32_t i = 0; i < graph->output_count; i++)
                compare(&actual.outputs[i], &expected.outputs[i], tolerance, actual.steps);
            result_free(&actual);
        }
    }
    result_free(&expected);
}
