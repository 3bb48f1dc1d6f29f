/* What the addon keeps for each JavaScript environment: the main thread, or one worker.
 *
 * Only that environment's thread may use it, except where a function says otherwise. */
#pragma once

#include <node_api.h>
#include <pthread.h>

#include "bindings/node/addon/pool.h"

typedef struct environment {
    /* Node finalizes objects in no fixed order, so each of them holds a reference. */
    _Atomic unsigned references;
    _Atomic bool closing;
    napi_ref error_class;
    napi_threadsafe_function completions;
    LIST_HEAD(, job) jobs; /* Those whose promise is pending. */

    pool_lane preparation; /* Loading and compiling. */
    pool_lane requests;    /* Short calls that may wait for a daemon. */
    pool_lane disposal;    /* One at a time, so that objects are freed before what they refer to. */

    pthread_mutex_t mutex; /* Guards the rest, and each job's `fate`. */
    pthread_cond_t drained;
    unsigned unfinished_tasks;
} environment;

/* NULL on failure. It lives at least as long as `env`. */
environment *environment_create(napi_env env);
environment *environment_of(napi_env env);
/* Any thread may call these two, and the last two. */
environment *environment_retain(environment *self);
void environment_release(environment *self);

/* The task's `done` must end with environment_task_done. */
void environment_submit(environment *self, pool_lane *lane, pool_task *task);
void environment_task_done(environment *self);
void environment_wait_for_tasks(environment *self);
