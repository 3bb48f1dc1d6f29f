/* A blocking library call, run on the pool, whose outcome settles a promise.
 *
 * Pending jobs, and nothing else in the addon, keep the event loop alive. */
#pragma once

#include "bindings/node/addon/values.h"

typedef struct job job;

typedef struct job_type {
    /* On a pool thread. Returns a ResultCode. */
    int (*run)(job *self);
    /* The rest are optional, and run on the environment's thread while it has one. */
    /* The promise's value; NULL if it cannot be made. Clears `product` if it takes that over. */
    napi_value (*resolve)(napi_env env, job *self);
    /* Frees a `product` that is left. */
    void (*discard)(void *product);
    /* Hurries `run` to its end, without blocking. A job that has this is its subject's only one. */
    void (*interrupt)(job *self);
} job_type;

struct job {
    pool_task task;
    const job_type *type;
    handle *subject, *helper; /* Retained while the job lives. Either may be NULL. */
    void *request;            /* From malloc, and freed with the job. */
    void *product;

    environment *environment;
    LIST_ENTRY(job) link;
    napi_deferred deferred;
    napi_ref pinned;
    enum { JOB_PENDING, JOB_DONE, JOB_ORPHANED } fate;
    int code;
    char *message;
};

bool job_prepare_environment(napi_env env, environment *home);

/* Starts a copy of `plan`, which gives `type`, `subject`, `helper` and `request`, and returns the
 * promise. `pinned`, if not NULL, is kept from the garbage collector meanwhile. A job that
 * pins nothing may outlive its environment, so it must not use JavaScript's memory. */
napi_value job_start(napi_env env, pool_lane *lane, job plan, napi_value pinned);

/* For a job that has an `interrupt`. One that still waits fails at once, and lets go of all it
 * holds. */
void job_cancel(job *self);

/* A `resolve` for a job whose product is text. */
napi_value job_resolve_text(napi_env env, job *self);
