/* Sizes as people write them in options and environment variables. */
#pragma once

#include "runtime/model/error.h"

/* Reads "4096", "64M", "1.5g" or "512 KiB". K, M, G and T are powers of 1024. `what` names the
 * option in the error. */
int nn_parse_byte_size(const char *what, const char *text, size_t *bytes, nn_error *error);
