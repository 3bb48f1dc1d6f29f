/* ANeuralNetworksModel. */
#include <stdlib.h>

#include "bindings/node/addon/functions.h"

/* What a model's lists take, roughly, before any constant. */
enum { EMPTY_MODEL_WEIGHT = 16 << 10 };

ANeuralNetworksOperandType next_operand_type(arguments *call) {
    ANeuralNetworksOperandType type = {.type = next_int32(call)};
    view dimensions = next_view(call);
    type.dimensionCount = dimensions.count;
    type.dimensions = dimensions.count ? dimensions.data : NULL;
    type.scale = (float)next_double(call);
    type.zeroPoint = next_int32(call);
    return type;
}

static void free_model(void *model) {
    ANeuralNetworksModel_free(model);
}

static napi_value create(napi_env env, napi_callback_info info) {
    (void)info;
    ANeuralNetworksModel *object;
    int code = ANeuralNetworksModel_create(&object);
    if (code) return throw_if_failed(env, code);
    nnapid_model_fail_early(object);
    handle *model = handle_create(env, HANDLE_MODEL, object, free_model, NULL);
    if (!model) return throw_out_of_memory(env);
    handle_add_weight(env, model, EMPTY_MODEL_WEIGHT);
    return handle_wrap(env, model);
}

static napi_value add_operand(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *model = next_handle(&call, HANDLE_MODEL);
    ANeuralNetworksOperandType type = next_operand_type(&call);
    if (call.failed) return NULL;
    return throw_if_failed(env, ANeuralNetworksModel_addOperand(model->object, &type));
}

static napi_value set_value(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *model = next_handle(&call, HANDLE_MODEL);
    int32_t index = next_int32(&call);
    view value = next_is_absent(&call) ? (view){0} : next_view(&call);
    if (call.failed) return NULL;
    const void *data = value.bytes ? value.data : NULL;
    /* NNAPI only refers to larger values, and JavaScript may change or detach this one. */
    if (value.bytes > ANEURALNETWORKS_MAX_SIZE_OF_IMMEDIATELY_COPIED_VALUES) {
        data = handle_keep_bytes(env, model, value.data, value.bytes);
        if (!data) return throw_out_of_memory(env);
    }
    return throw_if_failed(
        env, ANeuralNetworksModel_setOperandValue(model->object, index, data, value.bytes));
}

static napi_value set_value_from_model(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *model = next_handle(&call, HANDLE_MODEL);
    int32_t index = next_int32(&call);
    handle *value = next_handle(&call, HANDLE_MODEL);
    if (call.failed) return NULL;
    if (!handle_keep_handle(model, value)) return throw_out_of_memory(env);
    return throw_if_failed(
        env, ANeuralNetworksModel_setOperandValueFromModel(model->object, index, value->object));
}

static napi_value set_channel_quantization(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *model = next_handle(&call, HANDLE_MODEL);
    int32_t index = next_int32(&call);
    uint32_t axis = next_uint32(&call);
    view scales = next_view(&call);
    view zero_points = next_is_absent(&call) ? (view){0} : next_view(&call);
    if (call.failed) return NULL;
    ANeuralNetworksSymmPerChannelQuantParams channels = {axis, scales.count, scales.data};
    return throw_if_failed(env, nnapid_model_set_channel_quantization(model->object, index,
                                                                      &channels, zero_points.data));
}

static napi_value allow_extensions(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *model = next_handle(&call, HANDLE_MODEL);
    return call.failed ? NULL : throw_if_failed(env, nnapid_model_allow_extensions(model->object));
}

static napi_value add_operation(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *model = next_handle(&call, HANDLE_MODEL);
    int32_t operation = next_int32(&call);
    view inputs = next_view(&call);
    view outputs = next_view(&call);
    if (call.failed) return NULL;
    return throw_if_failed(env, ANeuralNetworksModel_addOperation(model->object, operation,
                                                                  inputs.count, inputs.data,
                                                                  outputs.count, outputs.data));
}

static napi_value identify(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *model = next_handle(&call, HANDLE_MODEL);
    view inputs = next_view(&call);
    view outputs = next_view(&call);
    if (call.failed) return NULL;
    return throw_if_failed(
        env, ANeuralNetworksModel_identifyInputsAndOutputs(model->object, inputs.count, inputs.data,
                                                           outputs.count, outputs.data));
}

static napi_value relax(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *model = next_handle(&call, HANDLE_MODEL);
    bool allow = next_bool(&call);
    if (call.failed) return NULL;
    return throw_if_failed(
        env, ANeuralNetworksModel_relaxComputationFloat32toFloat16(model->object, allow));
}

static int run_finish(job *self) {
    return ANeuralNetworksModel_finish(self->subject->object);
}

static napi_value finish(napi_env env, napi_callback_info info) {
    static const job_type type = {run_finish};
    arguments call = read_arguments(env, info);
    job plan = {.type = &type, .subject = next_handle(&call, HANDLE_MODEL)};
    return call.failed ? NULL : job_start(env, &environment_of(env)->preparation, plan, NULL);
}

static napi_value supported_operations(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *model = next_handle(&call, HANDLE_MODEL);
    device_list devices = next_devices(&call);
    view supported = next_view(&call);
    if (call.failed) return NULL;
    return throw_if_failed(env, ANeuralNetworksModel_getSupportedOperationsForDevices(
                                    model->object, devices.items, devices.count, supported.data));
}

const exported_function model_functions[] = {
    {"createModel", create},
    {"addOperand", add_operand},
    {"setOperandValue", set_value},
    {"setOperandValueFromModel", set_value_from_model},
    {"setChannelQuantization", set_channel_quantization},
    {"allowExtensions", allow_extensions},
    {"addOperation", add_operation},
    {"identifyInputsAndOutputs", identify},
    {"relax", relax},
    {"finishModel", finish},
    {"supportedOperations", supported_operations},
    {0},
};
