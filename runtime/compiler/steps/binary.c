/* The step for arithmetic on two broadcast tensors. */
#include <string.h>

#include "runtime/compiler/steps/math_step.h"
#include "runtime/ops/binary.h"

typedef struct binary_step {
    nn_math_step base;
    nn_binary_parameters parameters;
    nn_walk walk;              /* Its last axis is a row. */
    size_t even_rows;          /* How many rows follow each other at one stride. */
    nn_binary_source shape[2]; /* With no data. */
    int short_pattern;         /* The operand that is one short row, over and over; or -1. */
} binary_step;

/* Shorter rows would spend most of their time in partial blocks. */
enum { SHORT_ROW = 4 * NN_BLOCK };

/* Joins each NN_BLOCK rows into one, of whole blocks. Returns how many rows that covered. */
static size_t run_joined_rows(const binary_step *step, size_t rows, size_t length,
                              const nn_binary_source sources[2], void *output) {
    float pattern[SHORT_ROW * NN_BLOCK];
    size_t bytes = length * nn_encoded_size(step->parameters.output.storage);
    for (size_t i = 0; i < NN_BLOCK; i++)
        memcpy((char *)pattern + i * bytes, sources[step->short_pattern].data, bytes);
    nn_binary_source joined[2] = {sources[0], sources[1]};
    joined[step->short_pattern].data = pattern;
    joined[!step->short_pattern].row_stride *= NN_BLOCK;
    step->base.kernels->binary(&step->parameters, rows / NN_BLOCK, length * NN_BLOCK, joined[0],
                               joined[1], output);
    return rows - rows % NN_BLOCK;
}

static void run_binary(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const binary_step *step = run->parameters;
    const nn_format *format = &step->parameters.output;
    nn_tile tile = nn_tile_of(&step->base.tiling, index);
    for (size_t row = tile.first_row; row < tile.end_row;) {
        size_t rows = nn_min(tile.end_row - row, step->even_rows - row % step->even_rows);
        size_t first = row * step->base.tiling.columns + tile.first_column;
        nn_binary_source sources[2] = {step->shape[0], step->shape[1]};
        for (int i = 0; i < 2; i++)
            sources[i].data =
                nn_element_address(format, run->inputs[i], nn_walk_offset(&step->walk, i, first));
        void *output = nn_element_address(format, run->outputs[0], first);
        if (step->short_pattern >= 0 && rows >= NN_BLOCK)
            rows = run_joined_rows(step, rows, tile.columns, sources, output);
        else
            step->base.kernels->binary(&step->parameters, rows, tile.columns, sources[0],
                                       sources[1], output);
        row += rows;
    }
}

static void lay_out_rows(const nn_graph *graph, binary_step *step) {
    const nn_walk *walk = &step->walk;
    uint32_t rank = walk->rank;
    size_t length = rank ? walk->dims[rank - 1] : 1;
    step->even_rows = rank > 1 ? walk->dims[rank - 2] : 1;
    for (int i = 0; i < 2; i++)
        step->shape[i] = (nn_binary_source){.row_stride = rank > 1 ? walk->strides[i][rank - 2] : 0,
                                            .repeats = rank && !walk->strides[i][rank - 1]};
    step->short_pattern = -1;
    bool is_short = length < SHORT_ROW && !step->shape[0].repeats && !step->shape[1].repeats;
    for (int i = 0; is_short && i < 2; i++)
        if (!step->shape[i].row_stride && step->shape[!i].row_stride == length)
            step->short_pattern = i;
    step->base.tiling = nn_plan_tiles(graph, nn_walk_count(walk) / length, length, NN_CUT_ELEMENTS,
                                      NN_SIMPLE_ELEMENT_NS);
}

static bool lower_binary(nn_graph *graph, nn_node *node, nn_binary_function function) {
    nn_call call = nn_node_call(graph, node);
    nn_binary binary;
    nn_graph_require(graph, nn_read_binary(&call, &binary));
    binary_step step = {.walk = binary.walk,
                        .parameters = {function, .a_ratio = binary.a_ratio,
                                       .b_ratio = binary.b_ratio,
                                       .product_multiplier = binary.product_multiplier}};
    nn_binary_parameters *parameters = &step.parameters;
    if (!nn_format_of(binary.a, NN_UNBOUNDED, &parameters->a) ||
        !nn_format_of(binary.b, NN_UNBOUNDED, &parameters->b) ||
        !nn_format_of(binary.output, binary.activation, &parameters->output))
        return false;
    nn_encoding storage = parameters->output.storage;
    lay_out_rows(graph, &step);
    nn_set_math_step(graph, node, "binary", storage, &step, sizeof step, run_binary);
    node->step.overwritable_inputs = 3;
    return true;
}

#define KERNEL(code, name)                                                                         \
    static bool lower_##name(nn_graph *graph, nn_node *node) {                                     \
        return lower_binary(graph, node, NN_BINARY_##name);                                        \
    }                                                                                              \
    NN_LOWERING(code, lower_##name)

KERNEL(ANEURALNETWORKS_ADD, ADD);
KERNEL(ANEURALNETWORKS_SUB, SUBTRACT);
KERNEL(ANEURALNETWORKS_MUL, MULTIPLY);
KERNEL(ANEURALNETWORKS_DIV, DIVIDE);
KERNEL(ANEURALNETWORKS_MAXIMUM, MAXIMUM);
KERNEL(ANEURALNETWORKS_MINIMUM, MINIMUM);
KERNEL(ANEURALNETWORKS_PRELU, PRELU);
KERNEL(NNAPID_SQUARED_DIFFERENCE, SQUARED_DIFFERENCE);
