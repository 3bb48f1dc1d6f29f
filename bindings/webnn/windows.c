/* Convolutions, pools and resampling: the operations on images. */
#include <inttypes.h>
#include <string.h>

#include "bindings/webnn/method.h"
#include "runtime/builder/convolution.h"
#include "runtime/builder/pooling.h"
#include "runtime/builder/resize.h"

enum { SPATIAL_AXES = 2, IMAGE_RANK = 4 };

static int64_t entry(const nb_value *list, int axis) {
    return ((const int32_t *)list->tensor.data)[axis];
}

/* NULL if it is not given. */
static nb_value *positive_pair(const webnn_call *call, const char *name) {
    if (!webnn_argument(call, name)) return NULL;
    return nb_int_list(call->graph, SPATIAL_AXES, webnn_integers(call, name, SPATIAL_AXES, 1));
}

static nb_window read_window(const webnn_call *call, const char *layout) {
    nb_graph *graph = call->graph;
    const int32_t *padding = webnn_integers_or_least(call, "padding", 2 * SPATIAL_AXES, 0);
    const int32_t *strides = webnn_integers_or_least(call, "strides", SPATIAL_AXES, 1);
    const int32_t *dilations = webnn_integers_or_least(call, "dilations", SPATIAL_AXES, 1);
    return (nb_window){.channels_first = WEBNN_CHOICE(call, layout, "nchw", "nhwc") == 0,
                       .strides = nb_int_list(graph, SPATIAL_AXES, strides),
                       .dilations = nb_int_list(graph, SPATIAL_AXES, dilations),
                       .padding_before = NB_INTS(graph, padding[0], padding[2]),
                       .padding_after = NB_INTS(graph, padding[1], padding[3])};
}

static int64_t input_size(const webnn_call *call, const nb_window *window, int axis) {
    return webnn_operand(call, "input")->tensor.shape.dims[1 + window->channels_first + axis];
}

/* How far a window reaches, less the padding. */
static int64_t unpadded_reach(const nb_window *window, int axis, int64_t size) {
    return (size - 1) * entry(window->dilations, axis) + 1 - entry(window->padding_before, axis) -
           entry(window->padding_after, axis);
}

static int32_t position(const char *layout, char letter) {
    return (int32_t)(strchr(layout, letter) - layout);
}

static nb_convolution read_convolution(const webnn_call *call, const char *filter_layout) {
    return (nb_convolution){.window = read_window(call, "inputLayout"),
                            .output_axis = position(filter_layout, 'o'),
                            .input_axis = position(filter_layout, 'i'),
                            .groups =
                                webnn_argument(call, "groups") ? webnn_integer(call, "groups") : 1,
                            .bias = webnn_operand(call, "bias")};
}

static const char *read_filter_layout(const webnn_call *call, const char *const *layouts) {
    return layouts[webnn_find_word(call, webnn_argument(call, "filterLayout"), layouts)];
}

static nb_value *convolve(webnn_call *call) {
    static const char *const layouts[] = {"oihw", "hwio", "ohwi", "ihwo", NULL};
    return nb_convolve(call->graph, webnn_operand(call, "input"), webnn_operand(call, "filter"),
                       read_convolution(call, read_filter_layout(call, layouts)));
}

/* Either option may lengthen an axis only by less than its stride. */
static nb_value *read_output_padding(const webnn_call *call, const nb_window *window,
                                     const uint32_t *filter_sizes) {
    int32_t *padding = webnn_integers_or_least(call, "outputPadding", SPATIAL_AXES, 0);
    const nb_value *sizes = positive_pair(call, "outputSizes");
    for (int axis = 0; axis < SPATIAL_AXES; axis++) {
        int64_t stride = entry(window->strides, axis);
        int64_t least = (input_size(call, window, axis) - 1) * stride +
                        unpadded_reach(window, axis, filter_sizes[axis]);
        int64_t extra = sizes ? entry(sizes, axis) - least : padding[axis];
        if (sizes && (extra < 0 || extra >= stride))
            WEBNN_REFUSE(call, "outputSizes[%d] must be from %" PRId64 " to %" PRId64, axis, least,
                         least + stride - 1);
        if (extra >= stride)
            WEBNN_REFUSE(call, "outputPadding[%d] must be less than the stride", axis);
        padding[axis] = (int32_t)extra;
    }
    return nb_int_list(call->graph, SPATIAL_AXES, padding);
}

/* The specification forgets to ask that the groups divide the input's channels. */
static nb_value *with_uneven_groups(webnn_call *call, nb_convolution options) {
    nb_graph *graph = call->graph;
    int32_t groups = options.groups;
    options.groups = 1, options.bias = NULL;
    nn_tensor result = nb_convolve_transposed(graph, webnn_operand(call, "input"),
                                              webnn_operand(call, "filter"), options)
                           ->tensor;
    uint32_t *channels = &result.shape.dims[options.window.channels_first ? 1 : IMAGE_RANK - 1];
    *channels = (uint32_t)nb_narrow(graph, (int64_t)*channels * groups);
    webnn_operand_shaped(call, "bias", (nn_shape){1, {*channels}});
    call->lacks_meaning = "the groups of a convTranspose2d do not divide its input's channels";
    return nb_input(graph, &result);
}

