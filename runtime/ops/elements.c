#include "runtime/ops/elements.h"

#include "runtime/model/half.h"

double nn_load_raw(const nn_tensor *tensor, size_t index) {
    const void *data = tensor->data;
    switch (nn_type(tensor->type)->element) {
    case NN_ELEMENT_F32: return ((const float *)data)[index];
    case NN_ELEMENT_F16: return nn_half_to_float(((const uint16_t *)data)[index]);
    case NN_ELEMENT_BF16: return nn_bfloat_to_float(((const uint16_t *)data)[index]);
    case NN_ELEMENT_BOOL: return ((const uint8_t *)data)[index] != 0;
    case NN_ELEMENT_U8: return ((const uint8_t *)data)[index];
    case NN_ELEMENT_I8: return ((const int8_t *)data)[index];
    case NN_ELEMENT_U16: return ((const uint16_t *)data)[index];
    case NN_ELEMENT_I16: return ((const int16_t *)data)[index];
    case NN_ELEMENT_U32: return ((const uint32_t *)data)[index];
    case NN_ELEMENT_I32: return ((const int32_t *)data)[index];
    case NN_ELEMENT_F64: return ((const double *)data)[index];
    case NN_ELEMENT_U64: return (double)((const uint64_t *)data)[index];
    case NN_ELEMENT_I64: return (double)((const int64_t *)data)[index];
    case NN_ELEMENT_NONE: break;
    }
    return 0;
}

static int64_t saturate(double value, const nn_type_traits *type) {
    if (isnan(value)) return 0;
    if (value <= (double)type->lowest) return type->lowest;
    return value >= (double)type->highest ? type->highest : llrint(value);
}

void nn_store_raw(const nn_tensor *tensor, size_t index, double value) {
    const nn_type_traits *type = nn_type(tensor->type);
    void *data = tensor->data;
    switch (type->element) {
    case NN_ELEMENT_F32: ((float *)data)[index] = (float)value; break;
    case NN_ELEMENT_F16: ((uint16_t *)data)[index] = nn_half_from_float((float)value); break;
    case NN_ELEMENT_BF16: ((uint16_t *)data)[index] = nn_bfloat_from_float((float)value); break;
    case NN_ELEMENT_BOOL: ((uint8_t *)data)[index] = value != 0; break;
    case NN_ELEMENT_U8:
    case NN_ELEMENT_I8: ((uint8_t *)data)[index] = (uint8_t)saturate(value, type); break;
    case NN_ELEMENT_U16:
    case NN_ELEMENT_I16: ((uint16_t *)data)[index] = (uint16_t)saturate(value, type); break;
    case NN_ELEMENT_U32:
    case NN_ELEMENT_I32: ((uint32_t *)data)[index] = (uint32_t)saturate(value, type); break;
    case NN_ELEMENT_F64: ((double *)data)[index] = value; break;
    case NN_ELEMENT_U64:
        ((uint64_t *)data)[index] = value >= 0x1p64 ? UINT64_MAX
                                    : value > 0     ? (uint64_t)rint(value)
                                                    : 0;
        break;
    case NN_ELEMENT_I64: ((int64_t *)data)[index] = saturate(value, type); break;
    case NN_ELEMENT_NONE: break;
    }
}

typedef struct quantization {
    double scale, zero_point;
} quantization;

static quantization quantization_at(const nn_tensor *tensor, size_t index) {
    const nn_channel_quantization *channels = tensor->channels;
    if (!channels) return (quantization){tensor->scale, tensor->zero_point};
    size_t inner = nn_shape_span(&tensor->shape, channels->axis + 1, tensor->shape.rank);
    size_t channel = index / inner % channels->count;
    return (quantization){channels->scales[channel], channels->zero_points[channel]};
}

double nn_load(const nn_tensor *tensor, size_t index) {
    double stored = nn_load_raw(tensor, index);
    if (!nn_type(tensor->type)->is_quantized) return stored;
    quantization here = quantization_at(tensor, index);
    return (stored - here.zero_point) * here.scale;
}

void nn_store(const nn_tensor *tensor, size_t index, double value) {
    if (nn_type(tensor->type)->is_quantized) {
        quantization here = quantization_at(tensor, index);
        value = rint(value / here.scale) + here.zero_point;
    }
    nn_store_raw(tensor, index, value);
}

void nn_copy_elements(const nn_tensor *to, size_t to_index, const nn_tensor *from,
                      size_t from_index, size_t count) {
    size_t size = nn_type(to->type)->size;
    memcpy((char *)to->data + to_index * size, (const char *)from->data + from_index * size,
           count * size);
}

nn_range nn_activation_range(int32_t code) {
    static const nn_range ranges[] = {
        [ANEURALNETWORKS_FUSED_NONE] = {-INFINITY, INFINITY},
        [ANEURALNETWORKS_FUSED_RELU] = {0, INFINITY},
        [ANEURALNETWORKS_FUSED_RELU1] = {-1, 1},
        [ANEURALNETWORKS_FUSED_RELU6] = {0, 6},
    };
    return ranges[code];
}

int nn_read_activation(const nn_call *call, nn_range *range) {
    int32_t code = nn_int(call, "activation");
    NN_REQUIRE(call, code >= 0 && code <= ANEURALNETWORKS_FUSED_RELU6, nn_input(call, "activation"),
               "must be a FuseCode from 0 to 3, not %d", code);
    *range = nn_activation_range(code);
    return 0;
}

void nn_quantize_range(nn_range range, const nn_tensor *tensor, int32_t *lowest, int32_t *highest) {
    const nn_type_traits *type = nn_type(tensor->type);
    *lowest =
        (int32_t)saturate(rint((double)range.lowest / tensor->scale) + tensor->zero_point, type);
    *highest =
        (int32_t)saturate(rint((double)range.highest / tensor->scale) + tensor->zero_point, type);
}
