#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/compiler/cache_directory.h"
#include "runtime/compiler/weight_cache.h"
#include "runtime/tests/weight_samples.h"

#define HIT NN_WEIGHTS_CACHE_HIT
#define MISS NN_WEIGHTS_CACHE_MISS

/* A store whose directory holds one entry, at `path`. */
typedef struct fixture {
    char *directory;
    nn_weight_store *store;
    sample_recipe sample;
    char path[PATH_MAX];
    off_t file_size;
} fixture;

/* The state arrives as the image's size. */
static int set_up(void **state) {
    size_t size = (size_t)*state;
    fixture *f = *state = calloc(1, sizeof *f);
    assert_int_equal(sample_directory_make((void **)&f->directory), 0);
    f->store = sample_store((nn_weight_store_options){.cache_directory = f->directory});
    sample_make(&f->sample, size, 1);
    assert_int_equal(sample_load(f->store, &f->sample), MISS);
    assert_int_equal(sample_directory_list(f->directory, f->path), 1);
    struct stat facts;
    assert_int_equal(stat(f->path, &facts), 0);
    f->file_size = facts.st_size;
    return 0;
}

static int tear_down(void **state) {
    fixture *f = *state;
    nn_weight_store_destroy(f->store);
    sample_free(&f->sample);
    int result = sample_directory_remove((void **)&f->directory);
    free(f);
    return result;
}

static void assert_rebuilt(fixture *f) {
    assert_int_equal(sample_load(f->store, &f->sample), MISS);
    assert_int_equal(sample_load(f->store, &f->sample), HIT);
}

static void flip_byte(const char *path, off_t offset) {
    int file = open(path, O_RDWR);
    unsigned char byte;
    assert_int_equal(pread(file, &byte, 1, offset), 1);
    byte ^= 1;
    assert_int_equal(pwrite(file, &byte, 1, offset), 1);
    close(file);
}

static void a_hit_spares_the_packing_and_is_counted(void **state) {
    fixture *f = *state;
    assert_int_equal(sample_load(f->store, &f->sample), HIT);
    assert_int_equal(f->sample.fills, 1);
    nn_weight_store_report report = nn_weight_store_describe(f->store);
    assert_true(report.cache_hits == 1 && report.cache_misses == 1);
    f->sample.values[77777] ^= 1;
    assert_rebuilt(f);
}

static void an_entry_with_any_part_damaged_is_rebuilt(void **state) {
    fixture *f = *state;
    const off_t magic = 0, build = 8, size = 40, source = 50000, end = f->file_size;
    const off_t offsets[] = {magic, build, size, source, end - 1000, end - 24, end - 16, end - 1};
    for (size_t i = 0; i < NN_COUNT(offsets); i++) {
        flip_byte(f->path, offsets[i]);
        assert_rebuilt(f);
        assert_int_equal(sample_directory_list(f->directory, NULL), 1);
    }
    const off_t lengths[] = {0, 10, f->file_size - 1, f->file_size + 1};
    for (size_t i = 0; i < NN_COUNT(lengths); i++) {
        assert_int_equal(truncate(f->path, lengths[i]), 0);
        assert_rebuilt(f);
    }
}

static uint64_t first_key(fixture *f) {
    nn_cache_entry entry;
    assert_true(nn_cache_begin_read(f->directory, &f->sample.recipe, &entry));
    assert_false(nn_cache_end_read(&entry, NULL));
    return entry.key;
}

static void models_whose_keys_collide_each_get_an_entry(void **state) {
    fixture *f = *state;
    uint64_t key = first_key(f);
    for (int round = 0; round < 2; round++)
        for (int variant = 1; variant <= 3; variant++) {
            f->sample.values[99999] ^= variant;
            assert_true(first_key(f) == key);
            assert_int_equal(sample_load(f->store, &f->sample), round ? HIT : MISS);
            f->sample.values[99999] ^= variant;
        }
    assert_int_equal(sample_load(f->store, &f->sample), HIT);
}

static void only_a_plain_file_that_others_cannot_write_is_trusted(void **state) {
    fixture *f = *state;
    assert_int_equal(chmod(f->path, 0666), 0);
    assert_rebuilt(f);
    assert_int_equal(unlink(f->path) || mkfifo(f->path, 0600), 0);
    assert_rebuilt(f);
    assert_int_equal(unlink(f->path) || symlink("missing", f->path), 0);
    assert_rebuilt(f);
    assert_int_equal(sample_directory_list(f->directory, NULL), 1);
}

static void changing_an_entry_does_not_reach_a_loaded_image(void **state) {
    fixture *f = *state;
    for (size_t budget = 0; budget <= 1; budget++) {
        nn_weight_store *store = sample_store((nn_weight_store_options){budget, f->directory});
        nn_weight_origin origin;
        nn_weight_image *image = sample_acquire(store, &f->sample, &origin);
        assert_int_equal(origin, HIT);
        flip_byte(f->path, f->file_size - 1000);
        assert_true(sample_run(image, &f->sample));
        assert_int_equal(truncate(f->path, 0), 0);
        assert_true(sample_run(image, &f->sample));
        nn_weights_release(image);
        nn_weight_store_destroy(store);
        assert_rebuilt(f);
    }
}

