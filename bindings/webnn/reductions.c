/* Operations along whole axes. */
#include <float.h>

#include "bindings/webnn/method.h"

static nb_value *reduce_by(const webnn_call *call, int32_t code, nb_value *value) {
    return nb_reduce(call->graph, code, value, value, webnn_axes(call, value, 0),
                     webnn_flag(call, "keepDimensions", false));
}

static nb_value *reduce(webnn_call *call) {
    return reduce_by(call, call->code, webnn_operand(call, "input"));
}

static nb_value *sum(const webnn_call *call, nb_value *value) {
    return reduce_by(call, ANEURALNETWORKS_REDUCE_SUM, value);
}

/* A sum of halves may overflow where its root or its logarithm does not. */
static nb_value *widened_input(const webnn_call *call) {
    nb_value *input = webnn_operand(call, "input");
    return input->tensor.type == NN_F16 ? nb_cast(call->graph, input, NN_F32) : input;
}

static nb_value *narrowed(const webnn_call *call, nb_value *result) {
    return nb_cast(call->graph, result, webnn_operand(call, "input")->tensor.type);
}

static nb_value *reduce_l1(webnn_call *call) {
    nb_value *input = webnn_operand(call, "input");
    return sum(call, NB_EMIT(call->graph, ABS, input, input));
}

static nb_value *sum_of_squares(const webnn_call *call) {
    nb_value *x = widened_input(call);
    return sum(call, NB_ARITHMETIC(call->graph, MUL, x, x));
}

static nb_value *reduce_sum_square(webnn_call *call) {
    return narrowed(call, sum_of_squares(call));
}

static nb_value *reduce_l2(webnn_call *call) {
    nb_value *squares = sum_of_squares(call);
    return narrowed(call, NB_EMIT(call->graph, SQRT, squares, squares));
}

static nb_value *reduce_log_sum(webnn_call *call) {
    nb_value *total = sum(call, widened_input(call));
    return narrowed(call, NB_EMIT(call->graph, LOG, total, total));
}

/* The largest is taken out first, lest the powers overflow. An infinite one would leave NaN. */
static nb_value *reduce_log_sum_exp(webnn_call *call) {
    nb_graph *graph = call->graph;
    nb_value *x = widened_input(call);
    nb_value *peak =
        nb_reduce(graph, ANEURALNETWORKS_REDUCE_MAX, x, x, webnn_axes(call, x, 0), true);
    peak = NB_EXTENSION(graph, CLAMP, x, peak, nb_number(graph, x, -FLT_MAX),
                        nb_number(graph, x, FLT_MAX));
    nb_value *total = sum(call, NB_EMIT(graph, EXP, x, NB_ARITHMETIC(graph, SUB, x, peak)));
    return narrowed(call, NB_ARITHMETIC(graph, ADD, NB_EMIT(graph, LOG, x, total),
                                        nb_reshape(graph, peak, total->tensor.shape)));
}

static nb_value *find_extreme(webnn_call *call) {
    nb_graph *graph = call->graph;
    nb_value *input = webnn_operand(call, "input");
    int32_t axis = webnn_axis(call, input, -1);
    bool is_wide = WEBNN_CHOICE(call, "outputDataType", "int32", "int64");
    nb_value *places = nb_emit(graph, call->code, nb_of_type(graph, NN_I32),
                               NB_VALUES(input, nb_int(graph, axis)));
    nn_shape shape = input->tensor.shape;
    shape.dims[axis] = 1;
    if (!webnn_flag(call, "keepDimensions", false)) shape = nb_without_axis(shape, (uint32_t)axis);
    return nb_cast(graph, nb_reshape(graph, places, shape), is_wide ? NN_I64 : NN_I32);
}

static nb_value *cumulative_sum(webnn_call *call) {
    nb_graph *graph = call->graph;
    nb_value *input = webnn_operand(call, "input");
    return NB_EXTENSION(graph, CUMSUM, input, input, nb_int(graph, webnn_axis(call, input, -1)),
                        nb_bool(graph, webnn_flag(call, "exclusive", false)),
                        nb_bool(graph, webnn_flag(call, "reversed", false)));
}

static nb_value *softmax(webnn_call *call) {
    nb_graph *graph = call->graph;
    nb_value *input = webnn_operand(call, "input");
    return NB_EMIT(graph, SOFTMAX, input, input, nb_as_parameter(graph, nb_number(graph, input, 1)),
                   nb_int(graph, webnn_axis(call, input, -1)));
}

static const webnn_rule EXTREME[] = {{"input", WEBNN_RANK_FROM(1)},
                                     {"output", WEBNN_ANY_RANK, .types = WEBNN_INT32 | WEBNN_INT64},
                                     {0}};

const webnn_method webnn_reduction_methods[] = {
    {"reduceL1", webnn_single_input, WEBNN_SUMMABLE, reduce_l1},
    {"reduceL2", webnn_single_input, WEBNN_FLOATS, reduce_l2},
    {"reduceLogSum", webnn_single_input, WEBNN_FLOATS, reduce_log_sum},
    {"reduceLogSumExp", webnn_single_input, WEBNN_FLOATS, reduce_log_sum_exp},
    {"reduceMax", webnn_single_input, WEBNN_ANY, reduce, ANEURALNETWORKS_REDUCE_MAX},
    {"reduceMean", webnn_single_input, WEBNN_FLOATS, reduce, ANEURALNETWORKS_MEAN},
    {"reduceMin", webnn_single_input, WEBNN_ANY, reduce, ANEURALNETWORKS_REDUCE_MIN},
    {"reduceProduct", webnn_single_input, WEBNN_SUMMABLE, reduce, ANEURALNETWORKS_REDUCE_PROD},
    {"reduceSum", webnn_single_input, WEBNN_SUMMABLE, reduce, ANEURALNETWORKS_REDUCE_SUM},
    {"reduceSumSquare", webnn_single_input, WEBNN_SUMMABLE, reduce_sum_square},
    {"argMin", EXTREME, WEBNN_ANY, find_extreme, ANEURALNETWORKS_ARGMIN},
    {"argMax", EXTREME, WEBNN_ANY, find_extreme, ANEURALNETWORKS_ARGMAX},
    {"cumulativeSum", webnn_single_input_with_axis, WEBNN_SUMMABLE, cumulative_sum},
    {"softmax", webnn_single_input_with_axis, WEBNN_FLOATS, softmax},
    {0},
};
