/* The steps that work along one axis: softmax, ARGMAX and ARGMIN. */
#include "runtime/compiler/steps/lines.h"

#include "runtime/compiler/recipe.h"
#include "runtime/model/half.h"
#include "runtime/ops/softmax.h"

typedef struct lines_step {
    nn_math_step base;
    nn_lines lines;
    nn_softmax_parameters parameters; /* A search reads only the input's format. */
    bool finds_largest;
    size_t index_size;
} lines_step;

static void run_softmax(const nn_step_run *run, size_t index, void *scratch) {
    const lines_step *step = run->parameters;
    const nn_format *format = &step->parameters.input;
    nn_tile tile = nn_tile_of(&step->base.tiling, index);
    nn_line_set set = {tile.columns, step->lines.length, step->lines.stride};
    nn_softmax_parameters parameters = step->parameters;
    if (run->weights[0]) parameters.weights = run->weights[0];
    for (size_t row = tile.first_row; row < tile.end_row; row++) {
        size_t line = row * step->base.tiling.columns + tile.first_column;
        size_t first = nn_line_element(&step->lines, line, 0);
        step->base.kernels->softmax(&parameters, set,
                                    nn_element_address(format, run->inputs[0], first),
                                    nn_element_address(format, run->outputs[0], first), scratch);
    }
}

static void list_weights(const nn_softmax *softmax, size_t count, uint32_t *weights) {
    /* The rest stay 0, once one is. */
    for (size_t below = 0; below < count && (below == 0 || weights[below - 1]); below++)
        weights[below] = nn_softmax_weight(softmax, (double)below);
}

static void pack_weights(const void *softmax, const void *const *sources, void *weights) {
    (void)sources;
    list_weights(softmax, UINT16_MAX + 1, weights);
}

/* The weights of 16-bit steps are worth sharing. */
static const nn_recipe *weights_recipe(nn_graph *graph, const nn_softmax *softmax) {
    nn_softmax *kept = nn_graph_allocate(graph, 1, sizeof *kept);
    *kept = *softmax;
    nn_recipe *recipe =
        nn_table_recipe(graph, pack_weights, kept, (UINT16_MAX + 1) * sizeof(uint32_t));
    NN_NOTE(graph, recipe, nn_float_bits(softmax->input->scale), nn_float_bits(softmax->beta));
    return recipe;
}

static bool lower_softmax(nn_graph *graph, nn_node *node) {
    nn_call call = nn_node_call(graph, node);
    nn_softmax softmax;
    nn_graph_require(graph, nn_read_softmax(&call, &softmax));
    lines_step step = {.base.tiling = nn_tile_lines(graph, &softmax.lines, NN_COSTLY_ELEMENT_NS),
                       .lines = softmax.lines,
                       .parameters = {.beta = softmax.beta,
                                      .logarithmic = softmax.logarithmic,
                                      .output_scale = softmax.output->scale}};
    if (!nn_format_of(softmax.input, NN_UNBOUNDED, &step.parameters.input) ||
        !nn_format_of(softmax.output, NN_UNBOUNDED, &step.parameters.output))
        return false;
    nn_encoding storage = step.parameters.input.storage;
    if (nn_is_scaled(storage) && softmax.logarithmic) return false;
    if (storage == NN_STORED_Q8) {
        uint32_t *weights = nn_graph_keep(graph, NULL, (UINT8_MAX + 1) * sizeof *weights);
        list_weights(&softmax, UINT8_MAX + 1, weights);
        step.parameters.weights = weights;
    }
    nn_set_math_step(graph, node, "softmax", storage, &step, sizeof step, run_softmax);
    if (storage == NN_STORED_Q16) node->step.recipes[0] = weights_recipe(graph, &softmax);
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
        void *indexes = (char *)run->outputs[0] + line * step->index_size;
        step->base.kernels->find_extreme(
            format, step->finds_largest, set,
            nn_element_address(format, run->inputs[0], nn_line_element(&step->lines, line, 0)),
            indexes);
        nn_widen_indexes(indexes, tile.columns, step->index_size);
    }
}

static bool lower_search(nn_graph *graph, nn_node *node) {
    nn_call call = nn_node_call(graph, node);
    lines_step step = {.finds_largest = nn_node_is(node, ANEURALNETWORKS_ARGMAX),
                       .index_size = nn_type(call.outputs->type)->size};
    nn_graph_require(graph, nn_read_lines(&call, &step.lines));
    if (!nn_format_of(&call.inputs[0], NN_UNBOUNDED, &step.parameters.input) ||
        step.lines.length > NN_LONGEST_SEARCHED_LINE || !nn_is_plain_search(&call))
        return false;
    step.base.tiling = nn_tile_lines(graph, &step.lines, 2 * NN_SIMPLE_ELEMENT_NS);
    nn_set_math_step(graph, node, "search", step.parameters.input.storage, &step, sizeof step,
                     run_search);
    return true;
}

NN_LOWERING(ANEURALNETWORKS_SOFTMAX, lower_softmax);
NN_LOWERING(ANEURALNETWORKS_LOG_SOFTMAX, lower_softmax);
NN_LOWERING(ANEURALNETWORKS_ARGMAX, lower_search);
NN_LOWERING(ANEURALNETWORKS_ARGMIN, lower_search);
