/* The thread pool, and how many threads it gets. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/executor/ledger.h"
#include "runtime/executor/placement.h"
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

/* The helper's task ends long after the caller's, and off its core for all that time. */
static void outlast_the_caller(const void *barrier, size_t index, uint32_t thread) {
    meet(barrier, index, thread);
    if (thread) usleep(5000);
}

static void the_caller_wakes_when_a_stalled_helper_ends(void **state) {
    (void)state;
    pthread_barrier_t barrier;
    assert_int_equal(pthread_barrier_init(&barrier, NULL, 2), 0);
    alarm(60);
    for (int turn = 0; turn < 10; turn++) {
        nn_thread_pool *pool = nn_thread_pool_create(2);
        nn_thread_pool_run(pool, 2, 2, outlast_the_caller, &barrier);
        nn_thread_pool_destroy(pool);
    }
    alarm(0);
    pthread_barrier_destroy(&barrier);
}

static void moving_leaves_the_affinity_as_it_was(void **state) {
    (void)state;
    cpu_set_t before, after;
    assert_int_equal(sched_getaffinity(0, sizeof before, &before), 0);
    assert_int_equal(nn_leave_core(sched_getcpu()), CPU_COUNT(&before) > 1);
    nn_bring_to_own_core(pthread_self());
    assert_int_equal(sched_getaffinity(0, sizeof after, &after), 0);
    assert_true(CPU_EQUAL(&before, &after));
}

enum { JOB_NS = 100000, STALL_NS = 3000000 };

/* Ten simulated seconds of jobs, which sharing speeds up but for every `stall_period`th. Gives the
 * time taken over that of one thread. */
static double simulate(nn_ledger *ledger, uint64_t *now, uint32_t stall_period) {
    uint64_t begun = *now, shared = 0, jobs = 0;
    for (; *now < begun + 10000000000; jobs++) {
        uint64_t start = *now, each = JOB_NS * 6 / 10;
        if (nn_ledger_allows(ledger, 2, start) < 2) {
            *now += JOB_NS;
            continue;
        }
        nn_stint stints[] = {{2, each}, {2, each + (++shared % stall_period ? 0 : STALL_NS)}};
        *now += stints[1].ns;
        nn_ledger_enter(ledger, 2, nn_worth_of_stints(stints, 2), start, *now);
    }
    return (double)(*now - begun) / (double)(jobs * JOB_NS);
}

static void helpers_rest_only_while_they_do_not_pay(void **state) {
    (void)state;
    nn_ledger ledger = nn_new_ledger();
    uint64_t now = 1;
    assert_true(simulate(&ledger, &now, 2000) < 0.62);
    for (uint32_t period = 1; period < 200; period += period / 2 + 1)
        assert_true(simulate(&ledger, &now, period) < 1.02);
    assert_true(simulate(&ledger, &now, 2000) < 0.66);
    nn_ledger_enter(&ledger, 16, 0, now, now + 10 * (uint64_t)STALL_NS);
    assert_int_equal(nn_ledger_allows(&ledger, 16, now + 11 * (uint64_t)STALL_NS), 12);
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

static void slow_cores_do_not_count_beside_fast_ones(void **state) {
    (void)state;
    char root[] = "/tmp/nnapid-cores-XXXXXX", path[32];
    static const char *const capacities[] = {"397", "397", "397", "870", "1024"};
    assert_true(mkdtemp(root) && chdir(root) == 0);
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    for (size_t core = 0; core <= NN_COUNT(capacities); core++) {
        snprintf(path, sizeof path, "cpu%zu", core);
        assert_int_equal(mkdir(path, 0700), 0);
        snprintf(path, sizeof path, "cpu%zu/cpu_capacity", core);
        write_file(path, core < NN_COUNT(capacities) ? capacities[core] : "");
        CPU_SET(core, &allowed);
        assert_int_equal(nn_fast_cores(root, &allowed),
                         ((const uint32_t[]){1, 2, 3, 1, 2, 6})[core]);
    }
    for (size_t core = 0; core <= NN_COUNT(capacities); core++) {
        snprintf(path, sizeof path, "cpu%zu/cpu_capacity", core);
        assert_int_equal(remove(path), 0);
        *strchr(path, '/') = '\0';
        assert_int_equal(rmdir(path), 0);
    }
    assert_int_equal(rmdir(root), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_task_runs_once_however_many_call),
        cmocka_unit_test(a_helper_takes_part),
        cmocka_unit_test(the_caller_wakes_when_a_stalled_helper_ends),
        cmocka_unit_test(moving_leaves_the_affinity_as_it_was),
        cmocka_unit_test(helpers_rest_only_while_they_do_not_pay),
        cmocka_unit_test(slow_cores_do_not_count_beside_fast_ones),
        cmocka_unit_test(the_tightest_cgroup_quota_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
