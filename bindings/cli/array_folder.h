/* The folders of --output-dir and --state-dir, which hold the .npy files of one run. */
#pragma once

#include "bindings/cli/model.h"

/* For the caller to free. */
char *cli_output_path(const char *directory, uint32_t index);
/* Also removes the further outputs of an earlier run. */
void cli_write_outputs(const cli_model *model, const char *directory);

/* A state that has no file yet keeps its initial value. */
void cli_read_states(const cli_model *model, const char *directory);
void cli_write_states(const cli_model *model, const char *directory);
