/* The graph passes. Each takes time linear in the graph and changes no quantized result. */
#pragma once

#include "runtime/compiler/graph.h"
#include "runtime/ops/elements.h"

/* Runs them all, in order. */
void nn_optimize(nn_graph *graph);

void nn_simplify(nn_graph *graph);
void nn_share_repeats(nn_graph *graph);
void nn_unfold_integer_convolutions(nn_graph *graph);
void nn_keep_mean_axes(nn_graph *graph);
void nn_fuse_layer_normalization(nn_graph *graph);
void nn_fuse_gated_activations(nn_graph *graph);
void nn_fuse_rotary_embedding(nn_graph *graph);
void nn_fuse_attention(nn_graph *graph);
/* INTEGER_MATMUL by a constant, cast and scaled, becomes a real product by compressed weights. */
void nn_fuse_scaled_products(nn_graph *graph);
void nn_specialize(nn_graph *graph);
void nn_fuse_resize_search(nn_graph *graph);
void nn_settle_layout(nn_graph *graph);
void nn_fuse_activations(nn_graph *graph);
void nn_fuse_softmax_scale(nn_graph *graph);
void nn_fuse_swish(nn_graph *graph);
/* After the layers have grown, as they take in activations for nothing. */
void nn_make_tables(nn_graph *graph);
void nn_fuse_gates(nn_graph *graph);
/* Turn BATCH_MATMUL and ATTENTION, with the transpositions around them, into one node each. */
void nn_lift_attention(nn_graph *graph);
void nn_lift_matmuls(nn_graph *graph);
/* Turns convolutions into layers, which take in padding, activations, scaling and additions. */
void nn_grow_layers(nn_graph *graph);
/* Marks the layers whose weights can stay as they are stored. They take in the rounding of their
 * input to bytes. */
void nn_keep_weights_compressed(nn_graph *graph);
/* Makes convolutions and fully connected layers multiply in BF16, if the target asks for it. */
void nn_use_bfloats(nn_graph *graph);
/* Turns FP32 tensors into FP16, if the target asks for it or allows it and would gain. Nodes fused
 * before this pass must read their operands' types when they are lowered, not sooner. */
void nn_use_halves(nn_graph *graph);
/* Matches the number formats of neighbouring layers, and joins them into blocks. */
void nn_join_layers(nn_graph *graph);

/* Whether `node`, which may be NULL, only clamps real or quantized numbers; and to what. */
bool nn_clamp_range(nn_graph *graph, const nn_node *node, nn_range *range);

/* The operands of the value's producer, if it is that operation and has no fused activation. */
static inline nn_value **nn_operands_of(const nn_value *value, int32_t code) {
    return nn_node_is(value->producer, code) && !nn_node_clamps(value->producer)
               ? value->producer->inputs
               : NULL;
}
