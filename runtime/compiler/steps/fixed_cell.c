/* The step of the quantized LSTM operations: their own logic, on a vector kernel and tables. */
#include "runtime/ops/fixed_cell.h"
#include "runtime/compiler/recipe.h"
#include "runtime/compiler/steps/math_step.h"

enum { ENTRIES = UINT16_MAX + 1 };
_Static_assert((int)NN_FIXED_FUNCTIONS <= (int)NN_MOST_RECIPES, "each function has a table");

typedef struct cell_step {
    nn_call call;
    const nn_math_kernels *kernels;
} cell_step;

typedef struct product_job {
    const nn_math_kernels *kernels;
    nn_byte_matrix matrix;
    const int16_t *row;
    int64_t *sums;
    size_t units_per_task;
} product_job;

static void multiply_units(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const product_job *job = run->parameters;
    nn_byte_matrix part = job->matrix;
    size_t first = index * job->units_per_task;
    part.first += first * part.depth;
    part.rows = nn_min(job->units_per_task, part.rows - first);
    job->kernels->multiply_bytes(&part, job->row, job->sums + first);
}

static int multiply(const nn_fixed_math *math, const nn_call *call, const int16_t *row,
                    const nn_tensor *weights, int64_t *sums) {
    const size_t task_bytes = 64 << 10, fewest_units = 8;
    nn_step_run run = *(const nn_step_run *)math->context;
    size_t units = weights->shape.dims[0], depth = weights->shape.dims[1];
    uint8_t flip = weights->type == NN_QU8 ? 0 : 0x80;
    product_job job = {((const cell_step *)run.parameters)->kernels,
                       {weights->data, units, depth, flip, (int16_t)(weights->zero_point + flip)},
                       row,
                       sums,
                       nn_round_up(nn_divide_up(task_bytes, depth), fewest_units)};
    run.parameters = &job;
    run.run_tasks(&run, nn_divide_up(units, job.units_per_task), multiply_units);
    return nn_poll(call);
}

static void activate(const nn_fixed_math *math, nn_fixed_function function, int16_t *values,
                     size_t count) {
    const int16_t *table = ((const nn_step_run *)math->context)->weights[function];
    for (size_t i = 0; i < count; i++) values[i] = table[(uint16_t)values[i]];
}

static int run_cell(const nn_step_run *run) {
    nn_call call = nn_bind_call(&((const cell_step *)run->parameters)->call, run);
    const nn_fixed_cell *cell = call.definition->variant;
    return cell->run(&call, &(nn_fixed_math){multiply, activate, .context = run});
}

typedef struct table_kind {
    nn_fixed_function function;
    int state_integer_bits;
} table_kind;

static void fill_table(const void *context, const void *const *sources, void *table) {
    (void)sources;
    const table_kind *kind = context;
    for (size_t i = 0; i < ENTRIES; i++)
        ((int16_t *)table)[i] =
            nn_apply_fixed_function(kind->function, kind->state_integer_bits, (int16_t)i);
}

static bool lower_cell(nn_graph *graph, nn_node *node) {
    for (uint32_t i = 0; i < node->input_count; i++) {
        const nn_tensor *input = &node->inputs[i]->tensor;
        if (!input->omitted && input->shape.rank == 2 &&
            input->shape.dims[1] > NN_DEEPEST_BYTE_PRODUCT)
            return false;
    }
    cell_step *step = nn_graph_keep(graph, NULL, sizeof *step);
    step->kernels = graph->target.kernels->math;
    node->step = (nn_step){.kernel = nn_graph_text(graph, "q8_cell_%s", step->kernels->isa),
                           .parameters = step,
                           .run = run_cell};
    step->call = nn_keep_call(graph, node);
    const nn_fixed_cell *cell = node->definition->variant;
    for (nn_fixed_function function = 0; function < NN_FIXED_FUNCTIONS; function++) {
        table_kind *kind = nn_graph_allocate(graph, 1, sizeof *kind);
        *kind = (table_kind){function,
                             function == NN_STATE_TANH ? cell->state_integer_bits(&step->call) : 0};
        nn_recipe *recipe = nn_table_recipe(graph, fill_table, kind, ENTRIES * sizeof(int16_t));
        NN_NOTE(graph, recipe, function, (uintptr_t)kind->state_integer_bits);
        node->step.recipes[function] = recipe;
    }
    return true;
}

NN_LOWERING(ANEURALNETWORKS_QUANTIZED_LSTM, lower_cell);
NN_LOWERING(ANEURALNETWORKS_QUANTIZED_16BIT_LSTM, lower_cell);
