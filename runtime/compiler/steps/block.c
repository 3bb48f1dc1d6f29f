#include "runtime/compiler/steps/block.h"

#include "runtime/compiler/lowering.h"
#include "runtime/compiler/steps/depthwise.h"
#include "runtime/compiler/steps/gemm_layer.h"
#include "runtime/compiler/steps/pieces.h"

enum { BLOCK_INPUT, BLOCK_RESIDUAL, BLOCK_INPUTS };
enum { BEFORE, DEPTHWISE, AFTER }; /* Each layer is packed as it would be alone. */

typedef struct nn_fused_block {
    nn_gemm_layer before, after; /* No phases where there is none. */
    nn_depthwise_layer depthwise;
    size_t band_lines; /* Of the output, at a time. */
    size_t ring_lines; /* Of the depthwise layer's input, held at once. */
    size_t ring_bytes, band_bytes, layer_scratch_bytes;
    size_t input_image_bytes, output_line_bytes;
    size_t strips; /* The tasks of one image. */
    uint64_t multiply_adds;
    const nn_recipe *recipes[NN_MOST_RECIPES];
} block;

/* The depthwise input line under tap 0 of `line`, moved by `offset` and kept within the input. */
static size_t input_line(const nn_window_axis *height, size_t line, size_t offset) {
    size_t padded = line * height->stride + offset;
    return nn_min(padded - nn_min(padded, height->padding_before), height->input);
}

static void fill_ring(const nn_step_run *run, const char *image, size_t first, size_t end,
                      char *ring, void *scratch) {
    const block *self = run->parameters;
    for (size_t count; first < end; first += count) {
        size_t slot = first % self->ring_lines;
        count = nn_min(end - first, self->ring_lines - slot);
        nn_run_gemm_band(&self->before,
                         &(nn_gemm_band){run->weights[BEFORE], image, first, first + count, 0,
                                         self->before.panel_count,
                                         ring + slot * self->depthwise.input_line_bytes, NULL,
                                         scratch, run->control});
    }
}

static void run_strip(const nn_step_run *run, size_t task, void *thread_scratch) {
    const block *self = run->parameters;
    const nn_depthwise_layer *depthwise = &self->depthwise;
    const nn_window_axis *height = &depthwise->layer.height;
    char *ring = thread_scratch, *band = ring + self->ring_bytes,
         *scratch = band + self->band_bytes;
    size_t strip = task % self->strips, image = task / self->strips, filled = 0;
    size_t line = height->output * strip / self->strips,
           end = height->output * (strip + 1) / self->strips;
    const char *input = (const char *)run->inputs[BLOCK_INPUT] + image * self->input_image_bytes;
    const char *residual = run->inputs[BLOCK_RESIDUAL];
    for (size_t count; line < end; line += count) {
        count = nn_divide_up(end - line, nn_divide_up(end - line, self->band_lines));
        size_t offset = (image * height->output + line) * self->output_line_bytes;
        char *output = (char *)run->outputs[0] + offset;
        if (self->before.phases) {
            size_t needed = input_line(height, line + count - 1, nn_window_reach(height));
            fill_ring(run, input, nn_max(filled, input_line(height, line, 0)), needed, ring,
                      scratch);
            filled = needed;
        }
        for (size_t i = 0; i < count; i++)
            nn_run_depthwise_line(depthwise, run->weights[DEPTHWISE],
                                  self->before.phases ? ring : input, self->ring_lines, line + i,
                                  (self->after.phases ? band : output) +
                                      i * depthwise->output_line_bytes,
                                  scratch, run->control);
        if (self->after.phases)
            nn_run_gemm_band(&self->after, &(nn_gemm_band){run->weights[AFTER], band, 0, count, 0,
                                                           self->after.panel_count, output,
                                                           residual ? residual + offset : NULL,
                                                           scratch, run->control});
    }
}

static void plan_bands(const nn_graph *graph, block *self) {
    /* Enough rows to repay reading the weights, and as few as that, to stay in the nearest cache.
     */
    const size_t fewest_pixels = 48;
    const nn_depthwise_layer *depthwise = &self->depthwise;
    const nn_layer *layer = &depthwise->layer;
    const nn_window_axis *height = &layer->height;
    self->band_lines = nn_min(nn_divide_up(fewest_pixels, layer->width.output), height->output);
    self->ring_lines = height->input;
    self->layer_scratch_bytes = depthwise->scratch_bytes;
    if (self->before.phases) {
        self->ring_lines = nn_min((self->band_lines - 1) * height->stride + nn_window_reach(height),
                                  height->input);
        self->ring_bytes =
            nn_round_up(self->ring_lines * depthwise->input_line_bytes, NN_ALIGNMENT);
        self->layer_scratch_bytes = nn_max(self->layer_scratch_bytes,
                                           nn_gemm_band_scratch(&self->before, self->ring_lines));
    }
    if (self->after.phases) {
        self->band_bytes =
            nn_round_up(self->band_lines * depthwise->output_line_bytes, NN_ALIGNMENT);
        self->layer_scratch_bytes =
            nn_max(self->layer_scratch_bytes, nn_gemm_band_scratch(&self->after, self->band_lines));
    }
    /* Each strip computes the lines above it again, so strips are longer than other tasks. */
    const double longest_strip_ns = 1e6;
    double line_ns =
        self->before.line_ns * height->stride + depthwise->line_ns + self->after.line_ns;
    size_t threads = nn_divide_up(graph->target.threads, layer->batches);
    size_t rounds = 1 + (size_t)(line_ns * height->output / longest_strip_ns) / threads;
    self->strips = nn_min(threads * rounds, height->output);
}

