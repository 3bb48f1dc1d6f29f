#include "runtime/compiler/steps/layer_normalization.h"

#include "runtime/compiler/constants.h"
#include "runtime/compiler/steps/math_step.h"

typedef struct normalization_step {
    nn_math_step base;
    nn_normalization_parameters parameters;
    size_t length;
} normalization_step;

static void run_normalization(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const normalization_step *step = run->parameters;
    const nn_format *format = &step->parameters.format;
    nn_tile tile = nn_tile_of(&step->base.tiling, index);
    size_t first = tile.first_column * step->length;
    step->base.kernels->normalize_rows(&step->parameters, tile.columns, step->length,
                                       nn_element_address(format, run->inputs[0], first),
                                       nn_element_address(format, run->outputs[0], first));
}

static const float *keep_row(nn_graph *graph, nn_value *constant, float otherwise, size_t length) {
    float *row = nn_graph_keep(graph, NULL, (length + NN_BLOCK) * sizeof *row);
    size_t count = constant ? nn_element_count(&constant->tensor) : 0;
    if (constant) nn_constant_data(graph, constant);
    for (size_t i = 0; i < length; i++)
        row[i] = count ? (float)nn_load(&constant->tensor, i % count) : otherwise;
    return row;
}

bool nn_lower_layer_normalization(nn_graph *graph, nn_node *node) {
    const nn_layer_normalization *layer = node->fusion.normalization;
    const nn_tensor *input = &node->inputs[0]->tensor;
    size_t length = input->shape.dims[input->shape.rank - 1];
    normalization_step step = {
        .base.tiling = nn_plan_tiles(graph, 1, nn_element_count(input) / length, 1,
                                     (double)(length + NN_BLOCK) * 2 * NN_SIMPLE_ELEMENT_NS),
        .parameters = {.epsilon = layer->epsilon,
                       .gamma = keep_row(graph, layer->gamma, 1, length),
                       .beta = keep_row(graph, layer->beta, 0, length)},
        .length = length,
    };
    nn_format_of(input, NN_UNBOUNDED, &step.parameters.format);
    nn_set_math_step(graph, node, "normalize", step.parameters.format.storage, &step, sizeof step,
                     run_normalization);
    node->step.overwritable_inputs = 1;
    return true;
}

NN_FUSED_LOWERING(NN_FUSED_NORMALIZATION, nn_lower_layer_normalization);
