/* Lets a long loop look for its deadline at even intervals of work, however it is nested. */
#pragma once

#include "runtime/model/call.h"

/* Adds `work` elements to `*unpolled`, which starts at 0, and polls once enough have gathered. */
static inline int nn_pace(const nn_call *call, size_t *unpolled, size_t work) {
    *unpolled += work + 1;
    if (*unpolled < (size_t)1 << 16) return 0;
    *unpolled = 0;
    return nn_poll(call);
}
