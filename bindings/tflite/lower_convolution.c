/* Convolutions, matrix products, pooling and resizing. */
#include "bindings/tflite/import.h"

/* The options of all windowed operators begin alike. */
enum { PADDING, STRIDE_WIDTH, STRIDE_HEIGHT };
enum { CONV_ACTIVATION = 3, CONV_DILATION_WIDTH, CONV_DILATION_HEIGHT };
enum { DEPTHWISE_ACTIVATION = 4, DEPTHWISE_DILATION_WIDTH, DEPTHWISE_DILATION_HEIGHT };
enum { POOL_WIDTH = 3, POOL_HEIGHT, POOL_ACTIVATION };

static tfl_value *option(const tfl_operator *op, int field, int32_t otherwise) {
    return tfl_int(op->graph, fb_int(op->options, field, otherwise));
}

static tfl_value *padding_code(const tfl_operator *op) {
    bool is_same = fb_byte(op->options, PADDING, 0) == TFL_PADDING_SAME;
    return tfl_int(op->graph,
                   is_same ? ANEURALNETWORKS_PADDING_SAME : ANEURALNETWORKS_PADDING_VALID);
}

/* Files may leave the bias out, or give it leading dimensions of 1. */
static tfl_value *fit_bias(tfl_graph *graph, tfl_value *bias, const tfl_value *input,
                           const tfl_value *filter, int32_t axis) {
    if (bias)
        return tfl_reshape(graph, bias, (nn_shape){1, {(uint32_t)tfl_size(graph, filter, axis)}});
    tfl_value *none = tfl_omitted(graph);
    none->tensor.type = tfl_is_quantized(input) ? NN_I32 : input->tensor.type;
    return none;
}

/* A filter shallower than the input makes it a grouped convolution. */
static tfl_value *lower_convolution(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *input = tfl_input(op, 0), *filter = tfl_input(op, 1);
    int32_t activation = fb_byte(op->options, CONV_ACTIVATION, 0);
    tfl_value *output =
        TFL_EMIT(graph, CONV_2D, tfl_output_type(op, 0), input, filter,
                 fit_bias(graph, tfl_optional_input(op, 2), input, filter, 0), padding_code(op),
                 option(op, STRIDE_WIDTH, 0), option(op, STRIDE_HEIGHT, 0),
                 tfl_fuse_code(graph, activation), tfl_bool(graph, false),
                 option(op, CONV_DILATION_WIDTH, 1), option(op, CONV_DILATION_HEIGHT, 1));
    return tfl_after_fusing(graph, output, activation);
}

static tfl_value *lower_depthwise(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *input = tfl_input(op, 0), *filter = tfl_input(op, 1);
    int32_t channels = tfl_size(graph, filter, 3), depth = tfl_size(graph, input, 3);
    int32_t activation = fb_byte(op->options, DEPTHWISE_ACTIVATION, 0);
    /* The multiplier in the options is not reliable. */
    tfl_value *output =
        TFL_EMIT(graph, DEPTHWISE_CONV_2D, tfl_output_type(op, 0), input, filter,
                 fit_bias(graph, tfl_optional_input(op, 2), input, filter, 3), padding_code(op),
                 option(op, STRIDE_WIDTH, 0), option(op, STRIDE_HEIGHT, 0),
                 tfl_int(graph, depth ? channels / depth : 1), tfl_fuse_code(graph, activation),
                 tfl_bool(graph, false), option(op, DEPTHWISE_DILATION_WIDTH, 1),
                 option(op, DEPTHWISE_DILATION_HEIGHT, 1));
    return tfl_after_fusing(graph, output, activation);
}

/* A stored output shape with the batch that the input really has. */
static tfl_value *with_batch_of(tfl_graph *graph, const int32_t *shape, const tfl_value *input) {
    return TFL_INTS(graph, tfl_size(graph, input, 0), shape[1], shape[2], shape[3]);
}

static tfl_value *lower_transposed(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *shape = tfl_input(op, 0), *filter = tfl_input(op, 1), *input = tfl_input(op, 2);
    if (shape->tensor.data && !input->dynamic)
        shape = with_batch_of(graph, tfl_read_ints(graph, shape, 4, "output shape"), input);
    int32_t activation = fb_byte(op->options, CONV_ACTIVATION, 0);
    tfl_value *output =
        TFL_EMIT(graph, TRANSPOSE_CONV_2D, tfl_output_type(op, 0), input, filter,
                 fit_bias(graph, tfl_optional_input(op, 3), input, filter, 0), shape,
                 padding_code(op), option(op, STRIDE_WIDTH, 0), option(op, STRIDE_HEIGHT, 0),
                 tfl_fuse_code(graph, activation), tfl_bool(graph, false));
    return tfl_after_fusing(graph, output, activation);
}

