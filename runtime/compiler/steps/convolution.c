#include "runtime/compiler/steps/convolution.h"

#include "runtime/compiler/lowering.h"
#include "runtime/compiler/steps/gemm_layer.h"
#include "runtime/compiler/steps/pieces.h"

typedef struct convolution {
    nn_layer_step step;
    nn_gemm_layer layer;
    nn_pieces pieces;
} convolution;

static void run_task(const nn_step_run *run, size_t task, void *scratch) {
    const convolution *self = run->parameters;
    const nn_gemm_layer *layer = &self->layer;
    const char *residual = run->inputs[NN_LAYER_RESIDUAL];
    nn_piece piece;
    for (size_t i = 0; nn_piece_of(&self->pieces, task, i, &piece); i++) {
        size_t offset =
            piece.image * layer->output_image_bytes + piece.first_line * layer->output_line_bytes;
        nn_run_gemm_band(layer, &(nn_gemm_band){run->weights[0],
                                                (const char *)run->inputs[NN_LAYER_INPUT] +
                                                    piece.image * layer->input_image_bytes,
                                                piece.first_line, piece.end_line, piece.first_panel,
                                                piece.end_panel, (char *)run->outputs[0] + offset,
                                                residual ? residual + offset : NULL, scratch,
                                                run->control});
    }
}

/* Whether the layer is one pixel's channels times the weights, with nothing to pad. */
static bool is_plain_row(const nn_gemm_layer *layer) {
    const nn_gemm_phase *phase = layer->phases;
    return layer->images * layer->lines * layer->line_length * layer->phase_count * layer->groups ==
               1 &&
           phase->y.taps * phase->x.taps == 1 && !phase->y.origin && !phase->x.origin &&
           phase->product.padded_depth == layer->input_channels;
}

/* Such a layer may take less time than finding a piece and its band would. */
static void run_plain_row(const nn_step_run *run, size_t task, void *scratch) {
    (void)task;
    const nn_gemm_layer *layer = &((const convolution *)run->parameters)->layer;
    const nn_product *product = &layer->phases->product;
    const void *row = run->inputs[NN_LAYER_INPUT];
    if (layer->phases->is_staged) {
        nn_stage_elements(product, scratch, row, layer->input_channels, layer->element_size);
        row = scratch;
    }
    int32_t row_term;
    nn_multiply(product, &(nn_product_job){nn_plain_rows(row, 1, 0), run->weights[0], 0,
                                           product->panel_count, run->outputs[0], 0,
                                           layer->output_element_size,
                                           run->inputs[NN_LAYER_RESIDUAL], &row_term});
}

/* Each panel sweeps the whole band. Weights that stay in cache allow short bands, whose rows and
 * results stay closer still; other weights are fetched once a band, which must then be long. */
static size_t choose_band_lines(const nn_gemm_layer *layer) {
    const nn_gemm_phase *phase = layer->phases;
    const size_t fewest_rows = 96, fewest_staged_lines = 4;
    size_t lines = nn_divide_up(fewest_rows, layer->line_length);
    if (phase->y.taps > 1) lines = nn_max(lines, nn_max(fewest_staged_lines, phase->y.dilation));
    if (layer->weight_bytes <= NN_CACHE_BYTES / 2) return lines;
    return nn_max(lines, NN_CACHE_BYTES / (phase->y.stride * phase->line_bytes));
}

void nn_lower_gemm_layer(nn_graph *graph, nn_node *node) {
    const nn_layer *lifted = nn_layer_of(node);
    convolution *self = nn_graph_keep(graph, NULL, sizeof *self);
    const nn_gemm_layer *layer = &self->layer;
    self->layer = nn_plan_gemm_layer(graph, lifted, true);
    size_t moved = nn_tensor_bytes(&lifted->input) + nn_tensor_bytes(&lifted->output);
    self->pieces =
        nn_cut_product(graph, (nn_product_work){layer->images, layer->lines, layer->panel_count,
                                                choose_band_lines(layer), layer->line_ns,
                                                layer->weight_bytes, moved});
    self->step = (nn_layer_step){
        nn_pack_gemm_layer,      layer,
        layer->weight_bytes,     run_task,
        self->pieces.task_count, nn_gemm_band_scratch(layer, self->pieces.band_lines)};
    if (self->pieces.task_count == 1 && is_plain_row(layer)) self->step.task = run_plain_row;
    nn_set_layer_step(node, &self->step, layer->phases->product.kernel->name,
                      nn_gemm_layer_recipe(graph, layer, lifted));
}
