/* ARGMAX and ARGMIN. */
#include "runtime/ops/lines.h"
#include "runtime/ops/number_types.h"
#include "runtime/ops/pace.h"

static int infer(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input");
    nn_lines lines;
    NN_TRY(nn_read_lines(call, &lines));
    NN_REQUIRE(call, lines.length, input, "has shape %s, with no element along axis %u",
               nn_shape_text(&input->shape).text, lines.axis);
    nn_shape shape = {0};
    for (uint32_t axis = 0; axis < input->shape.rank; axis++)
        if (axis != lines.axis) shape.dims[shape.rank++] = input->shape.dims[axis];
    nn_output(call, "output")->shape = shape.rank ? shape : (nn_shape){1, {1}};
    return 0;
}

static int compute(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input");
    int32_t *indexes = nn_output(call, "output")->data;
    double sign = call->definition->code == ANEURALNETWORKS_ARGMAX ? 1 : -1;
    nn_lines lines;
    NN_TRY(nn_read_lines(call, &lines));
    size_t unpolled = 0;
    for (size_t line = 0; line < lines.count; line++) {
        NN_TRY(nn_pace(call, &unpolled, lines.length));
        double best = -INFINITY;
        size_t best_index = 0;
        for (size_t i = 0; i < lines.length; i++) {
            double value = sign * nn_load_raw(input, nn_line_element(&lines, line, i));
            if (value > best) {
                best = value;
                best_index = i;
            }
        }
        indexes[line] = (int32_t)best_index;
    }
    return 0;
}

static const nn_type_row types[] = {
    NN_FLOAT_ROWS, {{NN_I32}}, NN_QUANTIZED_ROWS, NN_EXTENDED_ROW(NN_BOOL8)};
static const nn_operand_rule inputs[] = {{"input", NN_T, NN_RANKS(1, NN_MAX_RANK)}, NN_AXIS};
static const nn_operand_rule outputs[] = {{"output", NN_I32, NN_ANY_RANK}};

NN_OPERATION(ARGMAX, .summary = "Finds the first index of the largest element along an axis.",
             .forms = NN_ONE_FORM(inputs, outputs, types), .infer = infer, .compute = compute);
NN_OPERATION(ARGMIN, .summary = "Finds the first index of the smallest element along an axis.",
             .forms = NN_ONE_FORM(inputs, outputs, types), .infer = infer, .compute = compute);
