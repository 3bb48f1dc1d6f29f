/* Decides whose work runs: by priority, and within one by who has had least lately:
 * first among users, then among a user's processes, then among a process's connections.
 *
 * There are as many slots as computing threads. A job that deserves a slot more than one that holds
 * it starts at once on a thread of its own; the other parks after its current operation. So nobody
 * waits for someone else's long operation. Any thread may call anything here. */
#pragma once

#include <semaphore.h>
#include <sys/queue.h>

#include "runtime/model/control.h"

typedef struct nnd_scheduler nnd_scheduler;
typedef struct nnd_job nnd_job;

/* One connection's jobs of one priority, or a group of such flows. It must outlive its jobs. Every
 * flow that has jobs lies equally deep among the groups. */
typedef struct nnd_flow {
    uint32_t priority;
    struct nnd_flow *group; /* May be NULL. */
    TAILQ_HEAD(, nnd_job) waiting;
    LIST_ENTRY(nnd_flow) link;
    uint32_t started;
    double usage_ns; /* Recent running time, fading. */
    uint64_t usage_at, waiting_since;
} nnd_flow;

struct nnd_job {
    nn_control control; /* Set `cancelled` or `deadline_ns` to stop the job, even while it waits. */
    nnd_flow *flow;
    /* Called once in any case, so it must begin by checking `control`. */
    void (*run)(nnd_job *job);
    void (*dispose)(nnd_job *job); /* Called last, for a submitted job. */

    /* The rest is the scheduler's. */
    TAILQ_ENTRY(nnd_job) link;
    sem_t *thread; /* What its thread waits on; NULL until it has one. */
    nnd_job *next_to_wake;
    bool started, holds_slot;
    atomic_bool must_park;
    uint64_t charged_at;
};

typedef struct scheduler_load {
    uint32_t running, waiting;
} scheduler_load;

void flow_init(nnd_flow *flow, uint32_t priority, nnd_flow *group);

/* NULL if it cannot start. */
nnd_scheduler *scheduler_create(uint32_t slots);
/* Only after its last job has ended. */
void scheduler_destroy(nnd_scheduler *scheduler);
scheduler_load scheduler_describe(nnd_scheduler *scheduler);

void scheduler_submit(nnd_scheduler *scheduler, nnd_job *job);
/* Waits for the job's turn and runs it on the calling thread. */
void scheduler_run_here(nnd_scheduler *scheduler, nnd_job *job);
