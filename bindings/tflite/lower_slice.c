/* Operators that cut tensors into boxes. */
#include "bindings/tflite/import.h"

enum { BEGIN_MASK, END_MASK, ELLIPSIS_MASK, NEW_AXIS_MASK, SHRINK_MASK, END_IS_OFFSET };

/* The file's entries may be an ellipsis or a new axis; NNAPI has exactly one for each axis. */
typedef struct slicing {
    int32_t entries[NN_MAX_RANK]; /* The entry that governs each axis. */
    int32_t whole_mask, begin_mask, end_mask, shrink_mask;
    uint32_t new_axes; /* A mask of the output's axes. */
    uint32_t rank, output_rank;
} slicing;

static void take_axis(const tfl_operator *op, slicing *plan, int32_t entry, bool is_whole) {
    if (plan->rank == NN_MAX_RANK) tfl_refuse(op->graph->session, "it has too many entries");
    int32_t axis_bit = 1 << plan->rank, entry_bit = is_whole ? 0 : 1 << entry;
    plan->entries[plan->rank++] = is_whole ? 0 : entry;
    if (is_whole) plan->whole_mask |= axis_bit;
    if (is_whole || fb_int(op->options, BEGIN_MASK, 0) & entry_bit) plan->begin_mask |= axis_bit;
    if (is_whole || fb_int(op->options, END_MASK, 0) & entry_bit) plan->end_mask |= axis_bit;
    if (fb_int(op->options, SHRINK_MASK, 0) & entry_bit)
        plan->shrink_mask |= axis_bit;
    else
        plan->output_rank++;
}

static slicing plan_slicing(const tfl_operator *op, int32_t count, uint32_t rank) {
    if (count > 2 * NN_MAX_RANK) tfl_refuse(op->graph->session, "it has too many entries");
    uint32_t used = (1U << count) - 1;
    uint32_t ellipses = (uint32_t)fb_int(op->options, ELLIPSIS_MASK, 0) & used;
    uint32_t new_axes = (uint32_t)fb_int(op->options, NEW_AXIS_MASK, 0) & used & ~ellipses;
    int32_t unnamed = (int32_t)rank - (count - __builtin_popcount(ellipses | new_axes));
    if (unnamed < 0) tfl_refuse(op->graph->session, "it has more entries than its input has axes");
    slicing plan = {0};
    for (int32_t entry = 0; entry <= count; entry++) {
        if (entry == count || ellipses >> entry & 1)
            for (; unnamed > 0; unnamed--) take_axis(op, &plan, entry, true);
        else if (new_axes >> entry & 1)
            plan.new_axes |= 1U << plan.output_rank++;
        else
            take_axis(op, &plan, entry, false);
    }
    return plan;
}

/* `inside` for the axes in the mask, and `outside` for the others. */
static tfl_value *by_mask(tfl_graph *graph, int32_t mask, tfl_value *inside, tfl_value *outside) {
    if (!mask) return outside;
    nn_shape shape = {1, {(uint32_t)tfl_size(graph, outside, 0)}};
    tfl_value *condition = tfl_new_constant(graph, tfl_of_type(graph, NN_BOOL8), shape);
    for (uint32_t i = 0; i < shape.dims[0]; i++)
        ((uint8_t *)condition->tensor.data)[i] = mask >> i & 1;
    return tfl_select(graph, condition, inside, outside);
}

static tfl_value *lower_strided_slice(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *input = tfl_input(op, 0), *one = TFL_INTS(graph, 1);
    for (uint32_t i = 1; i <= 3; i++)
        if (tfl_input(op, i)->tensor.shape.rank > 1)
            tfl_refuse(graph->session, "its begin, end and strides must be lists");
    int32_t count = tfl_size(graph, tfl_input(op, 1), 0);
    if (!count) return input;
    slicing plan = plan_slicing(op, count, op->is_scalar[0] ? 0 : tfl_rank(graph, input));
    tfl_value *value = input;
    if (plan.rank) {
        tfl_value *entries = tfl_int_list(graph, plan.rank, plan.entries), *lists[3];
        for (uint32_t i = 0; i < NN_COUNT(lists); i++)
            lists[i] =
                TFL_EMIT(graph, GATHER, one, tfl_input(op, i + 1), tfl_int(graph, 0), entries);
        tfl_value *begin = lists[0], *end = lists[1];
        if (fb_flag(op->options, END_IS_OFFSET)) end = TFL_ARITHMETIC(graph, ADD, begin, end);
        if (plan.shrink_mask) {
            /* A shrunk axis takes the element at `begin`, whatever its end and stride say. */
            tfl_value *zero = TFL_INTS(graph, 0), *sizes = tfl_shape_of(graph, input);
            tfl_value *index = tfl_select(graph, TFL_COMPARE(graph, LESS, begin, zero),
                                          TFL_ARITHMETIC(graph, ADD, begin, sizes), begin);
            index = by_mask(graph, plan.begin_mask & plan.shrink_mask, zero, index);
            begin = by_mask(graph, plan.shrink_mask, index, begin);
            end = by_mask(graph, plan.shrink_mask, TFL_ARITHMETIC(graph, ADD, index, one), end);
        }
        value = TFL_EMIT(graph, STRIDED_SLICE, input, input, begin, end,
                         by_mask(graph, plan.whole_mask | plan.shrink_mask, one, lists[2]),
                         tfl_int(graph, plan.begin_mask & ~plan.shrink_mask),
                         tfl_int(graph, plan.end_mask & ~plan.shrink_mask),
                         tfl_int(graph, plan.shrink_mask));
    }
    if (plan.output_rank == (uint32_t)__builtin_popcount(plan.new_axes)) {
        nn_shape ones = {0};
        for (uint32_t i = 0; i < plan.output_rank; i++) ones = tfl_with_axis(graph, ones, 0, 1);
        return tfl_reshape(graph, value, ones);
    }
    for (uint32_t axis = 0; axis < plan.output_rank; axis++)
        if (plan.new_axes >> axis & 1) value = tfl_expand(graph, value, (int32_t)axis);
    return value;
}

