#include "bindings/tflite/tensors.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

#include "bindings/tflite/buffers.h"
#include "bindings/tflite/schema.h"
#include "runtime/ops/elements.h"

#define NAME_OF(NAME) #NAME,
static const char *const type_names[] = {TFL_TENSOR_TYPES(NAME_OF)};

static const struct storage {
    uint8_t bits; /* 0: not supported. */
    int32_t type, quantized_type, per_channel_type;
} storages[TFL_TYPE_COUNT] = {
    [TFL_FLOAT32] = {32, NN_F32},
    [TFL_FLOAT16] = {16, NN_F16},
    [TFL_BFLOAT16] = {16, NN_BF16},
    [TFL_FLOAT64] = {64, NN_F64},
    [TFL_COMPLEX64] = {64, NN_F32},
    [TFL_INT32] = {32, NN_I32},
    [TFL_UINT32] = {32, NN_U32},
    [TFL_INT64] = {64, NN_I64},
    [TFL_UINT64] = {64, NN_U64},
    [TFL_RESOURCE] = {32, NN_I32},
    [TFL_BOOL] = {8, NN_BOOL8},
    [TFL_UINT8] = {8, NN_U8, NN_QU8, NN_QU8_CHANNELS},
    [TFL_UINT4] = {4, NN_U8, NN_QU8, NN_QU8_CHANNELS},
    [TFL_INT8] = {8, NN_I8, NN_QS8, NN_QS8_CHANNELS},
    [TFL_INT4] = {4, NN_I8, NN_QS8, NN_QS8_CHANNELS},
    [TFL_INT2] = {2, NN_I8, NN_QS8, NN_QS8_CHANNELS},
    [TFL_INT16] = {16, NN_I16, NN_QS16, NN_QS16_CHANNELS},
    [TFL_UINT16] = {16, NN_U16, NN_QU16},
};

static int32_t stored_type(fb_table tensor) {
    int32_t type = fb_byte(tensor, TFL_TENSOR_TYPE, 0);
    if (type < 0 || type >= TFL_TYPE_COUNT)
        nb_refuse(tensor.bytes->session, "tensor type %d is not supported", type);
    if (!storages[type].bits)
        nb_refuse(tensor.bytes->session, "%s tensors are not supported", type_names[type]);
    return type;
}

static nn_shape read_shape(fb_table tensor) {
    nb_session *session = tensor.bytes->session;
    fb_vector sizes = fb_ints(tensor, TFL_TENSOR_SHAPE);
    if (sizes.count > NN_MAX_RANK)
        nb_refuse(session, "a tensor has %u dimensions; the most is %d", sizes.count, NN_MAX_RANK);
    nn_shape shape = {sizes.count};
    for (uint32_t i = 0; i < sizes.count; i++) {
        int64_t size = fb_signed_item(sizes, i);
        shape.dims[i] = size < 0 ? 1 : (uint32_t)size;
    }
    return shape;
}

nn_shape tfl_open_shape(fb_table tensor) {
    nn_shape shape = read_shape(tensor);
    fb_vector sizes = fb_ints(tensor, TFL_TENSOR_SHAPE);
    fb_vector signature = fb_ints(tensor, TFL_TENSOR_SIGNATURE);
    for (uint32_t i = 0; i < shape.rank; i++)
        if (fb_signed_item(i < signature.count ? signature : sizes, i) < 0)
            shape.dims[i] = NN_UNKNOWN_SIZE;
    return shape;
}

/* NULL if it has no scale. */
static nn_channel_quantization *read_scales(fb_table tensor) {
    nb_session *session = tensor.bytes->session;
    fb_table table = fb_child(tensor, TFL_TENSOR_QUANTIZATION);
    if (fb_byte(table, TFL_QUANTIZATION_DETAILS_TYPE, 0))
        nb_refuse(
            session,
            "custom quantization is not supported, and blockwise only for the weights of an FP32 layer");
    fb_vector stored_scales = fb_list(table, TFL_QUANTIZATION_SCALES, sizeof(float));
    fb_vector stored_zeros = fb_list(table, TFL_QUANTIZATION_ZERO_POINTS, sizeof(int64_t));
    uint32_t count = stored_scales.count;
    if (!count || (count == 1 && fb_float_item(stored_scales, 0) == 0)) return NULL;

    float *scales = nb_allocate(session, count, sizeof *scales);
    int32_t *zeros = nb_allocate(session, count, sizeof *zeros);
    for (uint32_t i = 0; i < count; i++) {
        float scale = fb_float_item(stored_scales, i);
        int64_t zero = i < stored_zeros.count ? fb_signed_item(stored_zeros, i) : zeros[0];
        if (!(scale >= 0 && scale <= FLT_MAX) || zero < INT32_MIN || zero > INT32_MAX)
            nb_refuse(session, "a tensor has scale %g and zero point %" PRId64, scale, zero);
        /* A pruned channel may have a scale of 0, which the runtime forbids. */
        scales[i] = scale > 0 ? scale : 0x1p-60F;
        zeros[i] = (int32_t)zero;
    }
    uint32_t axis = (uint32_t)fb_int(table, TFL_QUANTIZATION_AXIS, 0);
    nn_channel_quantization channels = {axis, count, scales, zeros};
    return nb_duplicate(session, &channels, 1, sizeof channels);
}

