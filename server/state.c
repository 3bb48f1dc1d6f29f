#include "server/state.h"

static void destroy(nnd_object *object) {
    nn_state_destroy(((nnd_state *)object)->held);
}

static const object_class state_class = {OBJECT_STATE, .destroy = destroy};

int state_find(const nnd_request *request, nnd_state **state, nn_versions *versions,
               nn_error *error) {
    *state = NULL;
    if (!nn_json_field(request->params, "state")) return 0;
    NN_TRY(nn_json_get_size(request->params, "from", &versions->from, error));
    NN_TRY(nn_json_get_size(request->params, "to", &versions->to, error));
    if (!versions->to && nn_json_field(request->params, "from"))
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "\"from\" needs a \"to\" above 0");
    return client_find_named(request->client, request->params, OBJECT_STATE, state, error);
}

static int create_object(nnd_request *request, nnd_state **state, nn_error *error) {
    NN_TRY(object_create(request->client, &state_class, sizeof **state, &request->subject, error));
    *state = request->subject;
    return 0;
}

int state_create(nnd_request *request, nn_error *error) {
    nnd_state *self;
    NN_TRY(create_object(request, &self, error));
    NN_TRY(nn_state_create(&request->client->account->allowance, &self->held, error));
    return request_return_object(request, self, error);
}

static int copy(nnd_request *request, nn_error *error) {
    nnd_state *self, *source;
    nn_versions versions = {0};
    NN_TRY(create_object(request, &self, error));
    NN_TRY(state_find(request, &source, &versions, error));
    int code = nn_state_clone(source->held, versions, &request->job.control, &self->held, error);
    object_release(source);
    return code ? code : request_return_object(request, self, error);
}

int state_clone(nnd_request *request, nn_error *error) {
    NN_TRY(nn_json_require(request->params, "state", error));
    return request_defer(request, NN_PRIORITY_MEDIUM, copy, error);
}