static nb_value *convolve_transposed(webnn_call *call) {
    static const char *const layouts[] = {"iohw", "hwoi", "ohwi", NULL};
    const char *layout = read_filter_layout(call, layouts);
    nb_value *filter = webnn_operand(call, "filter");
    nb_convolution options = read_convolution(call, layout);
    options.output_padding = read_output_padding(call, &options.window,
                                                 filter->tensor.shape.dims + position(layout, 'h'));
    if (filter->tensor.shape.dims[options.input_axis] % (uint32_t)options.groups)
        return with_uneven_groups(call, options);
    return nb_convolve_transposed(call->graph, webnn_operand(call, "input"), filter, options);
}

/* The table would let each axis round its own way. */
static void check_one_rounding(const webnn_call *call, const nb_pooling *pool) {
    int64_t overhang[SPATIAL_AXES];
    for (int axis = 0; axis < SPATIAL_AXES; axis++) {
        int64_t size = input_size(call, &pool->window, axis);
        overhang[axis] =
            (entry(pool->output_sizes, axis) - 1) * entry(pool->window.strides, axis) +
            unpadded_reach(&pool->window, axis, pool->sizes ? entry(pool->sizes, axis) : size) -
            size;
    }
    if ((overhang[0] < 0 && overhang[1] > 0) || (overhang[0] > 0 && overhang[1] < 0))
        WEBNN_REFUSE(call, "outputSizes must round both axes down, or both up");
}

static nb_value *pool(webnn_call *call) {
    bool rounds_up = WEBNN_CHOICE(call, "outputShapeRounding", "floor", "ceil");
    nb_pooling options = {.window = read_window(call, "layout"),
                          .sizes = positive_pair(call, "windowDimensions"),
                          .rounding = rounds_up ? NNAPID_ROUND_UP : NNAPID_ROUND_DOWN,
                          .output_sizes = positive_pair(call, "outputSizes")};
    nb_graph *graph = call->graph;
    nb_value *input = webnn_operand(call, "input");
    nb_value *result = call->code == NNAPID_MAX_POOL ? nb_max_pool(graph, input, options)
                       : call->code == NNAPID_NORM_POOL
                           ? nb_norm_pool(graph, input, options, 2)
                           : nb_average_pool(graph, input, options, false);
    if (options.output_sizes) check_one_rounding(call, &options);
    return result;
}

static nb_value *read_scales(const webnn_call *call) {
    nb_graph *graph = call->graph;
    json_object *list =
        webnn_argument(call, "scales") ? webnn_list_of(call, "scales", SPATIAL_AXES) : NULL;
    nb_value *scales =
        nb_new_constant(graph, nb_of_type(graph, NN_F32), (nn_shape){1, {SPATIAL_AXES}});
    for (size_t i = 0; i < SPATIAL_AXES; i++) {
        float scale = list ? (float)json_object_get_double(json_object_array_get_idx(list, i)) : 1;
        if (!(scale > 0)) WEBNN_REFUSE(call, "scales must be positive, not %g", scale);
        ((float *)scales->tensor.data)[i] = scale;
    }
    return scales;
}

static nb_value *resample(webnn_call *call) {
    nb_value *input = webnn_operand(call, "input");
    nb_value *scales = read_scales(call), *sizes = positive_pair(call, "sizes");
    if (webnn_argument(call, "axes")) webnn_list_of(call, "axes", SPATIAL_AXES);
    bool is_linear = WEBNN_CHOICE(call, "mode", "nearest-neighbor", "linear");
    nb_resizing options = {.axes = webnn_axes(call, input, IMAGE_RANK - SPATIAL_AXES),
                           .sizes = sizes,
                           .scales = sizes ? NULL : scales,
                           .rounds_scales = true,
                           .interpolation =
                               is_linear ? NNAPID_INTERPOLATE_LINEAR : NNAPID_NEAREST_HALF_DOWN,
                           .coordinates = NNAPID_COORDINATES_HALF_PIXEL};
    return nb_resize(call->graph, input, options);
}

static const webnn_rule CONVOLUTION[] = {{"input", WEBNN_RANK(IMAGE_RANK)},
                                         {"filter", WEBNN_RANK(IMAGE_RANK)},
                                         {"bias", WEBNN_RANK(1), .is_option = true},
                                         {"output", WEBNN_RANK(IMAGE_RANK)},
                                         {0}};
static const webnn_rule IMAGE[] = {
    {"input", WEBNN_RANK(IMAGE_RANK)}, {"output", WEBNN_RANK(IMAGE_RANK)}, {0}};

const webnn_method webnn_window_methods[] = {
    {"conv2d", CONVOLUTION, WEBNN_FLOATS, convolve},
    {"convTranspose2d", CONVOLUTION, WEBNN_FLOATS, convolve_transposed},
    {"averagePool2d", IMAGE, WEBNN_FLOATS, pool, NNAPID_AVERAGE_POOL},
    {"l2Pool2d", IMAGE, WEBNN_FLOATS, pool, NNAPID_NORM_POOL},
    {"maxPool2d", IMAGE, WEBNN_ANY, pool, NNAPID_MAX_POOL},
    {"resample2d", IMAGE, WEBNN_FLOATS | WEBNN_BYTES, resample},
    {0},
};
