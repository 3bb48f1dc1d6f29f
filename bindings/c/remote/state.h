/* The remote back end's states, each of which lives and dies with one connection. */
#pragma once

#include "bindings/c/backend.h"
#include "bindings/c/remote/link.h"

int nn_remote_state_create(const nn_backend *backend, nn_link *link, const nn_control *control,
                           nn_backend_state **state, nn_error *error);
int nn_remote_state_clone(nn_backend_state *state, nn_versions versions, nn_backend_state **clone,
                          nn_error *error);
int nn_remote_state_check(nn_backend_state *state, nn_error *error);
void nn_remote_state_release(nn_backend_state *state);

/* Fails unless a request through `link` can use the state. */
int nn_remote_state_check_link(nn_backend_state *state, nn_link *link, nn_error *error);
/* Names it in a request's parameters. */
void nn_remote_state_put(json_object *params, const nn_backend_state *state, nn_versions versions);
/* 0 for NULL. */
uint32_t nn_remote_state_handle(const nn_backend_state *state);
