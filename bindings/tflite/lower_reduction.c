/* Operators that work along axes: reductions, normalizations, rankings and running sums. */
#include "bindings/tflite/import.h"

static tfl_value *lower_reduce(tfl_operator *op) {
    enum { KEEP_DIMENSIONS };
    tfl_graph *graph = op->graph;
    tfl_value *input = tfl_input(op, 0), *axes = tfl_input(op, 1);
    size_t count = nn_element_count(&axes->tensor);
    if ((!count && !axes->dynamic) || op->is_scalar[0]) return input;
    if (!axes->dynamic) axes = tfl_reshape(graph, axes, (nn_shape){1, {(uint32_t)count}});
    bool keeps = fb_flag(op->options, KEEP_DIMENSIONS);
    tfl_value *flag =
        op->code == ANEURALNETWORKS_MEAN ? tfl_int(graph, keeps) : tfl_bool(graph, keeps);
    return tfl_emit(graph, op->code, tfl_output_type(op, 0), TFL_VALUES(input, axes, flag));
}

static tfl_value *lower_arg_extreme(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *axis = tfl_int(graph, tfl_read_int(graph, tfl_input(op, 1), "axis"));
    return tfl_emit(graph, op->code, tfl_of_type(graph, NN_I32),
                    TFL_VALUES(tfl_input(op, 0), axis));
}

static tfl_value *reverse(tfl_graph *graph, tfl_value *value, uint32_t axis) {
    return TFL_EMIT(graph, REVERSE, value, value, TFL_INTS(graph, (int32_t)axis));
}

/* Of equal values TensorFlow Lite puts the first one first, and NNAPI the last. */
static tfl_value *lower_top_k(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *input = tfl_input(op, 0);
    tfl_value *k = tfl_int(graph, tfl_read_int(graph, tfl_input(op, 1), "count"));
    uint32_t axis = tfl_rank(graph, input) - 1;
    tfl_value *size = tfl_slice(graph, tfl_shape_of(graph, input), 0, (int32_t)axis, 1);
    tfl_value *last = TFL_ARITHMETIC(graph, SUB, size, TFL_INTS(graph, 1));
    tfl_values best =
        tfl_emit_many(graph, ANEURALNETWORKS_TOPK_V2, TFL_VALUES(reverse(graph, input, axis), k),
                      TFL_VALUES(input, last));
    return tfl_set_outputs(
        op, TFL_VALUES(best.items[0], TFL_ARITHMETIC(graph, SUB, last, best.items[1])));
}

static tfl_value *lower_softmax(tfl_operator *op) {
    enum { BETA };
    return TFL_EMIT(op->graph, SOFTMAX, tfl_output_type(op, 0), tfl_input(op, 0),
                    tfl_float(op->graph, fb_float(op->options, BETA)));
}

static tfl_value *lower_log_softmax(tfl_operator *op) {
    return TFL_EMIT(op->graph, LOG_SOFTMAX, tfl_output_type(op, 0), tfl_input(op, 0),
                    tfl_float(op->graph, 1), tfl_int(op->graph, -1));
}

static tfl_value *lower_l2_normalization(tfl_operator *op) {
    enum { ACTIVATION };
    return tfl_activate(op->graph, tfl_lower_directly(op), fb_byte(op->options, ACTIVATION, 0));
}

static tfl_value *lower_local_response(tfl_operator *op) {
    enum { RADIUS, BIAS, ALPHA, BETA };
    tfl_graph *graph = op->graph;
    return TFL_EMIT(graph, LOCAL_RESPONSE_NORMALIZATION, tfl_output_type(op, 0), tfl_input(op, 0),
                    tfl_int(graph, fb_int(op->options, RADIUS, 0)),
                    tfl_float(graph, fb_float(op->options, BIAS)),
                    tfl_float(graph, fb_float(op->options, ALPHA)),
                    tfl_float(graph, fb_float(op->options, BETA)));
}

