/* The step that runs an operation's reference code. */
#include "runtime/compiler/lowering.h"

nn_call nn_bind_call(const nn_call *kept, const nn_step_run *run) {
    nn_call call = *kept;
    nn_tensor *tensors = run->scratch;
    for (uint32_t i = 0; i < call.input_count + call.output_count; i++) {
        tensors[i] = call.inputs[i];
        tensors[i].data = run->inputs[i]; /* The outputs follow the inputs in both lists. */
    }
    call.inputs = tensors;
    call.outputs = tensors + call.input_count;
    call.error = run->error;
    call.control = run->control;
    call.scratch = run->pool;
    nn_scratch_reset(run->pool);
    return call;
}

nn_call nn_keep_call(nn_graph *graph, nn_node *node) {
    nn_call call = nn_node_glance(graph, node);
    node->step.scratch_bytes = ((size_t)call.input_count + call.output_count) * sizeof(nn_tensor);
    call.inputs = nn_graph_keep(graph, call.inputs, node->step.scratch_bytes);
    return call;
}

static int run_reference(const nn_step_run *run) {
    nn_call call = nn_bind_call(run->parameters, run);
    return nn_compute_reference(&call);
}

void nn_lower_to_reference(nn_graph *graph, nn_node *node) {
    node->step = (nn_step){.kernel = "reference", .run = run_reference};
    nn_call call = nn_keep_call(graph, node);
    if (call.definition->is_random)
        call.draws = nn_graph_keep(graph, &(uint64_t){0}, sizeof *call.draws);
    node->step.parameters = nn_graph_keep(graph, &call, sizeof call);
}
