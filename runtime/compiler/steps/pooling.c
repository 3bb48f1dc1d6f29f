/* The step for the three pools. */
#include "runtime/ops/pooling.h"
#include "runtime/compiler/steps/math_step.h"

typedef struct pooling_step {
    nn_math_step base; /* Tiles are of output rows and pixels. */
    nn_fold_parameters parameters;
    nn_window_axis height, width;
    size_t channels;
} pooling_step;

/* The end of the run of output pixels, from `x` on, whose windows are as wide as that of `x`. */
static size_t end_of_run(const nn_window_axis *width, size_t x, nn_pool_span columns) {
    if (columns.end - columns.first < width->filter) return x + 1;
    return ((size_t)width->input + width->padding_before - width->filter) / width->stride + 1;
}

static void pool_row(const nn_step_run *run, size_t row, size_t x, size_t end) {
    const pooling_step *step = run->parameters;
    const nn_window_axis *height = &step->height, *width = &step->width;
    nn_fold_parameters parameters = step->parameters;
    nn_pool_span rows = nn_pool_span_at(height, row % height->output);
    size_t channels = step->channels, top = row / height->output * height->input + rows.first;
    while (x < end) {
        nn_pool_span columns = nn_pool_span_at(width, x);
        nn_windows set = {
            .windows = {nn_min(end, end_of_run(width, x, columns)) - x, width->stride * channels},
            .rows = {rows.end - rows.first, width->input * channels},
            .columns = {columns.end - columns.first, channels},
            .channels = channels,
        };
        size_t terms = parameters.fold == NN_FOLD_MAXIMUM ? 1 : set.rows.count * set.columns.count;
        parameters.multiplier = nn_average_multiplier(terms);
        parameters.divisor = (float)terms;
        step->base.kernels->fold_windows(
            &parameters, &set,
            nn_element_address(&parameters.input, run->inputs[0],
                               (top * width->input + columns.first) * channels),
            nn_element_address(&parameters.output, run->outputs[0],
                               (row * width->output + x) * channels));
        x += set.windows.count;
    }
}

static void run_pooling(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const pooling_step *step = run->parameters;
    nn_tile tile = nn_tile_of(&step->base.tiling, index);
    for (size_t row = tile.first_row; row < tile.end_row; row++)
        pool_row(run, row, tile.first_column, tile.first_column + tile.columns);
}

static bool lower_pooling(nn_graph *graph, nn_node *node) {
    nn_call call = nn_node_call(graph, node);
    nn_pooling pooling;
    nn_graph_require(graph, nn_read_pooling(&call, &pooling));
    nn_image image = nn_image_as_nhwc(pooling.output_image);
    pooling_step step = {
        .height = pooling.height, .width = pooling.width, .channels = image.channels};
    nn_fold_parameters *parameters = &step.parameters;
    parameters->fold = nn_node_is(node, ANEURALNETWORKS_MAX_POOL_2D)  ? NN_FOLD_MAXIMUM
                       : nn_node_is(node, ANEURALNETWORKS_L2_POOL_2D) ? NN_FOLD_ROOT_OF_SQUARES
                                                                      : NN_FOLD_SUM;
    size_t terms =
        nn_min(step.height.filter, step.height.input) * nn_min(step.width.filter, step.width.input);
    if (!nn_format_of(pooling.input, NN_UNBOUNDED, &parameters->input) ||
        !nn_format_of(pooling.output, pooling.activation, &parameters->output) ||
        terms > nn_most_terms(parameters->input.storage))
        return false;
    double pixel_ns = (double)(terms * nn_max(image.channels, NN_BLOCK)) * NN_SIMPLE_ELEMENT_NS;
    step.base.tiling =
        nn_plan_tiles(graph, (size_t)image.batches * image.height, image.width, 1, pixel_ns);
    nn_set_math_step(graph, node, "pool", parameters->input.storage, &step, sizeof step,
                     run_pooling);
    return true;
}

NN_LOWERING(ANEURALNETWORKS_AVERAGE_POOL_2D, lower_pooling);
NN_LOWERING(ANEURALNETWORKS_MAX_POOL_2D, lower_pooling);
NN_LOWERING(ANEURALNETWORKS_L2_POOL_2D, lower_pooling);
