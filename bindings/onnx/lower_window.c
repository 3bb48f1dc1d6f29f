/* Convolutions and pools, over any number of spatial axes. */
#include "bindings/onnx/lowerings.h"
#include "runtime/builder/convolution.h"
#include "runtime/builder/pooling.h"

/* Some exporters write an empty list for a default. */
static nb_value *stated_list(onnx_operator *op, const char *name) {
    nb_value *list = onnx_ints(op, name);
    return list && !nb_is_empty(list) ? list : NULL;
}

typedef enum padding_word { NOT_SET, LEFT_EMPTY, VALID, SAME_UPPER, SAME_LOWER } padding_word;

static padding_word read_padding_word(onnx_operator *op) {
    return (padding_word)ONNX_CHOICE(op, "auto_pad", "NOTSET", "", "VALID", "SAME_UPPER",
                                     "SAME_LOWER");
}

static nb_window read_window(onnx_operator *op) {
    nb_window window = {true, stated_list(op, "strides"), stated_list(op, "dilations")};
    nb_value *amounts = stated_list(op, "pads");
    padding_word word = read_padding_word(op);
    if (word == SAME_UPPER) window.padding = NNAPID_PADDING_SAME_UPPER;
    if (word == SAME_LOWER) window.padding = NNAPID_PADDING_SAME_LOWER;
    if (amounts && word < VALID) {
        nb_values ends = nb_split(op->graph, amounts, 0, 2);
        window.padding_before = ends.items[0];
        window.padding_after = ends.items[1];
    }
    return window;
}

static nb_convolution read_convolution(onnx_operator *op, nb_value *bias) {
    onnx_find_attribute(op, "kernel_shape"); /* The filter has it too. */
    int32_t groups = onnx_find_attribute(op, "group") ? onnx_count(op, "group") : 1;
    return (nb_convolution){read_window(op), .output_axis = 0, .input_axis = 1, groups, bias};
}

nb_value *onnx_convolve(onnx_operator *op, nb_value *x, nb_value *filter, nb_value *bias) {
    x = onnx_with_rank(op->graph, x, nb_rank(op->graph, filter));
    return nb_convolve(op->graph, x, filter, read_convolution(op, bias));
}

static nb_value *lower_convolution(onnx_operator *op) {
    return onnx_convolve(op, onnx_input(op, 0), onnx_input(op, 1), onnx_optional_input(op, 2));
}

static nb_value *lower_fused_convolution(onnx_operator *op) {
    nb_value *sum = onnx_add(op->graph, lower_convolution(op), onnx_optional_input(op, 3));
    return onnx_fused_activation(op, sum, onnx_floats(op, "activation_params"));
}

static nb_value *lower_integer_convolution(onnx_operator *op) {
    return nb_convolve_integers(op->graph, onnx_input(op, 0), onnx_input(op, 1),
                                onnx_optional_input(op, 2), onnx_optional_input(op, 3),
                                read_convolution(op, NULL));
}

static nb_value *lower_transposed_convolution(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *filter = onnx_input(op, 1);
    uint32_t rank = nb_rank(graph, filter);
    nb_convolution options = read_convolution(op, onnx_optional_input(op, 2));
    options.output_axis = 1;
    options.input_axis = 0;
    options.output_padding = stated_list(op, "output_padding");
    options.output_sizes = stated_list(op, "output_shape");
    if (options.output_sizes && nb_size(graph, options.output_sizes, 0) == (int32_t)rank)
        options.output_sizes = nb_slice(graph, options.output_sizes, 0, 2, -1);
    if (options.output_sizes && options.window.padding == NNAPID_PADDING_EXPLICIT)
        options.window.padding = NNAPID_PADDING_SAME_LOWER;
    return nb_convolve_transposed(graph, onnx_with_rank(graph, onnx_input(op, 0), rank), filter,
                                  options);
}

