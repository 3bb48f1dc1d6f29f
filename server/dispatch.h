/* Gives each request to its method's handler. Only the loop's thread may call this. */
#pragma once

#include "server/request.h"

/* Takes over the request, whose payload is in unless it has already failed. */
void dispatch_request(nnd_request *request);
