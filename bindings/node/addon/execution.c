/* ANeuralNetworksExecution, one for each computation.
 *
 * Pool threads read and write the buffers bound here. The JavaScript layer binds only buffers that
 * no user code can reach, and so detach, and passes them to `compute` to be kept alive. */
#include <stdlib.h>
#include <string.h>

#include "bindings/node/addon/functions.h"

static void free_execution(void *execution) {
    ANeuralNetworksExecution_free(execution);
}

static napi_value create(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *compilation = next_handle(&call, HANDLE_COMPILATION);
    if (call.failed) return NULL;
    ANeuralNetworksExecution *object;
    int code = ANeuralNetworksExecution_create(compilation->object, &object);
    if (code) return throw_if_failed(env, code);
    handle *execution = handle_create(env, HANDLE_EXECUTION, object, free_execution, compilation);
    return execution ? handle_wrap(env, execution) : throw_out_of_memory(env);
}

static napi_value bind(napi_env env, napi_callback_info info, bool is_output) {
    /* An empty buffer may have no address, and NULL would mean that the operand is omitted. */
    static char nowhere;
    arguments call = read_arguments(env, info);
    handle *execution = next_handle(&call, HANDLE_EXECUTION);
    int32_t index = next_int32(&call);
    view buffer = {0};
    if (!next_is_absent(&call)) {
        buffer = next_view(&call);
        if (!buffer.data) buffer.data = &nowhere;
    }
    ANeuralNetworksOperandType given, *type = NULL;
    if (!next_is_absent(&call)) {
        given = next_operand_type(&call);
        type = &given;
    }
    if (call.failed) return NULL;
    ANeuralNetworksExecution *object = execution->object;
    return throw_if_failed(
        env,
        is_output
            ? ANeuralNetworksExecution_setOutput(object, index, type, buffer.data, buffer.bytes)
            : ANeuralNetworksExecution_setInput(object, index, type, buffer.data, buffer.bytes));
}

static napi_value set_input(napi_env env, napi_callback_info info) {
    return bind(env, info, false);
}

static napi_value set_output(napi_env env, napi_callback_info info) {
    return bind(env, info, true);
}

static napi_value set_input_shape(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *execution = next_handle(&call, HANDLE_EXECUTION);
    int32_t index = next_int32(&call);
    view sizes = next_view(&call);
    if (call.failed) return NULL;
    return throw_if_failed(env, nnapid_execution_set_input_shape(
                                    execution->object, index, (uint32_t)sizes.count, sizes.data));
}

static napi_value let_output_grow(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *execution = next_handle(&call, HANDLE_EXECUTION);
    int32_t index = next_int32(&call);
    if (call.failed) return NULL;
    return throw_if_failed(env, nnapid_execution_let_output_grow(execution->object, index));
}

/* Gives undefined if the output is in the buffer that was bound. */
static napi_value grown_output(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *execution = next_handle(&call, HANDLE_EXECUTION);
    int32_t index = next_int32(&call);
    if (call.failed) return NULL;
    const void *grown;
    size_t bytes;
    int code = nnapid_execution_get_grown_output(execution->object, index, &grown, &bytes);
    if (code || !grown) return throw_if_failed(env, code);
    void *copy;
    napi_value buffer;
    if (napi_create_arraybuffer(env, bytes, &copy, &buffer) != napi_ok) return NULL;
    memcpy(copy, grown, bytes);
    return buffer;
}

static napi_value configure(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *execution = next_handle(&call, HANDLE_EXECUTION);
    if (call.failed) return NULL;
    ANeuralNetworksExecution *object = execution->object;
    uint64_t timeout = next_milliseconds_as_ns(&call);
    bool limits_loops = !next_is_absent(&call);
    uint64_t loop_timeout = limits_loops ? next_milliseconds_as_ns(&call) : 0;
    bool measures = next_bool(&call);
    bool profiles = next_bool(&call);
    if (call.failed) return NULL;

    int code = timeout ? ANeuralNetworksExecution_setTimeout(object, timeout) : 0;
    if (!code && limits_loops) code = ANeuralNetworksExecution_setLoopTimeout(object, loop_timeout);
    if (!code && measures) code = ANeuralNetworksExecution_setMeasureTiming(object, true);
    if (!code && profiles) code = nnapid_execution_set_profiling(object, true);
    return throw_if_failed(env, code);
}

static int run_compute(job *self) {
    ANeuralNetworksExecution *execution = self->subject->object;
    return self->helper ? ANeuralNetworksExecution_burstCompute(execution, self->helper->object)
                        : ANeuralNetworksExecution_compute(execution);
}

static void interrupt(job *self) {
    nnapid_execution_cancel(self->subject->object);
}

static napi_value compute(napi_env env, napi_callback_info info) {
    static const job_type type = {run_compute, .interrupt = interrupt};
    arguments call = read_arguments(env, info);
    handle *execution = next_handle(&call, HANDLE_EXECUTION);
    handle *burst = next_is_absent(&call) ? NULL : next_handle(&call, HANDLE_BURST);
    napi_value buffers = next_value(&call);
    if (call.failed) return NULL;
    pool_lane *lane = burst ? &burst->computations : &execution->parent->computations;
    return job_start(env, lane, (job){.type = &type, .subject = execution, .helper = burst},
                     buffers);
}

static napi_value cancel(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    const handle *execution = next_handle(&call, HANDLE_EXECUTION);
    if (!call.failed && execution->job) job_cancel(execution->job);
    return NULL;
}

static bool gives_shapes(int code) {
    return code == ANEURALNETWORKS_NO_ERROR || code == ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE;
}

static napi_value output_dimensions(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *execution = next_handle(&call, HANDLE_EXECUTION);
    int32_t index = next_int32(&call);
    if (call.failed) return NULL;
    uint32_t rank = 0;
    int code = ANeuralNetworksExecution_getOutputOperandRank(execution->object, index, &rank);
    if (!gives_shapes(code)) return throw_if_failed(env, code);
    if (rank == 0) return make_numbers(env, NULL, 0);

    uint32_t *dimensions = calloc(rank, sizeof *dimensions);
    if (!dimensions) return throw_out_of_memory(env);
    code =
        ANeuralNetworksExecution_getOutputOperandDimensions(execution->object, index, dimensions);
    napi_value result =
        gives_shapes(code) ? make_numbers(env, dimensions, rank) : throw_if_failed(env, code);
    free(dimensions);
    return result;
}

static napi_value duration(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *execution = next_handle(&call, HANDLE_EXECUTION);
    int32_t kind = next_int32(&call);
    if (call.failed) return NULL;
    uint64_t ns;
    int code = ANeuralNetworksExecution_getDuration(execution->object, kind, &ns);
    if (code) return throw_if_failed(env, code);
    return ns == UINT64_MAX ? NULL : make_number(env, (double)ns / 1e6);
}

static napi_value profile(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *execution = next_handle(&call, HANDLE_EXECUTION);
    if (call.failed) return NULL;
    char *json = NULL;
    int code = nnapid_execution_get_profile(execution->object, &json);
    return take_json(env, code, json);
}

const exported_function execution_functions[] = {
    {"createExecution", create},
    {"setInput", set_input},
    {"setInputShape", set_input_shape},
    {"setOutput", set_output},
    {"letOutputGrow", let_output_grow},
    {"grownOutput", grown_output},
    {"configureExecution", configure},
    {"compute", compute},
    {"cancel", cancel},
    {"outputDimensions", output_dimensions},
    {"duration", duration},
    {"profile", profile},
    {0},
};
