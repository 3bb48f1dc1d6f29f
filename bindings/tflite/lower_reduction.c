/* Operators that work along axes: reductions, normalizations, rankings and running sums. */
#include "bindings/tflite/import.h"
#include "bindings/tflite/layers.h"

static nb_value *lower_reduce(tfl_operator *op) {
    enum { KEEP_DIMENSIONS };
    return nb_reduce(op->graph, op->code, tfl_output_type(op, 0), tfl_input(op, 0),
                     tfl_integers(op, 1), fb_flag(op->options, KEEP_DIMENSIONS));
}

static nb_value *lower_arg_extreme(tfl_operator *op) {
    nb_value *input = tfl_input(op, 0);
    nb_value *places = nb_emit(op->graph, op->code, tfl_output_type(op, 0),
                               NB_VALUES(input, tfl_parameter(op, 1)));
    return input->tensor.shape.rank == 1 ? nb_reshape(op->graph, places, (nn_shape){0}) : places;
}

static nb_value *lower_top_k(tfl_operator *op) {
    nb_value *input = tfl_input(op, 0);
    return tfl_set_outputs(op, nb_emit_many(op->graph, NNAPID_TOPK,
                                            NB_VALUES(input, tfl_parameter(op, 1)),
                                            NB_VALUES(input, tfl_output_type(op, 1))));
}

static nb_value *lower_unique(tfl_operator *op) {
    nb_value *input = tfl_input(op, 0);
    return tfl_set_outputs(op, nb_emit_many(op->graph, NNAPID_UNIQUE, NB_VALUES(input),
                                            NB_VALUES(input, tfl_output_type(op, 1))));
}

static nb_value *lower_softmax(tfl_operator *op) {
    enum { BETA };
    nb_graph *graph = op->graph;
    nb_value *input = tfl_input(op, 0);
    float beta = fb_float(op->options, BETA);
    if (beta <= 0) {
        tfl_require_plain(graph, input);
        input = NB_ARITHMETIC(graph, MUL, input, nb_number(graph, input, beta));
        beta = 1;
    }
    return NB_EMIT(graph, SOFTMAX, tfl_output_type(op, 0), input, nb_float(graph, beta));
}

static nb_value *lower_log_softmax(tfl_operator *op) {
    return NB_EMIT(op->graph, LOG_SOFTMAX, tfl_output_type(op, 0), tfl_input(op, 0),
                   nb_float(op->graph, 1), nb_int(op->graph, -1));
}

static nb_value *lower_l2_normalization(tfl_operator *op) {
    enum { ACTIVATION };
    nb_graph *graph = op->graph;
    const float least_norm = 1e-6F;
    nb_value *input = tfl_input(op, 0);
    nb_value *unit = nb_is_quantized(input)
                         ? tfl_lower_directly(op)
                         : NB_EMIT(graph, L2_NORMALIZATION, input, input, nb_int(graph, -1),
                                   nb_float(graph, least_norm));
    return tfl_activate(graph, unit, fb_byte(op->options, ACTIVATION, 0));
}

static nb_value *lower_local_response(tfl_operator *op) {
    enum { RADIUS, BIAS, ALPHA, BETA };
    nb_graph *graph = op->graph;
    return NB_EMIT(graph, LOCAL_RESPONSE_NORMALIZATION, tfl_output_type(op, 0), tfl_input(op, 0),
                   nb_int(graph, fb_int(op->options, RADIUS, 0)),
                   nb_float(graph, fb_float(op->options, BIAS)),
                   nb_float(graph, fb_float(op->options, ALPHA)),
                   nb_float(graph, fb_float(op->options, BETA)));
}

static nb_value *lower_running_sum(tfl_operator *op) {
    enum { EXCLUSIVE, REVERSE };
    nb_graph *graph = op->graph;
    nb_value *input = tfl_input(op, 0);
    return NB_EXTENSION(graph, CUMSUM, input, input, tfl_parameter(op, 1),
                        nb_bool(graph, fb_flag(op->options, EXCLUSIVE)),
                        nb_bool(graph, fb_flag(op->options, REVERSE)));
}

/* A value's bucket is the number of boundaries that do not exceed it. */
static nb_value *lower_bucketize(tfl_operator *op) {
    enum { BOUNDARIES };
    nb_graph *graph = op->graph;
    fb_vector stored = fb_list(op->options, BOUNDARIES, sizeof(float));
    nb_value *limits =
        nb_new_constant(graph, nb_of_type(graph, NN_F32), (nn_shape){1, {stored.count}});
    for (uint32_t i = 0; i < stored.count; i++)
        ((float *)limits->tensor.data)[i] = fb_float_item(stored, i);
    nb_value *column = nb_expand(graph, tfl_input(op, 0), -1);
    if (column->tensor.type == NN_F64) limits = nb_cast(graph, limits, NN_F64);
    column = nb_cast(graph, column, limits->tensor.type);
    nb_value *passed = NB_EMIT(graph, CAST, nb_of_type(graph, NN_I32),
                               NB_EMIT(graph, LOGICAL_NOT, nb_of_type(graph, NN_BOOL8),
                                       NB_COMPARE(graph, LESS, column, limits)));
    return nb_reduce(graph, ANEURALNETWORKS_REDUCE_SUM, passed, passed, NB_INTS(graph, -1), false);
}

const tfl_lowering tfl_reduction_lowerings[] = {
    {TFL_BUCKETIZE, lower_bucketize},
    {TFL_UNIQUE, lower_unique, .flags = TFL_IGNORES_SCALES},
    TFL_SAME(MEAN, lower_reduce),
    {TFL_SUM, lower_reduce, ANEURALNETWORKS_REDUCE_SUM},
    TFL_SAME(REDUCE_PROD, lower_reduce),
    TFL_SAME(REDUCE_MAX, lower_reduce, TFL_COPIES),
    TFL_SAME(REDUCE_MIN, lower_reduce, TFL_COPIES),
    TFL_SAME(REDUCE_ANY, lower_reduce),
    TFL_SAME(REDUCE_ALL, lower_reduce),
    {TFL_ARG_MAX, lower_arg_extreme, ANEURALNETWORKS_ARGMAX},
    {TFL_ARG_MIN, lower_arg_extreme, ANEURALNETWORKS_ARGMIN},
    {TFL_TOPK_V2, lower_top_k, .flags = TFL_COPIES},
    {TFL_SOFTMAX, lower_softmax},
    {TFL_LOG_SOFTMAX, lower_log_softmax},
    TFL_SAME(L2_NORMALIZATION, lower_l2_normalization),
    {TFL_LOCAL_RESPONSE_NORMALIZATION, lower_local_response},
    {TFL_CUMSUM, lower_running_sum},
    {0},
};