static void the_least_recently_used_entries_make_room(void **state) {
    fixture *f = *state;
    size_t limit = 2 * (size_t)f->file_size;
    nn_weight_store *store = sample_store((nn_weight_store_options){0, f->directory, limit});
    char foreign[PATH_MAX];
    snprintf(foreign, sizeof foreign, "%s/notes.weights", f->directory);
    close(creat(foreign, 0600));
    sample_recipe second, third, oversized;
    sample_make(&second, f->sample.recipe.size, 2);
    sample_make(&third, f->sample.recipe.size, 3);
    sample_make(&oversized, limit, 4);

    assert_int_equal(sample_load(store, &second), MISS);
    usleep(20000); /* File times advance by clock ticks. */
    assert_int_equal(sample_load(store, &f->sample), HIT);
    assert_int_equal(sample_load(store, &third), MISS);
    assert_int_equal(sample_load(store, &oversized), MISS);
    assert_int_equal(sample_directory_list(f->directory, NULL), 3);
    assert_int_equal(access(foreign, F_OK), 0);
    assert_int_equal(sample_load(store, &f->sample), HIT);
    assert_int_equal(sample_load(store, &third), HIT);
    assert_int_equal(sample_load(store, &second), MISS);
    sample_free(&second);
    sample_free(&third);
    sample_free(&oversized);
    nn_weight_store_destroy(store);
}

static void the_number_of_entries_is_bounded(void **state) {
    fixture *f = *state;
    for (int i = 0; i < NN_MOST_CACHE_ENTRIES; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/nnapid-%016x.weights", f->directory, i);
        close(creat(path, 0600));
    }
    f->sample.values[0] ^= 1;
    assert_rebuilt(f);
    assert_int_equal(sample_directory_list(f->directory, NULL), NN_MOST_CACHE_ENTRIES);
}

static void a_directory_is_made_if_it_can_be_and_is_never_needed(void **state) {
    fixture *f = *state;
    char nested[PATH_MAX];
    snprintf(nested, sizeof nested, "%s/a/b", f->directory);
    f->sample.recipe.cache_directory = nested;
    assert_rebuilt(f);
    f->sample.recipe.cache_directory = f->path;
    assert_int_equal(sample_load(f->store, &f->sample), MISS);
    assert_int_equal(sample_load(f->store, &f->sample), MISS);
}

static void a_killed_writer_loses_only_its_entry(void **state) {
    fixture *f = *state;
    nn_cache_draft draft, living;
    pid_t child = fork();
    if (child == 0) {
        if (nn_cache_begin_draft(f->directory, 1, SIZE_MAX, &draft)) fputs("half", draft.file);
        raise(SIGKILL);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_int_equal(sample_directory_list(f->directory, NULL), 2);
    assert_int_equal(sample_load(f->store, &f->sample), HIT);

    /* The next writers clear the abandoned draft away, but not each other's. */
    assert_true(nn_cache_begin_draft(f->directory, 2, SIZE_MAX, &living));
    assert_true(nn_cache_begin_draft(f->directory, 3, SIZE_MAX, &draft));
    nn_cache_end_draft(&draft, false);
    assert_int_equal(access(living.path, F_OK), 0);
    nn_cache_end_draft(&living, false);
    assert_int_equal(sample_directory_list(f->directory, NULL), 1);
}

static void a_full_disk_loses_only_the_new_entry(void **state) {
    fixture *f = *state;
    nn_cache_draft draft;
    assert_true(nn_cache_begin_draft(f->directory, 1, SIZE_MAX, &draft));
    int full = open("/dev/full", O_WRONLY);
    assert_int_not_equal(dup2(full, fileno(draft.file)), -1);
    close(full);
    fputs("buffered until the end", draft.file);
    nn_cache_end_draft(&draft, true);
    assert_int_equal(sample_directory_list(f->directory, NULL), 1);
    assert_int_equal(sample_load(f->store, &f->sample), HIT);
}

static void with_no_room_for_any_file_an_image_stays_in_memory(void **state) {
    fixture *f = *state;
    nn_weight_store *store = sample_store((nn_weight_store_options){1, f->directory});
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    f->sample.values[0] ^= 1;
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, before.rlim_max});
    nn_weight_origin origin = sample_load(store, &f->sample);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_int_equal(origin, MISS);
    assert_int_equal(sample_directory_list(f->directory, NULL), 1);
    nn_weight_store_destroy(store);
}

#define SIZED_TEST(name, size)                                                                     \
    cmocka_unit_test_prestate_setup_teardown(name, set_up, tear_down, (void *)(size))
#define TEST(name) SIZED_TEST(name, 150001)
/* Large enough to be compared on a second thread. */
#define LARGE_TEST(name) SIZED_TEST(name, 1100001)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_hit_spares_the_packing_and_is_counted),
        TEST(an_entry_with_any_part_damaged_is_rebuilt),
        LARGE_TEST(an_entry_with_any_part_damaged_is_rebuilt),
        TEST(models_whose_keys_collide_each_get_an_entry),
        LARGE_TEST(models_whose_keys_collide_each_get_an_entry),
        TEST(only_a_plain_file_that_others_cannot_write_is_trusted),
        TEST(changing_an_entry_does_not_reach_a_loaded_image),
        TEST(the_least_recently_used_entries_make_room),
        TEST(the_number_of_entries_is_bounded),
        TEST(a_directory_is_made_if_it_can_be_and_is_never_needed),
        TEST(a_killed_writer_loses_only_its_entry),
        TEST(a_full_disk_loses_only_the_new_entry),
        TEST(with_no_room_for_any_file_an_image_stays_in_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
