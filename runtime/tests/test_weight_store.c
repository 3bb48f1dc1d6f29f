/* Sharing and the memory budget. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "runtime/compiler/weight_store.h"
#include "runtime/tests/weight_samples.h"

enum { KIB = 1024, MIB = 1024 * KIB, THREADS = 8, MODELS = 4 };

static size_t resident(nn_weight_store *store) {
    return nn_weight_store_describe(store).resident_bytes;
}

/* What the kernel says is in the process, as opposed to what the store counts. */
static size_t present_bytes(const nn_weight_image *image) {
    size_t page = (size_t)getpagesize(), present = 0;
    int map = open("/proc/self/pagemap", O_RDONLY);
    for (size_t at = 0; at < image->size; at += page) {
        uint64_t entry;
        off_t place = (off_t)((uintptr_t)(image->bytes + at) / page * sizeof entry);
        assert_int_equal(pread(map, &entry, sizeof entry, place), sizeof entry);
        present += (entry >> 63) * page;
    }
    close(map);
    return present;
}

static void equal_images_are_one_until_the_last_release(void **state) {
    (void)state;
    const size_t sizes[] = {0, 1, 4096, 2 * MIB + 1};
    for (size_t i = 0; i < NN_COUNT(sizes); i++) {
        nn_weight_store *store = sample_store((nn_weight_store_options){0});
        sample_recipe sample;
        sample_make(&sample, sizes[i], 1);
        nn_weight_origin origin;
        nn_weight_image *first = sample_acquire(store, &sample, &origin);
        assert_int_equal(origin, NN_WEIGHTS_UNCACHED);
        assert_false(first->hashed);
        assert_ptr_equal(sample_acquire(store, &sample, NULL), first);
        nn_weights_release(first);
        assert_true(sample_run(first, &sample));
        nn_weight_store_report report = nn_weight_store_describe(store);
        assert_true(report.images == 1 && report.bytes == sizes[i]);
        nn_weights_release(first);
        report = nn_weight_store_describe(store);
        assert_true(report.images == 0 && report.bytes == 0 && report.resident_bytes == 0);
        sample_free(&sample);
        nn_weight_store_destroy(store);
    }
}

static void equal_hashes_alone_do_not_make_images_one(void **state) {
    (void)state;
    nn_weight_store *store = sample_store((nn_weight_store_options){0});
    sample_recipe sample;
    sample_make(&sample, 10000, 1);
    nn_weight_image *impostor = sample_acquire(store, &sample, NULL);
    sample.values[9999] ^= 1;
    nn_weight_image *wanted = sample_acquire(store, &sample, NULL);
    impostor->hash = wanted->hash;
    nn_weights_release(wanted);
    wanted = sample_acquire(store, &sample, NULL);
    assert_ptr_not_equal(wanted, impostor);
    assert_true(sample_run(wanted, &sample));
    nn_weights_release(wanted);
    nn_weights_release(impostor);
    sample_free(&sample);
    nn_weight_store_destroy(store);
}

static void the_least_recently_used_idle_image_leaves_memory(void **state) {
    (void)state;
    nn_weight_store *store = sample_store((nn_weight_store_options){.memory_budget = 512 * KIB});
    sample_recipe samples[3];
    nn_weight_image *images[3];
    for (unsigned i = 0; i < 3; i++) sample_make(&samples[i], 256 * KIB, i);
    images[0] = sample_acquire(store, &samples[0], NULL);
    images[1] = sample_acquire(store, &samples[1], NULL);
    assert_true(sample_run(images[0], &samples[0]));
    images[2] = sample_acquire(store, &samples[2], NULL);
    assert_int_equal(resident(store), 512 * KIB);
    assert_int_equal(present_bytes(images[0]), 256 * KIB);
    assert_int_equal(present_bytes(images[1]), 0);
    assert_true(sample_run(images[1], &samples[1]));
    assert_int_equal(present_bytes(images[0]), 0);
    assert_int_equal(present_bytes(images[1]), 256 * KIB);

    /* Images in use stay, so a third one streams. */
    nn_weight_use uses[3];
    for (int i = 0; i < 3; i++) {
        nn_weights_begin(images[i], &uses[i]);
        assert_int_equal(uses[i].streamed, i == 2);
    }
    for (int i = 0; i < 3; i++) {
        assert_true(sample_matches(&samples[i], uses[i].bytes, 0, 256 * KIB));
        nn_weights_end(&uses[i]);
        nn_weights_release(images[i]);
        sample_free(&samples[i]);
    }
    assert_int_equal(resident(store), 0);
    nn_weight_store_destroy(store);
}

