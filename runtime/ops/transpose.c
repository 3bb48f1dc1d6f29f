/* The operations that reorder a tensor's axes, or the positions along one. */
#include "runtime/ops/movement.h"
#include "runtime/ops/outlines.h"

int nn_read_transposition(const nn_call *call, nn_transposition *transposition) {
    *transposition = (nn_transposition){nn_input(call, "input"), call->outputs};
    const nn_tensor *permutation = nn_input(call, "permutation");
    uint32_t rank = transposition->input->shape.rank;
    NN_TRY(nn_expect_shape(call, permutation, (nn_shape){1, {rank}}));
    bool taken[NN_MAX_RANK] = {false};
    for (uint32_t i = 0; i < rank; i++) {
        int32_t axis =
            permutation ? ((const int32_t *)permutation->data)[i] : (int32_t)(rank - 1 - i);
        NN_REQUIRE(call, axis >= 0 && (uint32_t)axis < rank, permutation,
                   "names axis %d, but the input has axes 0 to %u", axis, rank - 1);
        NN_REQUIRE(call, !taken[axis], permutation, "names axis %d twice", axis);
        taken[axis] = true;
        transposition->order[i] = axis;
    }
    return 0;
}

static int infer_transpose(const nn_call *call) {
    nn_transposition transposition;
    NN_TRY(nn_read_transposition(call, &transposition));
    const nn_shape *input = &transposition.input->shape;
    nn_shape shape = {input->rank};
    for (uint32_t i = 0; i < shape.rank; i++) shape.dims[i] = input->dims[transposition.order[i]];
    transposition.output->shape = shape;
    return 0;
}

static int compute_transpose(const nn_call *call) {
    nn_transposition transposition;
    NN_TRY(nn_read_transposition(call, &transposition));
    nn_view to = nn_view_of(transposition.output), from = nn_view_of(transposition.input);
    nn_view_permute(&from, transposition.order);
    nn_copy_view(&to, &from);
    return 0;
}

static const nn_operand_rule transpose_inputs[] = {
    {"input", NN_T, NN_RANK_UP_TO_4},
    {"permutation", NN_I32, NN_RANK(1), NN_STEERS | NN_OMITTABLE},
};

NN_OPERATION(TRANSPOSE, .summary = "Permutes a tensor's axes, by default into reverse order.",
             .forms = NN_ONE_FORM(transpose_inputs, nn_moved_output_up_to_4, nn_movable_types),
             .infer = infer_transpose, .outline = nn_outline_same_rank,
             .compute = compute_transpose);

static int infer_reverse(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input"), *operand = nn_input(call, "axis");
    NN_TRY(nn_expect_shape(call, operand, (nn_shape){1, {1}}));
    int32_t axis = *(const int32_t *)operand->data;
    NN_REQUIRE(call, axis >= 0 && (uint32_t)axis < input->shape.rank, operand,
               "is %d, but must be from 0 to %u", axis, input->shape.rank - 1);
    call->outputs->shape = input->shape;
    return 0;
}

static int compute_reverse(const nn_call *call) {
    uint32_t axis = *(const int32_t *)nn_input(call, "axis")->data;
    nn_view to = nn_view_of(call->outputs), from = nn_view_of(nn_input(call, "input"));
    size_t length = from.axes[axis].count;
    nn_view_slice(&from, axis, length - 1, length, -1);
    nn_copy_view(&to, &from);
    return 0;
}

static const nn_operand_rule reverse_inputs[] = {
    {"input", NN_T, {1, 8, true}},
    {"axis", NN_I32, NN_RANK(1), NN_STEERS | NN_AXES},
};

NN_OPERATION(REVERSE, .summary = "Reverses a tensor along one axis.",
             .forms = NN_ONE_FORM(reverse_inputs, nn_moved_output, nn_movable_types_with_int32),
             .infer = infer_reverse, .outline = nn_infer_like_input, .compute = compute_reverse);

static int read_shuffle(const nn_call *call, uint32_t *axis, uint32_t *groups) {
    const nn_shape *shape = &nn_input(call, "input")->shape;
    NN_TRY(nn_resolve_axis(call, nn_input(call, "axis"), nn_int(call, "axis"), shape->rank, axis));
    int32_t stated = nn_int(call, "groups");
    *groups = (uint32_t)stated;
    NN_REQUIRE(call, stated > 0 && shape->dims[*axis] % *groups == 0, nn_input(call, "groups"),
               "is %d, but must be a positive divisor of the %u channels", stated,
               shape->dims[*axis]);
    return 0;
}

static int infer_channel_shuffle(const nn_call *call) {
    uint32_t axis, groups;
    call->outputs->shape = nn_input(call, "input")->shape;
    return read_shuffle(call, &axis, &groups);
}

static int compute_channel_shuffle(const nn_call *call) {
    uint32_t axis, groups;
    NN_TRY(read_shuffle(call, &axis, &groups));
    nn_view to = nn_view_of(call->outputs), from = nn_view_of(nn_input(call, "input"));
    nn_view_split(&to, axis, to.axes[axis].count / groups);
    nn_view_split(&from, axis, groups);
    nn_view_axis across_groups = from.axes[axis];
    from.axes[axis] = from.axes[axis + 1];
    from.axes[axis + 1] = across_groups;
    nn_copy_view(&to, &from);
    return 0;
}

static const nn_operand_rule channel_shuffle_inputs[] = {
    {"input", NN_T, NN_RANK_UP_TO_4},
    NN_PARAMETER("groups", NN_SCALAR_I32),
    NN_PARAMETER("axis", NN_SCALAR_I32),
};

NN_OPERATION(CHANNEL_SHUFFLE, .summary = "Interleaves groups of channels.",
             .forms = NN_ONE_FORM(channel_shuffle_inputs, nn_moved_output_up_to_4,
                                  nn_movable_types),
             .infer = infer_channel_shuffle, .outline = nn_infer_like_input,
             .compute = compute_channel_shuffle);
