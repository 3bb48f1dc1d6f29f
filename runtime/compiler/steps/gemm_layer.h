/* A layer as matrix products over an image, a band of output lines at a time.
 *
 * The kernel reads windows where they lie. Only a band that needs padding or another number format
 * is first staged in scratch. */
#pragma once

#include "runtime/compiler/steps/layer.h"

/* Along one axis, output o's tap t reads input origin + o * stride + t * dilation. */
typedef struct nn_sweep {
    size_t input, output, taps, stride, dilation;
    ptrdiff_t origin;
    size_t first_tap, tap_step; /* In the filter, in elements. The step may wrap to go backwards. */
} nn_sweep;

/* A whole convolution, or the outputs of a transposed one at one position within its stride. */
typedef struct nn_gemm_phase {
    nn_sweep y, x;
    nn_product product; /* Of one group. */
    const size_t *segment_offsets, *tap_offsets;
    bool is_staged;
    size_t pixel_bytes, line_bytes; /* Of the image that the kernel reads. */
    size_t weights_offset, output_offset, pixels_between_polls;
} nn_gemm_phase;

typedef struct nn_gemm_layer {
    const nn_gemm_phase *phases;
    size_t phase_count, groups, panel_count; /* Panels of all groups. */
    size_t images, lines, line_length; /* Of the output; of its largest phase, if transposed. */
    size_t element_size, output_element_size, input_channels;
    size_t input_image_bytes, output_image_bytes;
    size_t output_pixel_bytes, output_line_bytes; /* Within a phase. */
    size_t channel_stride, weight_bytes;
    nn_tensor filter, bias;
    double line_ns;
} nn_gemm_layer;

/* With `may_reshape`, lines need not be the image's: pixels that stand alone become one column. */
nn_gemm_layer nn_plan_gemm_layer(nn_graph *graph, const nn_layer *layer, bool may_reshape);
/* Its context is an nn_gemm_layer. */
nn_pack_function nn_pack_gemm_layer;
/* NULL unless the weights are constant. */
const nn_recipe *nn_gemm_layer_recipe(nn_graph *graph, const nn_gemm_layer *planned,
                                      const nn_layer *layer);

/* What a band of up to `lines` takes. */
size_t nn_gemm_band_scratch(const nn_gemm_layer *layer, size_t lines);

typedef struct nn_gemm_band {
    const void *weights;
    const void *image; /* Input line 0. */
    size_t first_line, end_line, first_panel, end_panel;
    void *output; /* Of `first_line`. */
    const void *residual;
    void *scratch;
    const nn_control *control; /* Once stopped, the output may be left unwritten. */
} nn_gemm_band;

void nn_run_gemm_band(const nn_gemm_layer *layer, const nn_gemm_band *band);
