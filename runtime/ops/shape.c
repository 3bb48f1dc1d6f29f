/* The operations that describe a tensor without reading it. */
#include "runtime/ops/movement.h"

static const nn_type_row described_types[] = {
    {{NN_QS8_SYMM}}, {{NN_QS8_CHANNELS}}, {{NN_QU16}},
    {{NN_QS16}},     {{NN_BOOL8}},        {{NN_QU8}},
    {{NN_QS8}},      NN_NUMBER_ROWS,      NN_EXTENDED_ROW(NN_BF16)};

static int infer_rank(const nn_call *call) {
    call->outputs->shape = (nn_shape){0};
    return 0;
}

static int compute_rank(const nn_call *call) {
    *(int32_t *)call->outputs->data = (int32_t)nn_input(call, "input")->shape.rank;
    return 0;
}

static const nn_operand_rule rank_inputs[] = {{"input", NN_T, NN_ANY_RANK, NN_SHAPE_ONLY}};
static const nn_operand_rule rank_outputs[] = {NN_PARAMETER("output", NN_SCALAR_I32)};

NN_OPERATION(RANK, .summary = "Gives the number of a tensor's dimensions.",
             .forms = NN_ONE_FORM(rank_inputs, rank_outputs, described_types), .infer = infer_rank,
             .compute = compute_rank);

static int infer_shape(const nn_call *call) {
    const nn_shape *shape = &nn_input(call, "input")->shape;
    for (uint32_t axis = 0; axis < shape->rank; axis++)
        if (shape->dims[axis] != NN_UNKNOWN_SIZE)
            NN_TRY(nn_require_room_for(call, call->outputs, shape->dims[axis]));
    call->outputs->shape = (nn_shape){1, {shape->rank}};
    return 0;
}

static int compute_shape(const nn_call *call) {
    const nn_shape *shape = &nn_input(call, "input")->shape;
    for (uint32_t axis = 0; axis < shape->rank; axis++)
        nn_store_raw(call->outputs, axis, shape->dims[axis]);
    return 0;
}

static const nn_operand_rule shape_inputs[] = {{"input", NN_T, NN_ANY_RANK, NN_SHAPE_ONLY}};
static const nn_operand_rule shape_outputs[] = {
    {"output", NN_I32, NN_RANK(1), NN_ANY_INTEGER_IF_EXTENDED}};

NN_EXTENSION_OPERATION(SHAPE, .summary = "Gives a tensor's dimensions.",
                       .forms = NN_ONE_FORM(shape_inputs, shape_outputs, described_types),
                       .infer = infer_shape, .outline = infer_shape, .compute = compute_shape);
