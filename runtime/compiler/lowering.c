#include "runtime/compiler/lowering.h"

extern nn_lowering_entry __start_nn_lowering_table[] __attribute__((visibility("hidden")));
extern nn_lowering_entry __stop_nn_lowering_table[] __attribute__((visibility("hidden")));

bool nn_has_empty_tensor(const nn_node *node) {
    for (uint32_t i = 0; i < node->input_count + node->output_count; i++) {
        const nn_tensor *tensor = &node->inputs[i]->tensor; /* The outputs follow the inputs. */
        if (!tensor->omitted && nn_element_count(tensor) == 0) return true;
    }
    return false;
}

void nn_lower_node(nn_graph *graph, nn_node *node) {
    int32_t code = node->definition ? node->definition->code : -1;
    if (node->fusion.kind || (graph->target.kernels && !nn_has_empty_tensor(node)))
        for (const nn_lowering_entry *entry = __start_nn_lowering_table;
             entry != __stop_nn_lowering_table; entry++)
            if (entry->code == code && entry->kind == node->fusion.kind &&
                entry->lower(graph, node))
                return;
    nn_lower_to_reference(graph, node);
}

size_t nn_units_per_task(const nn_graph *graph, size_t units, double unit_ns) {
    /* Sharing costs a few cache-line transfers; the longest task bounds the wait for a stop. */
    const double shortest_ns = 1.2e3, longest_ns = 250e3;
    const size_t tasks_per_thread = 2;
    double total_ns = (double)units * unit_ns;
    size_t threads = nn_max(1, nn_min(graph->target.threads, (size_t)(total_ns / shortest_ns)));
    size_t rounds = 1 + (size_t)(total_ns / longest_ns) / threads;
    if (threads > 1 && total_ns > 20 * shortest_ns * (double)threads)
        rounds = nn_max(rounds, tasks_per_thread);
    return nn_max(1, nn_divide_up(units, threads * rounds));
}
