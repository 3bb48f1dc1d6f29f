#include "bindings/cli/json.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

json_object *cli_take_json(char *text) {
    json_object *object = json_tokener_parse(text);
    free(text);
    if (!object) cli_fail("the library's answer is not JSON");
    return object;
}

void cli_print_json(json_object *object) {
    puts(json_object_to_json_string_ext(object, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
                                                    JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(object);
}

json_object *cli_json_number(double number) {
    if (!isfinite(number)) return NULL;
    char text[32];
    snprintf(text, sizeof text, "%.6g", number);
    return json_object_new_double_s(number, text);
}

const char *cli_get_text(json_object *object, const char *key) {
    const char *text = json_object_get_string(cli_get(object, key));
    return text ? text : "";
}

size_t cli_length(json_object *array) {
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}
