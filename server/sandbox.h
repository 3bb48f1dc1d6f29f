/* What the daemon gives up once it has started. */
#pragma once

#include "runtime/model/error.h"

/* Gives up new privileges and, in every thread, the system calls that serving does not need. */
int sandbox_enter(nn_error *error);
