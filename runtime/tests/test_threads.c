/* The thread pool, and how many threads it gets. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/executor/resources.h"
#include "runtime/executor/thread_pool.h"
#include "runtime/tests/graph_builder.h"

enum { POOL_THREADS = 4, MOST_TASKS = 50, CALLERS = 3 };

typedef struct tally {
    uint32_t threads;
    uint32_t runs[MOST_TASKS];
} tally;

static void count_run(const void *context, size_t index, uint32_t thread) {
    tally *counts = (tally *)context;
    counts->runs[index] += thread < counts->threads ? 1 : 100;
}

/* Returns the pool if some task did not run exactly once, on an allowed thread. */
static void *run_jobs(void *pool) {
    for (uint32_t job = 0; job < 3000; job++) {
        tally counts = {1 + job % POOL_THREADS};
        size_t tasks = job % MOST_TASKS;
        nn_thread_pool_run(pool, counts.threads, tasks, count_run, &counts);
        for (size_t i = 0; i < MOST_TASKS; i++)
            if (counts.runs[i] != (i < tasks)) return pool;
    }
    return NULL;
}

static void every_task_runs_once_however_many_call(void **state) {
    (void)state;
    nn_thread_pool *pool = nn_thread_pool_create(POOL_THREADS);
    pthread_t callers[CALLERS];
    assert_null(run_jobs(pool));
    for (int i = 0; i < CALLERS; i++)
        assert_int_equal(pthread_create(&callers[i], NULL, run_jobs, pool), 0);
    for (int i = 0; i < CALLERS; i++) {
        void *failure;
        pthread_join(callers[i], &failure);
        assert_null(failure);
    }
    nn_thread_pool_destroy(pool);
}

/* Ends only when two threads are in it at once. The alarm fails a pool that runs tasks in turn. */
static void meet(const void *barrier, size_t index, uint32_t thread) {
    (void)index, (void)thread;
    pthread_barrier_wait((pthread_barrier_t *)barrier);
}

static void a_helper_takes_part(void **state) {
    (void)state;
    nn_thread_pool *pool = nn_thread_pool_create(2);
    pthread_barrier_t barrier;
    assert_int_equal(pthread_barrier_init(&barrier, NULL, 2), 0);
    alarm(60);
    nn_thread_pool_run(pool, 2, 2, meet, &barrier);
    alarm(0);
    nn_thread_pool_destroy(pool);
    pthread_barrier_destroy(&barrier);
}

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void the_tightest_cgroup_quota_counts(void **state) {
    (void)state;
    char root[] = "/tmp/nnapid-cgroup-XXXXXX";
    static const char *const made[] = {"a/b/cpu.max",
                                       "a/cpu.max",
                                       "cpu.cfs_quota_us",
                                       "cpu.cfs_period_us",
                                       "a/b/memory.max",
                                       "a/memory.max",
                                       "a/b",
                                       "a"};
    assert_true(mkdtemp(root) && chdir(root) == 0 && mkdir("a", 0700) == 0 &&
                mkdir("a/b", 0700) == 0);
    write_file("a/b/cpu.max", "max 100000\n");
    write_file("cpu.cfs_quota_us", "-1\n");
    write_file("cpu.cfs_period_us", "100000\n");
    assert_int_equal(nn_cgroup_limit(NN_RESOURCE_CORES, root, "/a/b"), UINT64_MAX);
    write_file("a/cpu.max", "250000 100000\n");
    assert_int_equal(nn_cgroup_limit(NN_RESOURCE_CORES, root, "/a/b"), 3);
    write_file("cpu.cfs_quota_us", "200000\n");
    assert_int_equal(nn_cgroup_limit(NN_RESOURCE_CORES, root, "/a/b"), 2);
    assert_int_equal(nn_cgroup_limit(NN_RESOURCE_CORES, root, "/"), 2);
    write_file("a/b/memory.max", "max\n");
    write_file("a/memory.max", "8589934592\n");
    assert_int_equal(nn_cgroup_limit(NN_RESOURCE_MEMORY, root, "/a/b"), UINT64_C(8) << 30);
    for (size_t i = 0; i < NN_COUNT(made); i++) assert_int_equal(remove(made[i]), 0);
    assert_int_equal(rmdir(root), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_task_runs_once_however_many_call),
        cmocka_unit_test(a_helper_takes_part),
        cmocka_unit_test(the_tightest_cgroup_quota_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