static void an_image_larger_than_the_budget_streams_within_it(void **state) {
    enum { SIZE = 8 * MIB, BUDGET = SIZE / 2, STEP = SIZE / 25 };
    nn_weight_store *store = sample_store((nn_weight_store_options){BUDGET, *state, 1});
    sample_recipe sample;
    sample_make(&sample, SIZE, 1);
    nn_weight_image *image = sample_acquire(store, &sample, NULL);
    assert_int_equal(sample_directory_list(*state, NULL), 0);
    for (int round = 0; round < 2; round++) {
        assert_int_equal(present_bytes(image) + resident(store), 0);
        nn_weight_use use;
        nn_weights_begin(image, &use);
        assert_true(use.streamed);
        for (size_t start = 0; start + STEP <= SIZE; start += STEP) {
            size_t end = start + STEP;
            nn_weights_advance(&use, start, end, end + STEP > SIZE ? SIZE : end + STEP);
            assert_true(sample_matches(&sample, use.bytes, start, end));
            assert_in_range(resident(store), STEP, BUDGET);
            assert_in_range(present_bytes(image), 1, BUDGET);
        }
        nn_weights_end(&use);
    }
    nn_weights_release(image);
    sample_free(&sample);
    nn_weight_store_destroy(store);
}

typedef struct crowd {
    nn_weight_store *store;
    sample_recipe samples[MODELS];
    nn_weight_image *kept[THREADS];
    atomic_uint started, wrong;
} crowd;

static void *churn(void *argument) {
    crowd *all = argument;
    unsigned number = all->started++;
    all->kept[number] = sample_acquire(all->store, &all->samples[0], NULL);
    for (unsigned round = 0; round < 12; round++) {
        sample_load(all->store, &all->samples[(number + round) % MODELS]);
        all->wrong += !sample_run(all->kept[number], &all->samples[0]);
    }
    return NULL;
}

static void threads_share_evict_and_cache_at_once(void **state) {
    const size_t sizes[MODELS] = {100000, 100000, 150000, 300000};
    crowd all = {sample_store((nn_weight_store_options){260000, *state, 700000})};
    for (unsigned i = 0; i < MODELS; i++) sample_make(&all.samples[i], sizes[i], i);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, churn, &all), 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    assert_int_equal(all.wrong, 0);
    assert_int_equal(nn_weight_store_describe(all.store).bytes, sizes[0]);
    for (int i = 0; i < THREADS; i++) nn_weights_release(all.kept[i]);
    assert_int_equal(resident(all.store), 0);
    for (unsigned i = 0; i < MODELS; i++) sample_free(&all.samples[i]);
    nn_weight_store_destroy(all.store);
}

#define TEST(name)                                                                                 \
    cmocka_unit_test_setup_teardown(name, sample_directory_make, sample_directory_remove)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_images_are_one_until_the_last_release),
        cmocka_unit_test(equal_hashes_alone_do_not_make_images_one),
        cmocka_unit_test(the_least_recently_used_idle_image_leaves_memory),
        TEST(an_image_larger_than_the_budget_streams_within_it),
        TEST(threads_share_evict_and_cache_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
