/* Finds rotary embedding, which converters spell out on the two halves of each head. */
#include "runtime/compiler/lowering.h"
#include "runtime/compiler/passes/arrangement.h"
#include "runtime/compiler/passes/passes.h"
#include "runtime/ops/slice.h"

/* The two parts of a concatenation on the last axis, if they are equally wide. */
static nn_value **joined_halves(const nn_value *value) {
    nn_value **parts = nn_operands_of(value, ANEURALNETWORKS_CONCATENATION);
    return parts && value->producer->input_count == 3 &&
                   2 * nn_width_of(parts[0]) == nn_width_of(value)
               ? parts
               : NULL;
}

/* Where on the last axis a slice begins; -1 if it is no slice, or takes other steps than 1. */
static int64_t start_of(const nn_node *node) {
    bool is_strided = nn_node_is(node, ANEURALNETWORKS_STRIDED_SLICE);
    if (!is_strided && !nn_node_is(node, ANEURALNETWORKS_SLICE)) return -1;
    uint32_t rank = node->inputs[0]->tensor.shape.rank;
    if (!rank) return -1;
    int64_t start = ((const int32_t *)node->inputs[NN_SLICE_BEGIN]->tensor.data)[rank - 1];
    for (uint32_t axis = 0; is_strided && axis < rank; axis++)
        if (((const int32_t *)node->inputs[NN_SLICE_STRIDES]->tensor.data)[axis] != 1) return -1;
    if (is_strided &&
        *(const uint32_t *)node->inputs[NN_SLICE_BEGIN_MASK]->tensor.data >> (rank - 1) & 1)
        return 0;
    return start < 0 ? start + nn_width_of(node->inputs[0]) : start;
}

/* The tensor of whose last axis the value is that half, 0 or 1; or NULL. */
static nn_value *whole_of(const nn_value *value, uint32_t half) {
    if (start_of(value->producer) != (int64_t)half * nn_width_of(value)) return NULL;
    nn_value *whole = value->producer->inputs[0];
    nn_shape doubled = value->tensor.shape;
    doubled.dims[doubled.rank - 1] *= 2;
    return nn_shape_equal(&doubled, &whole->tensor.shape) ? whole : NULL;
}

/* What `value` multiplies that half of x by, or NULL. */
static nn_value *factor_of_half(const nn_value *value, const nn_value *x, uint32_t half) {
    nn_value **operands = nn_operands_of(value, ANEURALNETWORKS_MUL);
    for (int i = 0; operands && i < 2; i++)
        if (whole_of(operands[i], half) == x) return operands[!i];
    return NULL;
}

typedef struct rotation {
    nn_value *x, *cosines, *sines;
} rotation;

/* concatenate(x1 cos - x2 sin, x2 cos + x1 sin) */
static bool is_turned_by_halves(const nn_value *value, rotation *found) {
    nn_value **parts = joined_halves(value);
    nn_value **first = parts ? nn_operands_of(parts[0], ANEURALNETWORKS_SUB) : NULL;
    nn_value **second = parts ? nn_operands_of(parts[1], ANEURALNETWORKS_ADD) : NULL;
    nn_value **product = first && second ? nn_operands_of(first[0], ANEURALNETWORKS_MUL) : NULL;
    for (int i = 0; product && i < 4; i++) {
        nn_value *x = whole_of(product[i / 2], 0);
        if (!x) continue;
        *found = (rotation){x, product[!(i / 2)], factor_of_half(first[1], x, 1)};
        if (found->sines && factor_of_half(second[i % 2], x, 1) == found->cosines &&
            factor_of_half(second[!(i % 2)], x, 0) == found->sines &&
            2 * nn_width_of(found->cosines) == nn_width_of(x))
            return true;
    }
    return false;
}

