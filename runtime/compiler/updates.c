#include "runtime/compiler/updates.h"

#include "runtime/compiler/storage.h"

/* -1 for a value that lies in no port's memory. */
static int64_t port_of(const nn_value *value) {
    if (nn_is_constant(value) || value->tensor.omitted) return -1;
    uint32_t base = nn_place_of(value).base;
    return base < NN_BASE_EXTERNAL ? -1 : (int64_t)base - NN_BASE_EXTERNAL;
}

typedef struct port_use {
    const nn_node *last_reader, *writer;
    uint32_t last_reads, writes;
} port_use;

static void note_uses(const nn_node *node, port_use *uses) {
    for (uint32_t i = 0; i < node->input_count + node->output_count; i++) {
        int64_t port = port_of(node->inputs[i]); /* The outputs follow the inputs. */
        if (port < 0) continue;
        port_use *use = &uses[port];
        if (i >= node->input_count) {
            use->writer = node;
            use->writes++;
        } else {
            use->last_reads = use->last_reader == node ? use->last_reads + 1 : 1;
            use->last_reader = node;
        }
    }
}

const int32_t *nn_find_updates(nn_graph *graph, uint32_t input_count, uint32_t output_count) {
    port_use *uses = nn_graph_allocate(graph, (size_t)input_count + output_count, sizeof *uses);
    for (const nn_node *node = graph->first; node; node = node->next) note_uses(node, uses);
    int32_t *updates = nn_graph_keep(graph, NULL, output_count * sizeof *updates);
    for (uint32_t i = 0; i < output_count; i++) {
        const port_use *output = &uses[input_count + i];
        const nn_node *writer = output->writer;
        int64_t input =
            output->writes == 1 && writer->step.journals ? port_of(writer->inputs[0]) : -1;
        bool is_update = input >= 0 && input < input_count && uses[input].last_reader == writer &&
                         uses[input].last_reads == 1;
        updates[i] = is_update ? (int32_t)input : NN_NO_UPDATE;
    }
    return updates;
}
