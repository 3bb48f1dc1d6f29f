/* The operations that change a tensor's shape and leave its bytes as they are. */
#include <string.h>

#include "runtime/ops/movement.h"
#include "runtime/ops/outlines.h"

static int copy_bytes(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input");
    if (call->outputs->data != input->data)
        memcpy(call->outputs->data, input->data, nn_tensor_bytes(input));
    return 0;
}

static int infer_reshape(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input"), *operand = nn_input(call, "shape");
    const int32_t *sizes = operand->data;
    nn_shape shape = {.rank = operand->shape.dims[0]};
    NN_REQUIRE(call, shape.rank <= NN_MAX_RANK, operand, "has %u sizes; the limit is %d",
               shape.rank, NN_MAX_RANK);
    uint32_t *deduced = NULL;
    for (uint32_t axis = 0; axis < shape.rank; axis++) {
        NN_REQUIRE(call, sizes[axis] >= -1, operand, "has the negative size %d", sizes[axis]);
        NN_REQUIRE(call, sizes[axis] != -1 || !deduced, operand, "has more than one -1");
        if (sizes[axis] == -1) deduced = &shape.dims[axis];
        shape.dims[axis] = sizes[axis] == -1 ? 1 : (uint32_t)sizes[axis];
    }
    size_t count = nn_element_count(input), stated = nn_shape_span(&shape, 0, shape.rank);
    if (deduced) {
        NN_REQUIRE(
            call, stated > 0 && count % stated == 0, operand,
            "leaves no one size for its -1: the input has %zu elements and the other sizes make %zu",
            count, stated);
        *deduced = (uint32_t)(count / stated);
    } else {
        NN_REQUIRE(call, stated == count, operand, "is %s, but the input has %zu elements",
                   nn_shape_text(&shape).text, count);
    }
    call->outputs->shape = shape;
    return 0;
}

static const nn_operand_rule reshape_inputs[] = {
    {"input", NN_T, NN_RANK_UP_TO_4},
    {"shape", NN_I32, NN_RANK(1), NN_STEERS},
};

NN_OPERATION(RESHAPE, .summary = "Gives a tensor's elements a new shape.",
             .forms = NN_ONE_FORM(reshape_inputs, nn_moved_output, nn_movable_types_with_int32),
             .infer = infer_reshape, .outline = nn_outline_listed_shape, .compute = copy_bytes,
             .is_view = true);

static int infer_squeeze(const nn_call *call) {
    const nn_shape *input = &nn_input(call, "input")->shape;
    const nn_tensor *axes = nn_input(call, "axes");
    size_t listed = axes ? nn_element_count(axes) : 0;
    bool named[NN_MAX_RANK] = {false};
    for (size_t i = 0; i < listed; i++) {
        uint32_t axis;
        NN_TRY(nn_resolve_axis(call, axes, ((const int32_t *)axes->data)[i], input->rank, &axis));
        NN_REQUIRE(call, nn_sizes_agree(input->dims[axis], 1), axes,
                   "names axis %u, whose size is %u, not 1", axis, input->dims[axis]);
        named[axis] = true;
    }
    nn_shape shape = {0};
    for (uint32_t axis = 0; axis < input->rank; axis++)
        if (listed ? !named[axis] : input->dims[axis] != 1)
            shape.dims[shape.rank++] = input->dims[axis];
    call->outputs->shape = shape.rank ? shape : (nn_shape){1, {1}};
    return 0;
}

static int outline_squeeze(const nn_call *call) {
    const nn_tensor *axes = nn_input(call, "axes");
    size_t listed = axes ? nn_element_count(axes) : 0;
    uint32_t rank = call->inputs->shape.rank;
    /* With no list, every unknown size could be a 1. */
    if (listed && axes->data) return infer_squeeze(call);
    if (listed == 1) call->outputs->shape = rank > 1 ? nn_open_shape(rank - 1) : (nn_shape){1, {1}};
    return 0;
}

