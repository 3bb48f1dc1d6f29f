#include "runtime/ops/boxes.h"
#include "runtime/ops/outlines.h"
#include "runtime/ops/window.h"

static int infer(const nn_call *call) {
    nn_image maps;
    NN_TRY(nn_read_image(call, &maps));
    NN_REQUIRE(call, maps.height == maps.width && maps.height >= 2, nn_input(call, "input"),
               "has heatmaps of %u by %u, but they must be square and at least 2 by 2", maps.height,
               maps.width);
    nn_output(call, "scores")->shape = (nn_shape){2, {maps.batches, maps.channels}};
    nn_output(call, "keypoints")->shape = (nn_shape){3, {maps.batches, maps.channels, 2}};
    return nn_expect_shape(call, nn_input(call, "boxes"), (nn_shape){2, {maps.batches, 4}});
}

typedef struct peak {
    double x, y, score;
} peak;

static nn_image_position find_largest(const nn_tensor *input, const nn_image *maps,
                                      nn_image_position at) {
    nn_image_position best = at;
    double largest = -INFINITY;
    for (at.y = 0; at.y < maps->height; at.y++) {
        for (at.x = 0; at.x < maps->width; at.x++) {
            double value = nn_load_raw(input, nn_image_index(maps, at));
            if (value > largest) {
                largest = value;
                best = at;
            }
        }
    }
    return best;
}

/* The position `step` away, reflected at the map's edges. */
static uint32_t neighbour(uint32_t position, int step, uint32_t size) {
    int64_t moved = (int64_t)position + step;
    return (uint32_t)(moved < 0 || moved >= size ? (int64_t)position - step : moved);
}

/* The top of the quadratic through a 3 by 3 patch, relative to the patch's centre. */
static peak refine(double patch[3][3]) {
    const double farthest = 1.5, least_conditioning = 1e-4;
    double centre = patch[1][1];
    double dx = (patch[1][2] - patch[1][0]) / 2, dy = (patch[2][1] - patch[0][1]) / 2;
    double dxx = patch[1][0] - 2 * centre + patch[1][2],
           dyy = patch[0][1] - 2 * centre + patch[2][1];
    double dxy = (patch[0][0] - patch[0][2] - patch[2][0] + patch[2][2]) / 4;
    double determinant = dxx * dyy - dxy * dxy;
    if (!(fabs(determinant) > least_conditioning * fabs(dxx * dyy))) return (peak){0, 0, centre};
    double x = (dxy * dy - dyy * dx) / determinant, y = (dxy * dx - dxx * dy) / determinant;
    double shrink = farthest / fmax(farthest, fmax(fabs(x), fabs(y)));
    x *= shrink;
    y *= shrink;
    return (peak){x, y,
                  centre + dx * x + dy * y + (dxx * x * x + 2 * dxy * x * y + dyy * y * y) / 2};
}

/* Its position is in fractions of the map's side. */
static peak find_peak(const nn_tensor *input, const nn_image *maps, uint32_t box,
                      uint32_t keypoint) {
    nn_image_position top =
        find_largest(input, maps, (nn_image_position){box, .channel = keypoint});
    double patch[3][3];
    for (int y = 0; y < 3; y++) {
        for (int x = 0; x < 3; x++) {
            nn_image_position at = {box, neighbour(top.y, y - 1, maps->height),
                                    neighbour(top.x, x - 1, maps->width), keypoint};
            patch[y][x] = nn_load(input, nn_image_index(maps, at));
        }
    }
    peak offset = refine(patch);
    return (peak){(top.x + 0.5 + offset.x) / maps->width, (top.y + 0.5 + offset.y) / maps->height,
                  offset.score};
}

static int compute(const nn_call *call) {
    nn_image maps;
    NN_TRY(nn_read_image(call, &maps));
    const nn_tensor *input = nn_input(call, "input"), *boxes = nn_input(call, "boxes");
    const nn_tensor *scores = nn_output(call, "scores"), *keypoints = nn_output(call, "keypoints");
    for (uint32_t i = 0; i < maps.batches; i++) {
        nn_box box;
        NN_TRY(nn_read_box(call, boxes, i, &box));
        for (uint32_t keypoint = 0; keypoint < maps.channels; keypoint++) {
            peak found = find_peak(input, &maps, i, keypoint);
            size_t index = (size_t)i * maps.channels + keypoint;
            nn_store(scores, index, found.score);
            nn_store(keypoints, 2 * index, box.left + found.x * (box.right - box.left));
            nn_store(keypoints, 2 * index + 1, box.top + found.y * (box.bottom - box.top));
        }
    }
    return 0;
}

static const nn_operand_rule inputs[] = {
    {"input", NN_T, NN_RANK(4)},
    {"boxes", NN_V, NN_RANK(2)},
    NN_PARAMETER("nchw", NN_SCALAR_BOOL),
};
static const nn_operand_rule outputs[] = {
    {"scores", NN_T, NN_RANK(2)},
    {"keypoints", NN_V, NN_RANK(3)},
};

NN_OPERATION(HEATMAP_MAX_KEYPOINT,
             .summary = "Locates each heatmap's peak between its pixels, within a box.",
             .forms = NN_ONE_FORM(inputs, outputs, nn_box_types),
             .validate = nn_validate_coordinates, .infer = infer, .outline = nn_outline_by_trial,
             .compute = compute);