/* MediaPipe's. Its options are three integers: NNAPI's padding code and the two strides. */
static tfl_value *lower_transposed_with_bias(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *input = tfl_input(op, 0), *filter = tfl_input(op, 1), *type = tfl_output_type(op, 0);
    fb_bytes options = tfl_custom_options(op);
    tfl_value *settings[3];
    for (size_t i = 0; i < NN_COUNT(settings); i++)
        settings[i] = tfl_int(graph, (int32_t)fb_signed_at(&options, 4 * i, 4));
    return TFL_EMIT(graph, TRANSPOSE_CONV_2D, type, input, filter,
                    fit_bias(graph, tfl_optional_input(op, 2), input, filter, 0),
                    with_batch_of(graph, (const int32_t *)type->tensor.shape.dims, input),
                    settings[PADDING], settings[STRIDE_WIDTH], settings[STRIDE_HEIGHT],
                    tfl_fuse_code(graph, TFL_FUSED_NONE), tfl_bool(graph, false));
}

/* A 2-D convolution whose channels are the input's at each of the filter's depths. */
static tfl_value *lower_convolution_3d(tfl_operator *op) {
    enum { STRIDE_D = 1, STRIDE_W, STRIDE_H, ACTIVATION, DILATION_D, DILATION_W, DILATION_H };
    tfl_graph *graph = op->graph;
    tfl_value *input = tfl_input(op, 0), *filter = tfl_input(op, 1);
    nn_shape in = tfl_shape(graph, input), kernel = tfl_shape(graph, filter);
    int64_t stride = fb_int(op->options, STRIDE_D, 0),
            dilation = fb_int(op->options, DILATION_D, 1);
    if (in.rank != 5 || kernel.rank != 5 || stride < 1 || dilation < 1 || !kernel.dims[0])
        tfl_refuse(graph->session, "it needs tensors of rank 5, and positive steps");
    int64_t span = (kernel.dims[0] - 1) * dilation + 1, depth = in.dims[1];
    bool is_same = fb_byte(op->options, PADDING, 0) == TFL_PADDING_SAME;
    int64_t planes = is_same ? (depth + stride - 1) / stride : (depth - span + stride) / stride;
    if (planes < 1) tfl_refuse(graph->session, "its filter is deeper than its input");
    int32_t padding = tfl_narrow(graph, (planes - 1) * stride + span - depth);
    if (padding > 0) input = tfl_pad(graph, input, 1, padding / 2, padding - padding / 2);

    tfl_values taps = tfl_new_values(graph, kernel.dims[0]);
    for (uint32_t tap = 0; tap < taps.count; tap++) {
        tfl_value *picks = tfl_count_up(graph, (uint32_t)planes);
        for (int32_t i = 0; i < planes; i++)
            ((int32_t *)picks->tensor.data)[i] = tfl_narrow(graph, i * stride + tap * dilation);
        taps.items[tap] = TFL_EMIT(graph, GATHER, input, input, tfl_int(graph, 1), picks);
    }
    tfl_value *stacked = tfl_concatenate(graph, input, taps, 4);
    uint32_t channels = (uint32_t)tfl_size(graph, stacked, 4),
             images = in.dims[0] * (uint32_t)planes;
    stacked =
        tfl_reshape(graph, stacked, (nn_shape){4, {images, in.dims[2], in.dims[3], channels}});
    filter = TFL_EMIT(graph, TRANSPOSE, filter, filter, TFL_INTS(graph, 4, 1, 2, 0, 3));
    filter = tfl_reshape(graph, filter,
                         (nn_shape){4, {kernel.dims[4], kernel.dims[1], kernel.dims[2], channels}});

    int32_t activation = fb_byte(op->options, ACTIVATION, 0);
    tfl_value *output =
        TFL_EMIT(graph, CONV_2D, tfl_output_type(op, 0), stacked, filter,
                 fit_bias(graph, tfl_optional_input(op, 2), input, filter, 0), padding_code(op),
                 option(op, STRIDE_W, 0), option(op, STRIDE_H, 0), tfl_fuse_code(graph, activation),
                 tfl_bool(graph, false), option(op, DILATION_W, 1), option(op, DILATION_H, 1));
    nn_shape shape = tfl_with_axis(graph, tfl_shape(graph, output), 0, in.dims[0]);
    shape.dims[1] = (uint32_t)planes;
    return tfl_after_fusing(graph, tfl_reshape(graph, output, shape), activation);
}

