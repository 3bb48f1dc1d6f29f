#include "server/connection.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/dispatch.h"
#include "server/reply.h"

enum {
    UNREAD_REPLY_BYTES = 1 << 20, /* Past this, a client is not read until it reads. */
    STRANGER_MESSAGE_BYTES = 1024,
    SMALLEST_HOARD = 16,
    MOST_STRANGERS = 64, /* Connections that have yet to show the token. */
};

static void free_connection(uv_handle_t *handle) {
    free(handle);
}

static void close_connection(nnd_connection *self) {
    nnd_client *client = self->client;
    log_line(LEVEL_DEBUG, "client %" PRIu64 " left", client->id);
    LIST_REMOVE(self, link);
    LIST_REMOVE(client, link);
    for (nnd_account *each = client->account; each; each = each->parent) each->connections--;
    service_trim_soon(client->service);
    client_close(client);
    requests_cancel(client, NULL);
    if (self->incoming) request_destroy(self->incoming);
    nn_frame_reader_clear(&self->reader);
    json_tokener_free(self->parser);
    client_release(client);
    uv_close((uv_handle_t *)&self->poll, free_connection);
    close(self->socket);
}

static void expel(nnd_connection *self, const nn_error *reason) {
    log_line(LEVEL_WARNING, "dropped client %" PRIu64 ": %s", self->client->id, reason->message);
    reply_with_error(self->client, NULL, reason, json_object_new_object());
    close_connection(self);
}

static int begin_request(nnd_connection *self, nn_error *error) {
    nn_frame_reader *reader = &self->reader;
    nnd_request *incoming =
        request_create(self->client, self->parser, &reader->header, reader->message);
    if (!incoming) return nn_out_of_memory(error);
    if (incoming->error.code) {
        dispatch_request(incoming); /* Refused at once; the reader skips its payload. */
        return 0;
    }
    self->incoming = incoming;
    if (incoming->payload) reader->payload = incoming->payload->data;
    return 0;
}

static void complete_request(nnd_connection *self) {
    nnd_request *incoming = self->incoming;
    int descriptor = nn_frame_take_descriptor(&self->reader);
    self->incoming = NULL;
    if (incoming) {
        incoming->descriptor = descriptor;
        dispatch_request(incoming);
    } else if (descriptor >= 0) {
        nn_close_received(descriptor);
    }
}

static int handle_received_frames(nnd_connection *self, nn_error *error) {
    for (;;) {
        self->reader.message_limit =
            self->client->admitted ? NN_MAX_REQUEST_BYTES : STRANGER_MESSAGE_BYTES;
        switch (nn_frame_next(&self->reader, error)) {
        case NN_FRAME_MESSAGE: NN_TRY(begin_request(self, error)); break;
        case NN_FRAME_COMPLETE: complete_request(self); break;
        case NN_FRAME_INCOMPLETE: return 0;
        case NN_FRAME_INVALID: return error->code;
        }
    }
}

static void on_ready(uv_poll_t *poll, int status, int events);

static void watch(nnd_connection *self) {
    size_t unsent = self->client->outbox.unsent_bytes;
    int events =
        (unsent ? UV_WRITABLE : 0) | (unsent > UNREAD_REPLY_BYTES ? UV_DISCONNECT : UV_READABLE);
    if (events != self->events) uv_poll_start(&self->poll, self->events = events, on_ready);
}

static void on_ready(uv_poll_t *poll, int status, int events) {
    nnd_connection *self = (nnd_connection *)poll;
    bool gone = status < 0 || events & UV_DISCONNECT;
    if (!gone && events & UV_WRITABLE) outbox_flush(&self->client->outbox);
    if (!gone && events & UV_READABLE) {
        ssize_t received = nn_frame_receive(&self->reader, self->socket);
        gone = received == 0 || (received < 0 && errno != EAGAIN);
    }
    nn_error error;
    if (gone)
        close_connection(self);
    else if (handle_received_frames(self, &error))
        expel(self, &error);
    else
        watch(self);
}

