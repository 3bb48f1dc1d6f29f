/* The time of each step: nnapi bench --profile and --trace. */
#pragma once

#include "bindings/cli/model.h"

/* [{operation, kernel, type, shape, multiply_adds, time_ms, share, gmac_per_second}], from `runs`
 * more runs. It also writes the trace that the options ask for. */
json_object *cli_profile(cli_model *model, size_t runs);
void cli_print_profile(json_object *steps);
