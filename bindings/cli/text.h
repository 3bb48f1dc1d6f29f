/* Text that users bring. */
#pragma once

#include "bindings/cli/support.h"

/* Valid UTF-8 for the caller to free, from UTF-8, from UTF-16 with a byte-order mark, or else from
 * Windows-1252. Control characters other than tabs and line ends become '?'. */
char *cli_decode_text(cli_bytes bytes);
char *cli_decode_string(const char *string);
