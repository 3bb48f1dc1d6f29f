#include "bindings/c/remote/upload.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "bindings/c/remote/constants.h"
#include "runtime/weights/pages.h"
#include "server/protocol/placement.h"

typedef struct uploaded_model {
    const nn_model *model;
    uint32_t handle;
    struct uploaded_model *next;
} uploaded_model;

typedef struct upload {
    nn_link *link;
    const char *priority;
    const nn_control *control;
    nn_constant_list constants;
    uploaded_model *all, **end; /* Each after those that it refers to. */
    void *by_model; /* A search tree, so that a model with many referrers travels once. */
} upload;

/* The payload of model.create: the smaller constants, from where they lie, then the records. */
typedef struct model_package {
    struct iovec *parts;
    size_t part_count, size;
    FILE *records;
} model_package;

enum { PARTS_PER_OPERAND = 6 }; /* A value, scales and zero points, each after its padding. */

static int compare_models(const void *a, const void *b) {
    uintptr_t first = (uintptr_t)((const uploaded_model *)a)->model;
    uintptr_t second = (uintptr_t)((const uploaded_model *)b)->model;
    return (first > second) - (first < second);
}

static const uploaded_model *entry_of(const upload *self, const nn_model *model) {
    uploaded_model **found = tfind(&(uploaded_model){model}, &self->by_model, compare_models);
    return found ? *found : NULL;
}

static json_object *describe_range(size_t offset, size_t length) {
    json_object *range = nn_params_with("offset", offset);
    nn_json_put_number(range, "length", length);
    return range;
}

static json_object *add_bytes(model_package *self, const void *data, size_t length) {
    static const char zeros[NN_TENSOR_ALIGNMENT];
    if (!length) return describe_range(0, 0);
    size_t alignment = length < NN_TENSOR_ALIGNMENT ? length & -length : NN_TENSOR_ALIGNMENT;
    size_t padding = -self->size & (alignment - 1), offset = self->size + padding;
    if (padding) self->parts[self->part_count++] = (struct iovec){(void *)zeros, padding};
    self->parts[self->part_count++] = (struct iovec){(void *)data, length};
    self->size = offset + length;
    return describe_range(offset, length);
}

static json_object *describe_channels(model_package *package, const nn_tensor *tensor) {
    const nn_channel_quantization *channels = tensor->channels;
    json_object *record = nn_params_with("axis", channels->axis);
    size_t length = channels->count * sizeof(float);
    nn_json_put(record, "scales", add_bytes(package, channels->scales, length));
    if (!nn_type(tensor->type)->is_symmetric)
        nn_json_put(record, "zero_points", add_bytes(package, channels->zero_points, length));
    return record;
}

static json_object *describe_operand(const upload *self, model_package *package,
                                     const nn_operand *operand) {
    const nn_tensor *tensor = &operand->tensor;
    json_object *record = json_object_new_object();
    nn_json_put_text(record, "type", nn_type(tensor->type)->name);
    if (nn_type(tensor->type)->is_tensor) nn_json_put_declared_shape(record, &tensor->shape);
    if (operand->usual)
        nn_json_put_declared_shape(nn_json_put(record, "usual", json_object_new_object()),
                                   operand->usual);
    if (tensor->scale != 0) nn_json_put(record, "scale", json_object_new_double(tensor->scale));
    if (tensor->zero_point)
        nn_json_put(record, "zero_point", json_object_new_int(tensor->zero_point));
    if (tensor->channels) nn_json_put(record, "channels", describe_channels(package, tensor));
    uint32_t number;
    if (nn_find_constant(&self->constants, operand, &number))
        nn_json_put(record, "value", nn_params_with("constant", number));
    else if (operand->lifetime == NN_CONSTANT)
        nn_json_put(record, "value", add_bytes(package, tensor->data, nn_tensor_bytes(tensor)));
    if (operand->lifetime == NN_NO_VALUE) nn_json_put_flag(record, "omitted", true);
    if (operand->lifetime == NN_SUBGRAPH)
        nn_json_put_number(record, "model", entry_of(self, tensor->data)->handle);
    return record;
}

static json_object *describe_operation(const nn_operation *operation) {
    json_object *record = json_object_new_object();
    nn_json_put_text(record, "type", operation->definition->name);
    nn_json_put_ends(record, operation->inputs, operation->outputs);
    return record;
}