/* Strangers never crowd out a client: the one that has waited longest makes way. */
static void limit_strangers(nnd_service *service) {
    nnd_connection *each, *oldest = NULL;
    uint32_t count = 0;
    LIST_FOREACH(each, &service->connections, link) {
        if (each->client->admitted) continue;
        oldest = each;
        count++;
    }
    bool full = service->account.connections >= service->options.max_connections;
    if (oldest && (full || count >= MOST_STRANGERS)) close_connection(oldest);
}

/* Whoever holds most of the connections loses the latest to any other that wants one. */
static bool limit_hoarder(const nnd_client *newcomer, account_level level) {
    const nnd_service *service = newcomer->service;
    nnd_connection *each;
    LIST_FOREACH(each, &service->connections, link) {
        const nnd_account *holder = account_at(each->client->account, level);
        if (holder == account_at(newcomer->account, level) ||
            holder->connections < SMALLEST_HOARD ||
            holder->connections <= service->account.connections / 2 ||
            (!newcomer->admitted && !holder->peer.is_local))
            continue;
        nn_error reason;
        nn_fail(&reason, ANEURALNETWORKS_RESOURCE_EXHAUSTED_TRANSIENT,
                "this %s holds %u connections, and another needs one",
                level == ACCOUNT_USER ? "user" : "process", holder->connections);
        expel(each, &reason);
        return true;
    }
    return false;
}

static void admit(nnd_connection *self) {
    nnd_client *client = self->client;
    nnd_service *service = client->service;
    uint32_t limit = service->options.max_connections;
    if (service->account.connections >= limit && !limit_hoarder(client, ACCOUNT_PROCESS))
        limit_hoarder(client, ACCOUNT_USER);
    LIST_INSERT_HEAD(&service->connections, self, link);
    LIST_INSERT_HEAD(&service->clients, client, link);
    for (nnd_account *each = client->account; each; each = each->parent) each->connections++;
    if (service->account.connections <= limit) {
        on_ready(&self->poll, 0, 0);
        return;
    }
    service->statistics.refused_connections++;
    nn_error error;
    nn_fail(&error, ANEURALNETWORKS_RESOURCE_EXHAUSTED_TRANSIENT,
            "the daemon serves at most %u connections (--max-connections)", limit);
    expel(self, &error);
}

void connection_open(nnd_service *service, int socket, bool is_local) {
    limit_strangers(service);
    if (!is_local) nn_tune_tcp_socket(socket);
    nnd_peer peer = is_local ? peer_of_unix_socket(socket)
                             : peer_of_tcp_socket(socket, service->socket_directory);
    nnd_connection *self = calloc(1, sizeof *self);
    json_tokener *parser = nn_json_parser();
    nnd_client *client = client_create(service, socket, &peer);
    if (!self || !parser || !client || uv_poll_init(&service->loop, &self->poll, socket) != 0) {
        log_line(LEVEL_ERROR, "refused a connection: out of memory");
        if (parser) json_tokener_free(parser);
        if (client) client_release(client);
        free(self);
        close(socket);
        return;
    }
    self->socket = socket;
    self->parser = parser;
    self->client = client;
    log_line(LEVEL_DEBUG, "client %" PRIu64 " connected (%s, uid %d, pid %d)", client->id,
             is_local ? "unix" : "tcp", (int)peer.user.uid, peer.pid);
    admit(self);
}

void connections_watch_output(nnd_service *service) {
    nnd_connection *each;
    LIST_FOREACH(each, &service->connections, link) watch(each);
}

void connections_close(nnd_service *service, bool even_busy) {
    for (nnd_connection *each = LIST_FIRST(&service->connections), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        const nnd_client *client = each->client;
        if (even_busy || (!each->incoming && !client->unanswered && !client->outbox.unsent_bytes))
            close_connection(each);
    }
}
