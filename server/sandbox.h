/* What the daemon gives up once it has started. */
#pragma once

#include "runtime/model/error.h"

/* Call it before the loop is made. From version 1.45 libuv would open an io_uring, whose operations
 * no filter sees; refused one, it does without. */
void sandbox_prepare(void);

/* Gives up new privileges and, in every thread, the system calls that serving does not need. */
int sandbox_enter(nn_error *error);
