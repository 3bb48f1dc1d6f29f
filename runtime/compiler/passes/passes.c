#include "runtime/compiler/passes/passes.h"

static void (*const passes[])(nn_graph *graph) = {
    nn_graph_tidy,       nn_settle_layout,      nn_fuse_layer_normalization,
    nn_fuse_activations, nn_fuse_softmax_scale, nn_fuse_swish,
    nn_lift_matmuls,     nn_use_bfloats,        nn_grow_layers,
    nn_make_tables,      nn_use_halves,         nn_fuse_resize_search,
    nn_join_layers,
};

void nn_optimize(nn_graph *graph) {
    for (size_t i = 0; i < NN_COUNT(passes); i++) {
        passes[i](graph);
        if (graph->has_changed) nn_graph_tidy(graph);
    }
}
