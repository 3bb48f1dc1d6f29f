/* Element-wise operators and changes of type. */
#include "bindings/tflite/import.h"
#include "runtime/ops/elements.h"

/* Where an operator of this family has an option, it is the first field. */
enum { ONLY_OPTION };

static tfl_value *plain_input(const tfl_operator *op, uint32_t index) {
    tfl_value *input = tfl_input(op, index);
    tfl_require_plain(op->graph, input);
    return input;
}

static tfl_value *floor_divide(tfl_graph *graph, tfl_value *a, tfl_value *b) {
    return tfl_emit(graph, NNAPID_FLOOR_DIV, a, TFL_VALUES(a, b));
}

/* 1 where the condition holds and 0 elsewhere, in the type of `like`. */
static tfl_value *indicator(tfl_graph *graph, tfl_value *condition, tfl_value *like) {
    return TFL_EMIT(graph, CAST, like, condition);
}

static tfl_value *lower_with_activation(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *a = tfl_input(op, 0), *b = tfl_input(op, 1);
    int32_t activation = fb_byte(op->options, ONLY_OPTION, 0);
    tfl_value *result = tfl_emit(graph, op->code, tfl_output_type(op, 0),
                                 TFL_VALUES(a, b, tfl_fuse_code(graph, activation)));
    return tfl_after_fusing(graph, result, activation);
}

/* Integer quotients go towards zero in TensorFlow Lite, and down in NNAPI. */
static tfl_value *lower_divide(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *a = tfl_input(op, 0), *b = tfl_input(op, 1);
    if (a->tensor.type != NN_I32) return lower_with_activation(op);
    tfl_value *floored = floor_divide(graph, a, b);
    tfl_value *went_down =
        TFL_COMPARE(graph, LOGICAL_AND, TFL_COMPARE(graph, LESS, floored, tfl_number(graph, a, 0)),
                    TFL_COMPARE(graph, NOT_EQUAL, TFL_ARITHMETIC(graph, MUL, floored, b), a));
    return tfl_activate(graph, TFL_ARITHMETIC(graph, ADD, floored, indicator(graph, went_down, a)),
                        fb_byte(op->options, ONLY_OPTION, 0));
}

static tfl_value *lower_floor_mod(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *a = plain_input(op, 0), *b = tfl_input(op, 1);
    return TFL_ARITHMETIC(graph, SUB, a, TFL_ARITHMETIC(graph, MUL, floor_divide(graph, a, b), b));
}

static tfl_value *lower_add_n(tfl_operator *op) {
    tfl_value *sum = plain_input(op, 0);
    for (uint32_t i = 1; i < op->inputs.count; i++)
        sum = TFL_ARITHMETIC(op->graph, ADD, sum, tfl_input(op, i));
    return sum;
}

static tfl_value *lower_square(tfl_operator *op) {
    tfl_value *x = tfl_input(op, 0);
    return TFL_EMIT(op->graph, MUL, tfl_output_type(op, 0), x, x,
                    tfl_fuse_code(op->graph, TFL_FUSED_NONE));
}

static tfl_value *lower_leaky_relu(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *x = tfl_input(op, 0), *kind = tfl_of_type(graph, x->tensor.type);
    float slope = fb_float(op->options, ONLY_OPTION);
    if (!isfinite(slope)) tfl_refuse(graph->session, "its slope is %g", slope);
    if (tfl_is_quantized(x)) {
        /* One step of this scale is exactly the slope. */
        kind->tensor.scale = slope != 0 ? fabsf(slope) : 1;
        kind->tensor.zero_point = nn_type(x->tensor.type)->lowest == 0;
    }
    return TFL_EMIT(graph, PRELU, tfl_output_type(op, 0), x, tfl_number(graph, kind, slope));
}

static tfl_value *lower_relu_0_to_1(tfl_operator *op) {
    return tfl_clamp(op->graph, plain_input(op, 0), 0, 1);
}

static tfl_value *lower_elu(tfl_operator *op) {
    return TFL_EMIT(op->graph, ELU, tfl_output_type(op, 0), tfl_input(op, 0),
                    tfl_float(op->graph, 1));
}