/* The x of concatenate(-x2, x1), or NULL. */
static nn_value *swapped_from(const nn_value *value) {
    nn_value **parts = joined_halves(value);
    if (!parts) return NULL;
    nn_value **negated = nn_operands_of(parts[0], ANEURALNETWORKS_NEG), *x = whole_of(parts[1], 0);
    double factor = negated ? -1 : 1;
    const nn_value *second = negated ? negated[0] : nn_scaled_operand(parts[0]->producer, &factor);
    return second && factor == -1 && whole_of(second, 1) == x ? x : NULL;
}

/* Whether the two halves of the last axis are sure to be equal. */
static bool has_equal_halves(const nn_value *value, int steps) {
    nn_value **parts = joined_halves(value);
    const nn_node *node = value->producer;
    if (parts) return parts[0] == parts[1];
    if (!steps || !node || nn_is_constant(value)) return false;
    if (nn_node_is_view(node))
        return nn_width_of(node->inputs[0]) == nn_width_of(value) &&
               has_equal_halves(node->inputs[0], steps - 1);
    if (!node->definition || !node->definition->is_elementwise) return false;
    for (uint32_t i = 0; i < node->input_count; i++)
        if (nn_width_of(node->inputs[i]) != 1 && !has_equal_halves(node->inputs[i], steps - 1))
            return false;
    return true;
}

/* x cos + concatenate(-x2, x1) sin, where each angle is there twice. */
static bool is_turned_whole(const nn_value *value, rotation *found) {
    enum { MOST_STEPS = 5 };
    nn_value **terms = nn_operands_of(value, ANEURALNETWORKS_ADD);
    for (int i = 0; terms && i < 4; i++) {
        nn_value **straight = nn_operands_of(terms[i / 2], ANEURALNETWORKS_MUL);
        nn_value **crossed = nn_operands_of(terms[!(i / 2)], ANEURALNETWORKS_MUL);
        nn_value *x = straight && crossed ? swapped_from(crossed[i % 2]) : NULL;
        if (!x || (straight[0] != x && straight[1] != x)) continue;
        *found = (rotation){x, straight[straight[0] == x], crossed[!(i % 2)]};
        return nn_width_of(found->cosines) == nn_width_of(x) &&
               has_equal_halves(found->cosines, MOST_STEPS) &&
               has_equal_halves(found->sines, MOST_STEPS);
    }
    return false;
}

/* Made once, as every layer reads the same angles. */
static nn_value *first_half(nn_cursor at, nn_value *value) {
    nn_shape shape = value->tensor.shape;
    shape.dims[shape.rank - 1] /= 2;
    if (!value->twin)
        value->twin = NN_EMIT(at, ANEURALNETWORKS_SLICE, value, value,
                              nn_graph_list(at.graph, shape.rank, (uint32_t[NN_MAX_RANK]){0}),
                              nn_graph_list(at.graph, shape.rank, shape.dims));
    return value->twin;
}

void nn_fuse_rotary_embedding(nn_graph *graph) {
    for (nn_node *node = graph->first; node; node = node->next) {
        const nn_value *output = node->outputs[0];
        rotation found;
        if (output->tensor.type != NN_F32 && output->tensor.type != NN_F16) continue;
        bool is_whole = is_turned_whole(output, &found);
        if ((!is_whole && !is_turned_by_halves(output, &found)) || nn_has_empty_tensor(node) ||
            !found.cosines->tensor.shape.rank ||
            !nn_shape_equal(&found.x->tensor.shape, &output->tensor.shape) ||
            !nn_shape_equal(&found.cosines->tensor.shape, &found.sines->tensor.shape))
            continue;
        nn_cursor at = {graph, node};
        if (is_whole)
            found.cosines = first_half(at, found.cosines),
            found.sines = first_half(at, found.sines);
        nn_replace(at, NN_EMIT(at, NNAPID_ROTARY_EMBEDDING, found.x, found.x, found.cosines,
                               found.sines, nn_graph_bool(graph, false)));
    }
}
