#include "runtime/ops/binary.h"

#include "runtime/ops/pace.h"

int nn_read_binary(const nn_call *call, nn_binary *binary) {
    const nn_tensor *a = nn_input(call, "a"), *b = nn_input(call, "b");
    nn_tensor *output = nn_output(call, "output");
    *binary = (nn_binary){call->definition->code, a, b, output,
                          nn_broadcast_walk(&a->shape, &b->shape, &output->shape)};
    NN_TRY(nn_read_activation(call, &binary->activation));
    NN_REQUIRE(call, a->type != NN_I32 || call->extended || !nn_int(call, "activation"),
               nn_input(call, "activation"), "must be FUSED_NONE for TENSOR_INT32, not %d",
               nn_int(call, "activation"));
    if (!nn_is_quantized(output)) return 0;
    binary->bounds = nn_bounds_of(output, binary->activation);
    binary->a_ratio = a->scale / output->scale;
    binary->b_ratio = b->scale / output->scale;
    binary->product_multiplier = binary->code == NNAPID_SQUARED_DIFFERENCE ? output->scale
                                 : binary->code == ANEURALNETWORKS_DIV
                                     ? 1 / output->scale
                                     : nn_product_multiplier(a->scale, b->scale, output->scale);
    return 0;
}

static int validate_product_scale(const nn_call *call) {
    const nn_tensor *output = nn_output(call, "output");
    if (call->extended || !nn_is_quantized(output)) return 0;
    float product = nn_input(call, "a")->scale * nn_input(call, "b")->scale;
    NN_REQUIRE(call, output->scale > product, output,
               "must have a scale above the product of the inputs' scales, %g, not %g", product,
               output->scale);
    return 0;
}

static int infer(const nn_call *call) {
    nn_binary binary;
    NN_TRY(nn_infer_broadcast(call));
    return nn_read_binary(call, &binary);
}

/* The rounded quotient may have reached a whole number that the true one falls short of. */
static double floor_quotient(double x, double y) {
    double quotient = floor(x / y), left_over = fma(-quotient, y, x);
    return isfinite(left_over) && left_over != 0 && (left_over < 0) != (y < 0) ? quotient - 1
                                                                               : quotient;
}

static double floor_remainder(double x, double y) {
    double left_over = fmod(x, y);
    if (left_over == 0) return copysign(0, y);
    return (left_over < 0) != (y < 0) ? left_over + y : left_over;
}

static nn_integer integer_floor_quotient(nn_integer x, nn_integer y) {
    return y ? x / y - (x % y && (x < 0) != (y < 0)) : 0;
}

static nn_integer integer_power(nn_integer x, nn_integer y) {
    if (y < 0) return x == 1 || x == -1 ? (y & 1 ? x : 1) : 0;
    nn_integer power = 1;
    for (; y; y >>= 1, x = nn_wrapping_product(x, x))
        if (y & 1) power = nn_wrapping_product(power, x);
    return power;
}

/* A shift that is negative or too long leaves none of an element's bits. */
static int shift_of(nn_integer y) {
    return y < 0 || y > 64 ? 64 : (int)y;
}

/* An operation's variant. */
typedef struct formulas {
    double (*real)(double x, double y);
    nn_integer (*integer)(nn_integer x, nn_integer y);
} formulas;

static nn_integer activate_integer(const nn_binary *binary, nn_integer result) {
    nn_range range = binary->activation;
    result = nn_wrap(binary->output, result);
    if (isfinite(range.lowest) && result < (int)range.lowest) return (int)range.lowest;
    return isfinite(range.highest) && result > (int)range.highest ? (int)range.highest : result;
}

