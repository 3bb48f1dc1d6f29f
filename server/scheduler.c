#include "server/scheduler.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "server/protocol/message.h"
#include "server/time_slice.h"

enum {
    MILLISECOND = 1000000,
    TICK_NS = 5 * MILLISECOND,
    USAGE_MEMORY_NS = 250 * MILLISECOND,
    USAGE_MARGIN_NS = 2 * MILLISECOND, /* Keeps near-equals from displacing each other. */
    /* So that a flood of urgent work cannot stop all else, a flow left waiting this long has */
    STARVED_NS = 250 * MILLISECOND,
    FAVOUR_NS = 10 * MILLISECOND,          /* its priority put first for this long, */
    FAVOUR_INTERVAL_NS = 50 * MILLISECOND, /* once in each such interval. */
    SPARE_WORKER_SECONDS = 2,
};

typedef struct worker {
    nnd_scheduler *scheduler;
    sem_t wake;
    nnd_job *job;
    LIST_ENTRY(worker) link;
} worker;

struct nnd_scheduler {
    pthread_mutex_t lock;
    pthread_cond_t changed; /* Wakes the ticker, and whoever waits for the workers to end. */
    pthread_t ticker;
    uint32_t slots, running_count, waiting_count, worker_count;
    LIST_HEAD(, nnd_flow) waiting_flows;
    TAILQ_HEAD(, nnd_job) running;
    LIST_HEAD(, worker) idle; /* The latest first: its cache is warm. */
    nnd_job *to_wake;
    uint64_t favoured_until[NN_PRIORITY_COUNT], next_favour;
    bool ticking, stopping;
};

void flow_init(nnd_flow *flow, uint32_t priority, nnd_flow *group) {
    *flow = (struct nnd_flow){.priority = priority, .group = group};
    TAILQ_INIT(&flow->waiting);
}

static void fade_usage(nnd_flow *flow, uint64_t now) {
    for (; flow && flow->usage_at != now; flow = flow->group) {
        flow->usage_ns /= 1 + (double)(now - flow->usage_at) / USAGE_MEMORY_NS;
        flow->usage_at = now;
    }
}

static void charge(nnd_job *job, uint64_t now) {
    for (nnd_flow *flow = job->flow; flow; flow = flow->group)
        flow->usage_ns += (double)(now - job->charged_at);
    job->charged_at = now;
    fade_usage(job->flow, now);
}

static uint32_t rank(const nnd_scheduler *self, const nnd_flow *flow, uint64_t now) {
    return now < self->favoured_until[flow->priority] ? UINT32_MAX : flow->priority;
}

/* Two flows compete as the widest groups that they do not have in common. */
static void find_rivals(const nnd_flow **a, const nnd_flow **b) {
    while ((*a)->group != (*b)->group) {
        *a = (*a)->group;
        *b = (*b)->group;
    }
}

static bool precedes(const nnd_scheduler *self, const nnd_flow *a, const nnd_flow *b,
                     uint64_t now) {
    if (a->priority != b->priority) return rank(self, a, now) > rank(self, b, now);
    find_rivals(&a, &b);
    return a->usage_ns < b->usage_ns;
}

static bool displaces(const nnd_scheduler *self, const nnd_flow *a, const nnd_flow *b,
                      uint64_t now) {
    if (a->priority != b->priority) return precedes(self, a, b, now);
    find_rivals(&a, &b);
    return 1.5 * a->usage_ns + USAGE_MARGIN_NS < b->usage_ns;
}

static void enqueue(nnd_scheduler *self, nnd_job *job, uint64_t now) {
    nnd_flow *flow = job->flow;
    if (TAILQ_EMPTY(&flow->waiting)) {
        LIST_INSERT_HEAD(&self->waiting_flows, flow, link);
        flow->waiting_since = now;
    }
    if (job->started)
        TAILQ_INSERT_HEAD(&flow->waiting, job, link);
    else
        TAILQ_INSERT_TAIL(&flow->waiting, job, link);
    self->waiting_count++;
}

static void dequeue(nnd_scheduler *self, nnd_job *job) {
    TAILQ_REMOVE(&job->flow->waiting, job, link);
    if (TAILQ_EMPTY(&job->flow->waiting)) LIST_REMOVE(job->flow, link);
    self->waiting_count--;
}

static void give_up_slot(nnd_scheduler *self, nnd_job *job) {
    if (!job->holds_slot) return;
    job->holds_slot = false;
    TAILQ_REMOVE(&self->running, job, link);
    self->running_count--;
}

static void let_run(nnd_scheduler *self, nnd_job *job, uint64_t now) {
    dequeue(self, job);
    job->flow->started += !job->started;
    job->started = true;
    job->charged_at = now;
    job->next_to_wake = self->to_wake;
    self->to_wake = job;
}

