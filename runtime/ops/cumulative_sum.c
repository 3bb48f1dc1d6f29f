#include "runtime/ops/lines.h"
#include "runtime/ops/number_types.h"
#include "runtime/ops/pace.h"

static int infer(const nn_call *call) {
    nn_lines lines;
    NN_TRY(nn_read_lines(call, &lines));
    return nn_infer_like_input(call);
}

static int compute(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input"), *output = call->outputs;
    bool exclusive = nn_flag(call, "exclusive"), reverse = nn_flag(call, "reverse");
    bool is_whole = nn_is_whole(input);
    nn_lines lines;
    NN_TRY(nn_read_lines(call, &lines));
    for (size_t line = 0, unpolled = 0; line < lines.count; line++) {
        size_t first = nn_line_element(&lines, line, 0);
        nn_integer whole_total = 0;
        double real_total = 0;
        for (size_t i = 0; i < lines.length; i++) {
            NN_TRY(nn_pace(call, &unpolled, 1));
            size_t at = first + (reverse ? lines.length - 1 - i : i) * lines.stride;
            if (is_whole) {
                nn_integer before = whole_total;
                whole_total += nn_load_integer(input, at);
                nn_store_integer(output, at, exclusive ? before : whole_total);
            } else {
                double before = real_total;
                real_total += nn_load(input, at);
                nn_store(output, at, exclusive ? before : real_total);
            }
        }
    }
    return 0;
}

static const nn_type_row types[] = {NN_NUMBER_ROWS, NN_QUANTIZED_ROWS};
static const nn_operand_rule inputs[] = {
    {"input", NN_T, NN_RANKS(1, NN_MAX_RANK)},
    {"axis", NN_SCALAR_I32, NN_NO_RANK, NN_AXES},
    NN_OPTIONAL_PARAMETER("exclusive", NN_SCALAR_BOOL),
    NN_OPTIONAL_PARAMETER("reverse", NN_SCALAR_BOOL),
};
static const nn_operand_rule outputs[] = {{"output", NN_T, NN_RANKS(1, NN_MAX_RANK)}};

NN_EXTENSION_OPERATION(
    CUMSUM,
    .summary =
        "Gives running totals along an axis, perhaps without each element itself or from the end.",
    .forms = NN_ONE_FORM(inputs, outputs, types), .infer = infer, .outline = nn_infer_like_input,
    .compute = compute);
