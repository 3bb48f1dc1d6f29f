#include "runtime/executor/thread_pool.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/model/control.h"
#include "runtime/model/scratch.h"
#include "runtime/model/thread.h"

/* Long enough to bridge the steps that run on one thread, which spares a wake-up of about 25
 * microseconds; short enough that an idle pool costs nothing. */
enum { SPIN_NS = 200000 };

/* The gate holds the number of helpers inside a job, whether more may enter, and the job's number.
 */
enum { INSIDE_MASK = 0x3FF, OPEN = 0x400, NEXT_JOB = 0x800 };

/* Each thread starts on its own share of the tasks, so that from step to step it mostly reads what
 * it wrote itself, and then takes from the others' shares. */
typedef struct member {
    _Alignas(NN_ALIGNMENT) atomic_size_t next;
    size_t end;
    nn_thread_pool *pool;
    pthread_t thread;
} member;

struct nn_thread_pool {
    _Alignas(NN_ALIGNMENT) atomic_uint gate;
    uint32_t job_threads;
    nn_pool_task *task;
    const void *context;
    _Alignas(NN_ALIGNMENT) atomic_bool is_taken;
    atomic_uint executions;
    uint32_t size, started;
    pid_t process;
    _Alignas(NN_ALIGNMENT) atomic_uint sleepers;
    atomic_bool is_closing;
    member members[];
};

static void work(nn_thread_pool *pool, uint32_t thread) {
    for (uint32_t i = 0; i < pool->job_threads; i++) {
        member *share = &pool->members[(thread + i) % pool->job_threads];
        while (atomic_load_explicit(&share->next, memory_order_relaxed) < share->end) {
            size_t index = atomic_fetch_add_explicit(&share->next, 1, memory_order_relaxed);
            if (index < share->end) pool->task(pool->context, index, thread);
        }
    }
}

static unsigned await_job(nn_thread_pool *pool, unsigned last_job, uint64_t spin_until) {
    for (unsigned spins = 1;; spins++) {
        unsigned gate = atomic_load(&pool->gate);
        if (gate / NEXT_JOB != last_job) return gate;
        nn_relax();
        if (spins % 32 || nn_now_ns() < spin_until) continue;
        atomic_fetch_add(&pool->sleepers, 1);
        syscall(SYS_futex, &pool->gate, FUTEX_WAIT_PRIVATE, gate, NULL);
        atomic_fetch_sub(&pool->sleepers, 1);
    }
}

static void *help(void *argument) {
    member *self = argument;
    nn_thread_pool *pool = self->pool;
    uint32_t thread = (uint32_t)(self - pool->members);
    for (unsigned job = 0; !atomic_load(&pool->is_closing);) {
        unsigned gate = await_job(pool, job, nn_now_ns() + SPIN_NS);
        while (gate & OPEN && !atomic_compare_exchange_weak(&pool->gate, &gate, gate + 1)) {
        }
        job = gate / NEXT_JOB;
        if (!(gate & OPEN)) continue;
        if (thread < pool->job_threads) work(pool, thread);
        atomic_fetch_sub(&pool->gate, 1);
    }
    return NULL;
}

static void announce(nn_thread_pool *pool, unsigned flags, uint32_t helpers) {
    atomic_fetch_add(&pool->gate, NEXT_JOB + flags);
    if (atomic_load(&pool->sleepers)) syscall(SYS_futex, &pool->gate, FUTEX_WAKE_PRIVATE, helpers);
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
    return pool;
}

void nn_thread_pool_destroy(nn_thread_pool *pool) {
    if (pool && pool->process == getpid()) {
        atomic_store(&pool->is_closing, true);
        announce(pool, 0, NN_MAX_THREADS);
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

static uint32_t threads_free(nn_thread_pool *pool, uint32_t wanted, size_t count) {
    uint32_t executions = atomic_load_explicit(&pool->executions, memory_order_relaxed);
    uint32_t available = executions < pool->size ? pool->size + 1 - executions : 1;
    if (available < wanted) wanted = available;
    return count < wanted ? (uint32_t)count : wanted;
}

void nn_thread_pool_run(nn_thread_pool *pool, uint32_t threads, size_t count, nn_pool_task *task,
                        const void *context) {
    threads = threads_free(pool, threads, count);
    if (threads < 2 || atomic_exchange(&pool->is_taken, true)) {
        for (size_t i = 0; i < count; i++) task(context, i, 0);
        return;
    }
    if (!pool->started) start_helpers(pool);
    for (uint32_t i = 0; i < threads; i++) {
        atomic_store_explicit(&pool->members[i].next, count * i / threads, memory_order_relaxed);
        pool->members[i].end = count * (i + 1) / threads;
    }
    pool->job_threads = threads, pool->task = task, pool->context = context;
    announce(pool, OPEN, NN_MAX_THREADS);
    work(pool, 0);
    unsigned gate = atomic_fetch_and(&pool->gate, ~(unsigned)OPEN);
    /* A helper that lost its core in mid-task may need this one to finish. */
    for (unsigned spins = 1; gate & INSIDE_MASK; spins++, gate = atomic_load(&pool->gate))
        if (spins % 1024)
            nn_relax();
        else
            sched_yield();
    atomic_store_explicit(&pool->is_taken, false, memory_order_release);
}
