/* nn_poll for loops whose single turns are too short to be worth reading the clock. */
#pragma once

#include "runtime/model/call.h"

static inline int nn_poll_at_turn(const nn_call *call, size_t turn) {
    enum { TURNS_BETWEEN_POLLS = 4096 };
    return turn % TURNS_BETWEEN_POLLS ? 0 : nn_poll(call);
}
