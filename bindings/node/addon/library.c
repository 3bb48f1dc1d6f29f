/* What belongs to no object: constants, devices, capabilities and status. */
#include <stdlib.h>

#include "bindings/node/addon/functions.h"
#include "bindings/node/addon/routing.h"

static napi_value set_error_class(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    environment *home = environment_of(env);
    if (home->error_class) napi_delete_reference(env, home->error_class);
    napi_create_reference(env, next_value(&call), 1, &home->error_class);
    return NULL;
}

static napi_value release(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle_release_wrapper(env, next_value(&call));
    return NULL;
}

static napi_value version(napi_env env, napi_callback_info info) {
    (void)info;
    return make_string(env, nnapid_version());
}

static napi_value feature_level(napi_env env, napi_callback_info info) {
    (void)info;
    return make_number(env, (double)runtime_feature_level());
}

static napi_value is_other_library(napi_env env, napi_callback_info info) {
    (void)info;
    napi_value answer = NULL;
    napi_get_boolean(env, uses_other_library(), &answer);
    return answer;
}

#define CONSTANT(name) {#name, ANEURALNETWORKS_##name}

/* Operand types and operations are not here: they come with the capabilities. */
static const struct {
    const char *name;
    int32_t value;
} header_constants[] = {
    CONSTANT(FUSED_NONE),
    CONSTANT(FUSED_RELU),
    CONSTANT(FUSED_RELU1),
    CONSTANT(FUSED_RELU6),
    CONSTANT(PADDING_SAME),
    CONSTANT(PADDING_VALID),
    CONSTANT(PREFER_LOW_POWER),
    CONSTANT(PREFER_FAST_SINGLE_ANSWER),
    CONSTANT(PREFER_SUSTAINED_SPEED),
    CONSTANT(PRIORITY_LOW),
    CONSTANT(PRIORITY_MEDIUM),
    CONSTANT(PRIORITY_HIGH),
    CONSTANT(PRIORITY_DEFAULT),
    CONSTANT(DEVICE_UNKNOWN),
    CONSTANT(DEVICE_OTHER),
    CONSTANT(DEVICE_CPU),
    CONSTANT(DEVICE_GPU),
    CONSTANT(DEVICE_ACCELERATOR),
    CONSTANT(FEATURE_LEVEL_1),
    CONSTANT(FEATURE_LEVEL_2),
    CONSTANT(FEATURE_LEVEL_3),
    CONSTANT(FEATURE_LEVEL_4),
    CONSTANT(FEATURE_LEVEL_5),
    CONSTANT(FEATURE_LEVEL_6),
    CONSTANT(FEATURE_LEVEL_7),
    CONSTANT(FEATURE_LEVEL_8),
    CONSTANT(DURATION_ON_HARDWARE),
    CONSTANT(DURATION_IN_DRIVER),
    CONSTANT(FENCED_DURATION_ON_HARDWARE),
    CONSTANT(FENCED_DURATION_IN_DRIVER),
    CONSTANT(MAX_SIZE_OF_IMMEDIATELY_COPIED_VALUES),
    CONSTANT(BYTE_SIZE_OF_CACHE_TOKEN),
};

static napi_value constants(napi_env env, napi_callback_info info) {
    (void)info;
    napi_value all = NULL;
    napi_create_object(env, &all);
    for (size_t i = 0; i < sizeof header_constants / sizeof *header_constants; i++)
        napi_set_named_property(env, all, header_constants[i].name,
                                make_number(env, header_constants[i].value));
    for (int code = 0; nnapid_result_name(code); code++)
        napi_set_named_property(env, all, nnapid_result_name(code), make_number(env, code));
    return all;
}

static napi_value capabilities(napi_env env, napi_callback_info info) {
    (void)info;
    char *json = NULL;
    int code = nnapid_capabilities(&json);
    return take_json(env, code, json);
}

static int run_status(job *self) {
    return nnapid_status((char **)&self->product);
}

static napi_value status(napi_env env, napi_callback_info info) {
    (void)info;
    static const job_type type = {run_status, job_resolve_text, free};
    return job_start(env, &environment_of(env)->requests, (job){.type = &type}, NULL);
}

static int describe_device(napi_env env, uint32_t index, napi_value *description) {
    ANeuralNetworksDevice *device;
    const char *name, *device_version;
    int32_t type;
    int64_t level;
    int code = ANeuralNetworks_getDevice(index, &device);
    if (!code) code = ANeuralNetworksDevice_getName(device, &name);
    if (!code) code = ANeuralNetworksDevice_getVersion(device, &device_version);
    if (!code) code = ANeuralNetworksDevice_getType(device, &type);
    if (!code) code = ANeuralNetworksDevice_getFeatureLevel(device, &level);
    if (code) return code;
    napi_create_object(env, description);
    napi_set_named_property(env, *description, "name", make_string(env, name));
    napi_set_named_property(env, *description, "version", make_string(env, device_version));
    napi_set_named_property(env, *description, "type", make_number(env, type));
    napi_set_named_property(env, *description, "featureLevel", make_number(env, (double)level));
    return code;
}

static napi_value devices(napi_env env, napi_callback_info info) {
    (void)info;
    napi_value list = NULL;
    napi_create_array(env, &list);
    uint32_t count = 0;
    int code = ANeuralNetworks_getDeviceCount(&count);
    for (uint32_t i = 0; i < count && !code; i++) {
        napi_value description = NULL;
        code = describe_device(env, i, &description);
        napi_set_element(env, list, i, description);
    }
    return code ? throw_if_failed(env, code) : list;
}

device_list next_devices(arguments *call) {
    view indexes = next_view(call);
    device_list list = {0};
    /* The library refuses the NULL or the repeat that a wrong or overlong list leaves here. */
    for (; list.count < indexes.bytes / sizeof(uint32_t) && list.count < MAX_DEVICES;
         list.count++) {
        ANeuralNetworksDevice *device = NULL;
        ANeuralNetworks_getDevice(((const uint32_t *)indexes.data)[list.count], &device);
        list.items[list.count] = device;
    }
    return list;
}

const exported_function library_functions[] = {
    {"setErrorClass", set_error_class},
    {"release", release},
    {"version", version},
    {"featureLevel", feature_level},
    {"isOtherLibrary", is_other_library},
    {"constants", constants},
    {"capabilities", capabilities},
    {"status", status},
    {"devices", devices},
    {0},
};
