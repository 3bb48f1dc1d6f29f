#include "server/reply.h"

/* Takes over `outcome`. */
static int send_reply(nnd_client *client, json_object *id, const char *key, json_object *outcome,
                      nnd_payload *payload, size_t payload_length, nn_error *error) {
    json_object *reply = json_object_new_object();
    nn_json_put_text(reply, "jsonrpc", "2.0");
    nn_json_put(reply, "id", json_object_get(id));
    nn_json_put(reply, key, outcome);
    size_t length = 0;
    const char *text = nn_json_text(reply, &length);
    int code = outbox_send(&client->outbox, text, length, payload, payload_length, error);
    json_object_put(reply);
    return code;
}

static json_object *describe_error(const nn_error *error, json_object *data) {
    /* A sentence may quote a client's bytes, or cut them short, and a reply must stay UTF-8. */
    char sentence[sizeof error->message];
    size_t length = 0;
    for (const char *c = error->message; *c; c++) sentence[length++] = *c & 0x80 ? '?' : *c;
    const char *name = nn_result_name(error->code);
    json_object *description = json_object_new_object();
    nn_json_put(description, "code", json_object_new_int(error->code));
    nn_json_put(description, "message", json_object_new_string_len(sentence, (int)length));
    if (name) nn_json_put_text(data, "name", name);
    nn_json_put(description, "data", data);
    return description;
}

/* A reply that cannot be held gives way to a short one that says so. */
static void deliver(nnd_client *client, json_object *id, const char *key, json_object *outcome,
                    nnd_payload *payload, size_t payload_length) {
    nn_error error;
    if (!send_reply(client, id, key, outcome, payload, payload_length, &error)) return;
    nn_add_context(&error, "the reply");
    json_object *description = describe_error(&error, json_object_new_object());
    if (send_reply(client, id, "error", description, NULL, 0, &error))
        outbox_abandon(&client->outbox);
}

void reply_with_result(nnd_client *client, json_object *id, json_object *result,
                       nnd_payload *payload, size_t payload_length) {
    deliver(client, id, "result", result, payload, payload_length);
}

void reply_with_error(nnd_client *client, json_object *id, const nn_error *error,
                      json_object *data) {
    deliver(client, id, "error", describe_error(error, data), NULL, 0);
}
