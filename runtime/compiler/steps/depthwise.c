#include "runtime/compiler/steps/depthwise.h"

#include <string.h>

#include "runtime/compiler/lowering.h"

static int32_t weight_offset(const nn_tensor *filter) {
    return (int32_t)nn_type(filter->type)->lowest - INT8_MIN - nn_filter_zero_point(filter, 0);
}

static bool suits_dot_product(const nn_depthwise_kernel *dot, const nn_layer *layer) {
    const nn_window_axis *width = &layer->width;
    if (!nn_suits_dot_product(&layer->input, &layer->filter, &layer->output) ||
        weight_offset(&layer->filter) > INT8_MAX)
        return false;
    /* At stride 1, nn_run_depthwise_line takes the dilation out. */
    return !dot->needs_common_shape ||
           nn_is_common_depthwise(width->filter, width->stride,
                                  width->stride == 1 ? 1 : width->dilation, layer->groups);
}

const nn_depthwise_kernel *nn_choose_depthwise(const nn_graph *graph, const nn_layer *layer) {
    const nn_depthwise_kernel *const *kernels = graph->target.kernels->layers.depthwise;
    switch (layer->input.type) {
    case NN_F32: return kernels[NN_DEPTHWISE_F32];
    case NN_QS16: return kernels[NN_DEPTHWISE_LONG_SUMS];
    case NN_F16:
        if (graph->target.precision == NNAPID_PRECISION_FP16 && kernels[NN_DEPTHWISE_HALF_SUMS] &&
            (size_t)layer->height.filter * layer->width.filter <= NN_LONGEST_HALF_SUM)
            return kernels[NN_DEPTHWISE_HALF_SUMS];
        return kernels[NN_DEPTHWISE_F16];
    default: break;
    }
    /* With one or two rows, most of each dot product would be zeros. */
    const nn_depthwise_kernel *dot = kernels[NN_DEPTHWISE_DOT];
    bool fills_lanes = dot && (layer->groups > dot->lanes / 4 ||
                               (dot->lanes % layer->groups == 0 && layer->width.stride == 1));
    return fills_lanes && layer->height.filter > 2 && suits_dot_product(dot, layer)
               ? dot
               : kernels[NN_DEPTHWISE_Q8];
}

nn_depthwise_layer nn_plan_depthwise_layer(const nn_graph *graph, const nn_layer *layer) {
    const double vectors_per_ns = 4, steps_to_store = 4;
    const nn_window_axis *width = &layer->width;
    size_t pixel = layer->groups * nn_type(layer->input.type)->size;
    nn_depthwise_layer self = {nn_choose_depthwise(graph, layer),
                               *layer,
                               {.filter_height = layer->height.filter,
                                width->filter,
                                width->stride,
                                width->dilation,
                                -(ptrdiff_t)width->padding_before,
                                width->input,
                                width->output,
                                layer->groups,
                                pixel,
                                pixel,
                                .input_bytes = nn_byte_format_of(&layer->input, NN_UNBOUNDED),
                                nn_layer_finish(layer)},
                               width->input * pixel,
                               width->output * pixel};
    size_t blocks = nn_divide_up(layer->groups, self.kernel->lanes);
    self.weight_bytes = nn_round_up(blocks * nn_depthwise_block_bytes(&self), NN_ALIGNMENT);
    self.scratch_bytes = nn_round_up(layer->height.filter * sizeof(void *), NN_ALIGNMENT);
    if (self.kernel->weights == NN_NUMBER_I8) {
        self.job.weight_offset = weight_offset(&layer->filter);
        self.padding_offset = self.scratch_bytes;
        self.scratch_bytes += nn_round_up(self.input_line_bytes, NN_ALIGNMENT);
    }
    self.line_ns = (double)(blocks * width->output) *
                   ((double)layer->height.filter * width->filter + steps_to_store) / vectors_per_ns;
    /* Such a block is four vectors wide, and takes half the steps for each. */
    if (self.kernel->weights == NN_NUMBER_I8) self.line_ns *= 2;
    self.pixels_between_polls = nn_pixels_between_polls(self.line_ns / width->output);
    return self;
}

