/* Turns a stage into a graph: resolves every shape and folds what depends on constants alone. */
#pragma once

#include "runtime/compiler/graph.h"
#include "runtime/compiler/partition.h"

/* `inputs` has a resolved tensor for each input port, with data if the port steers. `outputs`
 * receives one for each output port. */
void nn_resolve_stage(nn_graph *graph, const nn_model *model, const nn_stage *stage,
                      const nn_tensor *inputs, nn_tensor *outputs);
