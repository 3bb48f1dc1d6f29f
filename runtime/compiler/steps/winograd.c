/* A band of tiles is transformed, multiplied position by position with one panel of transformed
 * filters, and transformed back, all within the cache. */
#include "runtime/compiler/steps/winograd.h"

#include <string.h>

#include "runtime/compiler/lowering.h"
#include "runtime/compiler/steps/layer.h"
#include "runtime/compiler/steps/pieces.h"

typedef struct winograd {
    nn_layer_step step;
    const nn_winograd_kernels *kernels;
    nn_layer layer;
    nn_product product; /* At one position. Its bias is zero and it does not clamp. */
    nn_finish finish;
    size_t side, positions, tiles_across, tiles_down;
    size_t bias_bytes, row_bytes;
    size_t input_position_bytes, output_position_bytes;
    nn_pieces pieces; /* Its lines are tiles, through all the images. */
} winograd;

static size_t panel_width(const nn_product *product, size_t panel) {
    return nn_min(product->panel_columns, product->shape.columns - panel * product->panel_columns);
}

/* The weights are the bias, then for each panel its transforms at every position. */
static size_t panel_offset(const winograd *self, size_t panel) {
    return self->bias_bytes + panel * self->positions * self->product.panel_bytes;
}

static size_t position_bytes(const winograd *self, size_t panel) {
    size_t width = nn_round_up(panel_width(&self->product, panel), self->product.kernel->lanes);
    return (1 + self->layer.input_channels) * width * sizeof(float);
}

static void pack_panel(const winograd *self, const float *filter, size_t panel, char *to) {
    enum { TAPS = 9, DEPTH_BLOCK = 8, WIDEST_PANEL = 64 };
    size_t real = panel_width(&self->product, panel),
           width = nn_round_up(real, self->product.kernel->lanes);
    size_t depth = self->layer.input_channels;
    float taps[DEPTH_BLOCK * TAPS * WIDEST_PANEL] = {0};
    filter += panel * self->product.panel_columns * TAPS * depth;
    for (size_t first = 0; first < depth; first += DEPTH_BLOCK) {
        size_t count = nn_min(DEPTH_BLOCK, depth - first);
        for (size_t column = 0; column < real; column++)
            for (size_t tap = 0; tap < TAPS; tap++)
                for (size_t i = 0; i < count; i++)
                    taps[(i * TAPS + tap) * width + column] =
                        filter[(column * TAPS + tap) * depth + first + i];
        for (size_t i = 0; i < count; i++)
            self->kernels->transform_filter(self->side, width, taps + i * TAPS * width,
                                            to + (1 + first + i) * width * sizeof(float),
                                            position_bytes(self, panel));
    }
}

static void pack(const void *context, const void *const *sources, void *weights) {
    const winograd *self = context;
    const void *filter = sources[NN_SOURCE_FILTER], *bias = sources[NN_SOURCE_BIAS];
    if (bias) memcpy(weights, bias, self->layer.output_channels * sizeof(float));
    for (size_t panel = 0; panel < self->product.panel_count; panel++)
        pack_panel(self, filter, panel, (char *)weights + panel_offset(self, panel));
}

typedef struct corner {
    size_t image, y, x;
} corner;

/* A dilated layer's tile takes every dilation-th position, so that many tiles are interleaved. */
static size_t tiles_along(const nn_window_axis *axis, size_t side) {
    size_t span = side * axis->dilation;
    return axis->output / span * axis->dilation + nn_min(axis->dilation, axis->output % span);
}

static size_t tile_start(const nn_window_axis *axis, size_t side, size_t tile) {
    return tile / axis->dilation * side * axis->dilation + tile % axis->dilation;
}

static size_t next_start(const nn_window_axis *axis, size_t side, size_t start) {
    size_t dilation = axis->dilation;
    return start + 1 + (dilation == 1 || (start + 1) % dilation == 0 ? (side - 1) * dilation : 0);
}

/* How many of a tile's `count` positions from `start` lie before `limit`. */
static size_t count_before(const nn_window_axis *axis, size_t start, size_t count, size_t limit) {
    size_t distance = limit - nn_min(limit, start);
    return nn_min(count, axis->dilation == 1 ? distance : nn_divide_up(distance, axis->dilation));
}

static corner corner_of(const winograd *self, size_t tile) {
    size_t row = tile / self->tiles_across;
    return (corner){row / self->tiles_down,
                    tile_start(&self->layer.height, self->side, row % self->tiles_down),
                    tile_start(&self->layer.width, self->side, tile % self->tiles_across)};
}

static void advance(const winograd *self, corner *at) {
    at->x = next_start(&self->layer.width, self->side, at->x);
    if (at->x < self->layer.width.output) return;
    at->x = 0, at->y = next_start(&self->layer.height, self->side, at->y);
    if (at->y >= self->layer.height.output) at->y = 0, at->image++;
}

