/* Memory from descriptors and from roles. */
#include <fcntl.h>

#include "bindings/c/tests/support.h"

enum { READ_WRITE = PROT_READ | PROT_WRITE };

static void wrong_ways_to_make_memory(void **state) {
    int file = memfd_create("test", MFD_CLOEXEC), ends[2];
    size_t page = (size_t)getpagesize();
    assert_int_equal(ftruncate(file, (off_t)page), 0);
    assert_int_equal(pipe(ends), 0);
    ANeuralNetworksMemory *memory;
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksMemory_createFromFd(16, PROT_READ, file, 0, NULL));
    EXPECT(BAD_DATA, ANeuralNetworksMemory_createFromFd(16, PROT_READ, -1, 0, &memory));
    EXPECT(BAD_DATA, ANeuralNetworksMemory_createFromFd(0, PROT_READ, file, 0, &memory));
    EXPECT(BAD_DATA, ANeuralNetworksMemory_createFromFd(page + 1, PROT_READ, file, 0, &memory));
    EXPECT(BAD_DATA, ANeuralNetworksMemory_createFromFd(SIZE_MAX, PROT_READ, file, page, &memory));
    EXPECT(BAD_DATA, ANeuralNetworksMemory_createFromFd(16, PROT_READ, file, 16, &memory));
    EXPECT(BAD_DATA, ANeuralNetworksMemory_createFromFd(16, PROT_EXEC, file, 0, &memory));
    EXPECT(UNMAPPABLE, ANeuralNetworksMemory_createFromFd(16, PROT_READ, ends[0], 0, &memory));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksMemory_createFromAHardwareBuffer(NULL, &memory));
    EXPECT(UNMAPPABLE, ANeuralNetworksMemory_createFromAHardwareBuffer((void *)ends, &memory));
    assert_null(memory);
    close(file);
    close(ends[0]);
    close(ends[1]);
}

static void spans_must_lie_inside_memory_that_allows_their_use(void **state) {
    void *view;
    ANeuralNetworksMemory *memory = file_memory(32, PROT_READ, &view);
    ANeuralNetworksModel *model = draft_offsetting(FOUR_FLOATS);
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksModel_setOperandValueFromMemory(NULL, 3, memory, 0, 16));
    EXPECT(BAD_DATA, ANeuralNetworksModel_setOperandValueFromMemory(model, 3, memory, 20, 16));
    EXPECT(BAD_DATA, ANeuralNetworksModel_setOperandValueFromMemory(model, 3, memory, -8, 16));
    EXPECT(BAD_DATA, ANeuralNetworksModel_setOperandValueFromMemory(model, 3, memory, 0, 32));
    OK(ANeuralNetworksModel_setOperandValueFromMemory(model, 3, memory, 16, 16));
    ANeuralNetworksCompilation *compilation = compile(model);
    ANeuralNetworksExecution *run = new_execution(compilation);
#define SET_INPUT ANeuralNetworksExecution_setInputFromMemory
#define SET_OUTPUT ANeuralNetworksExecution_setOutputFromMemory
    EXPECT(UNEXPECTED_NULL, SET_INPUT(NULL, 0, NULL, memory, 0, 16));
    EXPECT(UNEXPECTED_NULL, SET_INPUT(run, 0, NULL, NULL, 0, 16));
    EXPECT(UNEXPECTED_NULL, SET_OUTPUT(NULL, 0, NULL, memory, 0, 16));
    EXPECT(UNEXPECTED_NULL, SET_OUTPUT(run, 0, NULL, NULL, 0, 16));
    EXPECT(BAD_DATA, SET_INPUT(run, 1, NULL, memory, 0, 16));
    EXPECT(BAD_DATA, SET_INPUT(run, 0, NULL, memory, 20, 16));
    EXPECT(BAD_DATA, SET_INPUT(run, 0, NULL, memory, -8, 16));
    EXPECT(BAD_DATA, SET_INPUT(run, 0, NULL, memory, 0, 0));
    EXPECT(BAD_DATA, SET_OUTPUT(run, 0, NULL, memory, 0, 16));
    assert_error_mentions("PROT_WRITE");
    ANeuralNetworksExecution_free(run);
    ANeuralNetworksCompilation_free(compilation);
    ANeuralNetworksMemory_free(memory);
    munmap(view, 32);
}

