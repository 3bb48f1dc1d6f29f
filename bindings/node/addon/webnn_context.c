/* What lies behind an MLContext: its daemon, its tensors, and a lane that is its timeline. */
#include <stdlib.h>
#include <string.h>

#include "bindings/node/addon/functions.h"
#include "bindings/node/addon/tensor_heap.h"

/* It holds a descriptor, so the collector must not let many pile up. */
enum { CONTEXT_WEIGHT = 1 << 20 };

typedef struct context {
    nnapid_connection *connection;
    tensor_heap *heap;
} context;

static void free_connection(void *connection) {
    nnapid_connection_free(connection);
}

static void free_context(void *owner) {
    context *self = owner;
    nnapid_connection_free(self->connection);
    tensor_heap_release(self->heap);
    free(self);
}

static int run_open(job *self) {
    return nnapid_connection_open((nnapid_connection **)&self->product);
}

static napi_value resolve_open(napi_env env, job *self) {
    context *object = malloc(sizeof *object);
    if (object) *object = (context){self->product, tensor_heap_create()};
    if (!object || !object->heap) {
        free(object);
        return NULL;
    }
    self->product = NULL;
    handle *opened = handle_create(env, HANDLE_WEBNN_CONTEXT, object, free_context, NULL);
    if (!opened) return NULL;
    pool_lane_init(&opened->computations, 1);
    handle_add_weight(env, opened, CONTEXT_WEIGHT);
    return handle_wrap(env, opened);
}

static napi_value open_context(napi_env env, napi_callback_info info) {
    (void)info;
    static const job_type type = {run_open, resolve_open, free_connection};
    return job_start(env, &environment_of(env)->requests, (job){.type = &type}, NULL);
}

static napi_value check_daemon(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    const handle *opened = next_handle(&call, HANDLE_WEBNN_CONTEXT);
    if (call.failed) return NULL;
    nnapid_connection *connection = ((context *)opened->object)->connection;
    int code = nnapid_connection_check(connection);
    if (code) return throw_if_failed(env, code);
    napi_value has_daemon = NULL;
    napi_get_boolean(env, connection != NULL, &has_daemon);
    return has_daemon;
}

static void free_tensor(void *span) {
    tensor_span_free(span);
}

static napi_value create_tensor(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    const handle *opened = next_handle(&call, HANDLE_WEBNN_CONTEXT);
    size_t size = next_uint32(&call);
    if (call.failed) return NULL;
    tensor_span *span = tensor_heap_allocate(((context *)opened->object)->heap, size);
    handle *tensor = span ? handle_create(env, HANDLE_WEBNN_TENSOR, span, free_tensor, NULL) : NULL;
    if (!tensor) return throw_error(env, ANEURALNETWORKS_OUT_OF_MEMORY, "out of memory or files");
    handle_add_weight(env, tensor, size);
    return handle_wrap(env, tensor);
}

static napi_value bind(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *execution = next_handle(&call, HANDLE_EXECUTION);
    bool is_output = next_bool(&call);
    int32_t index = next_int32(&call);
    handle *tensor = next_handle(&call, HANDLE_WEBNN_TENSOR);
    if (call.failed) return NULL;
    if (!handle_keep_handle(execution, tensor)) return throw_out_of_memory(env);
    const tensor_span *span = tensor->object;
    int code = (is_output ? ANeuralNetworksExecution_setOutputFromMemory
                          : ANeuralNetworksExecution_setInputFromMemory)(
        execution->object, index, NULL, span->memory, span->offset, span->size);
    return throw_if_failed(env, code);
}

/* The next two arguments: a tensor, and as many bytes as it has. */
static handle *next_tensor_and_bytes(arguments *call, view *bytes) {
    handle *tensor = next_handle(call, HANDLE_WEBNN_TENSOR);
    *bytes = next_view(call);
    if (call->failed) return NULL;
    if (bytes->bytes == ((tensor_span *)tensor->object)->size) return tensor;
    throw_error(call->env, ANEURALNETWORKS_BAD_DATA, "the buffer is not of the tensor's size");
    return NULL;
}

static napi_value write_now(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    view bytes;
    const handle *tensor = next_tensor_and_bytes(&call, &bytes);
    if (tensor) memcpy(((tensor_span *)tensor->object)->data, bytes.data, bytes.bytes);
    return NULL;
}

/* The job holds the context, and so the lane. */
static napi_value enqueue(napi_env env, handle *opened, job plan, napi_value pinned) {
    plan.helper = opened;
    return job_start(env, &opened->computations, plan, pinned);
}

static int run_write(job *self) {
    const tensor_span *span = self->subject->object;
    memcpy(span->data, self->request, span->size);
    return 0;
}

static napi_value write_in_turn(napi_env env, napi_callback_info info) {
    static const job_type type = {run_write};
    arguments call = read_arguments(env, info);
    handle *opened = next_handle(&call, HANDLE_WEBNN_CONTEXT);
    view bytes;
    handle *tensor = next_tensor_and_bytes(&call, &bytes);
    if (!tensor) return NULL;
    void *copy = malloc(bytes.bytes);
    if (!copy) return throw_out_of_memory(env);
    memcpy(copy, bytes.data, bytes.bytes);
    return enqueue(env, opened, (job){.type = &type, .subject = tensor, .request = copy}, NULL);
}

static int run_read(job *self) {
    const tensor_span *span = self->subject->object;
    memcpy(*(void **)self->request, span->data, span->size);
    return 0;
}

static napi_value read_in_turn(napi_env env, napi_callback_info info) {
    static const job_type type = {run_read};
    arguments call = read_arguments(env, info);
    handle *opened = next_handle(&call, HANDLE_WEBNN_CONTEXT);
    view bytes;
    handle *tensor = next_tensor_and_bytes(&call, &bytes);
    if (!tensor) return NULL;
    void **destination = malloc(sizeof *destination);
    if (!destination) return throw_out_of_memory(env);
    *destination = bytes.data;
    return enqueue(env, opened, (job){.type = &type, .subject = tensor, .request = destination},
                   call.values[call.next - 1]);
}

static int run_compute(job *self) {
    return ANeuralNetworksExecution_compute(self->subject->object);
}

static void interrupt(job *self) {
    nnapid_execution_cancel(self->subject->object);
}

static napi_value compute_in_turn(napi_env env, napi_callback_info info) {
    static const job_type type = {run_compute, .interrupt = interrupt};
    arguments call = read_arguments(env, info);
    handle *opened = next_handle(&call, HANDLE_WEBNN_CONTEXT);
    handle *execution = next_handle(&call, HANDLE_EXECUTION);
    if (call.failed) return NULL;
    return enqueue(env, opened, (job){.type = &type, .subject = execution}, NULL);
}

const exported_function webnn_context_functions[] = {
    {"webnnOpenContext", open_context},
    {"webnnCheckDaemon", check_daemon},
    {"webnnCreateTensor", create_tensor},
    {"webnnBind", bind},
    {"webnnWriteNow", write_now},
    {"webnnWrite", write_in_turn},
    {"webnnRead", read_in_turn},
    {"webnnCompute", compute_in_turn},
    {0},
};
