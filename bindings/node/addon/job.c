#include "bindings/node/addon/job.h"

#include <nnapid.h>
#include <stdlib.h>
#include <string.h>

static void run(pool_task *task) {
    job *self = (job *)task;
    if (self->environment->closing) return;
    self->code = self->type->run(self);
    if (self->code != ANEURALNETWORKS_NO_ERROR) self->message = strdup(nnapid_last_error());
}

/* `env` is NULL for an orphan. */
static void dispose(napi_env env, job *self) {
    if (env) LIST_REMOVE(self, link);
    if (self->type->interrupt) self->subject->job = NULL;
    if (self->product) self->type->discard(self->product);
    if (self->pinned) napi_delete_reference(env, self->pinned);
    handle_release(env, self->subject);
    handle_release(env, self->helper);
    free(self->request);
    free(self->message);
    free(self);
}

static void done(pool_task *task) {
    job *self = (job *)task;
    environment *home = self->environment;
    pthread_mutex_lock(&home->mutex);
    bool is_orphan = self->fate == JOB_ORPHANED;
    self->fate = JOB_DONE;
    pthread_mutex_unlock(&home->mutex);
    if (is_orphan) {
        dispose(NULL, self);
        environment_release(home);
    } else {
        napi_call_threadsafe_function(home->completions, task, napi_tsfn_nonblocking);
        environment_task_done(home);
    }
}

void job_cancel(job *self) {
    if (!pool_withdraw(&self->task)) {
        self->type->interrupt(self);
        return;
    }
    self->code = ANEURALNETWORKS_OP_FAILED;
    self->message = strdup("the work was cancelled");
    done(&self->task);
}

static void settle(napi_env env, napi_value function, void *context, void *data) {
    (void)function;
    environment *home = context;
    if (!env || home->closing) return; /* close_environment has disposed of the job. */

    job *self = data;
    napi_value value = NULL;
    if (self->code == ANEURALNETWORKS_NO_ERROR) {
        value = self->type->resolve ? self->type->resolve(env, self) : make_number(env, 0);
        if (!value) self->code = ANEURALNETWORKS_OUT_OF_MEMORY;
    }
    if (value) {
        napi_resolve_deferred(env, self->deferred, value);
    } else {
        const char *message = self->message ? self->message : "out of memory";
        napi_reject_deferred(env, self->deferred, make_error(env, self->code, message));
    }
    dispose(env, self);
    if (LIST_EMPTY(&home->jobs)) napi_unref_threadsafe_function(env, home->completions);
}

/* Such a job may be waiting for a daemon. It cleans up after itself, so nobody waits for it. */
static void orphan_unpinned_jobs(environment *home) {
    pthread_mutex_lock(&home->mutex);
    for (job *each = LIST_FIRST(&home->jobs), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        if (each->pinned || each->fate != JOB_PENDING) continue;
        LIST_REMOVE(each, link);
        each->fate = JOB_ORPHANED;
        environment_retain(home);
        home->unfinished_tasks--;
    }
    pthread_mutex_unlock(&home->mutex);
}

/* The other jobs use JavaScript's buffers, so they must end before Node frees those. */
static void close_environment(void *data) {
    napi_env env = data;
    environment *home = environment_of(env);
    home->closing = true;
    for (job *each = LIST_FIRST(&home->jobs); each; each = LIST_NEXT(each, link))
        if (each->type->interrupt) job_cancel(each);
    orphan_unpinned_jobs(home);
    environment_wait_for_tasks(home);
    for (job *each = LIST_FIRST(&home->jobs), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        dispose(env, each);
    }
}

static void completions_closed(napi_env env, void *home, void *hint) {
    (void)env, (void)hint;
    environment_release(home);
}

bool job_prepare_environment(napi_env env, environment *home) {
    if (napi_create_threadsafe_function(env, NULL, NULL, make_string(env, "nnapid"), 0, 1, home,
                                        completions_closed, home, settle,
                                        &home->completions) != napi_ok)
        return false;
    environment_retain(home);
    /* Hooks run last to first, so this one precedes the thread-safe function's own. */
    return napi_unref_threadsafe_function(env, home->completions) == napi_ok &&
           napi_add_env_cleanup_hook(env, close_environment, env) == napi_ok;
}

napi_value job_start(napi_env env, pool_lane *lane, job plan, napi_value pinned) {
    job *self = malloc(sizeof *self);
    if (!self) {
        free(plan.request);
        return throw_out_of_memory(env);
    }
    environment *home = environment_of(env);
    bool is_first = LIST_EMPTY(&home->jobs);
    *self = plan;
    self->task = (pool_task){.run = run, .done = done};
    self->environment = home;
    handle_retain(self->subject);
    handle_retain(self->helper);
    if (self->type->interrupt) self->subject->job = self;
    LIST_INSERT_HEAD(&home->jobs, self, link);

    napi_value promise;
    if ((pinned && napi_create_reference(env, pinned, 1, &self->pinned) != napi_ok) ||
        napi_create_promise(env, &self->deferred, &promise) != napi_ok) {
        dispose(env, self);
        return throw_out_of_memory(env);
    }
    if (is_first) napi_ref_threadsafe_function(env, home->completions);
    environment_submit(home, lane, &self->task);
    return promise;
}

napi_value job_resolve_text(napi_env env, job *self) {
    return make_string(env, self->product);
}
