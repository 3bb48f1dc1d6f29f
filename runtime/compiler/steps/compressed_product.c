#include "runtime/compiler/steps/compressed_product.h"

#include <string.h>

#include "runtime/compiler/lowering.h"
#include "runtime/compiler/steps/pieces.h"

typedef struct product {
    nn_compressed_matrix matrix;
    nn_rounding rounding;
    nn_row_source source;
    const nn_gemm_kernel *gemm;
    nn_finish finish;
    size_t rows, row_stride;
    bool stages;    /* The rows are first quantized or padded, into the step's scratch. */
    bool owns_rows; /* Each task stages its own band, and multiplies it by all the weights. */
    size_t staged_per_task, band_rows, bands, panels_per_task, chunks;
} product;

static bool is_pointwise(const nn_window_axis *axis) {
    return axis->filter == 1 && !axis->padding_before && axis->input == axis->output &&
           (axis->stride == 1 || axis->output == 1);
}

/* A convolution uses each weight for many pixels. So unless it may multiply bytes, a small one
 * gains more from the blocks that real weights allow. */
static bool repays(const nn_node *node, const nn_layer *layer) {
    const size_t fewest_convolution_weights = 1 << 18;
    return layer->filter.shape.rank == 2 ||
           nn_element_count(&layer->filter) >= fewest_convolution_weights ||
           nn_node_is(nn_maker_of_rows(node), NNAPID_FAKE_QUANTIZE_BLOCKS);
}

const nn_node *nn_maker_of_rows(const nn_node *node) {
    const nn_node *maker = node->inputs[NN_LAYER_INPUT]->producer;
    while (nn_node_is_view(maker)) maker = maker->inputs[0]->producer;
    return maker;
}

bool nn_find_layer_matrix(nn_graph *graph, const nn_node *node, nn_compressed_matrix *matrix) {
    const nn_layer *layer = nn_layer_of(node);
    return layer && nn_type(layer->input.type)->is_float && !layer->gemm && layer->groups == 1 &&
           layer->channel_stride == layer->input_channels && is_pointwise(&layer->height) &&
           is_pointwise(&layer->width) && repays(node, layer) &&
           nn_find_compressed_matrix(graph, layer->sources[NN_SOURCE_FILTER],
                                     layer->output_channels, matrix);
}

static void stage_bytes(const product *self, const nn_step_run *run, size_t row, char *to) {
    const nn_compressed_layout *layout = &self->matrix.layout;
    const uint8_t *zero_point = run->inputs[NN_ROWS_ZERO_POINT];
    uint8_t flip = self->source == NN_ROWS_OF_SIGNED_BYTES ? 0x80 : 0;
    nn_byte_format format = {flip, (zero_point ? *zero_point : 0) ^ flip};
    self->matrix.format->copy_row(
        layout, format, *(const float *)run->inputs[NN_ROWS_SCALE],
        (const uint8_t *)run->inputs[NN_LAYER_INPUT] + row * layout->depth, to);
}

static void stage_reals(const product *self, const nn_step_run *run, size_t row, char *to) {
    const nn_compressed_layout *layout = &self->matrix.layout;
    const float *from = (const float *)run->inputs[NN_LAYER_INPUT] + row * layout->depth;
    size_t bytes = layout->depth * sizeof *from;
    if (self->source == NN_ROWS_TO_ROUND)
        self->matrix.format->quantize_row(layout, self->rounding, from, to);
    else
        memset((char *)memcpy(to, from, bytes) + bytes, 0, self->row_stride - bytes);
}

static void stage_rows(const nn_step_run *run, size_t task, void *scratch) {
    (void)scratch;
    const product *self = run->parameters;
    bool are_reals = self->source == NN_ROWS_OF_REALS || self->source == NN_ROWS_TO_ROUND;
    size_t end = nn_min((task + 1) * self->staged_per_task, self->rows);
    for (size_t i = task * self->staged_per_task; i < end; i++)
        (are_reals ? stage_reals : stage_bytes)(self, run, i,
                                                (char *)run->scratch + i * self->row_stride);
}

static void multiply_expanded(const product *self, const nn_compressed_job *job, float *panel) {
    self->matrix.format->expand(job, panel);
    nn_gemm_job gemm = {nn_plain_rows(job->rows, job->row_count, job->row_stride),
                        panel,
                        job->columns,
                        job->output,
                        job->output_stride,
                        job->residual,
                        .finish = job->finish};
    gemm.rows.segment_count = 1;
    gemm.rows.steps = job->layout->depth;
    self->gemm->multiply(&gemm);
}

static void multiply(const nn_step_run *run, size_t task, void *scratch) {
    const product *self = run->parameters;
    const nn_compressed_matrix *matrix = &self->matrix;
    const float *bias = run->inputs[NN_LAYER_BIAS], *residual = run->inputs[NN_LAYER_RESIDUAL];
    const char *rows = self->stages ? run->scratch : run->inputs[NN_LAYER_INPUT];
    if (self->stages && self->owns_rows) stage_rows(run, task, scratch);
    size_t row = task / self->chunks * self->band_rows;
    size_t panel = task % self->chunks * self->panels_per_task;
    size_t end = nn_min(panel + self->panels_per_task, matrix->panel_count);
    nn_compressed_job job = {&matrix->layout,
                             .rows = rows + row * self->row_stride,
                             .row_count = nn_min(self->band_rows, self->rows - row),
                             .row_stride = self->row_stride,
                             .output_stride = matrix->columns * sizeof(float),
                             .finish = self->finish,
                             .has_one_scale = self->source != NN_ROWS_TO_ROUND ||
                                              self->rounding.block >= matrix->layout.depth};
    for (; panel < end; panel++) {
        size_t column = panel * matrix->width, offset = row * matrix->columns + column;
        job.panel = (const char *)run->weights[0] + panel * matrix->layout.panel_bytes;
        job.columns = nn_min(matrix->width, matrix->columns - column);
        job.bias = bias ? bias + column : NULL;
        job.output = (float *)run->outputs[0] + offset;
        job.residual = residual ? residual + offset : NULL;
        if (self->source != NN_ROWS_OF_REALS)
            matrix->format->multiply_bytes(&job);
        else if (self->rows == 1)
            matrix->format->multiply_row(&job);
        else
            multiply_expanded(self, &job, scratch);
    }
}