static tfl_value *lower_gelu(tfl_operator *op) {
    tfl_value *approximate = tfl_bool(op->graph, fb_flag(op->options, ONLY_OPTION));
    return tfl_emit(op->graph, NNAPID_GELU, tfl_output_type(op, 0),
                    TFL_VALUES(tfl_input(op, 0), approximate));
}

static tfl_value *unary(tfl_graph *graph, int32_t code, tfl_value *x) {
    return tfl_emit(graph, code, x, TFL_VALUES(x));
}
#define UNARY(graph, NAME, x) unary(graph, ANEURALNETWORKS_##NAME, x)

static tfl_value *lower_ceil(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    return UNARY(graph, NEG, UNARY(graph, FLOOR, UNARY(graph, NEG, plain_input(op, 0))));
}

/* Halves go to the even neighbour. */
static tfl_value *lower_round(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *x = plain_input(op, 0), *half = tfl_number(graph, x, 0.5);
    tfl_value *below = UNARY(graph, FLOOR, x), *fraction = TFL_ARITHMETIC(graph, SUB, x, below);
    tfl_value *halved = TFL_ARITHMETIC(graph, MUL, below, half);
    tfl_value *is_odd = TFL_COMPARE(graph, NOT_EQUAL, halved, UNARY(graph, FLOOR, halved));
    tfl_value *goes_up = TFL_COMPARE(
        graph, LOGICAL_OR, TFL_COMPARE(graph, GREATER, fraction, half),
        TFL_COMPARE(graph, LOGICAL_AND, TFL_COMPARE(graph, EQUAL, fraction, half), is_odd));
    return TFL_ARITHMETIC(graph, ADD, below, indicator(graph, goes_up, x));
}

static tfl_value *lower_sign(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *x = plain_input(op, 0), *zero = tfl_number(graph, x, 0);
    return TFL_ARITHMETIC(graph, SUB, indicator(graph, TFL_COMPARE(graph, GREATER, x, zero), x),
                          indicator(graph, TFL_COMPARE(graph, LESS, x, zero), x));
}

/* 1 - 2 sin²(x/2): unlike a shift by a quarter turn, halving loses nothing of a large angle. */
static tfl_value *lower_cos(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *x = plain_input(op, 0);
    tfl_value *sine = UNARY(graph, SIN, TFL_ARITHMETIC(graph, MUL, x, tfl_number(graph, x, 0.5)));
    tfl_value *doubled = TFL_ARITHMETIC(graph, ADD, sine, sine);
    return TFL_ARITHMETIC(graph, SUB, tfl_number(graph, x, 1),
                          TFL_ARITHMETIC(graph, MUL, doubled, sine));
}

static tfl_value *lower_fake_quant(tfl_operator *op) {
    enum { MINIMUM, MAXIMUM, BITS, NARROW_RANGE };
    tfl_graph *graph = op->graph;
    tfl_value *x = plain_input(op, 0);
    float lowest = fb_float(op->options, MINIMUM), highest = fb_float(op->options, MAXIMUM);
    int32_t bits = fb_int(op->options, BITS, 0);
    if (bits < 2 || bits > 16 || !(lowest < highest))
        tfl_refuse(graph->session, "it needs 2 to 16 bits and a range that is not empty");
    float steps = (float)((1 << bits) - 1 - fb_flag(op->options, NARROW_RANGE));
    float scale = (highest - lowest) / steps;
    /* The range moves a little, so that zero falls on a step. */
    float zero = roundf(fminf(fmaxf(-lowest / scale, 0), steps));
    tfl_value *scaled = TFL_ARITHMETIC(graph, MUL, x, tfl_number(graph, x, 1 / scale));
    tfl_value *shifted = TFL_ARITHMETIC(graph, ADD, tfl_clamp(graph, scaled, -zero, steps - zero),
                                        tfl_number(graph, x, 0.5));
    return TFL_ARITHMETIC(graph, MUL, UNARY(graph, FLOOR, shifted), tfl_number(graph, x, scale));
}

/* The change of type that every operator's outputs undergo is all that these need. */
static tfl_value *lower_identity(tfl_operator *op) {
    return tfl_input(op, 0);
}

/* From a complex number it takes the real part. */
static tfl_value *lower_cast(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *x = tfl_input(op, 0), *type = tfl_output_type(op, 0);
    tfl_value *result = TFL_EMIT(graph, CAST, type, x);
    if (type->imaginary)
        result->imaginary =
            x->imaginary ? x->imaginary
                         : tfl_broadcast(graph, tfl_number(graph, type, 0), tfl_shape_of(graph, x));
    return result;
}

