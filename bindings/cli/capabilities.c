/* nnapi capabilities */
#include <nnapid.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bindings/cli/options.h"

static const char *short_type(const char *name) {
    return strncmp(name, "TENSOR_", strlen("TENSOR_")) == 0 ? name + strlen("TENSOR_") : name;
}

static void print_summary(json_object *operations) {
    printf("%-31s %s\n", "operation (* beyond NNAPI)", "tensor types");
    json_object_object_foreach(operations, name, operation) {
        printf("%s%-*s", name, 31 - (int)strlen(name),
               cli_get_flag(operation, "extension") ? "*" : "");
        json_object *types = cli_get(operation, "types");
        for (size_t i = 0; i < cli_length(types); i++)
            printf(" %s", short_type(json_object_get_string(json_object_array_get_idx(types, i))));
        putchar('\n');
    }
}

void cli_capabilities(const cli_options *options) {
    char *text;
    cli_check(nnapid_capabilities(&text), NULL);
    if (options->json) {
        puts(text);
        free(text);
        return;
    }
    json_object *capabilities = cli_take_json(text);
    print_summary(cli_get(capabilities, "operations"));
    json_object_put(capabilities);
}
