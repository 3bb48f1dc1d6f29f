/* The operators that sample an image between its pixels, and pick boxes in it. */
#include "bindings/onnx/lowerings.h"
#include "runtime/builder/matmul.h"
#include "runtime/builder/resize.h"

static nb_value *nonempty_input(onnx_operator *op, uint32_t index) {
    nb_value *input = onnx_optional_input(op, index);
    return input && !nb_is_empty(input) ? input : NULL;
}

/* Upsample, and Resize as operator set 10 had it. */
static nb_value *lower_upsample(onnx_operator *op) {
    nb_resizing options = {.scales =
                               op->version < 9 ? onnx_floats(op, "scales") : onnx_input(op, 1),
                           .interpolation = NNAPID_NEAREST_BELOW,
                           .coordinates = NNAPID_COORDINATES_ASYMMETRIC};
    if (!options.scales) ONNX_REFUSE(op, "it lacks its scales");
    if (ONNX_CHOICE(op, "mode", "nearest", "linear", "bilinear"))
        options.interpolation = NNAPID_INTERPOLATE_LINEAR;
    return nb_resize(op->graph, onnx_input(op, 0), options);
}

static nb_value *lower_resize(onnx_operator *op) {
    if (op->version < 11) return lower_upsample(op);
    /* These words are in the order of nnapid's codes. */
    int32_t nearest =
        ONNX_CHOICE(op, "nearest_mode", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil");
    int32_t modes[] = {nearest, NNAPID_INTERPOLATE_LINEAR, NNAPID_INTERPOLATE_CUBIC};
    nb_resizing options = {
        .axes = onnx_ints(op, "axes"),
        .sizes = nonempty_input(op, 3),
        .scales = nonempty_input(op, 2),
        .interpolation = modes[ONNX_CHOICE(op, "mode", "nearest", "linear", "cubic")],
        .coordinates = ONNX_CHOICE(op, "coordinate_transformation_mode", "half_pixel",
                                   "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                                   "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"),
        .aspect =
            ONNX_CHOICE(op, "keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller"),
        .antialias = onnx_flag(op, "antialias", false),
        .excludes_outside = onnx_flag(op, "exclude_outside", false),
        .cubic_coefficient = onnx_float(op, "cubic_coeff_a", -0.75F),
        .region = nonempty_input(op, 1),
        .outside = onnx_float(op, "extrapolation_value", 0),
    };
    if (!options.sizes == !options.scales) ONNX_REFUSE(op, "it must have either sizes or scales");
    if (options.coordinates != NNAPID_COORDINATES_CROP) options.region = NULL;
    return nb_resize(op->graph, onnx_input(op, 0), options);
}

/* The centres of `count` pixels between -1 and 1. */
static nb_value *centers(nb_graph *graph, nb_value *count, bool aligns_corners, int32_t type) {
    nb_value *twice =
        onnx_plus(graph, onnx_times(graph, nb_count_up(graph, count), 2), !aligns_corners);
    nb_value *span = onnx_at_least(graph, onnx_plus(graph, count, aligns_corners ? -1 : 0), 1);
    return onnx_plus(
        graph, onnx_divide(graph, nb_cast(graph, twice, type), nb_cast(graph, span, type)), -1);
}

static nb_value *lower_affine_grid(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *matrices = onnx_with_rank(graph, onnx_input(op, 0), 3),
             *shape = onnx_list(op, 1, "size");
    int32_t axes = nb_size(graph, shape, 0) - 2;
    if (axes != 2 && axes != 3) ONNX_REFUSE(op, "its size must have 4 or 5 entries");
    bool aligns_corners = onnx_flag(op, "align_corners", false);
    nb_value *sizes = nb_slice(graph, shape, 0, 2, axes),
             *column = NB_JOIN(graph, sizes, NB_INTS(graph, 1));
    nb_values point = {0};
    for (int32_t axis = axes - 1; axis >= 0; axis--) {
        nb_value *line = centers(graph, nb_slice(graph, sizes, 0, axis, 1), aligns_corners,
                                 matrices->tensor.type);
        for (int32_t inner = axis; inner < axes; inner++) line = nb_expand(graph, line, -1);
        nb_append(graph, &point, nb_broadcast(graph, line, column));
    }
    nb_append(graph, &point, onnx_full(graph, matrices, column, 1));
    nb_value *points =
        nb_reshape_to(graph, nb_concatenate(graph, point, axes), NB_INTS(graph, -1, axes + 1));
    nb_value *moved = nb_matmul(graph, points, ONNX_TRANSPOSE(graph, matrices, 0, 2, 1));
    return ONNX_RESHAPE(graph, moved, nb_size_of(graph, matrices, 0), sizes, NB_INTS(graph, axes));
}

static nb_value *sample(nb_graph *graph, nb_value *x, nb_value *grid, int32_t sampling,
                        int32_t beyond, bool aligns_corners) {
    nb_value *real = onnx_is_real(x) ? x : nb_cast(graph, x, NN_F64);
    nb_value *samples = NB_EXTENSION(
        graph, GRID_SAMPLE, real, real, nb_cast(graph, grid, real->tensor.type),
        nb_int(graph, sampling), nb_int(graph, beyond), nb_bool(graph, aligns_corners));
    return nb_cast(graph, samples, x->tensor.type);
}

static nb_value *lower_grid_sample(onnx_operator *op) {
    /* These words are in the order of nnapid's codes, first as newer sets spell them. */
    int32_t sampling =
        ONNX_CHOICE(op, "mode", "linear", "nearest", "cubic", "bilinear", "nearest", "bicubic") % 3;
    return sample(op->graph, onnx_input(op, 0), onnx_input(op, 1), sampling,
                  ONNX_CHOICE(op, "padding_mode", "zeros", "border", "reflection"),
                  onnx_flag(op, "align_corners", false));
}

static const int32_t *window_list(onnx_operator *op, const char *name, size_t count,
                                  int32_t otherwise) {
    nb_value *list = onnx_ints(op, name);
    return nb_read_ints(op->graph,
                        list ? list
                             : onnx_full(op->graph, NB_INTS(op->graph, 0),
                                         NB_INTS(op->graph, (int32_t)count), otherwise),
                        count, name);
}

/* Samples the input at each tap's shifted place, and multiplies that by the filter. */
static nb_value *lower_deformed_convolution(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0), *filter = onnx_input(op, 1), *offsets = onnx_input(op, 2);
    nb_value *bias = onnx_optional_input(op, 3), *mask = onnx_optional_input(op, 4);
    if (nb_rank(graph, filter) != 4) ONNX_REFUSE(op, "it is supported only for two spatial axes");
    onnx_find_attribute(op, "kernel_shape"); /* The filter has it too. */
    const int32_t *strides = window_list(op, "strides", 2, 1),
                  *dilations = window_list(op, "dilations", 2, 1),
                  *pads = window_list(op, "pads", 4, 0);
    int32_t groups = onnx_int(op, "group", 1), offset_groups = onnx_int(op, "offset_group", 1),
            type = x->tensor.type;
    nb_value *batches = nb_size_of(graph, x, 0),
             *images = onnx_times(graph, batches, offset_groups), *rest = NB_INTS(graph, -1);
    nb_value *taps = nb_sizes_of(graph, filter, 2, 4), *area = nb_sizes_of(graph, offsets, 2, 4),
             *two = NB_INTS(graph, 2);
    offsets = ONNX_RESHAPE(graph, offsets, images, taps, two, area);
    nb_values point = nb_new_values(graph, 2);
    for (uint32_t axis = 0; axis < 2; axis++) {
        nb_value *tap =
            onnx_positions(graph, nb_size_of(graph, filter, 2 + (int32_t)axis), axis, 4);
        nb_value *window =
            onnx_positions(graph, nb_slice(graph, area, 0, (int32_t)axis, 1), 2 + axis, 4);
        nb_value *place = onnx_add(graph, onnx_times(graph, tap, dilations[axis]),
                                   onnx_times(graph, window, strides[axis]));
        place = onnx_add(graph, onnx_pick(graph, offsets, 3, (int32_t)axis),
                         onnx_plus(graph, nb_cast(graph, place, type), 0.5 - pads[axis]));
        nb_value *half =
            onnx_times(graph, nb_cast(graph, nb_size_of(graph, x, 2 + (int32_t)axis), type), 0.5);
        point.items[1 - axis] =
            nb_expand(graph, onnx_plus(graph, onnx_divide(graph, place, half), -1), 5);
    }
    nb_value *tap_count = nb_span_of(graph, filter, 2, 4),
             *pixels = nb_span_of(graph, offsets, 4, 6);
    nb_value *grid =
        ONNX_RESHAPE(graph, nb_concatenate(graph, point, 5), images, tap_count, pixels, two);
    nb_value *samples =
        sample(graph, ONNX_RESHAPE(graph, x, images, rest, nb_sizes_of(graph, x, 2, 4)), grid,
               NNAPID_SAMPLE_LINEAR, NNAPID_BEYOND_ZEROS, false);
    if (mask)
        samples =
            onnx_multiply(graph, samples,
                          ONNX_RESHAPE(graph, mask, images, NB_INTS(graph, 1), tap_count, pixels));
    nb_value *depth = nb_span_of(graph, filter, 1, 4), *group_count = NB_INTS(graph, groups);
    nb_value *sums = nb_matmul(graph, ONNX_RESHAPE(graph, filter, group_count, rest, depth),
                               ONNX_RESHAPE(graph, samples, batches, group_count, depth, pixels));
    sums = ONNX_RESHAPE(graph, sums, batches, nb_size_of(graph, filter, 0), area);
    return onnx_add(graph, sums,
                    bias ? nb_reshape_to(graph, bias, NB_INTS(graph, -1, 1, 1)) : NULL);
}

static nb_value *lower_align_regions(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0);
    ONNX_CHOICE(op, "mode", "avg");
    bool shifts = op->version >= 16 && !ONNX_CHOICE(op, "coordinate_transformation_mode",
                                                    "half_pixel", "output_half_pixel");
    return NB_EXTENSION(graph, ALIGN_REGIONS, x, x, onnx_input(op, 1),
                        nb_to_int32(graph, onnx_input(op, 2)),
                        nb_int(graph, onnx_int(op, "output_height", 1)),
                        nb_int(graph, onnx_int(op, "output_width", 1)),
                        nb_float(graph, onnx_float(op, "spatial_scale", 1)),
                        nb_int(graph, onnx_int(op, "sampling_ratio", 0)), nb_bool(graph, shifts));
}

