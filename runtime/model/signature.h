/* Holds a call to its operation's signature. */
#pragma once

#include "runtime/model/call.h"

/* Sets call->form and checks what declarations tell: counts, types, known ranks, quantization and
 * the operation's own `validate`. */
int nn_match_signature(nn_call *call);

/* The part of that which sets call->form and checks counts, types, and the known ranks of those
 * of the first `ranked` inputs that are required and do not steer. */
int nn_match_types(nn_call *call, uint32_t ranked);

bool nn_input_may_be_omitted(const nn_call *call, uint32_t index);

/* Checks what only resolved inputs tell: their ranks, and which are omitted. */
int nn_check_resolved_inputs(const nn_call *call);

/* Checks the shape that an output came out with against its declaration and the size limit. */
int nn_check_resolved_output(const nn_call *call, const nn_tensor *output,
                             const nn_shape *declared);
