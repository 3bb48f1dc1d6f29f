/* Convolutions, matrix products, pooling and resizing. */
#include "bindings/tflite/import.h"
#include "bindings/tflite/layers.h"
#include "runtime/builder/convolution.h"

/* The options of all windowed operators begin alike. */
enum { PADDING, STRIDE_WIDTH, STRIDE_HEIGHT };
enum { CONV_ACTIVATION = 3, CONV_DILATION_WIDTH, CONV_DILATION_HEIGHT };
enum { DEPTHWISE_ACTIVATION = 4, DEPTHWISE_DILATION_WIDTH, DEPTHWISE_DILATION_HEIGHT };
enum { POOL_WIDTH = 3, POOL_HEIGHT, POOL_ACTIVATION };

static nb_value *option(const tfl_operator *op, int field, int32_t otherwise) {
    return nb_int(op->graph, fb_int(op->options, field, otherwise));
}

static nb_value *padding_code(const tfl_operator *op) {
    bool is_same = fb_byte(op->options, PADDING, 0) == TFL_PADDING_SAME;
    return nb_int(op->graph,
                  is_same ? ANEURALNETWORKS_PADDING_SAME : ANEURALNETWORKS_PADDING_VALID);
}

/* A hybrid operator asks for its rows to be rounded to bytes. That is done as LiteRT's default
 * kernels do it, unless the weights are too few for it to save any time. */
static nb_value *rows_for(const tfl_operator *op, nb_value *input, const nb_value *weights,
                          int32_t depth_axis) {
    const size_t most_exact_weights = 8192;
    const nn_shape *rows = &input->tensor.shape, *shape = &weights->tensor.shape;
    if (!op->is_hybrid || !nb_operand_of(weights, NNAPID_DEQUANTIZE_BLOCKS, 0) ||
        input->tensor.type != NN_F32 || !rows->rank || shape->rank < 2 ||
        nn_element_count(&weights->tensor) <= most_exact_weights)
        return input;
    nb_graph *graph = op->graph;
    uint32_t length = rows->dims[rows->rank - 1],
             depth = (uint32_t)nb_size(graph, weights, depth_axis);
    if (length != depth && length != NN_UNKNOWN_SIZE) return input;
    return NB_EXTENSION(graph, FAKE_QUANTIZE_BLOCKS, input, input, nb_int(graph, 0),
                        nb_bool(graph, false));
}

static bool is_pointwise(const tfl_operator *op, const nb_value *filter) {
    const nn_shape *shape = &filter->tensor.shape;
    return shape->rank == 4 && shape->dims[1] == 1 && shape->dims[2] == 1 &&
           fb_int(op->options, STRIDE_WIDTH, 0) == 1 && fb_int(op->options, STRIDE_HEIGHT, 0) == 1;
}

/* A filter shallower than the input makes it a grouped convolution. */
static nb_value *lower_convolution(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *input = tfl_input(op, 0), *filter = tfl_input(op, 1);
    int32_t activation = fb_byte(op->options, CONV_ACTIVATION, 0);
    if (is_pointwise(op, filter)) input = rows_for(op, input, filter, -1);
    return NB_EMIT(graph, CONV_2D, tfl_output_type(op, 0), input, filter,
                   tfl_fit_bias(graph, tfl_optional_input(op, 2), input, filter), padding_code(op),
                   option(op, STRIDE_WIDTH, 0), option(op, STRIDE_HEIGHT, 0),
                   tfl_fuse_code(graph, activation), nb_bool(graph, false),
                   option(op, CONV_DILATION_WIDTH, 1), option(op, CONV_DILATION_HEIGHT, 1));
}

static nb_value *lower_depthwise(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *input = tfl_input(op, 0), *filter = tfl_input(op, 1);
    int32_t activation = fb_byte(op->options, DEPTHWISE_ACTIVATION, 0);
    /* The multiplier in the options is not reliable. */
    nb_value *multiplier =
        NB_ARITHMETIC(graph, DIV, nb_size_of(graph, filter, 3), nb_size_of(graph, input, 3));
    return NB_EMIT(graph, DEPTHWISE_CONV_2D, tfl_output_type(op, 0), input, filter,
                   tfl_fit_bias(graph, tfl_optional_input(op, 2), input, filter), padding_code(op),
                   option(op, STRIDE_WIDTH, 0), option(op, STRIDE_HEIGHT, 0),
                   nb_as_parameter(graph, multiplier), tfl_fuse_code(graph, activation),
                   nb_bool(graph, false), option(op, DEPTHWISE_DILATION_WIDTH, 1),
                   option(op, DEPTHWISE_DILATION_HEIGHT, 1));
}

static nb_value *lower_transposed(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *shape = tfl_integers(op, 0), *filter = tfl_input(op, 1), *input = tfl_input(op, 2);
    int32_t activation = fb_byte(op->options, CONV_ACTIVATION, 0);
    return NB_EMIT(graph, TRANSPOSE_CONV_2D, tfl_output_type(op, 0), input, filter,
                   tfl_fit_bias(graph, tfl_optional_input(op, 3), input, filter), shape,
                   padding_code(op), option(op, STRIDE_WIDTH, 0), option(op, STRIDE_HEIGHT, 0),
                   tfl_fuse_code(graph, activation), nb_bool(graph, false));
}

