/* Short compositions that read, convert and combine numbers. */
#pragma once

#include "runtime/builder/shapes.h"

static inline bool nb_is_quantized(const nb_value *value) {
    return nn_type(value->tensor.type)->is_quantized;
}

/* Integers of any type as the INT32 that sizes, axes and positions must be. Those out of range
 * saturate, so that "to the end" stays so and a size stays too large. */
nb_value *nb_to_int32(nb_graph *graph, nb_value *value);
/* The elements of a constant of `count` integers, likewise; `what` names it in the refusal. */
const int32_t *nb_read_ints(nb_graph *graph, nb_value *value, size_t count, const char *what);
int32_t nb_read_int(nb_graph *graph, nb_value *value, const char *what);
double nb_read_number(nb_graph *graph, const nb_value *value, const char *what);
/* A tensor of one element as an operation's scalar parameter: INT32 from any integer, FLOAT16 from
 * FP16, FLOAT32 from other real numbers, or BOOL. It need not be a constant. */
nb_value *nb_as_parameter(nb_graph *graph, nb_value *value);
/* 0, 1, .. count - 1 as INT32, for a `count` of one element. */
nb_value *nb_count_up(nb_graph *graph, nb_value *count);

/* CAST, unless the value has that type already. */
nb_value *nb_cast(nb_graph *graph, nb_value *value, int32_t type);
/* The same real numbers with the type and quantization of `like`. */
nb_value *nb_convert(nb_graph *graph, nb_value *value, const nb_value *like);

/* ADD, SUB, MUL or DIV with no activation, giving the type of `a`. */
nb_value *nb_arithmetic(nb_graph *graph, int32_t code, nb_value *a, nb_value *b);
nb_value *nb_compare(nb_graph *graph, int32_t code, nb_value *a, nb_value *b);
#define NB_ARITHMETIC(graph, NAME, a, b) nb_arithmetic(graph, ANEURALNETWORKS_##NAME, a, b)
#define NB_COMPARE(graph, NAME, a, b) nb_compare(graph, ANEURALNETWORKS_##NAME, a, b)
/* x, or alpha * (exp(x) - 1) where x is negative, for an alpha of either sign. */
nb_value *nb_elu(nb_graph *graph, nb_value *x, float alpha);
/* The three broadcast to one another. */
nb_value *nb_select(nb_graph *graph, nb_value *condition, nb_value *yes, nb_value *no);

/* MEAN or one of the REDUCE_ operations, over the axes that an INT32 tensor lists. With none the
 * value is unchanged, and with all of them and none kept the result has rank 0. */
nb_value *nb_reduce(nb_graph *graph, int32_t code, const nb_value *like, nb_value *value,
                    nb_value *axes, bool keeps_axes);
