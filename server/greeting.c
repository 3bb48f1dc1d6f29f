#include "server/greeting.h"

#include <string.h>

static bool tokens_equal(const nn_token *a, const nn_token *b) {
    volatile unsigned char difference = 0; /* So that the time tells nothing. */
    for (size_t i = 0; i < sizeof a->text; i++) difference |= a->text[i] ^ b->text[i];
    return difference == 0;
}

int daemon_hello(nnd_request *self, nn_error *error) {
    nnd_client *client = self->client;
    if (!client->admitted) {
        if (!client->service->token.text[0])
            return nn_fail(error, ANEURALNETWORKS_UNAVAILABLE_DEVICE, OWN_USER_ONLY);
        json_object *field = NULL;
        nn_token offered = {0};
        NN_TRY(nn_json_get(self->params, "token", json_type_string, &field, error));
        if (field) strncpy(offered.text, json_object_get_string(field), sizeof offered.text - 1);
        if (!field || json_object_get_string_len(field) != (int)strlen(offered.text) ||
            !tokens_equal(&offered, &client->service->token))
            return nn_fail(error, ANEURALNETWORKS_UNAVAILABLE_DEVICE, "%s",
                           field ? "the token is wrong" : "this daemon needs a token");
        client->admitted = true;
    }
    nn_json_put_text(self->result, "version", NNAPID_VERSION);
    nn_json_put_flag(self->result, "shared_memory", client->account->peer.is_local);
    json_object *methods = nn_json_put(self->result, "methods", json_object_new_array());
    for (nn_method method = 0; method < NN_METHOD_COUNT; method++)
        nn_json_append(methods, json_object_new_string(nn_method_name(method)));
    return 0;
}

int daemon_ping(nnd_request *self, nn_error *error) {
    (void)error;
    nn_json_put_flag(self->result, "serving", true);
    return 0;
}
