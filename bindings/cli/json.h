/* Short forms of json-c's calls, for the library's answers and the commands' reports. */
#pragma once

#include <json-c/json.h>

#include "bindings/cli/support.h"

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
