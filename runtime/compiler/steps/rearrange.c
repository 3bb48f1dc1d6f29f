/* The step for the operations that move boxes: strided copies that together fill the outputs. */
#include "runtime/compiler/steps/copy.h"
#include "runtime/compiler/steps/tiling.h"
#include "runtime/ops/movement.h"

enum { FILL = -1 };

/* A box of the output, and what goes there. The views have no data. */
typedef struct piece {
    nn_view to, from;
    int input; /* Or FILL. */
    uint32_t output;
    size_t start; /* Of the box, along the axis that tasks share out. */
} piece;

typedef struct rearrangement {
    nn_tiling tiling; /* Its columns are the positions along `axis`. */
    uint32_t axis;
    nn_element_bytes filling;
    size_t piece_count;
    piece pieces[];
} rearrangement;

static void run_rearrangement(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const rearrangement *step = run->parameters;
    nn_tile tile = nn_tile_of(&step->tiling, index);
    for (const piece *part = step->pieces; part < step->pieces + step->piece_count; part++) {
        size_t first = nn_max(tile.first_column, part->start);
        size_t end =
            nn_min(tile.first_column + tile.columns, part->start + part->to.axes[step->axis].count);
        if (first >= end) continue;
        nn_view to = part->to, from = part->from;
        to.data = run->outputs[part->output];
        nn_view_slice(&to, step->axis, first - part->start, end - first, 1);
        if (part->input == FILL) {
            nn_fill_view(&to, step->filling.bytes);
            continue;
        }
        from.data = run->inputs[part->input];
        nn_view_slice(&from, step->axis, first - part->start, end - first, 1);
        nn_copy_view(&to, &from);
    }
}

/* The outermost axis that is long enough to share out evenly, or else the longest. */
static uint32_t choose_axis(const nn_shape *shape) {
    const uint32_t long_enough = 16;
    uint32_t chosen = 0;
    for (uint32_t axis = 1; axis < shape->rank && shape->dims[chosen] < long_enough; axis++)
        if (shape->dims[axis] > shape->dims[chosen]) chosen = axis;
    return chosen;
}

static rearrangement *begin_step(nn_graph *graph, nn_node *node, const nn_tensor *output,
                                 size_t most_pieces) {
    const double byte_ns = 0.04 * node->output_count;
    rearrangement *step = nn_graph_keep(graph, NULL, sizeof *step + most_pieces * sizeof(piece));
    step->axis = choose_axis(&output->shape);
    size_t length = output->shape.dims[step->axis];
    /* Transposing is quickest in whole vectors. */
    step->tiling = nn_plan_tiles(graph, 1, length, nn_max(4, 16 / nn_type(output->type)->size),
                                 byte_ns * (double)nn_tensor_bytes(output) / (double)length);
    node->step = (nn_step){.kernel = "strided_copy",
                           .parameters = step,
                           .task = run_rearrangement,
                           .task_count = step->tiling.task_count};
    return step;
}

static void narrow(const rearrangement *step, piece *part, uint32_t axis, size_t first,
                   size_t count) {
    nn_view_slice(&part->to, axis, first, count, 1);
    if (axis == step->axis) part->start += first;
}

static bool lower_transpose(nn_graph *graph, nn_node *node) {
    nn_call call = nn_node_call(graph, node);
    nn_transposition transposition;
    nn_graph_require(graph, nn_read_transposition(&call, &transposition));
    if (nn_moves_nothing(&transposition.input->shape, transposition.order)) {
        nn_lower_to_copy(graph, node, 1);
        return true;
    }
    rearrangement *step = begin_step(graph, node, call.outputs, 1);
    piece *whole = &step->pieces[step->piece_count++];
    *whole = (piece){nn_view_of(transposition.output), nn_view_of(transposition.input)};
    nn_view_permute(&whole->from, transposition.order);
    return true;
}

static void add_border(rearrangement *step, piece border, uint32_t axis, size_t first,
                       size_t count) {
    if (!count) return;
    border.input = FILL;
    narrow(step, &border, axis, first, count);
    step->pieces[step->piece_count++] = border;
}

static bool lower_pad(nn_graph *graph, nn_node *node) {
    nn_call call = nn_node_call(graph, node);
    nn_padding padding;
    nn_graph_require(graph, nn_read_padding(&call, &padding));
    const nn_shape *shape = &padding.input->shape;
    if (!shape->rank) return false;
    rearrangement *step = begin_step(graph, node, call.outputs, 2 * shape->rank + 1);
    step->filling = padding.value;
    piece inside = {nn_view_of(padding.output), nn_view_of(padding.input)};
    for (uint32_t axis = 0; axis < shape->rank; axis++) {
        size_t before = padding.before[axis], length = shape->dims[axis];
        add_border(step, inside, axis, 0, before);
        add_border(step, inside, axis, before + length, padding.after[axis]);
        narrow(step, &inside, axis, before, length);
    }
    step->pieces[step->piece_count++] = inside;
    return true;
}

/* Narrows both views to the border before an axis (-1), its inside (0) or the border after (1). */
static void mirror(const rearrangement *step, piece *part, const nn_padding *padding, uint32_t axis,
                   int side, nnapid_pad_mode mode) {
    size_t length = padding->input->shape.dims[axis], before = padding->before[axis];
    size_t count = side < 0 ? before : side > 0 ? padding->after[axis] : length;
    narrow(step, part, axis, side < 0 ? 0 : side > 0 ? before + length : before, count);
    if (!side || !count) return;
    size_t skipped = mode == NNAPID_PAD_REFLECT;
    if (mode == NNAPID_PAD_EDGE)
        nn_view_slice(&part->from, axis, side < 0 ? 0 : length - 1, count, 0);
    else if (mode == NNAPID_PAD_WRAP)
        nn_view_slice(&part->from, axis, side < 0 ? length - count : 0, count, 1);
    else
        nn_view_slice(&part->from, axis, side < 0 ? count - 1 + skipped : length - 1 - skipped,
                      count, -1);
}

