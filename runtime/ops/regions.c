/* ROI_ALIGN and ROI_POOLING, which resample regions of a feature map to one size. */
#include "runtime/ops/boxes.h"
#include "runtime/ops/outlines.h"
#include "runtime/ops/pace.h"
#include "runtime/ops/window.h"

enum { MAX_SAMPLES = 1 << 16 /* Per bin, along one axis. */ };

/* One axis of the feature map, and the pixels that the current bin covers on it. */
typedef struct region_axis {
    uint32_t size, bins, samples;
    float ratio;
    size_t first, end;
    double *weights; /* Of pixels [first, end), for ROI_ALIGN. */
} region_axis;

typedef struct regions {
    const nn_tensor *input, *boxes, *batches;
    nn_image from, to;
    region_axis y, x;
} regions;

/* An operation's variant. */
typedef struct resampling {
    /* Sets what bin number `bin` covers, of a region from `start` to `end` in the image. */
    int (*cover)(const nn_call *call, region_axis *axis, float start, float end, uint32_t bin);
    /* The real value of the covered pixels of one batch and channel. */
    double (*pool)(const regions *r, nn_image_position at);
} resampling;

static int read_regions(const nn_call *call, regions *r) {
    *r = (regions){nn_input(call, "input"), nn_input(call, "boxes"),
                   nn_input(call, "batch_indices")};
    NN_TRY(nn_read_image(call, &r->from));
    uint32_t count = r->boxes->shape.dims[0];
    NN_TRY(nn_expect_shape(call, r->boxes, (nn_shape){2, {count, 4}}));
    NN_TRY(nn_expect_shape(call, r->batches, (nn_shape){1, {count}}));
    NN_TRY(nn_read_at_least(call, "output_height", 1, &r->y.bins));
    NN_TRY(nn_read_at_least(call, "output_width", 1, &r->x.bins));
    NN_TRY(nn_read_positive(call, "height_ratio", &r->y.ratio));
    NN_TRY(nn_read_positive(call, "width_ratio", &r->x.ratio));
    NN_TRY(nn_read_at_least(call, "height_samples", 0, &r->y.samples));
    NN_TRY(nn_read_at_least(call, "width_samples", 0, &r->x.samples));
    r->y.size = r->from.height;
    r->x.size = r->from.width;
    r->to = (nn_image){count, r->y.bins, r->x.bins, r->from.channels, r->from.nchw};
    return 0;
}

static int infer(const nn_call *call) {
    regions r;
    NN_TRY(read_regions(call, &r));
    call->outputs->shape = nn_image_shape(r.to);
    return 0;
}

static double within(double value, double lowest, double highest) {
    return fmin(fmax(value, lowest), highest);
}

/* Bilinear sampling is separable, so a bin's samples come down to a weight for each row and column.
 */
static int cover_samples(const nn_call *call, region_axis *axis, float start, float end,
                         uint32_t bin) {
    double origin = (double)start / axis->ratio;
    double length = fmax(((double)end - start) / axis->ratio, 1) / axis->bins;
    double samples = axis->samples ? axis->samples : (double)ceilf((float)length),
           last = axis->size - 1;
    NN_REQUIRE(call, samples <= MAX_SAMPLES, NULL,
               "a bin would take %g samples along one axis; the limit is %d", samples, MAX_SAMPLES);
    for (uint32_t i = 0; i < (uint32_t)samples; i++) {
        double position = within(origin + length * (bin + (i + 0.5) / samples), 0, last);
        size_t pixel = (size_t)position;
        double fraction = position - (double)pixel;
        if (i == 0) axis->first = axis->end = pixel;
        while (axis->end <= pixel + (fraction > 0)) axis->weights[axis->end++] = 0;
        axis->weights[pixel] += (1 - fraction) / samples;
        if (fraction > 0) axis->weights[pixel + 1] += fraction / samples;
    }
    return 0;
}

static double weighted_mean(const regions *r, nn_image_position at) {
    double sum = 0;
    for (at.y = r->y.first; at.y < r->y.end; at.y++) {
        for (at.x = r->x.first; r->y.weights[at.y] > 0 && at.x < r->x.end; at.x++) {
            double weight = r->y.weights[at.y] * r->x.weights[at.x];
            if (weight > 0) sum += weight * nn_load(r->input, nn_image_index(&r->from, at));
        }
    }
    return sum;
}

