/* The step of the floating-point recurrent operations: their own logic, on vector kernels.
 *
 * Gates are summed in FP32 whatever the tensors' type, so FP16 weights are widened when packed. */
#include <string.h>

#include "runtime/compiler/steps/math_step.h"
#include "runtime/compiler/steps/matrix_product.h"
#include "runtime/ops/recurrent.h"

/* Input, auxiliary, recurrent and projection weights, in two directions. */
enum { MOST_STACKS = 8, ROWS_AT_ONCE = 96 };

/* The matrices, one for each gate, that multiply the same rows. */
typedef struct stack {
    nn_product product; /* Of one gate. */
    uint32_t gate_count, inputs[NN_GATES];
    bool is_prepacked;
    size_t offset; /* Among the step's weights, or else in its scratch. */
} stack;

typedef struct recurrent_step {
    nn_call call;
    const nn_math_kernels *kernels;
    stack stacks[MOST_STACKS];
    size_t stack_count, weight_bytes;
    size_t staging_bytes,
        staging_offset; /* In the scratch: room for padded rows, or for a widened panel. */
} recurrent_step;

static void pack_matrix(const recurrent_step *step, const nn_product *product,
                        const nn_tensor *matrix, float *staging, char *to) {
    size_t depth = product->shape.depth;
    nn_weight_source source = {matrix, .column_stride = depth, .depth_stride = 1};
    if (matrix->type == NN_F32) {
        nn_pack_panels(product, &source, 0, product->panel_count, to);
        return;
    }
    nn_conversion_parameters widening = {nn_plain_format(NN_STORED_F16),
                                         nn_plain_format(NN_STORED_F32), 1};
    nn_tensor widened = {NN_F32, matrix->shape, .data = staging};
    source.filter = &widened;
    for (size_t panel = 0; panel < product->panel_count; panel++) {
        size_t first = panel * product->panel_columns;
        size_t columns = nn_min(product->panel_columns, product->shape.columns - first);
        step->kernels->convert(&widening, columns * depth,
                               (const uint16_t *)matrix->data + first * depth, staging);
        source.offset = -(first * depth); /* Wraps around, so that the panel starts at 0. */
        nn_pack_panels(product, &source, panel, panel + 1, to + panel * product->panel_bytes);
    }
}

static void pack_stacks(const recurrent_step *step, bool prepacked, const nn_tensor *inputs,
                        float *staging, char *base) {
    for (const stack *each = step->stacks; each < step->stacks + step->stack_count; each++)
        for (uint32_t gate = 0; each->is_prepacked == prepacked && gate < each->gate_count; gate++)
            pack_matrix(step, &each->product, &inputs[each->inputs[gate]], staging,
                        base + each->offset + gate * each->product.weight_bytes);
}

/* What packing needs beyond the step. It lasts as long as the graph. */
typedef struct packing {
    const recurrent_step *step;
    nn_tensor *inputs;
    float *staging;
} packing;

/* The sources are the packed inputs, in order. */
static void pack_constants(const void *context, const void *const *sources, void *weights) {
    const packing *from = context;
    const recurrent_step *step = from->step;
    for (const stack *each = step->stacks; each < step->stacks + step->stack_count; each++)
        for (uint32_t gate = 0; each->is_prepacked && gate < each->gate_count; gate++)
            from->inputs[each->inputs[gate]].data = (void *)*sources++;
    pack_stacks(step, true, from->inputs, from->staging, weights);
}

static const nn_recipe *recipe_of(nn_graph *graph, const nn_node *node, const recurrent_step *step,
                                  const nn_call *call) {
    packing *from = nn_graph_allocate(graph, 1, sizeof *from);
    *from = (packing){step, (nn_tensor *)call->inputs};
    if (call->inputs[0].type == NN_F16)
        from->staging = nn_graph_allocate(graph, step->staging_bytes, 1);
    nn_value *sources[MOST_STACKS * NN_GATES];
    size_t count = 0;
    for (const stack *each = step->stacks; each < step->stacks + step->stack_count; each++)
        for (uint32_t gate = 0; each->is_prepacked && gate < each->gate_count; gate++)
            sources[count++] = node->inputs[each->inputs[gate]];
    nn_recipe *recipe =
        nn_recipe_create(graph, pack_constants, from, step->weight_bytes, sources, count);
    NN_NOTE(graph, recipe, (uintptr_t)step->stacks->product.kernel);
    return recipe;
}

/* Some rows times a stack, shared out by panels. */
typedef struct stack_job {
    const stack *weights;
    const char *packed;
    nn_rows rows;
    float *sums;
    size_t panels_per_task;
} stack_job;

