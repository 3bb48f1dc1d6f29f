/* The operations that join tensors along an axis, or part one. */
#include "runtime/ops/movement.h"
#include "runtime/ops/outlines.h"

static bool needs_requantizing(const nn_tensor *input, const nn_tensor *output) {
    return nn_type(input->type)->is_quantized &&
           (input->scale != output->scale || input->zero_point != output->zero_point);
}

int nn_read_concatenation(const nn_call *call, nn_concatenation *concatenation) {
    uint32_t count, axis;
    const nn_tensor *inputs = nn_repeated_inputs(call, "input", &count);
    NN_TRY(nn_resolve_axis(call, nn_input(call, "axis"), nn_int(call, "axis"), inputs->shape.rank,
                           &axis));
    *concatenation = (nn_concatenation){inputs, call->outputs, count, axis};
    for (uint32_t i = 0; i < count; i++) {
        nn_shape expected = inputs->shape;
        if (axis < inputs[i].shape.rank) expected.dims[axis] = inputs[i].shape.dims[axis];
        NN_TRY(nn_expect_shape(call, &inputs[i], expected));
        concatenation->requantizes |= needs_requantizing(&inputs[i], call->outputs);
    }
    return 0;
}

static int infer_concatenation(const nn_call *call) {
    nn_concatenation joined;
    NN_TRY(nn_read_concatenation(call, &joined));
    uint64_t length = 0;
    for (uint32_t i = 0; i < joined.input_count; i++)
        length += joined.inputs[i].shape.dims[joined.axis];
    joined.output->shape = joined.inputs->shape;
    return nn_set_dimension(call, &joined.output->shape, joined.axis, length);
}

/* What the inputs together tell of the sizes that they share, which is all but that of `own_axis`.
 */
static int share_sizes(const nn_call *call, uint32_t own_axis, nn_shape *shared) {
    uint32_t count;
    const nn_tensor *inputs = nn_repeated_inputs(call, "input", &count);
    *shared = nn_open_shape(inputs->shape.rank);
    for (uint32_t i = 0; i < count; i++) {
        nn_shape shape = inputs[i].shape;
        if (own_axis < shape.rank) shape.dims[own_axis] = NN_UNKNOWN_SIZE;
        if (!nn_merge_shapes(shared, &shape)) return nn_expect_shape(call, &inputs[i], *shared);
    }
    return 0;
}

static int outline_concatenation(const nn_call *call) {
    uint32_t count, axis;
    const nn_tensor *inputs = nn_repeated_inputs(call, "input", &count);
    nn_shape *shape = &call->outputs->shape;
    *shape = nn_open_shape(inputs->shape.rank);
    if (!nn_is_settled(call, "axis")) return 0;
    NN_TRY(nn_resolve_axis(call, nn_input(call, "axis"), nn_int(call, "axis"), shape->rank, &axis));
    NN_TRY(share_sizes(call, axis, shape));
    uint64_t length = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (inputs[i].shape.dims[axis] == NN_UNKNOWN_SIZE) return 0;
        length += inputs[i].shape.dims[axis];
    }
    return nn_set_dimension(call, shape, axis, length);
}

static int32_t requantize(int32_t stored, const nn_tensor *input, const nn_tensor *output) {
    const nn_type_traits *type = nn_type(output->type);
    float multiplier = nn_product_multiplier(input->scale, 1, output->scale);
    return nn_round_quantized((float)(stored - input->zero_point) * multiplier, output->zero_point,
                              (int32_t)type->lowest, (int32_t)type->highest);
}

/* Writes the input into the output from position `first` of the axis. */
static void place_requantized(const nn_tensor *input, const nn_tensor *output, uint32_t axis,
                              size_t first) {
    const nn_shape *shape = &output->shape;
    size_t rows = nn_shape_span(shape, 0, axis), stride = nn_shape_span(shape, axis, shape->rank);
    size_t length = nn_shape_span(&input->shape, axis, shape->rank);
    size_t start = first * nn_shape_span(shape, axis + 1, shape->rank);
    const nn_type_traits *type = nn_type(input->type);
    if (type->size > 1) {
        for (size_t row = 0; row < rows; row++)
            for (size_t i = 0; i < length; i++)
                nn_store_raw(
                    output, row * stride + start + i,
                    requantize((int32_t)nn_load_raw(input, row * length + i), input, output));
        return;
    }
    uint8_t table[UINT8_MAX + 1] = {0};
    for (int32_t stored = (int32_t)type->lowest; stored <= type->highest; stored++)
        table[(uint8_t)stored] = (uint8_t)requantize(stored, input, output);
    const uint8_t *from = input->data;
    uint8_t *to = (uint8_t *)output->data + start;
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < length; i++) to[row * stride + i] = table[from[row * length + i]];
}

static int compute_concatenation(const nn_call *call) {
    nn_concatenation joined;
    NN_TRY(nn_read_concatenation(call, &joined));
    size_t first = 0;
    for (uint32_t i = 0; i < joined.input_count; i++) {
        const nn_tensor *input = &joined.inputs[i];
        size_t length = input->shape.dims[joined.axis];
        if (length > 0 && needs_requantizing(input, joined.output)) {
            place_requantized(input, joined.output, joined.axis, first);
        } else {
            nn_view to = nn_view_of(joined.output), from = nn_view_of(input);
            nn_view_slice(&to, joined.axis, first, length, 1);
            nn_copy_view(&to, &from);
        }
        first += length;
    }
    return 0;
}

