#include "bindings/c/remote/link.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct nn_waiter {
    LIST_ENTRY(nn_waiter) entry;
    nn_exchange *exchange;
    uint64_t id;
    pthread_cond_t wake;
    bool sent, answered;
} nn_waiter;

static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, nn_link) registry;

static void lock_registry(void) {
    pthread_mutex_lock(&registry_lock);
}

static void unlock_registry(void) {
    pthread_mutex_unlock(&registry_lock);
}

/* A child that kept the sockets would steal its parent's replies, and hide its parent's death. */
static void disown_links(void) {
    for (nn_link *link; (link = LIST_FIRST(&registry));) {
        LIST_REMOVE(link, registration);
        close(link->socket);
        link->retired = true;
        link->inherited = true;
    }
    unlock_registry();
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(lock_registry, unlock_registry, disown_links);
}

static void destroy(nn_keeper *keeper) {
    nn_link *link = (nn_link *)keeper;
    if (!link->inherited) {
        lock_registry();
        LIST_REMOVE(link, registration);
        close(link->socket);
        unlock_registry();
        nn_frame_reader_clear(&link->reader);
        json_tokener_free(link->parser);
    }
    free(link);
}

int nn_link_create(int family, nn_link **created, nn_error *error) {
    nn_link *link = malloc(sizeof *link);
    if (!link) return nn_out_of_memory(error);
    *link = (nn_link){.keeper = {1, destroy},
                      .send_lock = PTHREAD_MUTEX_INITIALIZER,
                      .reader.message_limit = INT32_MAX,
                      .parser = nn_json_parser(),
                      .lock = PTHREAD_MUTEX_INITIALIZER};
    lock_registry();
    link->socket = link->parser ? socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;
    int cause = errno;
    if (link->socket >= 0) LIST_INSERT_HEAD(&registry, link, registration);
    unlock_registry();
    if (link->socket >= 0) {
        *created = link;
        return 0;
    }
    if (link->parser) json_tokener_free(link->parser);
    free(link);
    return nn_fail(error, ANEURALNETWORKS_UNAVAILABLE_DEVICE, "%s", strerror(cause));
}

nn_link *nn_link_retain(nn_link *link) {
    return (nn_link *)nn_keeper_retain(&link->keeper);
}

void nn_link_release(nn_link *link) {
    nn_keeper_release((nn_keeper *)link);
}

int nn_link_check_owner(const nn_link *link, nn_error *error) {
    if (!link->inherited) return 0;
    return nn_fail(error, ANEURALNETWORKS_DEAD_OBJECT,
                   "the daemon holds this compilation for the parent process: "
                   "compile the model again after fork");
}

static int connection_lost(const char *cause, nn_error *error) {
    return nn_fail(error, ANEURALNETWORKS_DEAD_OBJECT, "the connection to the daemon is lost: %s",
                   cause);
}

int nn_link_check_alive(nn_link *link, nn_error *error) {
    NN_TRY(nn_link_check_owner(link, error));
    struct pollfd state = {.fd = link->socket, .events = POLLRDHUP};
    if (poll(&state, 1, 0) != 1) return 0;
    link->retired = true;
    return connection_lost("it has exited or closed it", error);
}

json_object *nn_params_with(const char *key, uint64_t value) {
    json_object *params = json_object_new_object();
    nn_json_put_number(params, key, value);
    return params;
}

uint64_t nn_remaining_ns(const nn_control *control) {
    if (!control || !control->deadline_ns) return 0;
    uint64_t now = nn_now_ns();
    if (control->deadline_ns <= now) return 1;
    return control->deadline_ns - now > INT64_MAX ? 0 : control->deadline_ns - now;
}

/* A failure ends the stream, which whoever reads it then reports. */
static void send_parts(nn_link *link, struct iovec *parts, size_t count, int descriptor) {
    pthread_mutex_lock(&link->send_lock);
    while (count && nn_frame_send(link->socket, &parts, &count, descriptor) >= 0) descriptor = -1;
    if (count) shutdown(link->socket, SHUT_RDWR);
    pthread_mutex_unlock(&link->send_lock);
}