/* Takes over `record`. */
static bool write_record(model_package *package, json_object *record) {
    size_t length = 0;
    const char *text = nn_json_text(record, &length);
    bool written = text && fwrite(text, 1, length, package->records) == length &&
                   fputc('\n', package->records) != EOF;
    json_object_put(record);
    return written;
}

/* Small constants have brought a file's pages into memory, each with many neighbours. */
static void leave_files(const nn_model *model) {
    const nn_keeper *last = NULL;
    for (uint32_t i = 0; i < model->operand_count; i++) {
        const nn_keeper *keeper = model->operands[i].keeper;
        if (!keeper || !keeper->mapping || keeper == last) continue;
        nn_keeper_drop_pages(keeper, keeper->mapping, keeper->mapping_size);
        last = keeper;
    }
}

static int send_model(const upload *self, const nn_model *model, uint32_t *handle,
                      nn_error *error) {
    char *text = NULL;
    size_t text_length = 0, most_parts = (size_t)model->operand_count * PARTS_PER_OPERAND + 1;
    model_package package = {.parts = reallocarray(NULL, most_parts, sizeof *package.parts),
                             .records = open_memstream(&text, &text_length)};
    bool written = package.parts && package.records;
    for (uint32_t i = 0; written && i < model->operand_count; i++)
        written = write_record(&package, describe_operand(self, &package, &model->operands[i]));
    size_t operands_length = written ? (size_t)ftell(package.records) : 0;
    for (uint32_t i = 0; written && i < model->order.count; i++)
        written =
            write_record(&package, describe_operation(&model->operations[model->order.items[i]]));
    if (package.records && fclose(package.records) != 0) written = false;

    int code = written ? 0 : nn_out_of_memory(error);
    if (written) {
        json_object *params = json_object_new_object();
        nn_json_put(params, "operands", describe_range(package.size, operands_length));
        nn_json_put(params, "operations",
                    describe_range(package.size + operands_length, text_length - operands_length));
        nn_json_put_ends(params, model->inputs, model->outputs);
        if (self->constants.handle) nn_json_put_number(params, "constants", self->constants.handle);
        nn_json_put_flag(params, "relaxed", model->relaxed);
        nn_json_put_flag(params, "extended", model->extended);
        nn_json_put_text(params, "priority", self->priority);
        package.parts[package.part_count++] = (struct iovec){text, text_length};
        nn_exchange exchange = {NN_MODEL_CREATE, params, package.parts, package.part_count,
                                .control = self->control};
        code = nn_link_create_object(self->link, &exchange, handle, error);
    }
    leave_files(model);
    free(text);
    free(package.parts);
    return code;
}

static int list_models(upload *self, const nn_model *model, nn_error *error) {
    for (uint32_t i = 0; i < model->operand_count; i++) {
        const nn_model *subgraph = model->operands[i].tensor.data;
        if (model->operands[i].lifetime != NN_SUBGRAPH || entry_of(self, subgraph)) continue;
        NN_TRY(list_models(self, subgraph, error));
        uploaded_model *entry = *self->end = malloc(sizeof *entry);
        if (!entry) return nn_out_of_memory(error);
        *entry = (uploaded_model){.model = subgraph};
        self->end = &entry->next;
        if (!tsearch(entry, &self->by_model, compare_models)) return nn_out_of_memory(error);
    }
    return nn_list_constants(&self->constants, model, error);
}

static int send_all(upload *self, const nn_model *model, uint32_t *handle, nn_error *error) {
    NN_TRY(list_models(self, model, error));
    NN_TRY(nn_send_constants(&self->constants, self->link, self->priority, self->control, error));
    for (uploaded_model *entry = self->all; entry; entry = entry->next)
        NN_TRY(send_model(self, entry->model, &entry->handle, error));
    return send_model(self, model, handle, error);
}

int nn_upload_model(nn_link *link, const nn_model *model, const char *priority,
                    const nn_control *control, uint32_t *handle, nn_error *error) {
    upload self = {link, priority, control, .end = &self.all};
    int code = send_all(&self, model, handle, error);
    for (uploaded_model *entry = self.all, *next; entry; entry = next) {
        next = entry->next;
        nn_link_release_object(link, entry->handle);
        tdelete(entry, &self.by_model, compare_models);
        free(entry);
    }
    nn_link_release_object(link, self.constants.handle);
    free(self.constants.items);
    return code;
}
