/* The ways that differ in where tensors lie. */
#include "harness_run.h"

#include <sys/mman.h>

enum { MOST_PREFERRED_BYTES = 1 << 24 };

void run_in_shared_memory(const TestCase *test) {
    Trial trial = compiled_trial(test, AS_WRITTEN);
    run_once(trial, new_buffers(test, ODD_OFFSETS));
}

static bool has_constant_tensor(const TestCase *test) {
    FOR_EACH (graph, test->graphs)
        FOR_EACH (operand, graph->operands)
            if (operand->length && is_tensor(operand->type)) return true;
    return false;
}

void run_with_shared_constants(const TestCase *test) {
    if (!has_constant_tensor(test)) inapplicable();
    Trial trial = compiled_trial(test, SHARED_CONSTANTS);
    run_once(trial, new_buffers(test, OWN_MEMORY));
}

static void pad(Buffer *buffer, uint32_t alignment, uint32_t padding) {
    if (__builtin_popcount(alignment) != 1 || __builtin_popcount(padding) != 1)
        fail("the preferred alignment %u and padding %u must be powers of two", alignment, padding);
    if (alignment > MOST_PREFERRED_BYTES || padding > MOST_PREFERRED_BYTES)
        skip("the preferred alignment or padding is over 16 MiB");
    if (alignment > buffer->alignment) buffer->alignment = alignment;
    if (buffer->length) buffer->length = (buffer->length / padding + 1) * padding;
}

void run_with_padding(const TestCase *test) {
    Trial trial = compiled_trial(test, AS_WRITTEN);
    Buffers buffers = plan_buffers(test);
    for (uint32_t i = 0; i < buffers.input_count; i++) {
        uint32_t alignment = 0, padding = 0;
        MUST(Compilation_getPreferredMemoryAlignmentForInput, trial.compilation, i, &alignment);
        MUST(Compilation_getPreferredMemoryPaddingForInput, trial.compilation, i, &padding);
        /* Only its length tells the size of an input of unknown rank. */
        if (input_operand(test, i)->dimensions.count) pad(&buffers.inputs[i], alignment, padding);
    }
    for (uint32_t i = 0; i < buffers.output_count; i++) {
        uint32_t alignment = 0, padding = 0;
        MUST(Compilation_getPreferredMemoryAlignmentForOutput, trial.compilation, i, &alignment);
        MUST(Compilation_getPreferredMemoryPaddingForOutput, trial.compilation, i, &padding);
        pad(&buffers.outputs[i], alignment, padding);
    }
    place_buffers(&buffers, strlen(test->name) % 2 ? SHARED_MEMORY : OWN_MEMORY);
    ANeuralNetworksExecution *execution = new_execution(trial);
    MUST(Execution_enableInputAndOutputPadding, execution, true);
    bind_buffers(trial, execution, buffers);
    compute(execution);
    judge(execution, buffers);
}

ANeuralNetworksMemory *new_opaque_memory(Trial trial, bool is_output, uint32_t index) {
    ANeuralNetworksMemoryDesc *description = NULL;
    ANeuralNetworksMemory *memory = NULL;
    size_t mark = mark_deferred();
    MUST(MemoryDesc_create, &description);
    OWN(MemoryDesc, description);
    if (is_output)
        MUST(MemoryDesc_addOutputRole, description, trial.compilation, index, 1);
    else
        MUST(MemoryDesc_addInputRole, description, trial.compilation, index, 1);
    MUST(MemoryDesc_finish, description);
    MUST(Memory_createFromDesc, description, &memory);
    release_since(mark); /* A memory outlives its description. */
    OWN(Memory, memory);
    return memory;
}

static bool may_be_opaque(const Operand *operand, const Buffer *buffer) {
    return operand->dimensions.count && has_fixed_shape(operand) && buffer->values.bytes;
}

static void copy_in(const Buffer *buffer) {
    size_t mark = mark_deferred();
    Pool pool = new_pool(buffer->length, PROT_READ | PROT_WRITE);
    memcpy(pool.bytes, buffer->bytes, buffer->length);
    MUST(Memory_copy, pool.memory, buffer->opaque);
    memset(pool.bytes, 0xFF, buffer->length);
    release_since(mark);
}

static void copy_out(const Buffer *buffer) {
    Pool pool = new_pool(buffer->length, PROT_READ | PROT_WRITE);
    memcpy(pool.bytes, buffer->bytes, buffer->length);
    MUST(Memory_copy, buffer->opaque, pool.memory);
    memcpy(buffer->bytes, pool.bytes, buffer->length);
}

/* Of the inputs, the first and the last: each memory is costly, and a recurrent cell has dozens. */
void run_in_memory_domains(const TestCase *test) {
    if (!has_fixed_outputs(test)) inapplicable();
    Trial trial = compiled_trial(test, AS_WRITTEN);
    Buffers buffers = new_buffers(test, OWN_MEMORY);
    for (uint32_t i = 0; i < buffers.input_count; i++) {
        Buffer *input = &buffers.inputs[i];
        if ((i && i + 1 < buffers.input_count) || !may_be_opaque(input_operand(test, i), input))
            continue;
        input->opaque = new_opaque_memory(trial, false, i);
        copy_in(input);
    }
    for (uint32_t i = 0; i < buffers.output_count; i++)
        if (may_be_opaque(output_operand(test, i), &buffers.outputs[i]))
            buffers.outputs[i].opaque = new_opaque_memory(trial, true, i);
    ANeuralNetworksExecution *execution = bound_execution(trial, buffers);
    compute(execution);
    for (uint32_t i = 0; i < buffers.output_count; i++)
        if (buffers.outputs[i].opaque) copy_out(&buffers.outputs[i]);
    judge(execution, buffers);
}