static void multiply_panels(const nn_step_run *run, size_t task, void *scratch) {
    (void)scratch;
    const stack_job *job = run->parameters;
    const nn_product *product = &job->weights->product;
    size_t gates = job->weights->gate_count, units = product->shape.columns;
    size_t end = nn_min((task + 1) * job->panels_per_task, gates * product->panel_count);
    for (size_t i = task * job->panels_per_task; i < end; i++) {
        size_t gate = i / product->panel_count, panel = i % product->panel_count;
        float *sums = job->sums + gate * units;
        const char *packed =
            job->packed + gate * product->weight_bytes + panel * product->panel_bytes;
        nn_multiply(product, &(nn_product_job){job->rows, packed, panel, panel + 1, sums,
                                               gates * units * sizeof *sums, sizeof *sums, sums});
    }
}

static nn_rows pad_rows(const nn_product *product, const float *rows, size_t count,
                        float *staging) {
    size_t depth = product->shape.depth, padded = product->padded_depth;
    for (size_t row = 0; padded != depth && row < count; row++) {
        memcpy(staging + row * padded, rows + row * depth, depth * sizeof *rows);
        memset(staging + row * padded + depth, 0, (padded - depth) * sizeof *rows);
    }
    return nn_plain_rows(padded == depth ? rows : staging, count, padded * sizeof *rows);
}

static int multiply(const nn_cell_math *math, const nn_call *call, const float *rows, size_t count,
                    const nn_gate_operands *weights, float *sums) {
    const nn_step_run *run = math->context;
    const recurrent_step *step = run->parameters;
    const nn_tensor *first = weights->of[0] ? weights->of[0] : weights->of[1];
    stack_job job = {step->stacks};
    while (&call->inputs[job.weights->inputs[0]] != first) job.weights++;
    const nn_product *product = &job.weights->product;
    job.packed = (const char *)(job.weights->is_prepacked ? run->weights[0] : run->scratch) +
                 job.weights->offset;
    nn_step_run shared = *run;
    shared.parameters = &job;
    size_t gates = job.weights->gate_count;
    for (size_t done = 0; done < count; done += ROWS_AT_ONCE) {
        /* With few rows, reading the weights takes about as long as four rows do. */
        const double task_ns = 10e3, rows_to_read_weights = 4;
        size_t some = nn_min(ROWS_AT_ONCE, count - done);
        double panel_ns = ((double)some + rows_to_read_weights) * nn_product_row_ns(product) /
                          (double)product->panel_count;
        job.panels_per_task = 1 + (size_t)(task_ns / panel_ns);
        job.rows = pad_rows(product, rows + done * product->shape.depth, some,
                            (float *)((char *)run->scratch + step->staging_offset));
        job.sums = sums + done * gates * product->shape.columns;
        run->run_tasks(&shared, nn_divide_up(gates * product->panel_count, job.panels_per_task),
                       multiply_panels);
        NN_TRY(nn_poll(call));
    }
    return 0;
}

static void activate(const nn_cell_math *math, nn_cell_activation activation, float *values,
                     size_t count) {
    const recurrent_step *step = ((const nn_step_run *)math->context)->parameters;
    nn_unary_parameters unary = {NN_UNARY_CLAMP, nn_plain_format(NN_STORED_F32)};
    switch (activation) {
    case NN_CELL_LINEAR: return;
    case NN_CELL_RELU: unary.format.lowest = 0; break;
    case NN_CELL_RELU1: unary.format.lowest = -1, unary.format.highest = 1; break;
    case NN_CELL_RELU6: unary.format.lowest = 0, unary.format.highest = 6; break;
    case NN_CELL_TANH: unary.function = NN_UNARY_TANH; break;
    case NN_CELL_SIGMOID: unary.function = NN_UNARY_LOGISTIC; break;
    }
    step->kernels->unary(&unary, count, values, values);
}

/* The rows are a few steps of memory, too short for wider vectors. */
static void weigh(const float *values, const float *weights, size_t rows, size_t length,
                  float *sums) {
    typedef float four __attribute__((vector_size(16), aligned(4)));
    for (size_t row = 0; row < rows; row++, values += length, weights += length) {
        four total = {sums[row]};
        size_t i = 0;
        for (; i + 8 <= length; i += 8)
            total += *(const four *)&values[i] * *(const four *)&weights[i] +
                     *(const four *)&values[i + 4] * *(const four *)&weights[i + 4];
        total += (four){total[2], total[3]};
        float sum = total[0] + total[1];
        for (; i < length; i++) sum += values[i] * weights[i];
        sums[row] = sum;
    }
}

static int run_recurrence(const nn_step_run *run) {
    const recurrent_step *step = run->parameters;
    nn_call call = nn_bind_call(&step->call, run);
    pack_stacks(step, false, call.inputs, (float *)((char *)run->scratch + step->staging_offset),
                run->scratch);
    const nn_recurrence *recurrence = call.definition->variant;
    return recurrence->run(&call, &(nn_cell_math){multiply, activate, weigh, (void *)run});
}

