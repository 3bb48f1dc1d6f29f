/* Tells the kernel how urgent the calling thread's work is, in a way that needs no privilege.
 *
 * Since Linux 6.12 a thread may choose its time slice, and one that wakes preempts any with a
 * longer slice. Its share of the processor stays the same. Older kernels ignore the wish. */
#pragma once

#include <stdint.h>

/* `priority` is NN_PRIORITY_LOW, _MEDIUM or _HIGH. */
void time_slice_choose(uint32_t priority);