/* Threads are woken outside the lock, since one may take this core at once. */
static void unlock_and_wake(nnd_scheduler *self) {
    nnd_job *woken = self->to_wake;
    self->to_wake = NULL;
    pthread_mutex_unlock(&self->lock);
    while (woken) {
        sem_t *thread = woken->thread;
        woken = woken->next_to_wake;
        sem_post(thread);
    }
}

static void *work(void *argument);

static bool assign_worker(nnd_scheduler *self, nnd_job *job) {
    worker *chosen = LIST_FIRST(&self->idle);
    if (chosen) {
        LIST_REMOVE(chosen, link);
    } else {
        chosen = calloc(1, sizeof *chosen);
        if (!chosen) return false;
        chosen->scheduler = self;
        sem_init(&chosen->wake, 0, 0);
        pthread_t thread;
        if (pthread_create(&thread, NULL, work, chosen) != 0) {
            free(chosen);
            return false;
        }
        pthread_detach(thread);
        self->worker_count++;
    }
    chosen->job = job;
    job->thread = &chosen->wake;
    return true;
}

/* The least deserving of the running jobs that `flow` may displace, or NULL. */
static nnd_job *job_to_displace(nnd_scheduler *self, const nnd_flow *flow, uint64_t now) {
    nnd_job *worst = NULL, *each;
    TAILQ_FOREACH(each, &self->running, link) {
        if (displaces(self, flow, each->flow, now) &&
            (!worst || !precedes(self, each->flow, worst->flow, now)))
            worst = each;
    }
    return worst;
}

/* Of the flows that can have a slot now. */
static nnd_flow *most_deserving(nnd_scheduler *self, uint64_t now) {
    bool is_full = self->running_count >= self->slots;
    nnd_flow *best = NULL, *each;
    LIST_FOREACH(each, &self->waiting_flows, link) {
        fade_usage(each, now);
        /* This bounds the threads and arenas that one flow can hold. */
        if (!TAILQ_FIRST(&each->waiting)->started && each->started >= self->slots) continue;
        if (best && precedes(self, best, each, now)) continue;
        if (!is_full || job_to_displace(self, each, now)) best = each;
    }
    return best;
}

static void dispatch(nnd_scheduler *self, uint64_t now) {
    nnd_job *running;
    if (self->waiting_count) TAILQ_FOREACH(running, &self->running, link) charge(running, now);
    for (nnd_flow *best; (best = most_deserving(self, now));) {
        nnd_job *displaced =
            self->running_count < self->slots ? NULL : job_to_displace(self, best, now);
        nnd_job *chosen = TAILQ_FIRST(&best->waiting);
        if (!chosen->thread && !assign_worker(self, chosen)) break;
        if (displaced) {
            give_up_slot(self, displaced);
            displaced->must_park = true;
        }
        let_run(self, chosen, now);
        best->waiting_since = now;
        chosen->holds_slot = true;
        TAILQ_INSERT_TAIL(&self->running, chosen, link);
        self->running_count++;
    }
    if (self->waiting_count && !self->ticking) pthread_cond_broadcast(&self->changed);
}

static void queue_and_dispatch(nnd_scheduler *self, nnd_job *job) {
    pthread_mutex_lock(&self->lock);
    uint64_t now = nn_now_ns();
    if (job->started) charge(job, now);
    job->must_park = false;
    enqueue(self, job, now);
    dispatch(self, now);
    unlock_and_wake(self);
}

static void await_turn(nnd_scheduler *self, nnd_job *job) {
    queue_and_dispatch(self, job);
    TEMP_FAILURE_RETRY(sem_wait(job->thread));
}

static void park_if_displaced(nn_control *control) {
    nnd_job *job = (struct nnd_job *)control;
    if (job->must_park) await_turn(control->context, job);
}

static void finish(nnd_scheduler *self, nnd_job *job, worker *now_idle) {
    pthread_mutex_lock(&self->lock);
    uint64_t now = nn_now_ns();
    charge(job, now);
    give_up_slot(self, job);
    job->flow->started--;
    if (now_idle) {
        now_idle->job = NULL;
        LIST_INSERT_HEAD(&self->idle, now_idle, link);
    }
    dispatch(self, now);
    unlock_and_wake(self);
}

/* Returns false if the worker is no longer needed. */
static bool await_job(worker *me) {
    nnd_scheduler *self = me->scheduler;
    for (;;) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += SPARE_WORKER_SECONDS;
        if (sem_timedwait(&me->wake, &until) == 0 && me->job) return true;
        pthread_mutex_lock(&self->lock);
        bool leave = !me->job && (self->stopping || self->worker_count > self->slots);
        if (leave) {
            LIST_REMOVE(me, link);
            free(me);
            self->worker_count--;
            pthread_cond_broadcast(&self->changed);
        }
        pthread_mutex_unlock(&self->lock);
        if (leave) return false;
    }
}