static void a_file_that_shrinks_fails_its_users_and_spares_a_finished_model(void **state) {
    int file = memfd_create("test", MFD_CLOEXEC);
    assert_int_equal(write(file, ones_to_fours, 16), 16);
    ANeuralNetworksMemory *memory;
    OK(ANeuralNetworksMemory_createFromFd(16, READ_WRITE, file, 0, &memory));
    ANeuralNetworksModel *early = draft_offsetting(FOUR_FLOATS),
                         *late = draft_offsetting(FOUR_FLOATS);
    OK(ANeuralNetworksModel_setOperandValueFromMemory(early, 3, memory, 0, 16));
    OK(ANeuralNetworksModel_setOperandValueFromMemory(late, 3, memory, 0, 16));
    finished(early);
    ANeuralNetworksCompilation *doubling = compile(draft_doubling(FOUR_FLOATS)), *offsetting;
    ANeuralNetworksExecution *run = new_execution(doubling);
    float out[4];
    OK(SET_INPUT(run, 0, NULL, memory, 0, 16));
    OK(ANeuralNetworksExecution_setOutput(run, 0, NULL, out, 16));

    assert_int_equal(ftruncate(file, 0), 0);
    close(file);
    EXPECT(OP_FAILED, ANeuralNetworksExecution_compute(run));
    assert_error_mentions("input 0: the memory's file has shrunk");
    EXPECT(BAD_DATA, ANeuralNetworksModel_finish(late));
    void *view;
    ANeuralNetworksMemory *other = file_memory(16, READ_WRITE, &view);
    EXPECT(BAD_DATA, ANeuralNetworksMemory_copy(memory, other));
    EXPECT(BAD_DATA, ANeuralNetworksMemory_copy(other, memory));
    ANeuralNetworksExecution_free(run);
    OK(ANeuralNetworksCompilation_create(early, &offsetting));
    OK(ANeuralNetworksCompilation_finish(offsetting));
    OK(ANeuralNetworksExecution_compute(run = bound_execution(offsetting, out)));
    assert_multiple_of_input(out, 2);

    ANeuralNetworksExecution_free(run);
    ANeuralNetworksCompilation_free(offsetting);
    ANeuralNetworksCompilation_free(doubling);
    ANeuralNetworksModel_free(early);
    ANeuralNetworksModel_free(late);
    ANeuralNetworksMemory_free(memory);
    ANeuralNetworksMemory_free(other);
    munmap(view, 16);
}

static int run_between(ANeuralNetworksCompilation *compilation, ANeuralNetworksMemory *input,
                       ANeuralNetworksMemory *output) {
    ANeuralNetworksExecution *run = new_execution(compilation);
    OK(SET_INPUT(run, 0, NULL, input, 0, 0));
    OK(SET_OUTPUT(run, 0, NULL, output, 0, 0));
    int result = ANeuralNetworksExecution_compute(run);
    ANeuralNetworksExecution_free(run);
    return result;
}

static void sealed_memory_works_at_an_offset_in_its_file(void **state) {
    size_t page = (size_t)getpagesize();
    int file = memfd_create("test", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    assert_int_equal(ftruncate(file, (off_t)(2 * page)), 0);
    fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK);
    assert_int_equal(pwrite(file, ones_to_fours, 16, (off_t)page + 16), 16);
    ANeuralNetworksMemory *memory;
    OK(ANeuralNetworksMemory_createFromFd(64, READ_WRITE, file, page, &memory));
    ANeuralNetworksCompilation *compilation = compile(draft_doubling(FOUR_FLOATS));
    ANeuralNetworksExecution *run = new_execution(compilation);
    OK(SET_INPUT(run, 0, NULL, memory, 16, 16));
    OK(SET_OUTPUT(run, 0, NULL, memory, 48, 16));
    OK(ANeuralNetworksExecution_compute(run));
    float out[4];
    assert_int_equal(pread(file, out, 16, (off_t)page + 48), 16);
    assert_multiple_of_input(out, 2);
    close(file);
    ANeuralNetworksExecution_free(run);
    ANeuralNetworksCompilation_free(compilation);
    ANeuralNetworksMemory_free(memory);
}

