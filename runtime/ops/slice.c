/* The operations that cut a regular part out of a tensor. */
#include "runtime/ops/slice.h"

#include "runtime/ops/movement.h"
#include "runtime/ops/outlines.h"

typedef struct axis_slice {
    int64_t first, count, step;
    bool dropped; /* From the output's shape. */
} axis_slice;

/* An operation's variant: how it states what to take from one axis of `size` positions. */
typedef struct slicing {
    int (*read_axis)(const nn_call *call, uint32_t axis, int64_t size, axis_slice *slice);
} slicing;

/* One entry of an input that has one for each axis. */
static int read_entry(const nn_call *call, const char *name, uint32_t axis, int64_t *entry) {
    const nn_tensor *operand = nn_input(call, name);
    NN_TRY(nn_expect_shape(call, operand, (nn_shape){1, {nn_input(call, "input")->shape.rank}}));
    *entry = ((const int32_t *)operand->data)[axis];
    return 0;
}

static int read_sized_axis(const nn_call *call, uint32_t axis, int64_t size, axis_slice *slice) {
    int64_t begin, count;
    NN_TRY(read_entry(call, "begin", axis, &begin));
    NN_TRY(read_entry(call, "size", axis, &count));
    NN_REQUIRE(call, begin >= 0 && begin <= size, nn_input(call, "begin"),
               "is %d for axis %u, whose size is %u", (int)begin, axis, (unsigned)size);
    NN_REQUIRE(call, count >= -1 && begin + count <= size, nn_input(call, "size"),
               "is %d for axis %u, but must be from -1 to %u", (int)count, axis,
               (unsigned)(size - begin));
    *slice = (axis_slice){begin, count == -1 ? size - begin : count, 1};
    return 0;
}

static bool is_masked(const nn_call *call, const char *mask, uint32_t axis) {
    return (uint32_t)nn_int(call, mask) >> axis & 1;
}

/* Counts a negative position from the end, then keeps it within reach of a walk by `step`. */
static int64_t clamp_position(int64_t position, int64_t size, int64_t step) {
    int64_t lowest = step > 0 ? 0 : -1, highest = lowest + size;
    if (position < 0) position += size;
    return position < lowest ? lowest : position > highest ? highest : position;
}

static int read_strided_axis(const nn_call *call, uint32_t axis, int64_t size, axis_slice *slice) {
    int64_t begin, end, step;
    NN_TRY(read_entry(call, "begin", axis, &begin));
    NN_TRY(read_entry(call, "end", axis, &end));
    NN_TRY(read_entry(call, "strides", axis, &step));
    NN_REQUIRE(call, step != 0, nn_input(call, "strides"), "is 0 for axis %u", axis);
    if (is_masked(call, "begin_mask", axis)) begin = step > 0 ? 0 : size;
    if (is_masked(call, "end_mask", axis)) end = step > 0 ? size : -size - 1;
    bool dropped = is_masked(call, "shrink_axis_mask", axis);
    /* end = begin + 1 names the last element too, where the 0 does not mean the first. */
    if (dropped && begin == -1 && end == 0) end = size;
    begin = clamp_position(begin, size, step);
    end = clamp_position(end, size, step);
    int64_t distance = step > 0 ? end - begin : begin - end, pace = step > 0 ? step : -step;
    int64_t count = distance > 0 ? (distance + pace - 1) / pace : 0;
    NN_REQUIRE(
        call, !dropped || (step > 0 && count == 1), nn_input(call, "shrink_axis_mask"),
        "drops axis %u, which needs a slice of size 1 with a positive stride, not of size %u with stride %d",
        axis, (unsigned)count, (int)step);
    *slice = (axis_slice){begin, count, step, dropped};
    return 0;
}

static int infer_slice(const nn_call *call) {
    const slicing *variant = call->definition->variant;
    const nn_shape *input = &nn_input(call, "input")->shape;
    nn_shape shape = {0};
    for (uint32_t axis = 0; axis < input->rank; axis++) {
        axis_slice slice;
        NN_TRY(variant->read_axis(call, axis, input->dims[axis], &slice));
        if (!slice.dropped) shape.dims[shape.rank++] = (uint32_t)slice.count;
    }
    call->outputs->shape = shape.rank || !input->rank ? shape : (nn_shape){1, {1}};
    return 0;
}

/* A size that SLICE states is plain, whatever its input and wherever it begins. */
static uint32_t stated_size(const nn_call *call, uint32_t axis) {
    const nn_tensor *sizes = nn_input(call, "size");
    int32_t size = sizes && sizes->data && axis < sizes->shape.dims[0]
                       ? ((const int32_t *)sizes->data)[axis]
                       : -1;
    return size < 0 ? NN_UNKNOWN_SIZE : (uint32_t)size;
}

