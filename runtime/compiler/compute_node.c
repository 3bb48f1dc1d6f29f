#include "runtime/compiler/compute_node.h"

#include "runtime/compiler/lowering.h"
#include "runtime/compiler/steps/math_step.h"

/* Turns stored weights into FP32, exactly as the reference code would, per channel too. */
static bool widen(const nn_graph *graph, const nn_call *call) {
    int32_t code = call->definition->code;
    const nn_tensor *input = call->inputs, *output = call->outputs;
    bool is_of_halves = code == ANEURALNETWORKS_CAST && input->type == NN_F16;
    bool is_of_bytes = code == ANEURALNETWORKS_DEQUANTIZE && nn_type(input->type)->size == 1;
    if (!graph->target.kernels || !(is_of_halves || is_of_bytes) || output->type != NN_F32)
        return false;
    const nn_channel_quantization *channels = input->channels;
    size_t count = nn_element_count(input);
    size_t run =
        channels ? nn_shape_span(&input->shape, channels->axis + 1, input->shape.rank) : count;
    nn_conversion_parameters conversion = {
        nn_plain_format(is_of_bytes ? NN_STORED_Q8 : NN_STORED_F16), nn_plain_format(NN_STORED_F32),
        .factor = 1};
    nn_format *stored = &conversion.input;
    stored->flip = nn_type(input->type)->element == NN_ELEMENT_I8 ? 0x80 : 0;
    for (size_t at = 0, channel = 0; at < count; at += run) {
        if (is_of_bytes) {
            conversion.factor = channels ? channels->scales[channel] : input->scale;
            stored->zero_point =
                (channels ? channels->zero_points[channel] : input->zero_point) + stored->flip;
        }
        graph->target.kernels->math->convert(&conversion, run,
                                             nn_element_address(stored, input->data, at),
                                             (float *)output->data + at);
        if (channels && ++channel == channels->count) channel = 0;
    }
    return true;
}

static void run_tasks(const nn_step_run *run, size_t count, nn_task *task) {
    for (size_t i = 0; i < count && !nn_control_stopped(run->control); i++)
        task(run, i, (void *)run->runner);
}

/* A copy of the node whose operands are no constants, but for those that steer. */
static nn_node *stand_in(nn_graph *graph, const nn_node *node, const nn_call *call) {
    uint32_t count = node->input_count + node->output_count;
    nn_node *copy = nn_graph_allocate(graph, 1, sizeof *copy + count * sizeof(nn_value *));
    *copy = (nn_node){.definition = node->definition,
                      .form = node->form,
                      .inputs = (nn_value **)(copy + 1),
                      .outputs = (nn_value **)(copy + 1) + node->input_count,
                      .input_count = node->input_count,
                      .output_count = node->output_count,
                      .label = node->label};
    for (uint32_t i = 0; i < count; i++) {
        copy->inputs[i] = nn_graph_value(graph, &call->inputs[i]);
        if (i < node->input_count && nn_input_steers(call, i))
            copy->inputs[i]->tensor.data = call->inputs[i].data;
    }
    return copy;
}

static void *take(nn_graph *graph, nn_scratch_pool *pool, size_t size) {
    void *room = nn_scratch_take(pool, nn_max(size, NN_ALIGNED_FROM), 1, graph->error);
    nn_graph_require(graph, !room);
    return room;
}

static void run_step(nn_graph *graph, nn_node *node, void *const *operands,
                     nn_scratch_pool *scratch) {
    nn_scratch_pool *plan_memory = graph->plan_memory;
    graph->plan_memory = &graph->memory;
    nn_lower_node(graph, node);
    /* A table is not worth making for one use. */
    if (node->step.recipes[0]) nn_lower_to_reference(graph, node);
    graph->plan_memory = plan_memory;
    const nn_step *step = &node->step;
    nn_scratch_pool pool = {scratch->allowance};
    nn_step_run run = {.parameters = step->parameters,
                       .inputs = operands,
                       .outputs = operands + node->input_count,
                       .scratch = take(graph, scratch, step->scratch_bytes),
                       .control = graph->control,
                       .error = graph->error,
                       .pool = &pool,
                       .run_tasks = run_tasks,
                       .runner = take(graph, scratch, step->thread_scratch_bytes)};
    int result = step->run ? step->run(&run) : 0;
    if (!step->run) run_tasks(&run, step->task_count, step->task);
    nn_scratch_free(&pool);
    nn_graph_require(graph, result || nn_control_check(graph->control, graph->error));
}

void nn_compute_node(nn_graph *graph, const nn_node *node, void *const *operands,
                     nn_scratch_pool *scratch) {
    /* For fewer, making a step takes longer than reference code does. */
    const size_t fewest_elements = 256;
    uint32_t count = node->input_count + node->output_count;
    nn_scratch_reset(scratch);
    nn_tensor *tensors = take(graph, scratch, count * sizeof *tensors);
    for (uint32_t i = 0; i < count; i++) {
        tensors[i] = node->inputs[i]->tensor; /* The outputs follow the inputs. */
        tensors[i].data = operands[i];
    }
    nn_call call = {.definition = node->definition,
                    .form = node->form,
                    .inputs = tensors,
                    .outputs = tensors + node->input_count,
                    .input_count = node->input_count,
                    .output_count = node->output_count,
                    .extended = true,
                    .error = graph->error,
                    .control = graph->control,
                    .scratch = scratch};
    if (widen(graph, &call)) return;
    if (graph->target.kernels && nn_element_count(call.outputs) >= fewest_elements)
        run_step(graph, stand_in(graph, node, &call), operands, scratch);
    else
        nn_graph_require(graph, nn_compute_reference(&call));
}
