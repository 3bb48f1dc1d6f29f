/* What the tests of the arithmetic operations and their kernels share. */
#pragma once

#include <math.h>

#include "runtime/model/half.h"
#include "runtime/ops/elements.h"
#include "runtime/tests/graph_builder.h"

static const int32_t number_types[] = {NN_F32, NN_F16, NN_QU8, NN_QS8, NN_QS16};
enum { FLOAT_TYPES = 2, TYPES_TO_8_BITS = 4, ALL_TYPES = 5 };

/* Every size up to two blocks and a bit, and those around the wider steps of byte kernels. */
static const uint32_t sweep_sizes[] = {1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11,  12,  13, 14,
                                       15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25,  26,  27, 28,
                                       29, 30, 31, 32, 33, 47, 48, 63, 64, 65, 127, 128, 129};

#define EACH_TYPE_AND_SIZE(type_count)                                                             \
    for (size_t turn = 0, type = 0, size = 0;                                                      \
         turn < (type_count) * NN_COUNT(sweep_sizes) &&                                            \
         (type = number_types[turn % (type_count)], size = sweep_sizes[turn / (type_count)]);      \
         turn++)

/* Real values span about +/- `reach`, with a random scale and zero point if quantized. */
static inline nn_tensor numbers(test_graph *graph, int32_t type, nn_shape shape, float reach) {
    if (!nn_type(type)->is_quantized) return (nn_tensor){type, shape, reach};
    float scale = reach * (float)(64 + graph_random(graph, 64)) / (96 * 128);
    if (type == NN_QS16) return (nn_tensor){type, shape, scale / 256};
    return (nn_tensor){type, shape, scale,
                       (int32_t)graph_random(graph, 64) + (type == NN_QU8 ? 96 : -32)};
}

static inline nn_tensor of_any_shape(nn_tensor like) {
    like.shape = (nn_shape){0};
    return like;
}

static inline uint32_t graph_list(test_graph *graph, nn_index_list values) {
    return graph_constant(graph, (nn_tensor){NN_I32, SHAPE(values.count)}, values.items);
}

/* A real scalar of the type that goes with tensors of `type`. */
static inline uint32_t graph_real(test_graph *graph, int32_t type, float value) {
    if (type != NN_F16) return graph_float(graph, value);
    return graph_constant(graph, (nn_tensor){NN_SCALAR_F16},
                          &(uint16_t){nn_half_from_float(value)});
}

/* Makes the operation's result an output of the model. */
static inline void graph_result(test_graph *graph, int32_t code, nn_index_list inputs,
                                nn_tensor like) {
    graph_output(graph, graph_operation(graph, code, inputs, of_any_shape(like)));
}

/* Holds the kernels to the reference, within a few last places for floats, and ends the graph. */
static inline void expect_kernel(test_graph *graph, int32_t type, const char *step) {
    graph_expect_agreement(graph, type == NN_F16 ? 1e-3 : 2e-6, step);
    graph_end(graph);
}

/* Requires exactly these real values of the first output, on both devices, and ends the graph. */
static inline void expect_exactly(test_graph *graph, const double *expected, size_t count) {
    for (nn_device device = NN_DEVICE_CPU; device <= NN_DEVICE_REFERENCE; device++) {
        test_result result = graph_run(graph, NULL, (nn_compile_options){device});
        if (result.code) fail_msg("%s", result.error.message);
        assert_int_equal(nn_element_count(result.outputs), count);
        for (size_t i = 0; i < count; i++)
            if (nn_load(result.outputs, i) != expected[i])
                fail_msg("element %zu is %.9g, not %.9g, by\n%s", i, nn_load(result.outputs, i),
                         expected[i], result.steps);
        result_free(&result);
    }
    graph_end(graph);
}
