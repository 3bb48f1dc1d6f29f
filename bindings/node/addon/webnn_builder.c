/* What lies behind an MLGraphBuilder. */
#include <nnapid_webnn.h>
#include <stdlib.h>

#include "bindings/node/addon/functions.h"

enum { OPERATION_WEIGHT = 2 << 10, GRAPH_WEIGHT = 512 << 10 };

static napi_value limits(napi_env env, napi_callback_info info) {
    (void)info;
    char *json = NULL;
    int code = nnapid_webnn_limits(&json);
    return take_json(env, code, json);
}

static napi_value measure(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    char *descriptor = next_string(&call);
    size_t bytes = 0;
    int code = call.failed ? 0 : nnapid_webnn_measure(descriptor, &bytes);
    free(descriptor);
    return call.failed || code ? throw_if_failed(env, code) : make_number(env, (double)bytes);
}

static void free_builder(void *builder) {
    nnapid_webnn_free(builder);
}

static napi_value create(napi_env env, napi_callback_info info) {
    (void)info;
    nnapid_webnn_builder *object;
    int code = nnapid_webnn_create(&object);
    if (code) return throw_if_failed(env, code);
    handle *builder = handle_create(env, HANDLE_WEBNN_BUILDER, object, free_builder, NULL);
    return builder ? handle_wrap(env, builder) : throw_out_of_memory(env);
}

static napi_value add(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *builder = next_handle(&call, HANDLE_WEBNN_BUILDER);
    char *method = next_string(&call), *named = next_string(&call), *json = NULL;
    view data = next_is_absent(&call) ? (view){0} : next_view(&call);
    int code = 0;
    if (!call.failed)
        code = nnapid_webnn_add(builder->object, method, named, data.data, data.bytes, &json);
    free(method);
    free(named);
    if (call.failed) return NULL;
    if (!code) handle_add_weight(env, builder, OPERATION_WEIGHT + data.bytes);
    return take_json(env, code, json);
}

static void free_compilation(void *compilation) {
    ANeuralNetworksCompilation_free(compilation);
}

/* Only the compilation holds the model, so the constants go once they are packed. */
static napi_value finish(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *builder = next_handle(&call, HANDLE_WEBNN_BUILDER);
    view inputs = next_view(&call), outputs = next_view(&call);
    if (call.failed) return NULL;
    ANeuralNetworksModel *model;
    int code = nnapid_webnn_finish(builder->object, (uint32_t)inputs.count, inputs.data,
                                   (uint32_t)outputs.count, outputs.data, &model);
    if (code) return throw_if_failed(env, code);
    ANeuralNetworksCompilation *object;
    code = ANeuralNetworksCompilation_create(model, &object);
    ANeuralNetworksModel_free(model);
    if (code) return throw_if_failed(env, code);
    handle *compilation = handle_create(env, HANDLE_COMPILATION, object, free_compilation, NULL);
    if (!compilation) return throw_out_of_memory(env);
    handle_add_weight(env, compilation, GRAPH_WEIGHT + builder->weight);
    return handle_wrap(env, compilation);
}

const exported_function webnn_builder_functions[] = {
    {"webnnLimits", limits}, {"webnnMeasure", measure}, {"webnnCreateBuilder", create},
    {"webnnAdd", add},       {"webnnFinish", finish},   {0},
};
