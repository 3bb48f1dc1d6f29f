#include "server/metrics.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/protocol/message.h"
#include "server/status.h"

enum { MOST_SCRAPES = 16 };

typedef struct scrape {
    uv_poll_t poll;
    int socket;
    LIST_ENTRY(scrape) link;
    size_t length;
    char request[8192];
} scrape;

/* The figures of daemon.status that are metrics too. A name in _total is a counter. */
static const struct {
    const char *section, *field, *name, *help;
} figures[] = {
    {"daemon", "uptime_seconds", "uptime_seconds", "Time since the daemon started."},
    {"daemon", "seccomp", "seccomp_active", "Whether the system call filter is installed."},
    {"engine", "threads", "threads", "Threads that compute."},
    {"engine", "weight_bytes", "weight_bytes", "Packed weights, each distinct image once."},
    {"engine", "resident_weight_bytes", "resident_weight_bytes", "Packed weights in memory."},
    {"engine", "cache_hits", "cache_hits_total", "Packed weights that plans found ready."},
    {"engine", "cache_misses", "cache_misses_total", "Packed weights that plans had to make."},
    {"models", "models", "models", "Model objects."},
    {"models", "compilations", "compilations", "Compilation objects."},
    {"models", "constant_bytes", "constant_bytes", "Unpacked constants, each distinct set once."},
    {"memory", "resident_bytes", "resident_memory_bytes", "The process's resident memory."},
    {"memory", "client_bytes", "client_memory_bytes", "Memory charged to clients."},
    {"queue", "running", "running_jobs", "Jobs that hold a slot."},
    {"queue", "waiting", "waiting_jobs", "Jobs that wait for a slot."},
    {"queue", "refused", "refused_requests_total", "Requests refused for a full queue."},
    {"latency", "failures", "failed_executions_total", "Executions that ran and failed."},
};

static void write_figure(FILE *out, const char *name, const char *help, uint64_t value) {
    fprintf(out, "# HELP nnapid_%s %s\n# TYPE nnapid_%s %s\nnnapid_%s %" PRIu64 "\n", name, help,
            name, strstr(name, "_total") ? "counter" : "gauge", name, value);
}

static void write_latencies(FILE *out, const nnd_statistics *counts) {
    const char *name = "nnapid_execution_duration_seconds";
    fprintf(out, "# HELP %s From an execution's arrival to its result.\n# TYPE %s histogram\n",
            name, name);
    uint64_t count = 0;
    for (int bucket = 0; bucket < LATENCY_BUCKETS; bucket++) {
        count += counts->latencies[bucket];
        if (bucket % 2 == 0)
            fprintf(out, "%s_bucket{le=\"%.9g\"} %" PRIu64 "\n", name,
                    statistics_bucket_seconds(bucket), count);
    }
    fprintf(out, "%s_bucket{le=\"+Inf\"} %" PRIu64 "\n%s_sum %.9f\n%s_count %" PRIu64 "\n", name,
            count, name, (double)counts->total_latency_ns * 1e-9, name, count);
}

static void write_metrics(FILE *out, nnd_service *service) {
    json_object *status = json_object_new_object();
    status_write(service, NULL, status);
    for (size_t i = 0; i < NN_COUNT(figures); i++) {
        json_object *section = nn_json_field(status, figures[i].section);
        write_figure(out, figures[i].name, figures[i].help,
                     json_object_get_uint64(nn_json_field(section, figures[i].field)));
    }
    json_object_put(status);
    const nnd_statistics *counts = &service->statistics;
    write_figure(out, "clients", "Open connections.", service->account.connections);
    write_figure(out, "connections_total", "Connections accepted.", counts->connections);
    write_figure(out, "refused_connections_total", "Connections refused for the limit.",
                 counts->refused_connections);
    write_latencies(out, counts);
}

/* The answer is a few kilobytes, which a new socket's buffer takes whole. */
static void answer(const scrape *self, nnd_service *service) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out) return;
    bool found = strncmp(self->request, "GET /metrics", 12) == 0 && strchr(" ?", self->request[12]);
    fprintf(out,
            "HTTP/1.1 %s\r\nContent-Type: text/plain; version=0.0.4\r\nConnection: close\r\n\r\n",
            found ? "200 OK" : "404 Not Found");
    if (found)
        write_metrics(out, service);
    else
        fputs("The metrics are at /metrics.\n", out);
    if (fclose(out) == 0) send(self->socket, text, length, MSG_NOSIGNAL);
    free(text);
}

static void free_scrape(uv_handle_t *handle) {
    free(handle);
}

static void close_scrape(scrape *self) {
    LIST_REMOVE(self, link);
    uv_close((uv_handle_t *)&self->poll, free_scrape);
    close(self->socket);
}

static void on_readable(uv_poll_t *poll, int status, int events) {
    (void)events;
    scrape *self = (scrape *)poll;
    ssize_t received = recv(self->socket, self->request + self->length,
                            sizeof self->request - 1 - self->length, 0);
    if (status == 0 && received < 0 && errno == EAGAIN) return;
    if (status == 0 && received > 0) {
        self->length += (size_t)received;
        if (!strstr(self->request, "\n\r\n") && !strstr(self->request, "\n\n")) return;
        answer(self, poll->loop->data);
    }
    close_scrape(self);
}

void metrics_serve(nnd_service *service, int socket) {
    /* One that stalls is closed when enough others have come after it. */
    scrape *stalest = LIST_FIRST(&service->scrapes);
    for (int i = 1; stalest && i < MOST_SCRAPES; i++) stalest = LIST_NEXT(stalest, link);
    if (stalest) close_scrape(stalest);

    scrape *self = calloc(1, sizeof *self);
    if (!self || uv_poll_init(&service->loop, &self->poll, socket) != 0) {
        free(self);
        close(socket);
        return;
    }
    self->socket = socket;
    LIST_INSERT_HEAD(&service->scrapes, self, link);
    uv_poll_start(&self->poll, UV_READABLE, on_readable);
}

void metrics_close(nnd_service *service) {
    while (!LIST_EMPTY(&service->scrapes)) close_scrape(LIST_FIRST(&service->scrapes));
}
