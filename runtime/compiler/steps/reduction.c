/* The step for MEAN and the numeric reductions. */
#include "runtime/ops/reduction.h"
#include "runtime/compiler/steps/math_step.h"

typedef struct reduction_step {
    nn_math_step base;
    nn_fold_parameters parameters;
    nn_walk kept;
    nn_span outer, inner; /* The reduced axes. */
} reduction_step;

/* For a reduction of the last axes. Tiles are of outputs. */
static void run_rows(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const reduction_step *step = run->parameters;
    const nn_format *format = &step->parameters.input;
    nn_tile tile = nn_tile_of(&step->base.tiling, index);
    size_t first = tile.first_column, length = step->inner.count;
    step->base.kernels->fold_rows(&step->parameters, tile.columns, length,
                                  nn_element_address(format, run->inputs[0], first * length),
                                  nn_element_address(format, run->outputs[0], first));
}

/* A row of the tiling is a run of outputs whose inputs lie side by side. */
static void run_windows(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const reduction_step *step = run->parameters;
    const nn_format *format = &step->parameters.input;
    nn_tile tile = nn_tile_of(&step->base.tiling, index);
    nn_windows set = {{1, 0}, step->outer, step->inner, tile.columns};
    for (size_t row = tile.first_row; row < tile.end_row; row++) {
        size_t first = row * step->base.tiling.columns + tile.first_column;
        step->base.kernels->fold_windows(
            &step->parameters, &set,
            nn_element_address(format, run->inputs[0], nn_walk_offset(&step->kept, 0, first)),
            nn_element_address(format, run->outputs[0], first));
    }
}

/* The axis that has `later` axes after it, or one of a single position. */
static nn_span trailing_axis(const nn_walk *walk, uint32_t later) {
    if (later >= walk->rank) return (nn_span){1, 0};
    return (nn_span){walk->dims[walk->rank - 1 - later], walk->strides[0][walk->rank - 1 - later]};
}

static bool lower_reduction(nn_graph *graph, nn_node *node, nn_fold fold) {
    nn_call call = nn_node_call(graph, node);
    nn_reduction reduction;
    nn_graph_require(graph, nn_read_reduction(&call, &reduction));
    size_t terms = nn_walk_count(&reduction.reduced), outputs = nn_walk_count(&reduction.kept);
    reduction_step step = {
        .parameters = {fold, .multiplier = reduction.multiplier,
                       .divisor = reduction.code == ANEURALNETWORKS_MEAN ? (float)terms : 1},
        .kept = reduction.kept,
        .outer = trailing_axis(&reduction.reduced, 1),
        .inner = trailing_axis(&reduction.reduced, 0),
    };
    if (!nn_format_of(reduction.input, NN_UNBOUNDED, &step.parameters.input) ||
        !nn_format_of(reduction.output, NN_UNBOUNDED, &step.parameters.output) ||
        reduction.reduced.rank > 2)
        return false;
    nn_encoding storage = step.parameters.input.storage;
    if (nn_is_scaled(storage) &&
        (step.parameters.fold == NN_FOLD_PRODUCT || terms > nn_most_terms(storage)))
        return false;

    double output_ns = (double)terms * NN_SIMPLE_ELEMENT_NS;
    bool by_rows = reduction.reduced.rank == 1 && step.inner.stride == 1;
    nn_span last_kept = trailing_axis(&reduction.kept, 0);
    size_t side_by_side = last_kept.stride == 1 ? last_kept.count : 1;
    step.base.tiling = by_rows ? nn_plan_tiles(graph, 1, outputs, 1, output_ns + 2)
                               : nn_plan_tiles(graph, outputs / side_by_side, side_by_side,
                                               NN_CUT_ELEMENTS, output_ns);
    nn_set_math_step(graph, node, "reduce", storage, &step, sizeof step,
                     by_rows ? run_rows : run_windows);
    return true;
}

#define LOWER_AS(NAME, fold)                                                                       \
    static bool lower_##NAME(nn_graph *graph, nn_node *node) {                                     \
        return lower_reduction(graph, node, fold);                                                 \
    }                                                                                              \
    NN_LOWERING(ANEURALNETWORKS_##NAME, lower_##NAME)

LOWER_AS(MEAN, NN_FOLD_SUM);
LOWER_AS(REDUCE_SUM, NN_FOLD_SUM);
LOWER_AS(REDUCE_PROD, NN_FOLD_PRODUCT);
LOWER_AS(REDUCE_MAX, NN_FOLD_MAXIMUM);
LOWER_AS(REDUCE_MIN, NN_FOLD_MINIMUM);
