#include "runtime/compiler/steps/runs.h"

#include "runtime/compiler/steps/math_step.h"
#include "runtime/ops/walk.h"

enum { MOST_INPUTS = 3 };

typedef struct run_step {
    nn_tiling tiling; /* Its rows are the runs. */
    nn_run_function *function;
    uint32_t input_count;
    nn_walk walks[MOST_INPUTS];
    size_t sizes[MOST_INPUTS], output_size;
} run_step;

static void run_tile(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const run_step *step = run->parameters;
    nn_tile tile = nn_tile_of(&step->tiling, index);
    for (size_t row = tile.first_row; row < tile.end_row; row++) {
        size_t first = row * step->tiling.columns + tile.first_column;
        nn_run_source inputs[MOST_INPUTS];
        for (uint32_t i = 0; i < step->input_count; i++) {
            const nn_walk *walk = &step->walks[i];
            inputs[i] = (nn_run_source){(const char *)run->inputs[i] +
                                            nn_walk_offset(walk, 0, first) * step->sizes[i],
                                        walk->rank ? walk->strides[0][walk->rank - 1] : 0};
        }
        step->function(inputs, tile.columns, (char *)run->outputs[0] + first * step->output_size);
    }
}

bool nn_set_run_step(nn_graph *graph, nn_node *node, const char *job, uint32_t input_count,
                     nn_run_function *function) {
    const nn_tensor *output = &node->outputs[0]->tensor;
    size_t count = nn_element_count(output), length = count;
    run_step *step = nn_graph_keep(graph, NULL, sizeof *step);
    *step = (run_step){.function = function,
                       .input_count = input_count,
                       .output_size = nn_type(output->type)->size};
    for (uint32_t i = 0; i < input_count; i++) {
        const nn_tensor *input = &node->inputs[i]->tensor;
        nn_walk *walk = &step->walks[i];
        *walk = nn_broadcast_walk(&input->shape, &input->shape, &output->shape);
        step->sizes[i] = nn_type(input->type)->size;
        if (walk->rank) length = nn_min(length, walk->dims[walk->rank - 1]);
    }
    step->tiling =
        nn_plan_tiles(graph, count / length, length, NN_CUT_ELEMENTS, NN_COSTLY_ELEMENT_NS);
    node->step = (nn_step){
        .kernel = job, .parameters = step, .task = run_tile, .task_count = step->tiling.task_count};
    return true;
}
