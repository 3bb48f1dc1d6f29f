#include "runtime/compiler/passes/passes.h"

static void (*const passes[])(nn_graph *graph) = {
    nn_graph_tidy,
    nn_fuse_layer_normalization,
    nn_fuse_resize_search,
};

void nn_optimize(nn_graph *graph) {
    for (size_t i = 0; i < NN_COUNT(passes); i++) {
        passes[i](graph);
        nn_graph_tidy(graph);
    }
}
