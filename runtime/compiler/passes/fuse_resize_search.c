/* Joins a bilinear resize to the ARGMAX over channels that ends most segmentation networks. */
#include "runtime/compiler/lowering.h"
#include "runtime/compiler/passes/passes.h"
#include "runtime/compiler/steps/resize.h"
#include "runtime/ops/lines.h"

/* The length of the dense lines in which the node finds the first largest element, or 0. */
static size_t searched_length(nn_graph *graph, const nn_node *node) {
    if (!nn_node_is(node, ANEURALNETWORKS_ARGMAX) || nn_has_empty_tensor(node)) return 0;
    nn_call call = nn_node_glance(graph, node);
    nn_lines lines;
    nn_graph_require(graph, nn_read_lines(&call, &lines));
    return lines.stride == 1 && nn_is_plain_search(&call) ? lines.length : 0;
}

void nn_fuse_resize_search(nn_graph *graph) {
    for (nn_node *node = graph->first; node; node = node->next) {
        if (!nn_node_is(node, ANEURALNETWORKS_RESIZE_BILINEAR) && !nn_node_is(node, NNAPID_RESIZE))
            continue;
        nn_node *search = nn_only_reader(node->outputs[0]);
        size_t channels = searched_length(graph, search);
        nn_resize_plan *resize = channels ? nn_graph_allocate(graph, 1, sizeof *resize) : NULL;
        /* The kernel's lanes run along the width, so a narrow image would leave them idle. */
        if (!resize || !nn_plan_resize(graph, node, resize) || !resize->bilinear ||
            resize->output.channels != channels || resize->output.width < 8)
            continue;
        nn_graph_add_fused(graph, search, nn_graph_text(graph, "%s+%s", node->label, search->label),
                           (nn_fusion){NN_FUSED_RESIZE_SEARCH, .resize = resize}, node->inputs, 1,
                           search->outputs, 1);
        nn_graph_remove(graph, search);
    }
}
