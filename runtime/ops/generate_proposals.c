#include "runtime/ops/boxes.h"
#include "runtime/ops/pace.h"
#include "runtime/ops/window.h"

typedef struct proposer {
    const nn_tensor *scores, *deltas, *anchors, *image_sizes;
    nn_image grid, delta_grid; /* The grid's channels are the anchors. */
    float stride_y, stride_x, least_size;
    size_t per_image, considered;
    nn_suppression rule;
} proposer;

static size_t read_limit(const nn_call *call, const char *name, size_t most) {
    int32_t limit = nn_int(call, name);
    return limit > 0 && (size_t)limit < most ? (size_t)limit : most;
}

static int read_proposer(const nn_call *call, proposer *p) {
    *p = (proposer){nn_input(call, "scores"), nn_input(call, "deltas"), nn_input(call, "anchors"),
                    nn_input(call, "image_sizes")};
    NN_REQUIRE(call, nn_element_count(p->scores) > 0, p->scores, "may not be empty");
    p->grid = p->delta_grid = nn_image_of(&p->scores->shape, nn_flag(call, "nchw"));
    NN_TRY(nn_expect_shape(call, p->anchors, (nn_shape){2, {p->grid.channels, 4}}));
    p->delta_grid.channels *= 4;
    NN_TRY(nn_expect_shape(call, p->deltas, nn_image_shape(p->delta_grid)));
    NN_TRY(nn_expect_shape(call, p->image_sizes, (nn_shape){2, {p->grid.batches, 2}}));
    p->per_image = nn_element_count(p->scores) / p->grid.batches;
    p->considered = read_limit(call, "limit_before_nms", p->per_image);
    p->least_size = nn_float(call, "min_size");
    p->rule = (nn_suppression){.kernel = NN_SUPPRESS_OUTRIGHT,
                               .overlap_threshold = nn_float(call, "iou_threshold"),
                               .limit = read_limit(call, "limit_after_nms", p->per_image)};
    NN_TRY(nn_read_positive(call, "height_ratio", &p->stride_y));
    return nn_read_positive(call, "width_ratio", &p->stride_x);
}

static int infer(const nn_call *call) {
    proposer p;
    return read_proposer(call, &p);
}

/* Proposals are numbered in NHWC order in either layout, so that ties break alike. */
static nn_image_position position_of(const proposer *p, uint32_t batch, size_t proposal) {
    nn_image in_order = p->grid;
    in_order.nchw = false;
    return nn_image_locate(&in_order, batch * p->per_image + proposal);
}

static int propose_box(const nn_call *call, const proposer *p, nn_image_position at, nn_box *box) {
    nn_box anchor;
    NN_TRY(nn_read_box(call, p->anchors, at.channel, &anchor));
    float x = (float)at.x * p->stride_x, y = (float)at.y * p->stride_y;
    anchor = (nn_box){anchor.left + x, anchor.top + y, anchor.right + x, anchor.bottom + y};
    double delta[4];
    at.channel *= 4;
    for (size_t i = 0; i < 4; i++, at.channel++)
        delta[i] = nn_load(p->deltas, nn_image_index(&p->delta_grid, at));
    *box = nn_clip_box(nn_move_box(anchor, (nn_box_delta){delta[0], delta[1], delta[2], delta[3]}),
                       p->image_sizes, at.batch);
    return 0;
}

static int propose_for_image(const nn_call *call, const proposer *p, uint32_t batch,
                             nn_ranking *best, nn_detection *picks, size_t *count) {
    size_t unpolled = 0;
    best->count = 0;
    for (uint32_t i = 0; i < p->per_image; i++) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        nn_ranking_offer(best,
                         nn_load(p->scores, nn_image_index(&p->grid, position_of(p, batch, i))), i);
    }
    NN_TRY(nn_ranking_sort(call, best));
    *count = 0;
    for (size_t i = 0; i < best->count; i++) {
        nn_box box;
        NN_TRY(propose_box(call, p, position_of(p, batch, best->items[i].index), &box));
        if (box.right - box.left < p->least_size || box.bottom - box.top < p->least_size) continue;
        picks[(*count)++] = (nn_detection){box, (float)best->items[i].score, .batch = batch};
    }
    return nn_suppress(call, &p->rule, picks, count);
}

static int compute(const nn_call *call) {
    proposer p;
    NN_TRY(read_proposer(call, &p));
    nn_detection *picks = nn_scratch(call, p.grid.batches * p.considered, sizeof *picks);
    if (!picks) return call->error->code;
    nn_ranking best;
    NN_TRY(nn_ranking_create(call, p.considered, &best));
    size_t total = 0;
    for (uint32_t batch = 0; batch < p.grid.batches; batch++) {
        size_t count;
        NN_TRY(nn_poll(call));
        NN_TRY(propose_for_image(call, &p, batch, &best, picks + total, &count));
        total += count;
    }
    return nn_output_detections(call, picks, total);
}

static const nn_operand_rule inputs[] = {
    {"scores", NN_T, NN_RANK(4)},
    {"deltas", NN_T, NN_RANK(4)},
    {"anchors", NN_W, NN_RANK(2)},
    {"image_sizes", NN_V, NN_RANK(2)},
    NN_PARAMETER("height_ratio", NN_U),
    NN_PARAMETER("width_ratio", NN_U),
    NN_PARAMETER("limit_before_nms", NN_SCALAR_I32),
    NN_PARAMETER("limit_after_nms", NN_SCALAR_I32),
    NN_PARAMETER("iou_threshold", NN_U),
    NN_PARAMETER("min_size", NN_U),
    NN_PARAMETER("nchw", NN_SCALAR_BOOL),
};
static const nn_operand_rule outputs[] = {
    {"scores", NN_T, NN_RANK(1), NN_SAME_QUANTIZATION},
    {"boxes", NN_V, NN_RANK(2)},
    {"batch_indices", NN_I32, NN_RANK(1)},
};
/* NNAPI documents symmetric image sizes, and its conformance cases pass asymmetric ones. */
static const nn_type_row types[] = {
    {{NN_F32, NN_SCALAR_F32, NN_F32, NN_F32}},   {{NN_F16, NN_SCALAR_F16, NN_F16, NN_F16}},
    {{NN_QU8, NN_SCALAR_F32, NN_QU16, NN_QS16}}, {{NN_QS8, NN_SCALAR_F32, NN_QU16, NN_QS16}},
    {{NN_QU8, NN_SCALAR_F32, NN_QS16, NN_QS16}}, {{NN_QS8, NN_SCALAR_F32, NN_QS16, NN_QS16}},
};

NN_OPERATION(GENERATE_PROPOSALS,
             .summary = "Turns a grid of anchors and their deltas into the best-scoring boxes.",
             .forms = NN_ONE_FORM(inputs, outputs, types), .validate = nn_validate_coordinates,
             .infer = infer, .compute = compute, .shapes_depend_on_data = true);
