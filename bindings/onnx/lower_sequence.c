/* Sequences, as exporters write `split`, `unbind`, `stack` and lists that a loop fills. Those whose
 * length is known when the model is read leave no trace in the graph. */
#include "bindings/onnx/lowerings.h"
#include "bindings/onnx/pile.h"

static onnx_note read_sequence(onnx_operator *op) {
    onnx_note note = onnx_note_of(onnx_input(op, 0));
    if (!note.is_sequence) ONNX_REFUSE(op, "its input 0 is not a sequence");
    return note;
}

static nb_values read_list(onnx_operator *op) {
    if (read_sequence(op).pile)
        ONNX_REFUSE(op, "the length of its sequence is not known until the model runs");
    return read_sequence(op).elements;
}

/* With the type of the first input. */
static nb_value *sequence_of(onnx_operator *op, nb_values elements) {
    return onnx_sequence_of(op->graph, onnx_input(op, 0)->tensor.type, elements);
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
    return sequence_of(op, onnx_inputs_from(op, 0));
}

static nb_value *lower_empty(onnx_operator *op) {
    return onnx_sequence_of(op->graph, onnx_type_attribute(op, "dtype", NN_F32), (nb_values){0});
}

static nb_value *lower_at(onnx_operator *op) {
    onnx_note note = read_sequence(op);
    if (onnx_input(op, 1)->tensor.data && !note.pile)
        return note.elements.items[read_position(op, 1, note.elements.count, note.elements.count)];
    onnx_pile pile = onnx_as_pile(op->graph, onnx_input(op, 0));
    return onnx_take_from_pile(op->graph, &pile, onnx_input(op, 1));
}

static nb_value *lower_length(onnx_operator *op) {
    nb_graph *graph = op->graph;
    onnx_note note = read_sequence(op);
    if (!note.pile) return onnx_scalar(graph, NN_I64, note.elements.count);
    return nb_reshape(graph, nb_cast(graph, onnx_pile_length(graph, note.pile), NN_I64),
                      ONNX_SCALAR);
}

static nb_value *lower_insert(onnx_operator *op) {
    const onnx_pile *pile = read_sequence(op).pile;
    if (onnx_note_of(onnx_input(op, 1)).is_sequence) ONNX_REFUSE(op, "its input 1 is a sequence");
    if (pile && !onnx_optional_input(op, 2))
        return onnx_sequence_of_pile(op->graph,
                                     onnx_add_to_pile(op->graph, *pile, onnx_input(op, 1)));
    nb_values old = read_list(op), elements = nb_new_values(op->graph, old.count + 1);
    uint32_t position = read_position(op, 2, old.count, elements.count);
    for (uint32_t i = 0; i < old.count; i++) elements.items[i + (i >= position)] = old.items[i];
    elements.items[position] = onnx_input(op, 1);
    return sequence_of(op, elements);
}

static nb_value *lower_erase(onnx_operator *op) {
    nb_values old = read_list(op), elements = {0};
    uint32_t position = read_position(op, 1, old.count, old.count);
    for (uint32_t i = 0; i < old.count; i++)
        if (i != position) nb_append(op->graph, &elements, old.items[i]);
    return sequence_of(op, elements);
}

static nb_value *lower_concatenate(onnx_operator *op) {
    onnx_note note = read_sequence(op);
    nb_values elements = note.elements, parts = nb_new_values(op->graph, elements.count);
    int32_t axis = onnx_required_int(op, "axis");
    bool stacks = onnx_flag(op, "new_axis", false);
    if (note.pile) return onnx_join_pile(op->graph, note.pile, axis, stacks);
    for (uint32_t i = 0; i < parts.count; i++)
        parts.items[i] = stacks ? nb_expand(op->graph, elements.items[i], axis) : elements.items[i];
    return nb_concatenate(op->graph, parts, axis);
}

/* Equal shares of an axis, of which the last may be short. */
static nb_value *shares_of(nb_graph *graph, nb_value *length, nb_value *share) {
    nb_value *starts = NB_EXTENSION(graph, RANGE, share, nb_number(graph, share, 0),
                                    nb_reshape(graph, length, ONNX_SCALAR), share);
    return NB_EMIT(graph, MINIMUM, share, share, onnx_subtract(graph, length, starts));
}

static nb_value *split_later(nb_graph *graph, nb_value *x, int32_t axis, nb_value *sizes,
                             bool drops_axis) {
    sizes = sizes ? nb_to_int32(graph, sizes) : onnx_scalar(graph, NN_I32, 1);
    if (!nb_rank(graph, sizes)) sizes = shares_of(graph, nb_size_of(graph, x, axis), sizes);
    return onnx_sequence_of_pile(graph,
                                 onnx_pile_of_parts(graph, x, axis, drops_axis ? NULL : sizes));
}

static nb_value *lower_split(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0), *sizes = onnx_optional_input(op, 1);
    int32_t axis = onnx_int(op, "axis", 0);
    bool drops_axis = !onnx_flag(op, "keepdims", true) && !sizes;
    bool is_listed = sizes && nb_rank(graph, sizes) == 1;
    bool is_length_known =
        x->tensor.shape.dims[nb_axis(graph, axis, nb_rank(graph, x))] != NN_UNKNOWN_SIZE;
    if (is_listed ? !nb_is_known(sizes) : !is_length_known || (sizes && !sizes->tensor.data))
        return split_later(graph, x, axis, sizes, drops_axis);
    nb_values parts = {0};
    if (is_listed) {
        nb_value *start = NB_INTS(graph, 0);
        sizes = nb_to_int32(graph, sizes);
        for (int32_t i = 0; i < nb_size(graph, sizes, 0); i++) {
            nb_value *size = nb_slice(graph, sizes, 0, i, 1);
            nb_append(graph, &parts, nb_slice_at(graph, x, axis, start, size));
            start = onnx_add(graph, start, size);
        }
        return sequence_of(op, parts);
    }
    int32_t share = sizes ? nb_read_int(graph, sizes, "split") : 1,
            length = nb_size(graph, x, axis);
    if (share < 1) ONNX_REFUSE(op, "its split must be positive");
    for (int32_t start = 0, size; start < length; start += size) {
        size = length - start < share ? length - start : share;
        nb_value *part = nb_slice(graph, x, axis, start, size);
        nb_append(graph, &parts, drops_axis ? nb_squeeze(graph, part, axis) : part);
    }
    return sequence_of(op, parts);
}

const onnx_lowering onnx_sequence_lowerings[] = {
    {"ConcatFromSequence", lower_concatenate, .flags = ONNX_SEQUENCES},
    {"SequenceAt", lower_at, .flags = ONNX_SEQUENCES},
    {"SequenceConstruct", lower_construct},
    {"SequenceEmpty", lower_empty},
    {"SequenceErase", lower_erase, .flags = ONNX_SEQUENCES},
    {"SequenceInsert", lower_insert, .flags = ONNX_SEQUENCES},
    {"SequenceLength", lower_length, .flags = ONNX_SEQUENCES},
    {"SplitToSequence", lower_split},
    {0},
};
