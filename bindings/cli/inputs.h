/* Reads the files that --input names into a model's inputs. */
#pragma once

#include "bindings/cli/model.h"

void cli_read_inputs(const cli_model *model);
/* The same noise every time. Plain integers may be indexes, for which only 0 is safe. */
void cli_invent_inputs(const cli_model *model);
void cli_read_input(const cli_options *options, const char *path, cli_tensor *input);
