/* Starts and stops a service. Only the loop's thread may call these. */
#pragma once

#include "server/service.h"

/* Sets up the loop and reads the token; listeners may then be opened. */
int lifecycle_init(nnd_service *service, const nnd_options *options, nn_error *error);
/* Starts the threads. */
int lifecycle_start(nnd_service *service, nn_error *error);
/* Takes no more work, and stops the loop once the accepted work is answered or `seconds` pass. */
void lifecycle_drain(nnd_service *service, uint32_t seconds);
/* After the loop has stopped. It closes every handle left on the loop. */
void lifecycle_end(nnd_service *service);
