#include "bindings/tflite/tensors.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

#include "bindings/tflite/idioms.h"
#include "bindings/tflite/schema.h"
#include "runtime/ops/elements.h"

#define NAME_OF(NAME) #NAME,
static const char *const type_names[] = {TFL_TENSOR_TYPES(NAME_OF)};

static const struct storage {
    uint8_t bits; /* 0: not supported. */
    int32_t type, per_channel_type;
} storages[TFL_TYPE_COUNT] = {
    [TFL_FLOAT32] = {32, NN_F32},
    [TFL_FLOAT16] = {16, NN_F16},
    [TFL_BFLOAT16] = {16, NN_F32},
    [TFL_FLOAT64] = {64, NN_F32},
    [TFL_COMPLEX64] = {64, NN_F32},
    [TFL_INT32] = {32, NN_I32},
    [TFL_INT64] = {64, NN_I32},
    [TFL_RESOURCE] = {32, NN_I32},
    [TFL_BOOL] = {8, NN_BOOL8},
    [TFL_UINT8] = {8, NN_QU8, NN_QU8_CHANNELS},
    [TFL_INT8] = {8, NN_QS8, NN_QS8_CHANNELS},
    [TFL_INT4] = {4, NN_QS8, NN_QS8_CHANNELS},
    [TFL_INT2] = {2, NN_QS8, NN_QS8_CHANNELS},
    [TFL_INT16] = {16, NN_QS16, NN_QS16_CHANNELS},
    [TFL_UINT16] = {16, NN_QU16},
};

static int32_t stored_type(fb_table tensor) {
    int32_t type = fb_byte(tensor, TFL_TENSOR_TYPE, 0);
    if (type < 0 || type >= TFL_TYPE_COUNT)
        tfl_refuse(tensor.bytes->session, "tensor type %d is not supported", type);
    if (!storages[type].bits)
        tfl_refuse(tensor.bytes->session, "%s tensors are not supported", type_names[type]);
    return type;
}

static nn_shape read_shape(fb_table tensor) {
    tfl_session *session = tensor.bytes->session;
    fb_vector sizes = fb_ints(tensor, TFL_TENSOR_SHAPE);
    if (sizes.count > NN_MAX_RANK)
        tfl_refuse(session, "a tensor has %u dimensions; the most is %d", sizes.count, NN_MAX_RANK);
    nn_shape shape = {sizes.count ? sizes.count : 1, {1}};
    for (uint32_t i = 0; i < sizes.count; i++) {
        int64_t size = fb_signed_item(sizes, i);
        shape.dims[i] = size < 0 ? 1 : (uint32_t)size;
    }
    return shape;
}

/* NULL if it has no scale. */
static nn_channel_quantization *read_scales(fb_table tensor) {
    tfl_session *session = tensor.bytes->session;
    fb_table table = fb_child(tensor, TFL_TENSOR_QUANTIZATION);
    if (fb_byte(table, TFL_QUANTIZATION_DETAILS_TYPE, 0))
        tfl_refuse(session, "blockwise and custom quantization are not supported");
    fb_vector stored_scales = fb_list(table, TFL_QUANTIZATION_SCALES, sizeof(float));
    fb_vector stored_zeros = fb_list(table, TFL_QUANTIZATION_ZERO_POINTS, sizeof(int64_t));
    uint32_t count = stored_scales.count;
    if (!count || (count == 1 && fb_float_item(stored_scales, 0) == 0)) return NULL;

    float *scales = tfl_allocate(session, count, sizeof *scales);
    int32_t *zeros = tfl_allocate(session, count, sizeof *zeros);
    for (uint32_t i = 0; i < count; i++) {
        float scale = fb_float_item(stored_scales, i);
        int64_t zero = i < stored_zeros.count ? fb_signed_item(stored_zeros, i) : zeros[0];
        if (!(scale >= 0 && scale <= FLT_MAX) || zero < INT16_MIN || zero > UINT16_MAX)
            tfl_refuse(session, "a tensor has scale %g and zero point %" PRId64, scale, zero);
        /* A pruned channel may have a scale of 0, which NNAPI forbids. */
        scales[i] = scale > 0 ? scale : 0x1p-60F;
        zeros[i] = (int32_t)zero;
    }
    uint32_t axis = (uint32_t)fb_int(table, TFL_QUANTIZATION_AXIS, 0);
    nn_channel_quantization channels = {axis, count, scales, zeros};
    return tfl_duplicate(session, &channels, 1, sizeof channels);
}

static void quantize_per_channel(tfl_session *session, nn_tensor *tensor, int32_t type,
                                 nn_channel_quantization *channels) {
    if (tensor->shape.rank == 1) channels->axis = 0;
    if (!type || channels->axis >= tensor->shape.rank ||
        tensor->shape.dims[channels->axis] != channels->count)
        tfl_refuse(session, "a tensor of shape %s cannot have %u scales on axis %u",
                   nn_shape_text(&tensor->shape).text, channels->count, channels->axis);
    tensor->type = type;
    tensor->channels = channels;
    for (uint32_t i = 0; i < channels->count; i++)
        if (channels->zero_points[i] && nn_type(type)->is_symmetric)
            tfl_refuse(session, "signed per-channel tensors must have zero points of 0");
}

