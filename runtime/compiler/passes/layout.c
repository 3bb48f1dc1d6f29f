/* Settles on NHWC. An NCHW operation is rewritten between two transpositions, and the NHWC twin of
 * its result is remembered, so that the operations after it can follow. Transpositions that nothing
 * reads in the end are dead code. */
#include <string.h>

#include "runtime/compiler/constants.h"
#include "runtime/compiler/lowering.h"
#include "runtime/compiler/passes/passes.h"
#include "runtime/compiler/steps/copy.h"
#include "runtime/ops/movement.h"

/* Output axis i is input axis order[i]. Each is also where the other sends an axis. */
static const uint32_t to_nhwc[4] = {0, 2, 3, 1}, to_nchw[4] = {0, 3, 1, 2};

/* Broadcasting aligns shapes at their ends. */
static nn_shape as_rank_4(const nn_shape *shape) {
    nn_shape full = {4, {1, 1, 1, 1}};
    memcpy(full.dims + 4 - shape->rank, shape->dims, shape->rank * sizeof(uint32_t));
    return full;
}

static nn_value *nhwc_like(nn_graph *graph, const nn_value *value) {
    nn_value *twin = nn_graph_value(graph, &value->tensor);
    nn_shape shape = as_rank_4(&value->tensor.shape);
    twin->tensor.shape.rank = 4;
    for (int i = 0; i < 4; i++) twin->tensor.shape.dims[i] = shape.dims[to_nhwc[i]];
    return twin;
}

static bool is_same_in_both_layouts(const nn_value *nhwc) {
    const uint32_t *dims = nhwc->tensor.shape.dims;
    return dims[3] == 1 || (dims[1] == 1 && dims[2] == 1);
}

static void add_transposition(nn_graph *graph, nn_node *before, nn_value *from, nn_value *to,
                              const uint32_t *order) {
    nn_value *inputs[] = {from, nn_graph_constant(graph, NN_I32, (nn_shape){1, {4}}, order)};
    nn_fold_constants(graph,
                      is_same_in_both_layouts(order == to_nhwc ? to : from)
                          ? nn_graph_add_copy(graph, before, from, to)
                          : nn_graph_add(graph, before, ANEURALNETWORKS_TRANSPOSE, inputs, 2, to));
}

static void read_twin(nn_graph *graph, nn_node *node, uint32_t input) {
    nn_value *value = node->inputs[input];
    if (!value->twin) {
        value->twin = nhwc_like(graph, value);
        nn_value *full = value;
        if (value->tensor.shape.rank < 4) {
            full = nn_graph_value(graph, &value->tensor);
            full->tensor.shape = as_rank_4(&value->tensor.shape);
            nn_fold_constants(graph, nn_graph_add_copy(graph, node, value, full));
        }
        add_transposition(graph, node, full, value->twin, to_nhwc);
    }
    nn_node_set_input(node, input, value->twin);
}

static void write_twin(nn_graph *graph, nn_node *node) {
    nn_value *output = node->outputs[0];
    output->twin = nhwc_like(graph, output);
    nn_node_set_output(node, 0, output->twin);
    add_transposition(graph, node->next, output->twin, output, to_nchw);
}

static void replace_constant(nn_graph *graph, nn_node *node, const char *name, const void *data) {
    const nn_tensor *old = &nn_node_input(node, name)->tensor;
    nn_node_set_input(node, (uint32_t)nn_node_input_index(node, name),
                      nn_graph_constant(graph, old->type, old->shape, data));
}

/* For a list with an entry of `width` integers for each axis. */
static void permute_constant(nn_graph *graph, nn_node *node, const char *name, size_t width) {
    const int32_t *old = nn_node_input(node, name)->tensor.data;
    int32_t permuted[8];
    for (size_t i = 0; i < 4 * width; i++)
        permuted[i] = old[to_nhwc[i / width] * width + i % width];
    replace_constant(graph, node, name, permuted);
}

/* Returns a bit for each NCHW axis that the constant names. */
static uint32_t move_axes(nn_graph *graph, nn_node *node, const char *name) {
    const nn_tensor *old = &nn_node_input(node, name)->tensor;
    int32_t *axes = nn_graph_allocate(graph, nn_element_count(old), sizeof *axes);
    uint32_t named = 0;
    for (size_t i = 0; i < nn_element_count(old); i++) {
        int32_t axis = (((const int32_t *)old->data)[i] + 4) % 4;
        axes[i] = (int32_t)to_nchw[axis];
        named |= 1U << axis;
    }
    replace_constant(graph, node, name, axes);
    return named;
}