static tfl_value *lower_slice(tfl_operator *op) {
    tfl_value *box = tfl_lower_keeping_type(op), *size = tfl_input(op, 2);
    if (!box->dynamic || !size->tensor.data) return box;
    /* Only the position waits for the run. */
    nn_shape shape = {tfl_rank(op->graph, tfl_input(op, 0))};
    const int32_t *sizes = tfl_read_ints(op->graph, size, shape.rank, "size");
    for (uint32_t i = 0; i < shape.rank; i++) {
        if (sizes[i] <= 0) return box;
        shape.dims[i] = (uint32_t)sizes[i];
    }
    box->tensor.shape = shape;
    box->dynamic = false;
    return box;
}

static tfl_value *lower_split(tfl_operator *op) {
    int32_t axis = tfl_read_int(op->graph, tfl_input(op, 0), "axis");
    return tfl_set_outputs(
        op, tfl_split(op->graph, tfl_input(op, 1), axis, (int32_t)op->outputs.count));
}

static tfl_value *lower_split_sizes(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *input = tfl_input(op, 0);
    const int32_t *sizes = tfl_read_ints(graph, tfl_input(op, 1), op->outputs.count, "sizes");
    uint32_t axis =
        tfl_axis(graph, tfl_read_int(graph, tfl_input(op, 2), "axis"), tfl_rank(graph, input));
    int64_t total = tfl_size(graph, input, (int32_t)axis), rest = total, start = 0;
    for (uint32_t i = 0; i < op->outputs.count; i++) rest -= sizes[i] < 0 ? 0 : sizes[i];
    for (uint32_t i = 0; i < op->outputs.count && rest >= 0; i++) {
        int32_t size = sizes[i] < 0 ? (int32_t)rest : sizes[i];
        op->outputs.items[i] = tfl_slice(graph, input, axis, tfl_narrow(graph, start), size);
        start += size;
    }
    if (rest < 0 || start != total)
        tfl_refuse(graph->session, "its sizes do not add up to %d", (int)total);
    return NULL;
}

static tfl_value *lower_unpack(tfl_operator *op) {
    enum { COUNT, AXIS };
    tfl_graph *graph = op->graph;
    tfl_value *input = tfl_input(op, 0);
    int32_t axis = (int32_t)tfl_axis(graph, fb_int(op->options, AXIS, 0), tfl_rank(graph, input));
    tfl_values parts = tfl_split(graph, input, axis, (int32_t)op->outputs.count);
    for (uint32_t i = 0; i < parts.count; i++)
        op->outputs.items[i] = tfl_squeeze(graph, parts.items[i], axis);
    return NULL;
}

/* Along each axis the update is gathered out to the operand's size, and a mask marks its place. */
static tfl_value *lower_update_slice(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *operand = tfl_input(op, 0), *update = tfl_input(op, 1);
    tfl_value *inside = tfl_number(graph, tfl_of_type(graph, NN_BOOL8), 1);
    nn_shape shape = tfl_shape(graph, operand);
    for (uint32_t axis = 0; axis < shape.rank; axis++) {
        int32_t size = tfl_size(graph, update, (int32_t)axis);
        int32_t slack = tfl_size(graph, operand, (int32_t)axis) - size;
        if (slack < 0) tfl_refuse(graph->session, "its update is larger than its operand");
        if (!slack) continue;
        tfl_value *start = tfl_slice(graph, tfl_input(op, 2), 0, (int32_t)axis, 1);
        start = tfl_clamp(graph, start, 0, slack);
        tfl_value *offsets =
            TFL_ARITHMETIC(graph, SUB, tfl_count_up(graph, shape.dims[axis]), start);
        tfl_value *nearest = tfl_clamp(graph, offsets, 0, size - 1);
        update = TFL_EMIT(graph, GATHER, update, update, tfl_int(graph, (int32_t)axis), nearest);
        tfl_value *covered = TFL_COMPARE(graph, EQUAL, offsets, nearest);
        for (uint32_t later = axis + 1; later < shape.rank; later++)
            covered = tfl_expand(graph, covered, -1);
        inside = TFL_COMPARE(graph, LOGICAL_AND, inside, covered);
    }
    return tfl_select(graph, inside, tfl_convert(graph, update, operand), operand);
}

const tfl_lowering tfl_slice_lowerings[] = {
    TFL_SAME(SLICE, lower_slice, TFL_MOVES),
    {TFL_STRIDED_SLICE, lower_strided_slice, .flags = TFL_MOVES},
    {TFL_SPLIT, lower_split},
    {TFL_SPLIT_V, lower_split_sizes},
    {TFL_UNPACK, lower_unpack},
    {TFL_DYNAMIC_UPDATE_SLICE, lower_update_slice},
    {0},
};
