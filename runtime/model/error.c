#include "runtime/model/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int nn_fail(nn_error *error, int code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->code = code;
    return code;
}

int nn_add_context(nn_error *error, const char *format, ...) {
    char context[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    nn_error cause = *error;
    /* The cause matters more than where it lay, so it is never pushed out. */
    if (strlen(context) + strlen(cause.message) + 3 > sizeof cause.message) return cause.code;
    return nn_fail(error, cause.code, "%s: %s", context, cause.message);
}

int nn_out_of_memory(nn_error *error) {
    return nn_fail(error, ANEURALNETWORKS_OUT_OF_MEMORY, "out of memory");
}

const char *nn_result_name(int code) {
#define RESULT(name) [ANEURALNETWORKS_##name] = #name
    static const char *const names[] = {
        RESULT(NO_ERROR),
        RESULT(OUT_OF_MEMORY),
        RESULT(INCOMPLETE),
        RESULT(UNEXPECTED_NULL),
        RESULT(BAD_DATA),
        RESULT(OP_FAILED),
        RESULT(BAD_STATE),
        RESULT(UNMAPPABLE),
        RESULT(OUTPUT_INSUFFICIENT_SIZE),
        RESULT(UNAVAILABLE_DEVICE),
        RESULT(MISSED_DEADLINE_TRANSIENT),
        RESULT(MISSED_DEADLINE_PERSISTENT),
        RESULT(RESOURCE_EXHAUSTED_TRANSIENT),
        RESULT(RESOURCE_EXHAUSTED_PERSISTENT),
        RESULT(DEAD_OBJECT),
    };
    return code >= 0 && (size_t)code < NN_COUNT(names) ? names[code] : NULL;
}
