#include "bindings/cli/label_line.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define CSV_DELIMITERS ",;\t"

/* A row's filled cells, joined again, since a name's own commas often go unquoted. */
typedef struct cells {
    char *text;
    size_t length, count;
    char delimiter;
} cells;

static void add_cell(void *cell, size_t length, void *context) {
    cells *row = context;
    if (!length) return;
    if (row->count++) {
        if (row->delimiter != '\t') row->text[row->length++] = row->delimiter;
        row->text[row->length++] = ' ';
    }
    memcpy(row->text + row->length, cell, length);
    row->length += length;
}

/* Text that is not CSV, such as `"Weird Al" Yankovic`, stays as it is, and has no cells. */
static cells read_cells(const char *text, size_t length, char delimiter) {
    cells row = {.text = cli_allocate(2 * length + 1, 1), .delimiter = delimiter};
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&parser, (unsigned char)delimiter);
    if (csv_parse(&parser, text, length, add_cell, NULL, &row) != length ||
        csv_fini(&parser, add_cell, NULL, &row)) {
        memcpy(row.text, text, length);
        row.text[length] = 0;
        row.count = 0;
    }
    csv_free(&parser);
    return row;
}

char *cli_unquote(const char *text) {
    cells row = read_cells(text, strlen(text), ',');
    if (*text == '"' && row.count == 1) return row.text;
    free(row.text);
    return cli_format("%s", text);
}

/* Gives what follows the number, its quotes and any spaces; NULL if the text starts otherwise. */
static const char *read_number(const char *text, size_t *number) {
    bool is_quoted = *text == '"';
    const char *digits = text + is_quoted, *end = digits + strspn(digits, DIGITS);
    if (end == digits) return NULL;
    *number = strtoul(digits, NULL, 10);
    if (strncmp(end, ".0", 2) == 0) end += 2; /* A column with a gap is saved as floats. */
    if (is_quoted && *end++ != '"') return NULL;
    return end + strspn(end, " ");
}

static cli_label_line numbered(size_t number, char *name, bool is_delimited) {
    cli_label_line line = {true, is_delimited, number, *name ? name : NULL};
    if (!line.name) free(name);
    return line;
}

cli_label_line cli_read_number_first(const char *line) {
    size_t number;
    const char *rest = read_number(line + strspn(line, CSV_DELIMITERS), &number);
    if (!rest || !*rest) return (cli_label_line){0};
    const char *name = rest + 1 + strspn(rest + 1, " \t");
    if (strchr(CSV_DELIMITERS, *rest))
        return numbered(number, read_cells(name, strlen(name), *rest).text, true);
    if (strchr(":|=", *rest)) return numbered(number, cli_unquote(name), true);
    return rest[-1] == ' ' ? numbered(number, cli_unquote(rest), false) : (cli_label_line){0};
}

cli_label_line cli_read_number_last(const char *line) {
    size_t length = strlen(line), number;
    while (length && !strchr(CSV_DELIMITERS, line[length - 1])) length--;
    const char *rest = read_number(line + length + strspn(line + length, " "), &number);
    if (!length || !rest || *rest) return (cli_label_line){0};
    return numbered(number, read_cells(line, length - 1, line[length - 1]).text, true);
}
