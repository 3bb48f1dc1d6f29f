/* ANeuralNetworksCompilation and ANeuralNetworksBurst. */
#include <stdlib.h>

#include "bindings/node/addon/functions.h"

/* Even a tiny object counts against the daemon's limits, so the collector must not ignore it. */
enum { COMPILATION_WEIGHT = 512 << 10, BURST_WEIGHT = 8 << 20 };

static void free_compilation(void *compilation) {
    ANeuralNetworksCompilation_free(compilation);
}

static napi_value create(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *model = next_handle(&call, HANDLE_MODEL);
    device_list devices = next_devices(&call);
    if (call.failed) return NULL;
    ANeuralNetworksCompilation *object;
    int code = ANeuralNetworksCompilation_createForDevices(model->object, devices.items,
                                                           devices.count, &object);
    if (code) return throw_if_failed(env, code);
    handle *compilation = handle_create(env, HANDLE_COMPILATION, object, free_compilation, model);
    if (!compilation) return throw_out_of_memory(env);
    pool_lane_init(&compilation->computations, pool_full_width());
    handle_add_weight(env, compilation, COMPILATION_WEIGHT + model->weight);
    return handle_wrap(env, compilation);
}

static napi_value set_code(napi_env env, napi_callback_info info,
                           int (*set)(ANeuralNetworksCompilation *compilation, int32_t code)) {
    arguments call = read_arguments(env, info);
    handle *compilation = next_handle(&call, HANDLE_COMPILATION);
    int32_t code = next_int32(&call);
    return call.failed ? NULL : throw_if_failed(env, set(compilation->object, code));
}

static napi_value set_preference(napi_env env, napi_callback_info info) {
    return set_code(env, info, ANeuralNetworksCompilation_setPreference);
}

static napi_value set_priority(napi_env env, napi_callback_info info) {
    return set_code(env, info, ANeuralNetworksCompilation_setPriority);
}

static napi_value set_precision(napi_env env, napi_callback_info info) {
    return set_code(env, info, nnapid_compilation_set_precision);
}

static napi_value set_threads(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *compilation = next_handle(&call, HANDLE_COMPILATION);
    uint32_t threads = next_uint32(&call);
    if (call.failed) return NULL;
    return throw_if_failed(env, nnapid_compilation_set_threads(compilation->object, threads));
}

static napi_value set_timeout(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *compilation = next_handle(&call, HANDLE_COMPILATION);
    uint64_t duration = next_milliseconds_as_ns(&call);
    if (call.failed) return NULL;
    return throw_if_failed(env,
                           ANeuralNetworksCompilation_setTimeout(compilation->object, duration));
}

static napi_value set_caching(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *compilation = next_handle(&call, HANDLE_COMPILATION);
    char *directory = next_string(&call);
    view token = next_view(&call);
    if (!call.failed)
        throw_if_failed(
            env, ANeuralNetworksCompilation_setCaching(compilation->object, directory, token.data));
    free(directory);
    return NULL;
}

static napi_value start_on_compilation(napi_env env, napi_callback_info info, const job_type *type,
                                       pool_lane *lane) {
    arguments call = read_arguments(env, info);
    job plan = {.type = type, .subject = next_handle(&call, HANDLE_COMPILATION)};
    return call.failed ? NULL : job_start(env, lane, plan, NULL);
}

static int run_finish(job *self) {
    return ANeuralNetworksCompilation_finish(self->subject->object);
}

static napi_value finish(napi_env env, napi_callback_info info) {
    static const job_type type = {run_finish};
    return start_on_compilation(env, info, &type, &environment_of(env)->preparation);
}

static int run_describe(job *self) {
    return nnapid_compilation_describe(self->subject->object, (char **)&self->product);
}

static napi_value describe(napi_env env, napi_callback_info info) {
    static const job_type type = {run_describe, job_resolve_text, free};
    return start_on_compilation(env, info, &type, &environment_of(env)->requests);
}

static void free_burst(void *burst) {
    ANeuralNetworksBurst_free(burst);
}

static int run_create_burst(job *self) {
    return ANeuralNetworksBurst_create(self->subject->object,
                                       (ANeuralNetworksBurst **)&self->product);
}

static napi_value resolve_burst(napi_env env, job *self) {
    handle *burst = handle_create(env, HANDLE_BURST, self->product, free_burst, self->subject);
    self->product = NULL;
    if (!burst) return NULL;
    pool_lane_init(&burst->computations, 1);
    handle_add_weight(env, burst, BURST_WEIGHT);
    return handle_wrap(env, burst);
}

static napi_value create_burst(napi_env env, napi_callback_info info) {
    static const job_type type = {run_create_burst, resolve_burst, free_burst};
    return start_on_compilation(env, info, &type, &environment_of(env)->requests);
}

const exported_function compilation_functions[] = {
    {"createCompilation", create},
    {"setPreference", set_preference},
    {"setPriority", set_priority},
    {"setPrecision", set_precision},
    {"setThreads", set_threads},
    {"setCompilationTimeout", set_timeout},
    {"setCaching", set_caching},
    {"finishCompilation", finish},
    {"describe", describe},
    {"createBurst", create_burst},
    {0},
};
