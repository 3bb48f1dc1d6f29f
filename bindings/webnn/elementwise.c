/* Arithmetic, logic and activations. */
#include "bindings/webnn/method.h"
#include "runtime/ops/elements.h"
#include "runtime/ops/integers.h"

static nb_value *unary(webnn_call *call) {
    nb_value *input = webnn_operand(call, "input");
    return nb_emit(call->graph, call->code, input, NB_VALUES(input));
}

static nb_value *identity(webnn_call *call) {
    return webnn_operand(call, "input");
}

static nb_value *cast(webnn_call *call) {
    const webnn_type *type = webnn_data_type(call, "dataType");
    if (type->is_nibble) WEBNN_REFUSE(call, "only quantizeLinear gives %s", type->name);
    return nb_cast(call->graph, webnn_operand(call, "input"), type->code);
}

/* The table's SIGN keeps a NaN, which here is neither positive nor negative. */
static nb_value *sign(webnn_call *call) {
    nb_graph *graph = call->graph;
    nb_value *input = webnn_operand(call, "input"), *signs = unary(call);
    if (!nn_type(input->tensor.type)->is_float) return signs;
    return nb_select(graph, NB_EXTENSION(graph, IS_NAN, nb_of_type(graph, NN_BOOL8), input),
                     nb_number(graph, input, 0), signs);
}

static nb_value *elu(webnn_call *call) {
    nb_value *input = webnn_operand(call, "input");
    return nb_elu(call->graph, input, webnn_real(call, "alpha", input, 1));
}

static nb_value *leaky_relu(webnn_call *call) {
    nb_value *input = webnn_operand(call, "input");
    return NB_EXTENSION(call->graph, LEAKY_RELU, input, input,
                        nb_float(call->graph, webnn_real(call, "alpha", input, 0.01)));
}

static nb_value *hard_sigmoid(webnn_call *call) {
    nb_graph *graph = call->graph;
    nb_value *input = webnn_operand(call, "input");
    return NB_EXTENSION(graph, HARD_SIGMOID, input, input,
                        nb_float(graph, webnn_real(call, "alpha", input, 0.2)),
                        nb_float(graph, webnn_real(call, "beta", input, 0.5)));
}

static nb_value *linear(webnn_call *call) {
    nb_graph *graph = call->graph;
    nb_value *input = webnn_operand(call, "input"), *x = nb_cast(graph, input, NN_F32);
    x = NB_ARITHMETIC(graph, MUL, x, nb_number(graph, x, webnn_real(call, "alpha", input, 1)));
    x = NB_ARITHMETIC(graph, ADD, x, nb_number(graph, x, webnn_real(call, "beta", input, 0)));
    return nb_cast(graph, x, input->tensor.type);
}

static bool exceeds(const nn_tensor *a, const nn_tensor *b) {
    return nn_is_whole(a) ? nn_load_integer(a, 0) > nn_load_integer(b, 0)
                          : nn_load(a, 0) > nn_load(b, 0);
}

static nb_value *clamp(webnn_call *call) {
    nb_graph *graph = call->graph;
    nb_value *input = webnn_operand(call, "input");
    int32_t type = input->tensor.type;
    nb_value *low = webnn_number(call, "minValue", type);
    nb_value *high = webnn_number(call, "maxValue", type);
    if (low && high && exceeds(&low->tensor, &high->tensor))
        WEBNN_REFUSE(call, "minValue is greater than maxValue");
    return NB_EXTENSION(graph, CLAMP, input, input, nb_optional(graph, low, type),
                        nb_optional(graph, high, type));
}

static nb_value *binary(webnn_call *call) {
    nb_value *a = webnn_operand(call, "a");
    return nb_emit(call->graph, call->code, a, NB_VALUES(a, webnn_operand(call, "b")));
}

static nb_value *arithmetic(webnn_call *call) {
    return nb_arithmetic(call->graph, call->code, webnn_operand(call, "a"),
                         webnn_operand(call, "b"));
}

static nb_value *divide(webnn_call *call) {
    bool is_whole = nn_is_whole(&webnn_operand(call, "a")->tensor);
    call->code = is_whole ? NNAPID_TRUNCATE_DIV : ANEURALNETWORKS_DIV;
    return is_whole ? binary(call) : arithmetic(call);
}

