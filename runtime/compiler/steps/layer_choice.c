/* Chooses among the ways to run a layer. */
#include "runtime/compiler/lowering.h"
#include "runtime/compiler/steps/compressed_product.h"
#include "runtime/compiler/steps/convolution.h"
#include "runtime/compiler/steps/depthwise.h"
#include "runtime/compiler/steps/winograd.h"

static bool lower_layer(nn_graph *graph, nn_node *node) {
    if (nn_layer_of(node)->compressed)
        nn_lower_compressed_layer(graph, node);
    else if (nn_layer_is_depthwise(nn_layer_of(node)))
        nn_lower_depthwise_layer(graph, node);
    else if (!nn_lower_winograd_layer(graph, node))
        nn_lower_gemm_layer(graph, node);
    return true;
}

NN_FUSED_LOWERING(NN_FUSED_LAYER, lower_layer);
