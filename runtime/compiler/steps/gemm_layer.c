#include "runtime/compiler/steps/gemm_layer.h"

#include <string.h>

#include "runtime/compiler/lowering.h"

/* The last step of a staged row may read past its end, into weights of zero. */
enum { STAGING_SLACK = 64 };

static nn_sweep plain_sweep(const nn_window_axis *axis, size_t filter_stride) {
    return (nn_sweep){axis->input,
                      axis->output,
                      axis->filter,
                      axis->stride,
                      axis->dilation,
                      -(ptrdiff_t)axis->padding_before,
                      0,
                      filter_stride};
}

/* The outputs at `phase` within the stride meet every stride-th tap, in reverse. */
static nn_sweep transposed_sweep(const nn_window_axis *axis, size_t filter_stride, size_t phase) {
    size_t stride = axis->stride, shifted = phase + axis->padding_before, first = shifted % stride;
    size_t output = nn_divide_up(axis->output - phase, stride);
    /* With no tap at all, one that lies wholly in the padding leaves just the bias. */
    if (first >= axis->filter) return (nn_sweep){axis->input, output, 1, 1, 1, -(ptrdiff_t)output};
    size_t taps = nn_divide_up(axis->filter - first, stride);
    return (nn_sweep){axis->input,
                      output,
                      taps,
                      1,
                      1,
                      (ptrdiff_t)(shifted / stride) - (ptrdiff_t)(taps - 1),
                      (first + stride * (taps - 1)) * filter_stride,
                      -stride * filter_stride};
}

static size_t span_of(const nn_sweep *sweep, size_t outputs) {
    return (outputs - 1) * sweep->stride + (sweep->taps - 1) * sweep->dilation + 1;
}

static bool stays_inside(const nn_sweep *sweep) {
    return sweep->origin >= 0 &&
           (size_t)sweep->origin + span_of(sweep, sweep->output) <= sweep->input;
}

static bool is_identity(const nn_sweep *sweep) {
    return sweep->taps == 1 && sweep->origin == 0 && sweep->input == sweep->output &&
           (sweep->stride == 1 || sweep->output == 1);
}

static void plan_phase(nn_graph *graph, const nn_layer *layer, const nn_gemm_kernel *kernel,
                       nn_gemm_phase *phase) {
    const nn_sweep *y = &phase->y, *x = &phase->x;
    size_t depth = layer->input_channels / layer->groups, taps = y->taps * x->taps;
    size_t merged = layer->groups == 1 && x->dilation == 1 ? x->taps : 1;
    nn_product_shape shape = {layer->output_channels / layer->groups, taps / merged, merged, depth};
    nn_product *product = &phase->product;
    *product = nn_plan_product(kernel, shape, &layer->input, &layer->filter, &layer->output);
    product->finish = nn_layer_finish(layer);

    phase->is_staged = product->converts_rows || merged * depth % kernel->depth_step ||
                       depth != product->padded_depth || !stays_inside(y) || !stays_inside(x);
    phase->pixel_bytes = layer->groups * product->padded_depth * nn_number_size(kernel->rows);
    phase->line_bytes = (phase->is_staged ? span_of(x, x->output) : x->input) * phase->pixel_bytes;
    size_t *segments = nn_graph_keep(graph, NULL, shape.segment_count * sizeof(size_t));
    size_t *tap_offsets = nn_graph_keep(graph, NULL, taps * sizeof(size_t));
    for (size_t tap = 0; tap < taps; tap++) {
        size_t row = tap / x->taps, column = tap % x->taps;
        tap_offsets[tap] = y->first_tap + row * y->tap_step + x->first_tap + column * x->tap_step;
        if (tap % merged == 0)
            segments[tap / merged] =
                row * y->dilation * phase->line_bytes + column * x->dilation * phase->pixel_bytes;
    }
    phase->segment_offsets = segments;
    phase->tap_offsets = tap_offsets;
    phase->pixels_between_polls =
        nn_pixels_between_polls(nn_product_row_ns(product) / (double)product->panel_count);
}