static bool lower_block(nn_graph *graph, nn_node *node) {
    const block *self = node->fusion.block;
    const char *gemm =
        (self->before.phases ? self->before.phases : self->after.phases)->product.kernel->name;
    node->step = (nn_step){
        .kernel = nn_graph_text(graph, "%s+%s", gemm, self->depthwise.kernel->name),
        .parameters = self,
        .task = run_strip,
        .task_count = self->depthwise.layer.batches * self->strips,
        .thread_scratch_bytes = self->ring_bytes + self->band_bytes + self->layer_scratch_bytes,
        .recipes = {self->recipes[BEFORE], self->recipes[DEPTHWISE], self->recipes[AFTER]},
        .overwritable_inputs = 1 << BLOCK_RESIDUAL,
        .multiply_adds = self->multiply_adds};
    return true;
}

NN_FUSED_LOWERING(NN_FUSED_BLOCK, lower_block);

static bool is_pointwise(const nn_window_axis *axis) {
    return axis->filter == 1 && axis->stride == 1 && axis->padding_before == 0 &&
           axis->input == axis->output;
}

/* Whether `layer` can be run by lines, and the tensor that it shares is too large to stay in cache
 * while its weights are small enough to. */
static bool is_worth_joining(const nn_layer *layer, const nn_tensor *shared) {
    return layer && !layer->is_transposed && !layer->compressed && !nn_layer_is_depthwise(layer) &&
           nn_layer_has_constant_weights(layer) &&
           nn_tensor_bytes(shared) / layer->batches > NN_CACHE_BYTES / 2 &&
           nn_tensor_bytes(&layer->filter) <= NN_CACHE_BYTES / 2;
}

static const nn_layer *joinable_before(const nn_node *node, const nn_layer *middle) {
    const nn_value *input = node->inputs[NN_LAYER_INPUT];
    const nn_layer *layer = nn_only_reader(input) ? nn_layer_of(input->producer) : NULL;
    /* A deep 3x3 layer would gain more from Winograd's method than from joining. */
    const size_t deepest_window = 8;
    bool fits = is_worth_joining(layer, &middle->input) &&
                input->producer->inputs[NN_LAYER_RESIDUAL]->tensor.omitted &&
                (layer->height.filter == 1 || layer->input_channels < deepest_window) &&
                layer->height.output == middle->height.input &&
                layer->width.output == middle->width.input &&
                layer->output_channels == middle->input_channels;
    return fits ? layer : NULL;
}

static const nn_layer *joinable_after(const nn_node *node, const nn_layer *middle) {
    const nn_node *reader = nn_only_reader(node->outputs[0]);
    const nn_layer *layer = nn_layer_of(reader);
    bool fits = is_worth_joining(layer, &middle->output) &&
                reader->inputs[NN_LAYER_INPUT] == node->outputs[0] &&
                is_pointwise(&layer->height) && is_pointwise(&layer->width) &&
                layer->height.input == middle->height.output &&
                layer->width.input == middle->width.output &&
                layer->input_channels == middle->output_channels;
    return fits ? layer : NULL;
}

void nn_fuse_block(nn_graph *graph, nn_node *depthwise) {
    const nn_layer *middle = nn_layer_of(depthwise);
    if (!nn_layer_has_constant_weights(middle)) return;
    const nn_layer *before = joinable_before(depthwise, middle),
                   *after = joinable_after(depthwise, middle);
    if (!before && !after) return;
    nn_node *first = before ? depthwise->inputs[NN_LAYER_INPUT]->producer : depthwise;
    nn_node *last = after ? nn_only_reader(depthwise->outputs[0]) : depthwise;
    block *self = nn_graph_keep(graph, NULL, sizeof *self);
    self->depthwise = nn_plan_depthwise_layer(graph, middle);
    if (before) self->before = nn_plan_gemm_layer(graph, before, false);
    if (after) self->after = nn_plan_gemm_layer(graph, after, false);
    if (before) self->recipes[BEFORE] = nn_gemm_layer_recipe(graph, &self->before, before);
    if (after) self->recipes[AFTER] = nn_gemm_layer_recipe(graph, &self->after, after);
    self->recipes[DEPTHWISE] = nn_depthwise_recipe(graph, &self->depthwise);
    self->multiply_adds = nn_layer_multiply_adds(middle) +
                          (before ? nn_layer_multiply_adds(before) : 0) +
                          (after ? nn_layer_multiply_adds(after) : 0);
    self->input_image_bytes =
        nn_tensor_bytes(&first->inputs[NN_LAYER_INPUT]->tensor) / middle->batches;
    self->output_line_bytes =
        after ? self->after.output_line_bytes : self->depthwise.output_line_bytes;
    plan_bands(graph, self);

    const char *label =
        nn_graph_text(graph, "%s%s%s%s%s", before ? first->label : "", before ? "+" : "",
                      depthwise->label, after ? "+" : "", after ? last->label : "");
    nn_value *inputs[] = {first->inputs[NN_LAYER_INPUT], last->inputs[NN_LAYER_RESIDUAL]};
    nn_graph_add_fused(graph, last, label, (nn_fusion){NN_FUSED_BLOCK, .block = self}, inputs,
                       BLOCK_INPUTS, last->outputs, 1);
    if (before) nn_graph_remove(graph, first);
    if (after) nn_graph_remove(graph, last);
    nn_graph_remove(graph, depthwise);
}
