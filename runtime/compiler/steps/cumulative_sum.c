/* The step for CUMSUM, whose tiles are of lines. Floats sum in double precision, as in the
 * reference code, since a long line would otherwise drift. */
#include "runtime/compiler/steps/math_step.h"
#include "runtime/ops/lines.h"

typedef struct sum_step {
    nn_tiling tiling;
    nn_lines lines;
    bool exclusive, reverse;
} sum_step;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define SUM_TASK(name, type, total_type)                                                           \
    static void name(const nn_step_run *run, size_t index, void *scratch) {                        \
        (void)scratch;                                                                             \
        const sum_step step = *(const sum_step *)run->parameters;                                  \
        const type *input = run->inputs[0];                                                        \
        type *output = run->outputs[0];                                                            \
        size_t stride = step.reverse ? -step.lines.stride : step.lines.stride;                     \
        nn_tile tile = nn_tile_of(&step.tiling, index);                                            \
        for (size_t line = tile.first_column; line < tile.first_column + tile.columns; line++) {   \
            size_t at =                                                                            \
                nn_line_element(&step.lines, line, step.reverse ? step.lines.length - 1 : 0);      \
            total_type total = 0;                                                                  \
            for (size_t i = 0; i < step.lines.length; i++, at += stride) {                         \
                total_type before = total;                                                         \
                total += input[at];                                                                \
                output[at] = (type)(step.exclusive ? before : total);                              \
            }                                                                                      \
        }                                                                                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

SUM_TASK(sum_floats, float, double)
SUM_TASK(sum_ints, uint32_t, uint32_t)
SUM_TASK(sum_longs, uint64_t, uint64_t)

static bool lower_cumulative_sum(nn_graph *graph, nn_node *node) {
    const double element_ns = 1;
    nn_call call = nn_node_call(graph, node);
    int32_t type = call.outputs->type;
    if (type != NN_F32 && type != NN_I32 && type != NN_I64) return false;
    sum_step step = {.exclusive = nn_flag(&call, "exclusive"),
                     .reverse = nn_flag(&call, "reverse")};
    nn_graph_require(graph, nn_read_lines(&call, &step.lines));
    step.tiling = nn_plan_tiles(graph, 1, step.lines.count, step.lines.stride > 1 ? NN_BLOCK : 1,
                                element_ns * (double)step.lines.length);
    node->step = (nn_step){.kernel = "cumulative_sum",
                           .parameters = nn_graph_keep(graph, &step, sizeof step),
                           .task = type == NN_F32   ? sum_floats
                                   : type == NN_I32 ? sum_ints
                                                    : sum_longs,
                           .task_count = step.tiling.task_count,
                           .overwritable_inputs = 1};
    return true;
}

NN_LOWERING(NNAPID_CUMSUM, lower_cumulative_sum);
