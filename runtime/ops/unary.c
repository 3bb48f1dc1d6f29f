#include "runtime/ops/unary.h"

#include "runtime/ops/pace.h"

nn_unary nn_read_unary(const nn_call *call) {
    int32_t code = call->definition->code;
    nn_range range =
        nn_activation_range(code == ANEURALNETWORKS_RELU    ? ANEURALNETWORKS_FUSED_RELU
                            : code == ANEURALNETWORKS_RELU1 ? ANEURALNETWORKS_FUSED_RELU1
                            : code == ANEURALNETWORKS_RELU6 ? ANEURALNETWORKS_FUSED_RELU6
                                                            : ANEURALNETWORKS_FUSED_NONE);
    const nn_tensor *low = nn_input(call, "low"), *high = nn_input(call, "high");
    return (nn_unary){.input = nn_input(call, "input"),
                      .output = nn_output(call, "output"),
                      .alpha = nn_float(call, "alpha"),
                      .beta = nn_float(call, "beta"),
                      .approximate = nn_flag(call, "approximate"),
                      .low = low,
                      .high = high,
                      .lowest = low ? fmax(nn_load(low, 0), -INFINITY) : range.lowest,
                      .highest = high ? fmin(nn_load(high, 0), INFINITY) : range.highest};
}

static double clamp(double x, const nn_unary *of) {
    return nn_smaller(x < of->lowest ? of->lowest : x, of->highest);
}

static nn_integer clamp_integer(nn_integer x, const nn_unary *of) {
    nn_integer low = of->low ? nn_load_integer(of->low, 0) : x;
    if (x < low) x = low;
    nn_integer high = of->high ? nn_load_integer(of->high, 0) : x;
    return x > high ? high : x;
}

static double gelu(double x, bool approximate) {
    if (x == -INFINITY) return 0;
    if (!approximate) return 0.5 * x * erfc(-x * M_SQRT1_2);
    return 0.5 * x * (1 + tanh(sqrt(M_2_PI) * (x + 0.044715 * x * x * x)));
}

/* An operation's variant. */
typedef struct formulas {
    double (*real)(double x, const nn_unary *of);
    nn_integer (*integer)(nn_integer x, const nn_unary *of); /* Optional. */
} formulas;

static int infer(const nn_call *call) {
    NN_TRY(nn_expect_one_element(call, nn_input(call, "low")));
    NN_TRY(nn_expect_one_element(call, nn_input(call, "high")));
    return nn_infer_like_input(call);
}

static int compute(const nn_call *call) {
    const formulas *formula = call->definition->variant;
    nn_unary unary = nn_read_unary(call);
    const nn_tensor *input = unary.input, *output = unary.output;
    bool is_whole = formula->integer && nn_is_whole(input);
    size_t count = nn_element_count(output), unpolled = 0;
    for (size_t i = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        if (is_whole)
            nn_store_integer(output, i, formula->integer(nn_load_integer(input, i), &unary));
        else
            nn_store(output, i, formula->real(nn_load(input, i), &unary));
    }
    return 0;
}

/* NNAPI's operations differ in the types that they take without extensions. */
#define FLOATS NN_FLOAT_ROWS, NN_EXTENDED_ROW(NN_F64), NN_EXTENDED_QUANTIZED_ROWS
#define REALS NN_FLOAT_ROWS, NN_EXTENDED_ROW(NN_F64), NN_QUANTIZED_ROWS
static const nn_type_row floats[] = {FLOATS}, reals[] = {REALS};
static const nn_type_row floats_with_scalars[] = {FLOATS, NN_EXTENDED_ROW(NN_F16)};
static const nn_type_row reals_with_scalars[] = {REALS, NN_EXTENDED_ROW(NN_F16)};
static const nn_type_row floats_or_integers[] = {FLOATS, NN_EXTENDED_INTEGER_ROWS};
static const nn_type_row reals_or_integers[] = {REALS, NN_EXTENDED_INTEGER_ROWS};
static const nn_type_row signed_numbers[] = {FLOATS, NN_INTEGER_ROWS};
static const nn_type_row numbers[] = {REALS, NN_INTEGER_ROWS};
static const nn_type_row integers[] = {NN_INTEGER_ROWS};
static const nn_type_row logical[] = {{{NN_BOOL8}}};

static const nn_operand_rule inputs[] = {{"input", NN_T, NN_ANY_RANK}};
static const nn_operand_rule outputs[] = {{"output", NN_T, NN_ANY_RANK}};
static const nn_operand_rule truths[] = {{"output", NN_BOOL8, NN_ANY_RANK}};
static const nn_operand_rule low_rank_inputs[] = {{"input", NN_T, NN_RANK_UP_TO_4}};
static const nn_operand_rule low_rank_outputs[] = {{"output", NN_T, NN_RANK_UP_TO_4}};
static const nn_operand_rule alpha_inputs[] = {{"input", NN_T, NN_ANY_RANK},
                                               NN_PARAMETER("alpha", NN_U)};
static const nn_operand_rule alpha_beta_inputs[] = {
    {"input", NN_T, NN_ANY_RANK}, NN_PARAMETER("alpha", NN_U), NN_PARAMETER("beta", NN_U)};
static const nn_operand_rule gelu_inputs[] = {{"input", NN_T, NN_ANY_RANK},
                                              NN_OPTIONAL_PARAMETER("approximate", NN_SCALAR_BOOL)};
static const nn_operand_rule clamp_inputs[] = {
    {"input", NN_T, NN_ANY_RANK},
    {"low", NN_T, NN_ANY_RANK, NN_STEERS | NN_OMITTABLE | NN_MAY_END_BEFORE},
    {"high", NN_T, NN_ANY_RANK, NN_STEERS | NN_OMITTABLE | NN_MAY_END_BEFORE},
};

#define TAKING(inputs, types) .forms = NN_ONE_FORM(inputs, outputs, types)
#define ON(types) TAKING(inputs, types)
#define ON_LOW_RANKS(types) .forms = NN_ONE_FORM(low_rank_inputs, low_rank_outputs, types)
#define TESTING(types) .forms = NN_ONE_FORM(inputs, truths, types)

#define FORMULA(type, function, formula)                                                           \
    static type function(type x, const nn_unary *of) {                                             \
        (void)of;                                                                                  \
        return formula;                                                                            \
    }
#define ROW(prefix, NAME, formula, integer_function, ...)                                          \
    FORMULA(double, real_##NAME, formula)                                                          \
    static const formulas formulas_of_##NAME = {real_##NAME, integer_function};                    \
    NN_REGISTER_(NAME, prefix##_##NAME, .infer = infer, .outline = nn_infer_like_input,            \
                 .compute = compute, .is_elementwise = true, .variant = &formulas_of_##NAME,       \
                 __VA_ARGS__);
#define REAL(prefix, NAME, kernel, formula, ...) ROW(prefix, NAME, formula, NULL, __VA_ARGS__)
#define NUMBER(prefix, NAME, kernel, formula, integer_formula, ...)                                \
    FORMULA(nn_integer, integer_##NAME, integer_formula)                                           \
    ROW(prefix, NAME, formula, integer_##NAME, __VA_ARGS__)

#include "runtime/ops/unary_rows.h"
