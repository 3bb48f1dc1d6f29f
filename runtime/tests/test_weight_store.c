/* The store of packed weights: sharing, charging and the memory budget. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/weights/store.h"

enum { KIB = 1024, MIB = 1024 * KIB, MOST_PACKINGS = 25, THREADS = 8 };

/* Each packing is filled with one byte, which with its size is also its key. */
typedef struct sample {
    nn_weight_account account;
    nn_extent *packings[MOST_PACKINGS];
    size_t count, size;
    uint8_t first_byte;
} sample;

static nn_weight_store *new_store(size_t budget) {
    nn_weight_store *store;
    nn_error error;
    assert_int_equal(nn_weight_store_create(budget, NULL, &store, &error), 0);
    return store;
}

static int acquire(sample *self) {
    nn_packer packer = {&self->account, self->count * self->size, self->count * self->size};
    nn_error error;
    int result = 0;
    size_t held = 0;
    for (; held < self->count && !result; held += !result, packer.expected_bytes -= self->size) {
        nn_digest key = {{self->first_byte + held, self->size}};
        void *room;
        result = nn_weights_find(&self->account, key, &self->packings[held], &error);
        if (result || self->packings[held]) continue;
        result = nn_packer_reserve(&packer, self->size, &room, &error);
        for (size_t i = 0; i < self->size && !result; i++)
            ((uint8_t *)room)[i] += (uint8_t)(self->first_byte + held);
        if (!result) result = nn_packer_publish(&packer, key, &self->packings[held], &error);
    }
    nn_packer_end(&packer);
    if (result) nn_weights_release(&self->account, (nn_extents){self->packings, held});
    return result;
}

static nn_extents all_of(sample *self) {
    return (nn_extents){self->packings, self->count};
}

static void release(sample *self) {
    nn_weights_release(&self->account, all_of(self));
}

static bool is_right(const sample *self, size_t index) {
    const unsigned char *bytes = self->packings[index]->bytes;
    return bytes[0] == self->first_byte + index && memcmp(bytes, bytes + 1, self->size - 1) == 0;
}

/* Reads it all, as an execution does. */
static bool run(sample *self) {
    nn_budget *budget = nn_weight_store_budget(self->account.store);
    bool fits = nn_budget_begin(budget, all_of(self)), right = true;
    for (size_t i = 0; i < self->count; i++) {
        nn_extents step = {self->packings + i, 1}, next = {step.items + 1, i + 1 < self->count};
        if (!fits) nn_budget_begin_visit(budget, step, next);
        right &= is_right(self, i);
        if (!fits) nn_budget_end(budget, step);
    }
    if (fits) nn_budget_end(budget, all_of(self));
    return right;
}

static size_t resident(nn_weight_store *store) {
    return nn_weight_store_describe(store).resident_bytes;
}

/* What the kernel says is in the process, as opposed to what the store counts. */
static size_t present_bytes(const unsigned char *bytes, size_t size) {
    size_t page = (size_t)getpagesize(), present = 0;
    int map = open("/proc/self/pagemap", O_RDONLY);
    for (size_t at = 0; at < size; at += page) {
        uint64_t entry;
        off_t place = (off_t)((uintptr_t)(bytes + at) / page * sizeof entry);
        assert_int_equal(pread(map, &entry, sizeof entry, place), sizeof entry);
        present += (entry >> 63) * page;
    }
    close(map);
    return present;
}

static size_t present(const sample *self) {
    return present_bytes(self->packings[0]->bytes, self->count * self->size);
}

static nn_digest digest_of(nn_hasher *hasher, const void *data, size_t length) {
    nn_hash(hasher, data, length);
    return nn_hash_end(hasher);
}

static void digests_follow_every_byte_and_the_stores_secret(void **state) {
    (void)state;
    static uint8_t bytes[5000];
    nn_weight_store *stores[] = {new_store(0), new_store(0)};
    nn_hasher own = *nn_weight_store_hasher(stores[0]), other = *nn_weight_store_hasher(stores[1]);
    nn_digest first = digest_of(&own, bytes, sizeof bytes);
    nn_digest foreign = digest_of(&other, bytes, sizeof bytes);
    assert_memory_not_equal(&first, &foreign, sizeof first);
    for (size_t i = 0; i < sizeof bytes; i += 357) {
        bytes[i] = 1;
        nn_digest changed = digest_of(&own, bytes, sizeof bytes);
        bytes[i] = 0;
        nn_digest again = digest_of(&own, bytes, sizeof bytes);
        assert_memory_not_equal(&first, &changed, sizeof first);
        assert_memory_equal(&first, &again, sizeof first);
    }
    for (int i = 0; i < 2; i++) nn_weight_store_destroy(stores[i]);
}

