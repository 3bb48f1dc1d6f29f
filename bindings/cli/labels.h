/* Label files: a name on each line, or a class number and a name. */
#pragma once

#include <stddef.h>

typedef struct cli_labels {
    char **names; /* One for each class; NULL where the file gives none. */
    size_t count;
} cli_labels;

/* Refuses a file that does not fit the number of classes. */
cli_labels cli_read_labels(const char *path, size_t class_count);
void cli_free_labels(cli_labels labels);
