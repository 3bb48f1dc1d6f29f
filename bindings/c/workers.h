/* The threads that run asynchronous computations. They start on demand, are reused, and end after
 * idling. Any thread may call this. */
#pragma once

#include <sys/queue.h>

#include "runtime/model/control.h"

typedef struct nn_task {
    void (*run)(struct nn_task *task);
    const nn_control *control; /* Once it has stopped, `run` fails at once. */
    /* The rest is the workers' own. */
    TAILQ_ENTRY(nn_task) entry;
    bool queued;
    unsigned forks;
} nn_task;

/* Tasks start in order of submission. */
int nn_workers_submit(nn_task *task, nn_error *error);

typedef enum nn_task_place { NN_TASK_QUEUED, NN_TASK_WITHDRAWN, NN_TASK_STARTED } nn_task_place;

/* Takes the task back if it is next in line or has been stopped, for a caller that would only wait
 * for it. */
nn_task_place nn_workers_withdraw(nn_task *task);

/* Whether the task was submitted in a parent process, whose workers a fork does not copy. */
bool nn_workers_lost(const nn_task *task);

/* A task brackets a long wait with these, so that others may run in its place. */
void nn_workers_begin_waiting(void);
void nn_workers_end_waiting(void);
