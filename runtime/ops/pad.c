/* The operations that put a border around a tensor. */
#include "runtime/ops/movement.h"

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
    padding->pads_with_zero = !value || nn_load_raw(value, 0) == padding->input->zero_point;
    return nn_read_fill_value(call, padding->input, &padding->value);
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
             .infer = infer_pad, .compute = compute_pad);

static const nn_operand_rule pad_v2_inputs[] = {
    {"input", NN_T, NN_RANK_UP_TO_4},
    {"paddings", NN_I32, NN_RANK(2), NN_STEERS | NN_PER_AXIS},
    NN_ROLE("value", NN_U, NN_ELEMENT_VALUE),
};
static const nn_type_row pad_v2_types[] = NN_TYPES_WITH_SCALARS(true, false);

NN_OPERATION(PAD_V2, .summary = "Pads a tensor with a given value.",
             .forms = NN_ONE_FORM(pad_v2_inputs, nn_moved_output_up_to_4, pad_v2_types),
             .infer = infer_pad, .compute = compute_pad);

enum { REFLECT = 0, SYMMETRIC = 1 };

/* How many elements at the edge the mirror image leaves out. */
static uint32_t skipped_at_edge(const nn_call *call) {
    return nn_int(call, "mode") == REFLECT;
}

static int infer_mirror_pad(const nn_call *call) {
    nn_padding padding;
    NN_TRY(nn_read_padding(call, &padding));
    int32_t mode = nn_int(call, "mode");
    NN_REQUIRE(call, mode == REFLECT || mode == SYMMETRIC, nn_input(call, "mode"),
               "is %d, but must be 0 (reflect) or 1 (symmetric)", mode);
    const nn_shape *shape = &padding.input->shape;
    for (uint32_t axis = 0; axis < shape->rank; axis++) {
        uint32_t before = padding.before[axis], after = padding.after[axis];
        NN_REQUIRE(
            call, (before > after ? before : after) + skipped_at_edge(call) <= shape->dims[axis],
            nn_input(call, "paddings"), "is [%u, %u] for axis %u, but must be %s its size, %u",
            before, after, axis, mode == REFLECT ? "less than" : "at most", shape->dims[axis]);
    }
    return set_padded_shape(call, &padding);
}

/* Fills `count` positions of the output's axis from `first` on, reading back from `source`. */
static void mirror_border(const nn_padding *padding, uint32_t axis, size_t first, size_t count,
                          size_t source) {
    if (count == 0) return;
    nn_view to = interior(padding, axis), from = to;
    nn_view_slice(&to, axis, first, count, 1);
    nn_view_slice(&from, axis, source, count, -1);
    nn_copy_view(&to, &from);
}

static int compute_mirror_pad(const nn_call *call) {
    nn_padding padding;
    NN_TRY(nn_read_padding(call, &padding));
    size_t skipped = skipped_at_edge(call);
    copy_interior(&padding);
    /* Inner axes go first, so that outer ones mirror whole rows, corners included. */
    for (uint32_t axis = padding.input->shape.rank; axis-- > 0;) {
        size_t start = padding.before[axis], end = start + padding.input->shape.dims[axis];
        mirror_border(&padding, axis, 0, start, 2 * start + skipped - 1);
        mirror_border(&padding, axis, end, padding.after[axis], end - skipped - 1);
    }
    return 0;
}

static const nn_operand_rule mirror_pad_inputs[] = {
    {"input", NN_T, NN_RANK_FROM_1},
    {"paddings", NN_I32, NN_RANK(2), NN_STEERS | NN_PER_AXIS},
    NN_PARAMETER("mode", NN_SCALAR_I32),
};

NN_OPERATION(MIRROR_PAD, .summary = "Pads a tensor with its own mirror image.",
             .forms = NN_ONE_FORM(mirror_pad_inputs, nn_moved_output, nn_movable_types_with_int32),
             .infer = infer_mirror_pad, .compute = compute_mirror_pad);
