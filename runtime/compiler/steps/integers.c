/* The steps for the integers that count positions and tokens: their arithmetic, and casts. */
#include "runtime/compiler/steps/runs.h"
#include "runtime/ops/elements.h"

static bool lower_arithmetic(nn_graph *graph, nn_node *node, nn_run_function *of_ints,
                             nn_run_function *of_longs) {
    int32_t type = node->outputs[0]->tensor.type;
    if (nn_node_clamps(node)) return false;
    return (type == NN_I32 && nn_set_run_step(graph, node, "i32_binary", 2, of_ints)) ||
           (type == NN_I64 && nn_set_run_step(graph, node, "i64_binary", 2, of_longs));
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and formulas.
/* Unsigned arithmetic wraps, and has the same low bits. */
#define ARITHMETIC(NAME, sign, formula)                                                            \
    NN_PAIR_FUNCTION(NAME##_of_ints, sign##32_t, sign##32_t, formula)                              \
    NN_PAIR_FUNCTION(NAME##_of_longs, sign##64_t, sign##64_t, formula)                             \
    static bool lower_##NAME(nn_graph *graph, nn_node *node) {                                     \
        return lower_arithmetic(graph, node, NAME##_of_ints, NAME##_of_longs);                     \
    }                                                                                              \
    NN_LOWERING(ANEURALNETWORKS_##NAME, lower_##NAME)

ARITHMETIC(ADD, uint, x + y);
ARITHMETIC(SUB, uint, x - y);
ARITHMETIC(MUL, uint, (x)*y);
ARITHMETIC(MAXIMUM, int, x > y ? x : y);
ARITHMETIC(MINIMUM, int, x < y ? x : y);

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
    static void cast_##FROM##_to_##TO(const nn_run_source *inputs, size_t count,                   \
                                      void *restrict output) {                                     \
        for (size_t i = 0; i < count; i++) {                                                       \
            from x = ((const from *)inputs->data)[i];                                              \
            ((to *)output)[i] = (to)(formula);                                                     \
        }                                                                                          \
    }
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
