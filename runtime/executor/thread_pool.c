#include "runtime/executor/thread_pool.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/executor/ledger.h"
#include "runtime/executor/placement.h"
#include "runtime/model/control.h"
#include "runtime/model/scratch.h"
#include "runtime/model/thread.h"

/* Long enough to bridge the steps that run on one thread, which spares a wake-up of about 25
 * microseconds; short enough that an idle pool costs nothing. */
enum { SPIN_NS = 200000 };
/* How long the caller waits for helpers between looks at whether they still have their cores. */
enum { PATIENCE_NS = 40000 };

/* The gate holds the number of helpers inside a job, whether more may enter, and the job's number.
 */
enum { INSIDE_MASK = 0x3FF, OPEN = 0x400, NEXT_JOB = 0x800 };

/* Each thread starts on its own share of the tasks, so that from step to step it mostly reads what
 * it wrote itself, and then takes from the others' shares. */
typedef struct member {
    _Alignas(NN_ALIGNMENT) atomic_size_t next;
    size_t end;
    nn_stint stint;
    atomic_bool is_asleep, is_working, is_being_moved;
    nn_thread_pool *pool;
    pthread_t thread;
} member;

struct nn_thread_pool {
    _Alignas(NN_ALIGNMENT) atomic_uint gate;
    atomic_uint job_threads;
    atomic_int callers_core;
    atomic_bool is_crowded; /* A helper had no core but the caller's. */
    nn_pool_task *task;
    const void *context;
    _Alignas(NN_ALIGNMENT) atomic_bool is_taken;
    atomic_uint executions;
    uint32_t size, started;
    pid_t process;
    nn_ledger ledger;
    _Alignas(NN_ALIGNMENT) atomic_bool is_closing;
    member members[];
};

#define PEEK(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define POKE(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

static void work(nn_thread_pool *pool, uint32_t thread) {
    member *self = &pool->members[thread];
    uint64_t start = nn_now_ns();
    size_t done = 0;
    POKE(self->is_working, true);
    for (uint32_t i = 0, threads = PEEK(pool->job_threads); i < threads; i++) {
        member *share = &pool->members[(thread + i) % threads];
        while (PEEK(share->next) < share->end) {
            size_t index = atomic_fetch_add_explicit(&share->next, 1, memory_order_relaxed);
            if (index < share->end) pool->task(pool->context, index, thread), done++;
        }
    }
    if (done) self->stint = (nn_stint){done, nn_now_ns() - start};
    POKE(self->is_working, false);
}

/* Threads sleep on the gate, and are woken by their bits. Those past the last share it. */
static uint32_t bit_of(uint32_t thread) {
    return 1U << (thread < 31 ? thread : 31);
}

static void sleep_at(nn_thread_pool *pool, uint32_t thread, unsigned gate) {
    atomic_store(&pool->members[thread].is_asleep, true);
    syscall(SYS_futex, &pool->gate, FUTEX_WAIT_BITSET_PRIVATE, gate, NULL, NULL, bit_of(thread));
    atomic_store(&pool->members[thread].is_asleep, false);
}

static void wake(nn_thread_pool *pool, uint32_t first, uint32_t end) {
    uint32_t bits = 0;
    for (uint32_t i = first; i < end; i++)
        if (atomic_load(&pool->members[i].is_asleep)) bits |= bit_of(i);
    if (bits)
        syscall(SYS_futex, &pool->gate, FUTEX_WAKE_BITSET_PRIVATE, NN_MAX_THREADS, NULL, NULL,
                bits);
}

static unsigned await_job(nn_thread_pool *pool, uint32_t thread, unsigned last_job,
                          uint64_t spin_until) {
    for (unsigned spins = 0;; spins++) {
        unsigned gate = atomic_load(&pool->gate);
        if (gate / NEXT_JOB != last_job) return gate;
        if (spins % 32 == 0 && nn_now_ns() >= spin_until) sleep_at(pool, thread, gate);
        nn_relax();
    }
}

/* False if the helper is on the caller's core, and has to stay there. */
static bool find_own_core(member *self) {
    int core = sched_getcpu();
    if (core < 0 || core != PEEK(self->pool->callers_core)) return true;
    if (atomic_exchange(&self->is_being_moved, true)) return false;
    bool has_left = nn_leave_core(core);
    atomic_store(&self->is_being_moved, false);
    return has_left;
}

static void join_in(nn_thread_pool *pool, uint32_t thread, bool has_own_core) {
    unsigned gate = atomic_load(&pool->gate);
    while (gate & OPEN && !atomic_compare_exchange_weak(&pool->gate, &gate, gate + 1)) {
    }
    if (!(gate & OPEN)) return;
    if (thread < PEEK(pool->job_threads)) work(pool, thread);
    if (!has_own_core) POKE(pool->is_crowded, true);
    atomic_fetch_sub(&pool->gate, 1);
    wake(pool, 0, 1);
}

/* A helper spins only after a job that wanted it, and never on the caller's core. */
static void *help(void *argument) {
    member *self = argument;
    nn_thread_pool *pool = self->pool;
    uint32_t thread = (uint32_t)(self - pool->members);
    uint64_t spin_until = 0;
    for (unsigned job = 0; !atomic_load(&pool->is_closing);) {
        job = await_job(pool, thread, job, spin_until) / NEXT_JOB;
        if (thread >= PEEK(pool->job_threads)) continue;
        bool has_own_core = find_own_core(self);
        join_in(pool, thread, has_own_core);
        spin_until = has_own_core && find_own_core(self) ? nn_now_ns() + SPIN_NS : 0;
    }
    return NULL;
}

