/* nnapi status. It prints whatever the daemon reports, so that the two need not change together. */
#include <nnapid.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bindings/cli/options.h"
#include "bindings/cli/text.h"

static void print_text(const char *text) {
    char *safe = cli_decode_string(text);
    fputs(safe, stdout);
    free(safe);
}

/* "resident_bytes" is printed as "resident", with its unit in the value. */
static bool print_key(const char *key) {
    char *words = cli_format("%s", key), *suffix = strrchr(words, '_');
    bool is_size = suffix && strcmp(suffix, "_bytes") == 0;
    if (is_size) *suffix = 0;
    for (char *at = words; (at = strchr(at, '_'));) *at = ' ';
    print_text(words);
    free(words);
    return is_size;
}

static void print_inline(json_object *value, bool is_size) {
    size_t printed = 0;
    switch (json_object_get_type(value)) {
    case json_type_object: {
        json_object_object_foreach(value, key, member) {
            if (printed++) fputs(", ", stdout);
            bool member_is_size = print_key(key);
            putchar(' ');
            print_inline(member, member_is_size);
        }
        break;
    }
    case json_type_array:
        for (; printed < cli_length(value); printed++) {
            if (printed) fputs(", ", stdout);
            print_inline(json_object_array_get_idx(value, printed), is_size);
        }
        if (!printed) fputs("none", stdout);
        break;
    case json_type_null: fputs("none", stdout); break;
    case json_type_boolean: fputs(json_object_get_boolean(value) ? "yes" : "no", stdout); break;
    case json_type_double: printf("%.6g", json_object_get_double(value)); break;
    default:
        print_text(is_size ? cli_size_text(json_object_get_double(value)).text
                           : json_object_get_string(value));
    }
}

static void print_members(json_object *object, int indent) {
    json_object_object_foreach(object, key, value) {
        printf("%*s", indent, "");
        bool is_size = print_key(key);
        putchar(':');
        if (json_object_is_type(value, json_type_object)) {
            putchar('\n');
            print_members(value, indent + 2);
            continue;
        }
        bool is_table = cli_length(value) &&
                        json_object_is_type(json_object_array_get_idx(value, 0), json_type_object);
        for (size_t i = 0; is_table && i < cli_length(value); i++) {
            printf("\n%*s- ", indent + 2, "");
            print_inline(json_object_array_get_idx(value, i), false);
        }
        if (!is_table) {
            putchar(' ');
            print_inline(value, is_size);
        }
        putchar('\n');
    }
}

void cli_status(const cli_options *options) {
    char *text;
    cli_check(nnapid_status(&text), NULL);
    json_object *status = cli_take_json(text);
    if (!json_object_is_type(status, json_type_object)) cli_fail("the status is not a JSON object");
    if (options->json) {
        cli_print_json(status);
        return;
    }
    print_members(status, 0);
    if (strcmp(cli_get_text(status, "mode"), "embedded") == 0)
        puts("No daemon is in use: each program runs its models in its own process.");
    json_object_put(status);
}
