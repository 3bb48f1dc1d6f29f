/* nnapid_state, and the compilations and executions that use one. */
#include <stdlib.h>

#include "bindings/node/addon/functions.h"

/* A guess at a cache's size, so that the collector does not ignore states that nobody released. */
enum { STATE_WEIGHT = 32 << 20 };

static void free_state(void *state) {
    nnapid_state_free(state);
}

static napi_value wrap(napi_env env, nnapid_state *object) {
    handle *state = handle_create(env, HANDLE_STATE, object, free_state, NULL);
    if (!state) return NULL;
    handle_add_weight(env, state, STATE_WEIGHT);
    return handle_wrap(env, state);
}

static napi_value create(napi_env env, napi_callback_info info) {
    (void)info;
    nnapid_state *object;
    int code = nnapid_state_create(&object);
    if (code) return throw_if_failed(env, code);
    napi_value state = wrap(env, object);
    return state ? state : throw_out_of_memory(env);
}

static int run_clone(job *self) {
    return nnapid_state_clone(self->subject->object, (nnapid_state **)&self->product);
}

static napi_value resolve_clone(napi_env env, job *self) {
    nnapid_state *clone = self->product;
    self->product = NULL;
    return wrap(env, clone);
}

static napi_value clone_state(napi_env env, napi_callback_info info) {
    static const job_type type = {run_clone, resolve_clone, free_state};
    arguments call = read_arguments(env, info);
    job plan = {.type = &type, .subject = next_handle(&call, HANDLE_STATE)};
    return call.failed ? NULL : job_start(env, &environment_of(env)->requests, plan, NULL);
}

static napi_value call_on_state(napi_env env, napi_callback_info info,
                                int (*function)(nnapid_state *state)) {
    arguments call = read_arguments(env, info);
    handle *state = next_handle(&call, HANDLE_STATE);
    return call.failed ? NULL : throw_if_failed(env, function(state->object));
}

static napi_value check(napi_env env, napi_callback_info info) {
    return call_on_state(env, info, nnapid_state_check);
}

static napi_value undo(napi_env env, napi_callback_info info) {
    return call_on_state(env, info, nnapid_state_undo);
}

/* For a compilation of a file's model. */
static napi_value carry(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *compilation = next_handle(&call, HANDLE_COMPILATION);
    if (call.failed) return NULL;
    const nnapid_tflite *file = compilation->parent->owner;
    uint32_t count = 0;
    while (nnapid_tflite_carried(file, count)) count++;
    const char **names = (const char **)calloc((size_t)count + 1, sizeof *names);
    if (!names) return throw_out_of_memory(env);
    for (uint32_t i = 0; i < count; i++) names[i] = nnapid_tflite_carried(file, i)->name;
    int code = nnapid_compilation_carry(compilation->object, count, names);
    free((void *)names);
    return throw_if_failed(env, code);
}

static napi_value set_state(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *execution = next_handle(&call, HANDLE_EXECUTION);
    handle *state = next_handle(&call, HANDLE_STATE);
    if (call.failed) return NULL;
    if (!handle_keep_handle(execution, state)) return throw_out_of_memory(env);
    return throw_if_failed(env, nnapid_execution_set_state(execution->object, state->object));
}

const exported_function state_functions[] = {
    {"createState", create},
    {"cloneState", clone_state},
    {"checkState", check},
    {"undoState", undo},
    {"carry", carry},
    {"setState", set_state},
    {0},
};
