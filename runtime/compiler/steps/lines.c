/* The steps that work along one axis: softmax, ARGMAX and ARGMIN. */
#include "runtime/compiler/steps/math_step.h"
#include "runtime/ops/softmax.h"

typedef struct lines_step {
    nn_math_step base; /* A row of the tiling is as many lines as a kernel can take at once. */
    nn_lines lines;
    nn_softmax_parameters parameters; /* A search reads only the input's format. */
    bool finds_largest;
} lines_step;

static nn_tiling tile_lines(const nn_graph *graph, const nn_lines *lines, double element_ns) {
    double line_ns = (double)(lines->length + NN_BLOCK) * element_ns;
    if (lines->stride == 1) return nn_plan_tiles(graph, 1, lines->count, 1, line_ns);
    return nn_plan_tiles(graph, lines->count / lines->stride, lines->stride, NN_BLOCK, line_ns);
}

static void run_softmax(const nn_step_run *run, size_t index, void *scratch) {
    const lines_step *step = run->parameters;
    const nn_format *format = &step->parameters.input;
    nn_tile tile = nn_tile_of(&step->base.tiling, index);
    nn_line_set set = {tile.columns, step->lines.length, step->lines.stride};
    for (size_t row = tile.first_row; row < tile.end_row; row++) {
        size_t line = row * step->base.tiling.columns + tile.first_column;
        size_t first = nn_line_element(&step->lines, line, 0);
        step->base.kernels->softmax(&step->parameters, set,
                                    nn_element_address(format, run->inputs[0], first),
                                    nn_element_address(format, run->outputs[0], first), scratch);
    }
}

static bool lower_softmax(nn_graph *graph, nn_node *node) {
    nn_call call = nn_node_call(graph, node);
    nn_softmax softmax;
    nn_graph_require(graph, nn_read_softmax(&call, &softmax));
    lines_step step = {.base.tiling = tile_lines(graph, &softmax.lines, NN_COSTLY_ELEMENT_NS),
                       .lines = softmax.lines,
                       .parameters = {.beta = softmax.beta,
                                      .logarithmic = softmax.logarithmic,
                                      .output_scale = softmax.output->scale}};
    if (!nn_format_of(softmax.input, NN_UNBOUNDED, &step.parameters.input) ||
        !nn_format_of(softmax.output, NN_UNBOUNDED, &step.parameters.output))
        return false;
    nn_encoding storage = step.parameters.input.storage;
    if (storage == NN_STORED_Q8) {
        if (softmax.logarithmic) return false;
        uint32_t weights[UINT8_MAX + 1];
        for (int below = 0; below <= UINT8_MAX; below++)
            weights[below] = nn_softmax_weight(&softmax, below);
        step.parameters.weights = nn_graph_keep(graph, weights, sizeof weights);
    }
    nn_set_math_step(graph, node, "softmax", storage, &step, sizeof step, run_softmax);
    size_t length = softmax.lines.length;
    node->step.thread_scratch_bytes =
        (nn_softmax_rows_together(length) * length + NN_BLOCK) * sizeof(float);
    node->step.overwritable_inputs = 1;
    return true;
}

static void run_search(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const lines_step *step = run->parameters;
    const nn_format *format = &step->parameters.input;
    nn_tile tile = nn_tile_of(&step->base.tiling, index);
    nn_line_set set = {tile.columns, step->lines.length, step->lines.stride};
    for (size_t row = tile.first_row; row < tile.end_row; row++) {
        size_t line = row * step->base.tiling.columns + tile.first_column;
        step->base.kernels->find_extreme(
            format, step->finds_largest, set,
            nn_element_address(format, run->inputs[0], nn_line_element(&step->lines, line, 0)),
            (int32_t *)run->outputs[0] + line);
    }
}

static bool lower_search(nn_graph *graph, nn_node *node) {
    nn_call call = nn_node_call(graph, node);
    lines_step step = {.finds_largest = nn_node_is(node, ANEURALNETWORKS_ARGMAX)};
    nn_graph_require(graph, nn_read_lines(&call, &step.lines));
    if (!nn_format_of(&call.inputs[0], NN_UNBOUNDED, &step.parameters.input) ||
        step.lines.length > NN_LONGEST_SEARCHED_LINE || !nn_is_plain_search(&call))
        return false;
    step.base.tiling = tile_lines(graph, &step.lines, 2 * NN_SIMPLE_ELEMENT_NS);
    nn_set_math_step(graph, node, "search", step.parameters.input.storage, &step, sizeof step,
                     run_search);
    return true;
}

NN_LOWERING(ANEURALNETWORKS_SOFTMAX, lower_softmax);
NN_LOWERING(ANEURALNETWORKS_LOG_SOFTMAX, lower_softmax);
NN_LOWERING(ANEURALNETWORKS_ARGMAX, lower_search);
NN_LOWERING(ANEURALNETWORKS_ARGMIN, lower_search);
