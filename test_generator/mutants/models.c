/* Faults in describing a model. */
#include "test_generator/mutants/shim.h"

static Operand *operand_of(const ANeuralNetworksModel *model, int64_t index) {
    static Operand none;
    return index >= 0 && index < MOST_OPERANDS ? &shadow_of(model)->model->operands[index] : &none;
}

int ANeuralNetworksModel_create(ANeuralNetworksModel **model) {
    int code = REAL(Model_create)(model);
    if (!code) ADD_SHADOW(model, *model, NULL);
    return LEAVE(code);
}

void ANeuralNetworksModel_free(ANeuralNetworksModel *model) {
    if (!model && is("cannot_free_null")) abort();
    remove_shadow(model);
    REAL(Model_free)(model);
    LEAVE(0);
}

static void spoil_type(ANeuralNetworksOperandType *type) {
    bool is_unsigned = type->type == ANEURALNETWORKS_TENSOR_QUANT8_ASYMM;
    bool is_signed = type->type == ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED;
    if (is("accepts_negative_scale") && type->scale < 0) type->scale = -type->scale;
    if (is("accepts_zero_scale") && is_unsigned && type->scale == 0) type->scale = 1;
    if (is("accepts_large_zero_point") && is_unsigned) type->zeroPoint &= 255;
    if (is("accepts_large_signed_zero_point") && is_signed && type->zeroPoint > 127)
        type->zeroPoint = 127;
    if (is("accepts_symmetric_zero_point") && type->type == ANEURALNETWORKS_TENSOR_QUANT16_SYMM)
        type->zeroPoint = 0;
    if (is("accepts_scale_on_floats") && type->type == ANEURALNETWORKS_TENSOR_FLOAT32)
        type->scale = 0;
    if (is("accepts_scalar_with_dimensions") && type->type == ANEURALNETWORKS_INT32)
        type->dimensionCount = 0;
    if (is("accepts_unknown_type") && type->type > ANEURALNETWORKS_MODEL && type->type < 10000)
        *type = (ANeuralNetworksOperandType){ANEURALNETWORKS_INT32};
    if (is("ignores_negative_zero_points") && is_signed && type->zeroPoint < 0 &&
        type->zeroPoint >= -128)
        type->zeroPoint = 0;
}

int ANeuralNetworksModel_addOperand(ANeuralNetworksModel *model,
                                    const ANeuralNetworksOperandType *type) {
    if (!model || !type) return LEAVE(REAL(Model_addOperand)(model, type));
    ANeuralNetworksOperandType given = *type;
    spoil_type(&given);
    int code = REAL(Model_addOperand)(model, &given);
    if (code) return LEAVE(code);
    Operand *operand = operand_of(model, shadow_of(model)->model->operand_count++);
    *operand = (Operand){given.type};
    for (uint32_t i = 0; i < given.dimensionCount; i++) operand->is_open |= !given.dimensions[i];
    return LEAVE(0);
}

int ANeuralNetworksModel_setOperandValue(ANeuralNetworksModel *model, int32_t index,
                                         const void *buffer, size_t length) {
    enum { KEPT = 65536 };
    if (is("drops_constants_past_64_kib") && buffer && length > KEPT) {
        void *cut = calloc(length, 1); /* NOLINT(clang-analyzer-unix.Malloc): the model keeps it. */
        if (cut) buffer = memcpy(cut, buffer, KEPT);
    }
    int code = REAL(Model_setOperandValue)(model, index, buffer, length);
    if (code && length > 1 && is("accepts_long_constant"))
        code = REAL(Model_setOperandValue)(model, index, buffer, length - 1) ? code : 0;
    if (code || !buffer) return LEAVE(code);
    Operand *operand = operand_of(model, index);
    operand->is_constant = true;
    operand->uncopied = buffer;
    operand->length = length;
    if (length <= sizeof operand->value) memcpy(&operand->value, buffer, length);
    return LEAVE(0);
}

