#include "runtime/compiler/steps/rounding.h"

#include "runtime/compiler/lowering.h"

typedef struct rounding_step {
    const nn_compressed_kernels *kernels;
    nn_rounding rounding;
    size_t rows, length, rows_per_task;
} rounding_step;

nn_rounding nn_rounding_of(nn_graph *graph, const nn_node *node) {
    nn_call call = nn_node_glance(graph, node);
    size_t length = call.inputs->shape.dims[call.inputs->shape.rank - 1];
    size_t block = (size_t)nn_int(&call, "block_size");
    return (nn_rounding){block ? nn_min(block, length) : length, nn_flag(&call, "symmetric")};
}

static void round_rows(const nn_step_run *run, size_t task, void *scratch) {
    (void)scratch;
    const rounding_step *self = run->parameters;
    size_t end = nn_min((task + 1) * self->rows_per_task, self->rows);
    for (size_t row = task * self->rows_per_task; row < end; row++)
        self->kernels->round_row(self->rounding, (const float *)run->inputs[0] + row * self->length,
                                 self->length, (float *)run->outputs[0] + row * self->length);
}

static bool lower_rounding(nn_graph *graph, nn_node *node) {
    const double elements_per_ns = 2;
    const nn_tensor *input = &node->inputs[0]->tensor;
    size_t length = input->shape.dims[input->shape.rank - 1],
           rows = nn_element_count(input) / length;
    rounding_step step = {graph->target.kernels->compressed, nn_rounding_of(graph, node), rows,
                          length, nn_units_per_task(graph, rows, (double)length / elements_per_ns)};
    node->step =
        (nn_step){.kernel = nn_graph_text(graph, "f32_round_%s", graph->target.kernels->name),
                  .parameters = nn_graph_keep(graph, &step, sizeof step),
                  .task = round_rows,
                  .task_count = nn_divide_up(rows, step.rows_per_task),
                  .overwritable_inputs = 1};
    return true;
}

NN_LOWERING(NNAPID_FAKE_QUANTIZE_BLOCKS, lower_rounding);