static const nn_operand_rule concatenation_inputs[] = {
    {"input", NN_T, NN_RANK_UP_TO_4, NN_REPEATED},
    NN_AXIS,
};
static const nn_operand_rule concatenation_outputs[] = {{"output", NN_T, NN_RANK_UP_TO_4}};

NN_OPERATION(CONCATENATION, .summary = "Joins tensors along an axis, in the output's quantization.",
             .forms = NN_ONE_FORM(concatenation_inputs, concatenation_outputs, nn_movable_types),
             .infer = infer_concatenation, .outline = outline_concatenation,
             .compute = compute_concatenation);

static int infer_pack(const nn_call *call) {
    uint32_t count;
    nn_repeated_inputs(call, "input", &count);
    nn_shape shared, *each = &shared;
    NN_TRY(share_sizes(call, NN_MAX_RANK, each));
    int32_t axis = nn_int(call, "axis");
    NN_REQUIRE(call, axis >= 0 && (uint32_t)axis <= each->rank, nn_input(call, "axis"),
               "is %d, but must be from 0 to %u", axis, each->rank);
    nn_shape shape = {0};
    NN_TRY(nn_append_dimensions(call, &shape, each, 0, axis));
    NN_TRY(nn_append_dimensions(call, &shape, &(nn_shape){1, {count}}, 0, 1));
    NN_TRY(nn_append_dimensions(call, &shape, each, axis, each->rank));
    call->outputs->shape = shape;
    return 0;
}

static int outline_pack(const nn_call *call) {
    if (nn_is_settled(call, "axis")) return infer_pack(call);
    return nn_outline_rank(call, call->outputs, nn_input(call, "input")->shape.rank + 1);
}

static int compute_pack(const nn_call *call) {
    uint32_t count, axis = nn_int(call, "axis");
    const nn_tensor *inputs = nn_repeated_inputs(call, "input", &count);
    for (uint32_t i = 0; i < count; i++) {
        nn_view to = nn_view_of(call->outputs), from = nn_view_of(&inputs[i]);
        nn_view_slice(&to, axis, i, 1, 1);
        nn_view_repeat(&from, axis, 1);
        nn_copy_view(&to, &from);
    }
    return 0;
}

static const nn_operand_rule pack_inputs[] = {
    NN_PARAMETER("axis", NN_SCALAR_I32),
    {"input", NN_T, NN_ANY_RANK, NN_REPEATED | NN_SAME_QUANTIZATION},
};

NN_OPERATION(PACK, .summary = "Stacks tensors of one shape along a new axis.",
             .forms = NN_ONE_FORM(pack_inputs, nn_moved_output, nn_movable_types_with_int32),
             .infer = infer_pack, .outline = outline_pack, .compute = compute_pack);

int nn_read_split_axis(const nn_call *call, uint32_t *axis) {
    return nn_resolve_axis(call, nn_input(call, "axis"), nn_int(call, "axis"),
                           nn_input(call, "input")->shape.rank, axis);
}

static int infer_split(const nn_call *call) {
    uint32_t axis;
    NN_TRY(nn_read_split_axis(call, &axis));
    nn_shape shape = nn_input(call, "input")->shape;
    int32_t count = nn_int(call, "count");
    NN_REQUIRE(call, count > 0 && (uint32_t)count == call->output_count, nn_input(call, "count"),
               "is %d, but there are %u outputs", count, call->output_count);
    NN_REQUIRE(call, shape.dims[axis] % count == 0, nn_input(call, "count"),
               "is %d, which does not divide the axis's size, %u", count, shape.dims[axis]);
    shape.dims[axis] /= count;
    for (int32_t i = 0; i < count; i++) call->outputs[i].shape = shape;
    return 0;
}

static int outline_split(const nn_call *call) {
    nn_shape shape = nn_open_shape(call->inputs->shape.rank);
    if (nn_is_settled(call, "axis")) {
        uint32_t axis;
        NN_TRY(nn_read_split_axis(call, &axis));
        shape = call->inputs->shape;
        if (shape.dims[axis] != NN_UNKNOWN_SIZE) shape.dims[axis] /= call->output_count;
    }
    for (uint32_t i = 0; i < call->output_count; i++) call->outputs[i].shape = shape;
    return 0;
}

static int compute_split(const nn_call *call) {
    uint32_t axis;
    NN_TRY(nn_read_split_axis(call, &axis));
    size_t length = call->outputs->shape.dims[axis];
    for (uint32_t i = 0; i < call->output_count; i++) {
        nn_view to = nn_view_of(&call->outputs[i]), from = nn_view_of(nn_input(call, "input"));
        nn_view_slice(&from, axis, i * length, length, 1);
        nn_copy_view(&to, &from);
    }
    return 0;
}

static const nn_operand_rule split_inputs[] = {
    {"input", NN_T, NN_RANK_FROM_1},
    NN_AXIS,
    NN_PARAMETER("count", NN_SCALAR_I32),
};
static const nn_operand_rule split_outputs[] = {
    {"output", NN_T, NN_RANK_FROM_1, NN_REPEATED | NN_SAME_QUANTIZATION}};

NN_OPERATION(SPLIT, .summary = "Cuts a tensor into equal parts along an axis.",
             .forms = NN_ONE_FORM(split_inputs, split_outputs, nn_movable_types_with_int32),
             .infer = infer_split, .outline = outline_split, .compute = compute_split);
