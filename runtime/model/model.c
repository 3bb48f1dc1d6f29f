/* Builds a model, call by call. */
#include "runtime/model/model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/model/signature.h"

#define BAD_DATA(error, ...) nn_fail(error, ANEURALNETWORKS_BAD_DATA, __VA_ARGS__)

static void free_keeper(nn_keeper *keeper) {
    free(keeper);
}

nn_keeper *nn_keeper_allocate(size_t size, void **bytes) {
    nn_keeper *keeper = size < SIZE_MAX - sizeof *keeper ? calloc(1, sizeof *keeper + size) : NULL;
    if (!keeper) return NULL;
    *keeper = (nn_keeper){1, free_keeper};
    *bytes = keeper + 1;
    return keeper;
}

nn_keeper *nn_keeper_retain(nn_keeper *keeper) {
    if (keeper) atomic_fetch_add(&keeper->references, 1);
    return keeper;
}

bool nn_keeper_try_retain(nn_keeper *keeper) {
    unsigned count = keeper->references;
    while (count && !atomic_compare_exchange_weak(&keeper->references, &count, count + 1)) continue;
    return count;
}

void nn_keeper_release(nn_keeper *keeper) {
    if (keeper && atomic_fetch_sub(&keeper->references, 1) == 1) keeper->destroy(keeper);
}

static void destroy_model(nn_keeper *keeper) {
    nn_model *model = (nn_model *)keeper;
    for (uint32_t i = 0; i < model->operand_count; i++) {
        nn_keeper_release(model->operands[i].keeper);
        free((void *)model->operands[i].tensor.channels);
        free(model->operands[i].usual);
    }
    for (uint32_t i = 0; i < model->operation_count; i++) free(model->operations[i].inputs.items);
    free(model->fault);
    free(model->operands);
    free(model->operations);
    free(model->inputs.items);
    free(model->order.items);
    free(model);
}

nn_model *nn_model_create(void) {
    nn_model *model = calloc(1, sizeof *model);
    if (model) model->keeper = (nn_keeper){1, destroy_model};
    return model;
}

nn_model *nn_model_retain(const nn_model *model) {
    return (nn_model *)nn_keeper_retain((nn_keeper *)model);
}

void nn_model_release(const nn_model *model) {
    nn_keeper_release((nn_keeper *)model);
}

int nn_model_check_open(const nn_model *model, nn_error *error) {
    if (model->abandoned)
        return nn_fail(error, ANEURALNETWORKS_BAD_STATE,
                       "the model could not be finished, and can only be freed");
    if (!model->finished) return 0;
    return nn_fail(error, ANEURALNETWORKS_BAD_STATE, "the model is already finished");
}

static int check_index(const nn_model *model, uint32_t index, nn_error *error) {
    if (index < model->operand_count) return 0;
    return BAD_DATA(error, "there is no operand %d: the model has %u", (int32_t)index,
                    model->operand_count);
}

/* The array with room for one more element, or NULL. */
static void *grow(void *array, uint32_t count, uint32_t *capacity, size_t element_size) {
    if (count < *capacity) return array;
    uint32_t larger = count ? 2 * count : 16;
    array = reallocarray(array, larger, element_size);
    if (array) *capacity = larger;
    return array;
}

int nn_model_add_tensor(nn_model *model, const nn_tensor *declared, nn_error *error) {
    nn_tensor tensor = {declared->type, declared->shape, declared->scale, declared->zero_point};
    NN_TRY(nn_model_check_open(model, error));
    if (model->operand_count == NN_MAX_OPERANDS)
        return BAD_DATA(error, "a model has at most %d operands", NN_MAX_OPERANDS);
    if (nn_tensor_check(&tensor, error))
        return nn_add_context(error, "operand %u", model->operand_count);
    nn_operand *operands =
        grow(model->operands, model->operand_count, &model->operand_capacity, sizeof *operands);
    if (!operands) return nn_out_of_memory(error);
    model->operands = operands;
    operands[model->operand_count++] = (nn_operand){.tensor = tensor};
    return 0;
}