/* Clips a tile that starts at output `start` to the input, and returns its first input position. */
static size_t clip(const nn_window_axis *axis, size_t start, size_t span, size_t *first,
                   size_t *end) {
    *first = count_before(axis, start, span, axis->padding_before);
    *end = count_before(axis, start, span, (size_t)axis->input + axis->padding_before);
    return *first < *end ? start + *first * axis->dilation - axis->padding_before : 0;
}

static void transform_inputs(const winograd *self, const char *input, const nn_piece *piece,
                             char *transforms) {
    const nn_layer *layer = &self->layer;
    size_t pixel = layer->input_channels * sizeof(float), line = layer->width.input * pixel;
    nn_winograd_tile tile = {self->side, layer->input_channels, pixel * layer->width.dilation,
                             line * layer->height.dilation,
                             .position_stride = self->input_position_bytes};
    corner at = corner_of(self, piece->first_line);
    for (size_t i = 0; i < piece->end_line - piece->first_line; i++, advance(self, &at)) {
        size_t y = clip(&layer->height, at.y, self->side + 2, &tile.first_row, &tile.end_row);
        size_t x = clip(&layer->width, at.x, self->side + 2, &tile.first_column, &tile.end_column);
        tile.pixels = (char *)input + (at.image * layer->height.input + y) * line + x * pixel;
        tile.transform = transforms + i * self->row_bytes;
        self->kernels->transform_input(&tile);
    }
}

static void transform_outputs(const winograd *self, const nn_step_run *run, const nn_piece *piece,
                              size_t panel, char *products) {
    const nn_layer *layer = &self->layer;
    const char *residual = run->inputs[NN_LAYER_RESIDUAL];
    size_t pixel = layer->output_channels * sizeof(float), line = layer->width.output * pixel;
    size_t channel = panel * self->product.panel_columns;
    nn_winograd_tile tile = {self->side, panel_width(&self->product, panel),
                             pixel * layer->width.dilation, line * layer->height.dilation,
                             .position_stride = self->output_position_bytes};
    corner at = corner_of(self, piece->first_line);
    for (size_t i = 0; i < piece->end_line - piece->first_line; i++, advance(self, &at)) {
        size_t offset = (at.image * layer->height.output + at.y) * line + at.x * pixel +
                        channel * sizeof(float);
        tile.end_row = count_before(&layer->height, at.y, self->side, layer->height.output);
        tile.end_column = count_before(&layer->width, at.x, self->side, layer->width.output);
        tile.pixels = (char *)run->outputs[0] + offset;
        tile.transform = products + i * self->product.panel_columns * sizeof(float);
        self->kernels->transform_output(&tile, (const float *)run->weights[0] + channel,
                                        residual ? residual + offset : NULL, &self->finish);
    }
}

static void run_task(const nn_step_run *run, size_t task, void *scratch) {
    const winograd *self = run->parameters;
    char *transforms = scratch,
         *products = transforms + self->positions * self->input_position_bytes;
    nn_piece piece;
    for (size_t i = 0; nn_piece_of(&self->pieces, task, i, &piece); i++) {
        nn_gemm_job job = {nn_plain_rows(NULL, piece.end_line - piece.first_line, self->row_bytes),
                           .output_stride = self->product.panel_columns * sizeof(float)};
        job.rows.segment_count = 1, job.rows.steps = self->product.steps;
        transform_inputs(self, run->inputs[NN_LAYER_INPUT], &piece, transforms);
        for (size_t panel = piece.first_panel; panel < piece.end_panel; panel++) {
            size_t stride = position_bytes(self, panel);
            job.columns =
                nn_round_up(panel_width(&self->product, panel), self->product.kernel->lanes);
            for (size_t position = 0; position < self->positions; position++) {
                job.rows.first = transforms + position * self->input_position_bytes;
                job.panel =
                    (const char *)run->weights[0] + panel_offset(self, panel) + position * stride;
                job.output = products + position * self->output_position_bytes;
                self->product.kernel->multiply(&job);
            }
            transform_outputs(self, run, &piece, panel, products);
        }
    }
}

static winograd describe(const nn_graph *graph, const nn_layer *layer, const nn_gemm_kernel *gemm,
                         size_t side) {
    nn_product_shape shape = {layer->output_channels, 1, 1, layer->input_channels};
    winograd self = {
        .kernels = graph->target.kernels->layers.winograd,
        .layer = *layer,
        .product = nn_plan_product(gemm, shape, &layer->input, &layer->filter, &layer->output),
        .finish = nn_layer_finish(layer),
        .side = side,
        .positions = (side + 2) * (side + 2),
        .tiles_across = tiles_along(&layer->width, side),
        .tiles_down = tiles_along(&layer->height, side),
        .bias_bytes = nn_round_up(layer->output_channels * sizeof(float), NN_ALIGNMENT),
        .row_bytes = nn_round_up(layer->input_channels, gemm->lanes) * sizeof(float)};
    size_t last = self.product.panel_count - 1;
    self.step.weight_bytes =
        panel_offset(&self, last) + self.positions * position_bytes(&self, last);
    return self;
}

