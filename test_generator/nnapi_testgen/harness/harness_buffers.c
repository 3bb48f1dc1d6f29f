#include "harness_buffers.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { GUARD_SIZE = 64, GUARD_BYTE = 0xA5 };

typedef struct Mapping {
    void *start;
    size_t size;
} Mapping;

static void unmap(void *mapping) {
    munmap(((Mapping *)mapping)->start, ((Mapping *)mapping)->size);
}

Pool new_pool(size_t size, int protection) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    Mapping *mapping = borrow(1, sizeof *mapping);
    *mapping = (Mapping){MAP_FAILED, size};
    int file = memfd_create("nnapi-tests", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file >= 0 && ftruncate(file, (off_t)(page + size)) == 0 &&
        fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK) == 0)
        mapping->start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, (off_t)page);
    if (mapping->start == MAP_FAILED) fail("cannot make shared memory: %s", strerror(errno));
    defer(unmap, mapping);
    Pool pool = {mapping->start};
    int code = ANeuralNetworksMemory_createFromFd(size, protection, file, page, &pool.memory);
    close(file); /* The library must have made a descriptor of its own. */
    expect_code(CODE(NO_ERROR), "ANeuralNetworksMemory_createFromFd", NULL, code);
    OWN(Memory, pool.memory);
    return pool;
}

static Buffer plan_buffer(Values values, size_t least_length) {
    return (Buffer){values, values.bytes ? values.bytes : least_length,
                    values.count ? values.bytes / values.count : 1};
}

Buffers plan_buffers(const TestCase *test) {
    const Graph *graph = test->graphs.items;
    Buffers buffers = {test, .input_count = graph->inputs.count,
                       .output_count = graph->outputs.count};
    buffers.inputs = borrow((size_t)buffers.input_count + buffers.output_count, sizeof(Buffer));
    buffers.outputs = buffers.inputs + buffers.input_count;
    for (uint32_t i = 0; i < buffers.input_count; i++)
        buffers.inputs[i] = plan_buffer(values_at(&test->inputs, i), 0);
    /* A zero-sized output gets one byte, because no room would mean that it is not wanted. */
    for (uint32_t i = 0; i < buffers.output_count; i++)
        buffers.outputs[i] = plan_buffer(values_at(&test->expected, i), 1);
    return buffers;
}

/* An odd multiple of its alignment, so that a buffer is aligned no better than it has to be. */
static size_t next_offset(size_t end, size_t alignment) {
    return ((end + GUARD_SIZE + alignment - 1) / alignment | 1) * alignment;
}

void place_buffers(Buffers *buffers, Placement placement) {
    Buffer *last = buffers->outputs + buffers->output_count;
    size_t end = 0;
    for (Buffer *buffer = buffers->inputs; buffer < last; buffer++) {
        buffer->offset = next_offset(end, placement == ODD_OFFSETS ? 1 : buffer->alignment);
        end = buffer->offset + buffer->length;
    }
    size_t size = end + GUARD_SIZE;
    Pool pool =
        placement == OWN_MEMORY ? (Pool){borrow(size, 1)} : new_pool(size, PROT_READ | PROT_WRITE);
    memset(pool.bytes, GUARD_BYTE, size);
    buffers->memory = pool.memory;
    for (Buffer *buffer = buffers->inputs; buffer < last; buffer++)
        buffer->bytes = pool.bytes + buffer->offset;
    fill_buffers(buffers, REAL_INPUTS);
}

Buffers new_buffers(const TestCase *test, Placement placement) {
    Buffers buffers = plan_buffers(test);
    place_buffers(&buffers, placement);
    return buffers;
}

void fill_buffers(const Buffers *buffers, Feed feed) {
    const Graph *graph = buffers->test->graphs.items;
    for (uint32_t i = 0; i < buffers->input_count; i++) {
        const Buffer *input = &buffers->inputs[i];
        const uint8_t *real = input->values.data;
        size_t bytes = input->values.bytes;
        if (!bytes) continue;
        bool varies = feed == DECOY_INPUTS && graph->operands.items[graph->inputs.items[i]].mayVary;
        size_t turn = varies ? bytes / input->values.count : 0; /* By one element. */
        memcpy(input->bytes, real + turn, bytes - turn);
        memcpy(input->bytes + bytes - turn, real, turn);
    }
    for (uint32_t i = 0; i < buffers->output_count; i++) {
        const Buffer *output = &buffers->outputs[i];
        if (output->length >= output->values.bytes)
            fill_with_wrong_values(output->bytes, output->values);
    }
}

static bool is_guard(const uint8_t *bytes) {
    return bytes[0] == GUARD_BYTE && memcmp(bytes, bytes + 1, GUARD_SIZE - 1) == 0;
}

static void check_guards(const Buffer *buffer, const char *kind, uint32_t index) {
    if (!is_guard(buffer->bytes + buffer->length))
        fail("%s %u was written past the end of its buffer", kind, index);
    if (!is_guard(buffer->bytes - GUARD_SIZE))
        fail("%s %u was written before the start of its buffer", kind, index);
}

void check_bounds(const Buffers *buffers) {
    for (uint32_t i = 0; i < buffers->output_count; i++)
        check_guards(&buffers->outputs[i], "output", i);
    for (uint32_t i = 0; i < buffers->input_count; i++) {
        const Buffer *input = &buffers->inputs[i];
        check_guards(input, "input", i);
        if (input->length && memcmp(input->bytes, input->values.data, input->values.bytes) != 0)
            fail("input %u was overwritten", i);
    }
}
