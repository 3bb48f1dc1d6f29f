#include "runtime/builder/graph.h"

#include <stdlib.h>

#include "runtime/builder/evaluate.h"
#include "runtime/model/scratch.h"
#include "runtime/model/signature.h"
#include "runtime/ops/table.h"

enum {
    /* Enough for shapes, axes and lists of positions. The compiler folds what is larger. */
    MOST_FOLDED_ELEMENTS = 1024,
    MOST_COPIED_BYTES = 128,
};

typedef struct nb_use {
    const nb_graph *graph;
    uint32_t operand;
    struct nb_use *next;
} nb_use;

nb_graph *nb_new_graph(nb_session *session) {
    nb_graph *graph = nb_allocate(session, 1, sizeof *graph);
    nb_charge(session, 1, 16 * (sizeof(nn_operand) + sizeof(nn_operation)));
    graph->session = session;
    graph->model = (nn_model *)nb_hold(session, (nn_keeper *)nn_model_create());
    graph->model->extended = true;
    return graph;
}

static int set_value(nn_model *model, uint32_t index, const nb_value *value, nn_error *error) {
    const nn_tensor *tensor = &value->tensor;
    if (tensor->omitted) return nn_model_copy_value(model, index, NULL, 0, error);
    if (tensor->type == NN_MODEL) return nn_model_set_subgraph(model, index, tensor->data, error);
    size_t bytes = nn_tensor_bytes(tensor);
    if (!value->keeper || bytes <= MOST_COPIED_BYTES)
        return nn_model_copy_value(model, index, tensor->data, bytes, error);
    return nn_model_refer_to_value(model, index, tensor->data, bytes, value->keeper, error);
}

static uint32_t operand_of(nb_graph *graph, nb_value *value) {
    for (const nb_use *use = value->uses; use; use = use->next)
        if (use->graph == graph) return use->operand;
    nb_session *session = graph->session;
    const nn_tensor *tensor = &value->tensor;
    uint32_t index = graph->model->operand_count;
    if (!value->graph && !tensor->data && !tensor->omitted)
        nb_refuse(session, "it reads a tensor that nothing computes");
    nb_charge(session, 1, sizeof(nn_operand));
    nb_check(session, nn_model_add_tensor(graph->model, tensor, &session->error));
    if (tensor->channels) {
        nb_charge(session, 1, nn_channels_size(tensor->channels));
        nb_check(session,
                 nn_model_set_channels(graph->model, index, tensor->channels, &session->error));
    }
    if (!value->graph) {
        if (!value->keeper && !tensor->omitted) nb_charge(session, 1, nn_tensor_bytes(tensor));
        nb_check(session, set_value(graph->model, index, value, &session->error));
    } else if (value->graph != graph) {
        nb_append(graph, &graph->captures, value);
    }
    value->uses = nb_duplicate(session, &(nb_use){graph, index, value->uses}, 1, sizeof(nb_use));
    return index;
}

static const uint32_t *operands_of(nb_graph *graph, nb_values values) {
    uint32_t *indexes = nb_allocate(graph->session, values.count, sizeof *indexes);
    for (uint32_t i = 0; i < values.count; i++) indexes[i] = operand_of(graph, values.items[i]);
    return indexes;
}

void nb_capture(nb_graph *graph, nb_value *value) {
    operand_of(graph, value);
}

static nb_value *new_variable(nb_graph *graph, const nn_tensor *like) {
    nb_value *value = nb_new_value(graph, *like);
    value->tensor.data = NULL;
    value->tensor.omitted = false;
    value->graph = graph;
    return value;
}

nb_value *nb_input(nb_graph *graph, const nn_tensor *like) {
    nb_value *input = new_variable(graph, like);
    operand_of(graph, input);
    nb_append(graph, &graph->inputs, input);
    return input;
}

