#include "runtime/ops/general_resize.h"

#include <string.h>

#include "runtime/ops/open_sizes.h"
#include "runtime/ops/pace.h"

static int set_size(const nn_call *call, const nn_tensor *operand, nn_resize_axis *axis,
                    double size) {
    axis->output = NN_UNKNOWN_SIZE;
    if (axis->input == NN_UNKNOWN_SIZE) return 0;
    NN_REQUIRE(call, size >= 0 && size <= INT32_MAX && (axis->input || size < 1), operand,
               "turns %u positions into %g", axis->input, floor(size));
    axis->output = (uint32_t)size;
    return 0;
}

static int apply_scale(const nn_call *call, const nn_tensor *scales, uint32_t entry,
                       nn_resize_axis *axis) {
    float scale = ((const float *)scales->data)[entry];
    NN_REQUIRE(call, scale > 0, scales, "must hold positive numbers, not %g", scale);
    NN_TRY(set_size(call, scales, axis,
                    scale == 1 ? (double)axis->input : (float)axis->input * scale));
    bool rounds = nn_flag(call, "rounds_scales");
    axis->numerator = rounds ? (double)axis->output : scale;
    axis->denominator = rounds ? axis->input : 1;
    return 0;
}

static int apply_sizes(const nn_call *call, nn_general_resize *resize, const uint32_t *listed,
                       uint32_t count) {
    const nn_tensor *sizes = nn_input(call, "sizes");
    int32_t aspect;
    NN_TRY(nn_read_code(call, "aspect", NNAPID_ASPECT_NOT_SMALLER, &aspect));
    nn_resize_axis leader = {0};
    bool is_open = false;
    for (uint32_t i = 0; i < count; i++) {
        nn_resize_axis *axis = &resize->axes[listed[i]];
        int32_t size = ((const int32_t *)sizes->data)[i];
        NN_REQUIRE(call, size >= 0, sizes, "has the negative size %d", size);
        NN_TRY(set_size(call, sizes, axis, size));
        axis->output = (uint32_t)size, axis->numerator = size, axis->denominator = axis->input;
        is_open |= axis->input == NN_UNKNOWN_SIZE;
        bool is_smaller = size * leader.denominator < leader.numerator * axis->input;
        if (!i || is_smaller == (aspect == NNAPID_ASPECT_NOT_LARGER)) leader = *axis;
    }
    for (uint32_t i = 0; aspect != NNAPID_ASPECT_STRETCH && i < count; i++) {
        nn_resize_axis *axis = &resize->axes[listed[i]];
        axis->numerator = leader.numerator, axis->denominator = leader.denominator;
        axis->output = NN_UNKNOWN_SIZE;
        if (!is_open)
            NN_TRY(set_size(call, sizes, axis,
                            axis->input * leader.numerator / leader.denominator + 0.5));
    }
    return 0;
}

static int read_axes(const nn_call *call, uint32_t *listed, uint32_t *count) {
    const nn_tensor *axes = nn_input(call, "axes");
    uint32_t seen = 0, rank = call->inputs->shape.rank;
    for (*count = 0; *count < axes->shape.dims[0]; ++*count) {
        uint32_t axis;
        NN_TRY(nn_resolve_axis(call, axes, ((const int32_t *)axes->data)[*count], rank, &axis));
        NN_REQUIRE(call, !(seen >> axis & 1), axes, "names axis %u twice", axis);
        seen |= 1U << axis;
        listed[*count] = axis;
    }
    return 0;
}

int nn_read_general_resize(const nn_call *call, nn_general_resize *resize) {
    *resize =
        (nn_general_resize){call->inputs,
                            call->outputs,
                            .antialias = nn_flag(call, "antialias"),
                            .excludes_outside = nn_flag(call, "excludes_outside"),
                            .cubic_coefficient = nn_float_or(call, "cubic_coefficient", -0.75F),
                            .outside = nn_float(call, "outside")};
    NN_TRY(nn_read_code(call, "interpolation", NNAPID_INTERPOLATE_CUBIC, &resize->interpolation));
    NN_TRY(nn_read_code(call, "coordinates", NNAPID_COORDINATES_CROP, &resize->coordinates));
    const nn_shape *shape = &resize->input->shape;
    for (uint32_t i = 0; i < shape->rank; i++)
        resize->axes[i] = (nn_resize_axis){shape->dims[i], shape->dims[i], 1, 1, 0, 1};
    uint32_t listed[NN_MAX_RANK], count;
    NN_TRY(read_axes(call, listed, &count));
    const nn_tensor *sizes = nn_input(call, "sizes"), *scales = nn_input(call, "scales");
    const nn_tensor *region =
        resize->coordinates == NNAPID_COORDINATES_CROP ? nn_input(call, "region") : NULL;
    NN_REQUIRE(call, !sizes != !scales, NULL, "takes either sizes or scales");
    NN_TRY(nn_expect_shape(call, sizes ? sizes : scales, (nn_shape){1, {count}}));
    NN_TRY(nn_expect_shape(call, region, (nn_shape){1, {2 * count}}));
    if (sizes) NN_TRY(apply_sizes(call, resize, listed, count));
    for (uint32_t i = 0; i < count; i++) {
        nn_resize_axis *axis = &resize->axes[listed[i]];
        if (scales) NN_TRY(apply_scale(call, scales, i, axis));
        if (region) axis->start = nn_load(region, i), axis->end = nn_load(region, count + i);
        axis->changes = axis->numerator != axis->denominator || axis->start != 0 || axis->end != 1;
    }
    return 0;
}

