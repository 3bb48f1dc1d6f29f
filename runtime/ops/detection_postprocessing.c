#include "runtime/ops/boxes.h"
#include "runtime/ops/outlines.h"
#include "runtime/ops/pace.h"
#include "runtime/ops/window.h"

typedef struct detector {
    const nn_tensor *scores, *deltas, *anchors;
    uint32_t batches, anchor_count, classes;
    float scale_y, scale_x, scale_height, scale_width, score_threshold;
    bool per_class; /* Suppresses within each class, not once by each box's best score. */
    bool by_box;    /* Each box has a run of slots for its classes, and the count is of boxes. */
    uint32_t max_detections, classes_per_box;
    nn_suppression rule;
    /* Working memory, for one image at a time. */
    nn_box *boxes;
    nn_detection *candidates, *picks;
    size_t pick_count, unpolled;
    nn_ranking best_classes, best_picks;
} detector;

static int read_limits(const nn_call *call, detector *d) {
    NN_TRY(nn_read_at_least(call, "max_detections", 1, &d->max_detections));
    uint32_t limit = d->max_detections;
    d->per_class = nn_flag(call, "regular_nms");
    d->by_box = nn_flag(call, "by_box");
    d->classes_per_box = 1;
    if (d->per_class) NN_TRY(nn_read_at_least(call, "max_detections_per_class", 1, &limit));
    if (!d->per_class || d->by_box)
        NN_TRY(nn_read_at_least(call, "max_classes_per_detection", 1, &d->classes_per_box));
    d->score_threshold = nn_float(call, "score_threshold");
    d->rule = (nn_suppression){.kernel = NN_SUPPRESS_OUTRIGHT,
                               .overlap_threshold = nn_float(call, "iou_threshold"),
                               .limit = limit};
    return 0;
}

static int read_detector(const nn_call *call, detector *d) {
    *d = (detector){nn_input(call, "scores"), nn_input(call, "deltas"), nn_input(call, "anchors")};
    d->batches = d->scores->shape.dims[0];
    d->anchor_count = d->scores->shape.dims[1];
    d->classes = d->scores->shape.dims[2];
    uint32_t encoding = d->deltas->shape.dims[2];
    NN_REQUIRE(call, d->anchor_count > 0, d->scores, "has no anchors");
    NN_REQUIRE(call, d->classes >= 2, d->scores, "needs a class besides the background");
    NN_REQUIRE(call, encoding >= 4, d->deltas, "has %u values for each box, but needs at least 4",
               encoding);
    NN_TRY(
        nn_expect_shape(call, d->deltas, (nn_shape){3, {d->batches, d->anchor_count, encoding}}));
    NN_TRY(nn_expect_shape(call, d->anchors, (nn_shape){2, {d->anchor_count, 4}}));
    NN_TRY(nn_read_positive(call, "y_scale", &d->scale_y));
    NN_TRY(nn_read_positive(call, "x_scale", &d->scale_x));
    NN_TRY(nn_read_positive(call, "height_scale", &d->scale_height));
    NN_TRY(nn_read_positive(call, "width_scale", &d->scale_width));
    return read_limits(call, d);
}

static int infer(const nn_call *call) {
    detector d;
    NN_TRY(read_detector(call, &d));
    /* A model may declare room for every class of every box, as TensorFlow Lite's do. */
    nn_shape *scores = &nn_output(call, "scores")->shape;
    bool roomy =
        scores->rank == 2 && scores->dims[1] == (uint64_t)d.max_detections * d.classes_per_box;
    uint64_t wanted = (uint64_t)d.max_detections * (roomy || d.by_box ? d.classes_per_box : 1);
    NN_REQUIRE(call, wanted <= INT32_MAX, NULL, "would give too many detections");
    uint32_t slots = (uint32_t)wanted;
    *scores = nn_output(call, "classes")->shape = (nn_shape){2, {d.batches, slots}};
    nn_output(call, "boxes")->shape = (nn_shape){3, {d.batches, slots, 4}};
    nn_output(call, "counts")->shape = (nn_shape){1, {d.batches}};
    return 0;
}

