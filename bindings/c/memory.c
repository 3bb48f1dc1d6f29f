#include "bindings/c/memory.h"

#include <nnapid.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "bindings/c/last_error.h"
#include "bindings/c/region.h"

static void destroy(nn_keeper *keeper) {
    ANeuralNetworksMemory *memory = (ANeuralNetworksMemory *)keeper;
    nn_keeper_release(&memory->region->keeper);
    ANeuralNetworksMemoryDesc_free(memory->description);
    free(memory);
}

/* Takes over the reference to `region`. */
static int wrap(nn_region *region, bool readable, ANeuralNetworksMemory **memory) {
    *memory = malloc(sizeof **memory);
    if (!*memory) {
        nn_keeper_release(&region->keeper);
        return nn_out_of_memory(nn_last_error());
    }
    **memory =
        (ANeuralNetworksMemory){.keeper = {1, destroy}, .region = region, .readable = readable};
    return 0;
}

int nn_memory_check_span(const ANeuralNetworksMemory *memory, size_t offset, size_t length,
                         bool writing) {
    size_t size = memory->region->size;
    if (offset > size || length > size - offset)
        return NN_REFUSE(BAD_DATA, "%zu bytes at offset %zu do not fit a memory of %zu bytes",
                         length, offset, size);
    if (writing ? !memory->region->writable : !memory->readable)
        return NN_REFUSE(BAD_DATA, "the memory was made without %s",
                         writing ? "PROT_WRITE" : "PROT_READ");
    return nn_region_check_file(memory->region, nn_last_error());
}

int nn_memory_reserve(ANeuralNetworksMemory *memory, const nn_shape *shape) {
    size_t bytes = nn_bytes_with_shape(&memory->description->declared, shape);
    if (bytes <= memory->region->size && !memory->region->forsaken) return 0;
    if (bytes > NN_MAX_TENSOR_BYTES)
        return NN_REFUSE(BAD_DATA, "a tensor of %s is larger than the limit of %zu bytes",
                         nn_shape_text(shape).text, NN_MAX_TENSOR_BYTES);
    nn_region *larger;
    NN_TRY(nn_region_allocate(bytes, &larger, nn_last_error()));
    nn_keeper_release(&memory->region->keeper);
    memory->region = larger;
    return 0;
}

int ANeuralNetworksMemory_createFromFd(size_t size, int protect, int fd, size_t offset,
                                       ANeuralNetworksMemory **memory) {
    NN_NOT_NULL(memory);
    *memory = NULL;
    if (protect & ~(PROT_READ | PROT_WRITE))
        return NN_REFUSE(BAD_DATA, "the protection %#x has flags besides PROT_READ and PROT_WRITE",
                         protect);
    nn_region *region;
    NN_TRY(nn_region_map(fd, offset, size, protect & PROT_WRITE, &region, nn_last_error()));
    return wrap(region, protect != PROT_NONE, memory);
}

int nnapid_memory_allocate(size_t size, ANeuralNetworksMemory **memory, void **data) {
    NN_NOT_NULL(memory);
    *memory = NULL;
    NN_NOT_NULL(data);
    nn_region *region;
    NN_TRY(nn_region_allocate(size, &region, nn_last_error()));
    *data = region->data;
    return wrap(region, true, memory);
}

int ANeuralNetworksMemory_createFromAHardwareBuffer(const AHardwareBuffer *ahwb,
                                                    ANeuralNetworksMemory **memory) {
    NN_NOT_NULL(memory);
    *memory = NULL;
    NN_NOT_NULL(ahwb);
    return NN_REFUSE(UNMAPPABLE,
                     "Linux has no AHardwareBuffer: use ANeuralNetworksMemory_createFromFd");
}

int ANeuralNetworksMemory_createFromDesc(const ANeuralNetworksMemoryDesc *desc,
                                         ANeuralNetworksMemory **memory) {
    NN_NOT_NULL(memory);
    *memory = NULL;
    NN_NOT_NULL(desc);
    if (!desc->finished) return NN_REFUSE(BAD_STATE, "the memory description is not finished");
    nn_region *region;
    size_t bytes = nn_shape_is_known(&desc->declared.shape) ? nn_tensor_bytes(&desc->declared) : 0;
    NN_TRY(nn_region_allocate(bytes, &region, nn_last_error()));
    NN_TRY(wrap(region, true, memory));
    (*memory)->description = (ANeuralNetworksMemoryDesc *)desc;
    nn_keeper_retain(&(*memory)->description->keeper);
    return 0;
}

void ANeuralNetworksMemory_free(ANeuralNetworksMemory *memory) {
    if (memory) nn_keeper_release(&memory->keeper);
}

/* Gives the destination, made from roles, the shape that the copy will leave in it. */
static int take_shape(ANeuralNetworksMemory *destination, const ANeuralNetworksMemory *source) {
    const nn_tensor *declared = &destination->description->declared;
    if (!source->description) {
        nn_shape shape = declared->shape;
        nn_merge_shapes(&shape, &destination->description->usual);
        if (!nn_shape_is_known(&shape))
            return NN_REFUSE(BAD_DATA, "the destination's dimensions %s are not all known",
                             nn_shape_text(&declared->shape).text);
        destination->shape = shape;
        return nn_memory_reserve(destination, &destination->shape);
    }
    if (!nn_same_element_type(&source->description->declared, declared) ||
        !nn_same_channels(&source->description->declared, declared))
        return NN_REFUSE(BAD_DATA, "the two memories differ in type or quantization");
    if (!nn_shape_satisfies(&source->shape, &declared->shape))
        return NN_REFUSE(BAD_DATA, "the source is %s, but the destination must be %s",
                         nn_shape_text(&source->shape).text, nn_shape_text(&declared->shape).text);
    destination->shape = source->shape;
    return nn_memory_reserve(destination, &destination->shape);
}

static size_t logical_size(const ANeuralNetworksMemory *memory) {
    if (!memory->description) return memory->region->size;
    return nn_bytes_with_shape(&memory->description->declared, &memory->shape);
}

static int copy(const ANeuralNetworksMemory *source, ANeuralNetworksMemory *destination) {
    if (source->description && !source->initialized)
        return NN_REFUSE(BAD_DATA, "the source memory has not been written yet");
    if (source == destination) return 0;
    if (destination->description) NN_TRY(take_shape(destination, source));
    size_t size = logical_size(source);
    if (size != logical_size(destination))
        return NN_REFUSE(BAD_DATA, "the source has %zu bytes, but the destination has %zu", size,
                         logical_size(destination));
    NN_TRY(nn_memory_check_span(source, 0, size, false));
    NN_TRY(nn_memory_check_span(destination, 0, size, true));
    memcpy(destination->region->data, source->region->data, size);
    return 0;
}

int ANeuralNetworksMemory_copy(const ANeuralNetworksMemory *src, const ANeuralNetworksMemory *dst) {
    NN_NOT_NULL(src);
    NN_NOT_NULL(dst);
    ANeuralNetworksMemory *destination = (ANeuralNetworksMemory *)dst;
    int result = copy(src, destination);
    if (destination->description) destination->initialized = result == 0;
    return result;
}
