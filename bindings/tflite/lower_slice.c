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
    if (plan->rank == NN_MAX_RANK) nb_refuse(op->graph->session, "it has too many entries");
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
    if (count > 2 * NN_MAX_RANK) nb_refuse(op->graph->session, "it has too many entries");
    uint32_t used = (1U << count) - 1;
    uint32_t ellipses = (uint32_t)fb_int(op->options, ELLIPSIS_MASK, 0) & used;
    uint32_t new_axes = (uint32_t)fb_int(op->options, NEW_AXIS_MASK, 0) & used & ~ellipses;
    int32_t unnamed = (int32_t)rank - (count - __builtin_popcount(ellipses | new_axes));
    if (unnamed < 0) nb_refuse(op->graph->session, "it has more entries than its input has axes");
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
static nb_value *by_mask(nb_graph *graph, int32_t mask, nb_value *inside, nb_value *outside) {
    if (!mask) return outside;
    nn_shape shape = {1, {(uint32_t)nb_size(graph, outside, 0)}};
    nb_value *condition = nb_new_constant(graph, nb_of_type(graph, NN_BOOL8), shape);
    for (uint32_t i = 0; i < shape.dims[0]; i++)
        ((uint8_t *)condition->tensor.data)[i] = mask >> i & 1;
    return nb_select(graph, condition, inside, outside);
}

static nb_value *lower_strided_slice(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *input = tfl_input(op, 0), *one = NB_INTS(graph, 1);
    for (uint32_t i = 1; i <= 3; i++)
        if (nb_rank(graph, tfl_input(op, i)) != 1)
            nb_refuse(graph->session, "its begin, end and strides must be lists");
    int32_t count = nb_size(graph, tfl_input(op, 1), 0);
    if (!count) return input;
    slicing plan = plan_slicing(op, count, nb_rank(graph, input));
    nb_value *value = input;
    if (plan.rank) {
        nb_value *entries = nb_int_list(graph, plan.rank, plan.entries), *lists[3];
        for (uint32_t i = 0; i < NN_COUNT(lists); i++)
            lists[i] =
                NB_EMIT(graph, GATHER, one, tfl_integers(op, i + 1), nb_int(graph, 0), entries);
        nb_value *begin = lists[0], *end = lists[1];
        if (fb_flag(op->options, END_IS_OFFSET)) end = NB_ARITHMETIC(graph, ADD, begin, end);
        if (plan.shrink_mask) {
            /* A shrunk axis takes the element at `begin`, whatever its end and stride say. */
            nb_value *zero = NB_INTS(graph, 0), *sizes = nb_shape_of(graph, input);
            nb_value *index = nb_select(graph, NB_COMPARE(graph, LESS, begin, zero),
                                        NB_ARITHMETIC(graph, ADD, begin, sizes), begin);
            index = by_mask(graph, plan.begin_mask & plan.shrink_mask, zero, index);
            begin = by_mask(graph, plan.shrink_mask, index, begin);
            end = by_mask(graph, plan.shrink_mask, NB_ARITHMETIC(graph, ADD, index, one), end);
        }
        value = NB_EMIT(graph, STRIDED_SLICE, input, input, begin, end,
                        by_mask(graph, plan.whole_mask | plan.shrink_mask, one, lists[2]),
                        nb_int(graph, plan.begin_mask & ~plan.shrink_mask),
                        nb_int(graph, plan.end_mask & ~plan.shrink_mask),
                        nb_int(graph, plan.shrink_mask));
    }
    if (plan.output_rank == (uint32_t)__builtin_popcount(plan.new_axes)) {
        nn_shape ones = {0};
        for (uint32_t i = 0; i < plan.output_rank; i++) ones = nb_with_axis(graph, ones, 0, 1);
        return nb_reshape(graph, value, ones);
    }
    for (uint32_t axis = 0; axis < plan.output_rank; axis++)
        if (plan.new_axes >> axis & 1) value = nb_expand(graph, value, (int32_t)axis);
    return value;
}

