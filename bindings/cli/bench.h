/* What the parts of nnapi bench share. */
#pragma once

#include "bindings/cli/model.h"

/* Sorts the times and gives the one that `fraction` of them do not exceed. */
double cli_quantile(double *times, size_t count, double fraction);

/* profile.c: [{operation, kernel, type, shape, multiply_adds, time_ms, share, gmac_per_second}],
 * from `runs` more runs. It also writes the trace that the options ask for. */
json_object *cli_profile(cli_model *model, size_t runs);
void cli_print_profile(json_object *steps);
