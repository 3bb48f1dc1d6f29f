/* Tells a caller with no work under way whether its daemon is still there. */
#include <nnapid.h>

#include "bindings/c/backend.h"
#include "bindings/c/last_error.h"
#include "bindings/c/remote/dial.h"

int nnapid_connection_open(nnapid_connection **connection) {
    NN_NOT_NULL(connection);
    *connection = NULL;
    const nn_backend *backend;
    NN_TRY(nn_choose_backend(NULL, &backend, nn_last_error()));
    if (backend != &nn_embedded_backend) *connection = (nnapid_connection *)nn_current_link();
    return 0;
}

int nnapid_connection_check(nnapid_connection *connection) {
    return connection ? nn_link_check_alive((nn_link *)connection, nn_last_error()) : 0;
}

void nnapid_connection_free(nnapid_connection *connection) {
    nn_link_release((nn_link *)connection);
}
