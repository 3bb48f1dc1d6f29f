#include "server/request.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "server/reply.h"

/* What json-c's tree can take for each byte of text, at worst. */
enum { PARSED_BYTES_PER_BYTE = 256 };

void requests_cancel(nnd_client *client, json_object *id_or_null) {
    nnd_request *each;
    pthread_mutex_lock(&client->lock);
    LIST_FOREACH(each, &client->requests, link) {
        if (!id_or_null || json_object_equal(each->id, id_or_null))
            each->job.control.cancelled = true;
    }
    pthread_mutex_unlock(&client->lock);
}

static void answer(nnd_request *self, int code) {
    if (code)
        log_line(LEVEL_DEBUG, "client %" PRIu64 ": %s", self->client->id, self->error.message);
    if (!self->wants_reply) return;
    json_object *result = self->result;
    self->result = NULL;
    if (code)
        reply_with_error(self->client, self->id, &self->error, result);
    else
        reply_with_result(self->client, self->id, result, self->reply_payload, self->reply_length);
}

static bool is_valid_id(json_object *id) {
    if (!json_object_is_type(id, json_type_string))
        return !id || json_object_is_type(id, json_type_int);
    for (const char *c = json_object_get_string(id); *c; c++)
        if (*c & 0x80) return false;
    return json_object_get_string_len(id) <= 128;
}

static int read_message(nnd_request *self, json_tokener *parser, const char *text, size_t length,
                        nn_error *error) {
    self->wants_reply = true;
    if (nn_json_parse(parser, text, length, &self->message, error))
        return error->code = NN_RPC_PARSE_ERROR;
    json_object *id = NULL, *method = NULL;
    bool has_id = json_object_object_get_ex(self->message, "id", &id);
    if (!is_valid_id(id))
        return nn_fail(error, NN_RPC_INVALID_REQUEST,
                       "\"id\" must be an integer or up to 128 ASCII characters");
    self->id = id;
    if (nn_json_require(self->message, "method", error) ||
        nn_json_get(self->message, "method", json_type_string, &method, error) ||
        nn_json_get(self->message, "params", json_type_object, &self->params, error))
        return error->code = NN_RPC_INVALID_REQUEST;
    self->wants_reply = has_id;
    self->method = nn_method_named(json_object_get_string(method));
    if (self->method == NN_METHOD_COUNT)
        return nn_fail(error, NN_RPC_NO_METHOD, "there is no method \"%.64s\"",
                       json_object_get_string(method));
    return 0;
}

static int check_access(const nnd_request *self, const nn_frame_header *header, nn_error *error) {
    bool greeting = self->method == NN_DAEMON_HELLO || self->method == NN_DAEMON_PING;
    if (!self->client->admitted && (!greeting || header->payload_length))
        return nn_fail(error, ANEURALNETWORKS_UNAVAILABLE_DEVICE, "%s",
                       self->client->service->token.text[0]
                           ? "this daemon needs a token: call daemon.hello first"
                           : OWN_USER_ONLY);
    bool ends_work = self->method == NN_REQUEST_CANCEL || self->method == NN_BURST_CANCEL ||
                     self->method == NN_OBJECT_RELEASE;
    if (self->client->service->draining && !ends_work)
        return nn_fail(error, ANEURALNETWORKS_DEAD_OBJECT, "the daemon is shutting down");
    return 0;
}

nnd_request *request_create(nnd_client *client, json_tokener *parser, const nn_frame_header *header,
                            const char *message) {
    nnd_request *self = calloc(1, sizeof *self);
    if (!self) return NULL;
    self->result = json_object_new_object();
    if (!self->result) {
        free(self);
        return NULL;
    }
    self->client = client_retain(client);
    self->descriptor = -1;
    self->charged_bytes = (size_t)header->message_length * PARSED_BYTES_PER_BYTE;
    nn_error *error = &self->error;
    if (!read_message(self, parser, message, header->message_length, error) &&
        !check_access(self, header, error) && header->payload_length &&
        payload_create(client->account, header->payload_length, &self->payload, error))
        nn_add_context(error, "the payload");
    return self;
}

/* Done before the reply, so that a client that has its answer finds its allowance restored. */
static void release_inputs(nnd_request *self) {
    object_release(self->subject);
    payload_release(self->payload);
    self->subject = NULL;
    self->payload = NULL;
}

void request_destroy(nnd_request *self) {
    if (self->descriptor >= 0) nn_close_received(self->descriptor);
    release_inputs(self);
    payload_release(self->reply_payload);
    json_object_put(self->message);
    json_object_put(self->result);
    client_release(self->client);
    free(self);
}

static void run_work(nnd_job *job) {
    nnd_request *self = (nnd_request *)job;
    nnd_client *client = self->client;
    int code = nn_control_check(&job->control, &self->error);
    if (!code) code = self->work(self, &self->error);
    pthread_mutex_lock(&client->lock);
    LIST_REMOVE(self, link);
    pthread_mutex_unlock(&client->lock);
    release_inputs(self);
    nn_allowance_return(&client->account->allowance, self->charged_bytes);
    account_return(client->account, HOLDING_REQUEST, 1);
    answer(self, code);
    client->unanswered--;
}

static void dispose_work(nnd_job *job) {
    request_destroy((nnd_request *)job);
}

int request_defer(nnd_request *self, uint32_t priority, request_handler *work, nn_error *error) {
    nnd_client *client = self->client;
    uint64_t timeout_ns = 0;
    NN_TRY(nn_json_get_size(self->params, "timeout_ns", &timeout_ns, error));
    if (account_take(client->account, HOLDING_REQUEST, error)) {
        client->service->statistics.refused_requests++;
        return error->code;
    }
    if (nn_allowance_take(&client->account->allowance, self->charged_bytes, error)) {
        account_return(client->account, HOLDING_REQUEST, 1);
        return error->code;
    }
    self->work = work;
    self->job.control.deadline_ns = nn_deadline_after(timeout_ns);
    self->job.flow = &client->account->flows[MIN(priority, client->highest_priority)];
    self->job.run = run_work;
    self->job.dispose = dispose_work;
    return 0;
}

void request_handle(nnd_request *self, request_handler *handler) {
    nnd_client *client = self->client;
    self->arrival_ns = nn_now_ns();
    int code = self->error.code ? self->error.code : handler(self, &self->error);
    if (code || !self->work) {
        answer(self, code);
        request_destroy(self);
        return;
    }
    client->unanswered++;
    pthread_mutex_lock(&client->lock);
    LIST_INSERT_HEAD(&client->requests, self, link);
    pthread_mutex_unlock(&client->lock);
    scheduler_submit(client->service->scheduler, &self->job);
}

int request_return_object(nnd_request *self, void *created, nn_error *error) {
    uint32_t handle = 0;
    NN_TRY(client_add_handle(self->client, created, &handle, error));
    nn_json_put_number(self->result, "handle", handle);
    return 0;
}
