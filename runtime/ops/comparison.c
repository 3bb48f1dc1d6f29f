/* Comparisons and logic on two broadcast tensors. */
#include "runtime/ops/number_types.h"
#include "runtime/ops/pace.h"
#include "runtime/ops/walk.h"

/* An operation's variant has a bit for each outcome of which it is true. */
enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };
enum { NEITHER = 1, JUST_ONE = 2, BOTH = 4 };

/* Quantized tensors compare as the FP32 values that DEQUANTIZE gives. */
static double load(const nn_tensor *tensor, size_t index) {
    double value = nn_load(tensor, index);
    return nn_is_quantized(tensor) ? (float)value : value;
}

static unsigned compare(const nn_tensor *a, size_t in_a, const nn_tensor *b, size_t in_b) {
    if (nn_is_whole(a)) {
        nn_integer x = nn_load_integer(a, in_a), y = nn_load_integer(b, in_b);
        return x < y ? LESS : x > y ? GREATER : EQUAL;
    }
    double x = load(a, in_a), y = load(b, in_b);
    return x < y ? LESS : x > y ? GREATER : x == y ? EQUAL : UNORDERED;
}

static unsigned count_truths(const nn_tensor *a, size_t in_a, const nn_tensor *b, size_t in_b) {
    return NEITHER << (int)(nn_load_integer(a, in_a) + nn_load_integer(b, in_b));
}

typedef struct test {
    unsigned (*outcome)(const nn_tensor *a, size_t in_a, const nn_tensor *b, size_t in_b);
    unsigned true_of;
} test;

static int compute(const nn_call *call) {
    const test *variant = call->definition->variant;
    const nn_tensor *a = nn_input(call, "a"), *b = nn_input(call, "b");
    const nn_tensor *output = nn_output(call, "output");
    nn_walk walk = nn_broadcast_walk(&a->shape, &b->shape, &output->shape);
    uint8_t *results = output->data;
    size_t count = nn_element_count(output), unpolled = 0;
    for (size_t i = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        unsigned outcome =
            variant->outcome(a, nn_walk_offset(&walk, 0, i), b, nn_walk_offset(&walk, 1, i));
        results[i] = (outcome & variant->true_of) != 0;
    }
    return 0;
}

static const nn_type_row ordered[] = {NN_NUMBER_ROWS, {{NN_BOOL8}}, NN_QUANTIZED_ROWS};
static const nn_type_row logical[] = {{{NN_BOOL8}}};
static const nn_operand_rule inputs[] = {{"a", NN_T, NN_ANY_RANK}, {"b", NN_T, NN_ANY_RANK}};
static const nn_operand_rule outputs[] = {{"output", NN_BOOL8, NN_ANY_RANK}};

#define TEST(types, outcome, true_of)                                                              \
    .forms = NN_ONE_FORM(inputs, outputs, types), .infer = nn_infer_broadcast, .compute = compute, \
    .is_elementwise = true, .variant = &(const test) {                                             \
        outcome, true_of                                                                           \
    }
#define COMPARISON(true_of) TEST(ordered, compare, true_of)
#define LOGIC(true_of) TEST(logical, count_truths, true_of)

NN_OPERATION(EQUAL, .summary = "Tells where a == b.", COMPARISON(EQUAL));
NN_OPERATION(NOT_EQUAL, .summary = "Tells where a != b.", COMPARISON(LESS | GREATER | UNORDERED));
NN_OPERATION(LESS, .summary = "Tells where a is less than b.", COMPARISON(LESS));
NN_OPERATION(LESS_EQUAL, .summary = "Tells where a is at most b.", COMPARISON(LESS | EQUAL));
NN_OPERATION(GREATER, .summary = "Tells where a is greater than b.", COMPARISON(GREATER));
NN_OPERATION(GREATER_EQUAL, .summary = "Tells where a is at least b.", COMPARISON(GREATER | EQUAL));
NN_OPERATION(LOGICAL_AND, .summary = "Tells where both a and b are true.", LOGIC(BOTH));
NN_OPERATION(LOGICAL_OR, .summary = "Tells where a or b is true.", LOGIC(JUST_ONE | BOTH));
NN_EXTENSION_OPERATION(LOGICAL_XOR, .summary = "Tells where just one of a and b is true.",
                       LOGIC(JUST_ONE));
