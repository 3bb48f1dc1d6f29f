#include "bindings/c/workers.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <time.h>

#include "runtime/model/thread.h"

enum { MOST_COMPUTING = 32, MOST_THREADS = 512, IDLE_SECONDS = 5 };

typedef struct worker_pool {
    pthread_cond_t task_queued;
    TAILQ_HEAD(, nn_task) tasks;
    unsigned queued, threads, idle, waiting;
    unsigned forks;
} worker_pool;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static worker_pool pool = {PTHREAD_COND_INITIALIZER, TAILQ_HEAD_INITIALIZER(pool.tasks)};
static _Thread_local bool is_worker;

static void lock_pool(void) {
    pthread_mutex_lock(&lock);
}

static void unlock_pool(void) {
    pthread_mutex_unlock(&lock);
}

static void restart_in_child(void) {
    pool = (worker_pool){PTHREAD_COND_INITIALIZER, TAILQ_HEAD_INITIALIZER(pool.tasks),
                         .forks = pool.forks + 1};
    unlock_pool();
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(lock_pool, unlock_pool, restart_in_child);
}

static nn_task *dequeue(nn_task *task) {
    TAILQ_REMOVE(&pool.tasks, task, entry);
    task->queued = false;
    pool.queued--;
    return task;
}

/* NULL after idling for long. */
static nn_task *await_task(void) {
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += IDLE_SECONDS;
    while (!pool.queued)
        if (pthread_cond_timedwait(&pool.task_queued, &lock, &limit) == ETIMEDOUT) break;
    pool.idle--;
    return pool.queued ? dequeue(TAILQ_FIRST(&pool.tasks)) : NULL;
}

static void *work(void *unused) {
    is_worker = true;
    pthread_setname_np(pthread_self(), "nnapi-async");
    lock_pool();
    for (nn_task *task; (task = await_task()); pool.idle++) {
        unlock_pool();
        task->run(task);
        lock_pool();
    }
    pool.threads--;
    unlock_pool();
    return unused;
}

/* Gives an errno. */
static int add_worker_if_needed(void) {
    if (pool.queued <= pool.idle || pool.threads - pool.waiting >= MOST_COMPUTING ||
        pool.threads >= MOST_THREADS)
        return 0;
    pthread_t thread;
    int failure = nn_thread_start(&thread, work, NULL);
    if (failure) return failure;
    pthread_detach(thread);
    pool.threads++;
    pool.idle++;
    return 0;
}

int nn_workers_submit(nn_task *task, nn_error *error) {
    lock_pool();
    task->queued = true;
    task->forks = pool.forks;
    TAILQ_INSERT_TAIL(&pool.tasks, task, entry);
    pool.queued++;
    int failure = add_worker_if_needed();
    bool stranded = failure && pool.threads == 0;
    if (stranded) dequeue(task);
    unlock_pool();
    if (stranded)
        return nn_fail(error, ANEURALNETWORKS_RESOURCE_EXHAUSTED_TRANSIENT,
                       "cannot start a thread: %s", strerror(failure));
    pthread_cond_signal(&pool.task_queued);
    return 0;
}

nn_task_place nn_workers_withdraw(nn_task *task) {
    lock_pool();
    nn_task_place place = task->queued ? NN_TASK_QUEUED : NN_TASK_STARTED;
    if (task->queued && (TAILQ_FIRST(&pool.tasks) == task || nn_control_stopped(task->control))) {
        dequeue(task);
        place = NN_TASK_WITHDRAWN;
    }
    unlock_pool();
    return place;
}

bool nn_workers_lost(const nn_task *task) {
    return task->forks != pool.forks;
}

void nn_workers_begin_waiting(void) {
    if (!is_worker) return;
    lock_pool();
    pool.waiting++;
    add_worker_if_needed();
    unlock_pool();
}

void nn_workers_end_waiting(void) {
    if (!is_worker) return;
    lock_pool();
    pool.waiting--;
    unlock_pool();
}
