#include "server/dispatch.h"

#include "server/burst.h"
#include "server/compilation.h"
#include "server/constants.h"
#include "server/execution.h"
#include "server/greeting.h"
#include "server/memory.h"
#include "server/model.h"
#include "server/state.h"
#include "server/status.h"

static int request_cancel(nnd_request *self, nn_error *error) {
    NN_TRY(nn_json_require(self->params, "id", error));
    requests_cancel(self->client, nn_json_field(self->params, "id"));
    return 0;
}

static int object_release_handle(nnd_request *self, nn_error *error) {
    uint32_t handle = 0;
    NN_TRY(nn_json_require(self->params, "handle", error));
    NN_TRY(nn_json_get_index(self->params, "handle", &handle, error));
    service_trim_soon(self->client->service);
    return client_remove_handle(self->client, handle, error);
}

static request_handler *const handlers[NN_METHOD_COUNT] = {
    [NN_DAEMON_HELLO] = daemon_hello,
    [NN_DAEMON_PING] = daemon_ping,
    [NN_DAEMON_STATUS] = daemon_status,
    [NN_MEMORY_CREATE] = memory_create,
    [NN_CONSTANTS_CREATE] = constants_create,
    [NN_CONSTANTS_CLAIM] = constants_fill,
    [NN_CONSTANTS_UPLOAD] = constants_fill,
    [NN_MODEL_CREATE] = model_create,
    [NN_COMPILATION_CREATE] = compilation_create,
    [NN_COMPILATION_DESCRIBE] = compilation_describe,
    [NN_COMPILATION_EXECUTE] = compilation_execute,
    [NN_EXECUTION_CREATE] = execution_create,
    [NN_EXECUTION_COMPUTE] = execution_compute,
    [NN_STATE_CREATE] = state_create,
    [NN_STATE_CLONE] = state_clone,
    [NN_BURST_CREATE] = burst_create,
    [NN_BURST_CANCEL] = burst_cancel,
    [NN_REQUEST_CANCEL] = request_cancel,
    [NN_OBJECT_RELEASE] = object_release_handle,
};

void dispatch_request(nnd_request *request) {
    request_handle(request, request->error.code ? NULL : handlers[request->method]);
}
