#include "runtime/compiler/memory_plan.h"
#include "runtime/tests/graph_builder.h"

enum { MOST_BLOCKS = 600 };

static size_t most_alive(const nn_block *blocks, size_t count) {
    size_t most = 0;
    for (const nn_block *latest = blocks; latest < blocks + count; latest++) {
        size_t alive = 0;
        for (const nn_block *block = blocks; block <= latest; block++)
            if (block->last_step >= latest->first_step) alive += block->size;
        if (alive > most) most = alive;
    }
    return most;
}

static nn_arena_size plan_and_check(nn_block *blocks, size_t count) {
    nn_scratch_pool memory = {0};
    nn_arena_size size;
    nn_error error;
    assert_int_equal(nn_plan_memory(blocks, count, &memory, &size, &error), 0);
    nn_scratch_free(&memory);
    for (const nn_block *a = blocks; a < blocks + count; a++) {
        assert_true(a->offset % NN_ALIGNMENT == 0 && a->offset + a->size <= size.bytes);
        for (const nn_block *b = a + 1; b < blocks + count && b->first_step <= a->last_step; b++)
            if (a->size && b->size && a->offset < b->offset + b->size &&
                b->offset < a->offset + a->size)
                fail_msg("blocks %td and %td overlap", a - blocks, b - blocks);
    }
    assert_int_equal(size.live_bytes, most_alive(blocks, count));
    return size;
}

static void live_blocks_never_overlap(void **state) {
    (void)state;
    test_graph dice = {.seed = 1};
    /* The longest lifetimes make too many neighbours to fit blocks around. */
    for (uint32_t longest = 1; longest <= 1024; longest *= 2) {
        nn_block blocks[MOST_BLOCKS];
        for (uint32_t i = 0; i < MOST_BLOCKS; i++)
            blocks[i] = (nn_block){(size_t)NN_ALIGNMENT * graph_random(&dice, 3000), i,
                                   i + graph_random(&dice, longest)};
        plan_and_check(blocks, MOST_BLOCKS);
    }
}

static void a_chain_meets_the_lower_bound(void **state) {
    (void)state;
    test_graph dice = {.seed = 2};
    nn_block blocks[MOST_BLOCKS];
    for (uint32_t i = 0; i < MOST_BLOCKS; i++)
        blocks[i] = (nn_block){(size_t)NN_ALIGNMENT * (1 + graph_random(&dice, 3000)), i, i + 1};
    nn_arena_size size = plan_and_check(blocks, MOST_BLOCKS);
    assert_int_equal(size.bytes, size.live_bytes);
}

static void no_blocks_take_no_room(void **state) {
    (void)state;
    assert_int_equal(plan_and_check(&(nn_block){0}, 0).bytes, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(live_blocks_never_overlap),
        cmocka_unit_test(a_chain_meets_the_lower_bound),
        cmocka_unit_test(no_blocks_take_no_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