tfl_value *tfl_declare_tensor(tfl_graph *graph, fb_table tensor) {
    int32_t stored = stored_type(tensor);
    tfl_value *value = tfl_of_type(graph, storages[stored].type);
    value->tensor.shape = read_shape(tensor);
    tfl_check_size(graph, value);
    if (stored == TFL_COMPLEX64) value->imaginary = tfl_new_value(graph, value->tensor);
    if (!tfl_is_quantized(value)) return value;
    nn_channel_quantization *channels = read_scales(tensor);
    if (!channels) {
        value->tensor.scale = 1;
    } else if (channels->count == 1) {
        value->tensor.scale = channels->scales[0];
        *(stored == TFL_INT16 ? &value->int16_zero_point : &value->tensor.zero_point) =
            channels->zero_points[0];
    } else {
        quantize_per_channel(graph->session, &value->tensor, storages[stored].per_channel_type,
                             channels);
    }
    return value;
}

/* Files over 2 GB, and some smaller ones, keep their buffers after the FlatBuffer. */
static fb_bytes find_buffer(fb_table tensor) {
    const fb_bytes *file = tensor.bytes;
    if (fb_int(tensor, TFL_TENSOR_EXTERNAL_BUFFER, 0))
        tfl_refuse(file->session, "weights in other files are not supported");
    uint32_t index = (uint32_t)fb_int(tensor, TFL_TENSOR_BUFFER, 0);
    if (!index) return (fb_bytes){file->session};
    fb_table buffer = fb_table_item(fb_tables(fb_root(file), TFL_MODEL_BUFFERS), index);
    uint64_t offset = fb_long(buffer, TFL_BUFFER_OFFSET), size = fb_long(buffer, TFL_BUFFER_SIZE);
    if (offset > 1) return (fb_bytes){file->session, fb_span(file, offset, size), size};
    fb_vector data = fb_list(buffer, TFL_BUFFER_DATA, 1);
    return (fb_bytes){file->session, fb_data(data), data.count};
}

static double read_element(tfl_graph *graph, const fb_bytes *buffer, int32_t stored, size_t index) {
    if (stored == TFL_INT64) return tfl_narrow(graph, fb_signed_at(buffer, 8 * index, 8));
    if (stored == TFL_FLOAT64) {
        double number;
        memcpy(&number, fb_span(buffer, 8 * index, 8), sizeof number);
        return number;
    }
    if (stored == TFL_BFLOAT16) {
        uint16_t bits = (uint16_t)fb_unsigned_at(buffer, 2 * index, 2);
        return nn_load_raw(&(nn_tensor){.type = NN_BF16, .data = &bits}, 0);
    }
    size_t bits = storages[stored].bits, position = index * bits;
    int field = *fb_span(buffer, position / 8, 1) >> position % 8 & ((1 << bits) - 1);
    return field >> (bits - 1) ? field - (1 << bits) : field;
}

/* The buffer's first `count` elements, aligned and in the tensor's type. */
static void *read_elements(tfl_graph *graph, const fb_bytes *buffer, int32_t stored, int32_t type,
                           size_t count) {
    size_t size = nn_type(type)->size;
    if (storages[stored].bits == 8 * size) {
        if ((uintptr_t)buffer->data % size == 0 && count) return (void *)buffer->data;
        return tfl_duplicate(graph->session, buffer->data, count, size);
    }
    nn_tensor converted = {.type = type, .data = tfl_allocate(graph->session, count, size)};
    for (size_t i = 0; i < count; i++)
        nn_store_raw(&converted, i, read_element(graph, buffer, stored, i));
    return converted.data;
}

tfl_value *tfl_read_constant(tfl_graph *graph, fb_table tensor) {
    fb_bytes buffer = find_buffer(tensor);
    fb_table sparsity = fb_child(tensor, TFL_TENSOR_SPARSITY);
    tfl_value *value = tfl_declare_tensor(graph, tensor);
    nn_tensor *constant = &value->tensor;
    size_t count = nn_element_count(constant);
    if (!buffer.size && count && !sparsity.position) return NULL;

    int32_t stored = stored_type(tensor);
    if (value->imaginary) tfl_refuse(graph->session, "complex constants are not supported");
    if (constant->type == NN_I32) value->bias_scales = read_scales(tensor);
    if (stored == TFL_INT64 && value->bias_scales) constant->type = NN_I64;
    tfl_check_size(graph, value);

    size_t available = buffer.size * 8 / storages[stored].bits;
    if (sparsity.position) {
        const void *elements = read_elements(graph, &buffer, stored, constant->type, available);
        constant->data = tfl_allocate(graph->session, nn_tensor_bytes(constant), 1);
        tfl_densify(sparsity, elements, available, constant);
        return value;
    }
    if (available < count)
        tfl_damaged(graph->session, "tensor \"%.100s\" of shape %s has only %zu bytes",
                    fb_text(tensor, TFL_TENSOR_NAME), nn_shape_text(&constant->shape).text,
                    buffer.size);
    constant->data = read_elements(graph, &buffer, stored, constant->type, count);
    return value;
}
