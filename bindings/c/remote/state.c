#include "bindings/c/remote/state.h"

#include <stdlib.h>

#include "server/protocol/message.h"

typedef struct remote_state {
    nn_backend_state base;
    nn_link *link;
    uint32_t handle;
} remote_state;

static int create(const nn_backend *backend, nn_link *link, nn_exchange *exchange,
                  nn_backend_state **state, nn_error *error) {
    uint32_t handle = 0;
    NN_TRY(nn_link_create_object(link, exchange, &handle, error));
    remote_state *made = malloc(sizeof *made);
    if (!made) {
        nn_link_release_object(link, handle);
        return nn_out_of_memory(error);
    }
    *made = (remote_state){{backend}, nn_link_retain(link), handle};
    *state = &made->base;
    return 0;
}

int nn_remote_state_create(const nn_backend *backend, nn_link *link, const nn_control *control,
                           nn_backend_state **state, nn_error *error) {
    nn_exchange exchange = {NN_STATE_CREATE, json_object_new_object(), .control = control};
    return create(backend, link, &exchange, state, error);
}

int nn_remote_state_clone(nn_backend_state *state, nn_versions versions, nn_backend_state **clone,
                          nn_error *error) {
    nn_exchange exchange = {NN_STATE_CLONE, json_object_new_object()};
    nn_remote_state_put(exchange.params, state, versions);
    return create(state->backend, ((remote_state *)state)->link, &exchange, clone, error);
}

int nn_remote_state_check(nn_backend_state *state, nn_error *error) {
    nn_link *link = ((remote_state *)state)->link;
    if (link->retired)
        return nn_fail(error, ANEURALNETWORKS_DEAD_OBJECT, "the daemon is shutting down");
    return nn_link_check_alive(link, error);
}

void nn_remote_state_release(nn_backend_state *state) {
    remote_state *self = (remote_state *)state;
    nn_link_release_object(self->link, self->handle);
    nn_link_release(self->link);
    free(self);
}

int nn_remote_state_check_link(nn_backend_state *state, nn_link *link, nn_error *error) {
    if (((remote_state *)state)->link == link) return 0;
    NN_TRY(nn_remote_state_check(state, error));
    NN_TRY(nn_link_check_alive(link, error));
    return nn_fail(error, ANEURALNETWORKS_BAD_STATE,
                   "the state was made through another connection than the compilation");
}

void nn_remote_state_put(json_object *params, const nn_backend_state *state, nn_versions versions) {
    nn_json_put_number(params, "state", ((const remote_state *)state)->handle);
    nn_json_put_number(params, "from", versions.from);
    nn_json_put_number(params, "to", versions.to);
}

uint32_t nn_remote_state_handle(const nn_backend_state *state) {
    return state ? ((const remote_state *)state)->handle : 0;
}
