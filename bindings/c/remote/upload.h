/* Sends a finished model, and the models that it refers to, to a daemon. */
#pragma once

#include "bindings/c/remote/link.h"

/* The caller releases the handle. `priority` is one of nn_priority_words. */
int nn_upload_model(nn_link *link, const nn_model *model, const char *priority,
                    const nn_control *control, uint32_t *handle, nn_error *error);
