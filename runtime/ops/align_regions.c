/* Mask R-CNN's alignment, which differs from NNAPI's ROI_ALIGN: a region may reach beyond the
 * image, where it samples zeros, and pixels may be centred on half coordinates. */
#include "runtime/ops/number_types.h"
#include "runtime/ops/pace.h"

/* A sample further out than one pixel is zero, so a cell with more than these has hardly any other.
 */
enum { MOST_SAMPLES = 1 << 16 };

/* One axis of a region. */
typedef struct cells {
    double start, length; /* Of the first cell. */
    uint32_t samples, size;
} cells;

typedef struct neighbours {
    size_t places[2];
    double weights[2];
} neighbours;

static int outline(const nn_call *call) {
    uint32_t regions = nn_input(call, "regions")->shape.dims[0];
    call->outputs->shape = (nn_shape){
        4, {regions, nn_input(call, "input")->shape.dims[1], NN_UNKNOWN_SIZE, NN_UNKNOWN_SIZE}};
    const char *names[] = {"height", "width"};
    for (size_t i = 0; i < NN_COUNT(names); i++) {
        const nn_tensor *size = nn_input(call, names[i]);
        if (!size->data) continue;
        NN_REQUIRE(call, nn_int(call, names[i]) > 0, size, "must be positive");
        call->outputs->shape.dims[2 + i] = (uint32_t)nn_int(call, names[i]);
    }
    return 0;
}

static int infer(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input"), *regions = nn_input(call, "regions");
    NN_TRY(nn_expect_shape(call, regions, (nn_shape){2, {regions->shape.dims[0], 4}}));
    NN_TRY(nn_expect_shape(call, nn_input(call, "batch_indices"),
                           (nn_shape){1, {regions->shape.dims[0]}}));
    NN_REQUIRE(call, nn_shape_span(&input->shape, 2, 4), input, "has no pixels");
    NN_REQUIRE(call, nn_int(call, "samples") >= 0, nn_input(call, "samples"), "cannot be negative");
    return outline(call);
}

/* Regions are [x1, y1, x2, y2], and `axis` is the image's. */
static int read_cells(const nn_call *call, size_t region, uint32_t axis, cells *along) {
    const nn_tensor *regions = nn_input(call, "regions");
    bool is_centered = nn_flag(call, "half_pixel");
    float scale = nn_float(call, "scale");
    float start = (float)nn_load(regions, 4 * region + 3 - axis) * scale;
    float length = (float)nn_load(regions, 4 * region + 5 - axis) * scale - start;
    length = (is_centered ? length : fmaxf(length, 1)) / (float)call->outputs->shape.dims[axis];
    double samples =
        nn_int(call, "samples") ? (double)nn_int(call, "samples") : fmaxf(ceilf(length), 0);
    NN_REQUIRE(
        call, isfinite(start + length) && samples <= MOST_SAMPLES, regions,
        "has a region, number %zu, that is not finite or needs more than %d samples for a cell",
        region, MOST_SAMPLES);
    *along = (cells){start - (is_centered ? 0.5 : 0), length, (uint32_t)samples,
                     nn_input(call, "input")->shape.dims[axis]};
    return 0;
}

static neighbours around(const cells *along, size_t cell, uint32_t sample) {
    double position =
        along->start + along->length * ((double)cell + (sample + 0.5) / along->samples);
    if (position < -1 || position > along->size) return (neighbours){0};
    position = fmin(fmax(position, 0), along->size - 1);
    size_t below = (size_t)position;
    double share = position - (double)below;
    return (neighbours){{below, below + (share > 0)}, {1 - share, share}};
}

static double interpolate(const nn_tensor *input, size_t plane, neighbours rows,
                          neighbours columns) {
    double sum = 0;
    for (int i = 0; i < 4; i++)
        sum += rows.weights[i / 2] * columns.weights[i % 2] *
               nn_load(input,
                       (plane * input->shape.dims[2] + rows.places[i / 2]) * input->shape.dims[3] +
                           columns.places[i % 2]);
    return sum;
}

static int align_region(const nn_call *call, size_t region, double *sums, size_t *unpolled) {
    const nn_tensor *input = nn_input(call, "input"), *batches = nn_input(call, "batch_indices");
    const uint32_t *sizes = call->outputs->shape.dims;
    int32_t batch = ((const int32_t *)batches->data)[region];
    NN_REQUIRE(call, (uint32_t)batch < input->shape.dims[0], batches,
               "has %d, but there are %u images", batch, input->shape.dims[0]);
    cells rows, columns;
    NN_TRY(read_cells(call, region, 2, &rows));
    NN_TRY(read_cells(call, region, 3, &columns));
    size_t samples = (size_t)rows.samples * columns.samples, area = (size_t)sizes[2] * sizes[3];
    for (size_t cell = 0; cell < area; cell++) {
        for (size_t sample = 0; sample < samples; sample++) {
            NN_TRY(nn_pace(call, unpolled, sizes[1]));
            neighbours down = around(&rows, cell / sizes[3], (uint32_t)(sample / columns.samples));
            neighbours across =
                around(&columns, cell % sizes[3], (uint32_t)(sample % columns.samples));
            for (size_t channel = 0; channel < sizes[1]; channel++)
                sums[channel] +=
                    interpolate(input, (size_t)batch * sizes[1] + channel, down, across);
        }
        NN_TRY(nn_pace(call, unpolled, sizes[1]));
        for (size_t channel = 0; channel < sizes[1]; sums[channel++] = 0)
            nn_store(call->outputs, (region * sizes[1] + channel) * area + cell,
                     samples ? sums[channel] / (double)samples : 0);
    }
    return 0;
}

static int compute(const nn_call *call) {
    double *sums = nn_scratch(call, call->outputs->shape.dims[1], sizeof *sums);
    if (!sums) return call->error->code;
    size_t unpolled = 0;
    for (size_t region = 0; region < call->outputs->shape.dims[0]; region++)
        NN_TRY(align_region(call, region, sums, &unpolled));
    return 0;
}

static const nn_type_row types[] = {{{NN_F32}}};
static const nn_operand_rule inputs[] = {
    {"input", NN_T, NN_RANK(4)},
    {"regions", NN_T, NN_RANK(2)},
    {"batch_indices", NN_I32, NN_RANK(1)},
    NN_PARAMETER("height", NN_SCALAR_I32),
    NN_PARAMETER("width", NN_SCALAR_I32),
    NN_PARAMETER("scale", NN_SCALAR_F32),
    NN_PARAMETER("samples", NN_SCALAR_I32),
    NN_PARAMETER("half_pixel", NN_SCALAR_BOOL),
};
static const nn_operand_rule outputs[] = {{"output", NN_T, NN_RANK(4)}};

NN_EXTENSION_OPERATION(
    ALIGN_REGIONS,
    .summary =
        "Resamples regions of images, channels first, by averaging bilinear samples, as Mask R-CNN does.",
    .forms = NN_ONE_FORM(inputs, outputs, types), .infer = infer, .outline = outline,
    .compute = compute, .is_exact = true);
