/* Gathers and scatters. An index counts from the end if negative, and is clamped to its axis. */
#include "bindings/webnn/method.h"

static nb_value *clamped(const webnn_call *call) {
    return nb_int(call->graph, NNAPID_INDEX_CLAMPED);
}

static nb_value *gather(webnn_call *call) {
    nb_graph *graph = call->graph;
    nb_value *input = webnn_operand(call, "input");
    return NB_EMIT(graph, GATHER, input, input, nb_int(graph, webnn_axis(call, input, 0)),
                   webnn_operand(call, "indices"), nb_int(graph, 0), clamped(call));
}

/* The table would let the indices cover a part of the other axes. */
static nb_value *indices_along(const webnn_call *call, const nb_value *input, int32_t axis) {
    nn_shape shape = input->tensor.shape;
    shape.dims[axis] = NN_UNKNOWN_SIZE;
    return webnn_operand_shaped(call, "indices", shape);
}

static nb_value *gather_elements(webnn_call *call) {
    nb_value *input = webnn_operand(call, "input");
    int32_t axis = webnn_axis(call, input, 0);
    return NB_EXTENSION(call->graph, GATHER_ELEMENTS, input, input, nb_int(call->graph, axis),
                        indices_along(call, input, axis), clamped(call));
}

static nb_value *gather_nd(webnn_call *call) {
    nb_value *input = webnn_operand(call, "input");
    return NB_EXTENSION(call->graph, GATHER_ND, input, input, webnn_operand(call, "indices"),
                        nb_int(call->graph, 0), clamped(call));
}

static nb_value *scatter_elements(webnn_call *call) {
    nb_graph *graph = call->graph;
    nb_value *input = webnn_operand(call, "input");
    int32_t axis = webnn_axis(call, input, 0);
    nb_value *indices = indices_along(call, input, axis);
    return NB_EXTENSION(graph, SCATTER_ELEMENTS, input, input, nb_int(graph, axis), indices,
                        webnn_operand_shaped(call, "updates", indices->tensor.shape),
                        nb_int(graph, NNAPID_SCATTER_REPLACE), clamped(call));
}

static nb_value *scatter_nd(webnn_call *call) {
    nb_value *input = webnn_operand(call, "input");
    return NB_EXTENSION(call->graph, SCATTER_ND, input, input, webnn_operand(call, "indices"),
                        webnn_operand(call, "updates"), nb_int(call->graph, NNAPID_SCATTER_REPLACE),
                        clamped(call));
}

// clang-format off
#define INPUT_AND_INDICES(rank) \
    {"input", WEBNN_RANK_FROM(1)}, {"indices", WEBNN_RANK_FROM(rank), .types = WEBNN_INDEXES}
// clang-format on

static const webnn_rule GATHER[] = {INPUT_AND_INDICES(0), {"output", WEBNN_ANY_RANK}, {0}};
static const webnn_rule GATHER_ELEMENTS[] = {
    INPUT_AND_INDICES(1), {"output", WEBNN_RANK_FROM(1)}, {0}};
static const webnn_rule GATHER_ND[] = {INPUT_AND_INDICES(1), {"output", WEBNN_ANY_RANK}, {0}};
static const webnn_rule SCATTER_ELEMENTS[] = {
    INPUT_AND_INDICES(1), {"updates", WEBNN_RANK_FROM(1)}, {"output", WEBNN_RANK_FROM(1)}, {0}};
static const webnn_rule SCATTER_ND[] = {
    INPUT_AND_INDICES(1), {"updates", WEBNN_ANY_RANK}, {"output", WEBNN_RANK_FROM(1)}, {0}};

const webnn_method webnn_indexing_methods[] = {
    {"gather", GATHER, WEBNN_ANY, gather},
    {"gatherElements", GATHER_ELEMENTS, WEBNN_ANY, gather_elements},
    {"gatherND", GATHER_ND, WEBNN_ANY, gather_nd},
    {"scatterElements", SCATTER_ELEMENTS, WEBNN_ANY, scatter_elements},
    {"scatterND", SCATTER_ND, WEBNN_ANY, scatter_nd},
    {0},
};
