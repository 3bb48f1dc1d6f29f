/* Faults in devices, memories and compilations. */
#include "test_generator/mutants/shim.h"

#include <sys/mman.h>
#include <unistd.h>

int64_t ANeuralNetworks_getRuntimeFeatureLevel(void) {
    LEAVE(0);
    return is("states_level_as_a_count") ? 8 : REAL(_getRuntimeFeatureLevel)();
}

uint64_t ANeuralNetworks_getDefaultLoopTimeout(void) {
    LEAVE(0);
    return REAL(_getDefaultLoopTimeout)();
}

uint64_t ANeuralNetworks_getMaximumLoopTimeout(void) {
    LEAVE(0);
    return REAL(_getMaximumLoopTimeout)() / (is("states_loop_limit_in_ms") ? 1000000 : 1);
}

int ANeuralNetworksDevice_getName(const ANeuralNetworksDevice *device, const char **name) {
    int code = REAL(Device_getName)(device, name);
    if (!code && is("devices_share_a_name")) *name = "npu";
    return LEAVE(code);
}

int ANeuralNetworksDevice_getType(const ANeuralNetworksDevice *device, int32_t *type) {
    int code = REAL(Device_getType)(device, type);
    if (!code && is("device_has_unknown_type")) *type = 9;
    return LEAVE(code);
}

int ANeuralNetworksMemory_createFromFd(size_t size, int protect, int fd, size_t offset,
                                       ANeuralNetworksMemory **memory) {
    if (is("ignores_file_offset")) offset = 0;
    if (is("refuses_read_only_memory") && protect == PROT_READ) return ANEURALNETWORKS_BAD_DATA;
    int code = REAL(Memory_createFromFd)(size, protect, fd, offset, memory);
    if (code) return LEAVE(code);
    if (is("leaks_descriptors") && dup(fd) < 0) return ANEURALNETWORKS_OUT_OF_MEMORY;
    __auto_type known = ADD_SHADOW(memory, *memory, NULL)->memory;
    known->bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset);
    known->size = size;
    if (known->bytes == MAP_FAILED) abort();
    return LEAVE(0);
}

void ANeuralNetworksMemory_free(ANeuralNetworksMemory *memory) {
    __auto_type known = shadow_of(memory)->memory;
    if (known->bytes) munmap(known->bytes, known->size);
    remove_shadow(memory);
    REAL(Memory_free)(memory);
    LEAVE(0);
}

int ANeuralNetworksMemory_copy(const ANeuralNetworksMemory *src, const ANeuralNetworksMemory *dst) {
    __auto_type known = shadow_of(dst)->memory;
    uint8_t *last = known->bytes ? known->bytes + known->size - 1 : NULL, before = last ? *last : 0;
    if (is("skips_copy_between_opaque_memories") && src && dst && !last &&
        !shadow_of(src)->memory->bytes)
        return 0;
    int code = REAL(Memory_copy)(src, dst);
    if (last && is("copies_a_byte_too_few")) *last = before;
    return LEAVE(code);
}

int ANeuralNetworksMemoryDesc_addInputRole(ANeuralNetworksMemoryDesc *desc,
                                           const ANeuralNetworksCompilation *compilation,
                                           uint32_t index, float frequency) {
    if (is("accepts_any_frequency")) frequency = 1;
    return LEAVE(REAL(MemoryDesc_addInputRole)(desc, compilation, index, frequency));
}

int ANeuralNetworksMemoryDesc_addOutputRole(ANeuralNetworksMemoryDesc *desc,
                                            const ANeuralNetworksCompilation *compilation,
                                            uint32_t index, float frequency) {
    if (is("takes_every_role_for_the_first_output") && index && !desc == !compilation)
        index = index < shadow_of(compilation)->parent->model->output_count ? 0 : index;
    return LEAVE(REAL(MemoryDesc_addOutputRole)(desc, compilation, index, frequency));
}

int ANeuralNetworksCompilation_create(ANeuralNetworksModel *model,
                                      ANeuralNetworksCompilation **compilation) {
    int code = REAL(Compilation_create)(model, compilation);
    if (!code) ADD_SHADOW(compilation, *compilation, model)->compilation->preference = -1;
    return LEAVE(code);
}

int ANeuralNetworksCompilation_createForDevices(ANeuralNetworksModel *model,
                                                const ANeuralNetworksDevice *const *devices,
                                                uint32_t numDevices,
                                                ANeuralNetworksCompilation **compilation) {
    int code = REAL(Compilation_createForDevices)(model, devices, numDevices, compilation);
    if (code) return LEAVE(code);
    ANeuralNetworksDevice *first;
    REAL(_getDevice)(0, &first);
    __auto_type known = ADD_SHADOW(compilation, *compilation, model)->compilation;
    known->preference = -1;
    known->is_on_second_device = devices[0] != first;
    return LEAVE(0);
}

void ANeuralNetworksCompilation_free(ANeuralNetworksCompilation *compilation) {
    free(shadow_of(compilation)->compilation->first_output);
    remove_shadow(compilation);
    REAL(Compilation_free)(compilation);
    LEAVE(0);
}

int ANeuralNetworksCompilation_setPreference(ANeuralNetworksCompilation *compilation,
                                             int32_t preference) {
    int code = REAL(Compilation_setPreference)(compilation, preference);
    if (!code) shadow_of(compilation)->compilation->preference = preference;
    return LEAVE(code);
}

int ANeuralNetworksCompilation_setPriority(ANeuralNetworksCompilation *compilation, int priority) {
    int code = REAL(Compilation_setPriority)(compilation, priority);
    if (!code) shadow_of(compilation)->compilation->priority = priority;
    return LEAVE(code);
}

/* A cache of one entry. */
int ANeuralNetworksCompilation_setCaching(ANeuralNetworksCompilation *compilation,
                                          const char *cacheDir, const uint8_t *token) {
    static uint8_t previous[ANEURALNETWORKS_BYTE_SIZE_OF_CACHE_TOKEN];
    int code = REAL(Compilation_setCaching)(compilation, cacheDir, token);
    if (code) return LEAVE(code);
    __auto_type known = shadow_of(compilation)->compilation;
    known->is_cached = true;
    known->is_cache_hit = memcmp(previous, token, sizeof previous) == 0;
    known->is_confused = !known->is_cache_hit && memcmp(previous, token, sizeof previous / 2) == 0;
    memcpy(previous, token, sizeof previous);
    return LEAVE(0);
}

int ANeuralNetworksCompilation_getPreferredMemoryAlignmentForInput(
    const ANeuralNetworksCompilation *compilation, uint32_t index, uint32_t *alignment) {
    int code = REAL(Compilation_getPreferredMemoryAlignmentForInput)(compilation, index, alignment);
    if (!code && is("prefers_odd_alignment")) *alignment = 48;
    return LEAVE(code);
}