static size_t tile_count(const winograd *self) {
    return self->layer.batches * self->tiles_down * self->tiles_across;
}

static double tile_ns(const winograd *self) {
    const double transform_ns = 0.8; /* For a vector at one position. */
    size_t lanes = self->product.kernel->lanes;
    size_t vectors = nn_divide_up(self->layer.input_channels, lanes) +
                     nn_divide_up(self->layer.output_channels, lanes);
    return (double)self->positions *
           (nn_product_row_ns(&self->product) + transform_ns * (double)vectors);
}

/* Larger weights also cost the time to fetch them from far caches. */
static double total_ns(double arithmetic_ns, size_t weight_bytes) {
    const double fetched_bytes_per_ns = 30;
    return arithmetic_ns + (double)weight_bytes / fetched_bytes_per_ns;
}

static void plan_bands(const nn_graph *graph, winograd *self) {
    const size_t fewest_tiles = 12, most_tiles = 56;
    size_t panel_row = self->product.panel_columns * sizeof(float);
    size_t room =
        self->step.weight_bytes > NN_CACHE_BYTES * 2 ? 2 * NN_CACHE_BYTES : NN_CACHE_BYTES / 2;
    size_t tiles = nn_min(
        most_tiles, nn_max(fewest_tiles, room / (self->positions * (self->row_bytes + panel_row))));
    self->pieces =
        nn_cut_product(graph, (nn_product_work){1, tile_count(self), self->product.panel_count,
                                                tiles, tile_ns(self), self->step.weight_bytes,
                                                nn_tensor_bytes(&self->layer.input) +
                                                    nn_tensor_bytes(&self->layer.output)});
    /* An odd number of cache lines apart, the positions fall into different cache sets. */
    self->input_position_bytes =
        nn_round_up(self->pieces.band_lines * self->row_bytes, NN_ALIGNMENT) | NN_ALIGNMENT;
    self->output_position_bytes =
        nn_round_up(self->pieces.band_lines * panel_row, NN_ALIGNMENT) | NN_ALIGNMENT;
    self->step = (nn_layer_step){NULL,
                                 NULL,
                                 self->step.weight_bytes,
                                 run_task,
                                 self->pieces.task_count,
                                 self->positions *
                                     (self->input_position_bytes + self->output_position_bytes)};
}

static bool is_plain_3x3(const nn_window_axis *axis) {
    return axis->filter == 3 && axis->stride == 1;
}

bool nn_lower_winograd_layer(nn_graph *graph, nn_node *node) {
    /* Small layers keep the more exact direct sums, as they have little time to save. */
    const double least_gain = 1.15, least_direct_ns = 20e3;
    const nn_layer *layer = nn_layer_of(node);
    const nn_gemm_kernel *gemm = nn_layer_gemm(graph, layer);
    if (layer->gemm || gemm != graph->target.kernels->layers.gemm[NN_GEMM_F32] ||
        graph->target.low_power || layer->is_transposed || layer->groups > 1 ||
        !is_plain_3x3(&layer->height) || !is_plain_3x3(&layer->width) ||
        !nn_layer_has_constant_weights(layer))
        return false;
    nn_product_shape shape = {layer->output_channels, 3, 3, layer->input_channels};
    nn_product direct = nn_plan_product(gemm, shape, &layer->input, &layer->filter, &layer->output);
    double direct_ns = (double)(layer->batches * layer->height.output * layer->width.output) *
                       nn_product_row_ns(&direct);
    if (direct_ns < least_direct_ns) return false;
    double best_ns = total_ns(direct_ns, direct.weight_bytes) / least_gain;
    winograd best = {0};
    for (size_t side = 2; side <= 4; side += 2) {
        winograd candidate = describe(graph, layer, gemm, side);
        double ns = total_ns((double)tile_count(&candidate) * tile_ns(&candidate),
                             candidate.step.weight_bytes);
        if (ns < best_ns) best = candidate, best_ns = ns;
    }
    if (!best.side) return false;
    plan_bands(graph, &best);
    const winograd *self = nn_graph_keep(graph, &best, sizeof best);
    nn_recipe *recipe = nn_recipe_create(graph, pack, self, self->step.weight_bytes, layer->sources,
                                         NN_LAYER_SOURCES);
    NN_NOTE(graph, recipe, (uintptr_t)self->kernels, self->side);
    nn_note_product(graph, recipe, &self->product);
    recipe->winograd_bytes = recipe->bytes - nn_min(direct.weight_bytes, recipe->bytes);
    nn_set_layer_step(
        node, &self->step,
        nn_graph_text(graph, "f32_winograd_%zux%zu_%s", best.side, best.side, best.kernels->isa),
        recipe);
    return true;
}