/* In units of the output's scale. */
static float scaled_result(const nn_binary *binary, const formulas *formula, float x, float y) {
    float a = x * binary->a_ratio, b = y * binary->b_ratio;
    switch (binary->code) {
    case ANEURALNETWORKS_ADD: return a + b;
    case ANEURALNETWORKS_SUB: return a - b;
    case ANEURALNETWORKS_MAXIMUM: return (float)nn_larger(a, b);
    case ANEURALNETWORKS_MINIMUM: return (float)nn_smaller(a, b);
    case ANEURALNETWORKS_MUL: return x * y * binary->product_multiplier;
    case ANEURALNETWORKS_PRELU: return x < 0 ? x * y * binary->product_multiplier : a;
    case ANEURALNETWORKS_DIV: return a / b * binary->product_multiplier;
    case NNAPID_SQUARED_DIFFERENCE: return (a - b) * (a - b) * binary->product_multiplier;
    default: /* The others have no kernel to agree with. */
        return (float)formula->real(x * binary->a->scale, y * binary->b->scale) /
               binary->output->scale;
    }
}

static void compute_element(const nn_binary *binary, const formulas *formula, size_t i) {
    const nn_tensor *a = binary->a, *b = binary->b, *output = binary->output;
    size_t in_a = nn_walk_offset(&binary->walk, 0, i), in_b = nn_walk_offset(&binary->walk, 1, i);
    if (nn_is_quantized(output)) {
        float scaled =
            scaled_result(binary, formula, nn_load_centered(a, in_a), nn_load_centered(b, in_b));
        nn_store_scaled(output, i, scaled, binary->bounds);
    } else if (nn_is_whole(output)) {
        nn_integer result = formula->integer(nn_load_integer(a, in_a), nn_load_integer(b, in_b));
        nn_store_integer(output, i, activate_integer(binary, result));
    } else {
        double result = formula->real(nn_load_raw(a, in_a), nn_load_raw(b, in_b));
        nn_store_raw(output, i, nn_clamp(result, binary->activation));
    }
}

static int compute(const nn_call *call) {
    nn_binary binary;
    NN_TRY(nn_read_binary(call, &binary));
    size_t count = nn_element_count(binary.output), unpolled = 0;
    for (size_t i = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        compute_element(&binary, call->definition->variant, i);
    }
    return 0;
}

static const nn_type_row all_types[] = {NN_NUMBER_ROWS, NN_QUANTIZED_ROWS};
static const nn_type_row division_types[] = {NN_NUMBER_ROWS, NN_EXTENDED_QUANTIZED_ROWS};
static const nn_type_row power_types[] = {NN_NUMBER_ROWS_WITHOUT_INT32, NN_EXTENDED_QUANTIZED_ROWS};
static const nn_type_row slope_types[] = {NN_NUMBER_ROWS_WITHOUT_INT32, NN_QUANTIZED_ROWS};
static const nn_type_row integers[] = {NN_INTEGER_ROWS};

static const nn_operand_rule fused_inputs[] = {
    {"a", NN_T, NN_RANK_UP_TO_4}, {"b", NN_T, NN_RANK_UP_TO_4}, NN_FUSED_ACTIVATION};
static const nn_operand_rule fused_outputs[] = {{"output", NN_T, NN_RANK_UP_TO_4}};
static const nn_operand_rule inputs[] = {{"a", NN_T, NN_ANY_RANK}, {"b", NN_T, NN_ANY_RANK}};
static const nn_operand_rule outputs[] = {{"output", NN_T, NN_ANY_RANK}};

#define FUSED(types) .forms = NN_ONE_FORM(fused_inputs, fused_outputs, types)
#define PLAIN(types) .forms = NN_ONE_FORM(inputs, outputs, types)

#define FORMULA(type, function, formula)                                                           \
    static type function(type x, type y) {                                                         \
        return formula;                                                                            \
    }
