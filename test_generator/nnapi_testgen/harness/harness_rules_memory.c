/* NNAPI's rules for memory and memory domains. */
#include "harness_rules.h"

#include <dirent.h>
#include <sys/mman.h>
#include <unistd.h>

#define READ_WRITE (PROT_READ | PROT_WRITE)

static void close_file(void *file) {
    fclose(file);
}

static int new_file(void) {
    FILE *file = tmpfile();
    if (!file) skip("cannot make a temporary file: %s", strerror(errno));
    defer(close_file, file);
    return fileno(file);
}

static ANeuralNetworksMemory *map(size_t size, int protection, int file, size_t offset) {
    ANeuralNetworksMemory *memory = NULL;
    MUST(Memory_createFromFd, size, protection, file, offset, &memory);
    OWN(Memory, memory);
    return memory;
}

static void write_at(int file, const void *bytes, size_t size, size_t offset) {
    if (pwrite(file, bytes, size, (off_t)offset) != (ssize_t)size)
        skip("cannot write a temporary file: %s", strerror(errno));
}

/* The values are written after the mapping is made, far into it, and the inputs' is read-only. */
static void memory_may_be_an_ordinary_file(void) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), far = 17 * page + 4, size = 18 * page;
    int file = new_file();
    write_at(file, "", 1, 2 * size - 1);
    Trial trial = compiled_trial(&sum, AS_WRITTEN);
    ANeuralNetworksMemory *in = map(size, PROT_READ, file, 0),
                          *out = map(size, READ_WRITE, file, size);
    ANeuralNetworksExecution *execution = new_execution(trial);
    for (uint32_t i = 0; i < 2; i++) {
        size_t offset = far + (size_t)i * SUM_BYTES;
        write_at(file, values_at(&sum.inputs, i).data, SUM_BYTES, offset);
        MUST(Execution_setInputFromMemory, execution, (int32_t)i, NULL, in, offset, SUM_BYTES);
    }
    MUST(Execution_setOutputFromMemory, execution, 0, NULL, out, size - SUM_BYTES, SUM_BYTES);
    compute(execution);
    float result[SUM_LENGTH];
    if (pread(file, result, SUM_BYTES, (off_t)(2 * size - SUM_BYTES)) != SUM_BYTES)
        skip("cannot read a temporary file: %s", strerror(errno));
    check_values(&sum, 0, result);
}

static void large_tensors_may_lie_anywhere(void) {
    enum { LENGTH = 300007 };
    const TestCase *test = new_sum(LENGTH, LENGTH, 5, true);
    during("with the constant in the process's memory");
    Trial trial = compiled_trial(test, AS_WRITTEN);
    run_once(trial, new_buffers(test, ODD_OFFSETS));
    during("with the constant in shared memory");
    trial = compiled_trial(test, SHARED_CONSTANTS);
    run_once(trial, new_buffers(test, OWN_MEMORY));
}

static void memory_arguments_are_checked(void) {
    Codes unusable = CODE(BAD_DATA) | CODE(UNMAPPABLE);
    ANeuralNetworksMemory *memory;
    int file = new_file();
    write_at(file, "", 1, SUM_BYTES);
    EXPECT_ANY(unusable, Memory_createFromFd, SUM_BYTES, PROT_READ, -1, 0, &memory);
    EXPECT_ANY(unusable, Memory_createFromFd, 0, PROT_READ, file, 0, &memory);
    if (feature_level() < 5) return; /* Earlier levels of Android's own did not check these. */
    EXPECT(UNEXPECTED_NULL, Memory_createFromFd, SUM_BYTES, PROT_READ, file, 0, NULL);
    if (ANeuralNetworksMemory_createFromAHardwareBuffer)
        EXPECT_ANY(unusable | CODE(UNEXPECTED_NULL), Memory_createFromAHardwareBuffer, NULL,
                   &memory);
    during("with an offset and a length whose sum wraps around");
    Trial trial = compiled_trial(&sum, AS_WRITTEN);
    memory = map(SUM_BYTES, READ_WRITE, file, 0);
    ANeuralNetworksExecution *execution = new_execution(trial);
    size_t huge = SIZE_MAX - SUM_BYTES / 2;
    EXPECT(BAD_DATA, Execution_setInputFromMemory, execution, 0, NULL, memory, huge, SUM_BYTES);
    EXPECT(BAD_DATA, Execution_setOutputFromMemory, execution, 0, NULL, memory, huge, SUM_BYTES);
}

static ANeuralNetworksMemoryDesc *new_description(void) {
    ANeuralNetworksMemoryDesc *description = NULL;
    MUST(MemoryDesc_create, &description);
    OWN(MemoryDesc, description);
    return description;
}

