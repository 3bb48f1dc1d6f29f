/* The daemon's account of itself. Only the loop's thread may call these. */
#pragma once

#include "server/request.h"

/* Adds the fields of daemon.status to `status`: the totals, and the clients of the viewer's own
 * user. Root sees every client, and NULL none.
 */
void status_write(nnd_service *service, const nnd_client *viewer, json_object *status);
request_handler daemon_status;
