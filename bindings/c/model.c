/* An ANeuralNetworksModel is the runtime's nn_model, which does the validating. */
#include "bindings/c/device.h"
#include "bindings/c/last_error.h"
#include "bindings/c/memory.h"
#include "bindings/c/nnapi_rules.h"
#include "bindings/c/region.h"
#include "runtime/ops/table.h"

static nn_model *unwrap(const ANeuralNetworksModel *model) {
    return (nn_model *)model;
}

static int check_changeable(const ANeuralNetworksModel *model) {
    NN_NOT_NULL(model);
    return nn_model_check_open(unwrap(model), nn_last_error());
}

static int check_operand_changeable(const ANeuralNetworksModel *model, int32_t index) {
    NN_TRY(check_changeable(model));
    return index < 0 ? NN_REFUSE(BAD_DATA, "there is no operand %d", index) : 0;
}

int ANeuralNetworksModel_create(ANeuralNetworksModel **model) {
    NN_NOT_NULL(model);
    *model = (ANeuralNetworksModel *)nn_model_create();
    if (!*model) return nn_out_of_memory(nn_last_error());
    unwrap(*model)->admit = nn_admit_as_nnapi;
    return 0;
}

void ANeuralNetworksModel_free(ANeuralNetworksModel *model) {
    if (model) nn_model_release(unwrap(model));
}

int ANeuralNetworksModel_addOperand(ANeuralNetworksModel *model,
                                    const ANeuralNetworksOperandType *type) {
    NN_NOT_NULL(type);
    NN_TRY(check_changeable(model));
    const nn_type_traits *traits = nn_type(type->type);
    if (nn_follows_nnapi(unwrap(model)) && traits && traits->is_tensor && !type->dimensionCount &&
        type->dimensions)
        return NN_REFUSE(BAD_DATA, "operand %u: the rank is 0, but dimensions is not NULL",
                         unwrap(model)->operand_count);
    return nn_model_add_operand(unwrap(model), type, nn_last_error());
}

int ANeuralNetworksModel_setOperandValue(ANeuralNetworksModel *model, int32_t index,
                                         const void *buffer, size_t length) {
    if (length) NN_NOT_NULL(buffer);
    NN_TRY(check_operand_changeable(model, index));
    if (length <= ANEURALNETWORKS_MAX_SIZE_OF_IMMEDIATELY_COPIED_VALUES)
        return nn_model_copy_value(unwrap(model), index, buffer, length, nn_last_error());
    return nn_model_refer_to_value(unwrap(model), index, buffer, length, NULL, nn_last_error());
}

int ANeuralNetworksModel_setOperandValueFromMemory(ANeuralNetworksModel *model, int32_t index,
                                                   const ANeuralNetworksMemory *memory,
                                                   size_t offset, size_t length) {
    NN_NOT_NULL(memory);
    NN_TRY(check_operand_changeable(model, index));
    if (memory->description)
        return NN_REFUSE(BAD_DATA, "operand %d: memory made from roles cannot hold a constant",
                         index);
    NN_TRY(nn_memory_check_span(memory, offset, length, false));
    return nn_model_refer_to_value(unwrap(model), index, memory->region->data + offset, length,
                                   &memory->region->keeper, nn_last_error());
}

int ANeuralNetworksModel_setOperandValueFromModel(ANeuralNetworksModel *model, int32_t index,
                                                  const ANeuralNetworksModel *value) {
    NN_NOT_NULL(value);
    NN_TRY(check_operand_changeable(model, index));
    if (!unwrap(value)->finished)
        return NN_REFUSE(BAD_STATE, "operand %d: the referenced model is not finished", index);
    return nn_model_set_subgraph(unwrap(model), index, unwrap(value), nn_last_error());
}

int nnapid_model_set_channel_quantization(ANeuralNetworksModel *model, int32_t index,
                                          const ANeuralNetworksSymmPerChannelQuantParams *channels,
                                          const int32_t *zero_points) {
    NN_NOT_NULL(channels);
    NN_TRY(check_operand_changeable(model, index));
    nn_channel_quantization quantization = {.axis = channels->channelDim,
                                            .count = channels->scaleCount,
                                            .scales = channels->scales,
                                            .zero_points = zero_points};
    return nn_model_set_channels(unwrap(model), index, &quantization, nn_last_error());
}

int ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(
    ANeuralNetworksModel *model, int32_t index,
    const ANeuralNetworksSymmPerChannelQuantParams *channelQuant) {
    NN_NOT_NULL(channelQuant);
    return nnapid_model_set_channel_quantization(model, index, channelQuant, NULL);
}

int ANeuralNetworksModel_addOperation(ANeuralNetworksModel *model,
                                      ANeuralNetworksOperationType type, uint32_t inputCount,
                                      const uint32_t *inputs, uint32_t outputCount,
                                      const uint32_t *outputs) {
    NN_NOT_NULL(inputs);
    NN_NOT_NULL(outputs);
    NN_TRY(check_changeable(model));
    const nn_definition *definition = nn_find_operation(type);
    if (!definition) return NN_REFUSE(BAD_DATA, "%d is not the code of an operation", type);
    return nn_model_add_operation(unwrap(model), definition, inputCount, inputs, outputCount,
                                  outputs, nn_last_error());
}

int ANeuralNetworksModel_identifyInputsAndOutputs(ANeuralNetworksModel *model, uint32_t inputCount,
                                                  const uint32_t *inputs, uint32_t outputCount,
                                                  const uint32_t *outputs) {
    NN_NOT_NULL(model);
    if (inputCount || nn_follows_nnapi(unwrap(model))) NN_NOT_NULL(inputs);
    if (outputCount || nn_follows_nnapi(unwrap(model))) NN_NOT_NULL(outputs);
    return nn_model_identify(unwrap(model), inputCount, inputs, outputCount, outputs,
                             nn_last_error());
}

int ANeuralNetworksModel_relaxComputationFloat32toFloat16(ANeuralNetworksModel *model, bool allow) {
    NN_TRY(check_changeable(model));
    unwrap(model)->relaxed = allow;
    return 0;
}

int nnapid_model_fail_early(ANeuralNetworksModel *model) {
    NN_TRY(check_changeable(model));
    unwrap(model)->admit = NULL;
    return 0;
}

int nnapid_model_allow_extensions(ANeuralNetworksModel *model) {
    NN_TRY(nnapid_model_fail_early(model));
    unwrap(model)->extended = true;
    return 0;
}

/* A finished model stays what it is, whatever becomes of the files that its constants came from. */
static int copy_constants_from_files(nn_model *model, nn_error *error) {
    for (uint32_t i = 0; i < model->operand_count; i++) {
        const nn_operand *operand = &model->operands[i];
        const nn_region *region = nn_region_of(operand->keeper);
        if (!region || region->shrinkable_descriptor < 0) continue;
        if (nn_region_check_file(region, error)) return nn_add_context(error, "operand %u", i);
        NN_TRY(nn_model_copy_value(model, i, operand->tensor.data,
                                   nn_tensor_bytes(&operand->tensor), error));
    }
    return 0;
}

int ANeuralNetworksModel_finish(ANeuralNetworksModel *model) {
    NN_TRY(check_changeable(model));
    nn_model *graph = unwrap(model);
    int result = copy_constants_from_files(graph, nn_last_error());
    if (!result) result = nn_model_finish(graph, nn_last_error());
    graph->abandoned = result && nn_follows_nnapi(graph);
    return result;
}

int ANeuralNetworksModel_getSupportedOperationsForDevices(
    const ANeuralNetworksModel *model, const ANeuralNetworksDevice *const *devices,
    uint32_t numDevices, bool *supportedOps) {
    NN_NOT_NULL(model);
    NN_NOT_NULL(supportedOps);
    nn_device device;
    NN_TRY(nn_device_pick(devices, numDevices, &device));
    if (!unwrap(model)->finished) return NN_REFUSE(BAD_STATE, "the model is not finished");
    /* A model takes only what the operation table describes, and both devices run all of that. */
    for (uint32_t i = 0; i < unwrap(model)->operation_count; i++) supportedOps[i] = true;
    return 0;
}
