/* Element-wise operators and changes of type. */
#include <math.h>

#include "bindings/tflite/import.h"
#include "bindings/tflite/layers.h"

/* Where an operator of this family has an option, it is the first field. */
enum { ONLY_OPTION };

static nb_value *plain_input(const tfl_operator *op, uint32_t index) {
    nb_value *input = tfl_input(op, index);
    tfl_require_plain(op->graph, input);
    return input;
}

static nb_value *lower_with_activation(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *a = tfl_input(op, 0), *b = tfl_input(op, 1);
    int32_t activation = fb_byte(op->options, ONLY_OPTION, 0);
    if (nn_type(a->tensor.type)->is_integer) {
        /* Integer quotients go towards zero in TensorFlow Lite, and down in NNAPI. */
        nb_value *whole = op->code == ANEURALNETWORKS_DIV
                              ? NB_EXTENSION(graph, TRUNCATE_DIV, a, a, b)
                              : nb_arithmetic(graph, op->code, a, b);
        return tfl_activate(graph, whole, tfl_clamping_part(activation));
    }
    return nb_emit(graph, op->code, tfl_output_type(op, 0),
                   NB_VALUES(a, b, tfl_fuse_code(graph, activation)));
}

/* LiteRT takes account of the scales only of bytes. */
static nb_value *lower_comparison(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *a = tfl_input(op, 0), *b = tfl_input(op, 1);
    if (nn_type(a->tensor.type)->size == 1) return nb_compare(graph, op->code, a, b);
    return nb_compare(graph, op->code, tfl_stored_numbers(graph, a), tfl_stored_numbers(graph, b));
}

static nb_value *lower_add_n(tfl_operator *op) {
    nb_value *sum = plain_input(op, 0);
    for (uint32_t i = 1; i < op->inputs.count; i++)
        sum = NB_ARITHMETIC(op->graph, ADD, sum, tfl_input(op, i));
    return sum;
}

/* LiteRT keeps the distance within the number's bits. */
static nb_value *lower_right_shift(tfl_operator *op) {
    nb_value *x = tfl_input(op, 0);
    double most = 8 * nn_type(x->tensor.type)->size - 1;
    return NB_EXTENSION(op->graph, SHIFT_RIGHT, x, x,
                        tfl_clamp(op->graph, tfl_input(op, 1), 0, most));
}

static nb_value *lower_square(tfl_operator *op) {
    nb_value *x = tfl_input(op, 0);
    return NB_EMIT(op->graph, MUL, tfl_output_type(op, 0), x, x,
                   tfl_fuse_code(op->graph, TFL_FUSED_NONE));
}

static nb_value *lower_leaky_relu(tfl_operator *op) {
    return NB_EXTENSION(op->graph, LEAKY_RELU, tfl_output_type(op, 0), tfl_input(op, 0),
                        nb_float(op->graph, fb_float(op->options, ONLY_OPTION)));
}

static nb_value *lower_relu_0_to_1(tfl_operator *op) {
    return tfl_clamp(op->graph, plain_input(op, 0), 0, 1);
}

static nb_value *lower_elu(tfl_operator *op) {
    return NB_EMIT(op->graph, ELU, tfl_output_type(op, 0), tfl_input(op, 0),
                   nb_float(op->graph, 1));
}

static nb_value *lower_gelu(tfl_operator *op) {
    nb_value *approximate = nb_bool(op->graph, fb_flag(op->options, ONLY_OPTION));
    return nb_emit(op->graph, NNAPID_GELU, tfl_output_type(op, 0),
                   NB_VALUES(tfl_input(op, 0), approximate));
}

static nb_value *lower_fake_quant(tfl_operator *op) {
    enum { MINIMUM, MAXIMUM, BITS, NARROW_RANGE };
    nb_graph *graph = op->graph;
    nb_value *x = plain_input(op, 0);
    if (x->tensor.type != NN_F32) nb_refuse(graph->session, "it takes only FP32");
    float lowest = fb_float(op->options, MINIMUM), highest = fb_float(op->options, MAXIMUM);
    int32_t bits = fb_int(op->options, BITS, 0);
    if (bits < 2 || bits > 16 || !(lowest < highest))
        nb_refuse(graph->session, "it needs 2 to 16 bits and a range that is not empty");
    float steps = (float)((1 << bits) - 1 - fb_flag(op->options, NARROW_RANGE));
    float scale = (highest - lowest) / steps;
    /* The range moves a little, so that zero falls on a step. */
    float zero = roundf(fminf(fmaxf(-lowest / scale, 0), steps));
    nb_value *scaled = NB_ARITHMETIC(graph, MUL, x, nb_number(graph, x, 1 / scale));
    nb_value *shifted = NB_ARITHMETIC(graph, ADD, tfl_clamp(graph, scaled, -zero, steps - zero),
                                      nb_number(graph, x, 0.5));
    return NB_ARITHMETIC(graph, MUL, NB_EMIT(graph, FLOOR, x, shifted), nb_number(graph, x, scale));
}

