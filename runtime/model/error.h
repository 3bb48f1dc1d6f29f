/* The one error type: an NNAPI result code and a sentence for the user.
 *
 * A function that can fail returns the code (0 for success) and fills the caller's nn_error. */
#pragma once

#include "runtime/model/nnapid_types.h"

typedef struct nn_error {
    int code;
    char message[512];
} nn_error;

/* Records the failure and returns `code`. */
int nn_fail(nn_error *error, int code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Puts "<context>: " before the message and returns the error's code. */
int nn_add_context(nn_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline int nn_repeat_error(nn_error *error, const nn_error *earlier) {
    *error = *earlier;
    return error->code;
}

int nn_out_of_memory(nn_error *error);

/* "BAD_DATA" for ANEURALNETWORKS_BAD_DATA; NULL for an unknown code. */
const char *nn_result_name(int code);

#define NN_TRY(call)                                                                               \
    do {                                                                                           \
        int failure_ = (call);                                                                     \
        if (failure_) return failure_;                                                             \
    } while (0)

#define NN_COUNT(array) (sizeof(array) / sizeof((array)[0]))
