/* Element-wise arithmetic, logic and conversion. */
#include "bindings/onnx/lowerings.h"

static nb_value *lower_arithmetic(onnx_operator *op) {
    nb_value *a = onnx_input(op, 0), *b = onnx_input(op, 1);
    if (op->code == ANEURALNETWORKS_DIV && !onnx_is_real(a))
        return NB_EXTENSION(op->graph, TRUNCATE_DIV, a, a, b);
    return nb_arithmetic(op->graph, op->code, a, b);
}

static nb_value *lower_power(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *base = onnx_input(op, 0), *exponent = onnx_input(op, 1);
    int32_t type = base->tensor.type, common = type;
    if (exponent->tensor.type != type && (onnx_is_real(base) || onnx_is_real(exponent)))
        common = !onnx_is_real(base) || type == NN_F64 || exponent->tensor.type == NN_F64 ? NN_F64
                                                                                          : NN_F32;
    base = nb_cast(graph, base, common);
    return nb_cast(graph, NB_EMIT(graph, POW, base, base, nb_cast(graph, exponent, common)), type);
}

static nb_value *lower_variadic(onnx_operator *op) {
    nb_value *result = onnx_input(op, 0);
    for (uint32_t i = 1; i < op->inputs.count; i++)
        result = op->code == ANEURALNETWORKS_ADD
                     ? onnx_add(op->graph, result, onnx_input(op, i))
                     : nb_emit(op->graph, op->code, result, NB_VALUES(result, onnx_input(op, i)));
    return result;
}

static nb_value *lower_mean(onnx_operator *op) {
    return onnx_over(op->graph, lower_variadic(op), op->inputs.count);
}

static nb_value *lower_modulo(onnx_operator *op) {
    op->code = onnx_flag(op, "fmod", false) ? NNAPID_TRUNCATE_MOD : NNAPID_FLOOR_MOD;
    return onnx_lower_binary(op);
}

static nb_value *lower_shift(onnx_operator *op) {
    if (!onnx_find_attribute(op, "direction")) ONNX_REFUSE(op, "it lacks its direction");
    op->code =
        ONNX_CHOICE(op, "direction", "LEFT", "RIGHT") ? NNAPID_SHIFT_RIGHT : NNAPID_SHIFT_LEFT;
    return onnx_lower_binary(op);
}

static nb_value *lower_comparison(onnx_operator *op) {
    return nb_compare(op->graph, op->code, onnx_input(op, 0), onnx_input(op, 1));
}

static nb_value *lower_is_nan(onnx_operator *op) {
    return NB_EXTENSION(op->graph, IS_NAN, nb_of_type(op->graph, NN_BOOL8), onnx_input(op, 0));
}

static nb_value *lower_is_infinite(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0);
    bool below = onnx_flag(op, "detect_negative", true),
         above = onnx_flag(op, "detect_positive", true);
    if (below && above) return NB_EXTENSION(graph, IS_INFINITE, nb_of_type(graph, NN_BOOL8), x);
    return ONNX_IS(graph, x, EQUAL, below ? -INFINITY : above ? INFINITY : NAN);
}

/* Near 0 these two go through identities that cancel nothing. */
static nb_value *near_zero(nb_graph *graph, nb_value *x, nb_value *near, nb_value *far) {
    return nb_select(graph, ONNX_IS(graph, NB_EMIT(graph, ABS, x, x), LESS, 0.5), near, far);
}

static nb_value *lower_exp_minus_1(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0), *half = onnx_times(graph, x, 0.5);
    nb_value *near =
        onnx_multiply(graph, NB_EXTENSION(graph, SINH, x, half), NB_EMIT(graph, EXP, x, half));
    return near_zero(graph, x, onnx_times(graph, near, 2),
                     onnx_plus(graph, NB_EMIT(graph, EXP, x, x), -1));
}

static nb_value *lower_log_1_plus(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0);
    nb_value *near = NB_EXTENSION(graph, ATANH, x, onnx_divide(graph, x, onnx_plus(graph, x, 2)));
    return near_zero(graph, x, onnx_times(graph, near, 2),
                     NB_EMIT(graph, LOG, x, onnx_plus(graph, x, 1)));
}

static nb_value *lower_where(onnx_operator *op) {
    return nb_select(op->graph, onnx_input(op, 0), onnx_input(op, 1), onnx_input(op, 2));
}

/* A value of its own, on which a note may be put or left off. */
static nb_value *cast_afresh(nb_graph *graph, nb_value *x, int32_t type) {
    return NB_EMIT(graph, CAST, nb_of_type(graph, type), x);
}

static nb_value *convert(onnx_operator *op, onnx_type type) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0);
    /* They concern only 8-bit real numbers. */
    onnx_find_attribute(op, "saturate");
    onnx_find_attribute(op, "round_mode");
    if (!type.bits) return (onnx_note_of(x).bits ? cast_afresh : nb_cast)(graph, x, type.held);
    x = nb_cast(graph, nb_cast(graph, x, NN_I32), type.held);
    nb_value *spare = nb_number(graph, x, 8 - type.bits);
    x = NB_EXTENSION(graph, SHIFT_RIGHT, x, NB_EXTENSION(graph, SHIFT_LEFT, x, x, spare), spare);
    return onnx_annotate(graph, x, (onnx_note){type.bits});
}

