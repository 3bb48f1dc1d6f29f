/* The small steps that ONNX's lowerings share, beside the builder's own. */
#pragma once

#include <math.h>

#include "runtime/builder/numbers.h"

#define ONNX_SCALAR ((nn_shape){0})

/* These give the type of their first operand. */
static inline nb_value *onnx_add(nb_graph *graph, nb_value *a, nb_value *b) {
    return b ? NB_ARITHMETIC(graph, ADD, a, b) : a;
}
static inline nb_value *onnx_subtract(nb_graph *graph, nb_value *a, nb_value *b) {
    return NB_ARITHMETIC(graph, SUB, a, b);
}
static inline nb_value *onnx_multiply(nb_graph *graph, nb_value *a, nb_value *b) {
    return NB_ARITHMETIC(graph, MUL, a, b);
}
/* Integers round down. */
static inline nb_value *onnx_divide(nb_graph *graph, nb_value *a, nb_value *b) {
    return NB_ARITHMETIC(graph, DIV, a, b);
}
static inline nb_value *onnx_plus(nb_graph *graph, nb_value *x, double term) {
    return term == 0 ? x : onnx_add(graph, x, nb_number(graph, x, term));
}
static inline nb_value *onnx_times(nb_graph *graph, nb_value *x, double factor) {
    return factor == 1 ? x : onnx_multiply(graph, x, nb_number(graph, x, factor));
}
static inline nb_value *onnx_over(nb_graph *graph, nb_value *x, double divisor) {
    return divisor == 1 ? x : onnx_divide(graph, x, nb_number(graph, x, divisor));
}
static inline nb_value *onnx_at_least(nb_graph *graph, nb_value *x, double lowest) {
    return NB_EMIT(graph, MAXIMUM, x, x, nb_number(graph, x, lowest));
}
static inline nb_value *onnx_at_most(nb_graph *graph, nb_value *x, double highest) {
    return NB_EMIT(graph, MINIMUM, x, x, nb_number(graph, x, highest));
}
/* `a` may be NULL, for true. */
static inline nb_value *onnx_both(nb_graph *graph, nb_value *a, nb_value *b) {
    return a ? NB_EMIT(graph, LOGICAL_AND, a, a, b) : b;
}
static inline nb_value *onnx_compare_with(nb_graph *graph, int32_t code, nb_value *x,
                                          double number) {
    return nb_compare(graph, code, x, nb_number(graph, x, number));
}
#define ONNX_IS(graph, x, NAME, number) onnx_compare_with(graph, ANEURALNETWORKS_##NAME, x, number)

static inline bool onnx_is_real(const nb_value *value) {
    return nn_type(value->tensor.type)->is_float;
}
static inline nb_value *onnx_scalar(nb_graph *graph, int32_t type, double number) {
    return nb_number(graph, nb_of_type(graph, type), number);
}
/* A tensor of that INT32 shape, with the type of `like`. */
static inline nb_value *onnx_full(nb_graph *graph, nb_value *like, nb_value *shape, double number) {
    return nb_broadcast(graph, nb_number(graph, like, number), shape);
}

nb_value *onnx_flatten(nb_graph *graph, nb_value *x);
/* As an INT32 list of one, which is a constant if the rank is known. */
nb_value *onnx_rank_of(nb_graph *graph, nb_value *x);
/* The same tensor, whose rank is checked when it runs if it is not known before. */
nb_value *onnx_with_rank(nb_graph *graph, nb_value *x, uint32_t rank);
/* States that `result` has the rank of `x`, if that is known. */
nb_value *onnx_rank_like(nb_graph *graph, nb_value *result, const nb_value *x);
/* The constant list first, first + 1, .. end - 1. */
nb_value *onnx_axes_between(nb_graph *graph, uint32_t first, uint32_t end);
/* 0, 1, .. along one axis of a tensor of that rank, whose other sizes are 1. */
nb_value *onnx_positions(nb_graph *graph, nb_value *count, uint32_t axis, uint32_t rank);
/* A list with an entry for each axis of `x`: `entries` at `axes`, and elsewhere `others`. */
nb_value *onnx_for_axes(nb_graph *graph, nb_value *x, nb_value *axes, nb_value *entries,
                        int32_t others);
/* Negative indices count from the end. */
nb_value *onnx_gather(nb_graph *graph, nb_value *x, int32_t axis, nb_value *indices);
/* Without that axis. */
nb_value *onnx_pick(nb_graph *graph, nb_value *x, int32_t axis, int32_t index);
/* Lengthens an axis at its end by `count`, a list of one. */
nb_value *onnx_extend(nb_graph *graph, nb_value *x, int32_t axis, nb_value *count, double filling);
nb_value *onnx_softmax(nb_graph *graph, int32_t code, nb_value *x, int32_t axis);

#define ONNX_TRANSPOSE(graph, x, ...)                                                              \
    nb_transpose(graph, onnx_with_rank(graph, x, NN_COUNT(((int32_t[]){__VA_ARGS__}))),            \
                 (int32_t[]){__VA_ARGS__})
/* To the shape that these INT32 lists make, end to end. What is constant among them is known. */
#define ONNX_RESHAPE(graph, x, ...) onnx_reshape(graph, x, NB_VALUES(__VA_ARGS__))
nb_value *onnx_reshape(nb_graph *graph, nb_value *x, nb_values sizes);
