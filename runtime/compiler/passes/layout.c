/* Moves transpositions down the graph until they cancel.
 *
 * A layer that came with its channels first has been put between two. An operation that reads a
 * transposed tensor, and treats no axis specially, reads the original instead and has its own
 * result transposed. Transpositions that nothing reads in the end are dead code. */
#include <string.h>

#include "runtime/compiler/lowering.h"
#include "runtime/compiler/passes/passes.h"
#include "runtime/compiler/rewrite.h"
#include "runtime/ops/movement.h"

static nn_node *transposition_of(const nn_value *value) {
    return nn_node_is(value->producer, ANEURALNETWORKS_TRANSPOSE) ? value->producer : NULL;
}

static bool is_plain_view(const nn_node *node) {
    return nn_node_is_view(node) && node->inputs[0]->tensor.type == node->outputs[0]->tensor.type;
}

/* Numbers the runs of axes, other than those of size 1, that hold the same elements in both. */
static void group_axes(const nn_shape *a, const nn_shape *b, uint32_t *a_groups,
                       uint32_t *b_groups) {
    size_t a_span = 1, b_span = 1;
    for (uint32_t i = 0, j = 0, group = 0; i < a->rank || j < b->rank;) {
        bool takes_a = j == b->rank || (i < a->rank && a_span <= b_span);
        uint32_t size = takes_a ? a->dims[i] : b->dims[j];
        if (size > 1 && a_span == b_span) group++;
        *(takes_a ? &a_span : &b_span) *= size;
        *(takes_a ? &a_groups[i++] : &b_groups[j++]) = size > 1 ? group : 0;
    }
}

/* For two shapes of one tensor: the order of `to` that gives the bytes that `order` of `from` does.
 * False if there is none. */
static bool carry_order(const nn_shape *from, nn_order order, const nn_shape *to,
                        nn_order *carried) {
    uint32_t from_groups[NN_MAX_RANK], to_groups[NN_MAX_RANK], placed = 0, latest = 0, previous = 0;
    group_axes(from, to, from_groups, to_groups);
    *carried = (nn_order){0};
    /* An axis of size 1 stays behind the one before it. */
    for (uint32_t axis = 1; axis < to->rank; axis++)
        if (!to_groups[axis]) to_groups[axis] = to_groups[axis - 1];
    for (; carried->rank < to->rank && !to_groups[carried->rank]; carried->rank++)
        carried->from[carried->rank] = carried->rank;
    for (uint32_t i = 0; i < order.rank; i++) {
        uint32_t axis = order.from[i], group = from_groups[axis];
        if (!group) continue;
        if (group == latest ? axis < previous : placed >> group & 1) return false;
        for (uint32_t own = 0; group != latest && own < to->rank; own++)
            if (to_groups[own] == group) carried->from[carried->rank++] = own;
        placed |= 1U << group, latest = group, previous = axis;
    }
    return true;
}

static bool same_order(nn_order a, nn_order b) {
    return a.rank == b.rank && memcmp(a.from, b.from, a.rank * sizeof *a.from) == 0;
}

/* The transposed value, from as far up the graph as one transposition reaches. A value's twin is
 * the last such result, which later readers share. */
static nn_value *in_order(nn_cursor at, nn_value *value, nn_order order) {
    nn_shape shape = nn_shape_in_order(&value->tensor.shape, order);
    nn_order carried;
    if (is_plain_view(value->producer) && transposition_of(value->producer->inputs[0]) &&
        carry_order(&value->tensor.shape, order, &value->producer->inputs[0]->tensor.shape,
                    &carried))
        value = value->producer->inputs[0], order = carried;
    const nn_node *earlier = transposition_of(value);
    if (earlier) {
        nn_order first = nn_order_of(at.graph, earlier);
        for (uint32_t i = 0; i < order.rank; i++) order.from[i] = first.from[order.from[i]];
        value = earlier->inputs[0];
    }
    const nn_node *shared = value->twin ? transposition_of(value->twin) : NULL;
    if (shared && same_order(nn_order_of(at.graph, shared), order))
        return nn_reshaped(at, value->twin, shape);
    nn_value *moved = nn_transposed(at, value, order);
    if (moved != value && moved->producer) {
        value->twin = moved;
        moved->producer->restores_layout = earlier && earlier->restores_layout;
    }
    return nn_reshaped(at, moved, shape);
}

/* As in_order, for an operation that is about to read it. */
static nn_value *read_in_order(nn_cursor at, nn_value *value, nn_order order) {
    return in_order(at, nn_with_rank(at, value, order.rank), order);
}

static void merge_transposition(nn_cursor at) {
    nn_value *moved = in_order(at, at.node->inputs[0], nn_order_of(at.graph, at.node));
    if (transposition_of(moved)) moved->producer->restores_layout |= at.node->restores_layout;
    nn_replace(at, moved);
}