/* NULL if it has none. */
static const nn_channel_quantization *read_fitting_scales(fb_table tensor) {
    nn_channel_quantization *channels = read_scales(tensor);
    nn_shape shape = read_shape(tensor);
    if (!channels) return NULL;
    if (channels->count == 1 || shape.rank == 1) channels->axis = 0;
    /* A bias may have leading dimensions of 1. */
    if (shape.rank > 1 && nn_shape_span(&shape, 0, shape.rank - 1) == 1)
        channels->axis = shape.rank - 1;
    if (channels->count > 1 &&
        (channels->axis >= shape.rank || shape.dims[channels->axis] != channels->count))
        nb_refuse(tensor.bytes->session, "a tensor of shape %s cannot have %u scales on axis %u",
                  nn_shape_text(&shape).text, channels->count, channels->axis);
    return channels;
}

static bool has_zero_points(const nn_channel_quantization *channels) {
    for (uint32_t i = 0; i < channels->count; i++)
        if (channels->zero_points[i]) return true;
    return false;
}

nb_value *tfl_declare_tensor(nb_graph *graph, fb_table tensor) {
    int32_t stored = stored_type(tensor);
    nb_value *value = nb_new_value(graph, (nn_tensor){storages[stored].type, read_shape(tensor)});
    if (stored == TFL_COMPLEX64) return tfl_noted(graph, value, (tfl_note){.imaginary = value});
    const nn_channel_quantization *channels =
        nn_type(value->tensor.type)->is_integer ? read_fitting_scales(tensor) : NULL;
    if (!channels) return value;
    bool is_one = channels->count == 1;
    int32_t type = is_one ? storages[stored].quantized_type : storages[stored].per_channel_type;
    if (!type || (nn_type(type)->is_symmetric && has_zero_points(channels)))
        return tfl_noted(graph, value, (tfl_note){.scales = channels});
    value->tensor.type = type;
    value->tensor.scale = is_one ? channels->scales[0] : 0;
    value->tensor.zero_point = is_one ? channels->zero_points[0] : 0;
    value->tensor.channels = is_one ? NULL : channels;
    return value;
}

static void require_elements(fb_table tensor, const file_bytes *buffer, const nn_shape *shape) {
    size_t available = buffer->size * 8 / storages[stored_type(tensor)].bits;
    if (available < nn_shape_span(shape, 0, shape->rank))
        nb_damaged(tensor.bytes->session, "tensor \"%.100s\" of shape %s has only %zu bytes",
                   fb_text(tensor, TFL_TENSOR_NAME), nn_shape_text(shape).text, buffer->size);
}

/* A constant of that shape from the buffer's first elements, with a byte for each narrower one. */
static nb_value *read_elements(file_reading *reading, const file_bytes *buffer, int32_t stored,
                               nn_tensor tensor) {
    nb_graph *graph = reading->graph;
    size_t bits = storages[stored].bits, count = nn_element_count(&tensor);
    if (bits >= 8 && count) {
        tensor.data = (void *)buffer->data;
        return nb_stored_constant(graph, tensor, buffer->keeper);
    }
    nb_value *wide = nb_new_constant(graph, nb_new_value(graph, tensor), tensor.shape);
    int sign = nn_type(tensor.type)->lowest < 0 && count ? 1 << (bits - 1) : 0;
    for (size_t i = 0; i < count; i++) {
        int field = buffer->data[i * bits / 8] >> i * bits % 8 & ((1 << bits) - 1);
        ((uint8_t *)wide->tensor.data)[i] = (uint8_t)((field ^ sign) - sign);
    }
    return wide;
}

static nb_value *read_sparse(file_reading *reading, fb_table tensor, const file_bytes *buffer,
                             const nb_value *declared) {
    int32_t stored = stored_type(tensor);
    size_t count = buffer->size * 8 / storages[stored].bits;
    nn_tensor list = {storages[stored].type,
                      {1, {(uint32_t)nb_narrow(reading->graph, (int64_t)count)}}};
    list = nb_aligned(reading->graph, read_elements(reading, buffer, stored, list));
    nb_value *dense = nb_new_constant(reading->graph, declared, declared->tensor.shape);
    tfl_densify(fb_child(tensor, TFL_TENSOR_SPARSITY), list.data, count, &dense->tensor);
    return dense;
}

static bool is_sparse(fb_table tensor) {
    return fb_child(tensor, TFL_TENSOR_SPARSITY).position != 0;
}

nb_value *tfl_read_constant(file_reading *reading, fb_table tensor) {
    file_bytes buffer = tfl_find_buffer(reading, tensor);
    nb_value *declared = tfl_declare_tensor(reading->graph, tensor);
    if (!buffer.size && !nb_is_empty(declared) && !is_sparse(tensor)) return NULL;
    if (tfl_note_of(declared).imaginary)
        nb_refuse(&reading->session, "complex constants are not supported");
    if (!is_sparse(tensor)) require_elements(tensor, &buffer, &declared->tensor.shape);
    nb_value *value = is_sparse(tensor)
                          ? read_sparse(reading, tensor, &buffer, declared)
                          : read_elements(reading, &buffer, stored_type(tensor), declared->tensor);
    value->note = declared->note;
    return value;
}