#define CHECK_ROLE(function, count)                                                                \
    EXPECT(UNEXPECTED_NULL, function, NULL, compilation, 0, 1);                                    \
    EXPECT(UNEXPECTED_NULL, function, description, NULL, 0, 1);                                    \
    EXPECT_ANY(CODE(BAD_STATE) | CODE(BAD_DATA), function, description, unfinished, 0, 1);         \
    EXPECT(BAD_DATA, function, description, compilation, count, 1);                                \
    EXPECT(BAD_DATA, function, description, compilation, 0, 0);                                    \
    EXPECT(BAD_DATA, function, description, compilation, 0, 1.5F);                                 \
    MUST(function, description, compilation, 0, 0.5F);                                             \
    EXPECT(BAD_DATA, function, description, compilation, 0, 0.5F);                                 \
    EXPECT(BAD_DATA, function, description, of_another_size, 0, 1)

static void descriptions_are_checked(void) {
    ANeuralNetworksCompilation *compilation = compiled_trial(&sum, AS_WRITTEN).compilation;
    ANeuralNetworksCompilation *unfinished = open_trial(&sum, AS_WRITTEN).compilation;
    ANeuralNetworksCompilation *of_another_size =
        compiled_trial(new_sum(7, 7, 0, false), AS_WRITTEN).compilation;
    ANeuralNetworksMemoryDesc *description = new_description(), *with_no_role = new_description();
    ANeuralNetworksMemory *memory;
    const uint32_t right[] = {SUM_LENGTH, 1}, wrong = SUM_LENGTH + 1;
    EXPECT(UNEXPECTED_NULL, MemoryDesc_create, NULL);
    EXPECT(UNEXPECTED_NULL, MemoryDesc_finish, NULL);
    EXPECT(BAD_DATA, MemoryDesc_finish, with_no_role);
    CHECK_ROLE(MemoryDesc_addInputRole, 2);
    CHECK_ROLE(MemoryDesc_addOutputRole, 1);
    EXPECT(UNEXPECTED_NULL, MemoryDesc_setDimensions, NULL, 1, right);
    EXPECT(UNEXPECTED_NULL, MemoryDesc_setDimensions, description, 1, NULL);
    EXPECT(BAD_DATA, MemoryDesc_setDimensions, description, 1, &wrong);
    EXPECT(BAD_DATA, MemoryDesc_setDimensions, description, 2, right);
    MUST(MemoryDesc_setDimensions, description, 1, right);
    EXPECT(BAD_STATE, Memory_createFromDesc, description, &memory);
    MUST(MemoryDesc_finish, description);
    during("once finished");
    EXPECT(BAD_STATE, MemoryDesc_finish, description);
    EXPECT(BAD_STATE, MemoryDesc_addInputRole, description, compilation, 1, 1);
    EXPECT(BAD_STATE, MemoryDesc_setDimensions, description, 1, right);
    EXPECT(UNEXPECTED_NULL, Memory_createFromDesc, NULL, &memory);
    EXPECT(UNEXPECTED_NULL, Memory_createFromDesc, description, NULL);
}

static void opaque_memory_keeps_to_its_roles(void) {
    Trial trial = compiled_trial(&sum, AS_WRITTEN), other = compiled_trial(&sum, AS_WRITTEN);
    ANeuralNetworksMemory *first_input = new_opaque_memory(trial, false, 0);
    ANeuralNetworksMemory *output = new_opaque_memory(trial, true, 0);
    ANeuralNetworksExecution *execution = new_execution(trial), *foreign = new_execution(other);
    EXPECT(BAD_DATA, Execution_setInputFromMemory, execution, 1, NULL, first_input, 0, 0);
    EXPECT(BAD_DATA, Execution_setInputFromMemory, execution, 0, NULL, output, 0, 0);
    EXPECT(BAD_DATA, Execution_setOutputFromMemory, execution, 0, NULL, first_input, 0, 0);
    EXPECT(BAD_DATA, Execution_setInputFromMemory, foreign, 0, NULL, first_input, 0, 0);
    EXPECT(BAD_DATA, Execution_setInputFromMemory, execution, 0, NULL, first_input, 0, SUM_BYTES);
    EXPECT(BAD_DATA, Execution_setOutputFromMemory, execution, 0, NULL, output, 4, 0);
    ANeuralNetworksModel *model = new_model();
    MUST(Model_addOperand, model, &sum_vector);
    EXPECT(BAD_DATA, Model_setOperandValueFromMemory, model, 0, first_input, 0, SUM_BYTES);
}

static void unwritten_memory_cannot_be_read(void) {
    Trial trial = compiled_trial(&sum, AS_WRITTEN);
    Buffers buffers = new_buffers(&sum, OWN_MEMORY);
    ANeuralNetworksMemory *unwritten = buffers.inputs[0].opaque =
        new_opaque_memory(trial, false, 0);
    ANeuralNetworksMemory *shared = new_pool(SUM_BYTES, READ_WRITE).memory;
    EXPECT(BAD_DATA, Memory_copy, unwritten, shared);
    compute_expecting(CODE(OP_FAILED) | CODE(BAD_DATA), bound_execution(trial, buffers));
}

