/* The steps of L2, instance and local response normalization. */
#include "runtime/compiler/steps/lines.h"
#include "runtime/ops/window.h"

typedef struct normalization_step {
    nn_math_step base;
    nn_lines lines;
    nn_norm_parameters norm; /* Its input's format is always set. */
    nn_response_parameters response;
    bool is_local;
} normalization_step;

static void run_lines(const nn_step_run *run, size_t index, void *scratch) {
    const normalization_step *step = run->parameters;
    nn_tile tile = nn_tile_of(&step->base.tiling, index);
    nn_line_set set = {tile.columns, step->lines.length, step->lines.stride};
    for (size_t row = tile.first_row; row < tile.end_row; row++) {
        size_t first =
            nn_line_element(&step->lines, row * step->base.tiling.columns + tile.first_column, 0);
        const void *input = nn_element_address(&step->norm.input, run->inputs[0], first);
        void *output = nn_element_address(&step->norm.input, run->outputs[0], first);
        if (step->is_local)
            step->base.kernels->normalize_responses(&step->response, set, input, output, scratch);
        else
            step->base.kernels->scale_to_norm(&step->norm, set, input, output);
    }
}

static bool set_step(nn_graph *graph, nn_node *node, normalization_step *step, double element_ns) {
    const nn_tensor *input = &node->inputs[0]->tensor, *output = &node->outputs[0]->tensor;
    if (!nn_format_of(input, NN_UNBOUNDED, &step->norm.input) ||
        !nn_format_of(output, NN_UNBOUNDED, &step->norm.output))
        return false;
    step->norm.input_scale = input->scale, step->norm.output_scale = output->scale;
    step->response.format = step->norm.input;
    step->base.tiling = nn_tile_lines(graph, &step->lines, element_ns);
    nn_set_math_step(graph, node, step->is_local ? "response" : "norm", step->norm.input.storage,
                     step, sizeof *step, run_lines);
    node->step.overwritable_inputs = !step->is_local;
    return true;
}

static bool lower_l2(nn_graph *graph, nn_node *node) {
    /* FP64 sums this many squares of 16-bit numbers exactly. */
    const size_t longest_quantized_line = 1 << 23;
    nn_call call = nn_node_glance(graph, node);
    normalization_step step = {.norm = {.epsilon = nn_float(&call, "epsilon"), .beta = -0.0}};
    nn_graph_require(graph, nn_read_lines(&call, &step.lines));
    if (isnan(step.norm.epsilon) ||
        (nn_is_quantized(call.inputs) && step.lines.length > longest_quantized_line))
        return false;
    return set_step(graph, node, &step, NN_COSTLY_ELEMENT_NS);
}

static bool lower_instance(nn_graph *graph, nn_node *node) {
    nn_call call = nn_node_glance(graph, node);
    nn_image image = nn_image_of(&call.inputs->shape, nn_flag(&call, "nchw"));
    normalization_step step = {.lines = {.count = (size_t)image.batches * image.channels,
                                         .length = (size_t)image.height * image.width,
                                         .stride = image.nchw ? 1 : image.channels},
                               .norm = {.standardizes = true,
                                        .epsilon = nn_float(&call, "epsilon"),
                                        .gamma = nn_float(&call, "gamma"),
                                        .beta = nn_float(&call, "beta")}};
    return set_step(graph, node, &step, NN_COSTLY_ELEMENT_NS);
}

static bool lower_local_response(nn_graph *graph, nn_node *node) {
    /* Past this, a sum in FP32 drifts, and one line could hold a task for long. */
    const size_t widest_radius = 64;
    nn_call call = nn_node_glance(graph, node);
    normalization_step step = {.response = {.bias = nn_float(&call, "bias"),
                                            .alpha = nn_float(&call, "alpha"),
                                            .beta = nn_float(&call, "beta")},
                               .is_local = true};
    nn_graph_require(graph, nn_read_lines(&call, &step.lines));
    size_t radius = step.response.radius =
        nn_min((size_t)nn_int(&call, "radius"), step.lines.length - 1);
    if (radius > widest_radius ||
        !(step.response.bias > 0 && step.response.alpha > 0 && step.response.beta > 0) ||
        !set_step(graph, node, &step, NN_COSTLY_ELEMENT_NS + (double)radius * NN_SIMPLE_ELEMENT_NS))
        return false;
    if (step.lines.stride == 1)
        node->step.thread_scratch_bytes =
            (step.lines.length + 2 * radius + NN_BLOCK) * sizeof(float);
    return true;
}

NN_LOWERING(ANEURALNETWORKS_L2_NORMALIZATION, lower_l2);
NN_LOWERING(ANEURALNETWORKS_INSTANCE_NORMALIZATION, lower_instance);
NN_LOWERING(ANEURALNETWORKS_LOCAL_RESPONSE_NORMALIZATION, lower_local_response);
