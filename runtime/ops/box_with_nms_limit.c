#include "runtime/ops/boxes.h"
#include "runtime/ops/pace.h"

typedef struct selection {
    const nn_tensor *scores, *boxes, *batches;
    uint32_t rows, classes;
    float score_threshold;
    nn_suppression rule;
} selection;

static int read_selection(const nn_call *call, selection *s) {
    *s = (selection){nn_input(call, "scores"), nn_input(call, "boxes"),
                     nn_input(call, "batch_indices")};
    s->rows = s->scores->shape.dims[0];
    s->classes = s->scores->shape.dims[1];
    NN_REQUIRE(call, s->classes > 0 && s->classes <= INT32_MAX / 4, s->scores,
               "cannot have %u classes", s->classes);
    NN_TRY(nn_expect_shape(call, s->boxes, (nn_shape){2, {s->rows, 4 * s->classes}}));
    NN_TRY(nn_expect_shape(call, s->batches, (nn_shape){1, {s->rows}}));
    int32_t kernel = nn_int(call, "kernel"), limit = nn_int(call, "limit");
    NN_REQUIRE(call, kernel >= NN_SUPPRESS_TO_ZERO && kernel <= NN_SUPPRESS_BY_GAUSSIAN,
               nn_input(call, "kernel"), "is %d, but must be 0 (hard), 1 (linear) or 2 (Gaussian)",
               kernel);
    s->score_threshold = nn_float(call, "score_threshold");
    s->rule = (nn_suppression){.kernel = (nn_suppression_kernel)kernel,
                               .overlap_threshold = nn_float(call, "iou_threshold"),
                               .least_score = nn_float(call, "nms_score_threshold"),
                               .limit = limit < 0 ? SIZE_MAX : (size_t)limit};
    return kernel == NN_SUPPRESS_BY_GAUSSIAN ? nn_read_positive(call, "sigma", &s->rule.sigma) : 0;
}

static int infer(const nn_call *call) {
    selection s;
    return read_selection(call, &s);
}

/* Picks the boxes of one class among rows [first, end), which are all of one image. */
static int select_class(const nn_call *call, const selection *s, size_t first, size_t end,
                        nn_detection like, nn_detection *picks, size_t *count) {
    *count = 0;
    for (size_t row = first; row < end; row++) {
        like.score = (float)nn_load(s->scores, row * s->classes + like.label);
        if (!(like.score >= s->score_threshold)) continue;
        NN_TRY(nn_read_box(call, s->boxes, row * s->classes + like.label, &like.box));
        picks[(*count)++] = like;
    }
    return nn_suppress(call, &s->rule, picks, count);
}

/* Drops all but as many as `best` holds, keeping their order. */
static size_t keep_best(nn_ranking *best, nn_detection *picks, size_t count) {
    best->count = 0;
    for (uint32_t i = 0; i < count; i++) nn_ranking_offer(best, picks[i].score, i);
    size_t kept = 0;
    for (uint32_t i = 0; i < count; i++)
        if (nn_ranking_kept(best, picks[i].score, i)) picks[kept++] = picks[i];
    return kept;
}

static int compute(const nn_call *call) {
    selection s;
    NN_TRY(read_selection(call, &s));
    size_t most = nn_element_count(s.scores), total = 0, unpolled = 0;
    nn_detection *picks = nn_scratch(call, most, sizeof *picks);
    if (!picks) return call->error->code;
    nn_ranking best;
    NN_TRY(nn_ranking_create(call, s.rule.limit < most ? s.rule.limit : 0, &best));
    for (size_t first = 0, end; first < s.rows; first = end) {
        nn_detection like = {0};
        NN_TRY(nn_read_batch_index(call, s.batches, first, UINT32_MAX, &like.batch));
        for (end = first + 1; end < s.rows && nn_load_raw(s.batches, end) == like.batch;) end++;
        size_t in_image = 0;
        /* Class 0 is the background. */
        for (like.label = 1; like.label < s.classes; like.label++) {
            size_t count;
            NN_TRY(nn_pace(call, &unpolled, (end - first) * (end - first)));
            NN_TRY(select_class(call, &s, first, end, like, picks + total + in_image, &count));
            in_image += count;
        }
        total += in_image > s.rule.limit ? keep_best(&best, picks + total, in_image) : in_image;
    }
    return nn_output_detections(call, picks, total);
}

static const nn_operand_rule inputs[] = {
    {"scores", NN_T, NN_RANK(2)},
    {"boxes", NN_V, NN_RANK(2)},
    {"batch_indices", NN_I32, NN_RANK(1)},
    NN_PARAMETER("score_threshold", NN_U),
    NN_PARAMETER("limit", NN_SCALAR_I32),
    NN_PARAMETER("kernel", NN_SCALAR_I32),
    NN_PARAMETER("iou_threshold", NN_U),
    NN_PARAMETER("sigma", NN_U),
    NN_PARAMETER("nms_score_threshold", NN_U),
};
static const nn_operand_rule outputs[] = {
    {"scores", NN_T, NN_RANK(1), NN_SAME_QUANTIZATION},
    {"boxes", NN_V, NN_RANK(2)},
    {"classes", NN_I32, NN_RANK(1)},
    {"batch_indices", NN_I32, NN_RANK(1)},
};

NN_OPERATION(BOX_WITH_NMS_LIMIT,
             .summary = "Picks each class's best boxes by hard or soft non-maximum suppression.",
             .forms = NN_ONE_FORM(inputs, outputs, nn_box_types),
             .validate = nn_validate_coordinates, .infer = infer, .compute = compute,
             .shapes_depend_on_data = true);
