#include "runtime/compiler/steps/copy.h"

#include <string.h>

#include "runtime/compiler/lowering.h"

typedef struct copy {
    size_t count;
    size_t lengths[];
} copy;

static int run_copy(const nn_step_run *run) {
    const copy *parameters = run->parameters;
    char *destination = run->outputs[0];
    for (size_t i = 0; i < parameters->count; destination += parameters->lengths[i++])
        if (parameters->lengths[i] && run->inputs[i] != destination)
            memmove(destination, run->inputs[i], parameters->lengths[i]);
    return 0;
}

void nn_lower_to_copy(nn_graph *graph, nn_node *node, uint32_t count) {
    copy *parameters = nn_graph_keep(graph, NULL, sizeof *parameters + count * sizeof(size_t));
    parameters->count = count;
    for (uint32_t i = 0; i < count; i++)
        parameters->lengths[i] = nn_tensor_bytes(&node->inputs[i]->tensor);
    node->step = (nn_step){.kernel = "copy",
                           .parameters = parameters,
                           .run = run_copy,
                           .copied_inputs = count,
                           .journals = count == 1};
}

static bool lower_view(nn_graph *graph, nn_node *node) {
    nn_lower_to_copy(graph, node, 1);
    return true;
}

NN_FUSED_LOWERING(NN_FUSED_VIEW, lower_view);
NN_LOWERING(ANEURALNETWORKS_RESHAPE, lower_view);
NN_LOWERING(ANEURALNETWORKS_SQUEEZE, lower_view);
NN_LOWERING(ANEURALNETWORKS_EXPAND_DIMS, lower_view);
NN_LOWERING(NNAPID_BITCAST, lower_view);

/* Their reference code copies the input only if the output lies elsewhere. */
static bool lower_update(nn_graph *graph, nn_node *node) {
    nn_lower_to_reference(graph, node);
    node->step.kernel = "update";
    node->step.overwritable_inputs = 1;
    return true;
}

NN_LOWERING(NNAPID_SCATTER_ND, lower_update);
NN_LOWERING(NNAPID_SCATTER_ELEMENTS, lower_update);
