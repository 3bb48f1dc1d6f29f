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
    return a->rank == b->rank && memcmp(a->dims, b->dims, a->rank * sizeof a->dims[0]) == 0;
}

bool nn_shape_is_specified(const nn_tensor *declared) {
    if (!nn_type(declared->type)->is_tensor) return true;
    return declared->shape.rank > 0 && nn_element_count(declared) > 0;
}

bool nn_shape_satisfies(const nn_shape *actual, const nn_shape *declared) {
    if (declared->rank == 0) return true;
    if (actual->rank != declared->rank) return false;
    for (uint32_t i = 0; i < declared->rank; i++)
        if (declared->dims[i] && declared->dims[i] != actual->dims[i]) return false;
    return true;
}

nn_shape_string nn_shape_text(const nn_shape *shape) {
    nn_shape_string string = {"["};
    size_t used = 1;
    for (uint32_t i = 0; i < shape->rank; i++)
        used += (size_t)snprintf(string.text + used, sizeof string.text - used, i ? ", %u" : "%u",
                                 shape->dims[i]);
    string.text[used] = ']';
    return string;
}

int nn_tensor_check_size(const nn_tensor *tensor, nn_error *error) {
    /* Empty tensors are held to the limit too, so that no product of dimensions can overflow. */
    size_t bytes = nn_type(tensor->type)->size;
    for (uint32_t i = 0; i < tensor->shape.rank; i++)
        if (tensor->shape.dims[i]) bytes = saturating_product(bytes, tensor->shape.dims[i]);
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

int nn_tensor_declare(const ANeuralNetworksOperandType *type, nn_tensor *tensor, nn_error *error) {
    const nn_type_traits *traits = nn_type(type->type);
    uint32_t rank = type->dimensionCount;
    if (!traits)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "%d is not an operand type", type->type);
    if (rank && !traits->is_tensor)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "%s is a scalar, but has %u dimensions",
                       traits->name, rank);
    if (rank > NN_MAX_RANK)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "rank %u is past the limit of %d", rank,
                       NN_MAX_RANK);
    if (rank && !type->dimensions)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "the rank is %u, but dimensions is NULL",
                       rank);
    NN_TRY(check_quantization(traits, type->scale, type->zeroPoint, error));
    *tensor = (nn_tensor){.type = type->type,
                          .shape.rank = rank,
                          .scale = type->scale,
                          .zero_point = type->zeroPoint};
    for (uint32_t i = 0; i < rank; i++) tensor->shape.dims[i] = type->dimensions[i];
    return nn_tensor_check_size(tensor, error);
}
