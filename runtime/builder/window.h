/* How a convolution or a pool slides over the spatial axes: all but the batch and the channels. */
#pragma once

#include "runtime/builder/graph.h"

/* Each list is INT32, with an entry for each spatial axis. NULL means ones, or no padding. */
typedef struct nb_window {
    bool channels_first;
    nb_value *strides, *dilations;
    nb_value *padding_before, *padding_after;
    nnapid_padding_code padding; /* Unless it is explicit, the two lists are not read. */
} nb_window;

/* Appends the operands that NN_SLIDING_OPERANDS of runtime/ops/sliding.h lists. */
void nb_append_window(nb_graph *graph, nb_values *operands, const nb_window *window);
