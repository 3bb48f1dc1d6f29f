/* The steps for the integers that count positions and tokens: their arithmetic, and casts. */
#include "runtime/compiler/steps/runs.h"
#include "runtime/ops/number_types.h"

/* By the size of an element; NULL where the reference code serves. */
typedef struct loops {
    nn_run_function *of_size[9];
    bool are_signed;
} loops;

static bool lower_arithmetic(nn_graph *graph, nn_node *node, uint32_t input_count,
                             const loops *all) {
    const nn_tensor *output = &node->outputs[0]->tensor;
    const nn_type_traits *type = nn_type(output->type);
    if (!nn_is_whole(output) || nn_node_clamps(node) || !all->of_size[type->size] ||
        (all->are_signed && !type->lowest))
        return false;
    const char *job =
        nn_graph_text(graph, "i%d_%s", 8 * (int)type->size, input_count == 1 ? "unary" : "binary");
    return nn_set_run_step(graph, node, job, input_count, all->of_size[type->size]);
}

/* These wrap, and give 0 for a divisor of 0. FP64 divides 32-bit integers exactly, and in vectors.
 */
static inline int32_t quotient_32(int32_t x, int32_t y) {
    int32_t quotient = (int32_t)((double)x / (y == 0 || y == -1 ? 1 : y));
    return y == 0 ? 0 : y == -1 ? (int32_t)-(uint32_t)x : quotient;
}

static inline int64_t quotient_64(int64_t x, int64_t y) {
    return y == 0 ? 0 : y == -1 ? (int64_t)-(uint64_t)x : x / y;
}