static void announce(nn_thread_pool *pool, unsigned flags, uint32_t threads) {
    atomic_fetch_add(&pool->gate, NEXT_JOB + flags);
    wake(pool, 1, threads);
}

/* Offers the caller's core to the helpers that lost theirs in mid-task. False if all are running.
 */
static bool make_way(nn_thread_pool *pool) {
    bool all_run = true, any_works = false;
    for (uint32_t i = 1; i < pool->started; i++) {
        member *helper = &pool->members[i];
        if (!PEEK(helper->is_working)) continue;
        any_works = true;
        if (nn_is_running(helper->thread)) continue;
        all_run = false;
        if (atomic_exchange(&helper->is_being_moved, true)) continue;
        nn_bring_to_own_core(helper->thread);
        atomic_store(&helper->is_being_moved, false);
    }
    /* One that is inside and not working lost its core at the gate. */
    return !all_run || !any_works;
}

static void await_helpers(nn_thread_pool *pool) {
    unsigned gate = atomic_fetch_and(&pool->gate, ~(unsigned)OPEN);
    uint64_t next_look = 0;
    for (unsigned spins = 1; gate & INSIDE_MASK; spins++, gate = atomic_load(&pool->gate)) {
        nn_relax();
        if (spins % 32) continue;
        uint64_t now = nn_now_ns();
        if (now < next_look) continue;
        if (next_look && make_way(pool)) sleep_at(pool, 0, gate);
        next_look = now + PATIENCE_NS;
    }
}

/* A helper that cannot start is done without. */
static void start_helpers(nn_thread_pool *pool) {
    pool->process = getpid();
    for (pool->started = 1; pool->started < pool->size; pool->started++) {
        member *helper = &pool->members[pool->started];
        helper->pool = pool;
        if (nn_thread_start(&helper->thread, help, helper)) break;
    }
}

nn_thread_pool *nn_thread_pool_create(uint32_t threads) {
    size_t bytes = sizeof(nn_thread_pool) + threads * sizeof(member);
    nn_thread_pool *pool = aligned_alloc(NN_ALIGNMENT, bytes);
    if (!pool) return NULL;
    memset(pool, 0, bytes);
    pool->size = threads;
    pool->ledger = nn_new_ledger();
    return pool;
}

void nn_thread_pool_destroy(nn_thread_pool *pool) {
    if (pool && pool->process == getpid()) {
        atomic_store(&pool->is_closing, true);
        announce(pool, 0, pool->started);
        for (uint32_t i = 1; i < pool->started; i++) pthread_join(pool->members[i].thread, NULL);
    }
    free(pool);
}

void nn_thread_pool_enter(nn_thread_pool *pool) {
    atomic_fetch_add_explicit(&pool->executions, 1, memory_order_relaxed);
}

void nn_thread_pool_leave(nn_thread_pool *pool) {
    atomic_fetch_sub_explicit(&pool->executions, 1, memory_order_relaxed);
}

static uint32_t threads_free(nn_thread_pool *pool, uint32_t wanted) {
    uint32_t executions = PEEK(pool->executions);
    uint32_t available = executions < pool->size ? pool->size + 1 - executions : 1;
    return available < wanted ? available : wanted;
}

static void share_out(nn_thread_pool *pool, uint32_t threads, size_t count, nn_pool_task *task,
                      const void *context) {
    for (uint32_t i = 0; i < threads; i++) {
        POKE(pool->members[i].next, count * i / threads);
        pool->members[i].end = count * (i + 1) / threads;
        pool->members[i].stint.tasks = 0;
    }
    pool->task = task, pool->context = context;
    POKE(pool->job_threads, threads), POKE(pool->callers_core, sched_getcpu()),
        POKE(pool->is_crowded, false);
    announce(pool, OPEN, threads);
    work(pool, 0);
    await_helpers(pool);
}

/* False, with nothing done, if the helpers are resting. */
static bool run_with_helpers(nn_thread_pool *pool, uint32_t threads, size_t count,
                             nn_pool_task *task, const void *context) {
    if (!pool->started) start_helpers(pool);
    uint64_t start = nn_now_ns();
    uint32_t allowed = nn_ledger_allows(&pool->ledger, threads, start);
    if (allowed < 2) return false;
    threads = count < allowed ? (uint32_t)count : allowed;
    share_out(pool, threads, count, task, context);
    uint64_t end = nn_now_ns();
    nn_stint stints[NN_MAX_THREADS];
    for (uint32_t i = 0; i < threads; i++) stints[i] = pool->members[i].stint;
    /* Threads that take turns on a core time each other's work too, and save nothing. */
    uint64_t worth =
        PEEK(pool->is_crowded) ? (end - start) / 2 : nn_worth_of_stints(stints, threads);
    nn_ledger_enter(&pool->ledger, allowed, worth, start, end);
    return true;
}

void nn_thread_pool_run(nn_thread_pool *pool, uint32_t threads, size_t count, nn_pool_task *task,
                        const void *context) {
    threads = threads_free(pool, threads);
    if (threads > 1 && count > 1 && !atomic_exchange(&pool->is_taken, true)) {
        bool is_done = run_with_helpers(pool, threads, count, task, context);
        atomic_store_explicit(&pool->is_taken, false, memory_order_release);
        if (is_done) return;
    }
    for (size_t i = 0; i < count; i++) task(context, i, 0);
}
