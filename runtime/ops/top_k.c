#include "runtime/ops/movement.h"
#include "runtime/ops/pace.h"
#include "runtime/ops/ranking.h"

static int infer_top_k(const nn_call *call) {
    nn_shape shape = nn_input(call, "input")->shape;
    uint32_t *last = &shape.dims[shape.rank - 1];
    int32_t k = nn_int(call, "k");
    NN_REQUIRE(call, k >= 1 && (uint32_t)k <= *last, nn_input(call, "k"),
               "is %d, but must be from 1 to the last dimension, %u", k, *last);
    *last = k;
    nn_output(call, "values")->shape = nn_output(call, "indices")->shape = shape;
    return 0;
}

static int compute_top_k(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input"), *values = nn_output(call, "values");
    int32_t *indices = nn_output(call, "indices")->data;
    size_t k = nn_int(call, "k"), length = input->shape.dims[input->shape.rank - 1];
    size_t rows = nn_element_count(input) / length, unpolled = 0;
    nn_ranking best;
    NN_TRY(nn_ranking_create(call, k, &best));
    best.later_wins_ties = true;
    for (size_t row = 0; row < rows; row++) {
        best.count = 0;
        for (uint32_t i = 0; i < length; i++) {
            NN_TRY(nn_pace(call, &unpolled, 1));
            nn_ranking_offer(&best, nn_load_raw(input, row * length + i), i);
        }
        NN_TRY(nn_ranking_sort(call, &best));
        for (size_t i = 0; i < k; i++) {
            nn_store_raw(values, row * k + i, best.items[i].score);
            indices[row * k + i] = (int32_t)best.items[i].index;
        }
    }
    return 0;
}

static const nn_operand_rule inputs[] = {
    {"input", NN_T, NN_RANK_FROM_1},
    NN_PARAMETER("k", NN_SCALAR_I32),
};
static const nn_operand_rule outputs[] = {
    {"values", NN_T, NN_RANK_FROM_1, NN_SAME_QUANTIZATION},
    {"indices", NN_I32, NN_RANK_FROM_1},
};
static const nn_type_row types[] = {
    {{NN_F32}},        {{NN_F16}},        {{NN_I32}}, {{NN_QU8}}, {{NN_QS8}}, {{NN_QS8_SYMM}, true},
    {{NN_QU16}, true}, {{NN_QS16}, true},
};

NN_OPERATION(
    TOPK_V2,
    .summary = "Finds the k largest values along the last axis; of equals, the later comes first.",
    .forms = NN_ONE_FORM(inputs, outputs, types), .infer = infer_top_k, .compute = compute_top_k);
