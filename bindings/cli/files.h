/* Reads and writes whole files. */
#pragma once

#include "bindings/cli/support.h"

/* A zero byte follows the contents. Pipes work too. */
cli_bytes cli_read_file(const char *path, size_t limit);
/* Writes the pieces one after another. The file appears whole or not at all. */
void cli_write_file(const char *path, const cli_bytes *pieces, size_t count);
/* With its parents. */
void cli_make_directory(const char *path);
