#include "bindings/node/addon/pool.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

enum { MAX_THREADS = 256, IDLE_SECONDS = 5, LEAST_FULL_WIDTH = 4 };

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t work_arrived;
    pool_queue ready;
    unsigned ready_count, threads, busy_threads;
} pool = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, TAILQ_HEAD_INITIALIZER(pool.ready)};

static pool_task *take_first(pool_queue *queue) {
    pool_task *task = TAILQ_FIRST(queue);
    if (task) TAILQ_REMOVE(queue, task, link);
    return task;
}

static void make_ready(pool_task *task) {
    task->is_waiting = false;
    task->lane->active++;
    pool.ready_count++;
    TAILQ_INSERT_TAIL(&pool.ready, task, link);
}

/* NULL when this thread has been idle for long and is not the last one. */
static pool_task *wait_for_task(void) {
    while (TAILQ_EMPTY(&pool.ready)) {
        if (pool.threads == 1) {
            pthread_cond_wait(&pool.work_arrived, &pool.mutex);
            continue;
        }
        struct timespec limit;
        clock_gettime(CLOCK_REALTIME, &limit);
        limit.tv_sec += IDLE_SECONDS;
        int waited = pthread_cond_timedwait(&pool.work_arrived, &pool.mutex, &limit);
        if (waited == ETIMEDOUT && pool.threads > 1 && TAILQ_EMPTY(&pool.ready)) return NULL;
    }
    pool.ready_count--;
    return take_first(&pool.ready);
}

static void *serve(void *unused) {
    pthread_setname_np(pthread_self(), "nnapid-node");
    pthread_mutex_lock(&pool.mutex);
    for (pool_task *task; (task = wait_for_task());) {
        pool.busy_threads++;
        pthread_mutex_unlock(&pool.mutex);
        task->run(task);

        /* The thread counts as free before `done`, which may lead straight to the next task. */
        pthread_mutex_lock(&pool.mutex);
        pool.busy_threads--;
        task->lane->active--;
        pool_task *next = take_first(&task->lane->waiting);
        if (next) make_ready(next);
        pthread_mutex_unlock(&pool.mutex);
        task->done(task);
        pthread_mutex_lock(&pool.mutex);
    }
    pool.threads--;
    pthread_mutex_unlock(&pool.mutex);
    return unused;
}

static void add_thread(void) {
    pthread_t thread;
    if (pool.threads == MAX_THREADS || pthread_create(&thread, NULL, serve, NULL) != 0) return;
    pthread_detach(thread);
    pool.threads++;
}

bool pool_start(void) {
    pthread_mutex_lock(&pool.mutex);
    if (pool.threads == 0) add_thread();
    bool started = pool.threads > 0;
    pthread_mutex_unlock(&pool.mutex);
    return started;
}

void pool_lane_init(pool_lane *lane, unsigned width) {
    lane->width = width;
    lane->active = 0;
    TAILQ_INIT(&lane->waiting);
}

unsigned pool_full_width(void) {
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    if (cores < LEAST_FULL_WIDTH) return LEAST_FULL_WIDTH;
    return cores < MAX_THREADS / 4 ? (unsigned)cores : MAX_THREADS / 4;
}

void pool_submit(pool_lane *lane, pool_task *task) {
    task->lane = lane;
    pthread_mutex_lock(&pool.mutex);
    bool starts = lane->active < lane->width;
    if (starts) {
        make_ready(task);
        if (pool.ready_count > pool.threads - pool.busy_threads) add_thread();
    } else {
        task->is_waiting = true;
        TAILQ_INSERT_TAIL(&lane->waiting, task, link);
    }
    pthread_mutex_unlock(&pool.mutex);
    if (starts) pthread_cond_signal(&pool.work_arrived);
}

bool pool_withdraw(pool_task *task) {
    pthread_mutex_lock(&pool.mutex);
    bool was_waiting = task->is_waiting;
    if (was_waiting) TAILQ_REMOVE(&task->lane->waiting, task, link);
    task->is_waiting = false;
    pthread_mutex_unlock(&pool.mutex);
    return was_waiting;
}
