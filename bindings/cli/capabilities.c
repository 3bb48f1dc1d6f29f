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

static void print_operand(json_object *operand) {
    static const struct {
        const char *key, *note;
    } notes[] = {{"repeated", "one or more"},
                 {"omittable", "may have no value"},
                 {"omittable_if_extended", "may have no value†"},
                 {"may_end_before", "the list may end before it"},
                 {"same_quantization", "quantized as the input"}};
    int least = (int)cli_get_number(operand, "min_rank"),
        most = (int)cli_get_number(operand, "max_rank");
    int extended = (int)cli_get_number(operand, "max_rank_if_extended");
    printf("`%s` (%s", cli_get_text(operand, "name"), cli_get_text(operand, "type"));
    if (most) printf(least == most ? ", rank %d" : ", rank %d to %d", least, most);
    if (extended > most) printf(", or to %d†", extended);
    for (size_t i = 0; i < CLI_COUNT(notes); i++)
        if (cli_get_flag(operand, notes[i].key)) printf(", %s", notes[i].note);
    putchar(')');
}

static void print_operands(const char *title, json_object *operands) {
    printf("- %s:", title);
    for (size_t i = 0; i < cli_length(operands); i++) {
        fputs(i ? "; " : " ", stdout);
        print_operand(json_object_array_get_idx(operands, i));
    }
    putchar('\n');
}

static void print_type_rows(json_object *rows) {
    for (size_t i = 0; i < cli_length(rows); i++) {
        json_object *row = json_object_array_get_idx(rows, i);
        const char *separator = i ? "; " : "- Types: ";
        json_object_object_foreach(row, variable, type) {
            if (!json_object_is_type(type, json_type_string)) continue;
            printf("%s%s = %s", separator, variable, json_object_get_string(type));
            separator = ", ";
        }
        if (cli_get_flag(row, "extended")) fputs("†", stdout);
    }
    if (cli_length(rows)) putchar('\n');
}

static void print_page(json_object *operations) {
    puts(
        "# Operations\n\n"
        "Every operation that nnapid runs, with its operands in order. A capital letter stands for a type\n"
        "that the operation's list of types binds. † marks what NNAPI forbids and a model may use after\n"
        "`nnapid_model_allow_extensions`. `make operations-page` writes this page from the runtime's table.");
    json_object_object_foreach(operations, name, operation) {
        printf("\n## %s\n\n%s%s\n", name, cli_get_text(operation, "summary"),
               cli_get_flag(operation, "extension") ? " This is nnapid's own, in `<nnapid.h>`."
                                                    : "");
        json_object *forms = cli_get(operation, "forms");
        for (size_t i = 0; i < cli_length(forms); i++) {
            json_object *form = json_object_array_get_idx(forms, i);
            if (cli_length(forms) > 1) printf("\nForm %zu:\n", i + 1);
            putchar('\n');
            print_operands("Inputs", cli_get(form, "inputs"));
            print_operands("Outputs", cli_get(form, "outputs"));
            print_type_rows(cli_get(form, "type_rows"));
        }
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
    (options->markdown ? print_page : print_summary)(cli_get(capabilities, "operations"));
    json_object_put(capabilities);
}
