/* One line of a label file, read in each of the ways that it might be meant. */
#pragma once

#include "bindings/cli/support.h"

typedef struct cli_label_line {
    bool has_number;
    bool is_delimited; /* More than spaces parts the number from the name, unlike in "747 jet". */
    size_t number;
    char *name; /* The caller's to free. NULL if the line has no number, or no name. */
} cli_label_line;

/* As in `17 cat`, `17: cat`, `17;cat` or `"17","cat"`. */
cli_label_line cli_read_number_first(const char *line);
/* As in `cat,17`. */
cli_label_line cli_read_number_last(const char *line);
/* A copy of the text, without the quotes if it is one quoted CSV cell. */
char *cli_unquote(const char *text);
