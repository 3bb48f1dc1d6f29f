/* A model's graph as JSON. */
#include <nnapid.h>

#include "bindings/c/last_error.h"
#include "server/protocol/report.h"

static json_object *number_list(const uint32_t *numbers, uint32_t count) {
    json_object *list = json_object_new_array();
    for (uint32_t i = 0; list && i < count; i++)
        json_object_array_add(list, json_object_new_int64(numbers[i]));
    return list;
}

static json_object *with_ends(nn_index_list inputs, nn_index_list outputs) {
    json_object *object = json_object_new_object();
    if (!object) return NULL;
    json_object_object_add(object, "inputs", number_list(inputs.items, inputs.count));
    json_object_object_add(object, "outputs", number_list(outputs.items, outputs.count));
    return object;
}

static json_object *list_operands(const nn_model *model) {
    json_object *list = json_object_new_array(), *entry;
    for (uint32_t i = 0; list && i < model->operand_count && (entry = json_object_new_object());
         i++) {
        const nn_tensor *tensor = &model->operands[i].tensor;
        json_object_object_add(entry, "type", json_object_new_string(nn_type(tensor->type)->name));
        json_object_object_add(entry, "shape", number_list(tensor->shape.dims, tensor->shape.rank));
        json_object_array_add(list, entry);
    }
    return list;
}

static json_object *list_operations(const nn_model *model) {
    json_object *list = json_object_new_array();
    for (uint32_t i = 0; list && i < model->operation_count; i++) {
        const nn_operation *operation = &model->operations[model->order[i]];
        json_object *entry = with_ends(operation->inputs, operation->outputs);
        if (!entry) break;
        json_object_object_add(entry, "operation",
                               json_object_new_string(operation->definition->name));
        json_object_array_add(list, entry);
    }
    return list;
}

int nnapid_model_describe(const ANeuralNetworksModel *model, char **json) {
    NN_NOT_NULL(json);
    *json = NULL;
    NN_NOT_NULL(model);
    const nn_model *graph = (const nn_model *)model;
    if (!graph->finished) return NN_REFUSE(BAD_STATE, "the model is not finished");
    json_object *report = with_ends(graph->inputs, graph->outputs);
    if (report) {
        json_object_object_add(report, "operands", list_operands(graph));
        json_object_object_add(report, "operations", list_operations(graph));
    }
    return nn_report_text(report, json, nn_last_error());
}
