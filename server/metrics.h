/* Prometheus's text format over just enough HTTP. Only the loop's thread may call these. */
#pragma once

#include "server/service.h"

/* Takes over a connected, non-blocking socket, answers one request and closes it. */
void metrics_serve(nnd_service *service, int socket);
void metrics_close(nnd_service *service);