static void wrong_descriptions(void **state) {
    int (*const adders[])(ANeuralNetworksMemoryDesc *, const ANeuralNetworksCompilation *, uint32_t,
                          float) = {ANeuralNetworksMemoryDesc_addInputRole,
                                    ANeuralNetworksMemoryDesc_addOutputRole};
    ANeuralNetworksCompilation *floats = compile(draft_doubling(FOUR_FLOATS));
    ANeuralNetworksCompilation *longer = compile(draft_doubling(TENSOR(FLOAT32, 5)));
    ANeuralNetworksCompilation *integers = compile(draft_doubling(TENSOR(INT32, 4)));
    ANeuralNetworksMemoryDesc *desc;
    ANeuralNetworksMemory *memory;
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksMemoryDesc_create(NULL));
    OK(ANeuralNetworksMemoryDesc_create(&desc));
    EXPECT(BAD_DATA, ANeuralNetworksMemoryDesc_finish(desc));
    for (size_t i = 0; i < COUNT(adders); i++) {
        EXPECT(UNEXPECTED_NULL, adders[i](NULL, floats, 0, 1));
        EXPECT(UNEXPECTED_NULL, adders[i](desc, NULL, 0, 1));
        EXPECT(BAD_DATA, adders[i](desc, floats, 1, 1));
        EXPECT(BAD_DATA, adders[i](desc, floats, 0, 0));
        EXPECT(BAD_DATA, adders[i](desc, floats, 0, 1.5F));
        OK(adders[i](desc, floats, 0, 1));
        EXPECT(BAD_DATA, adders[i](desc, floats, 0, 1));
        EXPECT(BAD_DATA, adders[i](desc, longer, 0, 1));
        EXPECT(BAD_DATA, adders[i](desc, integers, 0, 1));
    }
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksMemoryDesc_setDimensions(NULL, INDEXES(4)));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksMemoryDesc_setDimensions(desc, 1, NULL));
    EXPECT(BAD_DATA, ANeuralNetworksMemoryDesc_setDimensions(desc, INDEXES(5)));
    EXPECT(BAD_DATA, ANeuralNetworksMemoryDesc_setDimensions(desc, INDEXES(4, 1)));
    OK(ANeuralNetworksMemoryDesc_setDimensions(desc, INDEXES(0)));
    EXPECT(BAD_STATE, ANeuralNetworksMemory_createFromDesc(desc, &memory));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksMemoryDesc_finish(NULL));
    OK(ANeuralNetworksMemoryDesc_finish(desc));
    EXPECT(BAD_STATE, ANeuralNetworksMemoryDesc_finish(desc));
    EXPECT(BAD_STATE, ANeuralNetworksMemoryDesc_setDimensions(desc, INDEXES(4)));
    for (size_t i = 0; i < COUNT(adders); i++) EXPECT(BAD_STATE, adders[i](desc, floats, 0, 1));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksMemory_createFromDesc(NULL, &memory));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksMemory_createFromDesc(desc, NULL));
    ANeuralNetworksMemoryDesc_free(desc);
    ANeuralNetworksCompilation_free(floats);
    ANeuralNetworksCompilation_free(longer);
    ANeuralNetworksCompilation_free(integers);
}

/* For both roles. A `length` of 0 leaves the dimension to the roles. */
static ANeuralNetworksMemory *role_memory(ANeuralNetworksCompilation *compilation,
                                          uint32_t length) {
    ANeuralNetworksMemoryDesc *desc;
    ANeuralNetworksMemory *memory;
    OK(ANeuralNetworksMemoryDesc_create(&desc));
    OK(ANeuralNetworksMemoryDesc_setDimensions(desc, 1, &length));
    OK(ANeuralNetworksMemoryDesc_addInputRole(desc, compilation, 0, 0.5F));
    OK(ANeuralNetworksMemoryDesc_addOutputRole(desc, compilation, 0, 0.5F));
    OK(ANeuralNetworksMemoryDesc_finish(desc));
    OK(ANeuralNetworksMemory_createFromDesc(desc, &memory));
    ANeuralNetworksMemoryDesc_free(desc);
    return memory;
}

