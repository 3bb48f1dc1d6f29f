/* Failure and memory. Throughout the nnapi command, a call that cannot do its job prints why and
 * ends the program. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CLI_FAILURE = 1, CLI_USAGE = 2 };

#define CLI_COUNT(array) (sizeof(array) / sizeof((array)[0]))

_Noreturn void cli_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Fails with the library's sentence if `result` is an error. `subject` may be NULL. */
void cli_check(int result, const char *subject);

/* Zeroed. */
void *cli_allocate(size_t count, size_t size);
char *cli_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

typedef struct cli_bytes {
    unsigned char *data;
    size_t size;
} cli_bytes;

bool cli_starts_with(cli_bytes bytes, const char *mark);
