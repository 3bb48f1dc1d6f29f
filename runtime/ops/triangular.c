#include "runtime/ops/movement.h"
#include "runtime/ops/pace.h"

static int compute(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input"), *output = call->outputs;
    const nn_shape *shape = &input->shape;
    int64_t rows = shape->dims[shape->rank - 2], columns = shape->dims[shape->rank - 1];
    bool upper = nn_flag(call, "upper");
    int64_t diagonal = nn_int(call, "diagonal");
    nn_element_bytes zero;
    NN_TRY(nn_read_fill_value(call, output, &zero));
    nn_view whole = nn_view_of(output);
    nn_fill_view(&whole, zero.bytes);
    size_t lines = nn_shape_span(shape, 0, shape->rank - 1), unpolled = 0;
    for (size_t line = 0; line < lines; line++) {
        NN_TRY(nn_pace(call, &unpolled, columns));
        int64_t edge = (int64_t)line % rows + diagonal + !upper;
        edge = edge < 0 ? 0 : edge > columns ? columns : edge;
        size_t first = line * columns + (upper ? edge : 0);
        nn_copy_elements(output, first, input, first, upper ? columns - edge : edge);
    }
    return 0;
}

static const nn_operand_rule inputs[] = {
    {"input", NN_T, NN_RANKS(2, NN_MAX_RANK)},
    NN_PARAMETER("upper", NN_SCALAR_BOOL),
    NN_PARAMETER("diagonal", NN_SCALAR_I32),
};

NN_EXTENSION_OPERATION(
    TRIANGULAR,
    .summary =
        "Keeps a diagonal of each matrix and what is above it, or below, and zeroes the rest; diagonal 1 is just above the main one.",
    .forms = NN_ONE_FORM(inputs, nn_moved_output, nn_movable_types_with_bool),
    .infer = nn_infer_like_input, .outline = nn_infer_like_input, .compute = compute);
