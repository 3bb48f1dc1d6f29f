#include "runtime/ops/detection_postprocessing.h"

#include <string.h>

#include "runtime/ops/outlines.h"
#include "runtime/ops/pace.h"
#include "runtime/ops/window.h"

/* One image's boxes, once for each of their labels. */
typedef struct results {
    nn_detection *picks;
    size_t pick_count;
    nn_ranking best_classes, best_picks;
} results;

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static int read_limits(const nn_call *call, nn_detector *d) {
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
    d->group_count = d->per_class ? d->classes - 1 : 1;
    d->group_room = smaller(limit, d->anchor_count);
    return 0;
}

int nn_read_detector(const nn_call *call, nn_detector *d) {
    *d = (nn_detector){nn_input(call, "scores"), nn_input(call, "deltas"),
                       nn_input(call, "anchors")};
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
    nn_detector d;
    NN_TRY(nn_read_detector(call, &d));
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

nn_box nn_decode_box(const nn_detector *d, size_t batch, size_t anchor) {
    float y = (float)nn_load(d->anchors, 4 * anchor),
          x = (float)nn_load(d->anchors, 4 * anchor + 1);
    float half_height = (float)nn_load(d->anchors, 4 * anchor + 2) / 2;
    float half_width = (float)nn_load(d->anchors, 4 * anchor + 3) / 2;
    size_t at = (batch * d->anchor_count + anchor) * d->deltas->shape.dims[2];
    nn_box_delta delta = {.y = nn_load(d->deltas, at) / d->scale_y,
                          .x = nn_load(d->deltas, at + 1) / d->scale_x,
                          .height = nn_load(d->deltas, at + 2) / d->scale_height,
                          .width = nn_load(d->deltas, at + 3) / d->scale_width};
    return nn_move_box((nn_box){x - half_width, y - half_height, x + half_width, y + half_height},
                       delta);
}

static float score_of(const nn_detector *d, size_t batch, size_t anchor, size_t label) {
    return (float)nn_load_raw(d->scores, (batch * d->anchor_count + anchor) * d->classes + label);
}

float nn_group_score(const nn_detector *d, size_t batch, size_t anchor, size_t group) {
    float score = score_of(d, batch, anchor, group + 1);
    for (size_t label = 2; !d->per_class && label < d->classes; label++)
        score = fmaxf(score, score_of(d, batch, anchor, label));
    return score;
}

static int pick_best_classes(const nn_call *call, const nn_box_choice *choice, nn_detection pick,
                             results *r) {
    nn_ranking *best = &r->best_classes;
    best->count = 0;
    for (uint32_t label = 1; label < choice->detector->classes; label++)
        nn_ranking_offer(best, score_of(choice->detector, choice->batch, pick.source, label),
                         label);
    NN_TRY(nn_ranking_sort(call, best));
    for (size_t i = 0; i < best->count; i++) {
        pick.score = (float)best->items[i].score;
        pick.label = best->items[i].index;
        r->picks[r->pick_count++] = pick;
    }
    return 0;
}

static int list_picks(const nn_call *call, const nn_box_choice *choice, results *r) {
    const nn_detector *d = choice->detector;
    r->pick_count = 0;
    for (size_t group = 0; group < d->group_count; group++)
        for (size_t i = 0; i < choice->counts[group]; i++) {
            nn_detection pick = choice->kept[group * d->group_room + i];
            if (d->per_class)
                r->picks[r->pick_count++] = pick;
            else
                NN_TRY(pick_best_classes(call, choice, pick, r));
        }
    return 0;
}

/* NULL for a slot that stays empty. */
static const nn_detection *pick_for_slot(const nn_detector *d, const results *r, size_t slot) {
    if (!d->by_box || d->per_class)
        return slot < r->best_picks.count ? &r->picks[r->best_picks.items[slot].index] : NULL;
    size_t labels = smaller(d->classes_per_box, d->classes - 1), label = slot % d->classes_per_box;
    size_t index = slot / d->classes_per_box * labels + label;
    return label < labels && index < r->pick_count ? &r->picks[index] : NULL;
}

static int write_image(const nn_call *call, const nn_detector *d, results *r, size_t batch) {
    nn_ranking *best = &r->best_picks;
    best->count = 0;
    for (uint32_t i = 0; i < r->pick_count; i++) nn_ranking_offer(best, r->picks[i].score, i);
    NN_TRY(nn_ranking_sort(call, best));
    const nn_tensor *scores = nn_output(call, "scores"), *boxes = nn_output(call, "boxes");
    const nn_tensor *classes = nn_output(call, "classes");
    uint32_t first_label = nn_flag(call, "background_has_label") ? 0 : 1;
    size_t slots = scores->shape.dims[1], count = 0;
    for (size_t i = 0; i < slots; i++) {
        const nn_detection *found = pick_for_slot(d, r, i);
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

int nn_run_detector(const nn_call *call, nn_box_chooser *choose, void *context) {
    nn_detector d;
    NN_TRY(nn_read_detector(call, &d));
    size_t labels = smaller(d.per_class ? SIZE_MAX : d.classes_per_box, d.classes - 1);
    size_t most_picks = labels * d.group_room;
    nn_box_choice choice = {&d, 0,
                            nn_scratch(call, d.group_count * d.group_room, sizeof(nn_detection)),
                            nn_scratch(call, d.group_count, sizeof(size_t))};
    results r = {nn_scratch(call, most_picks, sizeof(nn_detection))};
    if (!choice.kept || !choice.counts || !r.picks) return call->error->code;
    NN_TRY(nn_ranking_create(call, labels, &r.best_classes));
    size_t kept = d.per_class ? d.max_detections : nn_output(call, "scores")->shape.dims[1];
    NN_TRY(nn_ranking_create(call, smaller(most_picks, kept), &r.best_picks));
    for (; choice.batch < d.batches; choice.batch++) {
        NN_TRY(choose(call, &choice, context));
        NN_TRY(list_picks(call, &choice, &r));
        NN_TRY(write_image(call, &d, &r, choice.batch));
    }
    return 0;
}

/* `candidates` has room for every anchor. */
static int choose_plainly(const nn_call *call, const nn_box_choice *choice, void *candidates) {
    const nn_detector *d = choice->detector;
    for (size_t group = 0, unpolled = 0; group < d->group_count; group++) {
        size_t count = 0;
        for (uint32_t anchor = 0; anchor < d->anchor_count; anchor++) {
            float score = nn_group_score(d, choice->batch, anchor, group);
            if (score >= d->score_threshold)
                ((nn_detection *)candidates)[count++] =
                    (nn_detection){nn_decode_box(d, choice->batch, anchor), score,
                                   (uint32_t)group + 1, .source = anchor};
        }
        NN_TRY(nn_pace(call, &unpolled, d->anchor_count + count * count));
        NN_TRY(nn_suppress(call, &d->rule, candidates, &count));
        memcpy(choice->kept + group * d->group_room, candidates, count * sizeof(nn_detection));
        choice->counts[group] = count;
    }
    return 0;
}

static int compute(const nn_call *call) {
    void *candidates =
        nn_scratch(call, nn_input(call, "scores")->shape.dims[1], sizeof(nn_detection));
    return candidates ? nn_run_detector(call, choose_plainly, candidates) : call->error->code;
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
