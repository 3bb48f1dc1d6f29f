#include "bindings/onnx/lowerings.h"

#include "bindings/onnx/names.h"
#include "runtime/ops/elements.h"

#define LIST_FAMILY(name) onnx_##name##_lowerings,
static const onnx_lowering *const families[] = {ONNX_FAMILIES(LIST_FAMILY)};

onnx_lowerings onnx_all_lowerings(nb_session *session) {
    size_t count = 0;
    for (size_t i = 0; i < NN_COUNT(families); i++)
        for (const onnx_lowering *row = families[i]; row->name; row++) count++;
    onnx_lowerings all = {nb_allocate(session, count, sizeof *all.items)};
    for (size_t i = 0; i < NN_COUNT(families); i++)
        for (const onnx_lowering *row = families[i]; row->name; row++)
            all.items[all.count++] = *row;
    ONNX_SORT(all.items, all.count);
    return all;
}

static void check_kinds(const onnx_operator *op, uint32_t flags) {
    for (uint32_t i = 0; i < op->inputs.count; i++) {
        onnx_note note = onnx_note_of(op->inputs.items[i]);
        if (note.is_sequence && !(flags & ONNX_SEQUENCES))
            ONNX_REFUSE(op, "its input %u is a sequence", i);
        if (note.bits && !(flags & (ONNX_NARROW | ONNX_MOVES | ONNX_JOINS)))
            ONNX_REFUSE(op, "its input %u has integers of %d bits", i, note.bits);
    }
}

static void require_all_read(const onnx_operator *op) {
    for (uint32_t i = 0; i < op->attributes.count; i++) {
        const onnx_attribute *attribute = &op->attributes.items[i];
        /* By the standard, such a name marks a tool's private note. */
        if (!attribute->is_read && strncmp(attribute->name, "__", 2) != 0)
            ONNX_REFUSE(op, "the attribute %s is not supported", attribute->name);
    }
    for (uint32_t i = 0; i < op->inputs.count; i++)
        if (op->inputs.items[i] && !op->is_input_read[i])
            ONNX_REFUSE(op, "input %u is not supported", i);
    for (uint32_t i = 0; i < op->outputs.count; i++)
        if (op->is_output_named[i] && !op->outputs.items[i])
            ONNX_REFUSE(op, "output %u is not supported", i);
}

static bool is_short_real(const nb_value *value) {
    return value && (value->tensor.type == NN_F16 || value->tensor.type == NN_BF16);
}

static void lower_widely(onnx_operator *op, onnx_lower *lower) {
    int32_t type = op->inputs.items[0]->tensor.type;
    for (nb_value **input = op->inputs.items; input < op->inputs.items + op->inputs.count; input++)
        if (is_short_real(*input)) *input = nb_cast(op->graph, *input, NN_F32);
    onnx_set_output(op, 0, lower(op));
    for (nb_value **out = op->outputs.items; out < op->outputs.items + op->outputs.count; out++)
        if (*out && (*out)->tensor.type == NN_F32) *out = nb_cast(op->graph, *out, type);
}

static bool may_list_sizes(const nb_value *value) {
    const nn_tensor *tensor = &value->tensor;
    return (tensor->type == NN_I64 || tensor->type == NN_I32) && nb_is_known(value) &&
           nn_element_count(tensor) <= 2 * (size_t)NN_MAX_RANK && !onnx_note_of(value).is_sequence;
}

/* Exporters take a shape apart and put it together again. Doing the same to what is stated of it
 * keeps the known sizes known, such as a count of channels beside an open batch. */
static void follow_sizes(const onnx_operator *op, const onnx_lowering *lowering) {
    nb_value **result = op->outputs.items;
    if (op->outputs.count != 1 || !*result || (*result)->tensor.data || !may_list_sizes(*result))
        return;
    onnx_operator twin = *op;
    twin.inputs = nb_new_values(op->graph, op->inputs.count);
    twin.outputs = nb_new_values(op->graph, 1);
    for (uint32_t i = 0; i < op->inputs.count; i++) {
        nb_value *input = twin.inputs.items[i] = op->inputs.items[i];
        if (!input || input->tensor.data) continue;
        nb_value *stated = onnx_note_of(input).stated;
        if (lowering->flags & ONNX_JOINS ? !may_list_sizes(input) : i || !stated) return;
        twin.inputs.items[i] =
            stated ? stated : onnx_full(op->graph, input, nb_shape_of(op->graph, input), ONNX_OPEN);
    }
    nb_value *stated = lowering->lower(&twin);
    if (!stated->tensor.data) return;
    nn_tensor sizes = nb_aligned(op->graph, stated);
    bool is_open = false;
    for (size_t i = 0; i < nn_element_count(&sizes); i++)
        is_open |= nn_load(&sizes, i) == ONNX_OPEN;
    *result = is_open ? onnx_annotate(op->graph, *result, (onnx_note){.stated = stated}) : stated;
}

static void keep_narrow(const onnx_operator *op) {
    int32_t bits = onnx_note_of(op->inputs.items[0]).bits;
    for (uint32_t i = 0; bits && i < op->outputs.count; i++) {
        nb_value *output = op->outputs.items[i];
        if (output && !output->note) onnx_annotate(op->graph, output, (onnx_note){bits});
    }
}

void onnx_apply(onnx_operator *op, const onnx_lowering *lowering) {
    op->code = lowering->code;
    check_kinds(op, lowering->flags);
    if (lowering->flags & ONNX_WIDE && op->inputs.count && is_short_real(op->inputs.items[0]))
        lower_widely(op, lowering->lower);
    else
        onnx_set_output(op, 0, lowering->lower(op));
    require_all_read(op);
    if (!(lowering->flags & (ONNX_MOVES | ONNX_JOINS))) return;
    if (!(lowering->flags & ONNX_NARROW)) keep_narrow(op);
    follow_sizes(op, lowering);
}