static void decode_boxes(const detector *d, size_t batch) {
    for (size_t i = 0; i < d->anchor_count; i++) {
        float y = (float)nn_load(d->anchors, 4 * i), x = (float)nn_load(d->anchors, 4 * i + 1);
        float half_height = (float)nn_load(d->anchors, 4 * i + 2) / 2;
        float half_width = (float)nn_load(d->anchors, 4 * i + 3) / 2;
        size_t at = (batch * d->anchor_count + i) * d->deltas->shape.dims[2];
        nn_box_delta delta = {.y = nn_load(d->deltas, at) / d->scale_y,
                              .x = nn_load(d->deltas, at + 1) / d->scale_x,
                              .height = nn_load(d->deltas, at + 2) / d->scale_height,
                              .width = nn_load(d->deltas, at + 3) / d->scale_width};
        d->boxes[i] = nn_move_box(
            (nn_box){x - half_width, y - half_height, x + half_width, y + half_height}, delta);
    }
}

static float score_of(const detector *d, size_t batch, size_t anchor, size_t label) {
    return (float)nn_load_raw(d->scores, (batch * d->anchor_count + anchor) * d->classes + label);
}

/* Suppresses among the boxes, scoring each by the best of classes [first, end). */
static int select_boxes(const nn_call *call, detector *d, size_t batch, uint32_t first,
                        uint32_t end, size_t *count) {
    *count = 0;
    for (uint32_t anchor = 0; anchor < d->anchor_count; anchor++) {
        float score = score_of(d, batch, anchor, first);
        for (uint32_t label = first + 1; label < end; label++)
            score = fmaxf(score, score_of(d, batch, anchor, label));
        if (score >= d->score_threshold)
            d->candidates[(*count)++] =
                (nn_detection){d->boxes[anchor], score, first, .source = anchor};
    }
    NN_TRY(nn_pace(call, &d->unpolled, d->anchor_count + *count * *count));
    return nn_suppress(call, &d->rule, d->candidates, count);
}

static int pick_per_class(const nn_call *call, detector *d, size_t batch) {
    for (uint32_t label = 1; label < d->classes; label++) {
        size_t count;
        NN_TRY(select_boxes(call, d, batch, label, label + 1, &count));
        for (size_t i = 0; i < count; i++) d->picks[d->pick_count++] = d->candidates[i];
    }
    return 0;
}