/* Here a region's rounded corners are both inside it. */
static int cover_pixels(const nn_call *call, region_axis *axis, float start, float end,
                        uint32_t bin) {
    (void)call;
    double origin = round((double)start / axis->ratio);
    double length = round((double)end / axis->ratio) - origin + 1;
    axis->first = (size_t)within(origin + floor(length * bin / axis->bins), 0, axis->size);
    axis->end = (size_t)within(origin + ceil(length * (bin + 1) / axis->bins), 0, axis->size);
    return 0;
}

/* A bin that lies outside the feature map gives 0. */
static double maximum(const regions *r, nn_image_position at) {
    double largest = r->y.first < r->y.end && r->x.first < r->x.end ? -INFINITY : 0;
    for (at.y = r->y.first; at.y < r->y.end; at.y++)
        for (at.x = r->x.first; at.x < r->x.end; at.x++)
            largest = nn_larger(largest, nn_load(r->input, nn_image_index(&r->from, at)));
    return largest;
}

static int resample_region(const nn_call *call, regions *r, uint32_t region, size_t *unpolled) {
    const resampling *method = call->definition->variant;
    nn_box box;
    uint32_t batch;
    NN_TRY(nn_read_box(call, r->boxes, region, &box));
    NN_TRY(nn_read_batch_index(call, r->batches, region, r->from.batches, &batch));
    for (nn_image_position to = {region}; to.y < r->to.height; to.y++) {
        NN_TRY(method->cover(call, &r->y, box.top, box.bottom, to.y));
        for (to.x = 0; to.x < r->to.width; to.x++) {
            NN_TRY(nn_poll(call));
            NN_TRY(method->cover(call, &r->x, box.left, box.right, to.x));
            for (to.channel = 0; to.channel < r->to.channels; to.channel++) {
                NN_TRY(nn_pace(call, unpolled, (r->y.end - r->y.first) * (r->x.end - r->x.first)));
                nn_store(call->outputs, nn_image_index(&r->to, to),
                         method->pool(r, (nn_image_position){batch, .channel = to.channel}));
            }
        }
    }
    return 0;
}

static int compute(const nn_call *call) {
    regions r;
    NN_TRY(read_regions(call, &r));
    NN_REQUIRE(call, r.from.batches > 0, r.input, "has no images for the boxes to lie in");
    r.y.weights = nn_scratch(call, r.y.size, sizeof(double));
    r.x.weights = nn_scratch(call, r.x.size, sizeof(double));
    if (!r.y.weights || !r.x.weights) return call->error->code;
    size_t unpolled = 0;
    for (uint32_t region = 0; region < r.to.batches; region++)
        NN_TRY(resample_region(call, &r, region, &unpolled));
    return 0;
}

// clang-format off
#define REGION_INPUTS \
    {"input", NN_T, NN_RANK(4)}, {"boxes", NN_V, NN_RANK(2)}, \
    {"batch_indices", NN_I32, NN_RANK(1)}, \
    NN_PARAMETER("output_height", NN_SCALAR_I32), NN_PARAMETER("output_width", NN_SCALAR_I32), \
    NN_PARAMETER("height_ratio", NN_U), NN_PARAMETER("width_ratio", NN_U)
// clang-format on

static const nn_operand_rule align_inputs[] = {
    REGION_INPUTS,
    NN_PARAMETER("height_samples", NN_SCALAR_I32),
    NN_PARAMETER("width_samples", NN_SCALAR_I32),
    NN_PARAMETER("nchw", NN_SCALAR_BOOL),
};
static const nn_operand_rule align_outputs[] = {{"output", NN_T, NN_RANK(4)}};
static const resampling by_samples = {cover_samples, weighted_mean};

NN_OPERATION(ROI_ALIGN,
             .summary = "Resamples regions of a feature map by averaging bilinear samples.",
             .forms = NN_ONE_FORM(align_inputs, align_outputs, nn_box_types),
             .validate = nn_validate_coordinates, .infer = infer, .outline = nn_outline_by_trial,
             .compute = compute, .variant = &by_samples);

static const nn_operand_rule pooling_inputs[] = {REGION_INPUTS,
                                                 NN_PARAMETER("nchw", NN_SCALAR_BOOL)};
static const nn_operand_rule pooling_outputs[] = {
    {"output", NN_T, NN_RANK(4), NN_SAME_QUANTIZATION}};
static const resampling by_maximum = {cover_pixels, maximum};

NN_OPERATION(ROI_POOLING, .summary = "Resamples regions of a feature map by max-pooling.",
             .forms = NN_ONE_FORM(pooling_inputs, pooling_outputs, nn_box_types),
             .validate = nn_validate_coordinates, .infer = infer, .outline = nn_outline_by_trial,
             .compute = compute, .variant = &by_maximum);