static bool is_set(const nn_value *flag) {
    static const int32_t zero = 0;
    return flag && memcmp(flag->tensor.data, &zero, nn_tensor_bytes(&flag->tensor)) != 0;
}

static bool has_vector_kernels(const nn_node *node) {
    return nn_node_input(node, "stride_width") ||
           nn_node_is(node, ANEURALNETWORKS_RESIZE_BILINEAR) ||
           nn_node_is(node, ANEURALNETWORKS_RESIZE_NEAREST_NEIGHBOR);
}

static void flip_flag(nn_graph *graph, nn_node *node) {
    replace_constant(graph, node, "nchw", &(bool){false});
    if (nn_node_input(node, "output_shape")) permute_constant(graph, node, "output_shape", 1);
    read_twin(graph, node, 0);
    write_twin(graph, node);
}

static void follow_with_all_tensors(nn_graph *graph, nn_node *node) {
    for (uint32_t i = 0; i < node->input_count; i++)
        if (nn_type(node->inputs[i]->tensor.type)->is_tensor && !node->inputs[i]->tensor.omitted)
            read_twin(graph, node, i);
    write_twin(graph, node);
}

static void follow_with_mean(nn_graph *graph, nn_node *node) {
    const uint32_t channels = 1 << 1, pixels = 1 << 2 | 1 << 3;
    uint32_t index = (uint32_t)nn_node_input_index(node, "axes");
    nn_value *old_axes = node->inputs[index];
    uint32_t reduced = move_axes(graph, node, "axes");
    bool keeps_rank = node->outputs[0]->tensor.shape.rank == 4;
    /* Without its reduced axes, the result must be the same in either layout. */
    if (!keeps_rank && !(reduced & channels) && (reduced & pixels) != pixels) {
        nn_node_set_input(node, index, old_axes);
        return;
    }
    read_twin(graph, node, 0);
    if (keeps_rank) write_twin(graph, node);
}

/* A model's own transpositions between the two layouts cost nothing more. */
static void recognize_transposition(nn_graph *graph, nn_node *node) {
    nn_call call = nn_node_glance(graph, node);
    nn_transposition transposition;
    nn_graph_require(graph, nn_read_transposition(&call, &transposition));
    nn_value *input = node->inputs[0], *output = node->outputs[0];
    if (memcmp(transposition.order, to_nchw, sizeof to_nchw) == 0) {
        output->twin = input;
        graph->has_changed = true;
    } else if (input->twin && memcmp(transposition.order, to_nhwc, sizeof to_nhwc) == 0) {
        nn_graph_add_copy(graph, node, input->twin, output);
        nn_graph_remove(graph, node);
    }
}

static bool has_twin_input(const nn_node *node) {
    for (uint32_t i = 0; i < node->input_count; i++) {
        const nn_value *input = node->inputs[i];
        if (input->twin && !nn_is_constant(input) && input->tensor.shape.rank == 4) return true;
    }
    return false;
}

static void settle(nn_graph *graph, nn_node *node) {
    bool is_image = node->outputs[0]->tensor.shape.rank == 4;
    if (is_set(nn_node_input(node, "nchw"))) {
        if (has_vector_kernels(node)) flip_flag(graph, node);
    } else if (nn_node_is(node, ANEURALNETWORKS_TRANSPOSE)) {
        if (is_image) recognize_transposition(graph, node);
    } else if (!has_twin_input(node)) {
        return;
    } else if (node->definition->is_elementwise && is_image && !node->outputs[0]->tensor.channels) {
        follow_with_all_tensors(graph, node);
    } else if (nn_node_is(node, ANEURALNETWORKS_CONCATENATION)) {
        move_axes(graph, node, "axis");
        follow_with_all_tensors(graph, node);
    } else if (nn_node_is(node, ANEURALNETWORKS_PAD) || nn_node_is(node, ANEURALNETWORKS_PAD_V2)) {
        permute_constant(graph, node, "paddings", 2);
        read_twin(graph, node, 0);
        write_twin(graph, node);
    } else if (nn_node_is(node, ANEURALNETWORKS_MEAN)) {
        follow_with_mean(graph, node);
    }
}

void nn_settle_layout(nn_graph *graph) {
    for (nn_node *node = graph->first; node; node = node->next)
        if (node->definition && node->output_count == 1 && !nn_has_empty_tensor(node))
            settle(graph, node);
}