static void add_operation(nb_graph *graph, const nn_definition *definition, nb_values inputs,
                          nb_values outputs) {
    const uint32_t *reads = operands_of(graph, inputs), *writes = operands_of(graph, outputs);
    nb_check(graph->session, nn_model_add_operation(graph->model, definition, inputs.count, reads,
                                                    outputs.count, writes, &graph->session->error));
}

static bool is_small(const nn_call *call) {
    for (uint32_t i = 0; i < call->input_count; i++)
        if (call->inputs[i].data && nn_element_count(&call->inputs[i]) > MOST_FOLDED_ELEMENTS)
            return false;
    for (uint32_t i = 0; i < call->output_count; i++)
        if (nn_element_count(&call->outputs[i]) > MOST_FOLDED_ELEMENTS) return false;
    return true;
}

static void fold(nb_session *session, nn_call *call) {
    for (uint32_t i = 0; i < call->output_count; i++)
        call->outputs[i].data = nb_allocate(session, nn_tensor_bytes(&call->outputs[i]), 1);
    nn_allowance allowance = {.limit = session->budget};
    nn_scratch_pool scratch = {&allowance};
    call->scratch = &scratch;
    int result = nn_compute_reference(call);
    nn_scratch_free(&scratch);
    call->scratch = NULL;
    nb_check(session, result);
}

static nn_call prepare_call(nb_graph *graph, int32_t code, nb_values inputs, nb_values like) {
    nb_session *session = graph->session;
    const nn_definition *definition = nn_find_operation(code);
    if (!definition) nb_refuse(session, "there is no operation %d", code);
    nn_tensor *tensors = nb_allocate(session, (size_t)inputs.count + like.count, sizeof *tensors);
    for (uint32_t i = 0; i < inputs.count; i++) tensors[i] = inputs.items[i]->tensor;
    for (uint32_t i = 0; i < like.count; i++) {
        const nn_tensor *kind = &like.items[i]->tensor;
        nn_shape shape = {.unranked = nn_type(kind->type)->is_tensor};
        tensors[inputs.count + i] =
            (nn_tensor){kind->type, shape, kind->scale, kind->zero_point, kind->channels};
    }
    nn_call call = {.definition = definition,
                    .inputs = tensors,
                    .outputs = tensors + inputs.count,
                    .input_count = inputs.count,
                    .output_count = like.count,
                    .extended = true,
                    .error = &session->error};
    nb_check(session, nn_match_signature(&call));
    for (uint32_t i = 0; i < inputs.count; i++) {
        bool is_read =
            nn_input_steers(&call, i) || nn_element_count(&tensors[i]) <= MOST_FOLDED_ELEMENTS;
        if (tensors[i].data && is_read) tensors[i] = nb_aligned(graph, inputs.items[i]);
    }
    return call;
}

nb_values nb_emit_many(nb_graph *graph, int32_t code, nb_values inputs, nb_values like) {
    nn_call call = prepare_call(graph, code, inputs, like);
    bool is_inferred = nn_can_infer(&call);
    nb_check(graph->session, is_inferred ? nn_infer_call(&call) : nn_outline_call(&call));
    bool folds = is_inferred && nn_can_fold(&call) && is_small(&call);
    if (folds) fold(graph->session, &call);
    nb_values outputs = nb_new_values(graph, like.count);
    for (uint32_t i = 0; i < like.count; i++)
        outputs.items[i] =
            folds ? nb_new_value(graph, call.outputs[i]) : new_variable(graph, &call.outputs[i]);
    inputs.items = nb_duplicate(graph->session, inputs.items, inputs.count, sizeof(nb_value *));
    const nb_origin *origin =
        nb_duplicate(graph->session, &(nb_origin){code, inputs, like.count}, 1, sizeof *origin);
    for (uint32_t i = 0; i < like.count; i++) outputs.items[i]->origin = origin;
    if (!folds) add_operation(graph, call.definition, inputs, outputs);
    return outputs;
}