/* What a transposed convolution makes of one of its input's sizes. */
static nb_value *spread_size(nb_graph *graph, nb_value *input, nb_value *filter, int32_t axis,
                             int32_t stride, bool is_same) {
    nb_value *step = NB_INTS(graph, stride), *taps = nb_size_of(graph, filter, axis);
    nb_value *size = NB_ARITHMETIC(graph, MUL, nb_size_of(graph, input, axis), step);
    return is_same ? size : NB_ARITHMETIC(graph, ADD, size, NB_ARITHMETIC(graph, SUB, taps, step));
}

/* MediaPipe's. Its options are three integers: NNAPI's padding code and the two strides. */
static nb_value *lower_transposed_with_bias(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *input = tfl_input(op, 0), *filter = tfl_input(op, 1);
    fb_bytes options = tfl_custom_options(op);
    int32_t settings[3];
    for (size_t i = 0; i < NN_COUNT(settings); i++)
        settings[i] = (int32_t)fb_signed_at(&options, 4 * i, 4);
    bool is_same = settings[PADDING] == ANEURALNETWORKS_PADDING_SAME;
    nb_value *shape =
        NB_JOIN(graph, nb_size_of(graph, input, 0),
                spread_size(graph, input, filter, 1, settings[STRIDE_HEIGHT], is_same),
                spread_size(graph, input, filter, 2, settings[STRIDE_WIDTH], is_same),
                nb_size_of(graph, filter, 0));
    return NB_EMIT(graph, TRANSPOSE_CONV_2D, tfl_output_type(op, 0), input, filter,
                   tfl_fit_bias(graph, tfl_optional_input(op, 2), input, filter), shape,
                   nb_int(graph, settings[PADDING]), nb_int(graph, settings[STRIDE_WIDTH]),
                   nb_int(graph, settings[STRIDE_HEIGHT]), tfl_fuse_code(graph, TFL_FUSED_NONE),
                   nb_bool(graph, false));
}

/* op->code says whether it is transposed, in which case its output's shape comes first. */
static nb_value *lower_convolution_3d(tfl_operator *op) {
    enum { STRIDE_D = 1, STRIDE_W, STRIDE_H, ACTIVATION, DILATION_D, DILATION_W, DILATION_H };
    nb_graph *graph = op->graph;
    fb_table options = op->options;
    bool is_transposed = op->code == TFL_CONV_3D_TRANSPOSE;
    bool is_same = fb_byte(options, PADDING, 0) == TFL_PADDING_SAME;
    nb_value *input = tfl_input(op, is_transposed ? 2 : 0), *filter = tfl_input(op, 1);
    nb_value *bias = tfl_optional_input(op, is_transposed ? 3 : 2);
    tfl_require_plain(graph, input);
    nb_convolution layer = {
        .window = {.strides = NB_INTS(graph, fb_int(options, STRIDE_D, 0),
                                      fb_int(options, STRIDE_H, 0), fb_int(options, STRIDE_W, 0)),
                   .dilations =
                       NB_INTS(graph, fb_int(options, DILATION_D, 1),
                               fb_int(options, DILATION_H, 1), fb_int(options, DILATION_W, 1)),
                   .padding = is_same ? NNAPID_PADDING_SAME_UPPER : NNAPID_PADDING_EXPLICIT},
        .output_axis = is_transposed ? -2 : -1,
        .input_axis = is_transposed ? -1 : -2,
        .bias = bias ? tfl_fit_bias(graph, bias, input, filter) : NULL,
        .output_sizes = is_transposed ? nb_slice(graph, tfl_integers(op, 0), 0, 1, 3) : NULL};
    nb_value *output =
        (is_transposed ? nb_convolve_transposed : nb_convolve)(graph, input, filter, layer);
    return tfl_activate(graph, output, tfl_clamping_part(fb_byte(options, ACTIVATION, 0)));
}

static nb_value *lower_fully_connected(tfl_operator *op) {
    enum { ACTIVATION, WEIGHTS_FORMAT, KEEP_RANK };
    nb_graph *graph = op->graph;
    nb_value *input = tfl_input(op, 0), *weights = tfl_input(op, 1);
    if (fb_byte(op->options, WEIGHTS_FORMAT, 0))
        nb_refuse(graph->session, "shuffled weights are not supported");
    nb_value *output =
        tfl_dense(graph, tfl_output_type(op, 0), rows_for(op, input, weights, -1), weights,
                  tfl_optional_input(op, 2), fb_byte(op->options, ACTIVATION, 0));
    if (!fb_flag(op->options, KEEP_RANK)) return output;
    return tfl_with_rows_of(graph, output, input, weights);
}

