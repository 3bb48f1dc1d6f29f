/* What the steps that run the kernels of runtime/kernels/math.h share. */
#pragma once

#include "runtime/compiler/steps/tiling.h"
#include "runtime/kernels/math.h"
#include "runtime/ops/number_types.h"

/* Rough costs of one element, for sizing tasks. */
#define NN_SIMPLE_ELEMENT_NS 0.1
#define NN_COSTLY_ELEMENT_NS 0.4

/* Cutting rows at multiples of this keeps two threads from writing to one cache line. */
enum { NN_CUT_ELEMENTS = 64 };

/* The first member of every such step's parameters. */
typedef struct nn_math_step {
    const nn_math_kernels *kernels;
    nn_tiling tiling;
} nn_math_step;

/* False unless the tensor is FP32, FP16, QUANT16_SYMM, or has 8 bits and one scale. */
bool nn_format_of(const nn_tensor *tensor, nn_range activation, nn_format *format);

static inline nn_format nn_plain_format(nn_encoding storage) {
    return (nn_format){storage, .lowest = -INFINITY, .highest = INFINITY};
}

static inline void *nn_element_address(const nn_format *format, const void *data, size_t index) {
    return (char *)data + index * nn_encoded_size(format->storage);
}

/* Gives the node a step that runs `task` on each tile. `parameters`, which is `size` bytes and is
 * copied, starts with an nn_math_step whose tiling is set. */
void nn_set_math_step(nn_graph *graph, nn_node *node, const char *job, nn_encoding storage,
                      const void *parameters, size_t size, nn_task *task);
