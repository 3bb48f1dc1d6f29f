/* The daemon's account of itself. Only the loop's thread may call this. */
#pragma once

#include <json-c/json.h>

#include "server/service.h"

/* Adds the fields of daemon.status to `status`. */
void status_write(nnd_service *service, json_object *status);
