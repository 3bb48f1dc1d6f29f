/* Non-maximum suppression for every image and class at once. A box is any two opposite corners. It
 * must score above `score_threshold`, and is dropped by an overlap above `overlap_threshold`. */
#include <string.h>

#include "runtime/ops/boxes.h"
#include "runtime/ops/pace.h"

typedef struct selection {
    nn_ranking ranking;
    nn_box *kept;   /* In the present class. */
    int32_t *picks; /* Of image, class and box. */
    size_t pick_count, limit, unpolled;
} selection;

static int outline(const nn_call *call) {
    call->outputs->shape = (nn_shape){2, {NN_UNKNOWN_SIZE, 3}};
    return 0;
}

static int infer(const nn_call *call) {
    const uint32_t *sizes = nn_input(call, "scores")->shape.dims;
    return nn_expect_shape(call, nn_input(call, "boxes"), (nn_shape){3, {sizes[0], sizes[2], 4}});
}

static int select_in_class(const nn_call *call, selection *state, size_t line) {
    const nn_tensor *scores = nn_input(call, "scores"), *boxes = nn_input(call, "boxes");
    size_t classes = scores->shape.dims[1], count = scores->shape.dims[2], image = line / classes,
           kept = 0;
    bool has_least = nn_input(call, "score_threshold");
    float least = nn_float(call, "score_threshold"),
          most_overlap = nn_float(call, "overlap_threshold");
    const float *own = (const float *)scores->data + line * count;
    NN_TRY(nn_pace(call, &state->unpolled, count));
    state->ranking.count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (!has_least || own[i] > least) nn_ranking_offer(&state->ranking, own[i], i);
    NN_TRY(nn_ranking_sort(call, &state->ranking));
    for (size_t i = 0; i < state->ranking.count && kept < state->limit; i++) {
        NN_TRY(nn_pace(call, &state->unpolled, kept));
        uint32_t index = state->ranking.items[i].index;
        nn_box box = nn_box_between_corners(boxes, image * count + index);
        size_t other = 0;
        while (other < kept && !(nn_box_overlap(box, state->kept[other]) > most_overlap)) other++;
        if (other < kept) continue;
        state->kept[kept++] = box;
        memcpy(state->picks + 3 * state->pick_count++,
               (int32_t[]){(int32_t)image, (int32_t)(line % classes), (int32_t)index},
               sizeof(int32_t[3]));
    }
    return 0;
}

static int compute(const nn_call *call) {
    const nn_shape *shape = &nn_input(call, "scores")->shape;
    size_t lines = nn_shape_span(shape, 0, 2), count = shape->dims[2];
    selection state = {.limit = (size_t)fmin(fmax(nn_int(call, "max_count"), 0), (double)count)};
    NN_TRY(nn_ranking_create(call, count + 1, &state.ranking));
    state.kept = nn_scratch(call, state.limit + 1, sizeof *state.kept);
    state.picks = state.kept ? nn_scratch(call, lines * state.limit + 1, sizeof(int32_t[3])) : NULL;
    if (!state.picks) return call->error->code;
    for (size_t line = 0; state.limit && line < lines; line++)
        NN_TRY(select_in_class(call, &state, line));
    NN_TRY(nn_allocate_output(call, call->outputs, (nn_shape){2, {(uint32_t)state.pick_count, 3}}));
    if (state.pick_count) memcpy(call->outputs->data, state.picks, nn_tensor_bytes(call->outputs));
    return 0;
}

static const nn_type_row types[] = {{{NN_F32}}};
static const nn_operand_rule inputs[] = {
    {"boxes", NN_T, NN_RANK(3)},
    {"scores", NN_T, NN_RANK(3)},
    NN_PARAMETER("max_count", NN_SCALAR_I32),
    NN_PARAMETER("overlap_threshold", NN_SCALAR_F32),
    NN_OPTIONAL_PARAMETER("score_threshold", NN_SCALAR_F32),
};
static const nn_operand_rule outputs[] = {{"picks", NN_I32, NN_RANK(2)}};

NN_EXTENSION_OPERATION(
    SELECT_BOXES,
    .summary = "Lists the image, class and index of each class's best boxes that do not overlap.",
    .forms = NN_ONE_FORM(inputs, outputs, types), .infer = infer, .outline = outline,
    .compute = compute, .shapes_depend_on_data = true, .is_exact = true);
