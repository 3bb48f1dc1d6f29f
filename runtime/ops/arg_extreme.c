/* ARGMAX and ARGMIN. */
#include "runtime/ops/lines.h"
#include "runtime/ops/movement.h"
#include "runtime/ops/outlines.h"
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
    return nn_require_room_for(call, call->outputs, (int64_t)lines.length - 1);
}

static int outline(const nn_call *call) {
    uint32_t rank = call->inputs->shape.rank;
    call->outputs->shape = rank > 1 ? nn_open_shape(rank - 1) : (nn_shape){1, {1}};
    return nn_outline_by_trial(call);
}

typedef struct search {
    const nn_tensor *input;
    nn_lines lines;
    int sign; /* -1 to find the smallest. */
    bool last_wins;
} search;

static size_t search_reals(const search *how, size_t first) {
    double best = -INFINITY;
    size_t found = 0;
    for (size_t i = 0; i < how->lines.length; i++) {
        double value = how->sign * nn_load_raw(how->input, first + i * how->lines.stride);
        if (value > best || (how->last_wins && value == best)) best = value, found = i;
    }
    return found;
}

static size_t search_integers(const search *how, size_t first) {
    nn_integer best = 0;
    size_t found = 0;
    for (size_t i = 0; i < how->lines.length; i++) {
        nn_integer value = how->sign * nn_load_integer(how->input, first + i * how->lines.stride);
        if (i == 0 || value > best || (how->last_wins && value == best)) best = value, found = i;
    }
    return found;
}

static int compute(const nn_call *call) {
    search how = {.input = nn_input(call, "input"),
                  .sign = call->definition->code == ANEURALNETWORKS_ARGMAX ? 1 : -1,
                  .last_wins = nn_flag(call, "last")};
    NN_TRY(nn_read_lines(call, &how.lines));
    bool is_float = nn_type(how.input->type)->is_float;
    for (size_t line = 0, unpolled = 0; line < how.lines.count; line++) {
        NN_TRY(nn_pace(call, &unpolled, how.lines.length));
        size_t first = nn_line_element(&how.lines, line, 0);
        nn_store_integer(call->outputs, line,
                         is_float ? search_reals(&how, first) : search_integers(&how, first));
    }
    return 0;
}

static const nn_operand_rule inputs[] = {{"input", NN_T, NN_RANK_FROM_1},
                                         NN_PARAMETER("axis", NN_SCALAR_I32)};
static const nn_operand_rule extended_inputs[] = {{"input", NN_T, NN_RANK_FROM_1},
                                                  NN_PARAMETER("axis", NN_SCALAR_I32),
                                                  NN_PARAMETER("last", NN_SCALAR_BOOL)};
static const nn_operand_rule outputs[] = {
    {"output", NN_I32, NN_ANY_RANK, NN_ANY_INTEGER_IF_EXTENDED}};
static const nn_form forms[] = {
    {NN_LIST(inputs), NN_LIST(outputs), NN_LIST(nn_movable_types_with_int32)},
    {NN_LIST(extended_inputs), NN_LIST(outputs), NN_LIST(nn_extended_movable_types)},
};

NN_OPERATION(ARGMAX,
             .summary = "Finds the first index, or the last, of the largest element along an axis.",
             .forms = NN_LIST(forms), .infer = infer, .outline = outline, .compute = compute);
NN_OPERATION(
    ARGMIN, .summary = "Finds the first index, or the last, of the smallest element along an axis.",
    .forms = NN_LIST(forms), .infer = infer, .outline = outline, .compute = compute);
