#include "runtime/ops/boxes.h"

#include <string.h>

#include "runtime/ops/pace.h"

const nn_type_row nn_box_types[] = {
    {{NN_F32, NN_SCALAR_F32, NN_F32}},
    {{NN_F16, NN_SCALAR_F16, NN_F16}},
    {{NN_QU8, NN_SCALAR_F32, NN_QU16}},
    {{NN_QS8, NN_SCALAR_F32, NN_QU16}},
};

int nn_validate_coordinates(const nn_call *call) {
    for (uint32_t i = 0; i < call->input_count + call->output_count; i++) {
        const nn_tensor *operand =
            i < call->input_count ? &call->inputs[i] : &call->outputs[i - call->input_count];
        if (operand->type != NN_QU16 && operand->type != NN_QS16) continue;
        NN_REQUIRE(call, operand->scale == 0.125F && operand->zero_point == 0, operand,
                   "must have scale 0.125 and zero point 0, not %g and %d", operand->scale,
                   operand->zero_point);
    }
    return 0;
}

int nn_read_box(const nn_call *call, const nn_tensor *boxes, size_t index, nn_box *box) {
    *box = (nn_box){(float)nn_load(boxes, 4 * index), (float)nn_load(boxes, 4 * index + 1),
                    (float)nn_load(boxes, 4 * index + 2), (float)nn_load(boxes, 4 * index + 3)};
    float width = box->right - box->left, height = box->bottom - box->top;
    NN_REQUIRE(
        call, width >= 0 && height >= 0 && isfinite(width + height), boxes,
        "has [%g, %g, %g, %g] as box %zu, but a box must be finite, with x1 <= x2 and y1 <= y2",
        box->left, box->top, box->right, box->bottom, index);
    return 0;
}

void nn_store_box(const nn_tensor *boxes, size_t index, nn_box box) {
    const float corners[] = {box.left, box.top, box.right, box.bottom};
    for (size_t i = 0; i < 4; i++) nn_store(boxes, 4 * index + i, corners[i]);
}

int nn_read_batch_index(const nn_call *call, const nn_tensor *indices, size_t box, uint32_t batches,
                        uint32_t *batch) {
    int32_t index = ((const volatile int32_t *)indices->data)[box];
    *batch = (uint32_t)index;
    NN_REQUIRE(call, index >= 0 && *batch < batches, indices,
               "holds %d for box %zu, which is out of range", index, box);
    return 0;
}

int nn_read_positive(const nn_call *call, const char *name, float *value) {
    *value = nn_float(call, name);
    NN_REQUIRE(call, *value > 0 && isfinite(*value), nn_input(call, name),
               "is %g, but must be positive", *value);
    return 0;
}

nn_box nn_move_box(nn_box box, nn_box_delta delta) {
    double width = (double)box.right - box.left, height = (double)box.bottom - box.top;
    double x = box.left + width * (0.5 + delta.x), y = box.top + height * (0.5 + delta.y);
    double half_width = width * exp(delta.width) / 2, half_height = height * exp(delta.height) / 2;
    return (nn_box){(float)(x - half_width), (float)(y - half_height), (float)(x + half_width),
                    (float)(y + half_height)};
}

nn_box nn_clip_box(nn_box box, const nn_tensor *image_sizes, size_t batch) {
    float height = (float)nn_load(image_sizes, 2 * batch),
          width = (float)nn_load(image_sizes, 2 * batch + 1);
    return (nn_box){fminf(fmaxf(box.left, 0), width), fminf(fmaxf(box.top, 0), height),
                    fminf(fmaxf(box.right, 0), width), fminf(fmaxf(box.bottom, 0), height)};
}

static float area(const nn_box *box) {
    return (box->right - box->left) * (box->bottom - box->top);
}

static float shared_length(float a_start, float a_end, float b_start, float b_end) {
    return (a_end < b_end ? a_end : b_end) - (a_start > b_start ? a_start : b_start);
}

nn_box nn_box_between_corners(const nn_tensor *boxes, size_t index) {
    const float *corners = (const float *)boxes->data + 4 * index;
    return (nn_box){fminf(corners[1], corners[3]), fminf(corners[0], corners[2]),
                    fmaxf(corners[1], corners[3]), fmaxf(corners[0], corners[2])};
}

float nn_box_overlap(nn_box a, nn_box b) {
    float width = shared_length(a.left, a.right, b.left, b.right);
    float height = shared_length(a.top, a.bottom, b.top, b.bottom);
    float shared = width * height;
    return width > 0 && shared > 0 ? shared / (area(&a) + area(&b) - shared) : 0;
}

/* Lowers the candidate's score for its overlap with a pick, and says whether it stays. */
static bool survives(const nn_suppression *rule, const nn_box *pick, nn_detection *candidate) {
    float overlap = nn_box_overlap(*pick, candidate->box);
    if (rule->kernel == NN_SUPPRESS_OUTRIGHT) return overlap < rule->overlap_threshold;
    if (rule->kernel == NN_SUPPRESS_BY_GAUSSIAN)
        candidate->score *= expf(-overlap * overlap / rule->sigma);
    else if (overlap >= rule->overlap_threshold)
        candidate->score *= rule->kernel == NN_SUPPRESS_LINEARLY ? 1 - overlap : 0;
    return candidate->score >= rule->least_score;
}

int nn_suppress(const nn_call *call, const nn_suppression *rule, nn_detection *candidates,
                size_t *count) {
    size_t picked = 0, end = *count, unpolled = 0;
    for (; picked < end && picked < rule->limit; picked++) {
        NN_TRY(nn_pace(call, &unpolled, end - picked));
        size_t best = picked;
        for (size_t i = picked + 1; i < end; i++)
            if (candidates[i].score > candidates[best].score) best = i;
        nn_detection pick = candidates[best];
        memmove(&candidates[picked + 1], &candidates[picked], (best - picked) * sizeof pick);
        candidates[picked] = pick;
        size_t kept = picked + 1;
        for (size_t i = kept; i < end; i++)
            if (survives(rule, &pick.box, &candidates[i])) candidates[kept++] = candidates[i];
        end = kept;
    }
    *count = picked;
    return 0;
}

int nn_output_detections(const nn_call *call, const nn_detection *detections, size_t count) {
    nn_tensor *scores = nn_output(call, "scores"), *boxes = nn_output(call, "boxes");
    nn_tensor *classes = nn_output(call, "classes"), *batches = nn_output(call, "batch_indices");
    for (uint32_t i = 0; i < call->output_count; i++) {
        nn_tensor *output = &call->outputs[i];
        NN_TRY(nn_allocate_output(
            call, output, output == boxes ? (nn_shape){2, {count, 4}} : (nn_shape){1, {count}}));
    }
    for (size_t i = 0; i < count; i++) {
        nn_store(scores, i, detections[i].score);
        nn_store_box(boxes, i, detections[i].box);
        nn_store_raw(batches, i, detections[i].batch);
        if (classes) nn_store_raw(classes, i, detections[i].label);
    }
    return 0;
}