static void copies_are_whole(void) {
    enum { SIZE = 70001 };
    Pool from = new_pool(SIZE, READ_WRITE), to = new_pool(SIZE, READ_WRITE);
    ANeuralNetworksMemory *smaller = new_pool(SIZE - 1, READ_WRITE).memory;
    for (int i = 0; i < SIZE; i++) from.bytes[i] = (uint8_t)(1 + i % 251);
    EXPECT(UNEXPECTED_NULL, Memory_copy, NULL, to.memory);
    EXPECT(UNEXPECTED_NULL, Memory_copy, from.memory, NULL);
    EXPECT(BAD_DATA, Memory_copy, from.memory, smaller);
    EXPECT(BAD_DATA, Memory_copy, smaller, to.memory);
    MUST(Memory_copy, from.memory, to.memory);
    if (!to.bytes[0] || memcmp(from.bytes, to.bytes, SIZE) != 0)
        fail("the copy differs from its source");
}

/* One execution's output is copied within the domain, and is the next one's input. */
static void opaque_memory_carries_results(void) {
    static const float zeros[SUM_LENGTH];
    Trial trial = compiled_trial(new_sum(SUM_LENGTH, 0, 0, false), AS_WRITTEN);
    ANeuralNetworksMemoryDesc *description = new_description();
    MUST(MemoryDesc_addOutputRole, description, trial.compilation, 0, 1);
    MUST(MemoryDesc_addInputRole, description, trial.compilation, 0, 1);
    MUST(MemoryDesc_setDimensions, description, 1, sum_vector.dimensions);
    MUST(MemoryDesc_finish, description);
    ANeuralNetworksMemory *memories[2];
    for (int i = 0; i < 2; i++) {
        MUST(Memory_createFromDesc, description, &memories[i]);
        OWN(Memory, memories[i]);
    }
    Buffers first = new_buffers(trial.test, OWN_MEMORY),
            second = new_buffers(trial.test, OWN_MEMORY);
    first.outputs[0].opaque = memories[0];
    compute(bound_execution(trial, first));
    MUST(Memory_copy, memories[0], memories[1]);
    fill_buffers(&first, REAL_INPUTS);
    memset(first.inputs[0].bytes, 0, SUM_BYTES);
    memset(first.inputs[1].bytes, 0, SUM_BYTES);
    compute(bound_execution(trial, first)); /* This must not reach the copy. */
    ANeuralNetworksExecution *execution = new_execution(trial);
    MUST(Execution_setInputFromMemory, execution, 0, &sum_vector, memories[1], 0, 0);
    MUST(Execution_setInput, execution, 1, &sum_vector, zeros, SUM_BYTES);
    bind_output(execution, second, 0);
    compute(execution);
    judge(execution, second);
}

static int count_descriptors(void) {
    DIR *folder = opendir("/proc/self/fd");
    if (!folder) skip("cannot list descriptors: %s", strerror(errno));
    int count = 0;
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

static void make_and_free_everything(int rounds) {
    for (int round = 0; round < rounds; round++) {
        size_t mark = mark_deferred();
        Trial trial =
            compiled_trial(new_sum(SUM_LENGTH, SUM_LENGTH, round, true), SHARED_CONSTANTS);
        MUST(Event_wait, start(bound_execution(trial, new_buffers(trial.test, SHARED_MEMORY))));
        if (feature_level() >= 3) new_burst(trial);
        if (feature_level() >= 4) new_opaque_memory(trial, false, 0);
        release_since(mark);
    }
}

/* A library may keep some for later, but a leak grows with every round. */
static void freed_objects_hold_no_descriptors(void) {
    enum { ROUNDS = 64 };
    make_and_free_everything(ROUNDS);
    int before = count_descriptors();
    make_and_free_everything(ROUNDS);
    int more = count_descriptors() - before;
    if (more >= ROUNDS)
        fail("%d descriptors stayed open after %d rounds of making and freeing", more, ROUNDS);
}

static const TestCase rules[] = {
    RULE(memory_may_be_an_ordinary_file, 1),  RULE(large_tensors_may_lie_anywhere, 1),
    RULE(memory_arguments_are_checked, 1),    RULE(freed_objects_hold_no_descriptors, 1),
    RULE(descriptions_are_checked, 4),        RULE(opaque_memory_keeps_to_its_roles, 4),
    RULE(unwritten_memory_cannot_be_read, 4), RULE(copies_are_whole, 4),
    RULE(opaque_memory_carries_results, 4),
};
REGISTER_RULES("memory", rules)