static nb_value *prelu(webnn_call *call) {
    nb_value *input = webnn_operand(call, "input");
    return NB_EMIT(call->graph, PRELU, input, input, webnn_operand(call, "slope"));
}

/* WebNN's truth values are uint8. Between two operations that know better, they need no cast. */
static nb_value *as_truth(nb_graph *graph, nb_value *bytes) {
    nb_value *source = nb_operand_of(bytes, ANEURALNETWORKS_CAST, 0);
    return source && source->tensor.type == NN_BOOL8 ? source : nb_cast(graph, bytes, NN_BOOL8);
}

static nb_value *emit_predicate(webnn_call *call, bool takes_truths) {
    nb_graph *graph = call->graph;
    nb_values operands = NB_VALUES(webnn_operand(call, "a"), webnn_operand(call, "b"));
    operands.count -= !operands.items[1];
    for (uint32_t i = 0; takes_truths && i < operands.count; i++)
        operands.items[i] = as_truth(graph, operands.items[i]);
    return nb_cast(graph, nb_emit(graph, call->code, nb_of_type(graph, NN_BOOL8), operands), NN_U8);
}

static nb_value *predicate(webnn_call *call) {
    return emit_predicate(call, false);
}

static nb_value *logical(webnn_call *call) {
    return emit_predicate(call, true);
}

static nb_value *where(webnn_call *call) {
    return nb_select(call->graph, as_truth(call->graph, webnn_operand(call, "condition")),
                     webnn_operand(call, "trueValue"), webnn_operand(call, "falseValue"));
}

static const webnn_rule TWO[] = {
    {"a", WEBNN_ANY_RANK}, {"b", WEBNN_ANY_RANK}, {"output", WEBNN_ANY_RANK}, {0}};
static const webnn_rule TEST_OF_TWO[] = {{"a", WEBNN_ANY_RANK},
                                         {"b", WEBNN_ANY_RANK},
                                         {"output", WEBNN_ANY_RANK, .types = WEBNN_UINT8},
                                         {0}};
static const webnn_rule TEST_OF_ONE[] = {
    {"a", WEBNN_ANY_RANK}, {"output", WEBNN_ANY_RANK, .types = WEBNN_UINT8}, {0}};
static const webnn_rule PRELU[] = {
    {"input", WEBNN_ANY_RANK}, {"slope", WEBNN_ANY_RANK}, {"output", WEBNN_ANY_RANK}, {0}};
static const webnn_rule WHERE[] = {{"condition", WEBNN_ANY_RANK, .types = WEBNN_UINT8},
                                   {"trueValue", WEBNN_ANY_RANK},
                                   {"falseValue", WEBNN_ANY_RANK},
                                   {"output", WEBNN_ANY_RANK},
                                   {0}};

