#include "runtime/compiler/steps/compressed_source.h"

#include "runtime/compiler/constants.h"
#include "runtime/ops/movement.h"

/* Whether the node swaps the two axes of a matrix, whose result has that many rows. */
static bool swaps_axes(nn_graph *graph, const nn_node *node, size_t rows) {
    nn_call call = nn_node_glance(graph, node);
    nn_transposition read;
    nn_graph_require(graph, nn_read_transposition(&call, &read));
    const nn_shape *shape = &read.output->shape;
    uint32_t first = 0, previous = 0, turns = 0;
    size_t span = 1;
    for (uint32_t axis = 0; axis < shape->rank; span *= shape->dims[axis++]) {
        if (shape->dims[axis] == 1) continue;
        uint32_t from = read.order[axis];
        if (span == 1) first = from;
        if (span > 1 && from < previous && (turns++ || span != rows)) return false;
        previous = from;
    }
    return turns && previous < first;
}

/* Whether the node only changes the width of real numbers. */
static bool is_real_cast(const nn_node *node) {
    if (!nn_node_is(node, ANEURALNETWORKS_CAST) && !nn_node_is(node, ANEURALNETWORKS_DEQUANTIZE))
        return false;
    return node->inputs[0]->tensor.type == NN_F16 || node->inputs[0]->tensor.type == NN_F32;
}

/* The same bytes whatever their shape, so that equal weights get equal recipes. */
static nn_value *flattened(nn_graph *graph, const nn_value *value) {
    nn_shape shape = {1, {(uint32_t)nn_element_count(&value->tensor)}};
    nn_value *flat = nn_graph_value(graph, &(nn_tensor){value->tensor.type, shape});
    flat->tensor.data = value->tensor.data;
    flat->constant = value->constant;
    return flat;
}

static void read_blocks(nn_graph *graph, const nn_node *node, nn_compressed_source *source) {
    nn_call call = nn_node_glance(graph, node);
    nn_graph_require(graph, nn_read_quantized_blocks(&call, &source->blocks));
    const char *const names[] = {"values", "scales", "zero_points"};
    for (size_t i = 0; i < NN_STORED_PARTS; i++)
        if (nn_node_input(node, names[i]))
            source->parts[i] = flattened(graph, nn_node_input(node, names[i]));
    source->blocks.values = source->blocks.scales = source->blocks.zero_points = NULL;
}

/* DEQUANTIZE has in its input's type what DEQUANTIZE_BLOCKS takes as operands. */
static void read_quantized(nn_graph *graph, const nn_value *input, nn_compressed_source *source) {
    const nn_tensor *tensor = &input->tensor;
    const nn_channel_quantization *channels = tensor->channels;
    const nn_shape *shape = &tensor->shape, list = {1, {channels ? channels->count : 1}};
    uint32_t axis = channels ? channels->axis : 0;
    source->blocks = (nn_quantized_blocks){.shape = *shape,
                                           .bits = 8,
                                           .axis = axis,
                                           .is_signed = nn_type(tensor->type)->lowest < 0,
                                           .length = shape->dims[axis],
                                           .inner = nn_shape_span(shape, axis + 1, shape->rank),
                                           .block = 1,
                                           .block_stride = channels != NULL,
                                           .row_length = 1,
                                           .row_bits = 8};
    source->parts[NN_STORED_VALUES] = flattened(graph, input);
    source->parts[NN_STORED_SCALES] =
        nn_graph_constant(graph, NN_F32, list, channels ? channels->scales : &tensor->scale);
    if (!nn_type(tensor->type)->is_symmetric)
        source->parts[NN_STORED_ZERO_POINTS] = nn_graph_constant(
            graph, NN_I32, list, channels ? channels->zero_points : &tensor->zero_point);
}

/* The real tensor is a matrix whose rows have `length` elements. Gives the depth that shares a
 * scale, or 0. */
static size_t find_block(const nn_quantized_blocks *blocks, size_t length, bool is_transposed,
                         size_t depth) {
    bool is_by_channel = !blocks->inner_stride;
    if (is_by_channel && (!blocks->block_stride || blocks->length == 1)) return depth;
    bool is_in_rows = length % (blocks->length * blocks->inner) == 0;
    bool is_across_rows = blocks->inner % length == 0;
    if (is_by_channel) return (is_transposed ? is_in_rows : is_across_rows) ? depth : 0;
    bool ends_depth = is_transposed ? blocks->inner == length : is_in_rows && blocks->inner == 1;
    bool repeats = blocks->length == depth || blocks->length % blocks->block == 0;
    return ends_depth && repeats ? (blocks->block < depth ? blocks->block : depth) : 0;
}

bool nn_trace_compressed(nn_graph *graph, const nn_value *value, size_t columns,
                         nn_compressed_source *source) {
    size_t depth = nn_element_count(&value->tensor) / columns;
    bool is_transposed = false, is_wide = value->tensor.type == NN_F32;
    const nn_node *node;
    for (; (node = nn_constant_operation(value)); value = node->inputs[0]) {
        if (nn_node_is(node, ANEURALNETWORKS_TRANSPOSE) &&
            swaps_axes(graph, node, is_transposed ? depth : columns)) {
            is_transposed = !is_transposed;
        } else if (is_wide && value->tensor.type == NN_F16) {
            node = NULL; /* Whatever made these halves, FP32 arithmetic shows their rounding. */
            break;
        } else if (!is_real_cast(node)) {
            break;
        }
    }
    nn_value *none = nn_graph_value(graph, &(nn_tensor){NN_F32, .omitted = true});
    *source = (nn_compressed_source){{none, none, none}};
    if (nn_node_is(node, NNAPID_DEQUANTIZE_BLOCKS)) {
        read_blocks(graph, node, source);
    } else if (nn_node_is(node, ANEURALNETWORKS_DEQUANTIZE) &&
               nn_type(node->inputs[0]->tensor.type)->size == 1) {
        read_quantized(graph, node->inputs[0], source);
    } else if (is_wide && value->tensor.type == NN_F16) {
        source->blocks = (nn_quantized_blocks){.bits = 16, .row_length = 1, .row_bits = 16};
        source->parts[NN_STORED_VALUES] = flattened(graph, value);
    } else {
        return false;
    }
    const nn_quantized_blocks *blocks = &source->blocks;
    size_t length = is_transposed ? columns : depth, row_bits = length * blocks->bits;
    if (blocks->row_bits != blocks->row_length * blocks->bits) {
        if (blocks->row_length != length) return false;
        row_bits = blocks->row_bits;
    }
    source->column_step = is_transposed ? 1 : length;
    source->depth_step = is_transposed ? length : 1;
    source->column_bits = is_transposed ? blocks->bits : row_bits;
    source->depth_bits = is_transposed ? row_bits : blocks->bits;
    source->block = find_block(blocks, length, is_transposed, depth);
    return source->block;
}
