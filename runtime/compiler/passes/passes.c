#include "runtime/compiler/passes/passes.h"

static void (*const passes[])(nn_graph *graph) = {
    nn_simplify,
    nn_unfold_integer_convolutions,
    /* Whole operations, from the pieces that exporters leave. */
    nn_keep_mean_axes,
    nn_fuse_layer_normalization,
    nn_fuse_gated_activations,
    nn_fuse_rotary_embedding,
    nn_fuse_attention,
    nn_share_repeats,
    nn_fuse_scaled_products,
    /* Rows that have steps, with channels last. */
    nn_specialize,
    nn_settle_layout,
    /* Steps that do the work of several rows. */
    nn_fuse_activations,
    nn_fuse_softmax_scale,
    nn_fuse_swish,
    nn_lift_attention,
    nn_lift_matmuls,
    nn_use_bfloats,
    nn_grow_layers,
    nn_keep_weights_compressed,
    nn_make_tables,
    nn_fuse_gates,
    nn_use_halves,
    nn_fuse_resize_search,
    nn_join_layers,
};

void nn_optimize(nn_graph *graph) {
    for (size_t i = 0; i < NN_COUNT(passes); i++) {
        passes[i](graph);
        if (graph->has_changed) nn_graph_tidy(graph);
    }
}
