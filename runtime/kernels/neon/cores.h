/* What kind of core this is, where that matters beyond its instructions. Any thread may ask. */
#pragma once

#include <stdbool.h>

/* Whether the calling thread was lately on a Cortex-A53 or A55. A 16-byte load stops those for two
 * cycles, while its halves can go beside the multiplications. Only speed may depend on it. */
bool nn_neon_splits_loads(void);

/* Whether every core of the machine is such a one. */
bool nn_neon_has_only_small_cores(void);
