#include "runtime/compiler/steps/resize.h"

#include <string.h>

#include "runtime/compiler/steps/copy.h"
#include "runtime/compiler/steps/lines.h"
#include "runtime/ops/general_resize.h"
#include "runtime/ops/view.h"

typedef struct resize_step {
    nn_math_step base; /* Tiles are of whole output rows. */
    nn_format format;
    nn_image input, output; /* As NHWC. */
    const nn_blend *rows, *columns;
    bool keeps_largest;
    size_t index_size;
    /* The layout of a thread's scratch, in floats: an input row, then rows of the output's width.
     * Where only the largest is kept those are planar, and padded so that they transpose quickly.
     */
    size_t widened_size, stretched_size, pixel_stride, plane_stride;
} resize_step;

/* The last two input rows that a task has stretched to the output's width. */
typedef struct row_cache {
    float *scratch;
    size_t rows[2];
} row_cache;

static void transpose_to_planes(const resize_step *step, const float *pixels, float *planes) {
    const ptrdiff_t size = sizeof(float);
    size_t channels = step->pixel_stride, width = step->plane_stride;
    nn_view from = {(char *)pixels, 0, size, 2, {{channels, size}, {width, channels * size}}};
    nn_view to = {(char *)planes, 0, size, 2, {{channels, width * size}, {width, size}}};
    nn_copy_view(&to, &from);
}

/* A pair's rows are equal or neighbours, so parity gives each a slot that the other leaves alone.
 */
static const float *stretched_row(const nn_step_run *run, row_cache *cache, size_t row) {
    const resize_step *step = run->parameters;
    float *widened = cache->scratch, *slots = widened + step->widened_size;
    float *slot = slots + row % 2 * step->stretched_size;
    if (cache->rows[row % 2] == row) return slot;
    cache->rows[row % 2] = row;
    size_t length = (size_t)step->input.width * step->input.channels;
    nn_conversion_parameters widening = {step->format, nn_plain_format(NN_STORED_F32), 1};
    step->base.kernels->convert(&widening, length,
                                nn_element_address(&step->format, run->inputs[0], row * length),
                                widened);
    float *pixels = step->keeps_largest ? slots + 2 * step->stretched_size : slot;
    step->base.kernels->blend_pixels(step->output.width, step->columns, step->input.channels,
                                     widened, step->pixel_stride, pixels);
    if (step->keeps_largest) transpose_to_planes(step, pixels, slot);
    return slot;
}

/* How many blends in a row lie between the same two positions. */
static size_t count_alike(const nn_blend *blends, size_t most) {
    size_t count = 1;
    while (count < most && blends[count].first == blends->first &&
           blends[count].second == blends->second)
        count++;
    return count;
}

static void run_bilinear(const nn_step_run *run, size_t index, void *scratch) {
    const resize_step *step = run->parameters;
    nn_tile tile = nn_tile_of(&step->base.tiling, index);
    row_cache cache = {scratch, {SIZE_MAX, SIZE_MAX}};
    size_t width = step->output.width, channels = step->output.channels;
    for (size_t row = tile.first_row, rows = 1; row < tile.end_row; row += rows) {
        size_t y = row % step->output.height;
        const nn_blend *blend = &step->rows[y];
        size_t image_start = row / step->output.height * step->input.height;
        const float *top = stretched_row(run, &cache, image_start + blend->first);
        const float *bottom = stretched_row(run, &cache, image_start + blend->second);
        if (step->keeps_largest) {
            rows = count_alike(blend, nn_min(tile.end_row - row, step->output.height - y));
            void *indexes = (char *)run->outputs[0] + row * width * step->index_size;
            step->base.kernels->blend_rows_to_largest(&step->format, width,
                                                      (nn_span){channels, step->plane_stride}, top,
                                                      bottom, rows, blend, indexes);
            nn_widen_indexes(indexes, rows * width, step->index_size);
        } else {
            step->base.kernels->blend_rows(
                &step->format, width * channels, top, bottom, blend->fraction,
                nn_element_address(&step->format, run->outputs[0], row * width * channels));
        }
    }
}