static int infer(const nn_call *call) {
    nn_general_resize resize;
    NN_TRY(nn_read_general_resize(call, &resize));
    nn_shape *shape = &call->outputs->shape;
    *shape = resize.input->shape;
    for (uint32_t i = 0; i < shape->rank; i++) shape->dims[i] = resize.axes[i].output;
    return 0;
}

static int outline(const nn_call *call) {
    call->outputs->shape = nn_open_shape(call->inputs->shape.rank);
    return nn_parameters_are_known(call) ? infer(call) : 0;
}

/* Where in the input an output position lies; NaN if a crop leaves the input there. */
static double source_of(const nn_general_resize *resize, const nn_resize_axis *axis, double x) {
    double input = axis->input, output = axis->output, last = input - 1;
    double centre = (x + 0.5) * axis->denominator / axis->numerator;
    if (!axis->changes) return x;
    switch ((nnapid_coordinates_code)resize->coordinates) {
    case NNAPID_COORDINATES_HALF_PIXEL: return centre - 0.5;
    case NNAPID_COORDINATES_HALF_PIXEL_SYMMETRIC:
        return (input - output * axis->denominator / axis->numerator) / 2 + centre - 0.5;
    case NNAPID_COORDINATES_HALF_PIXEL_OR_FIRST: return output > 1 ? centre - 0.5 : 0;
    case NNAPID_COORDINATES_ALIGN_CORNERS: return output > 1 ? x * last / (output - 1) : 0;
    case NNAPID_COORDINATES_ASYMMETRIC: return x * axis->denominator / axis->numerator;
    case NNAPID_COORDINATES_CENTERS: return centre;
    case NNAPID_COORDINATES_CROP: break;
    }
    /* The region is FP32, so its far edge may be too. */
    double length = (axis->end - axis->start) * last;
    float source =
        (float)(axis->start * last + (output > 1 ? x * length / (output - 1) : length / 2));
    return source >= 0 && source <= last ? source : NAN;
}

static uint32_t inside(const nn_resize_axis *axis, double position) {
    return (uint32_t)fmin(fmax(position, 0), axis->input - 1);
}

nn_resize_source nn_resize_locate(const nn_general_resize *resize, uint32_t index,
                                  uint32_t position) {
    const nn_resize_axis *axis = &resize->axes[index];
    double source = source_of(resize, axis, position);
    if (resize->interpolation == NNAPID_NEAREST_HALF_DOWN) source = ceil(source - 0.5);
    if (resize->interpolation == NNAPID_NEAREST_HALF_UP) source = floor(source + 0.5);
    if (resize->interpolation == NNAPID_NEAREST_BELOW) source = floor(source);
    if (resize->interpolation == NNAPID_NEAREST_ABOVE) source = ceil(source);
    return (nn_resize_source){inside(axis, floor(source)), inside(axis, ceil(source)),
                              (float)(source - floor(source))};
}

static int take_nearest(const nn_call *call, const nn_general_resize *resize) {
    size_t size = nn_type(resize->input->type)->size, unpolled = 0;
    for (size_t i = 0, count = nn_element_count(resize->output); i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, NN_MAX_RANK));
        size_t from = 0, span = 1, rest = i;
        bool is_outside = false;
        for (uint32_t axis = resize->input->shape.rank; axis--;) {
            nn_resize_source source =
                nn_resize_locate(resize, axis, rest % resize->axes[axis].output);
            is_outside |= isnan(source.fraction);
            from += source.first * span;
            span *= resize->axes[axis].input, rest /= resize->axes[axis].output;
        }
        if (is_outside)
            nn_store(resize->output, i, resize->outside);
        else
            memcpy((char *)resize->output->data + i * size,
                   (const char *)resize->input->data + from * size, size);
    }
    return 0;
}