static void find_lines(const nn_depthwise_layer *self, const char *input, size_t held_lines,
                       size_t line, const void **lines) {
    const nn_window_axis *height = &self->layer.height;
    size_t y = line * height->stride - height->padding_before;
    for (size_t row = 0; row < height->filter; row++, y += height->dilation)
        lines[row] = y < height->input
                         ? input + (y < held_lines ? y : y % held_lines) * self->input_line_bytes
                         : NULL;
    if (!self->padding_offset) return;
    char *padding = (char *)lines + self->padding_offset;
    nn_byte_format format = self->job.input_bytes;
    for (size_t row = 0, written = 0; row < height->filter; row++) {
        if (lines[row]) continue;
        if (!written++) memset(padding, format.zero_point ^ format.flip, self->input_line_bytes);
        lines[row] = padding;
    }
}

/* It uses up the job's origin, width and output. */
static void convolve(const nn_depthwise_layer *self, nn_depthwise_job *job,
                     const nn_control *control) {
    for (size_t left = job->output_width;;) {
        job->output_width = nn_min(left, self->pixels_between_polls);
        self->kernel->convolve(job);
        left -= job->output_width;
        if (!left || nn_control_stopped(control)) return;
        job->origin += (ptrdiff_t)(job->output_width * job->stride);
        job->output = (char *)job->output + job->output_width * job->output_stride;
    }
}

void nn_run_depthwise_line(const nn_depthwise_layer *self, const void *weights, const void *input,
                           size_t held_lines, size_t line, void *output, void *scratch,
                           const nn_control *control) {
    const nn_depthwise_job *whole = &self->job;
    nn_depthwise_job job = *whole;
    job.lines = scratch, job.weights = weights, job.output = output;
    if (job.dilation == 1 || job.stride > 1) {
        find_lines(self, input, held_lines, line, scratch);
        convolve(self, &job, control);
        return;
    }
    /* Every dilation-th column makes an image of its own, on which the filter is not dilated. */
    ptrdiff_t spacing = (ptrdiff_t)whole->dilation;
    job.dilation = 1, job.input_stride *= whole->dilation, job.output_stride *= whole->dilation;
    for (size_t x = 0; x < nn_min(whole->dilation, whole->output_width); x++) {
        if (x && nn_control_stopped(control)) return;
        ptrdiff_t origin = whole->origin + (ptrdiff_t)x;
        size_t first = (size_t)((origin % spacing + spacing) % spacing),
               skipped = nn_min(first, whole->input_width);
        job.origin = (origin - (ptrdiff_t)first) / spacing;
        job.input_width = nn_divide_up(whole->input_width - skipped, whole->dilation);
        job.output_width = nn_divide_up(whole->output_width - x, whole->dilation);
        job.output = (char *)output + x * whole->output_stride;
        find_lines(self, (const char *)input + skipped * whole->input_stride, held_lines, line,
                   scratch);
        convolve(self, &job, control);
    }
}

typedef struct depthwise_step {
    nn_layer_step step;
    nn_depthwise_layer planned;
    size_t lines, lines_per_task; /* Through all the images. */
} depthwise_step;

static void run_task(const nn_step_run *run, size_t task, void *scratch) {
    const depthwise_step *self = run->parameters;
    const nn_depthwise_layer *planned = &self->planned;
    const nn_window_axis *height = &planned->layer.height;
    for (size_t i = task * self->lines_per_task;
         i < nn_min((task + 1) * self->lines_per_task, self->lines); i++) {
        const char *image = (const char *)run->inputs[NN_LAYER_INPUT] +
                            i / height->output * height->input * planned->input_line_bytes;
        nn_run_depthwise_line(planned, run->weights[0], image, height->input, i % height->output,
                              (char *)run->outputs[0] + i * planned->output_line_bytes, scratch,
                              run->control);
    }
}

void nn_lower_depthwise_layer(nn_graph *graph, nn_node *node) {
    const nn_layer *layer = nn_layer_of(node);
    depthwise_step *self = nn_graph_keep(graph, NULL, sizeof *self);
    self->planned = nn_plan_depthwise_layer(graph, layer);
    self->lines = layer->batches * layer->height.output;
    self->lines_per_task = nn_units_per_task(graph, self->lines, self->planned.line_ns);
    self->step = (nn_layer_step){nn_pack_depthwise_layer,
                                 &self->planned,
                                 self->planned.weight_bytes,
                                 run_task,
                                 nn_divide_up(self->lines, self->lines_per_task),
                                 self->planned.scratch_bytes};
    nn_set_layer_step(node, &self->step, self->planned.kernel->name,
                      nn_depthwise_recipe(graph, &self->planned));
}