/* A condition of rank 1 chooses whole rows, where SELECT_V2's would choose columns. */
static tfl_value *lower_select(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *condition = tfl_input(op, 0), *type = tfl_output_type(op, 0);
    tfl_value *yes = tfl_convert(graph, tfl_input(op, 1), type);
    tfl_value *no = tfl_convert(graph, tfl_input(op, 2), type);
    if (op->code == TFL_SELECT && condition->tensor.shape.rank == 1)
        for (uint32_t axis = 1; axis < yes->tensor.shape.rank; axis++)
            condition = tfl_expand(graph, condition, -1);
    return tfl_select(graph, condition, yes, no);
}

const tfl_lowering tfl_arithmetic_lowerings[] = {
    TFL_SAME(ADD, lower_with_activation),
    TFL_SAME(SUB, lower_with_activation),
    TFL_SAME(MUL, lower_with_activation),
    TFL_SAME(DIV, lower_divide),
    TFL_SAME(MAXIMUM, tfl_lower_directly),
    TFL_SAME(MINIMUM, tfl_lower_directly),
    TFL_SAME(POW, tfl_lower_directly),
    TFL_SAME(PRELU, tfl_lower_directly),
    {TFL_SQUARED_DIFFERENCE, tfl_lower_directly, NNAPID_SQUARED_DIFFERENCE},
    {TFL_FLOOR_DIV, tfl_lower_directly, NNAPID_FLOOR_DIV},
    {TFL_ATAN2, tfl_lower_directly, NNAPID_ATAN2},
    {TFL_FLOOR_MOD, lower_floor_mod},
    {TFL_ADD_N, lower_add_n},
    TFL_SAME(EQUAL, tfl_lower_directly),
    TFL_SAME(NOT_EQUAL, tfl_lower_directly),
    TFL_SAME(LESS, tfl_lower_directly),
    TFL_SAME(LESS_EQUAL, tfl_lower_directly),
    TFL_SAME(GREATER, tfl_lower_directly),
    TFL_SAME(GREATER_EQUAL, tfl_lower_directly),
    TFL_SAME(LOGICAL_AND, tfl_lower_directly),
    TFL_SAME(LOGICAL_OR, tfl_lower_directly),
    TFL_SAME(LOGICAL_NOT, tfl_lower_directly),
    {TFL_SELECT, lower_select, TFL_SELECT},
    {TFL_SELECT_V2, lower_select, TFL_SELECT_V2},
    TFL_SAME(ABS, tfl_lower_directly),
    TFL_SAME(NEG, tfl_lower_directly),
    TFL_SAME(EXP, tfl_lower_directly),
    TFL_SAME(LOG, tfl_lower_directly),
    TFL_SAME(SQRT, tfl_lower_directly),
    TFL_SAME(RSQRT, tfl_lower_directly),
    TFL_SAME(SIN, tfl_lower_directly),
    TFL_SAME(FLOOR, tfl_lower_directly),
    {TFL_COS, lower_cos},
    {TFL_CEIL, lower_ceil},
    {TFL_ROUND, lower_round},
    {TFL_SIGN, lower_sign},
    {TFL_SQUARE, lower_square},
    TFL_SAME(LOGISTIC, tfl_lower_directly),
    TFL_SAME(TANH, tfl_lower_directly),
    TFL_SAME(HARD_SWISH, tfl_lower_directly),
    TFL_SAME(RELU, tfl_lower_directly),
    TFL_SAME(RELU6, tfl_lower_directly),
    {TFL_RELU_N1_TO_1, tfl_lower_directly, ANEURALNETWORKS_RELU1},
    {TFL_RELU_0_TO_1, lower_relu_0_to_1},
    {TFL_LEAKY_RELU, lower_leaky_relu},
    {TFL_ELU, lower_elu},
    {TFL_GELU, lower_gelu},
    {TFL_CAST, lower_cast, .flags = TFL_COMPLEX},
    {TFL_QUANTIZE, lower_identity},
    {TFL_DEQUANTIZE, lower_identity},
    {TFL_DENSIFY, lower_identity},
    {TFL_FAKE_QUANT, lower_fake_quant},
    {0},
};