/* Moves the elements along an axis, letting in zeros. */
static tfl_value *shift(tfl_graph *graph, tfl_value *value, uint32_t axis, int32_t distance,
                        bool backwards) {
    int32_t size = tfl_size(graph, value, (int32_t)axis);
    if (backwards)
        return tfl_slice(graph, tfl_pad(graph, value, axis, 0, distance), axis, distance, size);
    return tfl_slice(graph, tfl_pad(graph, value, axis, distance, 0), axis, 0, size);
}

/* Each addition doubles the number of elements that a sum covers. */
static tfl_value *lower_running_sum(tfl_operator *op) {
    enum { EXCLUSIVE, REVERSE };
    tfl_graph *graph = op->graph;
    tfl_value *sum = tfl_input(op, 0);
    tfl_require_plain(graph, sum);
    uint32_t axis =
        tfl_axis(graph, tfl_read_int(graph, tfl_input(op, 1), "axis"), tfl_rank(graph, sum));
    bool backwards = fb_flag(op->options, REVERSE);
    if (fb_flag(op->options, EXCLUSIVE)) sum = shift(graph, sum, axis, 1, backwards);
    for (int64_t covered = 1; covered < tfl_size(graph, sum, (int32_t)axis); covered *= 2)
        sum = TFL_ARITHMETIC(graph, ADD, sum, shift(graph, sum, axis, (int32_t)covered, backwards));
    return sum;
}

/* A value's bucket is the number of boundaries that do not exceed it. */
static tfl_value *lower_bucketize(tfl_operator *op) {
    enum { BOUNDARIES };
    tfl_graph *graph = op->graph;
    fb_vector stored = fb_list(op->options, BOUNDARIES, sizeof(float));
    tfl_value *limits =
        tfl_new_constant(graph, tfl_of_type(graph, NN_F32), (nn_shape){1, {stored.count}});
    for (uint32_t i = 0; i < stored.count; i++)
        ((float *)limits->tensor.data)[i] = fb_float_item(stored, i);
    tfl_value *column = tfl_expand(graph, tfl_to_float(graph, tfl_input(op, 0)), -1);
    tfl_value *passed = TFL_EMIT(graph, CAST, tfl_of_type(graph, NN_I32),
                                 TFL_COMPARE(graph, GREATER_EQUAL, column, limits));
    return TFL_EMIT(graph, REDUCE_SUM, passed, passed, TFL_INTS(graph, -1), tfl_bool(graph, false));
}

static tfl_value *lower_multinomial(tfl_operator *op) {
    enum { SEED, SECOND_SEED };
    tfl_graph *graph = op->graph;
    tfl_value *count = tfl_int(graph, tfl_read_int(graph, tfl_input(op, 1), "count"));
    tfl_value *seeds = TFL_INTS(graph, (int32_t)fb_long(op->options, SEED),
                                (int32_t)fb_long(op->options, SECOND_SEED));
    return TFL_EMIT(graph, RANDOM_MULTINOMIAL, tfl_of_type(graph, NN_I32), tfl_input(op, 0), count,
                    seeds);
}

const tfl_lowering tfl_reduction_lowerings[] = {
    {TFL_BUCKETIZE, lower_bucketize},
    {TFL_MULTINOMIAL, lower_multinomial},
    TFL_SAME(MEAN, lower_reduce),
    {TFL_SUM, lower_reduce, ANEURALNETWORKS_REDUCE_SUM},
    TFL_SAME(REDUCE_PROD, lower_reduce),
    TFL_SAME(REDUCE_MAX, lower_reduce),
    TFL_SAME(REDUCE_MIN, lower_reduce),
    TFL_SAME(REDUCE_ANY, lower_reduce),
    TFL_SAME(REDUCE_ALL, lower_reduce),
    {TFL_ARG_MAX, lower_arg_extreme, ANEURALNETWORKS_ARGMAX},
    {TFL_ARG_MIN, lower_arg_extreme, ANEURALNETWORKS_ARGMIN},
    {TFL_TOPK_V2, lower_top_k},
    {TFL_SOFTMAX, lower_softmax},
    {TFL_LOG_SOFTMAX, lower_log_softmax},
    TFL_SAME(L2_NORMALIZATION, lower_l2_normalization),
    {TFL_LOCAL_RESPONSE_NORMALIZATION, lower_local_response},
    {TFL_CUMSUM, lower_running_sum},
    {0},
};
