#include "runtime/model/tensor.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static size_t saturating_product(size_t a, size_t b) {
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

size_t nn_shape_span(const nn_shape *shape, uint32_t first, uint32_t end) {
    size_t count = 1;
    for (uint32_t i = first; i < end; i++) count = saturating_product(count, shape->dims[i]);
    return count;
}

size_t nn_element_count(const nn_tensor *tensor) {
    return nn_shape_span(&tensor->shape, 0, tensor->shape.rank);
}

size_t nn_tensor_bytes(const nn_tensor *tensor) {
    return saturating_product(nn_element_count(tensor), nn_type(tensor->type)->size);
}

bool nn_shape_equal(const nn_shape *a, const nn_shape *b) {
    if (a->rank != b->rank || a->unranked != b->unranked) return false;
    for (uint32_t i = 0; i < a->rank; i++)
        if (a->dims[i] != b->dims[i]) return false;
    return true;
}

bool nn_shape_is_known(const nn_shape *shape) {
    for (uint32_t i = 0; i < shape->rank; i++)
        if (shape->dims[i] == NN_UNKNOWN_SIZE) return false;
    return !shape->unranked;
}

nn_shape nn_open_shape(uint32_t rank) {
    nn_shape shape = {rank};
    for (uint32_t i = 0; i < rank; i++) shape.dims[i] = NN_UNKNOWN_SIZE;
    return shape;
}

bool nn_shape_satisfies(const nn_shape *actual, const nn_shape *declared) {
    nn_shape merged = *actual;
    return nn_merge_shapes(&merged, declared) && nn_shape_equal(&merged, actual);
}

bool nn_merge_shapes(nn_shape *shape, const nn_shape *other) {
    if (other->unranked) return true;
    if (!shape->unranked && shape->rank != other->rank) return false;
    nn_shape merged = *other;
    for (uint32_t i = 0; i < shape->rank; i++) {
        if (merged.dims[i] == NN_UNKNOWN_SIZE) merged.dims[i] = shape->dims[i];
        if (shape->dims[i] != NN_UNKNOWN_SIZE && shape->dims[i] != merged.dims[i]) return false;
    }
    *shape = merged;
    return true;
}

nn_shape nn_common_shape(const nn_shape *a, const nn_shape *b) {
    if (a->unranked || b->unranked || a->rank != b->rank) return NN_UNRANKED;
    nn_shape common = *a;
    for (uint32_t i = 0; i < a->rank; i++)
        if (a->dims[i] != b->dims[i]) common.dims[i] = NN_UNKNOWN_SIZE;
    return common;
}

nn_shape nn_shape_from_nnapi(const nn_shape *spelled) {
    nn_shape shape = {spelled->rank, .unranked = !spelled->rank};
    for (uint32_t i = 0; i < shape.rank; i++) {
        uint32_t size = spelled->dims[i];
        /* A caller's UINT32_MAX must be refused as too large, not taken for unknown. */
        shape.dims[i] = !size ? NN_UNKNOWN_SIZE : size - (size == NN_UNKNOWN_SIZE);
    }
    return shape;
}

nn_shape nn_shape_to_nnapi(const nn_shape *shape) {
    nn_shape spelled = {shape->rank};
    for (uint32_t i = 0; i < shape->rank; i++)
        if (shape->dims[i] != NN_UNKNOWN_SIZE) spelled.dims[i] = shape->dims[i];
    return spelled;
}

nn_shape_string nn_shape_text(const nn_shape *shape) {
    if (shape->unranked) return (nn_shape_string){"[...]"};
    nn_shape_string string = {"["};
    size_t used = 1;
    for (uint32_t i = 0; i < shape->rank; i++) {
        char size[12] = "?";
        if (shape->dims[i] != NN_UNKNOWN_SIZE) snprintf(size, sizeof size, "%u", shape->dims[i]);
        used += (size_t)snprintf(string.text + used, sizeof string.text - used, "%s%s",
                                 i ? ", " : "", size);
    }
    string.text[used] = ']';
    return string;
}

int nn_tensor_check_size(const nn_tensor *tensor, nn_error *error) {
    /* Empty tensors are held to the limit too, so that no product of dimensions can overflow. */
    size_t bytes = nn_type(tensor->type)->size;
    for (uint32_t i = 0; i < tensor->shape.rank; i++)
        if (tensor->shape.dims[i] && tensor->shape.dims[i] != NN_UNKNOWN_SIZE)
            bytes = saturating_product(bytes, tensor->shape.dims[i]);
    if (bytes <= NN_MAX_TENSOR_BYTES) return 0;
    return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "shape %s is past the limit of %zu bytes",
                   nn_shape_text(&tensor->shape).text, NN_MAX_TENSOR_BYTES);
}

static int check_quantization(const nn_type_traits *traits, float scale, int32_t zero_point,
                              nn_error *error) {
    bool scaled = traits->is_quantized && !traits->is_per_channel;
    bool is_bias = traits->code == NN_I32 || traits->code == NN_I64;
    const char *needed = scaled ? "positive" : is_bias ? "0 or positive" : "0";
    if (!isfinite(scale) || (scaled ? scale <= 0 : is_bias ? scale < 0 : scale != 0))
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "the scale of %s must be %s, not %g",
                       traits->name, needed, scale);
    if (!scaled || traits->is_symmetric) {
        if (zero_point == 0) return 0;
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "the zero point of %s must be 0, not %d",
                       traits->name, zero_point);
    }
    if (zero_point >= traits->lowest && zero_point <= traits->highest) return 0;
    return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "the zero point of %s must be %d to %d, not %d",
                   traits->name, (int)traits->lowest, (int)traits->highest, zero_point);
}

static int check_type_and_rank(int32_t type, uint32_t rank, nn_error *error) {
    const nn_type_traits *traits = nn_type(type);
    if (!traits) return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "%d is not an operand type", type);
    if (rank && !traits->is_tensor)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "%s is a scalar, but has %u dimensions",
                       traits->name, rank);
    if (rank > NN_MAX_RANK)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "rank %u is past the limit of %d", rank,
                       NN_MAX_RANK);
    return 0;
}

int nn_tensor_check(const nn_tensor *tensor, nn_error *error) {
    NN_TRY(check_type_and_rank(tensor->type, tensor->shape.rank, error));
    NN_TRY(check_quantization(nn_type(tensor->type), tensor->scale, tensor->zero_point, error));
    return nn_tensor_check_size(tensor, error);
}

int nn_tensor_declare(const ANeuralNetworksOperandType *type, nn_tensor *tensor, nn_error *error) {
    nn_shape shape = {type->dimensionCount};
    NN_TRY(check_type_and_rank(type->type, shape.rank, error));
    if (shape.rank && !type->dimensions)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "the rank is %u, but dimensions is NULL",
                       shape.rank);
    for (uint32_t i = 0; i < shape.rank; i++) shape.dims[i] = type->dimensions[i];
    if (nn_type(type->type)->is_tensor) shape = nn_shape_from_nnapi(&shape);
    *tensor = (nn_tensor){type->type, shape, type->scale, type->zeroPoint};
    return nn_tensor_check(tensor, error);
}
