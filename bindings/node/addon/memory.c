/* Memory for the copy of an input, which goes back to the system as soon as it is released. If it
 * is shared, a daemon can map it, and the input is not copied again. JavaScript never sees it. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bindings/node/addon/functions.h"

/* A shared one holds a descriptor, so the collector must not let many pile up. */
enum { MEMORY_WEIGHT = 1 << 20 };

typedef struct mapping {
    ANeuralNetworksMemory *memory; /* NULL unless it is shared. */
    void *data;
    size_t size;
} mapping;

static void free_mapping(void *owner) {
    mapping *self = owner;
    ANeuralNetworksMemory_free(self->memory);
    if (self->data != MAP_FAILED) munmap(self->data, self->size);
    free(self);
}

enum { PROTECTION = PROT_READ | PROT_WRITE };

static bool map_shared(mapping *self) {
    int descriptor = memfd_create("nnapid-input", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (descriptor < 0) return false;
    if (!ftruncate(descriptor, (off_t)self->size) && !fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK))
        self->data = mmap(NULL, self->size, PROTECTION, MAP_SHARED, descriptor, 0);
    if (self->data != MAP_FAILED)
        ANeuralNetworksMemory_createFromFd(self->size, PROTECTION, descriptor, 0, &self->memory);
    close(descriptor);
    return self->memory;
}

static bool map_private(mapping *self) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
    self->data = mmap(NULL, self->size, PROTECTION, flags, -1, 0);
    return self->data != MAP_FAILED;
}

/* Gives undefined if the system has none to give. */
static napi_value create(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    size_t size = next_uint32(&call);
    bool is_shared = next_bool(&call);
    mapping *self = call.failed ? NULL : malloc(sizeof *self);
    if (!self) return NULL;
    *self = (mapping){NULL, MAP_FAILED, size};
    if (!(is_shared ? map_shared(self) : map_private(self))) {
        free_mapping(self);
        return NULL;
    }
    handle *memory = handle_create(env, HANDLE_MEMORY, self, free_mapping, NULL);
    if (memory) handle_add_weight(env, memory, size + (is_shared ? MEMORY_WEIGHT : 0));
    return handle_wrap(env, memory);
}

static napi_value fill(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *memory = next_handle(&call, HANDLE_MEMORY);
    view bytes = next_view(&call);
    if (call.failed) return NULL;
    mapping *copy = memory->owner;
    if (bytes.bytes != copy->size)
        return throw_error(env, ANEURALNETWORKS_BAD_DATA, "an input's buffer has changed size");
    memcpy(copy->data, bytes.data, copy->size);
    return NULL;
}

static napi_value set_input(napi_env env, napi_callback_info info) {
    arguments call = read_arguments(env, info);
    handle *execution = next_handle(&call, HANDLE_EXECUTION);
    int32_t index = next_int32(&call);
    handle *memory = next_handle(&call, HANDLE_MEMORY);
    if (call.failed) return NULL;
    if (!handle_keep_handle(execution, memory)) return throw_out_of_memory(env);
    const mapping *copy = memory->owner;
    ANeuralNetworksExecution *object = execution->object;
    return throw_if_failed(env, copy->memory ? ANeuralNetworksExecution_setInputFromMemory(
                                                   object, index, NULL, copy->memory, 0, copy->size)
                                             : ANeuralNetworksExecution_setInput(
                                                   object, index, NULL, copy->data, copy->size));
}

const exported_function memory_functions[] = {
    {"createMemory", create},
    {"fillMemory", fill},
    {"setInputFromMemory", set_input},
    {0},
};
