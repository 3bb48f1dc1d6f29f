/* Joins a bilinear resize to the ARGMAX over channels that ends most segmentation networks. */
#include "runtime/compiler/lowering.h"
#include "runtime/compiler/passes/passes.h"
#include "runtime/compiler/steps/resize.h"
#include "runtime/ops/lines.h"

static bool searches_channels(nn_graph *graph, const nn_node *node) {
    if (!nn_node_is(node, ANEURALNETWORKS_ARGMAX) || nn_has_empty_tensor(node)) return false;
    nn_call call = nn_node_call(graph, node);
    nn_lines lines;
    nn_graph_require(graph, nn_read_lines(&call, &lines));
    return lines.axis == 3 && call.outputs->type == NN_I32 && !nn_flag(&call, "last");
}

void nn_fuse_resize_search(nn_graph *graph) {
    for (nn_node *node = graph->first; node; node = node->next) {
        if (!nn_node_is(node, ANEURALNETWORKS_RESIZE_BILINEAR)) continue;
        nn_node *search = nn_only_reader(node->outputs[0]);
        if (!searches_channels(graph, search)) continue;
        nn_call call = nn_node_call(graph, node);
        nn_resize *resize = nn_graph_allocate(graph, 1, sizeof *resize);
        nn_graph_require(graph, nn_read_resize(&call, resize));
        /* The kernel's lanes run along the width, so a narrow image would leave them idle. */
        if (resize->input_image.nchw || resize->output_image.width < 8 ||
            !nn_resize_suits_kernels(resize))
            continue;
        nn_graph_add_fused(graph, search, "RESIZE_BILINEAR+ARGMAX",
                           (nn_fusion){NN_FUSED_RESIZE_SEARCH, .resize = resize}, node->inputs, 1,
                           search->outputs, 1);
        nn_graph_remove(graph, search);
    }
}
