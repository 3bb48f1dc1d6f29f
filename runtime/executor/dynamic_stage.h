/* Runs the operations whose output shapes depend on data: IF, WHILE and some of the detection
 * family. */
#pragma once

#include "runtime/executor/program.h"

int nn_run_dynamic_stage(const nn_program *program, nn_frame *frame, const nn_operation *operation,
                         const nn_run *run);
