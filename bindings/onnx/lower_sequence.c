/* Sequences whose length is known when the model is read, as exporters write `split`, `unbind` and
 * `stack`. They are lists of values here, and leave no trace in the graph. */
#include "bindings/onnx/lowerings.h"

static nb_value *sequence_of(nb_graph *graph, nb_values elements) {
    return onnx_annotate(graph, nb_of_type(graph, NN_F32),
                         (onnx_note){.is_sequence = true, .elements = elements});
}

static nb_values read_sequence(onnx_operator *op) {
    onnx_note note = onnx_note_of(onnx_input(op, 0));
    if (!note.is_sequence) ONNX_REFUSE(op, "its input 0 is not a sequence");
    return note.elements;
}

/* `end` is one past the last position that is allowed, which is the default. */
static uint32_t read_position(onnx_operator *op, uint32_t index, uint32_t length, uint32_t end) {
    nb_value *given = onnx_optional_input(op, index);
    int64_t position = given ? nb_read_int(op->graph, given, "position") : (int64_t)end - 1;
    if (given && position < 0) position += length;
    if (position < 0 || position >= end)
        ONNX_REFUSE(op, "its position is outside a sequence of %u", length);
    return (uint32_t)position;
}

static nb_value *lower_construct(onnx_operator *op) {
    onnx_find_attribute(op, "dtype");
    return sequence_of(op->graph, onnx_inputs_from(op, 0));
}

static nb_value *lower_at(onnx_operator *op) {
    nb_values elements = read_sequence(op);
    onnx_input(op, 1);
    return elements.items[read_position(op, 1, elements.count, elements.count)];
}

static nb_value *lower_length(onnx_operator *op) {
    return onnx_scalar(op->graph, NN_I64, read_sequence(op).count);
}

static nb_value *lower_insert(onnx_operator *op) {
    nb_values old = read_sequence(op), elements = nb_new_values(op->graph, old.count + 1);
    uint32_t position = read_position(op, 2, old.count, elements.count);
    for (uint32_t i = 0; i < old.count; i++) elements.items[i + (i >= position)] = old.items[i];
    elements.items[position] = onnx_input(op, 1);
    return sequence_of(op->graph, elements);
}

static nb_value *lower_erase(onnx_operator *op) {
    nb_values old = read_sequence(op), elements = {0};
    uint32_t position = read_position(op, 1, old.count, old.count);
    for (uint32_t i = 0; i < old.count; i++)
        if (i != position) nb_append(op->graph, &elements, old.items[i]);
    return sequence_of(op->graph, elements);
}

static nb_value *lower_concatenate(onnx_operator *op) {
    nb_values elements = read_sequence(op), parts = nb_new_values(op->graph, elements.count);
    int32_t axis = onnx_required_int(op, "axis");
    bool stacks = onnx_flag(op, "new_axis", false);
    for (uint32_t i = 0; i < parts.count; i++)
        parts.items[i] = stacks ? nb_expand(op->graph, elements.items[i], axis) : elements.items[i];
    return nb_concatenate(op->graph, parts, axis);
}

static nb_value *lower_split(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0), *sizes = onnx_optional_input(op, 1);
    int32_t axis = onnx_int(op, "axis", 0);
    bool drops_axis = !onnx_flag(op, "keepdims", true) && !sizes;
    nb_values parts = {0};
    if (sizes && nb_rank(graph, sizes) == 1) {
        nb_value *start = NB_INTS(graph, 0);
        sizes = nb_to_int32(graph, sizes);
        for (int32_t i = 0; i < nb_size(graph, sizes, 0); i++) {
            nb_value *size = nb_slice(graph, sizes, 0, i, 1);
            nb_append(graph, &parts, nb_slice_at(graph, x, axis, start, size));
            start = onnx_add(graph, start, size);
        }
        return sequence_of(graph, parts);
    }
    int32_t share = sizes ? nb_read_int(graph, sizes, "split") : 1,
            length = nb_size(graph, x, axis);
    if (share < 1) ONNX_REFUSE(op, "its split must be positive");
    for (int32_t start = 0, size; start < length; start += size) {
        size = length - start < share ? length - start : share;
        nb_value *part = nb_slice(graph, x, axis, start, size);
        nb_append(graph, &parts, drops_axis ? nb_squeeze(graph, part, axis) : part);
    }
    return sequence_of(graph, parts);
}

const onnx_lowering onnx_sequence_lowerings[] = {
    {"ConcatFromSequence", lower_concatenate, .flags = ONNX_SEQUENCES},
    {"SequenceAt", lower_at, .flags = ONNX_SEQUENCES},
    {"SequenceConstruct", lower_construct},
    {"SequenceEmpty", lower_construct},
    {"SequenceErase", lower_erase, .flags = ONNX_SEQUENCES},
    {"SequenceInsert", lower_insert, .flags = ONNX_SEQUENCES},
    {"SequenceLength", lower_length, .flags = ONNX_SEQUENCES},
    {"SplitToSequence", lower_split},
    {0},
};
