#include "bindings/cli/support.h"

#include <nnapid.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bindings/cli/progress.h"

void cli_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    cli_end_stage();
    fflush(stdout);
    fputs("nnapi: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    /* What was allocated on the way here is no leak worth a sanitizer's report. */
    _exit(CLI_FAILURE);
}

void cli_check(int result, const char *subject) {
    if (!result) return;
    const char *cause = nnapid_last_error();
    if (subject && !strstr(cause, subject)) cli_fail("%s: %s", subject, cause);
    cli_fail("%s", cause);
}

void *cli_allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory) cli_fail("out of memory");
    return memory;
}

char *cli_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text;
    if (vasprintf(&text, format, arguments) < 0) cli_fail("out of memory");
    va_end(arguments);
    return text;
}

bool cli_starts_with(cli_bytes bytes, const char *mark) {
    return bytes.size >= strlen(mark) && memcmp(bytes.data, mark, strlen(mark)) == 0;
}
