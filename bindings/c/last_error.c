#include "bindings/c/last_error.h"

#include <nnapid.h>
#include <stdio.h>
#include <string.h>

static _Thread_local nn_error error;
/* Stands in for the error's message for as long as that is its beginning, cut short. */
static _Thread_local char long_text[4096];

nn_error *nn_last_error(void) {
    return &error;
}

int nn_fail_at_length(int code, const char *text) {
    snprintf(long_text, sizeof long_text, "%s", text);
    return nn_fail(&error, code, "%s", long_text);
}

const char *nnapid_last_error(void) {
    bool is_cut_short = strncmp(long_text, error.message, sizeof error.message - 1) == 0;
    return is_cut_short ? long_text : error.message;
}