static nb_value *parameter_or(onnx_operator *op, uint32_t index, nb_value *otherwise) {
    nb_value *input = onnx_optional_scalar(op, index);
    return input ? nb_as_parameter(op->graph, input) : otherwise;
}

static nb_value *lower_suppression(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *boxes = onnx_with_rank(graph, onnx_input(op, 0), 3);
    if (onnx_flag(op, "center_point_box", false)) {
        nb_value **halves = nb_split(graph, boxes, 2, 2).items,
                 *reach = onnx_times(graph, halves[1], 0.5);
        boxes = nb_concatenate(
            graph,
            NB_VALUES(onnx_subtract(graph, halves[0], reach), onnx_add(graph, halves[0], reach)),
            2);
    }
    nb_value *picks =
        NB_EXTENSION(graph, SELECT_BOXES, nb_of_type(graph, NN_I32), boxes, onnx_input(op, 1),
                     parameter_or(op, 2, nb_int(graph, 0)), parameter_or(op, 3, nb_float(graph, 0)),
                     parameter_or(op, 4, nb_omitted(graph, NN_SCALAR_F32)));
    return nb_cast(graph, picks, NN_I64);
}

const onnx_lowering onnx_sampling_lowerings[] = {
    {"AffineGrid", lower_affine_grid, .flags = ONNX_WIDE},
    {"DeformConv", lower_deformed_convolution, .flags = ONNX_WIDE},
    {"GridSample", lower_grid_sample, .flags = ONNX_WIDE},
    {"NonMaxSuppression", lower_suppression},
    {"Resize", lower_resize},
    {"RoiAlign", lower_align_regions, .flags = ONNX_WIDE},
    {ONNX_MICROSOFT("GridSample"), lower_grid_sample, .flags = ONNX_WIDE},
    {"Upsample", lower_upsample},
    {0},
};
