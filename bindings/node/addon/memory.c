/* ANeuralNetworksMemory that a daemon can map, so that an input copied there is not copied again.
 * JavaScript never sees its bytes. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bindings/node/addon/functions.h"

/* Each holds a descriptor, so the collector must not let many pile up. */
enum { MEMORY_WEIGHT = 1 << 20 };

typedef struct shared_memory {
    ANeuralNetworksMemory *memory;
    void *data;
    size_t size;
} shared_memory;

static void free_shared(void *owner) {
    shared_memory *self = owner;
    ANeuralNetworksMemory_free(self->memory);
    if (self->data != MAP_FAILED) munmap(self->data, self->size);
    free(self);
}

/* NULL on failure. */
static shared_memory *create_shared(size_t size) {
    shared_memory *self = malloc(sizeof *self);
    if (!self) return NULL;
    *self = (shared_memory){NULL, MAP_FAILED, size};
    const int protection = PROT_READ | PROT_WRITE;
    int descriptor = memfd_create("nnapid-input", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (descriptor >= 0) {
        if (!ftruncate(descriptor, (off_t)size) && !fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK))
            self->data = mmap(NULL, size, protection, MAP_SHARED, descriptor, 0);
        if (self->data != MAP_FAILED)
            ANeuralNetworksMemory_createFromFd(size, protection, descriptor, 0, &self->memory);
        close(descriptor);
    }
    if (self->memory) return self;
    free_shared(self);
    return NULL;
}

/* Gives undefined if the system has none to give. */
static napi_value create(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    size_t size = next_uint32(&call);
    shared_memory *shared = call.failed ? NULL : create_shared(size);
    handle *memory = shared ? handle_create(env, HANDLE_MEMORY, shared, free_shared, NULL) : NULL;
    if (memory) handle_add_weight(env, memory, MEMORY_WEIGHT + size);
    return handle_wrap(env, memory);
}

static napi_value fill(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *memory = next_handle(&call, HANDLE_MEMORY);
    view bytes = next_view(&call);
    if (call.failed) return NULL;
    shared_memory *shared = memory->owner;
    if (bytes.bytes != shared->size)
        return throw_error(env, ANEURALNETWORKS_BAD_DATA, "an input's buffer has changed size");
    memcpy(shared->data, bytes.data, shared->size);
    return NULL;
}

static napi_value set_input(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *execution = next_handle(&call, HANDLE_EXECUTION);
    int32_t index = next_int32(&call);
    handle *memory = next_handle(&call, HANDLE_MEMORY);
    if (call.failed) return NULL;
    if (!handle_keep_handle(execution, memory)) return throw_out_of_memory(env);
    const shared_memory *shared = memory->owner;
    return throw_if_failed(
        env, ANeuralNetworksExecution_setInputFromMemory(execution->object, index, NULL,
                                                         shared->memory, 0, shared->size));
}

const exported_function memory_functions[] = {
    {"createMemory", create},
    {"fillMemory", fill},
    {"setInputFromMemory", set_input},
    {0},
};
