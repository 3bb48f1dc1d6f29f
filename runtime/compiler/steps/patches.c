#include "runtime/compiler/steps/patches.h"

#include <string.h>

#include "runtime/compiler/steps/tiling.h"

typedef struct nn_patches {
    nn_sliding lines; /* All spatial axes but the last. */
    nn_sliding_counts counts;
    nn_sliding_axis x;
    size_t groups, depth;
    nn_tiling tiling; /* A row is one group's line of outputs. */
} patches;

/* The taps along the last axis, of one window. `line` is NULL in the padding. */
static void copy_taps(const patches *self, const uint8_t *line, size_t column, uint8_t filling,
                      uint8_t *to) {
    const nn_sliding_axis *x = &self->x;
    size_t pixel = self->lines.channels, depth = self->depth;
    int64_t at = (int64_t)column * x->stride - x->before;
    if (line && depth == pixel && x->dilation == 1 && at >= 0 && at + x->filter <= x->input) {
        memcpy(to, line + (size_t)at * pixel, x->filter * pixel);
        return;
    }
    for (uint32_t tap = 0; tap < x->filter; tap++, at += x->dilation, to += depth)
        if (line && at >= 0 && at < x->input)
            memcpy(to, line + (size_t)at * pixel, depth);
        else
            memset(to, filling, depth);
}

static void run_patches(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const patches *self = run->parameters;
    const uint8_t *filling = run->inputs[1];
    size_t batches = self->lines.batches, lines = self->counts.outputs;
    size_t line_bytes = (size_t)self->x.input * self->lines.channels;
    size_t part_bytes = self->x.filter * self->depth, row_bytes = self->counts.taps * part_bytes;
    nn_tile tile = nn_tile_of(&self->tiling, index);
    for (size_t row = tile.first_row; row < tile.end_row; row++) {
        const uint8_t *image = (const uint8_t *)run->inputs[0] +
                               row / lines / batches * self->depth +
                               row / lines % batches * self->counts.inputs * line_bytes;
        for (size_t tap = 0; tap < self->counts.taps; tap++) {
            int64_t line = nn_tap_pixel(&self->lines, row % lines, tap);
            uint8_t *to =
                (uint8_t *)run->outputs[0] + row * self->x.output * row_bytes + tap * part_bytes;
            for (size_t x = tile.first_column; x < tile.first_column + tile.columns; x++)
                copy_taps(self, line < 0 ? NULL : image + (size_t)line * line_bytes, x,
                          filling ? *filling : 0, to + x * row_bytes);
        }
    }
}

static bool lower_patches(nn_graph *graph, nn_node *node) {
    const double copy_ns = 4, byte_ns = 0.04;
    patches *self = node->fusion.patches;
    double window_ns =
        (double)self->counts.taps * (copy_ns + byte_ns * (double)(self->x.filter * self->depth));
    self->tiling = nn_plan_tiles(graph, self->groups * self->lines.batches * self->counts.outputs,
                                 self->x.output, 1, window_ns);
    node->step = (nn_step){.kernel = "patches",
                           .parameters = self,
                           .task = run_patches,
                           .task_count = self->tiling.task_count};
    return true;
}

NN_FUSED_LOWERING(NN_FUSED_PATCHES, lower_patches);

nn_value *nn_emit_patches(nn_cursor at, nn_value *image, nn_value *filling,
                          const nn_sliding *sliding, uint32_t groups) {
    nn_sliding_counts all = nn_count_sliding(sliding);
    patches made = {*sliding, .x = sliding->axes[sliding->axis_count - 1], groups,
                    sliding->channels / groups};
    made.lines.axis_count--;
    made.counts = nn_count_sliding(&made.lines);
    nn_value *rows = nn_graph_value(at.graph, &image->tensor);
    rows->tensor.shape = (nn_shape){
        3, {groups, (uint32_t)(sliding->batches * all.outputs), (uint32_t)(all.taps * made.depth)}};
    nn_graph_add_fused(
        at.graph, at.node, "PAD+GATHER",
        (nn_fusion){NN_FUSED_PATCHES, .patches = nn_graph_keep(at.graph, &made, sizeof made)},
        (nn_value *[]){image, filling}, 2, &rows, 1);
    return rows;
}
