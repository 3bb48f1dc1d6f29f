#include "runtime/tests/composed_graph.h"

#include <stdio.h>
#include <string.h>

#include "runtime/ops/elements.h"

static nb_session session;
static nb_graph *graph;
static test_graph ports;
static jmp_buf *refusal_handler;

nb_graph *composed_begin(uint64_t seed) {
    session = (nb_session){.budget = SIZE_MAX, .handler = refusal_handler};
    ports = graph_begin(seed);
    return graph = nb_new_graph(&session);
}

void composed_run(void **state) {
    jmp_buf handler;
    refusal_handler = &handler;
    if (setjmp(handler)) fail_msg("%s", session.error.message);
    ((const composed_test *)*state)->body();
}

uint32_t composed_random(uint32_t below) {
    return graph_random(&ports, below);
}

nb_value *composed_input(int32_t type, nn_shape shape, uint32_t open_axes) {
    graph_input(&ports, (nn_tensor){type, shape}, NULL);
    for (uint32_t axis = 0; axis < shape.rank; axis++)
        if (open_axes >> axis & 1) shape.dims[axis] = NN_UNKNOWN_SIZE;
    return nb_input(graph, &(nn_tensor){type, shape});
}

nb_value *composed_constant(int32_t type, nn_shape shape) {
    nb_value *constant = nb_new_constant(graph, nb_of_type(graph, type), shape);
    graph_fill(&ports, constant->tensor, NULL);
    return constant;
}

static void finish(nb_values outputs) {
    nn_model_release(ports.model);
    ports.model = (nn_model *)nb_finish(graph, outputs);
    nn_model_retain(ports.model);
    for (uint32_t i = 0; i < outputs.count; i++)
        graph_output(&ports, ports.model->outputs.items[i]);
}

static void end(void) {
    graph_end(&ports);
    nb_end_session(&session);
}

void composed_check(nb_values outputs, double tolerance, const char *steps) {
    finish(outputs);
    graph_expect_agreement(&ports, tolerance, steps ? "" : NULL);
    if (steps) {
        test_result result = graph_run(&ports, NULL, (nn_compile_options){0});
        char found[sizeof result.steps] = "";
        for (const char *line = result.steps; *line; line = strchr(line, '\n') + 1) {
            size_t used = strlen(found);
            snprintf(found + used, sizeof found - used, "%s%.*s", used ? " " : "",
                     (int)strcspn(line, " "), line);
        }
        assert_string_equal(found, steps);
        result_free(&result);
    }
    end();
}

size_t composed_check_kernel(nb_values outputs, double tolerance, const char *kernel) {
    finish(outputs);
    graph_expect_agreement(&ports, tolerance, kernel);
    test_result result = graph_run(&ports, NULL, (nn_compile_options){0});
    size_t weight_bytes = result.report.weight_bytes;
    result_free(&result);
    end();
    return weight_bytes;
}

void composed_check_equal(nb_values outputs, double tolerance) {
    finish(outputs);
    test_result result = graph_run(&ports, NULL, (nn_compile_options){NN_DEVICE_REFERENCE});
    if (result.code) fail_msg("%s", result.error.message);
    for (uint32_t i = 0; i < outputs.count / 2; i++) {
        const nn_tensor *a = &result.outputs[i], *b = &result.outputs[outputs.count / 2 + i];
        assert_true(nn_shape_equal(&a->shape, &b->shape) && nn_element_count(a));
        for (size_t at = 0; at < nn_element_count(a); at++)
            if (!(fabs(nn_load_raw(a, at) - nn_load_raw(b, at)) <= tolerance))
                fail_msg("element %zu of output %u is %g, not %g", at, i, nn_load_raw(a, at),
                         nn_load_raw(b, at));
    }
    result_free(&result);
    end();
}