static int run_product(const nn_step_run *run) {
    const product *self = run->parameters;
    if (self->stages && !self->owns_rows)
        run->run_tasks(run, nn_divide_up(self->rows, self->staged_per_task), stage_rows);
    NN_TRY(nn_control_check(run->control, run->error));
    run->run_tasks(run, self->bands * self->chunks, multiply);
    return 0;
}

static const double PRODUCTS_PER_NS = 100;
enum { WHOLE_TILES = 8 };

/* Threads that share out the rows each read all the weights, but pass no rows between their caches
 * and need not wait for each other's staging. */
static bool plan_own_rows(const nn_graph *graph, product *self) {
    const size_t fewest_rows = 24;
    const double longest_ns = 250e3;
    const nn_compressed_matrix *matrix = &self->matrix;
    size_t threads = graph->target.threads, depth = matrix->layout.depth;
    size_t rows = nn_round_up(nn_divide_up(self->rows, threads), WHOLE_TILES);
    if (threads == 1 || self->rows < threads * fewest_rows || self->source == NN_ROWS_OF_REALS ||
        (double)rows * (double)(depth * matrix->columns) / PRODUCTS_PER_NS > longest_ns)
        return false;
    self->staged_per_task = self->band_rows = rows;
    self->bands = nn_divide_up(self->rows, rows);
    self->panels_per_task = matrix->panel_count;
    self->chunks = 1;
    return true;
}

/* A band of rows stays in the cache while the panels pass, and is long enough to repay expanding
 * each of them. */
static void plan_tasks(const nn_graph *graph, product *self) {
    const size_t fewest_rows = 128;
    const double bytes_per_ns = 20, staged_per_ns = 2;
    const nn_compressed_matrix *matrix = &self->matrix;
    double depth = (double)matrix->layout.depth;
    self->bands = nn_divide_up(self->rows, nn_max(fewest_rows, NN_CACHE_BYTES / self->row_stride));
    self->band_rows = nn_round_up(nn_divide_up(self->rows, self->bands), WHOLE_TILES);
    self->bands = nn_divide_up(self->rows, self->band_rows);
    double products = (double)(nn_min(self->band_rows, self->rows) * matrix->width) * depth;
    double panel_ns =
        (double)matrix->layout.panel_bytes / bytes_per_ns + products / PRODUCTS_PER_NS;
    size_t panels = nn_units_per_task(graph, self->bands * matrix->panel_count, panel_ns);
    self->chunks = nn_divide_up(matrix->panel_count, panels);
    self->panels_per_task = nn_divide_up(matrix->panel_count, self->chunks);
    self->staged_per_task = nn_units_per_task(graph, self->rows, depth / staged_per_ns);
}

void nn_lower_compressed_layer(nn_graph *graph, nn_node *node) {
    const nn_layer *layer = nn_layer_of(node);
    const nn_compressed_product *chosen = layer->compressed;
    product *self = nn_graph_keep(
        graph, &(product){chosen->matrix, chosen->rounding, chosen->source}, sizeof *self);
    const nn_compressed_layout *layout = &self->matrix.layout;
    const nn_compressed_format *format = self->matrix.format;
    size_t padded_depth = layout->steps * NN_COMPRESSED_STEP;
    bool is_of_bytes = self->source != NN_ROWS_OF_REALS;
    self->gemm = graph->target.kernels->layers.gemm[NN_GEMM_F32];
    self->finish = nn_layer_finish(layer);
    self->rows = nn_element_count(&layer->input) / layout->depth;
    self->stages = is_of_bytes || (self->rows == 1 && padded_depth != layout->depth);
    /* An odd number of cache lines apart, rows fall into different cache sets. */
    self->row_stride = is_of_bytes
                           ? nn_round_up(nn_byte_row_size(layout), NN_ALIGNMENT) | NN_ALIGNMENT
                           : (self->stages ? padded_depth : layout->depth) * sizeof(float);
    self->owns_rows = plan_own_rows(graph, self);
    if (!self->owns_rows) plan_tasks(graph, self);
    bool expands = !is_of_bytes && self->rows > 1;
    node->step =
        (nn_step){.kernel = is_of_bytes ? format->bytes_name
                            : expands   ? format->expand_name
                                        : format->row_name,
                  .parameters = self,
                  .run = run_product,
                  .scratch_bytes = self->stages ? self->rows * self->row_stride : 0,
                  .thread_scratch_bytes =
                      expands ? (1 + padded_depth) * self->matrix.width * sizeof(float) : 0,
                  .recipes = {self->matrix.recipe},
                  .packed_inputs = 1 << NN_LAYER_FILTER,
                  .overwritable_inputs = 1 << NN_LAYER_RESIDUAL,
                  .multiply_adds = nn_layer_multiply_adds(layer)};
}