int nn_model_add_operand(nn_model *model, const ANeuralNetworksOperandType *type, nn_error *error) {
    nn_tensor tensor;
    NN_TRY(nn_model_check_open(model, error));
    if (nn_tensor_declare(type, &tensor, error))
        return nn_add_context(error, "operand %u", model->operand_count);
    return nn_model_add_tensor(model, &tensor, error);
}

static int check_settable(const nn_model *model, uint32_t index, nn_error *error) {
    NN_TRY(nn_model_check_open(model, error));
    NN_TRY(check_index(model, index, error));
    nn_lifetime lifetime = model->operands[index].lifetime;
    if (lifetime != NN_MODEL_INPUT && lifetime != NN_MODEL_OUTPUT) return 0;
    return BAD_DATA(error, "operand %u is a model input or output and cannot have a value", index);
}

static int check_value(const nn_model *model, uint32_t index, const void *data, size_t length,
                       nn_error *error) {
    NN_TRY(check_settable(model, index, error));
    const nn_tensor *tensor = &model->operands[index].tensor;
    if (!data)
        return length ? nn_fail(error, ANEURALNETWORKS_UNEXPECTED_NULL,
                                "the value of operand %u is NULL, but its length is not 0", index)
                      : 0;
    if (tensor->type == NN_MODEL)
        return BAD_DATA(error, "operand %u is a MODEL and takes a model, not bytes", index);
    if (tensor->shape.rank && !nn_shape_is_known(&tensor->shape))
        return BAD_DATA(error,
                        "operand %u cannot have a value: its shape %s is not fully specified",
                        index, nn_shape_text(&tensor->shape).text);
    if (length == nn_tensor_bytes(tensor)) return 0;
    return BAD_DATA(error, "operand %u, %s %s, takes %zu bytes, not %zu", index,
                    nn_type(tensor->type)->name, nn_shape_text(&tensor->shape).text,
                    nn_tensor_bytes(tensor), length);
}

/* Takes over the caller's reference to `keeper`. */
static void set_value(nn_operand *operand, nn_lifetime lifetime, const void *data,
                      nn_keeper *keeper) {
    nn_keeper_release(operand->keeper);
    operand->keeper = keeper;
    operand->lifetime = data ? lifetime : NN_NO_VALUE;
    operand->tensor.data = (void *)data;
    operand->tensor.omitted = !data;
    if (data) operand->tensor.shape.unranked = false;
}

int nn_model_copy_value(nn_model *model, uint32_t index, const void *data, size_t length,
                        nn_error *error) {
    NN_TRY(check_value(model, index, data, length, error));
    nn_keeper *copy = NULL;
    if (data) {
        void *room;
        copy = nn_keeper_allocate(length, &room);
        if (!copy) return nn_out_of_memory(error);
        data = memcpy(room, data, length);
    }
    set_value(&model->operands[index], NN_CONSTANT, data, copy);
    return 0;
}

int nn_model_refer_to_value(nn_model *model, uint32_t index, const void *data, size_t length,
                            nn_keeper *keeper, nn_error *error) {
    NN_TRY(check_value(model, index, data, length, error));
    set_value(&model->operands[index], NN_CONSTANT, data, nn_keeper_retain(keeper));
    return 0;
}

int nn_model_set_subgraph(nn_model *model, uint32_t index, const nn_model *subgraph,
                          nn_error *error) {
    if (!subgraph->finished)
        return nn_fail(error, ANEURALNETWORKS_BAD_STATE, "the referenced model is not finished");
    NN_TRY(check_settable(model, index, error));
    nn_operand *operand = &model->operands[index];
    if (operand->tensor.type != NN_MODEL)
        return BAD_DATA(error, "operand %u is %s, not MODEL", index,
                        nn_type(operand->tensor.type)->name);
    if (subgraph->nesting >= NN_MAX_NESTING)
        return BAD_DATA(error, "models nest at most %d deep", NN_MAX_NESTING);
    if (subgraph->nesting >= model->nesting) model->nesting = subgraph->nesting + 1;
    set_value(operand, NN_SUBGRAPH, subgraph, &nn_model_retain(subgraph)->keeper);
    return 0;
}

