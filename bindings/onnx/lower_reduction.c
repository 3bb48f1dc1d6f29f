/* Reductions, searches and running sums. */
#include "bindings/onnx/lowerings.h"

typedef struct reduction {
    nb_graph *graph;
    nb_value *input, *axes;
    bool keeps_axes;
} reduction;

static reduction read_reduction(onnx_operator *op) {
    nb_graph *graph = op->graph;
    reduction over = {graph, onnx_input(op, 0), onnx_optional_list(op, 1, "axes"),
                      onnx_flag(op, "keepdims", true)};
    bool none_means_all = !onnx_flag(op, "noop_with_empty_axes", false);
    if (over.axes && none_means_all && !nb_is_known(over.axes))
        ONNX_REFUSE(op, "the number of its axes is not known until the model runs");
    if (!over.axes || nb_is_empty(over.axes))
        over.axes = nb_count_up(graph, none_means_all ? onnx_rank_of(graph, over.input)
                                                      : NB_INTS(graph, 0));
    return over;
}

static nb_value *reduce(reduction over, int32_t code, nb_value *x) {
    nb_value *result = nb_reduce(over.graph, code, x, x, over.axes, over.keeps_axes);
    if (!result->tensor.shape.unranked || x->tensor.shape.unranked || !nb_is_known(over.axes))
        return result;
    size_t dropped = over.keeps_axes ? 0 : nn_element_count(&over.axes->tensor);
    if (dropped > x->tensor.shape.rank) nb_refuse(over.graph->session, "it names an axis twice");
    return nb_refine(over.graph, result, nn_open_shape(x->tensor.shape.rank - (uint32_t)dropped));
}

static nb_value *sum(reduction over, nb_value *x) {
    return reduce(over, ANEURALNETWORKS_REDUCE_SUM, x);
}

static nb_value *lower_reduce(onnx_operator *op) {
    reduction over = read_reduction(op);
    int32_t code = op->code;
    if (over.input->tensor.type == NN_BOOL8 && code == ANEURALNETWORKS_REDUCE_MAX)
        code = ANEURALNETWORKS_REDUCE_ANY;
    if (over.input->tensor.type == NN_BOOL8 && code == ANEURALNETWORKS_REDUCE_MIN)
        code = ANEURALNETWORKS_REDUCE_ALL;
    return reduce(over, code, over.input);
}

static nb_value *lower_l1(onnx_operator *op) {
    reduction over = read_reduction(op);
    return sum(over, NB_EMIT(op->graph, ABS, over.input, over.input));
}

static nb_value *lower_sum_of_squares(onnx_operator *op) {
    reduction over = read_reduction(op);
    return sum(over, onnx_multiply(op->graph, over.input, over.input));
}

/* The standard's real functions take integers too, and give them back. */
static nb_value *as_real(nb_graph *graph, nb_value *x) {
    return onnx_is_real(x) ? x : nb_cast(graph, x, NN_F64);
}

static nb_value *lower_l2(onnx_operator *op) {
    reduction over = read_reduction(op);
    nb_value *x = as_real(op->graph, over.input);
    nb_value *norm = NB_EMIT(op->graph, SQRT, x, sum(over, onnx_multiply(op->graph, x, x)));
    return nb_cast(op->graph, norm, over.input->tensor.type);
}

static nb_value *lower_log_sum(onnx_operator *op) {
    reduction over = read_reduction(op);
    nb_value *x = as_real(op->graph, over.input);
    return nb_cast(op->graph, NB_EMIT(op->graph, LOG, x, sum(over, x)), over.input->tensor.type);
}

static nb_value *lower_log_sum_exp(onnx_operator *op) {
    nb_graph *graph = op->graph;
    reduction over = read_reduction(op), in_place = over;
    in_place.keeps_axes = true;
    nb_value *x = as_real(graph, over.input);
    nb_value *peak = reduce(in_place, ANEURALNETWORKS_REDUCE_MAX, x);
    nb_value *is_infinite = NB_EXTENSION(graph, IS_INFINITE, nb_of_type(graph, NN_BOOL8), peak);
    peak = nb_select(graph, is_infinite, nb_number(graph, x, 0), peak);
    nb_value *total = sum(over, NB_EMIT(graph, EXP, x, onnx_subtract(graph, x, peak)));
    nb_value *result = onnx_add(graph, NB_EMIT(graph, LOG, x, total), sum(over, peak));
    return nb_cast(graph, result, over.input->tensor.type);
}

static nb_value *lower_search(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0);
    int32_t axis = onnx_int(op, "axis", 0);
    nb_value *last = nb_bool(graph, onnx_flag(op, "select_last_index", false));
    nb_value *found = nb_emit(graph, op->code, nb_of_type(graph, NN_I64),
                              NB_VALUES(x, nb_int(graph, axis), last));
    if (nb_rank(graph, x) == 1) found = nb_reshape(graph, found, ONNX_SCALAR);
    return onnx_flag(op, "keepdims", true) ? nb_expand(graph, found, axis) : found;
}

static nb_value *lower_top_k(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0);
    nb_value *count = op->version < 10 ? nb_int(graph, onnx_required_int(op, "k"))
                                       : nb_as_parameter(graph, onnx_input(op, 1));
    onnx_find_attribute(op, "sorted"); /* Sorted is one of the orders that it allows. */
    nb_values operands = NB_VALUES(x, count, nb_int(graph, onnx_int(op, "axis", -1)),
                                   nb_bool(graph, !onnx_flag(op, "largest", true)));
    return onnx_set_outputs(
        op, nb_emit_many(graph, NNAPID_TOPK, operands, NB_VALUES(x, nb_of_type(graph, NN_I64))));
}

static nb_value *lower_running_sum(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0);
    nb_value *sums = NB_EXTENSION(graph, CUMSUM, x, x, nb_as_parameter(graph, onnx_input(op, 1)),
                                  nb_bool(graph, onnx_flag(op, "exclusive", false)),
                                  nb_bool(graph, onnx_flag(op, "reverse", false)));
    return nb_refine(graph, sums, x->tensor.shape);
}

const onnx_lowering onnx_reduction_lowerings[] = {
    {"ArgMax", lower_search, ANEURALNETWORKS_ARGMAX},
    {"ArgMin", lower_search, ANEURALNETWORKS_ARGMIN},
    {"CumSum", lower_running_sum},
    {"ReduceL1", lower_l1},
    {"ReduceL2", lower_l2, .flags = ONNX_WIDE},
    {"ReduceLogSum", lower_log_sum, .flags = ONNX_WIDE},
    {"ReduceLogSumExp", lower_log_sum_exp, .flags = ONNX_WIDE},
    {"ReduceMax", lower_reduce, ANEURALNETWORKS_REDUCE_MAX},
    {"ReduceMean", lower_reduce, ANEURALNETWORKS_MEAN},
    {"ReduceMin", lower_reduce, ANEURALNETWORKS_REDUCE_MIN},
    {"ReduceProd", lower_reduce, ANEURALNETWORKS_REDUCE_PROD},
    {"ReduceSum", lower_reduce, ANEURALNETWORKS_REDUCE_SUM},
    {"ReduceSumSquare", lower_sum_of_squares, .flags = ONNX_WIDE},
    {"TopK", lower_top_k},
    {0},
};
