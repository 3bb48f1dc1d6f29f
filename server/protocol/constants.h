/* What both ends work out when a client offers its large constants, so that those which the daemon
 * already has need not travel. */
#pragma once

#include "runtime/weights/digest.h"

enum { NN_SAMPLE_BYTES = 4096 };

/* It only finds a candidate. The proof decides. */
typedef struct nn_constant_offer {
    uint64_t size, sample;
} nn_constant_offer;

nn_constant_offer nn_offer_of(const void *data, size_t size);
