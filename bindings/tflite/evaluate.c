/* Asks the runtime's table of operations about one node. The C API tells shapes only after a run,
 * and a second set of shape rules would drift from the first. */
#include "runtime/builder/evaluate.h"
#include "bindings/tflite/graph.h"
#include "runtime/model/scratch.h"
#include "runtime/model/signature.h"
#include "runtime/ops/table.h"

/* Enough for shapes, axes and sizes. The compiler folds what is larger. */
enum { MOST_FOLDED_ELEMENTS = 64 };

static void check(tfl_session *session, int result) {
    if (result) tfl_unwind(session);
}

static nn_tensor *tensors_of(tfl_session *session, tfl_values values) {
    nn_tensor *tensors = tfl_allocate(session, values.count, sizeof *tensors);
    for (uint32_t i = 0; i < values.count; i++) {
        tensors[i] = values.items[i]->tensor;
        if (nn_type(tensors[i].type)->is_tensor &&
            (values.items[i]->dynamic || !tensors[i].shape.rank))
            tensors[i].shape = nn_shape_from_nnapi(&tensors[i].shape);
    }
    return tensors;
}

static bool shapes_are_known(const nn_call *call, const tfl_node *node) {
    for (uint32_t i = 0; i < call->input_count; i++) {
        const nn_tensor *input = &call->inputs[i];
        if (node->inputs.items[i]->dynamic) return false;
        if (nn_input_steers(call, i) && !input->omitted && !input->data) return false;
    }
    return !call->definition->shapes_depend_on_data;
}

static bool is_foldable(const nn_call *call) {
    for (uint32_t i = 0; i < call->input_count; i++) {
        const nn_tensor *input = &call->inputs[i];
        if (input->omitted) continue;
        if (!input->data || nn_element_count(input) > MOST_FOLDED_ELEMENTS) return false;
    }
    for (uint32_t i = 0; i < call->output_count; i++) {
        size_t count = nn_element_count(&call->outputs[i]);
        if (!count || count > MOST_FOLDED_ELEMENTS) return false;
    }
    return !call->definition->is_random;
}

static void fold(tfl_session *session, nn_call *call) {
    for (uint32_t i = 0; i < call->output_count; i++)
        call->outputs[i].data = tfl_allocate(session, nn_tensor_bytes(&call->outputs[i]), 1);
    nn_scratch_pool scratch = {0};
    call->scratch = &scratch;
    int result = call->definition->compute(call);
    nn_scratch_free(&scratch);
    call->scratch = NULL;
    check(session, result);
}

bool tfl_evaluate(tfl_session *session, const tfl_node *node) {
    nn_call call = {.definition = nn_find_operation(node->code),
                    .inputs = tensors_of(session, node->inputs),
                    .outputs = tensors_of(session, node->outputs),
                    .input_count = node->inputs.count,
                    .output_count = node->outputs.count,
                    .extended = true,
                    .error = &session->error};
    if (!call.definition) tfl_refuse(session, "the runtime has no operation %d", node->code);
    check(session, nn_match_signature(&call));
    if (!shapes_are_known(&call, node)) {
        for (uint32_t i = 0; i < call.output_count; i++) node->outputs.items[i]->dynamic = true;
        return false;
    }
    check(session, nn_infer_call(&call));
    bool folds = is_foldable(&call);
    if (folds) fold(session, &call);
    for (uint32_t i = 0; i < call.output_count; i++)
        node->outputs.items[i]->tensor = call.outputs[i];
    return folds;
}
