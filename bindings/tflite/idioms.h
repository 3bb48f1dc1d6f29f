/* The small steps from which lowerings are composed. Each refuses what it cannot do. */
#pragma once

#include "bindings/tflite/graph.h"

static inline bool tfl_is_quantized(const tfl_value *value) {
    return nn_type(value->tensor.type)->is_quantized;
}

uint32_t tfl_rank(tfl_graph *graph, const tfl_value *value);
/* Refuse a size that is not known before the model runs. `axis` may be negative. */
nn_shape tfl_shape(tfl_graph *graph, const tfl_value *value);
int32_t tfl_size(tfl_graph *graph, const tfl_value *value, int32_t axis);
/* Turns an axis that may be negative into 0 .. rank - 1. */
uint32_t tfl_axis(tfl_graph *graph, int64_t axis, uint32_t rank);
void tfl_check_size(tfl_graph *graph, const tfl_value *value);
/* A size that a lowering computed, once it is known to fit. */
int32_t tfl_narrow(tfl_graph *graph, int64_t number);
nn_shape tfl_with_axis(tfl_graph *graph, nn_shape shape, uint32_t axis, uint32_t size);
nn_shape tfl_without_axis(nn_shape shape, uint32_t axis);

/* The elements of a constant of `count` integers; `what` names it in the refusal. */
const int32_t *tfl_read_ints(tfl_graph *graph, const tfl_value *value, size_t count,
                             const char *what);
int32_t tfl_read_int(tfl_graph *graph, const tfl_value *value, const char *what);
/* 0, 1, .. count - 1. */
tfl_value *tfl_count_up(tfl_graph *graph, uint32_t count);

/* The same real numbers with the type and quantization of `like`. */
tfl_value *tfl_convert(tfl_graph *graph, tfl_value *value, tfl_value *like);
/* Whether it holds real numbers in another form than FP32. */
bool tfl_is_narrow(const tfl_value *value);
tfl_value *tfl_to_float(tfl_graph *graph, tfl_value *value);
/* Early converters labelled the signed weights of an FP32 operator as uint8. */
tfl_value *tfl_hybrid_weights(tfl_graph *graph, tfl_value *value);

tfl_value *tfl_shape_list(tfl_graph *graph, nn_shape shape);
/* The shape as a tensor: a constant if it can be. */
tfl_value *tfl_shape_of(tfl_graph *graph, tfl_value *value);
tfl_value *tfl_reshape(tfl_graph *graph, tfl_value *value, nn_shape shape);
tfl_value *tfl_expand(tfl_graph *graph, tfl_value *value, int32_t axis);
tfl_value *tfl_squeeze(tfl_graph *graph, tfl_value *value, int32_t axis);
tfl_value *tfl_broadcast(tfl_graph *graph, tfl_value *value, tfl_value *shape);
/* `size` entries of one axis; -1 for the rest. */
tfl_value *tfl_slice(tfl_graph *graph, tfl_value *value, uint32_t axis, int32_t start,
                     int32_t size);
/* Zeros before and after one axis. */
tfl_value *tfl_pad(tfl_graph *graph, tfl_value *value, uint32_t axis, int32_t before,
                   int32_t after);
tfl_value *tfl_concatenate(tfl_graph *graph, tfl_value *like, tfl_values parts, int32_t axis);
tfl_values tfl_split(tfl_graph *graph, tfl_value *value, int32_t axis, int32_t count);
/* Refuses narrow numbers, for a lowering whose inner results would not fit their scale. */
void tfl_require_plain(tfl_graph *graph, const tfl_value *value);

/* ADD, SUB, MUL or DIV with no activation, giving the type of `a`. */
tfl_value *tfl_arithmetic(tfl_graph *graph, int32_t code, tfl_value *a, tfl_value *b);
tfl_value *tfl_compare(tfl_graph *graph, int32_t code, tfl_value *a, tfl_value *b);
#define TFL_ARITHMETIC(graph, NAME, a, b) tfl_arithmetic(graph, ANEURALNETWORKS_##NAME, a, b)
#define TFL_COMPARE(graph, NAME, a, b) tfl_compare(graph, ANEURALNETWORKS_##NAME, a, b)
tfl_value *tfl_clamp(tfl_graph *graph, tfl_value *x, double lowest, double highest);
/* The three broadcast to one another. */
tfl_value *tfl_select(tfl_graph *graph, tfl_value *condition, tfl_value *yes, tfl_value *no);

/* The FuseCode operand for the file's activation, and what is then left of that activation. */
tfl_value *tfl_fuse_code(tfl_graph *graph, int32_t activation);
tfl_value *tfl_after_fusing(tfl_graph *graph, tfl_value *value, int32_t activation);
/* The file's activation as an operation of its own. */
tfl_value *tfl_activate(tfl_graph *graph, tfl_value *value, int32_t activation);

/* lower_convolution.c: rows of `input` times the transposed `weights`. `bias` may be NULL. */
tfl_value *tfl_dense(tfl_graph *graph, tfl_value *like, tfl_value *input, tfl_value *weights,
                     tfl_value *bias, int32_t activation);
/* Gives such a product the leading dimensions of its input back. */
tfl_value *tfl_with_rows_of(tfl_graph *graph, tfl_value *matrix, tfl_value *input, int32_t columns);
