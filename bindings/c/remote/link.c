#include "bindings/c/remote/link.h"

#include <stdlib.h>
#include <unistd.h>

/* How long a caller that needs no reply waits for room in the socket. Later calls send the rest. */
#define FLUSH_NS (5 * NN_SLICE_NS)

typedef struct nn_waiter {
    LIST_ENTRY(nn_waiter) entry;
    nn_exchange *exchange;
    uint64_t id;
    pthread_cond_t wake;
    bool asleep, answered;
} nn_waiter;

/* A frame whose parts are the header, the message's text, and the exchange's payload. */
typedef struct packed_request {
    json_object *message;
    nn_frame_header header;
    struct iovec *parts;
    nn_outgoing frame;
} packed_request;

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
        if (link->channel.socket >= 0) close(link->channel.socket);
        link->channel.dead = true;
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
        nn_channel_destroy(&link->channel);
        unlock_registry();
    }
    free(link);
}

int nn_link_create(int family, uint64_t silence_limit_ns, nn_link **created, nn_error *error) {
    nn_link *link = malloc(sizeof *link);
    if (!link) return nn_out_of_memory(error);
    *link = (nn_link){.keeper = {1, destroy}};
    lock_registry();
    int code = nn_channel_init(&link->channel, family, silence_limit_ns, error);
    if (!code) LIST_INSERT_HEAD(&registry, link, registration);
    unlock_registry();
    if (code)
        free(link);
    else
        *created = link;
    return code;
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

/* An id of 0 makes it a notification. Clear the request whatever the outcome. */
static int pack_request(packed_request *self, const nn_exchange *exchange, uint64_t id,
                        nn_error *error) {
    size_t length = 0, payload_length = 0, count = exchange->payload_parts + 2;
    *self = (packed_request){.message = json_object_new_object(),
                             .parts = reallocarray(NULL, count, sizeof *self->parts)};
    nn_json_put_text(self->message, "jsonrpc", "2.0");
    if (id) nn_json_put_number(self->message, "id", id);
    nn_json_put_text(self->message, "method", nn_method_name(exchange->method));
    nn_json_put(self->message, "params", exchange->params);
    const char *text = nn_json_text(self->message, &length);
    if (!text || !self->parts) return nn_out_of_memory(error);
    if (length > NN_MAX_REQUEST_BYTES)
        return nn_fail(error, ANEURALNETWORKS_RESOURCE_EXHAUSTED_PERSISTENT,
                       "too many inputs and outputs for the daemon: they take %zu bytes of JSON, "
                       "and the limit is %d",
                       length, NN_MAX_REQUEST_BYTES);
    for (size_t i = 0; i < exchange->payload_parts; i++)
        payload_length += (self->parts[i + 2] = exchange->payload[i]).iov_len;
    self->header = nn_frame_header_for(length, payload_length, exchange->descriptor);
    self->parts[0] = (struct iovec){&self->header, sizeof self->header};
    self->parts[1] = (struct iovec){(void *)text, length};
    self->frame =
        (nn_outgoing){self->parts, count, exchange->descriptor ? *exchange->descriptor : -1};
    return 0;
}

static void clear_request(packed_request *self) {
    free(self->parts);
    json_object_put(self->message);
}

/* From here on, a static function is called with the channel's lock held. */

static void post(nn_link *link, nn_method method, json_object *params, uint64_t id) {
    packed_request request;
    nn_error ignored;
    if (pack_request(&request, &(nn_exchange){method, params}, id, &ignored) == 0)
        nn_channel_postpone(&link->channel, &request.frame);
    clear_request(&request);
}

/* If another thread is sending, it does this afterwards. */
static void flush(nn_channel *channel) {
    if (channel->sending || STAILQ_EMPTY(&channel->backlog)) return;
    channel->sending = true;
    uint64_t give_up_ns = nn_deadline_after(FLUSH_NS);
    while (!channel->dead && !STAILQ_EMPTY(&channel->backlog)) {
        if (!nn_channel_send_backlog(channel, !channel->congested) && channel->congested) break;
        if (nn_now_ns() < give_up_ns) continue;
        channel->congested = true;
        break;
    }
    nn_channel_end_turn(channel);
}

static int read_failure(const json_object *description, nn_error *error) {
    int code = json_object_get_int(nn_json_field(description, "code"));
    const char *message = json_object_get_string(nn_json_field(description, "message"));
    return nn_fail(error, code > 0 ? code : ANEURALNETWORKS_OP_FAILED, "%s",
                   message ? message : "the daemon gave no reason");
}

static void deliver(nn_link *link, nn_reply *reply) {
    uint64_t id = json_object_get_uint64(nn_json_field(reply->message, "id"));
    nn_waiter *waiter;
    LIST_FOREACH(waiter, &link->waiters, entry) {
        if (waiter->id != id || waiter->answered) continue;
        waiter->exchange->reply = *reply;
        waiter->answered = true;
        pthread_cond_signal(&waiter->wake);
        return;
    }
    /* It answers a ping or an abandoned call, or else is the daemon's reason for hanging up. */
    json_object *orphan = nn_json_field(nn_json_field(reply->message, "result"), "handle");
    if (!id) {
        nn_error reason;
        read_failure(nn_json_field(reply->message, "error"), &reason);
        nn_channel_end(&link->channel, &reason);
    } else if (orphan) {
        post(link, NN_OBJECT_RELEASE, nn_params_with("handle", json_object_get_uint64(orphan)), 0);
    }
    nn_reply_clear(reply);
}

/* Returns whether anything came. */
static bool read_for_everyone(nn_link *link, bool may_wait) {
    nn_reply reply;
    nn_receipt receipt = nn_channel_receive(&link->channel, may_wait, &reply);
    if (receipt == NN_RECEIVED_REPLY) deliver(link, &reply);
    return receipt != NN_RECEIVED_NOTHING;
}

/* The waiter that is woken reads in turn, or learns of the link's death. */
static void hand_over_reading(nn_link *link) {
    if (link->channel.reading) return;
    nn_waiter *waiter;
    LIST_FOREACH(waiter, &link->waiters, entry) {
        if (waiter->answered || !waiter->asleep) continue;
        pthread_cond_signal(&waiter->wake);
        return;
    }
}

static void read_what_has_come(nn_link *link) {
    while (!link->channel.dead && !link->channel.reading && read_for_everyone(link, false))
        continue;
    hand_over_reading(link);
}

/* Reading also frees a daemon that has stopped reading us until we do. */
static void keep_watch(nn_link *link) {
    read_what_has_come(link);
    if (nn_channel_count_silence(&link->channel))
        post(link, NN_DAEMON_PING, json_object_new_object(), ++link->last_id);
    flush(&link->channel);
}

static int check_may_go_on(const nn_link *link, const nn_control *control, nn_error *error) {
    if (!link->channel.dead) return nn_control_check(control, error);
    *error = link->channel.death;
    return error->code = ANEURALNETWORKS_DEAD_OBJECT;
}

/* A time of 0 is never. */
static void sleep_until(pthread_cond_t *woken, nn_channel *channel, uint64_t time_ns) {
    struct timespec time = {(time_t)(time_ns / 1000000000), (long)(time_ns % 1000000000)};
    if (time_ns)
        pthread_cond_clockwait(woken, &channel->lock, CLOCK_MONOTONIC, &time);
    else
        pthread_cond_wait(woken, &channel->lock);
}

static int send_frame(nn_link *link, nn_outgoing *frame, const nn_control *control,
                      nn_error *error) {
    nn_channel *channel = &link->channel;
    while (channel->sending) {
        NN_TRY(check_may_go_on(link, control, error));
        sleep_until(&channel->turn_ended, channel, nn_deadline_after(NN_SLICE_NS));
    }
    channel->sending = true;
    int code = 0;
    while (frame->count && !(code = check_may_go_on(link, control, error))) {
        bool moved = frame->begun || STAILQ_EMPTY(&channel->backlog)
                         ? nn_channel_send(channel, frame)
                         : nn_channel_send_backlog(channel, true);
        if (!moved) keep_watch(link);
    }
    /* The stream serves other calls too, so a frame that has begun must end. */
    if (frame->begun && frame->count) nn_channel_postpone(channel, frame);
    nn_channel_end_turn(channel);
    flush(channel);
    return code;
}

static int await_reply(nn_link *link, nn_waiter *me, nn_error *error) {
    const nn_control *control = me->exchange->control;
    while (!me->answered) {
        NN_TRY(check_may_go_on(link, control, error));
        if (link->channel.reading) {
            me->asleep = true;
            sleep_until(&me->wake, &link->channel, control ? control->deadline_ns : 0);
            me->asleep = false;
        } else if (!read_for_everyone(link, true)) {
            keep_watch(link);
        }
    }
    return 0;
}

static int exchange_frames(nn_link *link, nn_exchange *exchange, uint64_t id, nn_outgoing *frame,
                           nn_error *error) {
    nn_waiter me = {.exchange = exchange, .id = id, .wake = PTHREAD_COND_INITIALIZER};
    LIST_INSERT_HEAD(&link->waiters, &me, entry);
    int code = send_frame(link, frame, exchange->control, error);
    if (!code) code = await_reply(link, &me, error);
    LIST_REMOVE(&me, entry);
    pthread_cond_destroy(&me.wake);
    hand_over_reading(link);
    exchange->abandoned = frame->begun && !me.answered;
    if (exchange->abandoned) post(link, NN_REQUEST_CANCEL, nn_params_with("id", id), 0);
    flush(&link->channel);
    /* Only a greeting can be refused in good order; after it, the objects are lost. */
    if (code == ANEURALNETWORKS_DEAD_OBJECT && exchange->method == NN_DAEMON_HELLO)
        code = error->code = link->channel.death.code;
    return me.answered ? 0 : code;
}

int nn_link_call(nn_link *link, nn_exchange *exchange, nn_error *error) {
    if (nn_link_check_owner(link, error)) {
        json_object_put(exchange->params);
        return error->code;
    }
    uint64_t timeout_ns = nn_remaining_ns(exchange->control), id = ++link->last_id;
    if (timeout_ns) nn_json_put_number(exchange->params, "timeout_ns", timeout_ns);
    packed_request request;
    int code = pack_request(&request, exchange, id, error);
    if (!code) {
        pthread_mutex_lock(&link->channel.lock);
        code = exchange_frames(link, exchange, id, &request.frame, error);
        pthread_mutex_unlock(&link->channel.lock);
    }
    clear_request(&request);
    if (code) return code;

    json_object *failure = nn_json_field(exchange->reply.message, "error");
    exchange->result =
        nn_json_field(failure ? failure : exchange->reply.message, failure ? "data" : "result");
    code = failure ? read_failure(failure, error) : 0;
    if (code == ANEURALNETWORKS_DEAD_OBJECT) link->retired = true;
    return code;
}

void nn_exchange_clear(nn_exchange *exchange) {
    nn_reply_clear(&exchange->reply);
    *exchange = (nn_exchange){0};
}

int nn_link_create_object(nn_link *link, nn_exchange *exchange, uint32_t *handle, nn_error *error) {
    int code = nn_link_call(link, exchange, error);
    if (!code) code = nn_json_require(exchange->result, "handle", error);
    if (!code) code = nn_json_get_index(exchange->result, "handle", handle, error);
    nn_exchange_clear(exchange);
    return code;
}

void nn_link_release_object(nn_link *link, uint32_t handle) {
    if (!handle || link->channel.dead) return;
    pthread_mutex_lock(&link->channel.lock);
    post(link, NN_OBJECT_RELEASE, nn_params_with("handle", handle), 0);
    flush(&link->channel);
    pthread_mutex_unlock(&link->channel.lock);
}

void nn_link_cancel(nn_link *link, const nn_control *control) {
    if (link->inherited) return;
    nn_waiter *waiter;
    pthread_mutex_lock(&link->channel.lock);
    LIST_FOREACH(waiter, &link->waiters, entry) {
        if (waiter->exchange->control == control) pthread_cond_signal(&waiter->wake);
    }
    pthread_mutex_unlock(&link->channel.lock);
}

static int look_and_check(nn_link *link, void (*look)(nn_link *link), nn_error *error) {
    NN_TRY(nn_link_check_owner(link, error));
    pthread_mutex_lock(&link->channel.lock);
    look(link);
    int code = check_may_go_on(link, NULL, error);
    pthread_mutex_unlock(&link->channel.lock);
    return code;
}

int nn_link_check_alive(nn_link *link, nn_error *error) {
    return look_and_check(link, read_what_has_come, error);
}

int nn_link_keep_watch(nn_link *link, nn_error *error) {
    return look_and_check(link, keep_watch, error);
}

void nn_links_sweep(void) {
    nn_link *link;
    nn_error ignored;
    lock_registry();
    LIST_FOREACH(link, &registry, registration) {
        if (link->retired) nn_link_check_alive(link, &ignored);
    }
    unlock_registry();
}
