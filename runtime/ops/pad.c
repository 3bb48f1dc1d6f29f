/* The operations that put a border around a tensor. */
#include "runtime/ops/movement.h"
#include "runtime/ops/outlines.h"

int nn_read_padding(const nn_call *call, nn_padding *padding) {
    *padding = (nn_padding){.input = nn_input(call, "input"), .output = call->outputs};
    const nn_tensor *paddings = nn_input(call, "paddings"), *value = nn_input(call, "value");
    uint32_t rank = padding->input->shape.rank;
    NN_TRY(nn_expect_shape(call, paddings, (nn_shape){2, {rank, 2}}));
    const int32_t(*pairs)[2] = paddings->data;
    for (uint32_t axis = 0; axis < rank; axis++) {
        NN_REQUIRE(call, pairs[axis][0] >= 0 && pairs[axis][1] >= 0, paddings,
                   "is [%d, %d] for axis %u, but may not be negative", pairs[axis][0],
                   pairs[axis][1], axis);
        padding->before[axis] = pairs[axis][0];
        padding->after[axis] = pairs[axis][1];
    }
    NN_TRY(nn_read_fill_value(call, padding->input, &padding->value));
    padding->pads_with_zero = !value || nn_load_raw(value, 0) == padding->input->zero_point;
    return 0;
}

static int set_padded_shape(const nn_call *call, const nn_padding *padding) {
    nn_shape *shape = &padding->output->shape;
    *shape = padding->input->shape;
    for (uint32_t axis = 0; axis < shape->rank; axis++)
        NN_TRY(nn_set_dimension(call, shape, axis,
                                (uint64_t)padding->before[axis] + shape->dims[axis] +
                                    padding->after[axis]));
    return 0;
}

/* The output with its first `axes` axes narrowed to where the input lies. */
static nn_view interior(const nn_padding *padding, uint32_t axes) {
    nn_view view = nn_view_of(padding->output);
    for (uint32_t axis = 0; axis < axes; axis++)
        nn_view_slice(&view, axis, padding->before[axis], padding->input->shape.dims[axis], 1);
    return view;
}

static void copy_interior(const nn_padding *padding) {
    nn_view from = nn_view_of(padding->input), to = interior(padding, from.rank);
    nn_copy_view(&to, &from);
}

static int infer_pad(const nn_call *call) {
    nn_padding padding;
    NN_TRY(nn_read_padding(call, &padding));
    return set_padded_shape(call, &padding);
}

static void fill_border(const nn_padding *padding, uint32_t axis, size_t first, size_t count) {
    if (count == 0) return;
    nn_view border = interior(padding, axis);
    nn_view_slice(&border, axis, first, count, 1);
    nn_fill_view(&border, padding->value.bytes);
}

static int compute_pad(const nn_call *call) {
    nn_padding padding;
    NN_TRY(nn_read_padding(call, &padding));
    const nn_shape *shape = &padding.input->shape;
    copy_interior(&padding);
    for (uint32_t axis = 0; axis < shape->rank; axis++) {
        fill_border(&padding, axis, 0, padding.before[axis]);
        fill_border(&padding, axis, padding.before[axis] + shape->dims[axis], padding.after[axis]);
    }
    return 0;
}

static const nn_operand_rule pad_inputs[] = {
    {"input", NN_T, NN_RANK_UP_TO_4},
    {"paddings", NN_I32, NN_RANK(2), NN_STEERS | NN_PER_AXIS},
};

NN_OPERATION(PAD, .summary = "Pads a tensor with zeros.",
             .forms = NN_ONE_FORM(pad_inputs, nn_moved_output_up_to_4, nn_movable_types),
             .infer = infer_pad, .outline = nn_outline_same_rank, .compute = compute_pad);

static const nn_operand_rule pad_v2_inputs[] = {
    {"input", NN_T, NN_RANK_UP_TO_4},
    {"paddings", NN_I32, NN_RANK(2), NN_STEERS | NN_PER_AXIS},
    NN_ROLE("value", NN_U, NN_ELEMENT_VALUE),
};
static const nn_operand_rule pad_by_tensor_inputs[] = {
    {"input", NN_T, NN_ANY_RANK},
    {"paddings", NN_I32, NN_RANK(2), NN_STEERS | NN_PER_AXIS},
    {"value", NN_T, NN_ANY_RANK, NN_STEERS | NN_SAME_QUANTIZATION},
};
static const nn_form pad_v2_forms[] = {
    {NN_LIST(pad_v2_inputs), NN_LIST(nn_moved_output_up_to_4), NN_LIST(nn_movable_types)},
    {NN_LIST(pad_by_tensor_inputs), NN_LIST(nn_moved_output), NN_LIST(nn_extended_movable_types)},
};