/* The operands of DEQUANTIZE_BLOCKS that say what the integers stand for. */
typedef struct scaling {
    nb_value *scales, *zero_points;
    int32_t axis, block_size;
} scaling;

static scaling scale_by_channel(nb_graph *graph, const nn_channel_quantization *channels,
                                int32_t type) {
    nn_shape shape = {1, {channels->count}};
    scaling result = {
        nb_new_value(graph, (nn_tensor){NN_F32, shape, .data = (void *)channels->scales}),
        .axis = (int32_t)channels->axis};
    if (!has_zero_points(channels)) return result;
    result.zero_points = nb_new_constant(graph, nb_of_type(graph, type), shape);
    for (uint32_t i = 0; i < channels->count; i++) {
        nn_store_raw(&result.zero_points->tensor, i, channels->zero_points[i]);
        if (nn_load_raw(&result.zero_points->tensor, i) != channels->zero_points[i])
            nb_refuse(graph->session, "a tensor has zero point %d", channels->zero_points[i]);
    }
    return result;
}

static nb_value *read_block_list(file_reading *reading, fb_vector tensors, int32_t index,
                                 nn_shape shape) {
    nb_value *list = tfl_read_constant(reading, fb_table_item(tensors, (size_t)index));
    if (!list) nb_refuse(&reading->session, "the scales of its blocks must be constant");
    return nb_reshape(reading->graph, tfl_stored_numbers(reading->graph, list), shape);
}

static scaling scale_by_block(file_reading *reading, nb_graph *graph, fb_vector tensors,
                              fb_table details, const nn_tensor *weights) {
    nn_shape shape = weights->shape;
    int32_t size = fb_int(details, TFL_BLOCKWISE_SIZE, 0);
    uint32_t last = nb_axis(graph, -1, shape.rank);
    if (size < 1 || shape.dims[last] % (uint32_t)size)
        nb_refuse(graph->session, "rows of %u weights have no blocks of %d", shape.dims[last],
                  size);
    shape.dims[last] /= (uint32_t)size;
    scaling result = {
        read_block_list(reading, tensors, fb_int(details, TFL_BLOCKWISE_SCALES, 0), shape),
        .axis = (int32_t)last, .block_size = size};
    if (result.scales->tensor.type != NN_F16) result.scales = nb_cast(graph, result.scales, NN_F32);
    int32_t zero_points = fb_int(details, TFL_BLOCKWISE_ZERO_POINTS, 0);
    if (zero_points > 0)
        result.zero_points = nb_cast(graph, read_block_list(reading, tensors, zero_points, shape),
                                     result.scales->tensor.type);
    return result;
}

nb_value *tfl_read_real_weights(file_reading *reading, nb_graph *graph, fb_vector tensors,
                                fb_table tensor, bool signs_bytes) {
    int32_t stored = stored_type(tensor);
    nn_tensor weights = {storages[stored].type, read_shape(tensor)};
    if (storages[stored].bits > 8 || stored == TFL_BOOL || !weights.shape.rank) return NULL;
    file_bytes buffer = tfl_find_buffer(reading, tensor);
    if (!buffer.size || is_sparse(tensor) || fb_flag(tensor, TFL_TENSOR_IS_VARIABLE)) return NULL;
    require_elements(tensor, &buffer, &weights.shape);

    fb_table table = fb_child(tensor, TFL_TENSOR_QUANTIZATION);
    scaling scaled;
    if (fb_byte(table, TFL_QUANTIZATION_DETAILS_TYPE, 0) == TFL_DETAILS_BLOCKWISE) {
        scaled = scale_by_block(reading, graph, tensors, fb_child(table, TFL_QUANTIZATION_DETAILS),
                                &weights);
    } else {
        const nn_channel_quantization *channels = read_fitting_scales(tensor);
        if (!channels) return NULL;
        if (signs_bytes && stored == TFL_UINT8 && !has_zero_points(channels)) weights.type = NN_I8;
        scaled = scale_by_channel(graph, channels, weights.type);
    }
    uint64_t bits = storages[stored].bits, bytes = (nn_element_count(&weights) * bits + 7) / 8;
    nn_tensor run = {weights.type,
                     {1, {(uint32_t)nb_narrow(graph, (int64_t)bytes)}},
                     .data = (void *)buffer.data};
    return NB_EXTENSION(graph, DEQUANTIZE_BLOCKS, nb_of_type(graph, NN_F32),
                        nb_stored_constant(graph, run, buffer.keeper),
                        nb_int_list(graph, weights.shape.rank, (const int32_t *)weights.shape.dims),
                        nb_int(graph, (int32_t)bits), scaled.scales, nb_int(graph, scaled.axis),
                        nb_int(graph, scaled.block_size),
                        scaled.zero_points ? scaled.zero_points : nb_omitted(graph, weights.type));
}
