/* Turns a stage into a graph: resolves every shape and folds what depends on constants alone. */
#pragma once

#include "runtime/compiler/graph.h"
#include "runtime/compiler/partition.h"

/* All that a weight image depends on: a growing description, and the large constants beside it. */
typedef struct nn_sources {
    nn_bytes *items; /* The description is the first. */
    size_t count, capacity, description_capacity;
} nn_sources;

/* Appends to the description. */
void nn_sources_note(nn_graph *graph, nn_sources *sources, const void *data, size_t length);

/* `inputs` has a resolved tensor for each input port, with data if the port steers. `outputs`
 * receives one for each output port. */
void nn_resolve_stage(nn_graph *graph, const nn_model *model, const nn_stage *stage,
                      const nn_tensor *inputs, nn_tensor *outputs, nn_sources *sources);
