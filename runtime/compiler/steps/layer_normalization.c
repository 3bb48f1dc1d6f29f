/* The step of LAYER_NORMALIZATION and RMS_NORMALIZATION, which nn_specialize has given the last
 * axes, and a gamma and a beta of one row or one element. */
#include "runtime/ops/layer_normalization.h"
#include "runtime/compiler/steps/math_step.h"

typedef struct normalization_step {
    nn_math_step base;
    nn_normalization_parameters parameters;
    size_t length, factor_counts[2]; /* 0 for one that is omitted. */
} normalization_step;

static void run_rows(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const normalization_step *step = run->parameters;
    nn_normalization_parameters parameters = step->parameters;
    parameters.gamma = run->scratch;
    parameters.beta = parameters.gamma + step->length + NN_BLOCK;
    nn_tile tile = nn_tile_of(&step->base.tiling, index);
    size_t first = tile.first_column * step->length;
    step->base.kernels->normalize_rows(
        &parameters, tile.columns, step->length,
        nn_element_address(&parameters.format, run->inputs[0], first),
        nn_element_address(&parameters.format, run->outputs[0], first));
}

static int run_normalization(const nn_step_run *run) {
    const normalization_step *step = run->parameters;
    nn_conversion_parameters widening = {step->parameters.format, nn_plain_format(NN_STORED_F32),
                                         1};
    for (size_t i = 0; i < 2; i++) {
        float *row = (float *)run->scratch + i * (step->length + NN_BLOCK);
        size_t count = step->factor_counts[i];
        *row = i == 0 ? 1 : 0;
        step->base.kernels->convert(&widening, count, run->inputs[NN_NORMALIZED_GAMMA + i], row);
        for (size_t at = count; at < step->length + NN_BLOCK; at++) row[at] = *row;
    }
    run->run_tasks(run, step->base.tiling.task_count, run_rows);
    return 0;
}

static bool lower_normalization(nn_graph *graph, nn_node *node) {
    nn_call call = nn_node_glance(graph, node);
    nn_layer_normalization layer;
    nn_graph_require(graph, nn_read_layer_normalization(&call, &layer));
    const nn_shape *shape = &layer.input->shape;
    uint32_t first = shape->rank - (uint32_t)__builtin_popcount(layer.axes);
    size_t length = nn_shape_span(shape, first, shape->rank);
    normalization_step step = {
        .base.tiling = nn_plan_tiles(graph, 1, nn_shape_span(shape, 0, first), 1,
                                     (double)(length + NN_BLOCK) * 2 * NN_SIMPLE_ELEMENT_NS),
        .parameters = {.epsilon = layer.epsilon, .centers = layer.centers},
        .length = length,
        .factor_counts = {layer.gamma ? nn_element_count(layer.gamma) : 0,
                          layer.beta ? nn_element_count(layer.beta) : 0},
    };
    if (!nn_normalizes_rows(&layer) ||
        !nn_format_of(layer.input, NN_UNBOUNDED, &step.parameters.format))
        return false;
    nn_set_math_step(graph, node, "normalize", step.parameters.format.storage, &step, sizeof step,
                     NULL);
    node->step.run = run_normalization;
    node->step.scratch_bytes = 2 * (length + NN_BLOCK) * sizeof(float);
    node->step.overwritable_inputs = 1;
    return true;
}

NN_LOWERING(NNAPID_LAYER_NORMALIZATION, lower_normalization);
NN_LOWERING(NNAPID_RMS_NORMALIZATION, lower_normalization);