static nb_value *lower_slice(tfl_operator *op) {
    nb_value *input = tfl_input(op, 0);
    if (nb_is_empty(tfl_input(op, 1))) return input;
    return NB_EMIT(op->graph, SLICE, input, input, tfl_integers(op, 1), tfl_integers(op, 2));
}

static nb_value *lower_split(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *input = tfl_input(op, 1);
    nb_values like = nb_new_values(graph, op->outputs.count);
    for (uint32_t i = 0; i < like.count; i++) like.items[i] = input;
    nb_values inputs = NB_VALUES(input, tfl_parameter(op, 0), nb_int(graph, (int32_t)like.count));
    return tfl_set_outputs(op, nb_emit_many(graph, ANEURALNETWORKS_SPLIT, inputs, like));
}

/* One size may be -1, for the rest. The last part always takes what is left, and is then held to
 * its size, so that sizes which do not add up fail. */
static nb_value *lower_split_sizes(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *input = tfl_input(op, 0), *zero = NB_INTS(graph, 0), *start = zero;
    nb_value *sizes = nb_reshape(graph, tfl_integers(op, 1), (nn_shape){1, {op->outputs.count}});
    int32_t axis = nb_read_int(graph, tfl_input(op, 2), "axis");
    nb_value *stated = nb_reduce(graph, ANEURALNETWORKS_REDUCE_SUM, zero,
                                 NB_EMIT(graph, MAXIMUM, zero, sizes, zero), zero, true);
    nb_value *rest = NB_ARITHMETIC(graph, SUB, nb_size_of(graph, input, axis), stated);
    for (uint32_t i = 0; i < op->outputs.count; i++) {
        nb_value *size = nb_slice(graph, sizes, 0, (int32_t)i, 1);
        if (!size->tensor.data || nb_read_int(graph, size, "size") < 0)
            size = nb_select(graph, NB_COMPARE(graph, LESS, size, zero), rest, size);
        nb_value *part = nb_slice_at(graph, input, axis, start, size);
        if (i + 1 == op->outputs.count) {
            nb_value *left = nb_slice_at(graph, input, axis, start, NB_INTS(graph, -1));
            if (nb_is_known(part) && !nn_shape_equal(&part->tensor.shape, &left->tensor.shape))
                nb_refuse(graph->session, "its sizes do not add up to %d",
                          nb_size(graph, input, axis));
            part = nb_refine(graph, nb_reshape_to(graph, left, nb_shape_of(graph, part)),
                             part->tensor.shape);
        }
        op->outputs.items[i] = part;
        start = NB_ARITHMETIC(graph, ADD, start, size);
    }
    return NULL;
}

static nb_value *lower_unpack(tfl_operator *op) {
    enum { COUNT, AXIS };
    nb_graph *graph = op->graph;
    int32_t axis = fb_int(op->options, AXIS, 0);
    nb_values parts = nb_split(graph, tfl_input(op, 0), axis, (int32_t)op->outputs.count);
    for (uint32_t i = 0; i < parts.count; i++)
        op->outputs.items[i] = nb_squeeze(graph, parts.items[i], axis);
    return NULL;
}

const tfl_lowering tfl_slice_lowerings[] = {
    {TFL_SLICE, lower_slice, .flags = TFL_MOVES | TFL_COPIES},
    {TFL_STRIDED_SLICE, lower_strided_slice, .flags = TFL_MOVES | TFL_COPIES},
    {TFL_SPLIT, lower_split, .flags = TFL_COPIES},
    {TFL_SPLIT_V, lower_split_sizes, .flags = TFL_COPIES},
    {TFL_UNPACK, lower_unpack, .flags = TFL_COPIES},
    {TFL_DYNAMIC_UPDATE_SLICE, tfl_lower_keeping_type, NNAPID_UPDATE_SLICE, TFL_COPIES},
    {0},
};