NN_OPERATION(PAD_V2, .summary = "Pads a tensor with a given value.", .forms = NN_LIST(pad_v2_forms),
             .infer = infer_pad, .outline = nn_outline_same_rank, .compute = compute_pad);

static int infer_mirror_pad(const nn_call *call) {
    nn_padding padding;
    NN_TRY(nn_read_padding(call, &padding));
    int32_t mode = nn_int(call, "mode");
    NN_REQUIRE(call, mode >= 0 && mode <= (call->extended ? NNAPID_PAD_WRAP : NNAPID_PAD_SYMMETRIC),
               nn_input(call, "mode"), "is %d, but must be 0 (reflect) or 1 (symmetric)%s", mode,
               call->extended ? ", 2 (edge) or 3 (wrap)" : "");
    const nn_shape *shape = &padding.input->shape;
    bool skips_edge = mode == NNAPID_PAD_REFLECT && !call->extended;
    for (uint32_t axis = 0; axis < shape->rank; axis++) {
        uint32_t before = padding.before[axis], after = padding.after[axis];
        bool fits = (before > after ? before : after) + skips_edge <= shape->dims[axis];
        NN_REQUIRE(call, fits || (call->extended && shape->dims[axis]), nn_input(call, "paddings"),
                   "is [%u, %u] for axis %u, but must be %s its size, %u", before, after, axis,
                   skips_edge ? "less than" : "at most", shape->dims[axis]);
    }
    return set_padded_shape(call, &padding);
}

/* Fills the border on one side of an axis, going `outward` by 1 or -1. Each round repeats all that
 * the rounds before have laid down, so a wide border takes few. */
static void extend(const nn_padding *padding, uint32_t axis, nnapid_pad_mode mode,
                   ptrdiff_t outward) {
    ptrdiff_t length = padding->input->shape.dims[axis];
    ptrdiff_t left = outward > 0 ? padding->after[axis] : padding->before[axis];
    ptrdiff_t edge = padding->before[axis] + (outward > 0 ? length - 1 : 0);
    bool repeats_edge = mode == NNAPID_PAD_EDGE || length == 1;
    ptrdiff_t skipped = mode == NNAPID_PAD_REFLECT;
    while (left) {
        ptrdiff_t count = repeats_edge || left < length - skipped ? left : length - skipped;
        nn_view to = interior(padding, axis), from = to;
        nn_view_slice(&to, axis, edge + outward, count, outward);
        if (repeats_edge)
            nn_view_slice(&from, axis, edge, count, 0);
        else if (mode == NNAPID_PAD_WRAP)
            nn_view_slice(&from, axis, edge - outward * (length - 1), count, outward);
        else
            nn_view_slice(&from, axis, edge - outward * skipped, count, -outward);
        nn_copy_view(&to, &from);
        edge += outward * count;
        length += count;
        left -= count;
    }
}

static int compute_mirror_pad(const nn_call *call) {
    nn_padding padding;
    NN_TRY(nn_read_padding(call, &padding));
    nnapid_pad_mode mode = nn_int(call, "mode");
    copy_interior(&padding);
    /* Inner axes go first, so that outer ones repeat whole rows, corners included. */
    for (uint32_t axis = padding.input->shape.rank; axis-- > 0;) {
        extend(&padding, axis, mode, -1);
        extend(&padding, axis, mode, 1);
    }
    return 0;
}

static const nn_operand_rule mirror_pad_inputs[] = {
    {"input", NN_T, NN_ANY_RANK},
    {"paddings", NN_I32, NN_RANK(2), NN_STEERS | NN_PER_AXIS},
    NN_PARAMETER("mode", NN_SCALAR_I32),
};

NN_OPERATION(
    MIRROR_PAD,
    .summary =
        "Pads a tensor with its own mirror image; with extensions, also with its edge or its other end, and by any width.",
    .forms = NN_ONE_FORM(mirror_pad_inputs, nn_moved_output, nn_movable_types_with_int32),
    .infer = infer_mirror_pad, .outline = nn_outline_same_rank, .compute = compute_mirror_pad);