/* Whether a STRIDED_SLICE takes the whole axis, whatever its bounds are. */
static bool takes_all(const nn_call *call, uint32_t axis) {
    const nn_tensor *strides = nn_input(call, "strides");
    return strides && strides->data && axis < strides->shape.dims[0] &&
           ((const int32_t *)strides->data)[axis] == 1 && nn_is_settled(call, "begin_mask") &&
           nn_is_settled(call, "end_mask") && is_masked(call, "begin_mask", axis) &&
           is_masked(call, "end_mask", axis);
}

static int outline_slice(const nn_call *call) {
    const slicing *variant = call->definition->variant;
    const nn_shape *input = &nn_input(call, "input")->shape;
    if (!nn_is_settled(call, "shrink_axis_mask")) return 0;
    nn_shape shape = {0};
    for (uint32_t axis = 0; axis < input->rank; axis++) {
        if (is_masked(call, "shrink_axis_mask", axis)) continue;
        uint32_t size = takes_all(call, axis) ? input->dims[axis] : stated_size(call, axis);
        if (input->dims[axis] != NN_UNKNOWN_SIZE && nn_parameters_are_known(call)) {
            axis_slice slice;
            NN_TRY(variant->read_axis(call, axis, input->dims[axis], &slice));
            size = (uint32_t)slice.count;
        }
        shape.dims[shape.rank++] = size;
    }
    call->outputs->shape = shape.rank || !input->rank ? shape : (nn_shape){1, {1}};
    return 0;
}

int nn_read_slice(const nn_call *call, nn_view *from, nn_tensor *output) {
    const slicing *variant = call->definition->variant;
    const nn_tensor *input = nn_input(call, "input");
    *from = nn_view_of(input);
    *output = *call->outputs;
    output->shape.rank = from->rank;
    for (uint32_t axis = 0; axis < from->rank; axis++) {
        axis_slice slice;
        NN_TRY(variant->read_axis(call, axis, input->shape.dims[axis], &slice));
        nn_view_slice(from, axis, slice.first, slice.count, slice.step);
        output->shape.dims[axis] = (uint32_t)slice.count;
    }
    return 0;
}

static int compute_slice(const nn_call *call) {
    nn_view from;
    nn_tensor with_every_axis;
    NN_TRY(nn_read_slice(call, &from, &with_every_axis));
    nn_view to = nn_view_of(&with_every_axis);
    nn_copy_view(&to, &from);
    return 0;
}

static const nn_operand_rule slice_inputs[] = {
    {"input", NN_T, NN_ANY_RANK},
    [NN_SLICE_BEGIN] = {"begin", NN_I32, NN_RANK(1), NN_STEERS | NN_PER_AXIS},
    {"size", NN_I32, NN_RANK(1), NN_STEERS | NN_PER_AXIS},
};
static const slicing by_size = {read_sized_axis};

NN_OPERATION(SLICE, .summary = "Takes a box of a given size out of a tensor.",
             .forms = NN_ONE_FORM(slice_inputs, nn_moved_output, nn_movable_types_with_int32),
             .infer = infer_slice, .outline = outline_slice, .compute = compute_slice,
             .variant = &by_size);

static const nn_operand_rule strided_slice_inputs[] = {
    {"input", NN_T, NN_RANK_UP_TO_4},
    [NN_SLICE_BEGIN] = {"begin", NN_I32, NN_RANK(1), NN_STEERS | NN_PER_AXIS},
    {"end", NN_I32, NN_RANK(1), NN_STEERS | NN_PER_AXIS},
    [NN_SLICE_STRIDES] = {"strides", NN_I32, NN_RANK(1), NN_STEERS | NN_PER_AXIS},
    [NN_SLICE_BEGIN_MASK] = NN_ROLE("begin_mask", NN_SCALAR_I32, NN_PER_AXIS),
    NN_ROLE("end_mask", NN_SCALAR_I32, NN_PER_AXIS),
    NN_ROLE("shrink_axis_mask", NN_SCALAR_I32, NN_PER_AXIS),
};
static const slicing by_stride = {read_strided_axis};

NN_OPERATION(STRIDED_SLICE, .summary = "Takes every n-th position of a range along each axis.",
             .forms = NN_ONE_FORM(strided_slice_inputs, nn_moved_output_up_to_4, nn_movable_types),
             .infer = infer_slice, .outline = outline_slice, .compute = compute_slice,
             .variant = &by_stride);
