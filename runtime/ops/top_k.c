/* TOPK_V2 and TOPK. */
#include "runtime/ops/lines.h"
#include "runtime/ops/movement.h"
#include "runtime/ops/outlines.h"
#include "runtime/ops/pace.h"
#include "runtime/ops/ranking.h"

static int infer(const nn_call *call) {
    nn_lines lines;
    NN_TRY(nn_read_lines(call, &lines));
    int32_t k = nn_int(call, "k");
    int32_t least = call->extended || call->definition->code == NNAPID_TOPK ? 0 : 1;
    NN_REQUIRE(call, k >= least && (size_t)k <= lines.length, nn_input(call, "k"),
               "is %d, but must be from %d to the %s, %zu", k, least,
               nn_input(call, "axis") ? "axis's size" : "last dimension", lines.length);
    nn_shape shape = nn_input(call, "input")->shape;
    shape.dims[lines.axis] = k;
    nn_output(call, "values")->shape = nn_output(call, "indices")->shape = shape;
    return nn_require_room_for(call, nn_output(call, "indices"), (int64_t)lines.length - 1);
}

static int outline(const nn_call *call) {
    nn_shape shape = nn_input(call, "input")->shape;
    if (nn_is_settled(call, "axis")) {
        nn_lines lines;
        NN_TRY(nn_read_lines(call, &lines));
        int32_t k = nn_is_settled(call, "k") ? nn_int(call, "k") : -1;
        shape.dims[lines.axis] = k < 0 ? NN_UNKNOWN_SIZE : (uint32_t)k;
    } else {
        shape = nn_open_shape(shape.rank);
    }
    nn_output(call, "values")->shape = nn_output(call, "indices")->shape = shape;
    return 0;
}

static int compute(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input"), *values = nn_output(call, "values");
    const nn_tensor *indices = nn_output(call, "indices");
    nn_lines lines;
    NN_TRY(nn_read_lines(call, &lines));
    nn_lines kept = lines;
    kept.length = nn_int(call, "k");
    bool smallest = nn_flag(call, "smallest");
    nn_ranking best;
    NN_TRY(nn_ranking_create(call, kept.length, &best));
    best.later_wins_ties = call->definition->code == ANEURALNETWORKS_TOPK_V2;
    for (size_t line = 0, unpolled = 0; line < lines.count; line++) {
        size_t first = nn_line_element(&lines, line, 0);
        best.count = 0;
        for (uint32_t i = 0; i < lines.length; i++) {
            NN_TRY(nn_pace(call, &unpolled, 1));
            nn_ranking_offer_item(&best,
                                  nn_rank_element(input, first + i * lines.stride, i, smallest));
        }
        NN_TRY(nn_ranking_sort(call, &best));
        for (size_t i = 0; i < kept.length; i++) {
            size_t place = nn_line_element(&kept, line, i), index = best.items[i].index;
            nn_copy_elements(values, place, input, first + index * lines.stride, 1);
            nn_store_integer(indices, place, index);
        }
    }
    return 0;
}

static const nn_operand_rule last_axis_inputs[] = {
    {"input", NN_T, NN_RANK_FROM_1},
    NN_PARAMETER("k", NN_SCALAR_I32),
};
static const nn_operand_rule inputs[] = {
    {"input", NN_T, NN_RANK_FROM_1},
    NN_PARAMETER("k", NN_SCALAR_I32),
    NN_OPTIONAL_PARAMETER("axis", NN_SCALAR_I32),
    NN_OPTIONAL_PARAMETER("smallest", NN_SCALAR_BOOL),
};
static const nn_operand_rule outputs[] = {
    {"values", NN_T, NN_RANK_FROM_1, NN_SAME_QUANTIZATION},
    {"indices", NN_I32, NN_RANK_FROM_1, NN_ANY_INTEGER_IF_EXTENDED},
};

NN_OPERATION(
    TOPK_V2,
    .summary = "Finds the k largest values along the last axis; of equals, the later comes first.",
    .forms = NN_ONE_FORM(last_axis_inputs, outputs, nn_movable_types_with_int32), .infer = infer,
    .outline = outline, .compute = compute);
NN_EXTENSION_OPERATION(
    TOPK,
    .summary =
        "Finds the k largest or smallest values along an axis; of equals, the earlier comes first.",
    .forms = NN_ONE_FORM(inputs, outputs, nn_movable_types_with_int32), .infer = infer,
    .outline = outline, .compute = compute);
