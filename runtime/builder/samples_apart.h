/* The proofs that batch.c relies on. A call has one sample's shapes, and only constants have data.
 */
#pragma once

#include "runtime/model/operation.h"

/* Whether it keeps the elements in their order, giving them a shape that is known. */
bool nb_only_reshapes(const nn_call *call);

/* Whether, given the samples of each input that `differs` end to end on its first axis, the call
 * gives their results end to end. False where that cannot be told. */
bool nb_keeps_samples_apart(const nn_call *call, const bool *differs);
