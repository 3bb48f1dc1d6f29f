#include "server/lifecycle.h"

#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "runtime/executor/resources.h"
#include "server/connection.h"
#include "server/listener.h"
#include "server/metrics.h"

enum {
    DRAIN_POLL_MS = 5,
    DESCRIPTORS_PER_CONNECTION = 4, /* Its socket, two received ones and a cache file. */
    OWN_DESCRIPTORS = 128,
};

/* With room for every connection, accepting one never fails for want of a descriptor. */
static void fit_descriptor_limit(nnd_options *options) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    rlim_t spare = limit.rlim_max - MIN(limit.rlim_max / 2, OWN_DESCRIPTORS);
    if (options->max_connections <= spare / DESCRIPTORS_PER_CONNECTION) return;
    options->max_connections = (uint32_t)(spare / DESCRIPTORS_PER_CONNECTION);
    log_line(LEVEL_WARNING, "the limit on open files leaves room for only %u connections",
             options->max_connections);
}

static void on_output_waiting(uv_async_t *handle) {
    connections_watch_output(handle->loop->data);
}

int lifecycle_init(nnd_service *self, const nnd_options *options, nn_error *error) {
    *self = (nnd_service){.options = *options, .socket_directory = -1, .started_ns = nn_now_ns()};
    account_init_root(&self->account, options);
    fit_descriptor_limit(&self->options);
    if (options->token_file) NN_TRY(nn_token_read(options->token_file, &self->token, error));
    int failure = uv_loop_init(&self->loop);
    if (!failure) failure = uv_async_init(&self->loop, &self->output_waiting, on_output_waiting);
    if (!failure) failure = uv_timer_init(&self->loop, &self->drain_timer);
    if (!failure) failure = uv_timer_init(&self->loop, &self->trim_timer);
    if (failure)
        return nn_fail(error, ANEURALNETWORKS_OP_FAILED, "cannot start the event loop: %s",
                       uv_strerror(failure));
    self->loop.data = self;
    return 0;
}

int lifecycle_start(nnd_service *self, nn_error *error) {
    self->cores = nn_usable_cores();
    NN_TRY(nn_engine_create(&self->options.engine, &self->engine, error));
    self->scheduler = scheduler_create(nn_engine_describe(self->engine).threads);
    return self->scheduler ? 0 : nn_out_of_memory(error);
}

static void continue_draining(uv_timer_t *timer) {
    nnd_service *self = timer->loop->data;
    connections_close(self, nn_now_ns() >= self->drain_deadline_ns);
    if (self->live_clients == 0) uv_stop(&self->loop);
}

void lifecycle_drain(nnd_service *self, uint32_t seconds) {
    self->draining = true;
    self->drain_deadline_ns = nn_now_ns() + seconds * UINT64_C(1000000000);
    listeners_close(self);
    uv_timer_start(&self->drain_timer, continue_draining, 0, DRAIN_POLL_MS);
}

static void close_handle(uv_handle_t *handle, void *unused) {
    (void)unused;
    if (!uv_is_closing(handle)) uv_close(handle, NULL);
}

void lifecycle_end(nnd_service *self) {
    listeners_close(self);
    metrics_close(self);
    if (self->scheduler) scheduler_destroy(self->scheduler);
    if (self->engine) nn_engine_destroy(self->engine);
    if (self->socket_directory >= 0) close(self->socket_directory);
    json_object_put(self->addresses);
    uv_walk(&self->loop, close_handle, NULL);
    uv_run(&self->loop, UV_RUN_DEFAULT);
    uv_loop_close(&self->loop);
}
