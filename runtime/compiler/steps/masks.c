/* The steps that make and apply masks, as attention does: comparisons and SELECT. They are plain
 * loops over runs in which each operand either advances or repeats, for the compiler to vectorize.
 */
#include "runtime/compiler/steps/math_step.h"
#include "runtime/ops/walk.h"

enum { MOST_INPUTS = 3 };

typedef struct run_source {
    const void *data;
    size_t step; /* 1, or 0 to repeat. */
} run_source;

typedef void run_function(const run_source *inputs, size_t count, void *output);

typedef struct mask_step {
    nn_tiling tiling; /* Its rows are the runs. */
    run_function *function;
    uint32_t input_count;
    nn_walk walks[MOST_INPUTS];
    size_t sizes[MOST_INPUTS], output_size;
} mask_step;

static void run_mask(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const mask_step *step = run->parameters;
    nn_tile tile = nn_tile_of(&step->tiling, index);
    for (size_t row = tile.first_row; row < tile.end_row; row++) {
        size_t first = row * step->tiling.columns + tile.first_column;
        run_source inputs[MOST_INPUTS];
        for (uint32_t i = 0; i < step->input_count; i++) {
            const nn_walk *walk = &step->walks[i];
            inputs[i] = (run_source){(const char *)run->inputs[i] +
                                         nn_walk_offset(walk, 0, first) * step->sizes[i],
                                     walk->rank ? walk->strides[0][walk->rank - 1] : 0};
        }
        step->function(inputs, tile.columns, (char *)run->outputs[0] + first * step->output_size);
    }
}

static bool set_mask_step(nn_graph *graph, nn_node *node, const char *name,
                          run_function *function) {
    const nn_tensor *output = &node->outputs[0]->tensor;
    size_t count = nn_element_count(output), length = count;
    mask_step *step = nn_graph_keep(graph, NULL, sizeof *step);
    *step = (mask_step){.function = function,
                        .input_count = node->input_count,
                        .output_size = nn_type(output->type)->size};
    for (uint32_t i = 0; i < node->input_count; i++) {
        const nn_tensor *input = &node->inputs[i]->tensor;
        nn_walk *walk = &step->walks[i];
        *walk = nn_broadcast_walk(&input->shape, &input->shape, &output->shape);
        step->sizes[i] = nn_type(input->type)->size;
        if (walk->rank) length = nn_min(length, walk->dims[walk->rank - 1]);
    }
    step->tiling =
        nn_plan_tiles(graph, count / length, length, NN_CUT_ELEMENTS, NN_COSTLY_ELEMENT_NS);
    node->step = (nn_step){.kernel = name,
                           .parameters = step,
                           .task = run_mask,
                           .task_count = step->tiling.task_count};
    return true;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and operators.
/* Expands the loop for each way in which `a` and `b` may step. */
#define EACH_PAIR(type, first, second, ...)                                                        \
    const type *a = (first).data, *b = (second).data;                                              \
    if ((first).step && (second).step)                                                             \
        PAIR_LOOP(type, a[i], b[i], __VA_ARGS__)                                                   \
    else if ((first).step)                                                                         \
        PAIR_LOOP(type, a[i], *b, __VA_ARGS__)                                                     \
    else                                                                                           \
        PAIR_LOOP(type, *a, b[i * (second).step], __VA_ARGS__)
#define PAIR_LOOP(type, left, right, ...)                                                          \
    for (size_t i = 0; i < count; i++) {                                                           \
        type x = left, y = right;                                                                  \
        __VA_ARGS__;                                                                               \
    }

#define COMPARISON(name, type, operator)                                                           \
    static void name##_##type(const run_source *inputs, size_t count, void *restrict output) {     \
        EACH_PAIR(type, inputs[0], inputs[1], ((uint8_t *)output)[i] = x operator y)               \
    }
#define COMPARISONS(name, operator)                                                                \
    COMPARISON(name, float, operator)                                                              \
    COMPARISON(name, int32_t, operator)                                                            \
    static bool lower_##name(nn_graph *graph, nn_node *node) {                                     \
        int32_t type = node->inputs[0]->tensor.type;                                               \
        return (type == NN_F32 && set_mask_step(graph, node, "f32_compare", name##_float)) ||      \
               (type == NN_I32 && set_mask_step(graph, node, "i32_compare", name##_int32_t));      \
    }

#define SELECTION(type)                                                                            \
    static void select_##type(const run_source *inputs, size_t count, void *restrict output) {     \
        const uint8_t *flags = inputs[0].data;                                                     \
        if (inputs[0].step) {                                                                      \
            EACH_PAIR(type, inputs[1], inputs[2], ((type *)output)[i] = flags[i] ? x : y)          \
        } else {                                                                                   \
            EACH_PAIR(type, inputs[1], inputs[2], ((type *)output)[i] = *flags ? x : y)            \
        }                                                                                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

COMPARISONS(equal, ==)
COMPARISONS(not_equal, !=)
COMPARISONS(less, <)
COMPARISONS(less_equal, <=)
COMPARISONS(greater, >)
COMPARISONS(greater_equal, >=)
SELECTION(uint8_t)
SELECTION(uint16_t)
SELECTION(uint32_t)
SELECTION(uint64_t)

/* It moves stored values, so both choices must be quantized as the output is. */
static bool lower_select(nn_graph *graph, nn_node *node) {
    const nn_tensor *output = &node->outputs[0]->tensor;
    for (int i = 1; i <= 2 && nn_is_quantized(output); i++) {
        const nn_tensor *choice = &node->inputs[i]->tensor;
        if (choice->scale != output->scale || choice->zero_point != output->zero_point)
            return false;
    }
    size_t size = nn_type(output->type)->size;
    return set_mask_step(graph, node, "select",
                         size == 1   ? select_uint8_t
                         : size == 2 ? select_uint16_t
                         : size == 4 ? select_uint32_t
                                     : select_uint64_t);
}

NN_LOWERING(ANEURALNETWORKS_EQUAL, lower_equal);
NN_LOWERING(ANEURALNETWORKS_NOT_EQUAL, lower_not_equal);
NN_LOWERING(ANEURALNETWORKS_LESS, lower_less);
NN_LOWERING(ANEURALNETWORKS_LESS_EQUAL, lower_less_equal);
NN_LOWERING(ANEURALNETWORKS_GREATER, lower_greater);
NN_LOWERING(ANEURALNETWORKS_GREATER_EQUAL, lower_greater_equal);
NN_LOWERING(ANEURALNETWORKS_SELECT, lower_select);
