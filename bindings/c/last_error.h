/* What nnapid_last_error reports. Public functions hand this error to whatever they call. */
#pragma once

#include "runtime/model/error.h"

/* The calling thread's own. */
nn_error *nn_last_error(void);

/* Records a failure whose text may be longer than an nn_error holds, up to 4 KiB. Gives `code`. */
int nn_fail_at_length(int code, const char *text);

/* return NN_REFUSE(BAD_DATA, "there is no input %u", index); */
#define NN_REFUSE(CODE, ...)                                                                       \
    (nn_fail(nn_last_error(), ANEURALNETWORKS_##CODE, __VA_ARGS__), ANEURALNETWORKS_##CODE)

/* Returns UNEXPECTED_NULL from the calling function if the parameter is NULL. */
#define NN_NOT_NULL(parameter)                                                                     \
    do {                                                                                           \
        if (!(parameter)) return NN_REFUSE(UNEXPECTED_NULL, "%s is NULL", #parameter);             \
    } while (0)
