#include "bindings/tflite/values.h"

#include "runtime/ops/elements.h"

nb_value *tfl_noted(nb_graph *graph, const nb_value *value, tfl_note note) {
    nb_value *noted = nb_duplicate(graph->session, value, 1, sizeof *value);
    noted->note = nb_duplicate(graph->session, &note, 1, sizeof note);
    return noted;
}

void tfl_require_simple(nb_graph *graph, const nb_value *value) {
    if (tfl_note_of(value).imaginary || tfl_note_of(value).variable)
        nb_refuse(graph->session, "a complex tensor or a variable crosses the edge of a graph");
}

file_port tfl_port(const char *name, nb_value *value) {
    const nn_channel_quantization *scales = tfl_note_of(value).scales;
    if (!scales || scales->count > 1) return (file_port){name, .value = value};
    return (file_port){name, .value = value, .scale = scales->scales[0],
                       .zero_point = scales->zero_points[0]};
}

bool tfl_is_narrow(const nb_value *value) {
    const nn_type_traits *type = nn_type(value->tensor.type);
    return type->is_quantized || (type->is_float && type->code != NN_F32) ||
           tfl_note_of(value).scales;
}

void tfl_require_plain(nb_graph *graph, const nb_value *value) {
    if (nb_is_quantized(value) || value->tensor.type == NN_F16 || value->tensor.type == NN_BF16)
        nb_refuse(graph->session, "it does not take %s", nn_type(value->tensor.type)->name);
}

/* The scales or the zero points, shaped so that they broadcast over a tensor of that rank. */
static nb_value *spread(nb_graph *graph, const nn_channel_quantization *scales, bool gives_zeros,
                        int32_t type, uint32_t rank) {
    nn_shape shape = {0};
    for (uint32_t axis = scales->axis; scales->count > 1 && axis < rank; axis++)
        shape.dims[shape.rank++] = axis == scales->axis ? scales->count : 1;
    nb_value *list = nb_new_constant(graph, nb_of_type(graph, type), shape);
    for (uint32_t i = 0; i < nn_element_count(&list->tensor); i++)
        nn_store(&list->tensor, i,
                 gives_zeros ? (double)scales->zero_points[i] : scales->scales[i]);
    return list;
}

nb_value *tfl_to_float(nb_graph *graph, nb_value *value) {
    const nn_channel_quantization *scales = tfl_note_of(value).scales;
    nb_value *real = nb_convert(graph, value, nb_of_type(graph, NN_F32));
    if (!scales) return real;
    uint32_t rank = value->tensor.shape.rank;
    real = NB_ARITHMETIC(graph, SUB, real, spread(graph, scales, true, NN_F32, rank));
    return NB_ARITHMETIC(graph, MUL, real, spread(graph, scales, false, NN_F32, rank));
}

/* FP64 holds every int32, and a conversion from it saturates. */
static nb_value *quantize_plainly(nb_graph *graph, nb_value *value, const nb_value *like) {
    const nn_channel_quantization *scales = tfl_note_of(like).scales;
    int32_t type = nn_type(like->tensor.type)->size < 4 ? NN_F32 : NN_F64;
    uint32_t rank = value->tensor.shape.rank;
    nb_value *real = nb_cast(graph, tfl_to_float(graph, value), type);
    real = NB_ARITHMETIC(graph, DIV, real, spread(graph, scales, false, type, rank));
    real = NB_ARITHMETIC(graph, ADD, NB_EXTENSION(graph, ROUND, real, real),
                         spread(graph, scales, true, type, rank));
    return tfl_relabel(graph, nb_cast(graph, real, like->tensor.type), like);
}

static bool are_equal(const nn_channel_quantization *a, const nn_channel_quantization *b) {
    if (a->count != b->count || (a->count > 1 && a->axis != b->axis)) return false;
    for (uint32_t i = 0; i < a->count; i++)
        if (a->scales[i] != b->scales[i] || a->zero_points[i] != b->zero_points[i]) return false;
    return true;
}

nb_value *tfl_convert(nb_graph *graph, nb_value *value, const nb_value *like) {
    const nn_channel_quantization *have = tfl_note_of(value).scales,
                                  *want = tfl_note_of(like).scales;
    bool is_alike = value->tensor.type == like->tensor.type;
    /* Arithmetic on plain integers ignores whatever scales the file gives them. */
    if (is_alike && (have || want) && (!have || !want || are_equal(have, want)))
        return tfl_relabel(graph, value, like);
    if (want) return quantize_plainly(graph, value, like);
    return nb_convert(graph, have ? tfl_to_float(graph, value) : value, like);
}

static nb_value *reinterpret(nb_graph *graph, nb_value *value, const nb_value *like) {
    nn_tensor kind = like->tensor;
    if (!value->tensor.data) return NB_EXTENSION(graph, BITCAST, like, value);
    kind.shape = value->tensor.shape;
    kind.data = value->tensor.data;
    return nb_stored_constant(graph, kind, value->keeper);
}

int32_t tfl_plain_type(const nb_value *value) {
    static const int32_t plain_types[] = {[NN_ELEMENT_U8] = NN_U8,
                                          [NN_ELEMENT_I8] = NN_I8,
                                          [NN_ELEMENT_U16] = NN_U16,
                                          [NN_ELEMENT_I16] = NN_I16};
    const nn_type_traits *type = nn_type(value->tensor.type);
    return type->is_quantized ? plain_types[type->element] : type->code;
}

nb_value *tfl_stored_numbers(nb_graph *graph, nb_value *value) {
    if (nb_is_quantized(value))
        return reinterpret(graph, value, nb_of_type(graph, tfl_plain_type(value)));
    return value->note ? tfl_noted(graph, value, (tfl_note){0}) : value;
}

nb_value *tfl_relabel(nb_graph *graph, nb_value *value, const nb_value *like) {
    const nn_tensor *have = &value->tensor, *want = &like->tensor;
    if (nn_type(have->type)->element != nn_type(want->type)->element || have->channels ||
        want->channels)
        return value;
    if (!nn_same_element_type(have, want)) value = reinterpret(graph, value, like);
    tfl_note note = tfl_note_of(value);
    if (note.scales == tfl_note_of(like).scales) return value;
    note.scales = tfl_note_of(like).scales;
    return tfl_noted(graph, value, note);
}
