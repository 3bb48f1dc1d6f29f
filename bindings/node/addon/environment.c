#include "bindings/node/addon/environment.h"

#include <stdlib.h>

static void finalize(napi_env env, void *data, void *hint) {
    (void)hint;
    environment *self = data;
    if (self->error_class) napi_delete_reference(env, self->error_class);
    environment_release(self);
}

environment *environment_create(napi_env env) {
    environment *self = calloc(1, sizeof *self);
    if (!self) return NULL;
    self->references = 1;
    pool_lane_init(&self->preparation, pool_full_width());
    pool_lane_init(&self->requests, pool_full_width());
    pool_lane_init(&self->disposal, 1);
    pthread_mutex_init(&self->mutex, NULL);
    pthread_cond_init(&self->drained, NULL);
    if (napi_set_instance_data(env, self, finalize, NULL) == napi_ok) return self;
    environment_release(self);
    return NULL;
}

environment *environment_of(napi_env env) {
    void *self = NULL;
    napi_get_instance_data(env, &self);
    return self;
}

environment *environment_retain(environment *self) {
    self->references++;
    return self;
}

void environment_release(environment *self) {
    if (--self->references > 0) return;
    pthread_mutex_destroy(&self->mutex);
    pthread_cond_destroy(&self->drained);
    free(self);
}

void environment_submit(environment *self, pool_lane *lane, pool_task *task) {
    pthread_mutex_lock(&self->mutex);
    self->unfinished_tasks++;
    pthread_mutex_unlock(&self->mutex);
    pool_submit(lane, task);
}

void environment_task_done(environment *self) {
    pthread_mutex_lock(&self->mutex);
    if (--self->unfinished_tasks == 0) pthread_cond_signal(&self->drained);
    pthread_mutex_unlock(&self->mutex);
}

void environment_wait_for_tasks(environment *self) {
    pthread_mutex_lock(&self->mutex);
    while (self->unfinished_tasks > 0) pthread_cond_wait(&self->drained, &self->mutex);
    pthread_mutex_unlock(&self->mutex);
}