nb_value *nb_emit(nb_graph *graph, int32_t code, const nb_value *like, nb_values inputs) {
    return nb_emit_many(graph, code, inputs, NB_VALUES((nb_value *)like)).items[0];
}

nb_value *nb_refine(nb_graph *graph, nb_value *value, nn_shape shape) {
    nn_tensor refined = value->tensor;
    if (!nn_merge_shapes(&refined.shape, &shape))
        nb_refuse(graph->session, "a tensor of shape %s cannot have shape %s",
                  nn_shape_text(&value->tensor.shape).text, nn_shape_text(&shape).text);
    nb_check(graph->session, nn_tensor_check_size(&refined, &graph->session->error));
    value->tensor.shape = refined.shape;
    for (const nb_use *use = value->uses; use; use = use->next)
        if (!use->graph->model->finished)
            use->graph->model->operands[use->operand].tensor.shape = refined.shape;
    return value;
}

static bool any_is_needed(nn_index_list operands, const bool *is_needed) {
    for (uint32_t i = 0; i < operands.count; i++)
        if (is_needed[operands.items[i]]) return true;
    return false;
}

void nb_drop_unused(nb_graph *graph, nb_values outputs) {
    nn_model *model = graph->model;
    const uint32_t *writes = operands_of(graph, outputs);
    bool *is_needed = nb_allocate(graph->session, model->operand_count, sizeof *is_needed);
    bool *is_kept = nb_allocate(graph->session, model->operation_count, sizeof *is_kept);
    for (uint32_t i = 0; i < outputs.count; i++) is_needed[writes[i]] = true;
    for (uint32_t at = model->operation_count; at--;) {
        const nn_operation *operation = &model->operations[at];
        is_kept[at] = any_is_needed(operation->outputs, is_needed);
        for (uint32_t i = 0; is_kept[at] && i < operation->inputs.count; i++)
            is_needed[operation->inputs.items[i]] = true;
    }
    uint32_t kept = 0;
    for (uint32_t at = 0; at < model->operation_count; at++)
        if (is_kept[at])
            model->operations[kept++] = model->operations[at];
        else
            free(model->operations[at].inputs.items);
    model->operation_count = kept;
    nb_values inputs = {0};
    for (uint32_t i = 0; i < graph->inputs.count; i++)
        if (is_needed[operand_of(graph, graph->inputs.items[i])])
            nb_append(graph, &inputs, graph->inputs.items[i]);
    graph->inputs = inputs;
}

/* A model's outputs are different operands, each of which one of its operations writes. */
static nb_values separate_outputs(nb_graph *graph, nb_values outputs) {
    const uint32_t *indexes = operands_of(graph, outputs);
    const uint32_t *inputs = operands_of(graph, graph->inputs);
    bool *is_taken = nb_allocate(graph->session, graph->model->operand_count, sizeof *is_taken);
    for (uint32_t i = 0; i < graph->inputs.count; i++) is_taken[inputs[i]] = true;
    nb_values separate = nb_new_values(graph, outputs.count);
    for (uint32_t i = 0; i < outputs.count; i++) {
        nb_value *output = separate.items[i] = outputs.items[i];
        if (output->graph != graph || is_taken[indexes[i]]) {
            separate.items[i] = new_variable(graph, &output->tensor);
            add_operation(graph, nn_find_operation(ANEURALNETWORKS_CAST), NB_VALUES(output),
                          NB_VALUES(separate.items[i]));
        }
        is_taken[indexes[i]] = true;
    }
    return separate;
}

const nn_model *nb_finish(nb_graph *graph, nb_values outputs) {
    nb_session *session = graph->session;
    const uint32_t *writes = operands_of(graph, separate_outputs(graph, outputs));
    const uint32_t *reads = operands_of(graph, graph->inputs);
    nb_check(session, nn_model_identify(graph->model, graph->inputs.count, reads, outputs.count,
                                        writes, &session->error));
    nb_check(session, nn_model_finish(graph->model, &session->error));
    return graph->model;
}
