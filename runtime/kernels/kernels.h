/* The kernels chosen for this CPU. A kernel sees only pointers and sizes, touches nothing outside
 * them, and may be called from any thread. */
#pragma once

#include "runtime/kernels/compressed.h"

typedef struct nn_kernels {
    const char *name; /* Of the most capable instruction set in use. */
    const struct nn_math_kernels *math;
    nn_layer_kernels layers;
    const nn_compressed_kernels *compressed;
} nn_kernels;

/* Each preceded by a space, from the least capable up. */
extern const char nn_instruction_set_names[];

/* Takes the best kernels that the CPU runs, up to the instruction set named `cap` (NULL for no
 * cap). False if there is none of that name. */
bool nn_choose_kernels(const char *cap, nn_kernels *kernels);