static void run_nearest(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const resize_step *step = run->parameters;
    nn_tile tile = nn_tile_of(&step->base.tiling, index);
    size_t pixel = step->input.channels * nn_encoded_size(step->format.storage);
    size_t row_bytes = step->output.width * pixel, previous = SIZE_MAX;
    for (size_t row = tile.first_row; row < tile.end_row; row++) {
        size_t source = row / step->output.height * step->input.height +
                        step->rows[row % step->output.height].first;
        const char *from = (const char *)run->inputs[0] + source * step->input.width * pixel;
        char *to = (char *)run->outputs[0] + row * row_bytes;
        if (source == previous) memcpy(to, to - row_bytes, row_bytes);
        for (size_t x = 0; source != previous && x < step->output.width; x++)
            memcpy(to + x * pixel, from + step->columns[x].first * pixel, pixel);
        previous = source;
    }
}

/* This bounds the tables of positions and the scratch. */
static bool has_short_rows(const nn_resize_plan *plan) {
    const size_t longest_row = 1 << 22;
    return plan->output.height <= longest_row &&
           nn_max(plan->input.width, plan->output.width) * plan->input.channels <= longest_row;
}

static nn_blend blend_of(nn_resize_source source) {
    return (nn_blend){source.first, source.second, source.fraction};
}

static const nn_blend *list_blends(nn_graph *graph, const nn_resize *resize, uint32_t count,
                                   nn_resize_source (*locate)(const nn_resize *, uint32_t)) {
    nn_blend *blends = nn_graph_keep(graph, NULL, count * sizeof *blends);
    for (uint32_t i = 0; i < count; i++) blends[i] = blend_of(locate(resize, i));
    return blends;
}

static bool plan_images(nn_graph *graph, const nn_call *call, nn_resize_plan *plan) {
    nn_resize resize;
    nn_graph_require(graph, nn_read_resize(call, &resize));
    *plan = (nn_resize_plan){nn_image_as_nhwc(resize.input_image),
                             nn_image_as_nhwc(resize.output_image), .bilinear = resize.bilinear};
    if (!has_short_rows(plan)) return false;
    plan->rows = list_blends(graph, &resize, plan->output.height, nn_resize_row);
    plan->columns = list_blends(graph, &resize, plan->output.width, nn_resize_column);
    return true;
}

/* With no axis, the one position stays. */
static const nn_blend *list_axis_blends(nn_graph *graph, const nn_general_resize *resize,
                                        int axis) {
    uint32_t count = axis < 0 ? 1 : resize->axes[axis].output;
    nn_blend *blends = nn_graph_keep(graph, NULL, count * sizeof *blends);
    for (uint32_t i = 0; axis >= 0 && i < count; i++)
        blends[i] = blend_of(nn_resize_locate(resize, (uint32_t)axis, i));
    return blends;
}

/* One axis that changes, or two that are neighbours, are an image's. */
static bool plan_axes(nn_graph *graph, const nn_call *call, nn_resize_plan *plan) {
    nn_general_resize resize;
    nn_graph_require(graph, nn_read_general_resize(call, &resize));
    const nn_shape *from = &resize.input->shape, *to = &resize.output->shape;
    int first = -1, last = -1;
    bool shrinks = false, bilinear = resize.interpolation == NNAPID_INTERPOLATE_LINEAR;
    for (int axis = 0; axis < (int)from->rank; axis++) {
        if (!resize.axes[axis].changes) continue;
        if (first != last || (last >= 0 && nn_shape_span(from, last + 1, axis) > 1)) return false;
        last = axis, first = first < 0 ? axis : first;
        shrinks |= resize.axes[axis].numerator < resize.axes[axis].denominator;
    }
    if (resize.interpolation == NNAPID_INTERPOLATE_CUBIC ||
        resize.coordinates == NNAPID_COORDINATES_CROP ||
        (bilinear && (nn_is_quantized(resize.input) || (resize.antialias && shrinks))))
        return false;
    if (first < 0) first = last = 0;
    uint32_t outer = (uint32_t)nn_shape_span(from, 0, first),
             inner = (uint32_t)nn_shape_span(from, last + 1, from->rank);
    if (first == last) *(inner < NN_CUT_ELEMENTS ? &first : &last) = -1;
    *plan = (nn_resize_plan){
        {outer, first < 0 ? 1 : from->dims[first], last < 0 ? 1 : from->dims[last], inner},
        {outer, first < 0 ? 1 : to->dims[first], last < 0 ? 1 : to->dims[last], inner},
        .bilinear = bilinear};
    if (!has_short_rows(plan)) return false;
    plan->rows = list_axis_blends(graph, &resize, first);
    plan->columns = list_axis_blends(graph, &resize, last);
    return true;
}