static void add_stack(nn_graph *graph, nn_node *node, recurrent_step *step, const nn_call *call,
                      nn_gate_operands matrices, size_t rows) {
    stack added = {.is_prepacked = true};
    uint64_t input_bits = 0;
    for (uint32_t gate = 0; gate < NN_GATES; gate++) {
        if (!matrices.of[gate]) continue;
        uint32_t input = added.inputs[added.gate_count++] = matrices.of[gate] - call->inputs;
        added.is_prepacked &= nn_is_constant(node->inputs[input]);
        input_bits |= UINT64_C(1) << input;
    }
    if (!added.gate_count) return;
    const uint32_t *dims = call->inputs[added.inputs[0]].shape.dims;
    const nn_tensor floats = {NN_F32};
    added.product =
        nn_plan_product(graph->target.kernels->layers.gemm[NN_GEMM_F32],
                        (nn_product_shape){dims[0], 1, 1, dims[1]}, &floats, &floats, &floats);
    size_t *bytes = added.is_prepacked ? &step->weight_bytes : &node->step.scratch_bytes;
    added.offset = *bytes;
    *bytes += added.gate_count * added.product.weight_bytes;
    if (added.is_prepacked) node->step.packed_inputs |= input_bits;
    node->step.multiply_adds += (uint64_t)rows * added.gate_count * dims[0] * dims[1];
    size_t staged_rows =
        nn_max(nn_min(rows, ROWS_AT_ONCE), nn_min(dims[0], added.product.panel_columns));
    step->staging_bytes =
        nn_max(step->staging_bytes, staged_rows * added.product.padded_depth * sizeof(float));
    step->stacks[step->stack_count++] = added;
}

static void add_stacks(nn_graph *graph, nn_node *node, recurrent_step *step, const nn_call *call) {
    if (nn_node_is(node, ANEURALNETWORKS_SVDF)) {
        add_stack(graph, node, step, call, (nn_gate_operands){{nn_input(call, "feature_weights")}},
                  call->inputs[0].shape.dims[0]);
        return;
    }
    if (!((const nn_recurrence *)call->definition->variant)->cell_count) {
        const uint32_t *dims = call->inputs[0].shape.dims;
        add_stack(graph, node, step, call, (nn_gate_operands){{nn_input(call, "weights")}},
                  (size_t)dims[0] * dims[1]);
        add_stack(graph, node, step, call, (nn_gate_operands){{nn_input(call, "new_weights")}},
                  (size_t)dims[0] * dims[1]);
        return;
    }
    nn_recurrent_layer layer;
    nn_graph_require(graph, nn_read_recurrent_layer(call, &layer));
    for (uint32_t i = 0; i < layer.direction_count; i++) {
        const nn_cell *cell = &layer.directions[i].cell;
        const nn_gate_operands matrices[] = {cell->input_weights,
                                             cell->auxiliary_weights,
                                             cell->recurrent_weights,
                                             {{cell->projection}}};
        for (size_t j = 0; j < NN_COUNT(matrices); j++)
            add_stack(graph, node, step, call, matrices[j], (size_t)layer.steps * layer.batches);
    }
}

static bool lower_recurrence(nn_graph *graph, nn_node *node) {
    nn_call call = nn_node_call(graph, node);
    recurrent_step *step = nn_graph_keep(graph, NULL, sizeof *step);
    step->kernels = graph->target.kernels->math;
    node->step = (nn_step){.kernel = graph->target.kernels->layers.gemm[NN_GEMM_F32]->name,
                           .parameters = step,
                           .run = run_recurrence};
    step->call = nn_keep_call(graph, node);
    node->step.scratch_bytes = nn_round_up(node->step.scratch_bytes, NN_ALIGNMENT);
    add_stacks(graph, node, step, &call);

    step->staging_offset = node->step.scratch_bytes;
    node->step.scratch_bytes += step->staging_bytes;
    if (step->weight_bytes) node->step.recipes[0] = recipe_of(graph, node, step, &call);
    return true;
}

NN_LOWERING(ANEURALNETWORKS_RNN, lower_recurrence);
NN_LOWERING(ANEURALNETWORKS_LSTM, lower_recurrence);
NN_LOWERING(ANEURALNETWORKS_SVDF, lower_recurrence);
NN_LOWERING(ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_RNN, lower_recurrence);
NN_LOWERING(ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_LSTM, lower_recurrence);
NN_LOWERING(ANEURALNETWORKS_BIDIRECTIONAL_SEQUENCE_RNN, lower_recurrence);
NN_LOWERING(ANEURALNETWORKS_BIDIRECTIONAL_SEQUENCE_LSTM, lower_recurrence);
NN_LOWERING(NNAPID_RNN_LAYER, lower_recurrence);
NN_LOWERING(NNAPID_GRU_LAYER, lower_recurrence);
NN_LOWERING(NNAPID_LSTM_LAYER, lower_recurrence);