static const nn_operand_rule squeeze_inputs[] = {
    {"input", NN_T, NN_RANK_UP_TO_4},
    {"axes", NN_I32, NN_RANK(1), NN_STEERS | NN_OMITTABLE},
};

NN_OPERATION(SQUEEZE, .summary = "Removes dimensions of size 1.",
             .forms = NN_ONE_FORM(squeeze_inputs, nn_moved_output_up_to_4, nn_movable_types),
             .infer = infer_squeeze, .outline = outline_squeeze, .compute = copy_bytes,
             .is_view = true);

static int infer_expand_dims(const nn_call *call) {
    const nn_shape *input = &nn_input(call, "input")->shape;
    uint32_t axis;
    NN_TRY(nn_resolve_axis(call, nn_input(call, "axis"), nn_int(call, "axis"), input->rank + 1,
                           &axis));
    nn_shape shape = {0};
    NN_TRY(nn_append_dimensions(call, &shape, input, 0, axis));
    NN_TRY(nn_append_dimensions(call, &shape, &(nn_shape){1, {1}}, 0, 1));
    NN_TRY(nn_append_dimensions(call, &shape, input, axis, input->rank));
    call->outputs->shape = shape;
    return 0;
}

static int outline_expand_dims(const nn_call *call) {
    if (nn_is_settled(call, "axis")) return infer_expand_dims(call);
    return nn_outline_rank(call, call->outputs, call->inputs->shape.rank + 1);
}

static const nn_operand_rule expand_dims_inputs[] = {
    {"input", NN_T, NN_ANY_RANK},
    NN_PARAMETER("axis", NN_SCALAR_I32),
};

NN_OPERATION(EXPAND_DIMS, .summary = "Inserts a dimension of size 1.",
             .forms = NN_ONE_FORM(expand_dims_inputs, nn_moved_output, nn_movable_types_with_int32),
             .infer = infer_expand_dims, .outline = outline_expand_dims, .compute = copy_bytes,
             .is_view = true);

static int validate_bitcast(const nn_call *call) {
    for (int i = 0; i < 2; i++) {
        const nn_tensor *operand = i ? call->outputs : call->inputs;
        const nn_type_traits *type = nn_type(operand->type);
        NN_REQUIRE(call, type->is_tensor && !type->is_per_channel && operand->type != NN_BOOL8,
                   operand, "must be a tensor of numbers with one scale or none, not %s",
                   type->name);
    }
    return 0;
}

static int infer_bitcast(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input");
    uint32_t from = nn_type(input->type)->size, to = nn_type(call->outputs->type)->size;
    nn_shape shape = input->shape;
    if (from > to) NN_TRY(nn_append_dimensions(call, &shape, &(nn_shape){1, {from / to}}, 0, 1));
    if (from < to) {
        NN_REQUIRE(call, shape.rank && nn_sizes_agree(shape.dims[shape.rank - 1], to / from), input,
                   "has shape %s, whose last dimension must be %u",
                   nn_shape_text(&input->shape).text, to / from);
        shape.rank--;
    }
    call->outputs->shape = shape;
    return 0;
}

static const nn_operand_rule bitcast_inputs[] = {{"input", NN_ANY_TYPE, NN_ANY_RANK}};
static const nn_operand_rule bitcast_outputs[] = {{"output", NN_ANY_TYPE, NN_ANY_RANK}};
static const nn_form bitcast_forms[] = {{NN_LIST(bitcast_inputs), NN_LIST(bitcast_outputs)}};

NN_EXTENSION_OPERATION(
    BITCAST,
    .summary =
        "Reads a tensor's bytes as another type; the last axis holds the parts of a wider element.",
    .forms = NN_LIST(bitcast_forms), .validate = validate_bitcast, .infer = infer_bitcast,
    .outline = infer_bitcast, .compute = copy_bytes, .is_exact = true);