static nb_value *lower_cast(onnx_operator *op) {
    return convert(op, onnx_element_type(op->graph->session, onnx_required_int(op, "to")));
}

static nb_value *lower_cast_like(onnx_operator *op) {
    nb_value *like = onnx_input(op, 1);
    return convert(op, (onnx_type){like->tensor.type, onnx_note_of(like).bits});
}

static nb_value *lower_bit_cast(onnx_operator *op) {
    nb_value *x = onnx_input(op, 0);
    int32_t type = onnx_whole_type(op->graph->session, onnx_required_int(op, "to"));
    if (nn_type(type)->size != nn_type(x->tensor.type)->size)
        ONNX_REFUSE(op, "its two types differ in width");
    return NB_EXTENSION(op->graph, BITCAST, nb_of_type(op->graph, type), x);
}

const onnx_lowering onnx_arithmetic_lowerings[] = {
    {"Abs", onnx_lower_unary, ANEURALNETWORKS_ABS},
    {"Acos", onnx_lower_unary, NNAPID_ACOS},
    {"Acosh", onnx_lower_unary, NNAPID_ACOSH},
    {"Add", lower_arithmetic, ANEURALNETWORKS_ADD},
    {"And", onnx_lower_binary, ANEURALNETWORKS_LOGICAL_AND},
    {"Asin", onnx_lower_unary, NNAPID_ASIN},
    {"Asinh", onnx_lower_unary, NNAPID_ASINH},
    {"Atan", onnx_lower_unary, NNAPID_ATAN},
    {"Atanh", onnx_lower_unary, NNAPID_ATANH},
    {"BitCast", lower_bit_cast},
    {"BitShift", lower_shift},
    {"BitwiseAnd", onnx_lower_binary, NNAPID_BITWISE_AND},
    {"BitwiseNot", onnx_lower_unary, NNAPID_BITWISE_NOT},
    {"BitwiseOr", onnx_lower_binary, NNAPID_BITWISE_OR},
    {"BitwiseXor", onnx_lower_binary, NNAPID_BITWISE_XOR},
    {"Cast", lower_cast, .flags = ONNX_MOVES | ONNX_NARROW},
    {"CastLike", lower_cast_like, .flags = ONNX_NARROW},
    {"Ceil", onnx_lower_unary, NNAPID_CEIL},
    {"Cos", onnx_lower_unary, NNAPID_COS},
    {"Cosh", onnx_lower_unary, NNAPID_COSH},
    {"Div", lower_arithmetic, ANEURALNETWORKS_DIV},
    {"Equal", lower_comparison, ANEURALNETWORKS_EQUAL},
    {"Erf", onnx_lower_unary, NNAPID_ERF},
    {"Exp", onnx_lower_unary, ANEURALNETWORKS_EXP},
    {"Expm1", lower_exp_minus_1, .flags = ONNX_WIDE},
    {"Floor", onnx_lower_unary, ANEURALNETWORKS_FLOOR},
    {"Greater", lower_comparison, ANEURALNETWORKS_GREATER},
    {"GreaterOrEqual", lower_comparison, ANEURALNETWORKS_GREATER_EQUAL},
    {"IsInf", lower_is_infinite},
    {"IsNaN", lower_is_nan},
    {"Less", lower_comparison, ANEURALNETWORKS_LESS},
    {"LessOrEqual", lower_comparison, ANEURALNETWORKS_LESS_EQUAL},
    {"Log", onnx_lower_unary, ANEURALNETWORKS_LOG},
    {"Log1p", lower_log_1_plus, .flags = ONNX_WIDE},
    {"Max", lower_variadic, ANEURALNETWORKS_MAXIMUM},
    {"Mean", lower_mean, ANEURALNETWORKS_ADD, ONNX_WIDE},
    {"Min", lower_variadic, ANEURALNETWORKS_MINIMUM},
    {"Mod", lower_modulo},
    {"Mul", lower_arithmetic, ANEURALNETWORKS_MUL},
    {"Neg", onnx_lower_unary, ANEURALNETWORKS_NEG},
    {"Not", onnx_lower_unary, ANEURALNETWORKS_LOGICAL_NOT},
    {"Or", onnx_lower_binary, ANEURALNETWORKS_LOGICAL_OR},
    {"Pow", lower_power},
    {"Reciprocal", onnx_lower_unary, NNAPID_RECIPROCAL},
    {"Round", onnx_lower_unary, NNAPID_ROUND},
    {"Sign", onnx_lower_unary, NNAPID_SIGN},
    {"Sin", onnx_lower_unary, ANEURALNETWORKS_SIN},
    {"Sinh", onnx_lower_unary, NNAPID_SINH},
    {"Sqrt", onnx_lower_unary, ANEURALNETWORKS_SQRT},
    {"Sub", lower_arithmetic, ANEURALNETWORKS_SUB},
    {"Sum", lower_variadic, ANEURALNETWORKS_ADD},
    {"Tan", onnx_lower_unary, NNAPID_TAN},
    {"Where", lower_where},
    {"Xor", onnx_lower_binary, NNAPID_LOGICAL_XOR},
    {0},
};