/* An id of 0 makes it a notification. */
static int send_request(nn_link *link, const nn_exchange *exchange, uint64_t id, nn_error *error) {
    json_object *message = json_object_new_object();
    nn_json_put_text(message, "jsonrpc", "2.0");
    if (id) nn_json_put_number(message, "id", id);
    nn_json_put_text(message, "method", nn_method_name(exchange->method));
    nn_json_put(message, "params", exchange->params);
    size_t length = 0, payload_length = 0;
    const char *text = nn_json_text(message, &length);
    struct iovec *parts = reallocarray(NULL, exchange->payload_parts + 2, sizeof *parts);
    int code = 0;
    if (!text || !parts) {
        code = nn_out_of_memory(error);
    } else if (length > NN_MAX_REQUEST_BYTES) {
        code = nn_fail(error, ANEURALNETWORKS_RESOURCE_EXHAUSTED_PERSISTENT,
                       "too many inputs and outputs for the daemon: they take %zu bytes of JSON, "
                       "and the limit is %d",
                       length, NN_MAX_REQUEST_BYTES);
    } else {
        for (size_t i = 0; i < exchange->payload_parts; i++)
            payload_length += (parts[i + 2] = exchange->payload[i]).iov_len;
        nn_frame_header header = nn_frame_header_for(length, payload_length, exchange->descriptor);
        parts[0] = (struct iovec){&header, sizeof header};
        parts[1] = (struct iovec){(void *)text, length};
        send_parts(link, parts, exchange->payload_parts + 2,
                   exchange->descriptor ? *exchange->descriptor : -1);
    }
    free(parts);
    json_object_put(message);
    return code;
}

static void notify(nn_link *link, nn_method method, const char *key, uint64_t value) {
    nn_error ignored;
    send_request(link, &(nn_exchange){method, nn_params_with(key, value)}, 0, &ignored);
}

void nn_link_release_object(nn_link *link, uint32_t handle) {
    if (handle && !link->inherited) notify(link, NN_OBJECT_RELEASE, "handle", handle);
}

void nn_link_cancel(nn_link *link, const nn_control *control) {
    if (link->inherited) return;
    uint64_t id = 0;
    const nn_waiter *waiter;
    pthread_mutex_lock(&link->lock);
    LIST_FOREACH(waiter, &link->waiters, entry) {
        /* A caller that is still sending looks at its control afterwards. */
        if (waiter->exchange->control == control && waiter->sent) id = waiter->id;
    }
    pthread_mutex_unlock(&link->lock);
    if (id) notify(link, NN_REQUEST_CANCEL, "id", id);
}

static int read_failure(const json_object *description, nn_error *error) {
    int code = json_object_get_int(nn_json_field(description, "code"));
    const char *message = json_object_get_string(nn_json_field(description, "message"));
    return nn_fail(error, code > 0 ? code : ANEURALNETWORKS_OP_FAILED, "%s",
                   message ? message : "the daemon gave no reason");
}

static int receive_reply(nn_link *link, nn_exchange *received, nn_error *error) {
    nn_frame_reader *reader = &link->reader;
    for (nn_error cause;;) {
        switch (nn_frame_next(reader, &cause)) {
        case NN_FRAME_COMPLETE: return 0;
        case NN_FRAME_INVALID: return connection_lost(cause.message, error);
        case NN_FRAME_MESSAGE:
            if (nn_json_parse(link->parser, reader->message, reader->header.message_length,
                              &received->reply, &cause))
                return connection_lost(cause.message, error);
            received->reply_length = reader->header.payload_length;
            if (!received->reply_length) break;
            reader->payload = received->reply_payload = malloc(received->reply_length);
            if (!reader->payload) return connection_lost("there is no memory for a reply", error);
            break;
        case NN_FRAME_INCOMPLETE: {
            ssize_t count = nn_frame_receive(reader, link->socket);
            if (count > 0) break;
            if (count == 0) return connection_lost("it has exited or closed it", error);
            return connection_lost(strerror(errno == EAGAIN ? ETIMEDOUT : errno), error);
        }
        }
    }
}