/* Makes lines short and many, so that they can be shared out and kept in cache. */
static void reshape(nn_gemm_layer *planned, nn_gemm_phase *phase) {
    const nn_sweep single = {1, 1, 1, 1, 1};
    const size_t shortest_segment = 8;
    if (is_identity(&phase->y) && is_identity(&phase->x)) {
        size_t pixels = planned->images * phase->y.output * phase->x.output;
        phase->y = (nn_sweep){pixels, pixels, 1, 1, 1};
        planned->images = 1;
    } else if (is_identity(&phase->y) && phase->y.output == 1 &&
               planned->input_channels >= shortest_segment) {
        phase->y = phase->x;
    } else {
        return;
    }
    phase->x = single;
    planned->output_line_bytes = planned->output_pixel_bytes;
}

/* Pairs fill the vectors of a layer with few columns, at the price of adding them up at the end. */
static const nn_gemm_kernel *choose_kernel(nn_graph *graph, const nn_layer *layer) {
    const size_t least_depth = 16;
    const nn_gemm_kernel *usual = nn_layer_gemm(graph, layer);
    const nn_gemm_kernel *const *kernels = graph->target.kernels->layers.gemm;
    const nn_gemm_kernel *pairs = kernels[NN_GEMM_PAIRS];
    size_t depth = layer->input_channels / layer->groups;
    if (usual != kernels[NN_GEMM_F32] || !pairs || depth % 2 || depth < least_depth) return usual;
    size_t halves = nn_divide_up(layer->output_channels / layer->groups, pairs->lanes);
    return halves <= 3 || halves == 5 ? pairs : usual;
}

nn_gemm_layer nn_plan_gemm_layer(nn_graph *graph, const nn_layer *layer, bool may_reshape) {
    const nn_window_axis *height = &layer->height, *width = &layer->width;
    size_t size = nn_type(layer->input.type)->size, output_size = nn_type(layer->output.type)->size;
    size_t pixel = layer->output_channels * output_size;
    size_t y_step = layer->is_transposed ? height->stride : 1,
           x_step = layer->is_transposed ? width->stride : 1;
    size_t rows = nn_min(y_step, height->output), columns = nn_min(x_step, width->output);
    nn_gemm_phase *phases = nn_graph_keep(graph, NULL, rows * columns * sizeof *phases);
    nn_gemm_layer planned = {phases,
                             rows * columns,
                             layer->groups,
                             .images = layer->batches,
                             .element_size = size,
                             .output_element_size = output_size,
                             .input_channels = layer->input_channels,
                             .input_image_bytes = (size_t)height->input * width->input *
                                                  layer->input_channels * size,
                             .output_image_bytes = (size_t)height->output * width->output * pixel,
                             .output_pixel_bytes = x_step * pixel,
                             .output_line_bytes = y_step * width->output * pixel,
                             .channel_stride = layer->channel_stride,
                             .filter = layer->filter,
                             .bias = layer->bias};
    const nn_gemm_kernel *kernel = choose_kernel(graph, layer);
    for (size_t i = 0; i < planned.phase_count; i++) {
        nn_gemm_phase *phase = &phases[i];
        phase->y = layer->is_transposed ? transposed_sweep(height, layer->row_stride, i / columns)
                                        : plain_sweep(height, layer->row_stride);
        phase->x = layer->is_transposed ? transposed_sweep(width, layer->column_stride, i % columns)
                                        : plain_sweep(width, layer->column_stride);
        if (may_reshape && !layer->is_transposed) reshape(&planned, phase);
        plan_phase(graph, layer, kernel, phase);
        phase->output_offset = (i / columns * width->output + i % columns) * pixel;
        phase->weights_offset = planned.weight_bytes;
        planned.weight_bytes += layer->groups * phase->product.weight_bytes;
        planned.line_ns +=
            (double)(layer->groups * phase->x.output) * nn_product_row_ns(&phase->product);
    }
    planned.panel_count = layer->groups * phases->product.panel_count;
    planned.lines = phases->y.output;
    planned.line_length = phases->x.output;
    return planned;
}

void nn_pack_gemm_layer(const void *context, const void *const *sources, void *weights) {
    const nn_gemm_layer *layer = context;
    const void *filter = sources[NN_SOURCE_FILTER], *bias = sources[NN_SOURCE_BIAS];
    nn_tensor filter_tensor = layer->filter, bias_tensor = layer->bias;
    filter_tensor.data = (void *)filter, bias_tensor.data = (void *)bias;
    for (const nn_gemm_phase *phase = layer->phases; phase < layer->phases + layer->phase_count;
         phase++)
        for (size_t group = 0; group < layer->groups; group++) {
            const nn_product *product = &phase->product;
            size_t channel = group * product->shape.columns;
            nn_weight_source source = {&filter_tensor,
                                       bias ? &bias_tensor : NULL,
                                       channel,
                                       channel * layer->channel_stride,
                                       layer->channel_stride,
                                       1,
                                       phase->tap_offsets};
            nn_pack_panels(product, &source, 0, product->panel_count,
                           (char *)weights + phase->weights_offset + group * product->weight_bytes);
        }
}

