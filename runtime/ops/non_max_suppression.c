/* TensorFlow's suppression, which differs from NNAPI's: a box's corners may come in either order,
 * an overlap equal to the threshold suppresses, and the soft and the hard rule act together. */
#include "runtime/ops/boxes.h"
#include "runtime/ops/outlines.h"
#include "runtime/ops/pace.h"

enum { FIRST_PARAMETER = 2 };

static int infer(const nn_call *call) {
    const nn_tensor *limit = nn_input(call, "max_count");
    uint32_t count = nn_input(call, "scores")->shape.dims[0];
    NN_TRY(nn_expect_shape(call, nn_input(call, "boxes"), (nn_shape){2, {count, 4}}));
    for (uint32_t i = FIRST_PARAMETER; i < call->input_count; i++)
        NN_TRY(nn_expect_shape(call, &call->inputs[i], (nn_shape){1, {1}}));
    double slots = nn_load(limit, 0);
    NN_REQUIRE(call, slots >= 0, limit, "is %g, but cannot be negative", slots);
    nn_output(call, "indices")->shape = nn_output(call, "scores")->shape =
        (nn_shape){1, {(uint32_t)slots}};
    nn_output(call, "count")->shape = (nn_shape){1, {1}};
    return 0;
}

static int compute(const nn_call *call) {
    const nn_tensor *boxes = nn_input(call, "boxes"), *indices = nn_output(call, "indices");
    float most_overlap = (float)nn_load(nn_input(call, "iou_threshold"), 0);
    float least_score = (float)nn_load(nn_input(call, "score_threshold"), 0);
    float sigma = (float)nn_load(nn_input(call, "sigma"), 0);
    size_t count = boxes->shape.dims[0], unpolled = 0;
    float *scores = nn_scratch(call, count + 1, sizeof *scores);
    if (!scores) return call->error->code;
    for (size_t i = 0; i < count; i++) scores[i] = (float)nn_load(nn_input(call, "scores"), i);

    uint32_t picked = 0;
    while (picked < indices->shape.dims[0]) {
        NN_TRY(nn_pace(call, &unpolled, count));
        size_t best = count;
        scores[best] = least_score;
        for (size_t i = 0; i < count; i++)
            if (scores[i] > scores[best]) best = i;
        if (best == count) break;
        nn_store(indices, picked, (double)best);
        nn_store(nn_output(call, "scores"), picked++, scores[best]);
        /* NaN marks a box that is out of the running. */
        scores[best] = NAN;
        nn_box pick = nn_box_between_corners(boxes, best);
        for (size_t i = 0; i < count; i++) {
            if (!(scores[i] > least_score)) continue;
            float shared = nn_box_overlap(pick, nn_box_between_corners(boxes, i));
            if (sigma > 0) scores[i] *= expf(-0.5F / sigma * shared * shared);
            if (shared >= most_overlap) scores[i] = NAN;
        }
    }
    nn_store(nn_output(call, "count"), 0, picked);
    for (; picked < indices->shape.dims[0]; picked++) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        nn_store(indices, picked, 0);
        nn_store(nn_output(call, "scores"), picked, 0);
    }
    return 0;
}

static const nn_type_row types[] = {{{NN_F32}}};
static const nn_operand_rule inputs[] = {
    {"boxes", NN_T, NN_RANK(2)},
    {"scores", NN_T, NN_RANK(1)},
    {"max_count", NN_I32, NN_RANK(1), NN_STEERS},
    {"iou_threshold", NN_T, NN_RANK(1)},
    {"score_threshold", NN_T, NN_RANK(1)},
    {"sigma", NN_T, NN_RANK(1)},
};
static const nn_operand_rule outputs[] = {
    {"indices", NN_I32, NN_RANK(1)}, {"scores", NN_T, NN_RANK(1)}, {"count", NN_I32, NN_RANK(1)}};

NN_EXTENSION_OPERATION(
    NON_MAX_SUPPRESSION,
    .summary =
        "Picks the best boxes that do not overlap, as TensorFlow does; zeros follow the picks.",
    .forms = NN_ONE_FORM(inputs, outputs, types), .infer = infer, .outline = nn_outline_by_trial,
    .compute = compute);
