/* A memory object: plain bytes from a descriptor, or one tensor made for its roles.
 *
 * Many threads may read one at once. Whoever writes to it must be its only user. */
#pragma once

#include "bindings/c/memory_description.h"

struct ANeuralNetworksMemory {
    nn_keeper keeper;
    nn_region *region;
    bool readable;
    /* The rest is for memory made from roles. */
    ANeuralNetworksMemoryDesc *description;
    bool initialized;
    nn_shape shape; /* Of the tensor that it holds, when initialized. */
};

/* Both fail with the thread's last error. */

/* For memory made from a descriptor: whether it has these bytes and allows their use. */
int nn_memory_check_span(const ANeuralNetworksMemory *memory, size_t offset, size_t length,
                         bool writing);
/* For memory made from roles: makes room for a tensor of `shape`. The contents may be lost. */
int nn_memory_reserve(ANeuralNetworksMemory *memory, const nn_shape *shape);

static inline size_t nn_bytes_with_shape(const nn_tensor *declared, const nn_shape *shape) {
    return nn_tensor_bytes(&(nn_tensor){.type = declared->type, .shape = *shape});
}