/* A border that is narrower than the input is one copy, and so is each corner. */
static bool lower_mirror_pad(nn_graph *graph, nn_node *node) {
    enum { SIDES = 3, MOST_PIECES = SIDES * SIDES * SIDES };
    nn_call call = nn_node_call(graph, node);
    nn_padding padding;
    nn_graph_require(graph, nn_read_padding(&call, &padding));
    const nn_shape *shape = &padding.input->shape;
    size_t pieces = 1;
    for (uint32_t axis = 0; axis < shape->rank; axis++) {
        size_t widest = nn_max(padding.before[axis], padding.after[axis]);
        if (widest >= shape->dims[axis]) return false;
        pieces *= widest ? SIDES : 1;
    }
    if (!shape->rank || pieces > MOST_PIECES) return false;
    rearrangement *step = begin_step(graph, node, call.outputs, pieces);
    for (size_t number = 0; number < pieces; number++) {
        piece part = {nn_view_of(padding.output), nn_view_of(padding.input)};
        bool is_empty = false;
        for (size_t axis = 0, rest = number; axis < shape->rank; axis++) {
            if (!padding.before[axis] && !padding.after[axis]) continue;
            mirror(step, &part, &padding, (uint32_t)axis, (int)(rest % SIDES) - 1,
                   nn_int(&call, "mode"));
            is_empty |= !part.to.axes[axis].count;
            rest /= SIDES;
        }
        if (!is_empty) step->pieces[step->piece_count++] = part;
    }
    return true;
}

static bool lower_concatenation(nn_graph *graph, nn_node *node) {
    nn_call call = nn_node_call(graph, node);
    nn_concatenation joined;
    nn_graph_require(graph, nn_read_concatenation(&call, &joined));
    if (joined.requantizes) return false;
    if (nn_shape_span(&joined.output->shape, 0, joined.axis) == 1) {
        nn_lower_to_copy(graph, node, joined.input_count);
        return true;
    }
    rearrangement *step = begin_step(graph, node, call.outputs, joined.input_count);
    for (size_t first = 0; step->piece_count < joined.input_count; step->piece_count++) {
        const nn_tensor *input = &joined.inputs[step->piece_count];
        piece *part = &step->pieces[step->piece_count];
        *part = (piece){nn_view_of(joined.output), nn_view_of(input), (int)step->piece_count};
        narrow(step, part, joined.axis, first, input->shape.dims[joined.axis]);
        first += input->shape.dims[joined.axis];
    }
    return true;
}

static bool lower_split(nn_graph *graph, nn_node *node) {
    nn_call call = nn_node_call(graph, node);
    uint32_t axis;
    nn_graph_require(graph, nn_read_split_axis(&call, &axis));
    rearrangement *step = begin_step(graph, node, call.outputs, call.output_count);
    size_t length = call.outputs->shape.dims[axis];
    for (uint32_t i = 0; i < call.output_count; i++) {
        piece *part = &step->pieces[step->piece_count++];
        *part = (piece){nn_view_of(&call.outputs[i]), nn_view_of(call.inputs), .output = i};
        nn_view_slice(&part->from, axis, i * length, length, 1);
    }
    return true;
}

static bool lower_slice(nn_graph *graph, nn_node *node) {
    nn_call call = nn_node_call(graph, node);
    nn_view from;
    nn_tensor output;
    nn_graph_require(graph, nn_read_slice(&call, &from, &output));
    if (!from.rank) return false;
    rearrangement *step = begin_step(graph, node, &output, 1);
    step->pieces[step->piece_count++] = (piece){nn_view_of(&output), from};
    return true;
}

static bool lower_broadcast(nn_graph *graph, nn_node *node) {
    const nn_tensor *output = &node->outputs[0]->tensor;
    nn_view from = nn_view_of(&node->inputs[0]->tensor);
    if (!output->shape.rank || from.rank > output->shape.rank) return false;
    while (from.rank < output->shape.rank) nn_view_repeat(&from, 0, 1);
    for (uint32_t axis = 0; axis < from.rank; axis++)
        if (from.axes[axis].count == 1)
            from.axes[axis] = (nn_view_axis){output->shape.dims[axis], 0};
    rearrangement *step = begin_step(graph, node, output, 1);
    step->pieces[step->piece_count++] = (piece){nn_view_of(output), from};
    return true;
}

NN_LOWERING(ANEURALNETWORKS_SPLIT, lower_split);
NN_LOWERING(ANEURALNETWORKS_SLICE, lower_slice);
NN_LOWERING(ANEURALNETWORKS_STRIDED_SLICE, lower_slice);
NN_LOWERING(NNAPID_BROADCAST_TO, lower_broadcast);
NN_LOWERING(ANEURALNETWORKS_TRANSPOSE, lower_transpose);
NN_LOWERING(ANEURALNETWORKS_PAD, lower_pad);
NN_LOWERING(ANEURALNETWORKS_PAD_V2, lower_pad);
NN_LOWERING(ANEURALNETWORKS_MIRROR_PAD, lower_mirror_pad);
NN_LOWERING(ANEURALNETWORKS_CONCATENATION, lower_concatenation);
