/* The operations that repeat a tensor or a value. */
#include "runtime/ops/movement.h"
#include "runtime/ops/outlines.h"

static int infer_tile(const nn_call *call) {
    const nn_tensor *multiples = nn_input(call, "multiples");
    nn_shape *shape = &call->outputs->shape;
    *shape = nn_input(call, "input")->shape;
    NN_TRY(nn_expect_shape(call, multiples, (nn_shape){1, {shape->rank}}));
    for (uint32_t axis = 0; axis < shape->rank; axis++) {
        int32_t multiple = ((const int32_t *)multiples->data)[axis];
        NN_REQUIRE(call, multiple >= 0, multiples, "is %d for axis %u, but may not be negative",
                   multiple, axis);
        NN_TRY(nn_set_dimension(call, shape, axis, (uint64_t)shape->dims[axis] * multiple));
    }
    return 0;
}

static int compute_tile(const nn_call *call) {
    const int32_t *multiples = nn_input(call, "multiples")->data;
    nn_view to = nn_view_of(call->outputs), from = nn_view_of(nn_input(call, "input"));
    for (uint32_t axis = from.rank; axis-- > 0;) {
        nn_view_split(&to, axis, multiples[axis]);
        nn_view_repeat(&from, axis, multiples[axis]);
    }
    nn_copy_view(&to, &from);
    return 0;
}

static const nn_operand_rule tile_inputs[] = {
    {"input", NN_T, NN_ANY_RANK},
    {"multiples", NN_I32, NN_RANK(1), NN_STEERS | NN_PER_AXIS},
};

NN_OPERATION(TILE, .summary = "Repeats a tensor along each axis.",
             .forms = NN_ONE_FORM(tile_inputs, nn_moved_output, nn_movable_types_with_int32),
             .infer = infer_tile, .outline = nn_outline_same_rank, .compute = compute_tile);

static int infer_broadcast_to(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input");
    nn_shape shape;
    NN_TRY(nn_read_shape(call, &shape));
    bool fits = input->shape.rank <= shape.rank;
    for (uint32_t back = 1; fits && back <= input->shape.rank; back++) {
        uint32_t size = input->shape.dims[input->shape.rank - back];
        fits = size == 1 || size == shape.dims[shape.rank - back];
    }
    NN_REQUIRE(call, fits, input, "has the shape %s, which does not broadcast to %s",
               nn_shape_text(&input->shape).text, nn_shape_text(&shape).text);
    call->outputs->shape = shape;
    return 0;
}

static int compute_broadcast_to(const nn_call *call) {
    nn_view to = nn_view_of(call->outputs), from = nn_view_of(nn_input(call, "input"));
    while (from.rank < to.rank) nn_view_repeat(&from, 0, 1);
    for (uint32_t axis = 0; axis < to.rank; axis++)
        if (from.axes[axis].count == 1) nn_view_slice(&from, axis, 0, to.axes[axis].count, 0);
    nn_copy_view(&to, &from);
    return 0;
}

static const nn_operand_rule broadcast_to_inputs[] = {
    {"input", NN_T, NN_ANY_RANK},
    {"shape", NN_I32, NN_RANK(1), NN_STEERS},
};

NN_EXTENSION_OPERATION(BROADCAST_TO,
                       .summary = "Repeats a tensor along its axes of size 1 to reach a shape.",
                       .forms = NN_ONE_FORM(broadcast_to_inputs, nn_moved_output,
                                            nn_movable_types_with_int32),
                       .infer = infer_broadcast_to, .outline = nn_outline_listed_shape,
                       .compute = compute_broadcast_to);

static int infer_fill(const nn_call *call) {
    nn_element_bytes value;
    NN_TRY(nn_read_fill_value(call, call->outputs, &value));
    return nn_read_shape(call, &call->outputs->shape);
}

static int compute_fill(const nn_call *call) {
    nn_element_bytes value;
    NN_TRY(nn_read_fill_value(call, call->outputs, &value));
    nn_view output = nn_view_of(call->outputs);
    nn_fill_view(&output, value.bytes);
    return 0;
}

static const nn_operand_rule fill_inputs[] = {
    {"shape", NN_I32, NN_RANK(1), NN_STEERS},
    NN_ROLE("value", NN_U, NN_ELEMENT_VALUE),
};
static const nn_operand_rule fill_by_tensor_inputs[] = {
    {"shape", NN_I32, NN_RANK(1), NN_STEERS},
    {"value", NN_T, NN_ANY_RANK, NN_STEERS},
};
static const nn_operand_rule fill_outputs[] = {{"output", NN_T, NN_ANY_RANK}};
static const nn_type_row fill_types[] = {NN_MOVABLE_ROWS(false, true, false, true)};
static const nn_form fill_forms[] = {
    {NN_LIST(fill_inputs), NN_LIST(fill_outputs), NN_LIST(fill_types)},
    {NN_LIST(fill_by_tensor_inputs), NN_LIST(nn_moved_output), NN_LIST(nn_extended_movable_types)},
};

NN_OPERATION(FILL, .summary = "Makes a tensor of one value.", .forms = NN_LIST(fill_forms),
             .infer = infer_fill, .outline = nn_outline_listed_shape, .compute = compute_fill);
