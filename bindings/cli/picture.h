/* Decodes, turns, resizes and normalizes a picture into a model's input. */
#pragma once

#include "bindings/cli/options.h"

bool cli_is_picture(cli_bytes file);
void cli_read_picture(const cli_options *options, const char *path, cli_bytes file,
                      cli_tensor *input);