#define QUOTIENT _Generic(x, int32_t: quotient_32, int64_t: quotient_64)(x, y)
#define REMAINDER (y == 0 || y == -1 ? 0 : x - QUOTIENT * y)
#define ROUNDED_UP (REMAINDER != 0 && (x < 0) != (y < 0))

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and formulas.
#define LOWERING(prefix, NAME, input_count, ...)                                                   \
    static bool lower_##NAME(nn_graph *graph, nn_node *node) {                                     \
        return lower_arithmetic(graph, node, input_count, &(const loops){__VA_ARGS__});            \
    }                                                                                              \
    NN_LOWERING(prefix##_##NAME, lower_##NAME)
/* Unsigned arithmetic wraps, and has the same low bits. */
#define WRAPPING(prefix, NAME, formula)                                                            \
    NN_PAIR_FUNCTION(NAME##_8, uint8_t, uint8_t, formula)                                          \
    NN_PAIR_FUNCTION(NAME##_16, uint16_t, uint16_t, formula)                                       \
    NN_PAIR_FUNCTION(NAME##_32, uint32_t, uint32_t, formula)                                       \
    NN_PAIR_FUNCTION(NAME##_64, uint64_t, uint64_t, formula)                                       \
    LOWERING(prefix, NAME, 2, {[1] = NAME##_8, [2] = NAME##_16, [4] = NAME##_32, [8] = NAME##_64})
#define SIGNED(prefix, NAME, formula)                                                              \
    NN_PAIR_FUNCTION(NAME##_32, int32_t, int32_t, formula)                                         \
    NN_PAIR_FUNCTION(NAME##_64, int64_t, int64_t, formula)                                         \
    LOWERING(prefix, NAME, 2, {[4] = NAME##_32, [8] = NAME##_64}, true)
#define SINGLE_FUNCTION(name, from, to, formula)                                                   \
    static void name(const nn_run_source *inputs, size_t count, void *restrict output) {           \
        for (size_t i = 0; i < count; i++) {                                                       \
            from x = ((const from *)inputs->data)[i];                                              \
            ((to *)output)[i] = (to)(formula);                                                     \
        }                                                                                          \
    }
#define SINGLE(NAME, formula)                                                                      \
    SINGLE_FUNCTION(NAME##_32, int32_t, uint32_t, formula)                                         \
    SINGLE_FUNCTION(NAME##_64, int64_t, uint64_t, formula)                                         \
    static bool lower_##NAME(nn_graph *graph, nn_node *node) {                                     \
        return lower_arithmetic(graph, node, 1,                                                    \
                                &(const loops){{[4] = NAME##_32, [8] = NAME##_64}, true});         \
    }                                                                                              \
    NN_LOWERING(ANEURALNETWORKS_##NAME, lower_##NAME)

WRAPPING(ANEURALNETWORKS, ADD, x + y);
WRAPPING(ANEURALNETWORKS, SUB, x - y);
WRAPPING(ANEURALNETWORKS, MUL, 1U * x * y);
WRAPPING(NNAPID, SQUARED_DIFFERENCE, 1U * (x - y) * (x - y));
WRAPPING(NNAPID, BITWISE_AND, (x)&y);
WRAPPING(NNAPID, BITWISE_OR, x | y);
WRAPPING(NNAPID, BITWISE_XOR, x ^ y);
SIGNED(ANEURALNETWORKS, MAXIMUM, x > y ? x : y);
SIGNED(ANEURALNETWORKS, MINIMUM, x < y ? x : y);
SIGNED(ANEURALNETWORKS, DIV, QUOTIENT - ROUNDED_UP);
SIGNED(NNAPID, FLOOR_DIV, QUOTIENT - ROUNDED_UP);
SIGNED(NNAPID, TRUNCATE_DIV, QUOTIENT);
SIGNED(NNAPID, FLOOR_MOD, REMAINDER + (ROUNDED_UP ? y : 0));
SIGNED(NNAPID, TRUNCATE_MOD, REMAINDER);
SINGLE(NEG, -(uint64_t)x);
SINGLE(ABS, x < 0 ? -(uint64_t)x : (uint64_t)x);

static inline int64_t saturate(float x) {
    return x >= 0x1p63F ? INT64_MAX : x <= -0x1p63F ? INT64_MIN : isnan(x) ? 0 : (int64_t)x;
}

/* The casts that the vector kernel for conversions lacks. */
#define CASTS(CAST)                                                                                \
    CAST(BOOL8, uint8_t, I32, int32_t, x != 0)                                                     \
    CAST(BOOL8, uint8_t, I64, int64_t, x != 0)                                                     \
    CAST(BOOL8, uint8_t, F32, float, x != 0)                                                       \
    CAST(U8, uint8_t, I32, int32_t, x)                                                             \
    CAST(U8, uint8_t, F32, float, x)                                                               \
    CAST(I8, int8_t, F32, float, x)                                                                \
    CAST(I32, int32_t, BOOL8, uint8_t, x != 0)                                                     \
    CAST(I32, int32_t, U8, uint8_t, x)                                                             \
    CAST(I32, int32_t, I64, int64_t, x)                                                            \
    CAST(I64, int64_t, BOOL8, uint8_t, x != 0)                                                     \
    CAST(I64, int64_t, I32, uint32_t, x)                                                           \
    CAST(I64, int64_t, F32, float, x)                                                              \
    CAST(F32, float, BOOL8, uint8_t, x != 0)                                                       \
    CAST(F32, float, I64, int64_t, saturate(x))

#define DEFINE_CAST(FROM, from, TO, to, formula)                                                   \
    SINGLE_FUNCTION(cast_##FROM##_to_##TO, from, to, formula)
CASTS(DEFINE_CAST)
// NOLINTEND(bugprone-macro-parentheses)

#define LIST_CAST(FROM, from, TO, to, formula) {NN_##FROM, NN_##TO, cast_##FROM##_to_##TO},

static bool lower_cast(nn_graph *graph, nn_node *node) {
    static const struct {
        int32_t from, to;
        nn_run_function *function;
    } casts[] = {CASTS(LIST_CAST)};
    for (size_t i = 0; i < NN_COUNT(casts); i++)
        if (casts[i].from == node->inputs[0]->tensor.type &&
            casts[i].to == node->outputs[0]->tensor.type)
            return nn_set_run_step(graph, node, "cast", 1, casts[i].function);
    return false;
}

NN_LOWERING(ANEURALNETWORKS_CAST, lower_cast);
