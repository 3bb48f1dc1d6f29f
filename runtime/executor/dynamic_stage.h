/* Runs the operations whose output shapes depend on data: IF, WHILE and some of the detection
 * family. */
#pragma once

#include "runtime/executor/program.h"

typedef int nn_program_runner(nn_program *program, nn_frame *frame, const nn_run *run);

/* `run_body` runs the models that IF and WHILE refer to. */
int nn_run_dynamic_stage(const nn_program *program, nn_frame *frame, const nn_operation *operation,
                         nn_program_runner *run_body, const nn_run *run);