static double weight_at(const nn_general_resize *resize, double distance) {
    double a = resize->cubic_coefficient, x = fabs(distance);
    if (resize->interpolation == NNAPID_INTERPOLATE_LINEAR) return fmax(1 - x, 0);
    if (x <= 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
    return x < 2 ? ((a * x - 5 * a) * x + 8 * a) * x - 4 * a : 0;
}

/* Fills one output position's `inner` zeroed values from the rows of `from`. Those outside a crop
 * are left for later. */
static int blend(const nn_call *call, const nn_general_resize *resize, const nn_resize_axis *axis,
                 double source, const double *from, size_t inner, double *to, size_t *unpolled) {
    if (isnan(source)) return 0;
    double narrowing = resize->antialias ? fmin(axis->numerator / axis->denominator, 1) : 1;
    double radius = (resize->interpolation == NNAPID_INTERPOLATE_LINEAR ? 1 : 2) / narrowing;
    double total = 0;
    for (int64_t at = (int64_t)ceil(source - radius); (double)at <= source + radius; at++) {
        NN_TRY(nn_pace(call, unpolled, inner));
        double weight = weight_at(resize, ((double)at - source) * narrowing);
        if (weight == 0 || (resize->excludes_outside && (at < 0 || at >= axis->input))) continue;
        const double *row = from + inside(axis, (double)at) * inner;
        for (size_t i = 0; i < inner; i++) to[i] += weight * row[i];
        total += weight;
    }
    for (size_t i = 0; total != 0 && i < inner; i++) to[i] /= total;
    return 0;
}

static int resize_axis(const nn_call *call, const nn_general_resize *resize, uint32_t index,
                       nn_shape *shape, double **values) {
    const nn_resize_axis *axis = &resize->axes[index];
    size_t outer = nn_shape_span(shape, 0, index), unpolled = 0;
    size_t inner = nn_shape_span(shape, index + 1, shape->rank);
    double *resized = nn_scratch(call, outer * axis->output * inner, sizeof(double));
    if (!resized) return call->error->code;
    for (size_t i = 0; i < outer * axis->output; i++)
        NN_TRY(blend(call, resize, axis, source_of(resize, axis, (double)(i % axis->output)),
                     *values + i / axis->output * axis->input * inner, inner, resized + i * inner,
                     &unpolled));
    shape->dims[index] = axis->output;
    *values = resized;
    return 0;
}

static bool is_outside_crop(const nn_general_resize *resize, size_t index) {
    if (resize->coordinates != NNAPID_COORDINATES_CROP) return false;
    for (uint32_t i = resize->input->shape.rank; i--; index /= resize->axes[i].output)
        if (isnan(source_of(resize, &resize->axes[i], (double)(index % resize->axes[i].output))))
            return true;
    return false;
}

static int compute(const nn_call *call) {
    nn_general_resize resize;
    NN_TRY(nn_read_general_resize(call, &resize));
    if (resize.interpolation < NNAPID_INTERPOLATE_LINEAR) return take_nearest(call, &resize);
    nn_shape shape = resize.input->shape;
    size_t count = nn_element_count(resize.input), unpolled = 0;
    double *values = nn_scratch(call, count, sizeof *values);
    if (!values) return call->error->code;
    for (size_t i = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        values[i] = nn_load(resize.input, i);
    }
    /* Shrinking first keeps what lies between no larger than the input or the output. */
    for (int grows = 0; grows <= 1; grows++)
        for (uint32_t i = 0; i < shape.rank; i++)
            if (resize.axes[i].changes && (resize.axes[i].output > resize.axes[i].input) == grows)
                NN_TRY(resize_axis(call, &resize, i, &shape, &values));
    count = nn_element_count(resize.output);
    for (size_t i = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        nn_store(resize.output, i, is_outside_crop(&resize, i) ? resize.outside : values[i]);
    }
    return 0;
}

static const nn_type_row types[] = {{{NN_F32}},  {{NN_F16}}, {{NN_F64}}, {{NN_QU8}}, {{NN_QS8}},
                                    {{NN_QS16}}, {{NN_U8}},  {{NN_I8}},  {{NN_I32}}, {{NN_I64}}};
static const nn_operand_rule inputs[] = {
    {"input", NN_T, NN_RANKS(1, NN_MAX_RANK)},
    {"axes", NN_I32, NN_RANK(1), NN_STEERS | NN_AXES},
    {"sizes", NN_I32, NN_RANK(1), NN_STEERS | NN_OMITTABLE},
    {"scales", NN_F32, NN_RANK(1), NN_STEERS | NN_OMITTABLE},
    NN_PARAMETER("interpolation", NN_SCALAR_I32),
    NN_PARAMETER("coordinates", NN_SCALAR_I32),
    NN_OPTIONAL_PARAMETER("rounds_scales", NN_SCALAR_BOOL),
    NN_OPTIONAL_PARAMETER("aspect", NN_SCALAR_I32),
    NN_OPTIONAL_PARAMETER("antialias", NN_SCALAR_BOOL),
    NN_OPTIONAL_PARAMETER("excludes_outside", NN_SCALAR_BOOL),
    NN_OPTIONAL_PARAMETER("cubic_coefficient", NN_SCALAR_F32),
    {"region", NN_F32, NN_RANK(1), NN_STEERS | NN_OMITTABLE | NN_MAY_END_BEFORE},
    NN_OPTIONAL_PARAMETER("outside", NN_SCALAR_F32),
};
static const nn_operand_rule outputs[] = {
    {"output", NN_T, NN_RANKS(1, NN_MAX_RANK), NN_SAME_QUANTIZATION}};

NN_EXTENSION_OPERATION(RESIZE,
                       .summary = "Resizes any axes by nearest, linear or cubic interpolation.",
                       .forms = NN_ONE_FORM(inputs, outputs, types), .infer = infer,
                       .outline = outline, .compute = compute);