const nn_recipe *nn_gemm_layer_recipe(nn_graph *graph, const nn_gemm_layer *planned,
                                      const nn_layer *layer) {
    if (!nn_layer_has_constant_weights(layer)) return NULL;
    nn_recipe *recipe = nn_recipe_create(graph, nn_pack_gemm_layer, planned, planned->weight_bytes,
                                         layer->sources, NN_LAYER_SOURCES);
    NN_NOTE(graph, recipe, planned->groups, planned->channel_stride);
    for (size_t i = 0; i < planned->phase_count; i++) {
        const nn_gemm_phase *phase = &planned->phases[i];
        nn_note_product(graph, recipe, &phase->product);
        nn_recipe_note(graph, recipe, phase->tap_offsets, phase->y.taps * phase->x.taps);
    }
    return recipe;
}

static size_t row_term_bytes(const nn_gemm_phase *phase, size_t lines) {
    return phase->product.row_factor
               ? nn_round_up(lines * phase->x.output * sizeof(int32_t), NN_ALIGNMENT)
               : 0;
}

size_t nn_gemm_band_scratch(const nn_gemm_layer *layer, size_t lines) {
    size_t most = 0;
    for (const nn_gemm_phase *phase = layer->phases; phase < layer->phases + layer->phase_count;
         phase++) {
        size_t staged =
            phase->is_staged ? span_of(&phase->y, lines) * phase->line_bytes + STAGING_SLACK : 0;
        most = nn_max(most, row_term_bytes(phase, lines) + staged);
    }
    return nn_round_up(most, NN_ALIGNMENT);
}

/* A picture's pixels are too short to convert one by one. They are converted together at the end
 * of their place, and then spread over it. */
static void stage_short_pixels(const nn_gemm_layer *layer, const nn_product *product, char *to,
                               const char *from, size_t count, size_t padded_bytes) {
    size_t depth = product->shape.depth, bytes = depth * nn_number_size(product->kernel->rows);
    char *packed = to + count * (padded_bytes - bytes);
    nn_stage_elements(product, packed, from, count * depth, layer->element_size);
    uint64_t mask = (UINT64_C(1) << 8 * bytes) - 1, pixel;
    for (; count; count--, packed += bytes, to += padded_bytes) {
        memcpy(&pixel, packed, sizeof pixel);
        pixel &= mask;
        padded_bytes == 8 ? memcpy(to, &pixel, 8) : memcpy(to, &pixel, 4);
    }
}

static void stage_pixels(const nn_gemm_layer *layer, const nn_product *product, char *to,
                         const char *from, size_t pixels) {
    size_t depth = product->shape.depth, size = nn_number_size(product->kernel->rows);
    if (depth == product->padded_depth) {
        nn_stage_elements(product, to, from, pixels * layer->input_channels, layer->element_size);
        return;
    }
    if (product->padded_depth * size <= 8) {
        stage_short_pixels(layer, product, to, from, pixels * layer->groups,
                           product->padded_depth * size);
        return;
    }
    for (size_t i = 0; i < pixels * layer->groups; i++, to += product->padded_depth * size) {
        nn_stage_elements(product, to, from + i * depth * layer->element_size, depth,
                          layer->element_size);
        memset(to + depth * size, 0, (product->padded_depth - depth) * size);
    }
}

/* Of `count` positions from `start`, those from *first to *end lie inside the input. */
static void clip(ptrdiff_t start, size_t count, size_t input, size_t *first, size_t *end) {
    *first = start < 0 ? nn_min((size_t)-start, count) : 0;
    *end = start < (ptrdiff_t)input ? nn_min((size_t)((ptrdiff_t)input - start), count) : 0;
    *end = nn_max(*end, *first);
}

