#include "runtime/ops/unary.h"

#include "runtime/ops/pace.h"

static nn_range range_of(int32_t code) {
    switch (code) {
    case ANEURALNETWORKS_RELU: return (nn_range){0, INFINITY};
    case ANEURALNETWORKS_RELU1: return (nn_range){-1, 1};
    case ANEURALNETWORKS_RELU6: return (nn_range){0, 6};
    default: return NN_UNBOUNDED;
    }
}

nn_unary nn_read_unary(const nn_call *call) {
    return (nn_unary){call->definition->code,       nn_input(call, "input"),
                      nn_output(call, "output"),    nn_float(call, "alpha"),
                      nn_flag(call, "approximate"), range_of(call->definition->code)};
}

static double gelu(double x, bool approximate) {
    if (x == -INFINITY) return 0;
    if (!approximate) return 0.5 * x * erfc(-x * M_SQRT1_2);
    return 0.5 * x * (1 + tanh(sqrt(M_2_PI) * (x + 0.044715 * x * x * x)));
}

static double apply(const nn_unary *unary, double x) {
    switch (unary->code) {
    case ANEURALNETWORKS_ABS: return fabs(x);
    case ANEURALNETWORKS_NEG: return -x;
    case ANEURALNETWORKS_FLOOR: return floor(x);
    case ANEURALNETWORKS_EXP: return exp(x);
    case ANEURALNETWORKS_LOG: return log(x);
    case ANEURALNETWORKS_SIN: return sin(x);
    case ANEURALNETWORKS_SQRT: return sqrt(x);
    case ANEURALNETWORKS_RSQRT: return 1 / sqrt(x);
    case ANEURALNETWORKS_LOGICAL_NOT: return x == 0;
    case ANEURALNETWORKS_RELU:
    case ANEURALNETWORKS_RELU1:
    case ANEURALNETWORKS_RELU6: return nn_clamp(x, unary->range);
    case ANEURALNETWORKS_LOGISTIC: return 1 / (1 + exp(-x));
    case ANEURALNETWORKS_TANH: return tanh(x);
    case ANEURALNETWORKS_HARD_SWISH: return x * nn_clamp(x + 3, (nn_range){0, 6}) / 6;
    /* The specification's formula, which differs from the usual one only for a negative alpha. */
    case ANEURALNETWORKS_ELU: return nn_larger(x, 0) + fmin(0, unary->alpha * expm1(x));
    default: return gelu(x, unary->approximate);
    }
}

static int compute(const nn_call *call) {
    nn_unary unary = nn_read_unary(call);
    size_t count = nn_element_count(unary.output), unpolled = 0;
    for (size_t i = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        double result = apply(&unary, nn_load(unary.input, i));
        /* Integers wrap, as they do in ADD and SUB. */
        nn_store(unary.output, i, unary.output->type == NN_I32 ? (int32_t)(int64_t)result : result);
    }
    return 0;
}

static const nn_type_row floats[] = {NN_FLOAT_ROWS, NN_EXTENDED_QUANTIZED_ROWS};
static const nn_type_row signed_numbers[] = {NN_FLOAT_ROWS, {{NN_I32}}, NN_EXTENDED_QUANTIZED_ROWS};
static const nn_type_row reals[] = {NN_FLOAT_ROWS, NN_QUANTIZED_ROWS};
static const nn_type_row logical[] = {{{NN_BOOL8}}};

static const nn_operand_rule inputs[] = {{"input", NN_T, NN_ANY_RANK}};
static const nn_operand_rule outputs[] = {{"output", NN_T, NN_ANY_RANK}};
static const nn_operand_rule low_rank_inputs[] = {{"input", NN_T, NN_RANK_UP_TO_4}};
static const nn_operand_rule low_rank_outputs[] = {{"output", NN_T, NN_RANK_UP_TO_4}};
static const nn_operand_rule elu_inputs[] = {{"input", NN_T, NN_ANY_RANK},
                                             NN_PARAMETER("alpha", NN_U)};
static const nn_operand_rule gelu_inputs[] = {{"input", NN_T, NN_ANY_RANK},
                                              NN_OPTIONAL_PARAMETER("approximate", NN_SCALAR_BOOL)};

#define FUNCTIONS .infer = nn_infer_like_input, .compute = compute, .is_elementwise = true
#define ANY_RANK(types) .forms = NN_ONE_FORM(inputs, outputs, types), FUNCTIONS
#define LOW_RANK(types) .forms = NN_ONE_FORM(low_rank_inputs, low_rank_outputs, types), FUNCTIONS

NN_OPERATION(ABS, .summary = "Takes absolute values.", ANY_RANK(signed_numbers));
NN_OPERATION(NEG, .summary = "Changes each element's sign.", ANY_RANK(signed_numbers));
NN_OPERATION(FLOOR, .summary = "Rounds down to whole numbers.", LOW_RANK(floats));
NN_OPERATION(EXP, .summary = "Raises e to each element.", ANY_RANK(floats));
NN_OPERATION(LOG, .summary = "Takes natural logarithms.", ANY_RANK(floats));
NN_OPERATION(SIN, .summary = "Takes sines of angles in radians.", ANY_RANK(floats));
NN_OPERATION(SQRT, .summary = "Takes square roots.", ANY_RANK(floats));
NN_OPERATION(RSQRT, .summary = "Takes reciprocals of square roots.", ANY_RANK(reals));
NN_OPERATION(LOGICAL_NOT, .summary = "Swaps true and false.", ANY_RANK(logical));
NN_OPERATION(RELU, .summary = "Turns negative elements into 0.", LOW_RANK(reals),
             .validate = nn_validate_output_like_input);
NN_OPERATION(RELU1, .summary = "Clamps to the range from -1 to 1.", LOW_RANK(reals),
             .validate = nn_validate_output_like_input);
NN_OPERATION(RELU6, .summary = "Clamps to the range from 0 to 6.", LOW_RANK(reals),
             .validate = nn_validate_output_like_input);
NN_OPERATION(LOGISTIC, .summary = "Applies the sigmoid, 1 / (1 + exp(-x)).", LOW_RANK(reals),
             .validate = nn_validate_unit_output);
NN_OPERATION(TANH, .summary = "Takes hyperbolic tangents.", LOW_RANK(reals),
             .validate = nn_validate_signed_unit_output);
NN_OPERATION(HARD_SWISH, .summary = "Applies x RELU6(x + 3) / 6.", ANY_RANK(reals));
NN_OPERATION(ELU, .summary = "Turns negative elements into alpha (exp(x) - 1).",
             .forms = NN_ONE_FORM(elu_inputs, outputs, floats), FUNCTIONS);
NN_EXTENSION_OPERATION(
    GELU, .summary = "Weighs each element by the normal distribution's integral up to it.",
    .forms = NN_ONE_FORM(gelu_inputs, outputs, reals), FUNCTIONS);