static nb_value *lower_causal_convolution(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_with_rank(graph, onnx_input(op, 0), 3), *filter = onnx_input(op, 1);
    nb_value *past = onnx_optional_input(op, 3),
             *dilation = NB_INTS(graph, onnx_int(op, "dilation", 1));
    nb_value *reach =
        onnx_multiply(graph, onnx_plus(graph, nb_size_of(graph, filter, 2), -1), dilation);
    if (!past) past = onnx_full(graph, x, NB_JOIN(graph, nb_sizes_of(graph, x, 0, 2), reach), 0);
    nb_value *all = nb_concatenate(graph, NB_VALUES(past, x), 2), *y = x;
    onnx_set_output(op, 1, nb_slice_at(graph, all, 2, nb_size_of(graph, x, 2), reach));
    nb_convolution options = {
        {true, .dilations = dilation}, .input_axis = 1, .bias = onnx_optional_input(op, 2)};
    if (!nb_is_empty(x)) y = nb_convolve(graph, all, filter, options);
    if (!ONNX_CHOICE(op, "activation", "none", "silu", "swish")) return y;
    return onnx_multiply(graph, y, NB_EMIT(graph, LOGISTIC, y, y));
}

/* Adding up overlapping blocks is a transposed convolution whose filters each place one element. */
static nb_value *lower_columns_to_image(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_with_rank(graph, onnx_input(op, 0), 3);
    nb_value *image = onnx_list(op, 1, "image_shape"), *block = onnx_list(op, 2, "block_shape");
    nb_window window = read_window(op);
    nb_value *reach = onnx_plus(graph, block, -1), *one = NB_INTS(graph, 1),
             *rest = NB_INTS(graph, -1);
    if (window.dilations) reach = onnx_multiply(graph, reach, window.dilations);
    nb_value *room =
        onnx_add(graph, onnx_add(graph, image, window.padding_before), window.padding_after);
    room = onnx_plus(graph, onnx_subtract(graph, room, reach), -1);
    nb_value *strides = window.strides ? window.strides : one;
    nb_value *places = onnx_plus(graph, onnx_divide(graph, room, strides), 1);
    nb_value *area =
        nb_reduce(graph, ANEURALNETWORKS_REDUCE_PROD, block, block, NB_INTS(graph, 0), true);
    nb_value *identity = NB_COMPARE(graph, EQUAL, onnx_positions(graph, area, 0, 2),
                                    onnx_positions(graph, area, 1, 2));
    nb_value *filter =
        ONNX_RESHAPE(graph, nb_cast(graph, identity, x->tensor.type), area, one, block);
    nb_convolution options = {window, .output_axis = 1, .groups = 1,
                              .output_padding =
                                  NB_EXTENSION(graph, FLOOR_MOD, room, room, strides)};
    nb_value *planes =
        nb_convolve_transposed(graph, ONNX_RESHAPE(graph, x, rest, area, places), filter, options);
    return ONNX_RESHAPE(graph, planes, nb_size_of(graph, x, 0), rest, image);
}

static nb_pooling read_pooling(onnx_operator *op) {
    nb_pooling options = {read_window(op), onnx_ints(op, "kernel_shape")};
    if (!options.sizes) ONNX_REFUSE(op, "it lacks its kernel_shape");
    if (onnx_flag(op, "ceil_mode", false) && read_padding_word(op) < VALID)
        options.rounding = NNAPID_ROUND_UP_INSIDE;
    return options;
}

static nb_value *lower_max_pool(onnx_operator *op) {
    bool reverses_axes = onnx_flag(op, "storage_order", false);
    if (!onnx_wants_output(op, 1))
        return nb_max_pool(op->graph, onnx_input(op, 0), read_pooling(op));
    return onnx_set_outputs(op, nb_max_pool_with_indexes(op->graph, onnx_input(op, 0),
                                                         read_pooling(op), reverses_axes));
}

static nb_value *lower_max_pool_with_channels_last(onnx_operator *op) {
    nb_pooling options = read_pooling(op);
    options.window.channels_first = false;
    return nb_max_pool(op->graph, onnx_input(op, 0), options);
}

static bool exceeds_one(nb_graph *graph, nb_value *list) {
    return list && nb_read_int(graph,
                               nb_reduce(graph, ANEURALNETWORKS_REDUCE_MAX, list, list,
                                         NB_INTS(graph, 0), false),
                               "sizes") > 1;
}

