#include "server/status.h"
#include "server/archive.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "server/protocol/report.h"

static json_object *add_section(json_object *status, const char *key) {
    return nn_json_put(status, key, json_object_new_object());
}

static void put_milliseconds(json_object *object, const char *key, double seconds) {
    char text[32];
    snprintf(text, sizeof text, "%.3f", seconds * 1e3);
    nn_json_put(object, key, json_object_new_double_s(seconds * 1e3, text));
}

static void write_daemon(const nnd_service *service, json_object *daemon) {
    nn_json_put_number(daemon, "pid", (uint64_t)getpid());
    nn_json_put_number(daemon, "uptime_seconds", (nn_now_ns() - service->started_ns) / 1000000000);
    nn_json_put_flag(daemon, "seccomp", service->sandboxed);
    nn_json_put_number(daemon, "connections", service->account.connections);
    nn_json_put(daemon, "addresses", json_object_get(service->addresses));
}

static void write_client(const nnd_client *client, json_object *entry) {
    uint64_t objects = 0;
    for (object_kind kind = 0; kind < OBJECT_KINDS; kind++) objects += client->object_counts[kind];
    nn_json_put_number(entry, "id", client->id);
    nn_json_put_number(entry, "pid", (uint64_t)client->account->peer.pid);
    nn_json_put_text(entry, "transport", client->account->peer.is_local ? "unix" : "tcp");
    nn_json_put_number(entry, "objects", objects);
    nn_json_put_number(entry, "compilations", client->object_counts[OBJECT_COMPILATION]);
    nn_json_put_number(entry, "memory_bytes", client->account->allowance.used);
    nn_json_put_number(entry, "pending", client->unanswered);
    nn_json_put_number(entry, "executions", client->executions);
}

static bool may_see(const nnd_client *viewer, const nnd_client *client) {
    return viewer &&
           (viewer->account->peer.user.uid == 0 ||
            account_at(viewer->account, ACCOUNT_USER) == account_at(client->account, ACCOUNT_USER));
}

static void write_holdings(const nnd_service *service, const nnd_client *viewer,
                           json_object *status) {
    json_object *clients = nn_json_put(status, "clients", json_object_new_array());
    uint64_t model_count = 0, compilation_count = 0;
    const nnd_client *each;
    LIST_FOREACH(each, &service->clients, link) {
        if (may_see(viewer, each))
            write_client(each, nn_json_append(clients, json_object_new_object()));
        model_count += each->object_counts[OBJECT_MODEL];
        compilation_count += each->object_counts[OBJECT_COMPILATION];
    }
    json_object *models = add_section(status, "models");
    nn_json_put_number(models, "models", model_count);
    nn_json_put_number(models, "compilations", compilation_count);
    nn_json_put_number(models, "constant_bytes", payload_shared_bytes());
    nn_json_put_number(models, "archived_bytes", archive_bytes());

    size_t resident_bytes = 0;
    uv_resident_set_memory(&resident_bytes);
    json_object *memory = add_section(status, "memory");
    nn_json_put_number(memory, "resident_bytes", resident_bytes);
    nn_json_put_number(memory, "client_bytes", service->account.allowance.used);
    nn_json_put_number(memory, "limit_bytes", service->account.allowance.limit);
    nn_json_put_number(memory, "budget_bytes", service->options.engine.memory_budget);
}

static void write_latency(const nnd_statistics *counts, json_object *latency) {
    uint64_t executions = statistics_executions(counts);
    nn_json_put_number(latency, "executions", executions);
    nn_json_put_number(latency, "failures", counts->failed_executions);
    put_milliseconds(latency, "mean_ms",
                     (double)counts->total_latency_ns * 1e-9 / fmax((double)executions, 1));
    put_milliseconds(latency, "p50_ms", statistics_quantile_seconds(counts, 0.5));
    put_milliseconds(latency, "p99_ms", statistics_quantile_seconds(counts, 0.99));
}

void status_write(nnd_service *service, const nnd_client *viewer, json_object *status) {
    nn_json_put_text(status, "mode", "daemon");
    nn_json_put_text(status, "version", NNAPID_VERSION);
    nn_json_put(status, "engine", nn_report_engine(service->engine));
    write_daemon(service, add_section(status, "daemon"));
    write_holdings(service, viewer, status);

    scheduler_load load = scheduler_describe(service->scheduler);
    json_object *queue = add_section(status, "queue");
    nn_json_put_number(queue, "running", load.running);
    nn_json_put_number(queue, "waiting", load.waiting);
    nn_json_put_number(queue, "refused", service->statistics.refused_requests);
    write_latency(&service->statistics, add_section(status, "latency"));
}

int daemon_status(nnd_request *self, nn_error *error) {
    (void)error;
    status_write(self->client->service, self->client, self->result);
    return 0;
}