static void redirect_transposed(nn_cursor at, uint32_t output, nn_value *value, nn_order order,
                                const nn_node *leader) {
    nn_redirect(at, output,
                leader->restores_layout ? nn_restored(at, value, order)
                                        : nn_transposed(at, value, nn_inverse_order(order)));
}

static void follow_with_view(nn_cursor at) {
    nn_value *input = at.node->inputs[0], *output = at.node->outputs[0], *moved;
    const nn_node *leader = transposition_of(input);
    if (!leader || !(leader->restores_layout || nn_only_reader(input))) return;
    const nn_shape *shape = &output->tensor.shape;
    nn_order order, unused, back = nn_inverse_order(nn_order_of(at.graph, leader));
    if (carry_order(&input->tensor.shape, back, shape, &order)) {
        moved = nn_reshaped(at, leader->inputs[0], nn_shape_in_order(shape, order));
    } else if (leader->restores_layout && shape->rank == 4 &&
               carry_order(shape, nn_channels_last(4), &input->tensor.shape, &unused)) {
        /* Channels have been shuffled, or moved into space, and the result is an image again. */
        order = nn_channels_last(4);
        moved = in_order(at, nn_reshaped(at, input, *shape), order);
    } else {
        return;
    }
    redirect_transposed(at, 0, moved, order, leader);
    nn_graph_remove(at.graph, at.node);
}

/* Whether the input is data that has axes, and not a parameter. */
static bool moves(const nn_node *node, uint32_t index) {
    const nn_tensor *tensor = &node->inputs[index]->tensor;
    return !tensor->omitted && nn_type(tensor->type)->is_tensor &&
           !(nn_node_input_flags(node, index) & NN_STEERS);
}

/* The transposition of the largest input, preferring one that restores a layout. */
static const nn_node *choose_leader(const nn_node *node) {
    const nn_node *leader = NULL;
    size_t best = 0, largest = 0;
    for (uint32_t i = 0; i < node->input_count; i++) {
        const nn_value *input = node->inputs[i];
        if (!moves(node, i) || nn_is_constant(input)) continue;
        const nn_node *own = transposition_of(input);
        size_t count = nn_element_count(&input->tensor);
        largest = nn_max(largest, count);
        if (own && 2 * count + own->restores_layout > best)
            leader = own, best = 2 * count + own->restores_layout;
    }
    return !node->definition->is_elementwise || best / 2 == largest ? leader : NULL;
}

/* A model's own transposition moves only where that adds no other. */
static bool is_free_to_move(const nn_node *node, const nn_node *leader) {
    if (nn_node_find_role(node, NN_AXES) >= 0 && node->output_count == 1) return false;
    for (uint32_t i = 0; i < node->input_count; i++) {
        const nn_value *input = node->inputs[i];
        if (moves(node, i) && !nn_is_constant(input) &&
            (input->producer != leader || !nn_only_reader(input)))
            return false;
    }
    return node->output_count == 1;
}

/* The rule of an NN_AXES operand that the call leaves out, or -1. */
static int missing_axis(const nn_node *node) {
    for (uint32_t i = node->input_count; i < node->form->inputs.count; i++)
        if (node->form->inputs.items[i].flags & NN_AXES) return (int)i;
    return -1;
}

static uint32_t named_axis(const nn_tensor *axes, size_t index, uint32_t rank) {
    return axes && !axes->omitted
               ? (uint32_t)(((const int32_t *)axes->data)[index] + (int32_t)rank) % rank
               : rank - 1;
}

static size_t axis_count(const nn_tensor *axes) {
    return axes && !axes->omitted ? nn_element_count(axes) : 1;
}

static nn_value *renumber_axes(nn_graph *graph, const nn_tensor *axes, nn_order order) {
    nn_order places = nn_inverse_order(order);
    uint32_t *entries = nn_graph_allocate(graph, axis_count(axes), sizeof *entries);
    for (size_t i = 0; i < axis_count(axes); i++)
        entries[i] = places.from[named_axis(axes, i, order.rank)];
    return axes && !axes->omitted ? nn_graph_constant(graph, axes->type, axes->shape, entries)
                                  : nn_graph_int(graph, (int32_t)*entries);
}

static nn_value *reorder_entries(nn_cursor at, nn_value *list, nn_order order) {
    const nn_tensor *old = &list->tensor;
    const uint32_t *entries = old->data;
    uint32_t moved[2 * NN_MAX_RANK] = {0};
    size_t width = nn_element_count(old) / order.rank;
    for (uint32_t i = 0; i < order.rank; i++)
        if (nn_type(old->type)->is_tensor)
            memcpy(moved + i * width, entries + order.from[i] * width, width * sizeof *moved);
        else
            *moved |= (*entries >> order.from[i] & 1) << i;
    return nn_graph_constant(at.graph, old->type, old->shape, moved);
}