static void *work(void *argument) {
    worker *me = argument;
    while (await_job(me)) {
        nnd_job *job = me->job;
        time_slice_choose(job->flow->priority);
        job->run(job);
        finish(me->scheduler, job, me);
        job->dispose(job);
    }
    return NULL;
}

/* The favour goes to a priority, within which the usual order holds, so more flows earn no more. */
static void favour_starved_priority(nnd_scheduler *self, uint64_t now) {
    if (now < self->next_favour) return;
    uint32_t highest_running = 0;
    const nnd_job *job;
    TAILQ_FOREACH(job, &self->running, link)
    highest_running = MAX(highest_running, job->flow->priority);
    nnd_flow *starved = NULL, *each;
    LIST_FOREACH(each, &self->waiting_flows, link) {
        if (each->priority >= highest_running || now - each->waiting_since < STARVED_NS) continue;
        if (!starved ||
            self->favoured_until[each->priority] < self->favoured_until[starved->priority])
            starved = each;
    }
    if (!starved) return;
    self->favoured_until[starved->priority] = now + FAVOUR_NS;
    self->next_favour = now + FAVOUR_INTERVAL_NS;
}

/* A stopped job needs no slot to fail. Returns those that have no thread to do it on. */
static nnd_job *release_stopped_jobs(nnd_scheduler *self, uint64_t now) {
    nnd_job *threadless = NULL;
    for (nnd_flow *each = LIST_FIRST(&self->waiting_flows), *next_flow; each; each = next_flow) {
        next_flow = LIST_NEXT(each, link);
        for (nnd_job *waiter = TAILQ_FIRST(&each->waiting), *next; waiter; waiter = next) {
            next = TAILQ_NEXT(waiter, link);
            if (!nn_control_stopped(&waiter->control)) continue;
            if (waiter->thread) {
                let_run(self, waiter, now);
            } else {
                dequeue(self, waiter);
                waiter->next_to_wake = threadless;
                threadless = waiter;
            }
        }
    }
    return threadless;
}

/* Looks again at whatever waits, as time passes. It sleeps while nothing does. */
static void *tick(void *argument) {
    nnd_scheduler *self = argument;
    pthread_mutex_lock(&self->lock);
    while (!self->stopping) {
        self->ticking = self->waiting_count > 0;
        if (!self->ticking) {
            pthread_cond_wait(&self->changed, &self->lock);
            continue;
        }
        uint64_t now = nn_now_ns();
        nnd_job *stopped = release_stopped_jobs(self, now);
        favour_starved_priority(self, now);
        dispatch(self, now);
        unlock_and_wake(self);
        for (nnd_job *next; stopped; stopped = next) {
            next = stopped->next_to_wake;
            stopped->run(stopped);
            stopped->dispose(stopped);
        }
        nanosleep(&(struct timespec){.tv_nsec = TICK_NS}, NULL);
        pthread_mutex_lock(&self->lock);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static void prepare(nnd_scheduler *self, nnd_job *job, sem_t *thread) {
    job->control.between_operations = park_if_displaced;
    job->control.context = self;
    job->thread = thread;
    job->started = false;
}

void scheduler_submit(nnd_scheduler *self, nnd_job *job) {
    prepare(self, job, NULL);
    queue_and_dispatch(self, job);
}

void scheduler_run_here(nnd_scheduler *self, nnd_job *job) {
    sem_t turn;
    sem_init(&turn, 0, 0);
    prepare(self, job, &turn);
    time_slice_choose(job->flow->priority);
    await_turn(self, job);
    job->run(job);
    finish(self, job, NULL);
    job->thread = NULL;
    sem_destroy(&turn);
}

scheduler_load scheduler_describe(nnd_scheduler *self) {
    pthread_mutex_lock(&self->lock);
    scheduler_load load = {self->running_count, self->waiting_count};
    pthread_mutex_unlock(&self->lock);
    return load;
}

nnd_scheduler *scheduler_create(uint32_t slots) {
    nnd_scheduler *self = malloc(sizeof *self);
    if (!self) return NULL;
    *self = (nnd_scheduler){
        .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .slots = slots};
    TAILQ_INIT(&self->running);
    if (pthread_create(&self->ticker, NULL, tick, self) == 0) return self;
    free(self);
    return NULL;
}

void scheduler_destroy(nnd_scheduler *self) {
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    pthread_cond_broadcast(&self->changed);
    worker *each;
    LIST_FOREACH(each, &self->idle, link) sem_post(&each->wake);
    while (self->worker_count) pthread_cond_wait(&self->changed, &self->lock);
    pthread_mutex_unlock(&self->lock);
    pthread_join(self->ticker, NULL);
    free(self);
}
