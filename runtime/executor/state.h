/* The executor's side of a state: its values lent to one run, then kept or put back. */
#pragma once

#include "runtime/executor/program.h"

/* Checks that the program's last outputs can feed its last inputs, and copies their names into its
 * memory. */
int nn_keep_carried(nn_program *program, nn_names names, nn_names *kept, nn_error *error);

/* Takes the state for one run, at the version that the run starts from. After that succeeds, the
 * caller must call nn_state_end, which gives the run's result. */
int nn_state_begin(nn_state *state, nn_versions versions, nn_run *run);
/* Points the frame's slots at the values, once its other inputs are bound. */
int nn_state_bind(nn_state *state, const nn_program *program, nn_names carried, nn_frame *frame,
                  const nn_run *run);
int nn_state_end(nn_state *state, int result, nn_error *error);
