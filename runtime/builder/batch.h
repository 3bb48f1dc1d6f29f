/* Rewrites a model for another number of samples, such that each sample's results are what it gives
 * alone. An operation takes all the samples at once if it provably keeps them apart, and otherwise
 * takes them in turn. */
#pragma once

#include "runtime/builder/graph.h"

typedef struct nb_batching {
    uint32_t samples;        /* In the model's inputs as they are. */
    uint32_t count;          /* In the new ones. */
    const bool *takes_batch; /* For each input. The others serve every sample. */
    bool may_take_turns; /* Only with one sample. Without it, what cannot be proved is refused. */
} nb_batching;

/* Adds the new inputs to `graph`, and gives the outputs. The samples lie along the first axis of
 * each, which is a new one wherever the model's own does not count them. */
nb_values nb_batch(nb_graph *graph, const nn_model *model, nb_batching batching);
