/* A grid's last axis lists a point's coordinates from the input's last axis to its first spatial
 * one. -1 and 1 are the input's outer edges, or with `aligns_corners` its outermost centres. */
#include "runtime/ops/number_types.h"
#include "runtime/ops/pace.h"

enum { MOST_SPATIAL_AXES = 3, MOST_TAPS = 4 * 4 * 4 };

typedef struct sampling {
    int32_t kind, beyond;
    bool aligns_corners;
} sampling;

typedef struct taps {
    size_t count, offsets[MOST_TAPS];
    double weights[MOST_TAPS];
} taps;

static int outline(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input"), *grid = nn_input(call, "grid");
    uint32_t rank = input->shape.rank;
    NN_REQUIRE(call, grid->shape.rank == rank, grid, "must have the input's rank, %u", rank);
    nn_shape shape = {rank, {input->shape.dims[0], input->shape.dims[1]}};
    for (uint32_t axis = 2; axis < rank; axis++) shape.dims[axis] = grid->shape.dims[axis - 1];
    call->outputs->shape = shape;
    return 0;
}

static int infer(const nn_call *call) {
    NN_TRY(outline(call));
    const nn_tensor *input = nn_input(call, "input"), *grid = nn_input(call, "grid");
    nn_shape expected = grid->shape;
    expected.dims[0] = input->shape.dims[0];
    expected.dims[expected.rank - 1] = expected.rank - 2;
    NN_TRY(nn_expect_shape(call, grid, expected));
    NN_REQUIRE(call, nn_shape_span(&input->shape, 2, input->shape.rank), input, "has no pixels");
    NN_REQUIRE(call, (uint32_t)nn_int(call, "sampling") <= NNAPID_SAMPLE_CUBIC,
               nn_input(call, "sampling"), "must be 0, 1 or 2");
    NN_REQUIRE(call, (uint32_t)nn_int(call, "beyond") <= NNAPID_BEYOND_REFLECTION,
               nn_input(call, "beyond"), "must be 0, 1 or 2");
    return 0;
}

/* Brings a position inside, unless zeros lie beyond. */
static double bring_inside(double position, double size, sampling how) {
    if (how.beyond == NNAPID_BEYOND_ZEROS) return position;
    double margin = how.aligns_corners ? 0 : 0.5, span = size - 1 + 2 * margin;
    if (how.beyond == NNAPID_BEYOND_REFLECTION && span > 0)
        position = span - fabs(fmod(fabs(position + margin), 2 * span) - span) - margin;
    return fmin(fmax(position, 0), size - 1);
}

/* Keys' cubic kernel, with a = -0.75. */
static double cubic_weight(double distance) {
    const double a = -0.75, d = distance;
    return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : ((d - 5) * d + 8) * d * a - 4 * a;
}

/* Spreads each tap so far over its neighbours along one more axis. */
static void add_axis(taps *all, double coordinate, uint32_t size, sampling how) {
    double position =
        how.aligns_corners ? (coordinate + 1) / 2 * (size - 1) : ((coordinate + 1) * size - 1) / 2;
    position = fmin(fmax(position, -0x1p40), 0x1p40);
    int count = 2;
    if (how.kind == NNAPID_SAMPLE_CUBIC) count = 4;
    if (how.kind == NNAPID_SAMPLE_NEAREST)
        count = 1, position = nearbyint(bring_inside(position, size, how));
    double first = floor(position) - (count == 4);
    taps wider;
    wider.count = 0;
    for (int step = 0; step < count; step++) {
        double distance = fabs(first + step - position),
               place = bring_inside(first + step, size, how);
        double weight = count == 4 ? cubic_weight(distance) : 1 - distance;
        for (size_t i = 0; i < all->count && place >= 0 && place < size; i++, wider.count++) {
            wider.offsets[wider.count] = all->offsets[i] * size + (size_t)place;
            wider.weights[wider.count] = all->weights[i] * weight;
        }
    }
    for (all->count = 0; all->count < wider.count; all->count++) {
        all->offsets[all->count] = wider.offsets[all->count];
        all->weights[all->count] = wider.weights[all->count];
    }
}

static double weighted_sum(const nn_tensor *input, size_t plane, const taps *all) {
    double sum = 0;
    for (size_t i = 0; i < all->count; i++) {
        size_t index = plane + all->offsets[i];
        sum += all->weights[i] * (input->type == NN_F32 ? ((const float *)input->data)[index]
                                                        : nn_load(input, index));
    }
    return sum;
}

static int compute(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input"), *grid = nn_input(call, "grid");
    sampling how = {nn_int(call, "sampling"), nn_int(call, "beyond"),
                    nn_flag(call, "aligns_corners")};
    uint32_t rank = input->shape.rank, axes = rank - 2, channels = input->shape.dims[1];
    size_t pixels = nn_shape_span(&input->shape, 2, rank),
           points = nn_shape_span(&grid->shape, 1, rank - 1), unpolled = 0;
    for (size_t point = 0; point < input->shape.dims[0] * points; point++) {
        taps all;
        all.count = 1, all.offsets[0] = 0, all.weights[0] = 1;
        for (uint32_t axis = 0; axis < axes; axis++)
            add_axis(&all, nn_load(grid, point * axes + axes - 1 - axis),
                     input->shape.dims[2 + axis], how);
        size_t first = point / points * channels, place = point % points;
        for (size_t plane = first; plane < first + channels; plane++) {
            NN_TRY(nn_pace(call, &unpolled, all.count));
            nn_store(call->outputs, plane * points + place,
                     weighted_sum(input, plane * pixels, &all));
        }
    }
    return 0;
}

static const nn_type_row types[] = {{{NN_F32}}, {{NN_F64}}};
static const nn_operand_rule inputs[] = {
    {"input", NN_T, NN_RANKS(3, 2 + MOST_SPATIAL_AXES)},
    {"grid", NN_T, NN_RANKS(3, 2 + MOST_SPATIAL_AXES)},
    NN_PARAMETER("sampling", NN_SCALAR_I32),
    NN_PARAMETER("beyond", NN_SCALAR_I32),
    NN_PARAMETER("aligns_corners", NN_SCALAR_BOOL),
};
static const nn_operand_rule outputs[] = {{"output", NN_T, NN_RANKS(3, 2 + MOST_SPATIAL_AXES)}};

NN_EXTENSION_OPERATION(
    GRID_SAMPLE,
    .summary =
        "Samples images, channels first, at a grid's points, whose coordinates run from -1 to 1.",
    .forms = NN_ONE_FORM(inputs, outputs, types), .infer = infer, .outline = outline,
    .compute = compute, .is_exact = true);
