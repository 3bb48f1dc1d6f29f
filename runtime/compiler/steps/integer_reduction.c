/* The step that sums INT32 or INT64 tensors, or finds their extremes, along neighbouring axes. */
#include "runtime/compiler/steps/math_step.h"
#include "runtime/ops/reduction.h"

/* Folds `terms`, which lie `stride` apart, into each of `count` neighbouring outputs. */
typedef void fold_function(const void *input, nn_span terms, size_t count, void *restrict output);

typedef struct reduction_step {
    nn_tiling tiling; /* A row is the outputs whose inputs lie side by side. */
    fold_function *fold;
    nn_span terms;
    size_t size;
} reduction_step;

static void run_tile(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const reduction_step *step = run->parameters;
    nn_tile tile = nn_tile_of(&step->tiling, index);
    for (size_t row = tile.first_row; row < tile.end_row; row++) {
        size_t first = row * step->terms.stride;
        step->fold((const char *)run->inputs[0] +
                       (first * step->terms.count + tile.first_column) * step->size,
                   step->terms, tile.columns,
                   (char *)run->outputs[0] + (first + tile.first_column) * step->size);
    }
}

static bool lower_reduction(nn_graph *graph, nn_node *node, fold_function *of_32,
                            fold_function *of_64) {
    int32_t type = node->outputs[0]->tensor.type;
    if (type != NN_I32 && type != NN_I64) return false;
    nn_call call = nn_node_glance(graph, node);
    nn_reduction reduction;
    nn_graph_require(graph, nn_read_reduction(&call, &reduction));
    if (reduction.reduced.rank != 1) return false;
    nn_span terms = {reduction.reduced.dims[0], reduction.reduced.strides[0][0]};
    reduction_step step = {nn_plan_tiles(graph, nn_walk_count(&reduction.kept) / terms.stride,
                                         terms.stride, NN_CUT_ELEMENTS,
                                         (double)terms.count * NN_COSTLY_ELEMENT_NS),
                           type == NN_I32 ? of_32 : of_64, terms, nn_type(type)->size};
    node->step = (nn_step){.kernel = type == NN_I32 ? "i32_reduce" : "i64_reduce",
                           .parameters = nn_graph_keep(graph, &step, sizeof step),
                           .task = run_tile,
                           .task_count = step.tiling.task_count};
    return true;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and formulas.
#define FOLD_FUNCTION(name, type, formula)                                                         \
    static inline type name##_pair(type x, type y) {                                               \
        return formula;                                                                            \
    }                                                                                              \
    static void name(const void *input, nn_span terms, size_t count, void *restrict output) {      \
        const type *values = input;                                                                \
        type *totals = output;                                                                     \
        for (size_t i = 0; i < count; i++) totals[i] = values[i];                                  \
        if (terms.stride == 1)                                                                     \
            for (size_t term = 1; term < terms.count; term++)                                      \
                *totals = name##_pair(*totals, values[term]);                                      \
        else                                                                                       \
            for (size_t term = 1; term < terms.count; term++)                                      \
                for (size_t i = 0; i < count; i++)                                                 \
                    totals[i] = name##_pair(totals[i], values[term * terms.stride + i]);           \
    }
#define REDUCTION(NAME, sign, formula)                                                             \
    FOLD_FUNCTION(NAME##_32, sign##32_t, formula)                                                  \
    FOLD_FUNCTION(NAME##_64, sign##64_t, formula)                                                  \
    static bool lower_##NAME(nn_graph *graph, nn_node *node) {                                     \
        return lower_reduction(graph, node, NAME##_32, NAME##_64);                                 \
    }                                                                                              \
    NN_LOWERING(ANEURALNETWORKS_REDUCE_##NAME, lower_##NAME)
// NOLINTEND(bugprone-macro-parentheses)

REDUCTION(SUM, uint, x + y);
REDUCTION(MAX, int, x > y ? x : y);
REDUCTION(MIN, int, x < y ? x : y);
