/* Text that users bring. Both functions give valid UTF-8 for the caller to free, in which control
 * characters other than tabs and line ends have become '?'. */
#pragma once

#include "bindings/cli/support.h"

/* From UTF-8, or UTF-16 with a byte-order mark. Anything else ends the command, naming `path`. */
char *cli_decode_file(const char *path, cli_bytes bytes);
/* From UTF-8, with '?' for each byte that is not. */
char *cli_decode_string(const char *string);