static int deliver(nn_link *link, nn_exchange *received, nn_error *error) {
    uint64_t id = json_object_get_uint64(nn_json_field(received->reply, "id"));
    nn_waiter *waiter;
    LIST_FOREACH(waiter, &link->waiters, entry) {
        if (waiter->id != id || waiter->answered) continue;
        waiter->exchange->reply = received->reply;
        waiter->exchange->reply_payload = received->reply_payload;
        waiter->exchange->reply_length = received->reply_length;
        waiter->answered = true;
        pthread_cond_signal(&waiter->wake);
        return 0;
    }
    /* An error that answers no request is the daemon's reason for hanging up. */
    return read_failure(nn_json_field(received->reply, "error"), error);
}

/* Called and returns with the lock held. */
static void read_for_everyone(nn_link *link) {
    nn_exchange received = {0};
    nn_error error;
    link->reading = true;
    pthread_mutex_unlock(&link->lock);
    int code = receive_reply(link, &received, &error);
    pthread_mutex_lock(&link->lock);
    link->reading = false;
    if (!code && !deliver(link, &received, &error)) return;
    nn_exchange_clear(&received);
    link->death = error;
    link->retired = true;
    shutdown(link->socket, SHUT_RDWR);
}

static void hand_over_reading(nn_link *link) {
    nn_waiter *waiter;
    LIST_FOREACH(waiter, &link->waiters, entry) {
        if (waiter->answered || !waiter->sent) continue;
        pthread_cond_signal(&waiter->wake);
        return;
    }
}

static int await_reply(nn_link *link, nn_waiter *me, nn_error *error) {
    const nn_control *control = me->exchange->control;
    me->sent = true;
    if (control && control->cancelled) {
        me->sent = false; /* Nobody may hand the reading to a thread that is sending. */
        pthread_mutex_unlock(&link->lock);
        notify(link, NN_REQUEST_CANCEL, "id", me->id);
        pthread_mutex_lock(&link->lock);
        me->sent = true;
    }
    while (!me->answered && !link->death.code) {
        if (link->reading)
            pthread_cond_wait(&me->wake, &link->lock);
        else
            read_for_everyone(link);
    }
    if (me->answered) return 0;
    *error = link->death;
    /* Only a greeting can be refused in good order; after it, the objects are lost. */
    if (me->exchange->method != NN_DAEMON_HELLO) error->code = ANEURALNETWORKS_DEAD_OBJECT;
    return error->code;
}

int nn_link_call(nn_link *link, nn_exchange *exchange, nn_error *error) {
    if (nn_link_check_owner(link, error)) {
        json_object_put(exchange->params);
        return error->code;
    }
    uint64_t timeout_ns = nn_remaining_ns(exchange->control);
    if (timeout_ns) nn_json_put_number(exchange->params, "timeout_ns", timeout_ns);
    nn_waiter me = {.exchange = exchange, .wake = PTHREAD_COND_INITIALIZER};
    pthread_mutex_lock(&link->lock);
    me.id = ++link->last_id;
    LIST_INSERT_HEAD(&link->waiters, &me, entry);
    pthread_mutex_unlock(&link->lock);

    int code = send_request(link, exchange, me.id, error);

    pthread_mutex_lock(&link->lock);
    if (!code) code = await_reply(link, &me, error);
    LIST_REMOVE(&me, entry);
    if (!link->reading) hand_over_reading(link);
    pthread_mutex_unlock(&link->lock);
    pthread_cond_destroy(&me.wake);
    if (code) return code;

    json_object *failure = nn_json_field(exchange->reply, "error");
    exchange->result =
        nn_json_field(failure ? failure : exchange->reply, failure ? "data" : "result");
    code = failure ? read_failure(failure, error) : 0;
    if (code == ANEURALNETWORKS_DEAD_OBJECT) link->retired = true;
    return code;
}

void nn_exchange_clear(nn_exchange *exchange) {
    json_object_put(exchange->reply);
    free(exchange->reply_payload);
    *exchange = (nn_exchange){0};
}

int nn_link_create_object(nn_link *link, nn_exchange *exchange, uint32_t *handle, nn_error *error) {
    int code = nn_link_call(link, exchange, error);
    if (!code) code = nn_json_require(exchange->result, "handle", error);
    if (!code) code = nn_json_get_index(exchange->result, "handle", handle, error);
    nn_exchange_clear(exchange);
    return code;
}