static int pick_by_best_class(const nn_call *call, detector *d, size_t batch) {
    size_t count;
    NN_TRY(select_boxes(call, d, batch, 1, d->classes, &count));
    nn_ranking *best = &d->best_classes;
    for (size_t i = 0; i < count; i++) {
        nn_detection pick = d->candidates[i];
        best->count = 0;
        for (uint32_t label = 1; label < d->classes; label++)
            nn_ranking_offer(best, score_of(d, batch, pick.source, label), label);
        NN_TRY(nn_ranking_sort(call, best));
        for (size_t j = 0; j < best->count; j++) {
            pick.score = (float)best->items[j].score;
            pick.label = best->items[j].index;
            d->picks[d->pick_count++] = pick;
        }
    }
    return 0;
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* NULL for a slot that stays empty. */
static const nn_detection *pick_for_slot(const detector *d, size_t slot) {
    if (!d->by_box || d->per_class)
        return slot < d->best_picks.count ? &d->picks[d->best_picks.items[slot].index] : NULL;
    size_t labels = smaller(d->classes_per_box, d->classes - 1), label = slot % d->classes_per_box;
    size_t index = slot / d->classes_per_box * labels + label;
    return label < labels && index < d->pick_count ? &d->picks[index] : NULL;
}

static int write_image(const nn_call *call, detector *d, size_t batch) {
    nn_ranking *best = &d->best_picks;
    best->count = 0;
    for (uint32_t i = 0; i < d->pick_count; i++) nn_ranking_offer(best, d->picks[i].score, i);
    NN_TRY(nn_ranking_sort(call, best));
    const nn_tensor *scores = nn_output(call, "scores"), *boxes = nn_output(call, "boxes");
    const nn_tensor *classes = nn_output(call, "classes");
    uint32_t first_label = nn_flag(call, "background_has_label") ? 0 : 1;
    size_t slots = scores->shape.dims[1], count = 0;
    for (size_t i = 0; i < slots; i++) {
        const nn_detection *found = pick_for_slot(d, i);
        nn_detection pick = found ? *found : (nn_detection){.label = first_label};
        nn_box y_first = {pick.box.top, pick.box.left, pick.box.bottom, pick.box.right};
        nn_store(scores, batch * slots + i, pick.score);
        nn_store_box(boxes, batch * slots + i, y_first);
        nn_store_raw(classes, batch * slots + i, pick.label - first_label);
        count += found && (!d->by_box || d->per_class || i % d->classes_per_box == 0);
    }
    nn_store_raw(nn_output(call, "counts"), batch, (double)count);
    return 0;
}

static int compute(const nn_call *call) {
    detector d;
    NN_TRY(read_detector(call, &d));
    size_t labels = smaller(d.per_class ? SIZE_MAX : d.classes_per_box, d.classes - 1);
    size_t most_picks = labels * smaller(d.rule.limit, d.anchor_count);
    d.boxes = nn_scratch(call, d.anchor_count, sizeof *d.boxes);
    d.candidates = nn_scratch(call, d.anchor_count, sizeof *d.candidates);
    d.picks = nn_scratch(call, most_picks, sizeof *d.picks);
    if (!d.boxes || !d.candidates || !d.picks) return call->error->code;
    NN_TRY(nn_ranking_create(call, labels, &d.best_classes));
    size_t kept = d.per_class ? d.max_detections : nn_output(call, "scores")->shape.dims[1];
    NN_TRY(nn_ranking_create(call, smaller(most_picks, kept), &d.best_picks));
    for (size_t batch = 0; batch < d.batches; batch++) {
        d.pick_count = 0;
        decode_boxes(&d, batch);
        NN_TRY(d.per_class ? pick_per_class(call, &d, batch) : pick_by_best_class(call, &d, batch));
        NN_TRY(write_image(call, &d, batch));
    }
    return 0;
}

static const nn_operand_rule inputs[] = {
    {"scores", NN_T, NN_RANK(3)},
    {"deltas", NN_T, NN_RANK(3)},
    {"anchors", NN_T, NN_RANK(2)},
    NN_PARAMETER("y_scale", NN_U),
    NN_PARAMETER("x_scale", NN_U),
    NN_PARAMETER("height_scale", NN_U),
    NN_PARAMETER("width_scale", NN_U),
    NN_PARAMETER("regular_nms", NN_SCALAR_BOOL),
    NN_PARAMETER("max_detections", NN_SCALAR_I32),
    NN_PARAMETER("max_classes_per_detection", NN_SCALAR_I32),
    NN_PARAMETER("max_detections_per_class", NN_SCALAR_I32),
    NN_PARAMETER("score_threshold", NN_U),
    NN_PARAMETER("iou_threshold", NN_U),
    NN_PARAMETER("background_has_label", NN_SCALAR_BOOL),
    NN_PARAMETER("by_box", NN_SCALAR_BOOL),
};
static const nn_operand_rule outputs[] = {
    {"scores", NN_T, NN_RANK(2)},
    {"boxes", NN_T, NN_RANK(3)},
    {"classes", NN_I32, NN_RANK(2)},
    {"counts", NN_I32, NN_RANK(1)},
};
static const nn_type_row types[] = {NN_FLOAT_ROWS};
static const nn_type_row extended_types[] = {NN_EXTENDED_ROW(NN_F32)};
static const nn_form forms[] = {
    {{inputs, NN_COUNT(inputs) - 1}, NN_LIST(outputs), NN_LIST(types)},
    {NN_LIST(inputs), NN_LIST(outputs), NN_LIST(extended_types)},
};

NN_OPERATION(
    DETECTION_POSTPROCESSING,
    .summary =
        "Decodes a single-shot detector's boxes and keeps the best by non-maximum suppression.",
    .forms = NN_LIST(forms), .infer = infer, .outline = nn_outline_by_trial, .compute = compute);
