/* Burst objects: a thread that serves one compilation's executions from a mailbox. It takes its
 * turn with the scheduler like any other work. */
#pragma once

#include "server/request.h"

request_handler burst_create, burst_cancel;