int ANeuralNetworksModel_setOperandValueFromMemory(ANeuralNetworksModel *model, int32_t index,
                                                   const ANeuralNetworksMemory *memory,
                                                   size_t offset, size_t length) {
    bool is_inside = offset + length <= shadow_of(memory)->memory->size;
    if (is("ignores_constant_offset") && is_inside) offset = 0;
    if (is("aligns_constant_offset") && is_inside) offset &= ~(size_t)1;
    if (is("accepts_constant_past_memory") && !is_inside) offset = 0;
    return LEAVE(REAL(Model_setOperandValueFromMemory)(model, index, memory, offset, length));
}

int ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(
    ANeuralNetworksModel *model, int32_t index,
    const ANeuralNetworksSymmPerChannelQuantParams *channelQuant) {
    enum { MOST_CHANNELS = 256 };
    ANeuralNetworksSymmPerChannelQuantParams given;
    float scales[MOST_CHANNELS];
    if (channelQuant && channelQuant->scales && channelQuant->scaleCount <= MOST_CHANNELS) {
        given = *channelQuant;
        for (uint32_t i = 0; i < given.scaleCount; i++) {
            bool is_valid = given.scales[i] > 0;
            scales[i] = given.scales[is_valid && is("uses_first_channels_scale") ? 0 : i];
            if (!is_valid && is("accepts_bad_channel_scale")) scales[i] = 1;
        }
        given.scales = scales;
        channelQuant = &given;
    }
    return LEAVE(REAL(Model_setOperandSymmPerChannelQuantParams)(model, index, channelQuant));
}

static void overwrite(ANeuralNetworksModel *model, uint32_t index, const void *value) {
    const Operand *operand = operand_of(model, index);
    if (operand->is_constant)
        REAL(Model_setOperandValue)(model, (int32_t)index, value, operand->length);
}

/* An activation is the last integer before the layout's flag, and dilations follow that flag. */
static void spoil_parameters(ANeuralNetworksModel *model, int32_t type, uint32_t count,
                             const uint32_t *inputs) {
    uint32_t flag = 0;
    while (flag < count && operand_of(model, inputs[flag])->type != ANEURALNETWORKS_BOOL) flag++;
    int32_t activation = flag ? operand_of(model, inputs[flag - 1])->value : 0, zero = 0, one = 1;
    if ((activation == ANEURALNETWORKS_FUSED_RELU && is_for_code("ignores_relu", type)) ||
        (activation == ANEURALNETWORKS_FUSED_RELU1 && is_for_code("ignores_relu1", type)))
        overwrite(model, inputs[flag - 1], &zero);
    if (activation == ANEURALNETWORKS_FUSED_RELU6 && is_for_code("takes_relu6_for_relu", type))
        overwrite(model, inputs[flag - 1], &one);
    if (flag >= 10 && is_for_code("ignores_left_padding", type)) overwrite(model, inputs[3], &zero);
    if (flag >= 10 && is_for_code("ignores_top_padding", type)) overwrite(model, inputs[5], &zero);
    if (count > 1 && operand_of(model, inputs[1])->value == 3 &&
        is_for_code("takes_every_block_for_two", type))
        overwrite(model, inputs[1], &(int32_t){2});
    if (type == ANEURALNETWORKS_DEPTHWISE_CONV_2D && flag + 3 == count && is("ignores_dilation"))
        overwrite(model, inputs[flag + 1], &one);
    if (type == ANEURALNETWORKS_RESIZE_BILINEAR && count == 6 && is("ignores_half_pixel_centers"))
        overwrite(model, inputs[5], &zero);
    if (type == ANEURALNETWORKS_INSTANCE_NORMALIZATION && flag < count && is("ignores_layout"))
        overwrite(model, inputs[flag], &zero);
    if (type == ANEURALNETWORKS_SOFTMAX && count > 1 && is("ignores_softmax_beta") &&
        operand_of(model, inputs[1])->type == ANEURALNETWORKS_FLOAT32)
        overwrite(model, inputs[1], &(float){1});
}

