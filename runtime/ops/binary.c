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

static double real_result(int32_t code, double x, double y) {
    switch (code) {
    case ANEURALNETWORKS_ADD: return x + y;
    case ANEURALNETWORKS_SUB: return x - y;
    case ANEURALNETWORKS_MUL: return x * y;
    case ANEURALNETWORKS_DIV: return x / y;
    case ANEURALNETWORKS_POW: return pow(x, y);
    case ANEURALNETWORKS_MAXIMUM: return nn_larger(x, y);
    case ANEURALNETWORKS_MINIMUM: return nn_smaller(x, y);
    case ANEURALNETWORKS_PRELU: return x < 0 ? x * y : x;
    case NNAPID_SQUARED_DIFFERENCE: return (x - y) * (x - y);
    default: return floorf((float)x / (float)y); /* FLOOR_DIV floors what DIV gives in FP32. */
    }
}

static int32_t integer_result(int32_t code, int64_t x, int64_t y) {
    switch (code) {
    case ANEURALNETWORKS_MUL: return (int32_t)(x * y);
    case NNAPID_SQUARED_DIFFERENCE: return (int32_t)((uint64_t)(x - y) * (uint64_t)(x - y));
    case ANEURALNETWORKS_DIV:
    case NNAPID_FLOOR_DIV: return y ? (int32_t)(x / y - (x % y && (x < 0) != (y < 0))) : 0;
    default: return (int32_t)(int64_t)real_result(code, (double)x, (double)y);
    }
}

/* In units of the output's scale. */
static float scaled_result(const nn_binary *binary, float x, float y) {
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
    default:
        return (float)real_result(binary->code, x * binary->a->scale, y * binary->b->scale) /
               binary->output->scale;
    }
}

static int compute(const nn_call *call) {
    nn_binary binary;
    NN_TRY(nn_read_binary(call, &binary));
    const nn_tensor *a = binary.a, *b = binary.b, *output = binary.output;
    const nn_type_traits *type = nn_type(output->type);
    size_t count = nn_element_count(output), unpolled = 0;
    for (size_t i = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        double x = nn_load_raw(a, nn_walk_offset(&binary.walk, 0, i));
        double y = nn_load_raw(b, nn_walk_offset(&binary.walk, 1, i));
        if (type->is_quantized) {
            float scaled =
                scaled_result(&binary, (float)(x - a->zero_point), (float)(y - b->zero_point));
            nn_store_scaled(output, i, scaled, binary.bounds);
        } else {
            double result = type->is_float ? real_result(binary.code, x, y)
                                           : integer_result(binary.code, (int64_t)x, (int64_t)y);
            nn_store_raw(output, i, nn_clamp(result, binary.activation));
        }
    }
    return 0;
}

static const nn_type_row all_types[] = {NN_FLOAT_ROWS, {{NN_I32}}, NN_QUANTIZED_ROWS};
static const nn_type_row division_types[] = {NN_FLOAT_ROWS, {{NN_I32}}, NN_EXTENDED_QUANTIZED_ROWS};
static const nn_type_row power_types[] = {NN_FLOAT_ROWS, NN_EXTENDED_QUANTIZED_ROWS};
static const nn_type_row real_types[] = {NN_FLOAT_ROWS, NN_QUANTIZED_ROWS};

static const nn_operand_rule fused_inputs[] = {
    {"a", NN_T, NN_RANK_UP_TO_4}, {"b", NN_T, NN_RANK_UP_TO_4}, NN_FUSED_ACTIVATION};
static const nn_operand_rule fused_outputs[] = {{"output", NN_T, NN_RANK_UP_TO_4}};
static const nn_operand_rule inputs[] = {{"a", NN_T, NN_ANY_RANK}, {"b", NN_T, NN_ANY_RANK}};
static const nn_operand_rule outputs[] = {{"output", NN_T, NN_ANY_RANK}};

#define FUNCTIONS .infer = infer, .compute = compute, .is_elementwise = true
#define FUSED(types) .forms = NN_ONE_FORM(fused_inputs, fused_outputs, types), FUNCTIONS
#define PLAIN(types) .forms = NN_ONE_FORM(inputs, outputs, types), FUNCTIONS

NN_OPERATION(ADD, .summary = "Adds two tensors, which broadcast.", FUSED(all_types));
NN_OPERATION(SUB, .summary = "Subtracts b from a, which broadcast.", FUSED(all_types));
NN_OPERATION(MUL, .summary = "Multiplies two tensors, which broadcast.", FUSED(all_types),
             .validate = validate_product_scale);
NN_OPERATION(DIV, .summary = "Divides a by b; integers round down, and give 0 where b is 0.",
             FUSED(division_types));
NN_OPERATION(POW, .summary = "Raises a to the power b.", PLAIN(power_types));
NN_OPERATION(MAXIMUM, .summary = "Takes the larger of a and b.", PLAIN(all_types));
NN_OPERATION(MINIMUM, .summary = "Takes the smaller of a and b.", PLAIN(all_types));
NN_OPERATION(PRELU, .summary = "Multiplies the negative elements of a by the slopes b.",
             PLAIN(real_types));
NN_EXTENSION_OPERATION(SQUARED_DIFFERENCE, .summary = "Squares a - b.", PLAIN(all_types));
NN_EXTENSION_OPERATION(FLOOR_DIV, .summary = "Divides a by b and rounds down.", PLAIN(all_types));
