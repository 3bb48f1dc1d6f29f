/* A model's graph as JSON. */
#include <nnapid.h>

#include "bindings/c/last_error.h"
#include "server/protocol/report.h"

static void list_operands(json_object *list, const nn_model *model) {
    for (uint32_t i = 0; i < model->operand_count; i++) {
        const nn_tensor *tensor = &model->operands[i].tensor;
        json_object *entry = nn_json_append(list, json_object_new_object());
        nn_json_put_text(entry, "type", nn_type(tensor->type)->name);
        nn_shape spelled = nn_shape_to_nnapi(&tensor->shape);
        nn_json_put_indexes(entry, "shape", spelled.dims, spelled.rank);
    }
}

static void list_operations(json_object *list, const nn_model *model) {
    for (uint32_t i = 0; i < model->order.count; i++) {
        const nn_operation *operation = &model->operations[model->order.items[i]];
        json_object *entry = nn_json_append(list, json_object_new_object());
        nn_json_put_ends(entry, operation->inputs, operation->outputs);
        nn_json_put_text(entry, "operation", operation->definition->name);
    }
}

int nnapid_model_describe(const ANeuralNetworksModel *model, char **json) {
    NN_NOT_NULL(json);
    *json = NULL;
    NN_NOT_NULL(model);
    const nn_model *graph = (const nn_model *)model;
    if (!graph->finished) return NN_REFUSE(BAD_STATE, "the model is not finished");
    json_object *report = json_object_new_object();
    nn_json_put_ends(report, graph->inputs, graph->outputs);
    list_operands(nn_json_put(report, "operands", json_object_new_array()), graph);
    list_operations(nn_json_put(report, "operations", json_object_new_array()), graph);
    return nn_report_text(report, json, nn_last_error());
}