tfl_value *tfl_dense(tfl_graph *graph, tfl_value *like, tfl_value *input, tfl_value *weights,
                     tfl_value *bias, int32_t activation) {
    uint32_t rank = input->tensor.shape.rank;
    if (rank < 2 || rank > 4)
        input = TFL_EMIT(graph, RESHAPE, input, input,
                         TFL_INTS(graph, -1, tfl_size(graph, weights, 1)));
    bias = fit_bias(graph, bias, input, weights, 0);
    tfl_value *output = TFL_EMIT(graph, FULLY_CONNECTED, like, input, weights, bias,
                                 tfl_fuse_code(graph, activation));
    return tfl_after_fusing(graph, output, activation);
}

tfl_value *tfl_with_rows_of(tfl_graph *graph, tfl_value *matrix, tfl_value *input,
                            int32_t columns) {
    uint32_t last = tfl_rank(graph, input) - 1;
    tfl_value *shape = TFL_INTS(graph, columns);
    if (last) {
        tfl_value *rows = tfl_slice(graph, tfl_shape_of(graph, input), 0, 0, (int32_t)last);
        shape = tfl_concatenate(graph, shape, TFL_VALUES(rows, shape), 0);
    }
    return last == 1 && input->tensor.shape.dims[0] == matrix->tensor.shape.dims[0]
               ? matrix
               : TFL_EMIT(graph, RESHAPE, matrix, matrix, shape);
}

static tfl_value *lower_fully_connected(tfl_operator *op) {
    enum { ACTIVATION, WEIGHTS_FORMAT, KEEP_RANK };
    tfl_graph *graph = op->graph;
    tfl_value *input = tfl_input(op, 0), *weights = tfl_input(op, 1);
    if (fb_byte(op->options, WEIGHTS_FORMAT, 0))
        tfl_refuse(graph->session, "shuffled weights are not supported");
    tfl_value *output = tfl_dense(graph, tfl_output_type(op, 0), input, weights,
                                  tfl_optional_input(op, 2), fb_byte(op->options, ACTIVATION, 0));
    if (!fb_flag(op->options, KEEP_RANK)) return output;
    return tfl_with_rows_of(graph, output, input, tfl_size(graph, weights, 0));
}

static tfl_value *lower_batch_matmul(tfl_operator *op) {
    enum { ADJOINT_LEFT, ADJOINT_RIGHT };
    tfl_graph *graph = op->graph;
    return TFL_EMIT(graph, BATCH_MATMUL, tfl_output_type(op, 0), tfl_input(op, 0), tfl_input(op, 1),
                    tfl_bool(graph, fb_flag(op->options, ADJOINT_LEFT)),
                    tfl_bool(graph, fb_flag(op->options, ADJOINT_RIGHT)));
}

static tfl_value *lower_pool(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *input = tfl_input(op, 0);
    int32_t activation = fb_byte(op->options, POOL_ACTIVATION, 0);
    tfl_value *output =
        tfl_emit(graph, op->code, input,
                 TFL_VALUES(input, padding_code(op), option(op, STRIDE_WIDTH, 0),
                            option(op, STRIDE_HEIGHT, 0), option(op, POOL_WIDTH, 0),
                            option(op, POOL_HEIGHT, 0), tfl_fuse_code(graph, activation)));
    return tfl_after_fusing(graph, output, activation);
}

static tfl_value *lower_resize(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *input = tfl_input(op, 0);
    const int32_t *size = tfl_read_ints(graph, tfl_input(op, 1), 2, "size");
    int align_corners = op->code == ANEURALNETWORKS_RESIZE_BILINEAR ? 2 : 0;
    int half_pixel_centers = align_corners + 1;
    return tfl_emit(graph, op->code, input,
                    TFL_VALUES(input, tfl_int(graph, size[1]), tfl_int(graph, size[0]),
                               tfl_bool(graph, false),
                               tfl_bool(graph, fb_flag(op->options, align_corners)),
                               tfl_bool(graph, fb_flag(op->options, half_pixel_centers))));
}

const tfl_lowering tfl_convolution_lowerings[] = {
    {TFL_CONV_2D, lower_convolution, .flags = TFL_MAY_BE_HYBRID},
    {TFL_DEPTHWISE_CONV_2D, lower_depthwise},
    {TFL_TRANSPOSE_CONV, lower_transposed},
    {TFL_CUSTOM, lower_transposed_with_bias, .custom_name = "Convolution2DTransposeBias"},
    {TFL_CONV_3D, lower_convolution_3d},
    {TFL_FULLY_CONNECTED, lower_fully_connected, .flags = TFL_MAY_BE_HYBRID},
    {TFL_BATCH_MATMUL, lower_batch_matmul},
    TFL_SAME(AVERAGE_POOL_2D, lower_pool),
    TFL_SAME(MAX_POOL_2D, lower_pool),
    TFL_SAME(L2_POOL_2D, lower_pool),
    TFL_SAME(RESIZE_BILINEAR, lower_resize),
    TFL_SAME(RESIZE_NEAREST_NEIGHBOR, lower_resize),
    {0},
};
