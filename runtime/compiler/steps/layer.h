/* A layer: a convolution or fully connected operation in NHWC, with whatever was fused into it.
 *
 * Passes lift operations into layers and grow them. Each is then lowered by its cost to a GEMM,
 * Winograd or depthwise step, or becomes part of a block. */
#pragma once

#include "runtime/compiler/steps/matrix_product.h"
#include "runtime/ops/convolution.h"

/* A layer node's inputs. The last two may be omitted. */
enum { NN_LAYER_INPUT, NN_LAYER_FILTER, NN_LAYER_BIAS, NN_LAYER_RESIDUAL, NN_LAYER_INPUTS };

/* What its packed weights are made from. */
enum { NN_SOURCE_FILTER, NN_SOURCE_BIAS, NN_LAYER_SOURCES };

typedef struct nn_layer {
    size_t batches, input_channels, output_channels, groups;
    nn_window_axis height, width;
    bool is_transposed;
    /* In the filter, in elements: between output channels, rows and columns. Depth is contiguous.
     */
    size_t channel_stride, row_stride, column_stride;
    /* Applied after the residual is added. A layer never has both. */
    nn_range activation;
    bool is_hard_swish;
    const nn_gemm_kernel *gemm;               /* NULL for the one that its operands' types imply. */
    struct nn_compressed_product *compressed; /* NULL unless its weights stay as they are stored. */
    /* As the node's operands were when nn_layer_of last saw them. Data and values last only while
     * compiling. */
    nn_tensor input, filter, bias, output;
    nn_value *sources[NN_LAYER_SOURCES];
} nn_layer;

/* Turns the node into a layer node, if vector kernels can run it. */
bool nn_lift_layer(nn_graph *graph, nn_node *node);
/* NULL if the node, which may be NULL, is no layer. */
nn_layer *nn_layer_of(const nn_node *node);

const nn_gemm_kernel *nn_layer_gemm(nn_graph *graph, const nn_layer *layer);
bool nn_layer_is_depthwise(const nn_layer *layer);
bool nn_layer_has_constant_weights(const nn_layer *layer);
/* Whether its padding is small enough to be written out, as the steps do. */
bool nn_layer_is_compact(const nn_layer *layer);
nn_finish nn_layer_finish(const nn_layer *layer);
uint64_t nn_layer_multiply_adds(const nn_layer *layer);

/* How many pixels, each taking `pixel_ns`, to compute between two looks for a stop. One line under
 * a large filter can take minutes, yet no task is smaller than a line. */
static inline size_t nn_pixels_between_polls(double pixel_ns) {
    const double interval_ns = 2e6;
    const size_t whole_tiles = 24;
    return whole_tiles * (1 + (size_t)(interval_ns / pixel_ns) / whole_tiles);
}

/* The input positions from a window's first tap to its last. */
static inline size_t nn_window_reach(const nn_window_axis *axis) {
    return (size_t)(axis->filter - 1) * axis->dilation + 1;
}

/* The first member of the parameters of a layer's step. */
typedef struct nn_layer_step {
    nn_pack_function *pack;
    const void *pack_context;
    size_t weight_bytes;
    nn_task *task;
    size_t task_count, thread_scratch_bytes;
} nn_layer_step;

/* Fills node->step. With no recipe, the weights are packed anew in each execution. */
void nn_set_layer_step(nn_node *node, const nn_layer_step *step, const char *kernel,
                       const nn_recipe *recipe);
