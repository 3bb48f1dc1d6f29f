#include "runtime/compiler/steps/layer.h"

#include <string.h>

#include "runtime/compiler/lowering.h"
#include "runtime/compiler/steps/sum_bound.h"

/* A transposed convolution is planned once for each position within its stride. */
enum { MOST_PHASES = 1024 };

nn_layer *nn_layer_of(const nn_node *node) {
    if (!node || node->fusion.kind != NN_FUSED_LAYER) return NULL;
    nn_layer *layer = node->fusion.layer;
    layer->input = node->inputs[NN_LAYER_INPUT]->tensor;
    layer->filter = node->inputs[NN_LAYER_FILTER]->tensor;
    layer->bias = node->inputs[NN_LAYER_BIAS]->tensor;
    layer->output = node->outputs[0]->tensor;
    layer->sources[NN_SOURCE_FILTER] = node->inputs[NN_LAYER_FILTER];
    layer->sources[NN_SOURCE_BIAS] = node->inputs[NN_LAYER_BIAS];
    return layer;
}

static double padded_length(const nn_window_axis *axis, bool is_transposed) {
    if (is_transposed) return (double)axis->output / axis->stride + axis->filter + 1;
    return (axis->output - 1.0) * axis->stride + (double)nn_window_reach(axis);
}

bool nn_layer_is_compact(const nn_layer *layer) {
    const nn_window_axis *height = &layer->height, *width = &layer->width;
    if (layer->is_transposed && (uint64_t)height->stride * width->stride > MOST_PHASES)
        return false;
    double padded =
        padded_length(height, layer->is_transposed) * padded_length(width, layer->is_transposed);
    return padded <= 32.0 * height->input * width->input + 4096;
}

static bool is_layer_operation(const nn_node *node) {
    return nn_node_is(node, ANEURALNETWORKS_CONV_2D) ||
           nn_node_is(node, ANEURALNETWORKS_DEPTHWISE_CONV_2D) ||
           nn_node_is(node, ANEURALNETWORKS_GROUPED_CONV_2D) ||
           nn_node_is(node, ANEURALNETWORKS_TRANSPOSE_CONV_2D) ||
           nn_node_is(node, ANEURALNETWORKS_FULLY_CONNECTED);
}

bool nn_lift_layer(nn_graph *graph, nn_node *node) {
    if (!is_layer_operation(node) || nn_has_empty_tensor(node)) return false;
    nn_call call = nn_node_glance(graph, node);
    nn_convolution read;
    nn_graph_require(graph, nn_read_convolution(&call, &read));
    bool is_depthwise = read.kind == NN_DEPTHWISE;
    size_t column_stride = is_depthwise ? read.output_channels : read.input_channels / read.groups;
    size_t row_stride = column_stride * read.width.filter;
    nn_layer layer = {read.batches,
                      read.input_channels,
                      read.output_channels,
                      read.groups,
                      read.height,
                      read.width,
                      read.kind == NN_TRANSPOSED,
                      is_depthwise ? 1 : row_stride * read.height.filter,
                      row_stride,
                      column_stride,
                      read.activation};
    if (read.nchw ||
        !nn_choose_gemm(graph, read.input, nn_node_input(node, "filter"), read.output) ||
        !nn_layer_is_compact(&layer) || !nn_layer_sums_fit(&read))
        return false;
    nn_value *none =
        nn_graph_value(graph, &(nn_tensor){.type = read.output->type, .omitted = true});
    nn_value *inputs[] = {nn_node_input(node, "input"), nn_node_input(node, "filter"),
                          read.bias ? nn_node_input(node, "bias") : none, none};
    nn_layer *kept = memcpy(nn_graph_allocate(graph, 1, sizeof layer), &layer, sizeof layer);
    nn_graph_add_fused(graph, node, node->label, (nn_fusion){NN_FUSED_LAYER, .layer = kept}, inputs,
                       NN_LAYER_INPUTS, node->outputs, 1);
    nn_graph_remove(graph, node);
    return true;
}

const nn_gemm_kernel *nn_layer_gemm(nn_graph *graph, const nn_layer *layer) {
    if (layer->gemm) return layer->gemm;
    const nn_gemm_kernel *thin = graph->target.kernels->layers.gemm[NN_GEMM_THIN_DOT];
    bool is_one_row = layer->batches * layer->height.output * layer->width.output == 1;
    if (thin && is_one_row && (layer->input.type == NN_QU8 || layer->input.type == NN_QS8) &&
        nn_type(layer->filter.type)->size == 1 &&
        nn_suits_dot_product(&layer->input, &layer->filter, &layer->output))
        return thin;
    return nn_choose_gemm(graph, &layer->input, layer->sources[NN_SOURCE_FILTER], &layer->output);
}

bool nn_layer_is_depthwise(const nn_layer *layer) {
    return layer->groups > 1 && layer->groups == layer->input_channels &&
           layer->groups == layer->output_channels;
}

bool nn_layer_has_constant_weights(const nn_layer *layer) {
    return nn_is_constant(layer->sources[NN_SOURCE_FILTER]) &&
           (nn_is_constant(layer->sources[NN_SOURCE_BIAS]) || layer->bias.omitted);
}

nn_finish nn_layer_finish(const nn_layer *layer) {
    nn_finish finish = nn_finish_of(&layer->output, layer->activation);
    finish.is_hard_swish = layer->is_hard_swish;
    return finish;
}

uint64_t nn_layer_multiply_adds(const nn_layer *layer) {
    uint64_t pixels = layer->is_transposed ? (uint64_t)layer->height.input * layer->width.input
                                           : (uint64_t)layer->height.output * layer->width.output;
    return layer->batches * pixels * nn_element_count(&layer->filter);
}

static int pack_and_run(const nn_step_run *run) {
    const nn_layer_step *step = run->parameters;
    nn_step_run packed = *run;
    packed.weights[0] = run->scratch;
    step->pack(step->pack_context, (const void *const *)run->inputs + NN_LAYER_FILTER,
               run->scratch);
    run->run_tasks(&packed, step->task_count, step->task);
    return 0;
}

void nn_set_layer_step(nn_node *node, const nn_layer_step *step, const char *kernel,
                       const nn_recipe *recipe) {
    const nn_layer *layer = node->fusion.layer;
    node->step = (nn_step){.kernel = kernel,
                           .parameters = step,
                           .thread_scratch_bytes = step->thread_scratch_bytes,
                           .overwritable_inputs = 1 << NN_LAYER_RESIDUAL,
                           .multiply_adds = nn_layer_multiply_adds(layer)};
    if (!recipe) {
        node->step.run = pack_and_run;
        node->step.scratch_bytes = step->weight_bytes;
        return;
    }
    node->step.task = step->task;
    node->step.task_count = step->task_count;
    node->step.recipes[0] = recipe;
    node->step.packed_inputs = 1 << NN_LAYER_FILTER | 1 << NN_LAYER_BIAS;
}
