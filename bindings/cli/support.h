/* Failure, memory, files and JSON for the nnapi command. A call that cannot do its job prints why
 * and ends the program. */
#pragma once

#include <json-c/json.h>
#include <stdbool.h>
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

/* A zero byte follows the contents. Pipes work too. */
cli_bytes cli_read_file(const char *path, size_t limit);
/* Writes the pieces one after another. The file appears whole or not at all. */
void cli_write_file(const char *path, const cli_bytes *pieces, size_t count);
/* With its parents. */
void cli_make_directory(const char *path);

/* Parses and frees text from the library. */
json_object *cli_take_json(char *text);
/* Prints and releases it. */
void cli_print_json(json_object *object);
/* Six significant digits; null if not finite. */
json_object *cli_json_number(double number);

static inline json_object *cli_get(json_object *object, const char *key) {
    return json_object_object_get(object, key);
}
static inline double cli_get_number(json_object *object, const char *key) {
    return json_object_get_double(cli_get(object, key));
}
static inline bool cli_get_flag(json_object *object, const char *key) {
    return json_object_get_boolean(cli_get(object, key));
}
const char *cli_get_text(json_object *object, const char *key);
/* 0 for anything but an array. */
size_t cli_length(json_object *array);

typedef struct cli_phrase {
    char text[400];
} cli_phrase;

/* "[1, 224, 224, 3]" */
cli_phrase cli_shape_text(uint32_t rank, const uint32_t *dimensions);
cli_phrase cli_json_shape_text(json_object *shape);
/* "1.5 MiB" */
cli_phrase cli_size_text(double bytes);