static void each_client_is_charged_once_for_what_all_share(void **state) {
    (void)state;
    nn_weight_store *store = new_store(0);
    nn_allowance all = {.limit = 200 * KIB}, own = {.limit = MIB, &all};
    nn_allowance other = {.limit = MIB, &all}, poor = {.limit = 150 * KIB, &all};
    sample samples[] = {{{store, &own}}, {{store, &own}}, {{store, &other}}, {{store, &poor}}};
    for (size_t i = 0; i < 4; i++) {
        samples[i].count = 2, samples[i].size = 100 * KIB;
        assert_int_equal(acquire(&samples[i]),
                         i < 3 ? 0 : ANEURALNETWORKS_RESOURCE_EXHAUSTED_PERSISTENT);
    }
    assert_ptr_equal(samples[0].packings[1], samples[2].packings[1]);
    assert_true(own.used == 200 * KIB && other.used == 200 * KIB && poor.used == 0);
    nn_weight_store_report report = nn_weight_store_describe(store);
    assert_true(report.images == 1 && report.bytes == 200 * KIB && report.misses == 2);
    release(&samples[0]);
    assert_int_equal(own.used, 200 * KIB);
    release(&samples[1]);
    assert_true(own.used == 0 && all.used == 200 * KIB && run(&samples[2]));
    release(&samples[2]);
    report = nn_weight_store_describe(store);
    assert_true(all.used == 0 && report.images == 0 && report.bytes == 0 &&
                report.resident_bytes == 0);
    nn_weight_store_destroy(store);
}

static void one_shared_packing_does_not_keep_a_whole_model(void **state) {
    (void)state;
    nn_weight_store *store = new_store(0);
    sample large = {{store}, .count = 10, 100 * KIB}, small = {{store}, .count = 1, 100 * KIB, 4};
    assert_int_equal(acquire(&large) | acquire(&small), 0);
    const unsigned char *image = large.packings[0]->bytes;
    release(&large);
    assert_in_range(present_bytes(image, 1000 * KIB), 100 * KIB, 100 * KIB + 10 * getpagesize());
    assert_true(run(&small));
    release(&small);
    nn_weight_store_destroy(store);
}

static void the_least_recently_used_idle_weights_leave_memory(void **state) {
    (void)state;
    nn_weight_store *store = new_store(512 * KIB);
    nn_budget *budget = nn_weight_store_budget(store);
    sample samples[3];
    for (uint8_t i = 0; i < 3; i++) samples[i] = (sample){{store}, .count = 2, 128 * KIB, 2 * i};
    assert_int_equal(acquire(&samples[0]) || acquire(&samples[1]), 0);
    assert_true(run(&samples[0]));
    assert_int_equal(acquire(&samples[2]), 0);
    assert_int_equal(resident(store), 512 * KIB);
    assert_int_equal(present(&samples[0]), 256 * KIB);
    assert_int_equal(present(&samples[1]), 0);
    assert_true(run(&samples[1]));
    assert_int_equal(present(&samples[0]), 0);
    assert_int_equal(present(&samples[1]), 256 * KIB);

    /* Those in use stay, so a third model streams. */
    for (int i = 0; i < 3; i++)
        assert_int_equal(nn_budget_begin(budget, all_of(&samples[i])), i < 2);
    for (int i = 3; i--;) {
        assert_true(run(&samples[i]));
        if (i < 2) nn_budget_end(budget, all_of(&samples[i]));
        release(&samples[i]);
    }
    assert_int_equal(resident(store), 0);
    nn_weight_store_destroy(store);
}

static void weights_larger_than_the_budget_stream_within_it(void **state) {
    (void)state;
    enum { STEP = 320 * KIB + 64, BUDGET = 2 * MIB };
    nn_weight_store *store = new_store(BUDGET);
    nn_budget *budget = nn_weight_store_budget(store);
    sample large = {{store}, .count = MOST_PACKINGS, STEP};
    assert_int_equal(acquire(&large), 0);
    for (int round = 0; round < 2; round++) {
        assert_int_equal(present(&large) + resident(store), 0);
        assert_false(nn_budget_begin(budget, all_of(&large)));
        for (size_t i = 0; i < large.count; i++) {
            nn_extents step = {large.packings + i, 1};
            nn_budget_begin_visit(budget, step, (nn_extents){0});
            assert_true(is_right(&large, i));
            assert_in_range(resident(store), STEP, BUDGET);
            assert_in_range(present(&large), 1, BUDGET);
            nn_budget_end(budget, step);
        }
    }
    release(&large);
    nn_weight_store_destroy(store);
}

typedef struct crowd {
    nn_weight_store *store;
    sample kept[THREADS];
    atomic_uint started, wrong;
} crowd;

static void *churn(void *argument) {
    crowd *all = argument;
    unsigned number = all->started++;
    sample *kept = &all->kept[number];
    *kept = (sample){{all->store}, .count = 2, 32 * KIB};
    if (acquire(kept)) abort();
    for (unsigned round = 0; round < 12; round++) {
        sample passing = {{all->store}, .count = 1 + (number + round) % 4 * 3, 32 * KIB, 1};
        if (acquire(&passing)) abort();
        all->wrong += !run(&passing) + !run(kept);
        release(&passing);
    }
    return NULL;
}

static void threads_share_and_evict_at_once(void **state) {
    (void)state;
    crowd all = {new_store(256 * KIB)};
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, churn, &all), 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    assert_int_equal(all.wrong, 0);
    assert_int_equal(nn_weight_store_describe(all.store).bytes, 64 * KIB);
    for (int i = 0; i < THREADS; i++) release(&all.kept[i]);
    assert_int_equal(resident(all.store), 0);
    nn_weight_store_destroy(all.store);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(digests_follow_every_byte_and_the_stores_secret),
        cmocka_unit_test(each_client_is_charged_once_for_what_all_share),
        cmocka_unit_test(one_shared_packing_does_not_keep_a_whole_model),
        cmocka_unit_test(the_least_recently_used_idle_weights_leave_memory),
        cmocka_unit_test(weights_larger_than_the_budget_stream_within_it),
        cmocka_unit_test(threads_share_and_evict_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
