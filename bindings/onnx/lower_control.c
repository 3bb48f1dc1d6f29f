/* If. */
#include "bindings/onnx/import.h"
#include "runtime/builder/control.h"

static nb_values lower_branch(onnx_operator *op, const char *name, nb_graph *graph) {
    nb_values results = onnx_lower_subgraph(op, name, graph, (nb_values){0});
    for (uint32_t i = 0; graph != op->graph && i < results.count; i++) {
        onnx_note note = onnx_note_of(results.items[i]);
        if (note.is_sequence || note.bits)
            ONNX_REFUSE(op, "its branches cannot give %s",
                        note.bits ? "narrow integers" : "sequences");
    }
    return results;
}

static nb_values lower_then(nb_graph *graph, nb_values arguments, void *op) {
    (void)arguments;
    return lower_branch(op, "then_branch", graph);
}

static nb_values lower_else(nb_graph *graph, nb_values arguments, void *op) {
    (void)arguments;
    return lower_branch(op, "else_branch", graph);
}

static nb_value *lower_if(onnx_operator *op) {
    /* A constant condition leaves one of them unread. */
    onnx_find_attribute(op, "then_branch");
    onnx_find_attribute(op, "else_branch");
    return onnx_set_outputs(op, nb_if(op->graph, onnx_input(op, 0), lower_then, lower_else, op));
}

const onnx_lowering onnx_control_lowerings[] = {
    {"If", lower_if},
    {0},
};
