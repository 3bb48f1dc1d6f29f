/* Asks the table about one call: its outputs' shapes, and their values. The builder does so as a
 * graph is written, and the compiler once a plan's shapes are known. */
#pragma once

#include "runtime/model/call.h"

/* Whether the shape rule has all that it reads: every input's shape, and the steering values. */
bool nn_can_infer(const nn_call *call);
/* Sets the outputs' shapes, holding them to those that they arrive with. */
int nn_infer_call(const nn_call *call);
/* Sets what can be told of the outputs' shapes when nn_can_infer is false. */
int nn_outline_call(const nn_call *call);

/* Whether every input whose values the call reads has them, and equal inputs give equal outputs. */
bool nn_can_fold(const nn_call *call);
/* Runs reference code on a call whose tensors all have room, unless every output is empty. */
int nn_compute_reference(nn_call *call);
