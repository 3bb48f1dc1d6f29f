/* Computes once the small results that a graph asks for again and again, as each layer of a
 * language model does with positions and their angles. Large ones would stay in memory for too
 * long. */
#include <string.h>

#include "runtime/compiler/constants.h"
#include "runtime/compiler/index_map.h"
#include "runtime/compiler/passes/passes.h"
#include "runtime/compiler/rewrite.h"

enum { MOST_COMPARED_BYTES = 4096, MOST_OPERANDS = 8 };

typedef struct description {
    unsigned char *bytes;
    size_t length;
} description;

static void append(description *text, const void *bytes, size_t length) {
    memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
}

/* A view is known by what it views, and a short constant by its bytes. */
static void describe(description *text, const nn_value *value, bool is_result) {
    const nn_tensor *tensor = &value->tensor;
    bool is_spelled =
        tensor->data && !value->constant && nn_tensor_bytes(tensor) <= MOST_COMPARED_BYTES;
    const nn_value *source = nn_node_is_view(value->producer) ? value->producer->inputs[0] : value;
    uintptr_t identity[] = {is_result || is_spelled || tensor->omitted ? tensor->omitted
                                                                       : (uintptr_t)source,
                            (uintptr_t)tensor->channels};
    int32_t kind[] = {tensor->type, tensor->zero_point, (int32_t)tensor->shape.rank};
    append(text, identity, sizeof identity);
    append(text, kind, sizeof kind);
    append(text, &tensor->scale, sizeof tensor->scale);
    append(text, tensor->shape.dims, tensor->shape.rank * sizeof *tensor->shape.dims);
    if (is_spelled) append(text, tensor->data, nn_tensor_bytes(tensor));
}

static bool may_be_shared(const nn_node *node) {
    return node->definition && !node->definition->is_random && !node->definition->is_view &&
           node->output_count == 1 && node->input_count < MOST_OPERANDS &&
           nn_is_small(node->outputs[0]) && !node->outputs[0]->is_output;
}

void nn_share_repeats(nn_graph *graph) {
    size_t count = 0;
    for (const nn_node *node = graph->first; node; node = node->next) count += may_be_shared(node);
    if (count < 2) return;
    nn_index_map results = nn_index_map_create(graph, count);
    description text = {
        nn_graph_allocate(graph, MOST_OPERANDS, MOST_COMPARED_BYTES + 2 * sizeof(nn_tensor))};
    for (nn_node *node = graph->first; node; node = node->next) {
        nn_node_skip_copies(node);
        if (!may_be_shared(node)) continue;
        text.length = 0;
        append(&text, &node->definition->code, sizeof node->definition->code);
        for (uint32_t i = 0; i < node->input_count; i++) describe(&text, node->inputs[i], false);
        describe(&text, node->outputs[0], true);
        void *key = memcpy(nn_graph_allocate(graph, text.length, 1), text.bytes, text.length);
        void **earlier = nn_index_map_at(results, (nn_bytes){key, text.length});
        if (*earlier)
            nn_replace((nn_cursor){graph, node}, *earlier);
        else
            *earlier = node->outputs[0];
    }
}
