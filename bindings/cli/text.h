/* Text that users bring. */
#pragma once

#include "bindings/cli/support.h"

/* Valid UTF-8 for the caller to free, from UTF-8, from UTF-16 with a byte-order mark, or else from
 * Windows-1252. Control characters other than tabs and line ends become '?'. */
char *cli_decode_text(cli_bytes bytes);
char *cli_decode_string(const char *string);

typedef struct cli_labels {
    char *text;
    const char **names; /* One for each class; NULL where the file gives none. */
} cli_labels;

/* labels.c: refuses a file that does not fit the number of classes. */
cli_labels cli_read_labels(const char *path, size_t class_count);
void cli_free_labels(cli_labels labels);