int nn_model_set_usual_shape(nn_model *model, uint32_t index, const nn_shape *shape,
                             nn_error *error) {
    NN_TRY(nn_model_check_open(model, error));
    NN_TRY(check_index(model, index, error));
    nn_operand *operand = &model->operands[index];
    if (!nn_shape_is_known(shape) || !nn_shape_satisfies(shape, &operand->tensor.shape))
        return BAD_DATA(error, "operand %u has shape %s, and so is never %s", index,
                        nn_shape_text(&operand->tensor.shape).text, nn_shape_text(shape).text);
    NN_TRY(nn_tensor_check_size(&(nn_tensor){operand->tensor.type, *shape}, error));
    if (!operand->usual) operand->usual = malloc(sizeof *shape);
    if (!operand->usual) return nn_out_of_memory(error);
    *operand->usual = *shape;
    return 0;
}

static int check_channels(const nn_tensor *tensor, const nn_channel_quantization *channels,
                          nn_error *error) {
    const nn_type_traits *type = nn_type(tensor->type);
    if (!type->is_per_channel) return BAD_DATA(error, "%s has no scale per channel", type->name);
    if (channels->axis >= tensor->shape.rank)
        return BAD_DATA(error, "shape %s has no dimension %u", nn_shape_text(&tensor->shape).text,
                        channels->axis);
    if (!channels->count || channels->count != tensor->shape.dims[channels->axis])
        return BAD_DATA(error, "dimension %u of shape %s does not match %u scales", channels->axis,
                        nn_shape_text(&tensor->shape).text, channels->count);
    if (!channels->scales) return BAD_DATA(error, "the scales are NULL");
    for (uint32_t i = 0; i < channels->count; i++) {
        int32_t zero_point = channels->zero_points ? channels->zero_points[i] : 0;
        if (!(isfinite(channels->scales[i]) && channels->scales[i] > 0))
            return BAD_DATA(error, "scale %u must be positive, not %g", i, channels->scales[i]);
        if (type->is_symmetric ? zero_point != 0
                               : zero_point < type->lowest || zero_point > type->highest)
            return BAD_DATA(error, "%s cannot have zero point %d", type->name, zero_point);
    }
    return 0;
}

size_t nn_channels_size(const nn_channel_quantization *channels) {
    return sizeof *channels + channels->count * (sizeof(float) + sizeof(int32_t));
}

const nn_channel_quantization *nn_channels_copy(const nn_channel_quantization *channels,
                                                void *room) {
    nn_channel_quantization *copy = room;
    float *scales = (float *)(copy + 1);
    int32_t *zero_points = (int32_t *)(scales + channels->count);
    for (uint32_t i = 0; i < channels->count; i++) {
        scales[i] = channels->scales[i];
        zero_points[i] = channels->zero_points ? channels->zero_points[i] : 0;
    }
    *copy = (nn_channel_quantization){channels->axis, channels->count, scales, zero_points};
    return copy;
}

int nn_model_set_channels(nn_model *model, uint32_t index, const nn_channel_quantization *channels,
                          nn_error *error) {
    NN_TRY(nn_model_check_open(model, error));
    NN_TRY(check_index(model, index, error));
    nn_tensor *tensor = &model->operands[index].tensor;
    if (check_channels(tensor, channels, error)) return nn_add_context(error, "operand %u", index);
    void *room = malloc(nn_channels_size(channels));
    if (!room) return nn_out_of_memory(error);
    free((void *)tensor->channels);
    tensor->channels = nn_channels_copy(channels, room);
    return 0;
}

/* Copies two lists of operands into one allocation, which `first` owns. */
static int copy_lists(const nn_model *model, const uint32_t *inputs, const uint32_t *outputs,
                      nn_index_list *first, nn_index_list *second, nn_error *error) {
    size_t total = (size_t)first->count + second->count;
    if (total > NN_MAX_OPERANDS)
        return BAD_DATA(error, "%zu operands are past the limit of %d", total, NN_MAX_OPERANDS);
    uint32_t *items = calloc(total + 1, sizeof *items);
    if (!items) return nn_out_of_memory(error);
    for (size_t i = 0; i < total; i++) {
        items[i] = i < first->count ? inputs[i] : outputs[i - first->count];
        if (check_index(model, items[i], error)) {
            free(items);
            return error->code;
        }
    }
    first->items = items;
    second->items = items + first->count;
    return 0;
}