static void role_memory_plays_only_its_roles(void **state) {
    ANeuralNetworksCompilation *compilation = compile(draft_doubling(FOUR_FLOATS));
    ANeuralNetworksCompilation *other = compile(draft_doubling(FOUR_FLOATS));
    ANeuralNetworksMemory *memory = role_memory(compilation, 0);
    ANeuralNetworksExecution *run = new_execution(compilation), *stranger = new_execution(other);
    ANeuralNetworksModel *model = draft_offsetting(FOUR_FLOATS);
    EXPECT(BAD_DATA, SET_INPUT(stranger, 0, NULL, memory, 0, 0));
    EXPECT(BAD_DATA, SET_OUTPUT(stranger, 0, NULL, memory, 0, 0));
    EXPECT(BAD_DATA, SET_INPUT(run, 0, NULL, memory, 0, 16));
    EXPECT(BAD_DATA, SET_OUTPUT(run, 0, NULL, memory, 4, 0));
    OK(SET_INPUT(run, 0, NULL, memory, 0, 0));
    EXPECT(BAD_DATA, SET_OUTPUT(run, 0, NULL, memory, 0, 0));
    EXPECT(BAD_DATA, ANeuralNetworksModel_setOperandValueFromMemory(model, 3, memory, 0, 16));
    ANeuralNetworksModel_free(model);
    ANeuralNetworksExecution_free(run);
    ANeuralNetworksExecution_free(stranger);
    ANeuralNetworksMemory_free(memory);
    ANeuralNetworksCompilation_free(compilation);
    ANeuralNetworksCompilation_free(other);
}

static void role_memory_takes_the_shape_of_what_is_written_to_it(void **state) {
    ANeuralNetworksCompilation *compilation = compile(draft_doubling(TENSOR(FLOAT32, 0)));
    ANeuralNetworksMemory *four = role_memory(compilation, 4), *five = role_memory(compilation, 5);
    ANeuralNetworksMemory *first = role_memory(compilation, 0);
    ANeuralNetworksMemory *second = role_memory(compilation, 0);
    void *view;
    ANeuralNetworksMemory *plain = file_memory(16, READ_WRITE, &view);
    memcpy(view, ones_to_fours, 16);
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksMemory_copy(NULL, plain));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksMemory_copy(plain, NULL));
    EXPECT(BAD_DATA, ANeuralNetworksMemory_copy(four, plain));
    EXPECT(BAD_DATA, ANeuralNetworksMemory_copy(plain, five));
    EXPECT(BAD_DATA, ANeuralNetworksMemory_copy(plain, first));
    EXPECT(OP_FAILED, run_between(compilation, four, first));

    OK(ANeuralNetworksMemory_copy(plain, four));
    EXPECT(BAD_DATA, ANeuralNetworksMemory_copy(four, five));
    OK(ANeuralNetworksMemory_copy(four, first));
    OK(run_between(compilation, first, second));
    OK(run_between(compilation, second, four));
    OK(ANeuralNetworksMemory_copy(four, plain));
    assert_multiple_of_input(view, 4);

    /* A failed execution leaves its output unwritten. */
    EXPECT(OP_FAILED, run_between(compilation, five, four));
    EXPECT(BAD_DATA, ANeuralNetworksMemory_copy(four, plain));
    ANeuralNetworksMemory *all[] = {four, five, first, second, plain};
    for (size_t i = 0; i < COUNT(all); i++) ANeuralNetworksMemory_free(all[i]);
    munmap(view, 16);
    ANeuralNetworksCompilation_free(compilation);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrong_ways_to_make_memory),
        cmocka_unit_test(a_file_that_shrinks_fails_its_users_and_spares_a_finished_model),
        cmocka_unit_test(spans_must_lie_inside_memory_that_allows_their_use),
        cmocka_unit_test(sealed_memory_works_at_an_offset_in_its_file),
        cmocka_unit_test(wrong_descriptions),
        cmocka_unit_test(role_memory_plays_only_its_roles),
        cmocka_unit_test(role_memory_takes_the_shape_of_what_is_written_to_it),
    };
    return run_on_both_back_ends(tests, COUNT(tests));
}
