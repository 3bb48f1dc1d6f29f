#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/lifecycle.h"
#include "server/listener.h"
#include "server/sandbox.h"
#include "server/systemd.h"

static int notifier = -1;

static void on_stop_signal(uv_signal_t *handle, int number) {
    nnd_service *service = handle->loop->data;
    bool again = service->draining;
    log_line(LEVEL_INFO, "%s: %s", number == SIGTERM ? "SIGTERM" : "SIGINT",
             again ? "cancelling what is left" : "finishing accepted work");
    systemd_notify(notifier, "STOPPING=1");
    lifecycle_drain(service, again ? 0 : service->options.drain_seconds);
}

static void prepare_process(void) {
    /* Otherwise a client's socket could become standard error. */
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) exit(EXIT_FAILURE);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* Left to itself, malloc keeps blocks as large as a model's weights, in a heap per thread. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 2 << 20);
    mallopt(M_ARENA_MAX, 4);
}

static int serve(nnd_service *service, nn_error *error) {
    static uv_signal_t handles[2];
    static const int stop_signals[] = {SIGTERM, SIGINT};
    for (size_t i = 0; i < NN_COUNT(handles); i++) {
        uv_signal_init(&service->loop, &handles[i]);
        uv_signal_start(&handles[i], on_stop_signal, stop_signals[i]);
    }
    NN_TRY(listeners_open(service, error));
    NN_TRY(lifecycle_start(service, error));
    notifier = systemd_open_notifier();
    service->sandboxed = sandbox_enter(error) == 0;
    if (!service->sandboxed)
        log_line(LEVEL_WARNING, "serving without a system call filter: %s", error->message);

    nn_engine_report engine = nn_engine_describe(service->engine);
    log_line(LEVEL_INFO, "nnapid " NNAPID_VERSION " is ready: %u threads, %s kernels",
             engine.threads, engine.isa);
    systemd_notify(notifier, "READY=1");
    uv_run(&service->loop, UV_RUN_DEFAULT);
    log_line(LEVEL_INFO, "stopped");
    return 0;
}

int main(int argument_count, char **arguments) {
    static nnd_service service;
    nnd_options options = options_parse(argument_count, arguments);
    prepare_process();
    sandbox_prepare();
    log_configure(options.log_level);
    nn_error error;
    int code = lifecycle_init(&service, &options, &error);
    if (!code) {
        code = serve(&service, &error);
        lifecycle_end(&service);
    }
    if (code) log_line(LEVEL_ERROR, "%s", error.message);
    return code ? EXIT_FAILURE : EXIT_SUCCESS;
}
