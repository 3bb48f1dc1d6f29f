#include "runtime/builder/matmul.h"

#include <math.h>

#include "runtime/builder/numbers.h"

static nb_value *as_matrix(nb_graph *graph, nb_value *value, int32_t new_axis) {
    return nb_rank(graph, value) == 1 ? nb_expand(graph, value, new_axis) : value;
}

static nb_value *without_new_axes(nb_graph *graph, nb_value *product, const nb_value *a,
                                  const nb_value *b) {
    if (nb_rank(graph, a) == 1) product = nb_squeeze(graph, product, -2);
    return nb_rank(graph, b) == 1 ? nb_squeeze(graph, product, -1) : product;
}

nb_value *nb_matmul(nb_graph *graph, nb_value *a, nb_value *b) {
    return without_new_axes(
        graph, NB_EMIT(graph, BATCH_MATMUL, a, as_matrix(graph, a, 0), as_matrix(graph, b, 1)), a,
        b);
}

nb_value *nb_matmul_integers(nb_graph *graph, nb_value *a, nb_value *b, nb_value *a_zero_point,
                             nb_value *b_zero_point) {
    nb_value *product = NB_EXTENSION(graph, INTEGER_MATMUL, nb_of_type(graph, NN_I32),
                                     as_matrix(graph, a, 0), as_matrix(graph, b, 1),
                                     a_zero_point ? as_matrix(graph, a_zero_point, 1)
                                                  : nb_omitted(graph, a->tensor.type),
                                     nb_optional(graph, b_zero_point, b->tensor.type));
    return without_new_axes(graph, product, a, b);
}

/* Integers take a fraction by way of FP64. */
static nb_value *scaled(nb_graph *graph, nb_value *value, double factor) {
    if (factor == 1) return value;
    bool is_exact = nn_type(value->tensor.type)->is_float || factor == trunc(factor);
    nb_value *wide = is_exact ? value : nb_cast(graph, value, NN_F64);
    return nb_cast(graph, NB_ARITHMETIC(graph, MUL, wide, nb_number(graph, wide, factor)),
                   value->tensor.type);
}

nb_value *nb_gemm(nb_graph *graph, nb_value *a, nb_value *b, nb_gemm_options options) {
    nb_value *c = options.c;
    int32_t type = a->tensor.type;
    if (nb_rank(graph, a) != 2 || nb_rank(graph, b) != 2 || (c && nb_rank(graph, c) > 2))
        nb_refuse(graph->session, "it multiplies and adds matrices, not tensors of other ranks");
    if (b->tensor.type != type || (c && c->tensor.type != type))
        nb_refuse(graph->session, "its matrices differ in type");
    /* Halves are rounded once. A constant bias is added inside the product's own step. */
    if (type == NN_F16 && (options.alpha != 1 || (c && (options.beta != 1 || !c->tensor.data))))
        a = nb_cast(graph, a, NN_F32), b = nb_cast(graph, b, NN_F32);
    nb_value *product = NB_EMIT(graph, BATCH_MATMUL, a, a, b, nb_bool(graph, options.transpose_a),
                                nb_bool(graph, options.transpose_b));
    nb_value *result = scaled(graph, product, options.alpha);
    if (c) {
        c = scaled(graph, nb_cast(graph, c, a->tensor.type), options.beta);
        result = nb_refine(graph, NB_ARITHMETIC(graph, ADD, result, c), product->tensor.shape);
    }
    return nb_cast(graph, result, type);
}

nb_value *nb_attention(nb_graph *graph, nb_value *query, nb_value *key, nb_value *value,
                       nb_attention_options options) {
    return NB_EXTENSION(
        graph, ATTENTION, query, query, key, value, nb_optional(graph, options.mask, NN_BOOL8),
        nb_float(graph, options.scale), nb_int(graph, options.causality),
        nb_optional(graph, options.lengths, NN_I32), nb_optional(graph, options.offsets, NN_I32),
        nb_optional(graph, options.sinks, query->tensor.type), nb_int(graph, options.window),
        nb_float(graph, options.cap));
}