static nb_value *lower_batch_matmul(tfl_operator *op) {
    enum { ADJOINT_LEFT, ADJOINT_RIGHT };
    nb_graph *graph = op->graph;
    nb_value *a = tfl_input(op, 0), *b = tfl_input(op, 1);
    if (tfl_output_type(op, 0)->tensor.type == NN_I32) {
        /* LiteRT gives the sums of the stored numbers' products, whatever their zero points. */
        a = tfl_stored_numbers(graph, a);
        b = tfl_stored_numbers(graph, b);
    }
    bool flips_a = fb_flag(op->options, ADJOINT_LEFT),
         flips_b = fb_flag(op->options, ADJOINT_RIGHT);
    const nn_shape *shape = &b->tensor.shape;
    if (!flips_a && shape->rank >= 2 && nn_shape_span(shape, 0, shape->rank - 2) == 1)
        a = rows_for(op, a, b, flips_b ? -1 : -2);
    return NB_EMIT(graph, BATCH_MATMUL, tfl_output_type(op, 0), a, b, nb_bool(graph, flips_a),
                   nb_bool(graph, flips_b));
}

static nb_value *lower_pool(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *input = tfl_input(op, 0);
    int32_t activation = fb_byte(op->options, POOL_ACTIVATION, 0);
    return nb_emit(graph, op->code, input,
                   NB_VALUES(input, padding_code(op), option(op, STRIDE_WIDTH, 0),
                             option(op, STRIDE_HEIGHT, 0), option(op, POOL_WIDTH, 0),
                             option(op, POOL_HEIGHT, 0), tfl_fuse_code(graph, activation)));
}

static nb_value *resize(const tfl_operator *op, nb_value *input, nb_value *height,
                        nb_value *width) {
    nb_graph *graph = op->graph;
    int align_corners = op->code == ANEURALNETWORKS_RESIZE_BILINEAR ? 2 : 0;
    int half_pixel_centers = align_corners + 1;
    return nb_emit(graph, op->code, input,
                   NB_VALUES(input, nb_as_parameter(graph, width), nb_as_parameter(graph, height),
                             nb_bool(graph, false),
                             nb_bool(graph, fb_flag(op->options, align_corners)),
                             nb_bool(graph, fb_flag(op->options, half_pixel_centers))));
}

/* For elements that the table cannot resize, such as a map of classes: it resizes their positions.
 */
static nb_value *pick_nearest(const tfl_operator *op, nb_value *value, int32_t axis,
                              nb_value *size) {
    nb_graph *graph = op->graph;
    nb_value *places = nb_cast(graph, nb_count_up(graph, nb_size_of(graph, value, axis)), NN_F32);
    places = nb_reshape(graph, places, (nn_shape){4, {1, NN_UNKNOWN_SIZE, 1, 1}});
    places = nb_reshape(graph, resize(op, places, size, NB_INTS(graph, 1)), nn_open_shape(1));
    return NB_EMIT(graph, GATHER, value, value, nb_int(graph, axis),
                   nb_cast(graph, places, NN_I32));
}

static nb_value *lower_resize(tfl_operator *op) {
    nb_value *input = tfl_input(op, 0),
             **size = nb_split(op->graph, tfl_integers(op, 1), 0, 2).items;
    int32_t type = input->tensor.type;
    if (op->code == ANEURALNETWORKS_RESIZE_BILINEAR || (type != NN_I32 && type != NN_BOOL8))
        return resize(op, input, size[0], size[1]);
    return pick_nearest(op, pick_nearest(op, input, 1, size[0]), 2, size[1]);
}

const tfl_lowering tfl_convolution_lowerings[] = {
    {TFL_CONV_2D, lower_convolution, .flags = TFL_OLD_HYBRID},
    {TFL_DEPTHWISE_CONV_2D, lower_depthwise, .flags = TFL_MAY_BE_HYBRID},
    {TFL_TRANSPOSE_CONV, lower_transposed, .flags = TFL_MAY_BE_HYBRID},
    {TFL_CUSTOM, lower_transposed_with_bias, .custom_name = "Convolution2DTransposeBias"},
    {TFL_CONV_3D, lower_convolution_3d, TFL_CONV_3D},
    {TFL_CONV_3D_TRANSPOSE, lower_convolution_3d, TFL_CONV_3D_TRANSPOSE},
    {TFL_FULLY_CONNECTED, lower_fully_connected, .flags = TFL_OLD_HYBRID},
    {TFL_BATCH_MATMUL, lower_batch_matmul, .flags = TFL_MAY_BE_HYBRID},
    TFL_SAME(AVERAGE_POOL_2D, lower_pool, TFL_COPIES),
    TFL_SAME(MAX_POOL_2D, lower_pool, TFL_COPIES),
    TFL_SAME(L2_POOL_2D, lower_pool),
    TFL_SAME(RESIZE_BILINEAR, lower_resize, TFL_COPIES),
    TFL_SAME(RESIZE_NEAREST_NEIGHBOR, lower_resize, TFL_COPIES),
    {0},
};