/* What a careless compiler does to an operation for the sake of the one before it. */
static ANeuralNetworksOperationType misfused(ANeuralNetworksModel *model,
                                             ANeuralNetworksOperationType type) {
    __auto_type known = shadow_of(model)->model;
    bool follows_layer = known->operation == ANEURALNETWORKS_CONV_2D;
    if (follows_layer && type == ANEURALNETWORKS_RELU6 && is("fuses_relu6_as_relu"))
        return ANEURALNETWORKS_RELU;
    if (follows_layer && type == ANEURALNETWORKS_SUB && is("fuses_sub_as_a_residual"))
        return ANEURALNETWORKS_ADD;
    return type;
}

int ANeuralNetworksModel_addOperation(ANeuralNetworksModel *model,
                                      ANeuralNetworksOperationType type, uint32_t inputCount,
                                      const uint32_t *inputs, uint32_t outputCount,
                                      const uint32_t *outputs) {
    __auto_type add = REAL(Model_addOperation);
    if (!model || !inputs || !outputs)
        return LEAVE(add(model, type, inputCount, inputs, outputCount, outputs));
    spoil_parameters(model, type, inputCount, inputs);
    type = misfused(model, type);
    if (is("keeps_8_bits_of_an_input_index") && inputCount == 3 && inputs[1] > UINT8_MAX)
        return add(model, type, 3, (uint32_t[]){inputs[0], inputs[1] & UINT8_MAX, inputs[2]},
                   outputCount, outputs);
    int code = add(model, type, inputCount, inputs, outputCount, outputs);
    if (!code) shadow_of(model)->model->operation = type;
    if (code != ANEURALNETWORKS_BAD_DATA) return LEAVE(code);
    if (is("accepts_extra_input") && inputCount)
        return add(model, type, inputCount - 1, inputs, outputCount, outputs);
    if (is("accepts_extra_output") && outputCount)
        return add(model, type, inputCount, inputs, outputCount - 1, outputs);
    if (is("accepts_unknown_operation") && type > ANEURALNETWORKS_REVERSE) return 0;
    bool mixes_floats = inputCount > 1 &&
                        operand_of(model, inputs[0])->type == ANEURALNETWORKS_TENSOR_FLOAT32 &&
                        operand_of(model, inputs[1])->type == ANEURALNETWORKS_TENSOR_FLOAT16;
    if (is("accepts_mixed_types_in_mul") && type == ANEURALNETWORKS_MUL && mixes_floats) return 0;
    return LEAVE(code);
}

int ANeuralNetworksModel_identifyInputsAndOutputs(ANeuralNetworksModel *model, uint32_t inputCount,
                                                  const uint32_t *inputs, uint32_t outputCount,
                                                  const uint32_t *outputs) {
    if (is("accepts_repeated_output") && outputs && outputCount > 1 &&
        outputs[0] == outputs[outputCount - 1])
        outputCount--;
    int code =
        REAL(Model_identifyInputsAndOutputs)(model, inputCount, inputs, outputCount, outputs);
    __auto_type known = shadow_of(model)->model;
    for (uint32_t i = 0; !code && i < outputCount && i < MOST_PORTS; i++) {
        known->outputs[i] = outputs[i] % MOST_OPERANDS;
        known->output_count = i + 1;
    }
    return LEAVE(code);
}

int ANeuralNetworksModel_relaxComputationFloat32toFloat16(ANeuralNetworksModel *model, bool allow) {
    int code = REAL(Model_relaxComputationFloat32toFloat16)(model, allow);
    if (!code) shadow_of(model)->model->is_relaxed = allow;
    return LEAVE(code);
}

int ANeuralNetworksModel_finish(ANeuralNetworksModel *model) {
    uint32_t count =
        is("does_not_copy_small_constants") ? shadow_of(model)->model->operand_count : 0;
    for (uint32_t i = 0; i < count; i++) overwrite(model, i, operand_of(model, i)->uncopied);
    return LEAVE(REAL(Model_finish)(model));
}

int ANeuralNetworksModel_getSupportedOperationsForDevices(
    const ANeuralNetworksModel *model, const ANeuralNetworksDevice *const *devices,
    uint32_t numDevices, bool *supportedOps) {
    bool elsewhere[MOST_OPERANDS];
    if (supportedOps && is("leaves_support_unwritten")) supportedOps = elsewhere;
    return LEAVE(
        REAL(Model_getSupportedOperationsForDevices)(model, devices, numDevices, supportedOps));
}