/* The order of the outputs, which lack the named axes if their rank is lower. */
static bool order_outputs(const nn_node *node, nn_order order, nn_order *result) {
    int role = nn_node_find_role(node, NN_AXES);
    const nn_tensor *axes = role < 0 ? NULL : &node->inputs[role]->tensor;
    uint32_t dropped = 0, rank = node->outputs[0]->tensor.shape.rank;
    for (size_t i = 0; axes && rank < order.rank && i < axis_count(axes); i++)
        dropped |= 1U << named_axis(axes, i, order.rank);
    *result = (nn_order){0};
    for (uint32_t i = 0; i < order.rank; i++)
        if (!(dropped >> order.from[i] & 1))
            result->from[result->rank++] =
                (uint32_t)__builtin_popcount(~dropped & ((1U << order.from[i]) - 1));
    for (uint32_t i = 0; i < node->output_count; i++)
        if (node->outputs[i]->tensor.shape.rank != result->rank ||
            node->outputs[i]->tensor.channels)
            return false;
    for (uint32_t i = 0; i < node->input_count; i++) {
        const nn_tensor *input = &node->inputs[i]->tensor;
        if (input->channels ||
            (moves(node, i) && input->shape.rank != order.rank &&
             !(node->definition->is_elementwise && input->shape.rank < order.rank)))
            return false;
    }
    return true;
}

static void follow(nn_cursor at) {
    nn_node *node = at.node;
    const nn_node *leader = choose_leader(node);
    int missing = missing_axis(node);
    if (!leader || missing > (int)node->input_count || nn_node_find_role(node, NN_LAYOUT) >= 0 ||
        !(node->definition->is_elementwise || missing >= 0 ||
          nn_node_find_role(node, NN_AXES | NN_PER_AXIS) >= 0) ||
        !(leader->restores_layout || (missing < 0 && is_free_to_move(node, leader))))
        return;
    nn_order order = nn_inverse_order(nn_order_of(at.graph, leader)), result;
    if (!order.rank || !order_outputs(node, order, &result)) return;

    uint32_t count = node->input_count + (missing >= 0);
    nn_value **inputs =
        nn_graph_allocate(at.graph, (size_t)count + node->output_count, sizeof(nn_value *));
    nn_value **outputs = inputs + count;
    for (uint32_t i = 0; i < node->input_count; i++) {
        nn_value *input = node->inputs[i];
        uint32_t flags = nn_node_input_flags(node, i);
        bool has_axes = !node->definition->is_elementwise || nn_element_count(&input->tensor) > 1 ||
                        !nn_is_constant(input);
        inputs[i] = flags & NN_AXES              ? renumber_axes(at.graph, &input->tensor, order)
                    : flags & NN_PER_AXIS        ? reorder_entries(at, input, order)
                    : moves(node, i) && has_axes ? read_in_order(at, input, order)
                                                 : input;
    }
    if (missing >= 0) inputs[missing] = renumber_axes(at.graph, NULL, order);
    for (uint32_t i = 0; i < node->output_count; i++) {
        outputs[i] = nn_graph_value(at.graph, &node->outputs[i]->tensor);
        outputs[i]->tensor.shape = nn_shape_in_order(&outputs[i]->tensor.shape, result);
    }
    nn_emit_again(at, inputs, count, outputs);
    for (uint32_t i = 0; i < node->output_count; i++)
        redirect_transposed(at, i, outputs[i], result, leader);
    nn_graph_remove(at.graph, node);
}

/* A range is the same in any order, and the scale and zero point have no axes. */
static void follow_with_rounding(nn_cursor at) {
    nn_value *const *old = at.node->outputs;
    const nn_node *leader = transposition_of(at.node->inputs[0]);
    if (!leader || !leader->restores_layout) return;
    nn_value *bytes = nn_graph_value(at.graph, &old[0]->tensor);
    bytes->tensor.shape = leader->inputs[0]->tensor.shape;
    nn_emit_again(at, leader->inputs, 1, (nn_value *[]){bytes, old[1], old[2]});
    redirect_transposed(at, 0, bytes, nn_inverse_order(nn_order_of(at.graph, leader)), leader);
    nn_graph_remove(at.graph, at.node);
}

void nn_settle_layout(nn_graph *graph) {
    for (nn_node *node = graph->first; node; node = node->next) {
        nn_cursor at = {graph, node};
        nn_node_skip_copies(node);
        if (nn_has_empty_tensor(node)) continue;
        if (nn_node_is(node, ANEURALNETWORKS_TRANSPOSE))
            merge_transposition(at);
        else if (is_plain_view(node))
            follow_with_view(at);
        else if (nn_node_is(node, NNAPID_QUANTIZE_DYNAMICALLY))
            follow_with_rounding(at);
        else if (node->definition)
            follow(at);
    }
    for (nn_node *node = graph->first; node; node = node->next)
        if (nn_node_is(node, ANEURALNETWORKS_TRANSPOSE) &&
            nn_moves_nothing(&node->inputs[0]->tensor.shape, nn_order_of(graph, node).from))
            nn_replace((nn_cursor){graph, node}, node->inputs[0]);
}