nb_value *onnx_average_pool(onnx_operator *op, nb_value *x, bool channels_first) {
    nb_pooling options = read_pooling(op);
    options.window.channels_first = channels_first;
    bool counts_padding = onnx_flag(op, "count_include_pad", false);
    /* The standard's own code counts what a last window overhangs, and ONNX Runtime does not. Plain
     * windows come from PyTorch, which does not either; nothing tells what dilated ones mean. */
    if (counts_padding && options.rounding != NNAPID_ROUND_DOWN &&
        exceeds_one(op->graph, options.window.dilations) &&
        exceeds_one(op->graph, options.window.strides))
        ONNX_REFUSE(op,
                    "runtimes disagree on dilated windows with ceil_mode and count_include_pad");
    return nb_average_pool(op->graph, x, options, counts_padding);
}

static nb_value *lower_average_pool(onnx_operator *op) {
    return onnx_average_pool(op, onnx_input(op, 0), true);
}

static nb_value *lower_norm_pool(onnx_operator *op) {
    return nb_norm_pool(op->graph, onnx_input(op, 0), read_pooling(op),
                        (float)onnx_int(op, "p", 2));
}

static nb_value *lower_global_pool(onnx_operator *op) {
    nb_value *x = onnx_input(op, 0);
    nb_pooling whole = {.window.channels_first = true};
    if (op->code == NNAPID_MAX_POOL) return nb_max_pool(op->graph, x, whole);
    if (op->code == NNAPID_AVERAGE_POOL) return nb_average_pool(op->graph, x, whole, false);
    return nb_norm_pool(op->graph, x, whole, (float)onnx_int(op, "p", 2));
}

static nb_value *lower_unpool(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0), *shape = onnx_optional_list(op, 2, "output_shape");
    nb_pooling pool = read_pooling(op);
    if (!shape) {
        nb_value *sizes = onnx_plus(graph, nb_sizes_of(graph, x, 2, nb_rank(graph, x)), -1);
        if (pool.window.strides) sizes = onnx_multiply(graph, sizes, pool.window.strides);
        sizes = onnx_add(graph, sizes, pool.sizes);
        if (pool.window.padding_before)
            sizes = onnx_subtract(
                graph, sizes,
                onnx_add(graph, pool.window.padding_before, pool.window.padding_after));
        shape = NB_JOIN(graph, nb_sizes_of(graph, x, 0, 2), sizes);
    }
    nb_value *zeros = onnx_flatten(graph, onnx_full(graph, x, shape, 0));
    nb_value *placed = NB_EXTENSION(graph, SCATTER_ELEMENTS, x, zeros, nb_int(graph, 0),
                                    onnx_flatten(graph, onnx_input(op, 1)), onnx_flatten(graph, x),
                                    nb_int(graph, NNAPID_SCATTER_REPLACE));
    return nb_reshape_to(graph, placed, shape);
}

const onnx_lowering onnx_window_lowerings[] = {
    {"AveragePool", lower_average_pool},
    {"CausalConvWithState", lower_causal_convolution, .flags = ONNX_WIDE},
    {"Col2Im", lower_columns_to_image},
    {"Conv", lower_convolution},
    {"ConvInteger", lower_integer_convolution},
    {"ConvTranspose", lower_transposed_convolution},
    {"GlobalAveragePool", lower_global_pool, NNAPID_AVERAGE_POOL},
    {"GlobalLpPool", lower_global_pool, NNAPID_NORM_POOL},
    {"GlobalMaxPool", lower_global_pool, NNAPID_MAX_POOL},
    {"LpPool", lower_norm_pool},
    {"MaxPool", lower_max_pool},
    {"MaxUnpool", lower_unpool},
    {ONNX_MICROSOFT("FusedConv"), lower_fused_convolution, .flags = ONNX_WIDE},
    {ONNX_MICROSOFT("NhwcMaxPool"), lower_max_pool_with_channels_last},
    {0},
};