static void stage_band(const nn_gemm_layer *layer, const nn_gemm_phase *phase, const char *image,
                       ptrdiff_t top, size_t lines, char *to) {
    const nn_product *product = &phase->product;
    size_t width = span_of(&phase->x, phase->x.output),
           stored_pixel = layer->input_channels * layer->element_size;
    size_t first_line, end_line, first, end;
    clip(top, lines, phase->y.input, &first_line, &end_line);
    clip(phase->x.origin, width, phase->x.input, &first, &end);
    char *written = to, *band_end = to + lines * phase->line_bytes;
    /* Lines with no padding between them go in one piece. */
    size_t run = end - first == width && width == phase->x.input ? end_line - first_line : 1;
    for (size_t line = first_line; line < end_line && first < end; line += run) {
        char *start = to + line * phase->line_bytes + first * phase->pixel_bytes;
        size_t pixel = ((size_t)top + line) * phase->x.input + (size_t)phase->x.origin + first;
        if (start > written) memset(written, product->padding_byte, (size_t)(start - written));
        stage_pixels(layer, product, start, image + pixel * stored_pixel, run * (end - first));
        written = start + run * (end - first) * phase->pixel_bytes;
    }
    if (band_end > written) memset(written, product->padding_byte, (size_t)(band_end - written));
}

/* Multiplies whole lines, or part of one, whose outputs are evenly spaced. */
static void multiply_pixels(const nn_gemm_layer *layer, const nn_gemm_phase *phase,
                            const nn_gemm_band *band, const char *first_row, size_t pixels,
                            size_t output_offset) {
    const nn_product *product = &phase->product;
    size_t panels = product->panel_count;
    nn_product_job job = {{.count = pixels,
                           .stride = phase->x.stride * phase->pixel_bytes,
                           .line_length = phase->x.output,
                           .line_stride = phase->y.stride * phase->line_bytes,
                           .segment_offsets = phase->segment_offsets},
                          .output_stride = layer->output_pixel_bytes,
                          .element_size = layer->output_element_size,
                          .row_terms = band->scratch};
    for (size_t group = band->first_panel / panels; group * panels < band->end_panel; group++) {
        size_t offset = output_offset + group * product->shape.columns * layer->output_element_size;
        job.rows.first =
            first_row + group * product->padded_depth * nn_number_size(product->kernel->rows);
        job.first_panel = nn_max(band->first_panel, group * panels) - group * panels;
        job.weights = (const char *)band->weights + phase->weights_offset +
                      group * product->weight_bytes + job.first_panel * product->panel_bytes;
        job.end_panel = nn_min(band->end_panel - group * panels, panels);
        job.output = (char *)band->output + offset;
        job.residual = band->residual ? (const char *)band->residual + offset : NULL;
        nn_multiply(product, &job);
    }
}

static void multiply_lines(const nn_gemm_layer *layer, const nn_gemm_phase *phase,
                           const nn_gemm_band *band, const char *rows, size_t lines) {
    size_t width = phase->x.output, most = phase->pixels_between_polls;
    size_t together = layer->output_line_bytes != width * layer->output_pixel_bytes ? 1
                      : lines * width <= most                                       ? lines
                                              : nn_max(1, most / width);
    for (size_t line = 0; line < lines; line += together)
        for (size_t x = 0; x < width; x += most) {
            if ((line || x) && nn_control_stopped(band->control)) return;
            const char *first_row = rows + line * phase->y.stride * phase->line_bytes +
                                    x * phase->x.stride * phase->pixel_bytes;
            multiply_pixels(layer, phase, band, first_row,
                            nn_min(most, nn_min(together, lines - line) * width - x),
                            phase->output_offset + line * layer->output_line_bytes +
                                x * layer->output_pixel_bytes);
        }
}

void nn_run_gemm_band(const nn_gemm_layer *layer, const nn_gemm_band *band) {
    for (const nn_gemm_phase *phase = layer->phases; phase < layer->phases + layer->phase_count;
         phase++) {
        if (band->first_line >= phase->y.output) continue;
        size_t lines = nn_min(band->end_line, phase->y.output) - band->first_line;
        ptrdiff_t top = phase->y.origin + (ptrdiff_t)(band->first_line * phase->y.stride);
        const char *rows = (char *)band->scratch + row_term_bytes(phase, lines);
        if (phase->is_staged)
            stage_band(layer, phase, band->image, top, span_of(&phase->y, lines), (char *)rows);
        else
            rows = (const char *)band->image + (size_t)top * phase->line_bytes +
                   (size_t)phase->x.origin * phase->pixel_bytes;
        multiply_lines(layer, phase, band, rows, lines);
    }
}
