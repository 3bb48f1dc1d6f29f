/* One computation of an execution, in the steps that every way of starting it shares. */
#pragma once

#include "bindings/c/execution.h"

/* Checks that it can start, enters the computing phase and starts the timeout's clock. Fails with
 * the thread's last error. */
int nn_computation_begin(ANeuralNetworksExecution *execution, uint64_t *phase);

/* Does the work on this thread, and fails with its last error. `burst` may be NULL. */
int nn_computation_run(ANeuralNetworksExecution *execution, nn_backend_burst *burst);

/* Records how the computation ended, whether or not it got to run. */
void nn_computation_record(ANeuralNetworksExecution *execution, int result);

/* Leaves `phase` for the completed one, unless that has already happened. */
void nn_computation_complete(ANeuralNetworksExecution *execution, uint64_t phase);

/* All four steps, on this thread. */
int nn_compute_here(ANeuralNetworksExecution *execution, nn_backend_burst *burst);