/* The change of type that every operator's outputs undergo is all that these need. */
static nb_value *lower_identity(tfl_operator *op) {
    return tfl_input(op, 0);
}

/* LiteRT converts the stored numbers, whatever they stand for. From a complex number it takes the
 * real part. */
static nb_value *lower_cast(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = tfl_input(op, 0), *type = tfl_output_type(op, 0);
    nb_value *result = nb_cast(graph, tfl_stored_numbers(graph, x), tfl_plain_type(type));
    if (!tfl_note_of(type).imaginary) return tfl_relabel(graph, result, type);
    nb_value *imaginary = tfl_note_of(x).imaginary;
    if (!imaginary)
        imaginary = nb_broadcast(graph, nb_number(graph, type, 0), nb_shape_of(graph, x));
    return tfl_noted(graph, result, (tfl_note){.imaginary = imaginary});
}

/* A condition of rank 1 chooses whole rows, where SELECT_V2's would choose columns. */
static nb_value *lower_select(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *condition = tfl_input(op, 0), *type = tfl_output_type(op, 0);
    nb_value *yes = tfl_convert(graph, tfl_input(op, 1), type);
    nb_value *no = tfl_convert(graph, tfl_input(op, 2), type);
    if (op->code == TFL_SELECT && nb_rank(graph, condition) == 1)
        for (uint32_t axis = 1; axis < nb_rank(graph, yes); axis++)
            condition = nb_expand(graph, condition, -1);
    return nb_select(graph, condition, yes, no);
}

const tfl_lowering tfl_arithmetic_lowerings[] = {
    TFL_SAME(ADD, lower_with_activation),
    TFL_SAME(SUB, lower_with_activation),
    TFL_SAME(MUL, lower_with_activation),
    TFL_SAME(DIV, lower_with_activation),
    TFL_SAME(MAXIMUM, tfl_lower_directly, TFL_COPIES),
    TFL_SAME(MINIMUM, tfl_lower_directly, TFL_COPIES),
    TFL_SAME(POW, tfl_lower_directly),
    TFL_SAME(PRELU, tfl_lower_directly),
    TFL_OURS(SQUARED_DIFFERENCE, tfl_lower_directly),
    TFL_OURS(FLOOR_DIV, tfl_lower_keeping_type, TFL_IGNORES_SCALES),
    TFL_OURS(ATAN2, tfl_lower_directly),
    TFL_OURS(FLOOR_MOD, tfl_lower_keeping_type, TFL_IGNORES_SCALES),
    TFL_OURS(BITWISE_XOR, tfl_lower_keeping_type, TFL_IGNORES_SCALES),
    {TFL_RIGHT_SHIFT, lower_right_shift, .flags = TFL_IGNORES_SCALES},
    {TFL_ADD_N, lower_add_n},
    TFL_SAME(EQUAL, lower_comparison),
    TFL_SAME(NOT_EQUAL, lower_comparison),
    TFL_SAME(LESS, lower_comparison),
    TFL_SAME(LESS_EQUAL, lower_comparison),
    TFL_SAME(GREATER, lower_comparison),
    TFL_SAME(GREATER_EQUAL, lower_comparison),
    TFL_SAME(LOGICAL_AND, tfl_lower_directly),
    TFL_SAME(LOGICAL_OR, tfl_lower_directly),
    TFL_SAME(LOGICAL_NOT, tfl_lower_directly),
    {TFL_SELECT, lower_select, TFL_SELECT, TFL_COPIES},
    {TFL_SELECT_V2, lower_select, TFL_SELECT_V2, TFL_COPIES},
    TFL_SAME(ABS, tfl_lower_directly),
    TFL_SAME(NEG, tfl_lower_keeping_type, TFL_IGNORES_SCALES),
    TFL_SAME(EXP, tfl_lower_directly),
    TFL_SAME(LOG, tfl_lower_directly),
    TFL_SAME(SQRT, tfl_lower_directly),
    TFL_SAME(RSQRT, tfl_lower_directly),
    TFL_SAME(SIN, tfl_lower_directly),
    TFL_SAME(FLOOR, tfl_lower_directly),
    TFL_OURS(COS, tfl_lower_directly),
    TFL_OURS(CEIL, tfl_lower_directly),
    TFL_OURS(ROUND, tfl_lower_directly),
    TFL_OURS(SIGN, tfl_lower_directly),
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
    {TFL_CAST, lower_cast, .flags = TFL_COMPLEX | TFL_AS_STORED},
    TFL_OURS(BITCAST, tfl_lower_directly, TFL_AS_STORED),
    {TFL_QUANTIZE, lower_identity, .flags = TFL_AS_STORED},
    {TFL_DEQUANTIZE, lower_identity, .flags = TFL_AS_STORED | TFL_MAY_BE_HYBRID},
    {TFL_DENSIFY, lower_identity, .flags = TFL_AS_STORED},
    {TFL_FAKE_QUANT, lower_fake_quant},
    {0},
};
