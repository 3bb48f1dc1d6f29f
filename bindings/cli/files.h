/* Reads and writes whole files. */
#pragma once

#include "bindings/cli/support.h"

/* A zero byte follows the contents. Pipes work too. */
cli_bytes cli_read_file(const char *path, size_t limit);

typedef struct cli_file {
    const char *path;
    cli_bytes pieces[2]; /* Written one after the other. */
} cli_file;

/* No file is replaced until all of them are written whole. */
void cli_write_files(const cli_file *files, size_t count);
/* With its parents. */
void cli_make_directory(const char *path);