nn_call nn_model_call(const nn_model *model, const nn_operation *operation, nn_tensor *room,
                      nn_error *error) {
    uint32_t inputs = operation->inputs.count, outputs = operation->outputs.count;
    for (uint32_t i = 0; i < inputs + outputs; i++)
        room[i] = model->operands[operation->inputs.items[i]].tensor;
    return (nn_call){operation->definition,
                     operation->form,
                     room,
                     room + inputs,
                     inputs,
                     outputs,
                     model->extended,
                     error};
}

static int match_operation(const nn_model *model, nn_operation *operation, nn_error *error) {
    nn_tensor *room = calloc(operation->inputs.count + operation->outputs.count + 1, sizeof *room);
    if (!room) return nn_out_of_memory(error);
    nn_call call = nn_model_call(model, operation, room, error);
    int result = model->admit ? model->admit(&call) : nn_match_signature(&call);
    operation->form = call.form;
    free(room);
    return result;
}

int nn_model_add_operation(nn_model *model, const nn_definition *definition, uint32_t input_count,
                           const uint32_t *inputs, uint32_t output_count, const uint32_t *outputs,
                           nn_error *error) {
    NN_TRY(nn_model_check_open(model, error));
    if (model->operation_count == NN_MAX_OPERATIONS)
        return BAD_DATA(error, "a model has at most %d operations", NN_MAX_OPERATIONS);
    nn_operation *operations = grow(model->operations, model->operation_count,
                                    &model->operation_capacity, sizeof *operations);
    if (!operations) return nn_out_of_memory(error);
    model->operations = operations;
    nn_operation operation = {definition, .inputs.count = input_count,
                              .outputs.count = output_count};
    if (copy_lists(model, inputs, outputs, &operation.inputs, &operation.outputs, error))
        return nn_add_context(error, "%s", definition->name);
    if (match_operation(model, &operation, error)) {
        free(operation.inputs.items);
        return error->code;
    }
    operations[model->operation_count++] = operation;
    model->has_admitted |= model->admit != NULL;
    return 0;
}

static int check_roles(const nn_model *model, nn_index_list inputs, nn_index_list outputs,
                       uint8_t *roles, nn_error *error) {
    for (uint32_t i = 0; i < inputs.count + outputs.count; i++) {
        uint32_t index = inputs.items[i];
        const nn_operand *operand = &model->operands[index];
        uint8_t role = i < inputs.count ? NN_MODEL_INPUT : NN_MODEL_OUTPUT;
        if (operand->lifetime >= NN_CONSTANT || operand->tensor.type == NN_MODEL)
            return BAD_DATA(error, "operand %u is a constant and cannot be a model input or output",
                            index);
        if (roles[index] == role) return BAD_DATA(error, "operand %u is listed twice", index);
        /* PyTorch sends a module that does nothing as a model whose input is its output. */
        if (roles[index] && model->operation_count)
            return BAD_DATA(error, "operand %u is both an input and an output", index);
        roles[index] = role;
    }
    return 0;
}

static void set_lifetimes(nn_model *model, nn_index_list list, nn_lifetime lifetime) {
    for (uint32_t i = 0; i < list.count; i++) model->operands[list.items[i]].lifetime = lifetime;
}

int nn_model_identify(nn_model *model, uint32_t input_count, const uint32_t *inputs,
                      uint32_t output_count, const uint32_t *outputs, nn_error *error) {
    NN_TRY(nn_model_check_open(model, error));
    nn_index_list new_inputs = {.count = input_count}, new_outputs = {.count = output_count};
    NN_TRY(copy_lists(model, inputs, outputs, &new_inputs, &new_outputs, error));
    uint8_t *roles = calloc(model->operand_count + 1, 1);
    int result =
        roles ? check_roles(model, new_inputs, new_outputs, roles, error) : nn_out_of_memory(error);
    free(roles);
    if (result) {
        free(new_inputs.items);
        return result;
    }
    set_lifetimes(model, model->inputs, NN_TEMPORARY);
    set_lifetimes(model, model->outputs, NN_TEMPORARY);
    free(model->inputs.items);
    set_lifetimes(model, model->outputs = new_outputs, NN_MODEL_OUTPUT);
    set_lifetimes(model, model->inputs = new_inputs, NN_MODEL_INPUT);
    return 0;
}
