#include <stdarg.h>
#include <stdlib.h>

#include "harness_internal.h"

/* NNAPI has no way to say why a call failed. This is NULL unless the library is nnapid, which has.
 */
__attribute__((weak)) const char *nnapid_last_error(void);

#define RESULT(name) [ANEURALNETWORKS_##name] = #name
static const char *const result_names[] = {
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

bool fail(Failure *failure, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure->text, sizeof failure->text, format, arguments);
    va_end(arguments);
    failure->code = 0;
    return false;
}

bool succeeded(Failure *failure, const char *function, int code) {
    if (code == ANEURALNETWORKS_NO_ERROR) return true;
    bool is_known = code > 0 && (size_t)code < sizeof result_names / sizeof *result_names;
    const char *(*explain)(void) = nnapid_last_error;
    fail(failure, "%s returned %s (%d)%s%s", function,
         is_known ? result_names[code] : "an unknown code", code, explain ? ": " : "",
         explain ? explain() : "");
    failure->code = code;
    return false;
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (memory) return memory;
    fputs("nnapi-tests: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}
