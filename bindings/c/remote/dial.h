/* The process's one link to a daemon, made again whenever the last has died. Any thread may call
 * these. */
#pragma once

#include "bindings/c/remote/link.h"

/* Makes the current link a live one to `address`, or with NULL to a default socket. `control`
 * may be NULL. */
int nn_dial(const char *address, const nn_control *control, nn_error *error);
/* A new reference to the current link. Only after nn_dial has succeeded. */
nn_link *nn_current_link(void);