bool nn_plan_resize(nn_graph *graph, const nn_node *node, nn_resize_plan *plan) {
    nn_call call = nn_node_glance(graph, node);
    nn_format format;
    return nn_format_of(call.inputs, NN_UNBOUNDED, &format) &&
           (nn_node_is(node, NNAPID_RESIZE) ? plan_axes : plan_images)(graph, &call, plan);
}

static bool moves_no_pixel(const nn_blend *blends, uint32_t input, uint32_t output) {
    for (uint32_t i = 0; i < output; i++)
        if (blends[i].first != i || blends[i].fraction != 0) return false;
    return input == output;
}

static size_t whole_blocks(size_t count) {
    return nn_divide_up(count, NN_BLOCK) * NN_BLOCK;
}

static void set_resize_step(nn_graph *graph, nn_node *node, const nn_resize_plan *resize,
                            bool keeps_largest) {
    nn_image input = resize->input, output = resize->output;
    double row_ns = (double)output.width * output.channels * NN_SIMPLE_ELEMENT_NS;
    resize_step step = {
        .base.tiling = nn_plan_tiles(graph, (size_t)output.batches * output.height, 1, 1, row_ns),
        .input = input,
        .output = output,
        .rows = resize->rows,
        .columns = resize->columns,
        .keeps_largest = keeps_largest,
        .index_size = nn_type(node->outputs[0]->tensor.type)->size,
        .widened_size = whole_blocks((size_t)input.width * input.channels) + NN_BLOCK,
        .pixel_stride = keeps_largest ? nn_divide_up(input.channels, 4) * 4 : input.channels,
        .plane_stride = keeps_largest ? whole_blocks(output.width) : output.width,
    };
    step.stretched_size = whole_blocks(step.pixel_stride * step.plane_stride) + NN_BLOCK;
    nn_format_of(&node->inputs[0]->tensor, NN_UNBOUNDED, &step.format);
    const char *job = keeps_largest ? "bilinear_search" : resize->bilinear ? "bilinear" : "nearest";
    nn_set_math_step(graph, node, job, step.format.storage, &step, sizeof step,
                     resize->bilinear ? run_bilinear : run_nearest);
    if (resize->bilinear)
        node->step.thread_scratch_bytes =
            (step.widened_size + (keeps_largest ? 3 : 2) * step.stretched_size) * sizeof(float);
}

static bool lower_resize_to_largest(nn_graph *graph, nn_node *node) {
    set_resize_step(graph, node, node->fusion.resize, true);
    return true;
}

static bool lower_resize(nn_graph *graph, nn_node *node) {
    nn_resize_plan resize;
    if (!nn_plan_resize(graph, node, &resize)) return false;
    if (moves_no_pixel(resize.rows, resize.input.height, resize.output.height) &&
        moves_no_pixel(resize.columns, resize.input.width, resize.output.width))
        nn_lower_to_copy(graph, node, 1);
    else
        set_resize_step(graph, node, &resize, false);
    return true;
}

NN_FUSED_LOWERING(NN_FUSED_RESIZE_SEARCH, lower_resize_to_largest);
NN_LOWERING(ANEURALNETWORKS_RESIZE_BILINEAR, lower_resize);
NN_LOWERING(ANEURALNETWORKS_RESIZE_NEAREST_NEIGHBOR, lower_resize);
NN_LOWERING(NNAPID_RESIZE, lower_resize);
