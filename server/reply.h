/* JSON-RPC replies. Any thread may send one, and none waits for the client to read it. */
#pragma once

#include "server/client.h"

/* Takes over `result`. The first `payload_length` bytes of `payload`, which may be NULL, follow it.
 */
void reply_with_result(nnd_client *client, json_object *id, json_object *result,
                       nnd_payload *payload, size_t payload_length);
/* Takes over `data`. With NULL for `id` it tells why the connection is about to close. */
void reply_with_error(nnd_client *client, json_object *id, const nn_error *error,
                      json_object *data);