#define ROW(prefix, NAME, real_function, integer_formula, ...)                                     \
    FORMULA(nn_integer, integer_##NAME, integer_formula)                                           \
    NN_REGISTER_(NAME, prefix##_##NAME, .infer = infer, .compute = compute,                        \
                 .is_elementwise = true,                                                           \
                 .variant = &(const formulas){real_function, integer_##NAME}, __VA_ARGS__)
/* The formulas are of `x` and `y`: the first for real numbers, and the second for integers. */
#define ARITHMETIC(prefix, NAME, formula, ...)                                                     \
    FORMULA(double, real_##NAME, formula)                                                          \
    ROW(prefix, NAME, real_##NAME, __VA_ARGS__)
#define BITS(NAME, formula, ...) ROW(NNAPID, NAME, NULL, formula, PLAIN(integers), __VA_ARGS__)

// clang-format off
ARITHMETIC(ANEURALNETWORKS, ADD, x + y, x + y,
           .summary = "Adds two tensors, which broadcast.", FUSED(all_types));
ARITHMETIC(ANEURALNETWORKS, SUB, x - y, x - y,
           .summary = "Subtracts b from a, which broadcast.", FUSED(all_types));
ARITHMETIC(ANEURALNETWORKS, MUL, x * y, nn_wrapping_product(x, y),
           .summary = "Multiplies two tensors, which broadcast.", FUSED(all_types),
           .validate = validate_product_scale);
ARITHMETIC(ANEURALNETWORKS, DIV, x / y, integer_floor_quotient(x, y),
           .summary = "Divides a by b; integers round down, and give 0 where b is 0.",
           FUSED(division_types));
ARITHMETIC(ANEURALNETWORKS, POW, pow(x, y), integer_power(x, y),
           .summary = "Raises a to the power b.", PLAIN(power_types));
ARITHMETIC(ANEURALNETWORKS, MAXIMUM, nn_larger(x, y), x > y ? x : y,
           .summary = "Takes the larger of a and b.", PLAIN(all_types));
ARITHMETIC(ANEURALNETWORKS, MINIMUM, nn_smaller(x, y), x < y ? x : y,
           .summary = "Takes the smaller of a and b.", PLAIN(all_types));
ARITHMETIC(ANEURALNETWORKS, PRELU, x < 0 ? x * y : x, x < 0 ? nn_wrapping_product(x, y) : x,
           .summary = "Multiplies the negative elements of a by the slopes b.", PLAIN(slope_types));
ARITHMETIC(NNAPID, SQUARED_DIFFERENCE, (x - y) * (x - y), nn_wrapping_product(x - y, x - y),
           .summary = "Squares a - b.", PLAIN(all_types));
ARITHMETIC(NNAPID, FLOOR_DIV, floor_quotient(x, y), integer_floor_quotient(x, y),
           .summary = "Divides a by b and rounds down.", PLAIN(all_types));
ARITHMETIC(NNAPID, TRUNCATE_DIV, copysign(floor_quotient(fabs(x), fabs(y)), x / y), y ? x / y : 0,
           .summary = "Divides a by b and rounds towards 0.", PLAIN(all_types));
ARITHMETIC(NNAPID, FLOOR_MOD, floor_remainder(x, y), y ? x - integer_floor_quotient(x, y) * y : 0,
           .summary = "Gives what FLOOR_DIV leaves over, which has the sign of b.",
           PLAIN(all_types));
ARITHMETIC(NNAPID, TRUNCATE_MOD, fmod(x, y), y ? x % y : 0,
           .summary = "Gives what TRUNCATE_DIV leaves over, which has the sign of a.",
           PLAIN(all_types));

BITS(BITWISE_AND, x & y, .summary = "Keeps the bits that both a and b have.");
BITS(BITWISE_OR, x | y, .summary = "Keeps the bits that a or b has.");
BITS(BITWISE_XOR, x ^ y, .summary = "Keeps the bits that just one of a and b has.");
BITS(SHIFT_LEFT, nn_wrapping_product(x, (nn_integer)1 << shift_of(y)),
     .summary = "Shifts a left by b bits.");
BITS(SHIFT_RIGHT, x >> shift_of(y), .summary = "Shifts a right by b bits, keeping its sign.");
// clang-format on