const webnn_method webnn_elementwise_methods[] = {
    {"identity", webnn_single_input, WEBNN_ANY, identity},
    {"cast", webnn_single_input, WEBNN_ANY, cast},
    {"abs", webnn_single_input, WEBNN_SIGNED, unary, ANEURALNETWORKS_ABS},
    {"neg", webnn_single_input, WEBNN_SIGNED, unary, ANEURALNETWORKS_NEG},
    {"sign", webnn_single_input, WEBNN_SIGNED, sign, NNAPID_SIGN},
    {"ceil", webnn_single_input, WEBNN_FLOATS, unary, NNAPID_CEIL},
    {"floor", webnn_single_input, WEBNN_FLOATS, unary, ANEURALNETWORKS_FLOOR},
    {"roundEven", webnn_single_input, WEBNN_FLOATS, unary, NNAPID_ROUND},
    {"cos", webnn_single_input, WEBNN_FLOATS, unary, NNAPID_COS},
    {"sin", webnn_single_input, WEBNN_FLOATS, unary, ANEURALNETWORKS_SIN},
    {"tan", webnn_single_input, WEBNN_FLOATS, unary, NNAPID_TAN},
    {"erf", webnn_single_input, WEBNN_FLOATS, unary, NNAPID_ERF},
    {"exp", webnn_single_input, WEBNN_FLOATS, unary, ANEURALNETWORKS_EXP},
    {"log", webnn_single_input, WEBNN_FLOATS, unary, ANEURALNETWORKS_LOG},
    {"reciprocal", webnn_single_input, WEBNN_FLOATS, unary, NNAPID_RECIPROCAL},
    {"sqrt", webnn_single_input, WEBNN_FLOATS, unary, ANEURALNETWORKS_SQRT},

    {"clamp", webnn_single_input, WEBNN_ANY, clamp},
    {"elu", webnn_single_input, WEBNN_FLOATS, elu},
    {"gelu", webnn_single_input, WEBNN_FLOATS, unary, NNAPID_GELU},
    {"hardSigmoid", webnn_single_input, WEBNN_FLOATS, hard_sigmoid},
    {"hardSwish", webnn_single_input, WEBNN_FLOATS, unary, ANEURALNETWORKS_HARD_SWISH},
    {"leakyRelu", webnn_single_input, WEBNN_FLOATS, leaky_relu},
    {"linear", webnn_single_input, WEBNN_FLOATS, linear},
    {"prelu", PRELU, WEBNN_SIGNED, prelu},
    {"relu", webnn_single_input, WEBNN_SIGNED, unary, ANEURALNETWORKS_RELU},
    {"sigmoid", webnn_single_input, WEBNN_FLOATS, unary, ANEURALNETWORKS_LOGISTIC},
    {"softplus", webnn_single_input, WEBNN_FLOATS, unary, NNAPID_SOFTPLUS},
    {"softsign", webnn_single_input, WEBNN_FLOATS, unary, NNAPID_SOFTSIGN},
    {"tanh", webnn_single_input, WEBNN_FLOATS, unary, ANEURALNETWORKS_TANH},

    {"add", TWO, WEBNN_ANY, arithmetic, ANEURALNETWORKS_ADD},
    {"sub", TWO, WEBNN_ANY, arithmetic, ANEURALNETWORKS_SUB},
    {"mul", TWO, WEBNN_ANY, arithmetic, ANEURALNETWORKS_MUL},
    {"div", TWO, WEBNN_ANY, divide},
    {"max", TWO, WEBNN_ANY, binary, ANEURALNETWORKS_MAXIMUM},
    {"min", TWO, WEBNN_ANY, binary, ANEURALNETWORKS_MINIMUM},
    {"pow", TWO, WEBNN_ANY, binary, ANEURALNETWORKS_POW},

    {"equal", TEST_OF_TWO, WEBNN_ANY, predicate, ANEURALNETWORKS_EQUAL},
    {"notEqual", TEST_OF_TWO, WEBNN_ANY, predicate, ANEURALNETWORKS_NOT_EQUAL},
    {"greater", TEST_OF_TWO, WEBNN_ANY, predicate, ANEURALNETWORKS_GREATER},
    {"greaterOrEqual", TEST_OF_TWO, WEBNN_ANY, predicate, ANEURALNETWORKS_GREATER_EQUAL},
    {"lesser", TEST_OF_TWO, WEBNN_ANY, predicate, ANEURALNETWORKS_LESS},
    {"lesserOrEqual", TEST_OF_TWO, WEBNN_ANY, predicate, ANEURALNETWORKS_LESS_EQUAL},
    {"isNaN", TEST_OF_ONE, WEBNN_FLOATS, predicate, NNAPID_IS_NAN},
    {"isInfinite", TEST_OF_ONE, WEBNN_FLOATS, predicate, NNAPID_IS_INFINITE},
    {"logicalNot", TEST_OF_ONE, WEBNN_UINT8, logical, ANEURALNETWORKS_LOGICAL_NOT},
    {"logicalAnd", TEST_OF_TWO, WEBNN_UINT8, logical, ANEURALNETWORKS_LOGICAL_AND},
    {"logicalOr", TEST_OF_TWO, WEBNN_UINT8, logical, ANEURALNETWORKS_LOGICAL_OR},
    {"logicalXor", TEST_OF_TWO, WEBNN_UINT8, logical, NNAPID_LOGICAL_XOR},
    {"where", WHERE, WEBNN_ANY, where},
    {0},
};
