/* The daemon's account of itself. Only the loop's thread may call these. */
#pragma once

#include "server/request.h"

/* Adds the fields of daemon.status to `status`. */
void status_write(nnd_service *service, json_object *status);
request_handler daemon_status;
