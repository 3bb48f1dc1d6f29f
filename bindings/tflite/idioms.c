#include "bindings/tflite/idioms.h"

#include <inttypes.h>

#include "bindings/tflite/schema.h"
#include "runtime/ops/elements.h"

static const char UNKNOWN_SHAPE[] = "it needs a shape that is not known until the model runs";

uint32_t tfl_rank(tfl_graph *graph, const tfl_value *value) {
    if (!value->tensor.shape.rank) tfl_refuse(graph->session, "%s", UNKNOWN_SHAPE);
    return value->tensor.shape.rank;
}

nn_shape tfl_shape(tfl_graph *graph, const tfl_value *value) {
    if (value->dynamic || !value->tensor.shape.rank)
        tfl_refuse(graph->session, "%s", UNKNOWN_SHAPE);
    return value->tensor.shape;
}

int32_t tfl_size(tfl_graph *graph, const tfl_value *value, int32_t axis) {
    uint32_t size = value->tensor.shape.dims[tfl_axis(graph, axis, tfl_rank(graph, value))];
    if (!size && value->dynamic) tfl_refuse(graph->session, "%s", UNKNOWN_SHAPE);
    return tfl_narrow(graph, size);
}

uint32_t tfl_axis(tfl_graph *graph, int64_t axis, uint32_t rank) {
    if (axis < -(int64_t)rank || axis >= rank)
        tfl_refuse(graph->session, "a tensor of rank %u has no axis %" PRId64, rank, axis);
    return (uint32_t)(axis < 0 ? axis + rank : axis);
}

void tfl_check_size(tfl_graph *graph, const tfl_value *value) {
    if (!nn_tensor_check_size(&value->tensor, &graph->session->error)) return;
    nn_add_context(&graph->session->error, "a tensor is too large");
    tfl_unwind(graph->session);
}

int32_t tfl_narrow(tfl_graph *graph, int64_t number) {
    if (number < INT32_MIN || number > INT32_MAX)
        tfl_refuse(graph->session, "%" PRId64 " does not fit in 32 bits", number);
    return (int32_t)number;
}

nn_shape tfl_with_axis(tfl_graph *graph, nn_shape shape, uint32_t axis, uint32_t size) {
    if (shape.rank == NN_MAX_RANK)
        tfl_refuse(graph->session, "it needs more than %d dimensions", NN_MAX_RANK);
    for (uint32_t i = shape.rank++; i > axis; i--) shape.dims[i] = shape.dims[i - 1];
    shape.dims[axis] = size;
    return shape;
}

nn_shape tfl_without_axis(nn_shape shape, uint32_t axis) {
    for (uint32_t i = axis + 1; i < shape.rank; i++) shape.dims[i - 1] = shape.dims[i];
    shape.dims[--shape.rank] = 0;
    return shape;
}

const int32_t *tfl_read_ints(tfl_graph *graph, const tfl_value *value, size_t count,
                             const char *what) {
    if (!value->tensor.data) tfl_refuse(graph->session, "its %s must be constant", what);
    if (value->tensor.type != NN_I32 || nn_element_count(&value->tensor) != count)
        tfl_refuse(graph->session, "its %s must hold %zu integers", what, count);
    return value->tensor.data;
}

int32_t tfl_read_int(tfl_graph *graph, const tfl_value *value, const char *what) {
    return *tfl_read_ints(graph, value, 1, what);
}

tfl_value *tfl_count_up(tfl_graph *graph, uint32_t count) {
    tfl_value *list = tfl_new_constant(graph, tfl_of_type(graph, NN_I32), (nn_shape){1, {count}});
    for (uint32_t i = 0; i < count; i++) ((int32_t *)list->tensor.data)[i] = (int32_t)i;
    return list;
}

bool tfl_is_narrow(const tfl_value *value) {
    return tfl_is_quantized(value) || value->tensor.type == NN_F16 || value->bias_scales;
}

static tfl_value *dequantize_bias(tfl_graph *graph, const tfl_value *bias) {
    const nn_channel_quantization *scales = bias->bias_scales;
    tfl_value *real = tfl_new_constant(graph, tfl_of_type(graph, NN_F32), bias->tensor.shape);
    for (size_t i = 0, count = nn_element_count(&bias->tensor); i < count; i++)
        nn_store(&real->tensor, i, nn_load(&bias->tensor, i) * scales->scales[i % scales->count]);
    return real;
}

static tfl_value *add_real(tfl_graph *graph, tfl_value *value, double amount) {
    return amount == 0 ? value
                       : TFL_ARITHMETIC(graph, ADD, value, tfl_number(graph, value, amount));
}

tfl_value *tfl_to_float(tfl_graph *graph, tfl_value *value) {
    if (value->tensor.type == NN_F32) return value;
    if (value->bias_scales) return dequantize_bias(graph, value);
    int32_t code = tfl_is_quantized(value) ? ANEURALNETWORKS_DEQUANTIZE : ANEURALNETWORKS_CAST;
    tfl_value *real = tfl_emit(graph, code, tfl_of_type(graph, NN_F32), TFL_VALUES(value));
    real = add_real(graph, real, -value->int16_zero_point * (double)value->tensor.scale);
    if (real->dynamic) real->tensor.shape = value->tensor.shape;
    return real;
}

tfl_value *tfl_hybrid_weights(tfl_graph *graph, tfl_value *value) {
    if (value->tensor.type != NN_QU8 || !value->tensor.data || value->tensor.zero_point)
        return value;
    tfl_value *weights = tfl_new_value(graph, value->tensor);
    weights->tensor.type = NN_QS8;
    return weights;
}

tfl_value *tfl_convert(tfl_graph *graph, tfl_value *value, tfl_value *like) {
    const nn_tensor *have = &value->tensor, *want = &like->tensor;
    if (have->type == want->type && have->scale == want->scale &&
        have->zero_point == want->zero_point && value->int16_zero_point == like->int16_zero_point)
        return value;
    if (want->type == NN_F32) return tfl_to_float(graph, value);
    if (!tfl_is_quantized(like)) {
        tfl_value *plain = tfl_is_quantized(value) ? tfl_to_float(graph, value) : value;
        return TFL_EMIT(graph, CAST, like, plain);
    }
    if (!tfl_is_quantized(value) || have->channels || value->int16_zero_point ||
        like->int16_zero_point)
        value = add_real(graph, tfl_to_float(graph, value),
                         like->int16_zero_point * (double)want->scale);
    tfl_value *result = TFL_EMIT(graph, QUANTIZE, like, value);
    result->int16_zero_point = like->int16_zero_point;
    return result;
}

tfl_value *tfl_shape_list(tfl_graph *graph, nn_shape shape) {
    if (!shape.rank) return TFL_INTS(graph, 1);
    return tfl_int_list(graph, shape.rank, (const int32_t *)shape.dims);
}

tfl_value *tfl_shape_of(tfl_graph *graph, tfl_value *value) {
    if (!value->dynamic) return tfl_shape_list(graph, value->tensor.shape);
    tfl_value *shape = tfl_emit(graph, NNAPID_SHAPE, tfl_of_type(graph, NN_I32), TFL_VALUES(value));
    shape->tensor.shape = (nn_shape){1, {value->tensor.shape.rank}};
    shape->dynamic = !value->tensor.shape.rank;
    return shape;
}

tfl_value *tfl_reshape(tfl_graph *graph, tfl_value *value, nn_shape shape) {
    if (!shape.rank) shape = (nn_shape){1, {1}};
    if (!value->dynamic && nn_shape_equal(&value->tensor.shape, &shape)) return value;
    nn_tensor view = value->tensor;
    view.shape = shape;
    if (view.data && !view.channels && nn_element_count(&view) == nn_element_count(&value->tensor))
        return tfl_new_value(graph, view);
    tfl_value *reshaped = TFL_EMIT(graph, RESHAPE, value, value, tfl_shape_list(graph, shape));
    if (reshaped->dynamic) {
        reshaped->tensor.shape = shape;
        reshaped->dynamic = false;
    }
    return reshaped;
}

tfl_value *tfl_expand(tfl_graph *graph, tfl_value *value, int32_t axis) {
    if (value->dynamic) return TFL_EMIT(graph, EXPAND_DIMS, value, value, tfl_int(graph, axis));
    nn_shape shape = value->tensor.shape;
    return tfl_reshape(graph, value,
                       tfl_with_axis(graph, shape, tfl_axis(graph, axis, shape.rank + 1), 1));
}

tfl_value *tfl_squeeze(tfl_graph *graph, tfl_value *value, int32_t axis) {
    if (value->dynamic) return TFL_EMIT(graph, SQUEEZE, value, value, TFL_INTS(graph, axis));
    nn_shape shape = value->tensor.shape;
    return tfl_reshape(graph, value, tfl_without_axis(shape, tfl_axis(graph, axis, shape.rank)));
}

tfl_value *tfl_broadcast(tfl_graph *graph, tfl_value *value, tfl_value *shape) {
    tfl_value *wide = tfl_emit(graph, NNAPID_BROADCAST_TO, value, TFL_VALUES(value, shape));
    bool is_same = !wide->dynamic && nn_shape_equal(&wide->tensor.shape, &value->tensor.shape);
    return is_same ? value : wide;
}

tfl_value *tfl_slice(tfl_graph *graph, tfl_value *value, uint32_t axis, int32_t start,
                     int32_t size) {
    uint32_t rank = tfl_rank(graph, value);
    int32_t starts[NN_MAX_RANK], sizes[NN_MAX_RANK];
    for (uint32_t i = 0; i < rank; i++) {
        starts[i] = i == axis ? start : 0;
        sizes[i] = i == axis ? size : -1;
    }
    return TFL_EMIT(graph, SLICE, value, value, tfl_int_list(graph, rank, starts),
                    tfl_int_list(graph, rank, sizes));
}

tfl_value *tfl_pad(tfl_graph *graph, tfl_value *value, uint32_t axis, int32_t before,
                   int32_t after) {
    if (!before && !after) return value;
    uint32_t rank = tfl_rank(graph, value);
    tfl_value *amounts =
        tfl_new_constant(graph, tfl_of_type(graph, NN_I32), (nn_shape){2, {rank, 2}});
    int32_t *pair = (int32_t *)amounts->tensor.data + 2 * (size_t)tfl_axis(graph, axis, rank);
    pair[0] = before;
    pair[1] = after;
    return TFL_EMIT(graph, PAD, value, value, amounts);
}

tfl_value *tfl_concatenate(tfl_graph *graph, tfl_value *like, tfl_values parts, int32_t axis) {
    tfl_values inputs = {0};
    for (uint32_t i = 0; i < parts.count; i++) {
        tfl_value *part = parts.items[i];
        if (!part->dynamic && !nn_element_count(&part->tensor)) continue;
        tfl_append(graph, &inputs, tfl_convert(graph, part, like));
    }
    if (inputs.count < 2) return inputs.count ? inputs.items[0] : parts.items[0];
    if (axis < 0) axis = (int32_t)tfl_axis(graph, axis, tfl_rank(graph, parts.items[0]));
    tfl_append(graph, &inputs, tfl_int(graph, axis));
    return tfl_emit(graph, ANEURALNETWORKS_CONCATENATION, like, inputs);
}

tfl_values tfl_split(tfl_graph *graph, tfl_value *value, int32_t axis, int32_t count) {
    if (count < 1) tfl_refuse(graph->session, "it splits a tensor into %d parts", count);
    tfl_values parts = tfl_new_values(graph, (uint32_t)count);
    for (int32_t i = 0; i < count; i++) parts.items[i] = value;
    if (count == 1) return parts;
    return tfl_emit_many(graph, ANEURALNETWORKS_SPLIT,
                         TFL_VALUES(value, tfl_int(graph, axis), tfl_int(graph, count)), parts);
}

void tfl_require_plain(tfl_graph *graph, const tfl_value *value) {
    if (tfl_is_quantized(value) || value->tensor.type == NN_F16)
        tfl_refuse(graph->session, "it does not take %s", nn_type(value->tensor.type)->name);
}

tfl_value *tfl_arithmetic(tfl_graph *graph, int32_t code, tfl_value *a, tfl_value *b) {
    return tfl_emit(graph, code, a, TFL_VALUES(a, b, tfl_int(graph, ANEURALNETWORKS_FUSED_NONE)));
}

tfl_value *tfl_compare(tfl_graph *graph, int32_t code, tfl_value *a, tfl_value *b) {
    return tfl_emit(graph, code, tfl_of_type(graph, NN_BOOL8), TFL_VALUES(a, b));
}

tfl_value *tfl_clamp(tfl_graph *graph, tfl_value *x, double lowest, double highest) {
    tfl_value *above = TFL_EMIT(graph, MAXIMUM, x, x, tfl_number(graph, x, lowest));
    return TFL_EMIT(graph, MINIMUM, x, above, tfl_number(graph, x, highest));
}

tfl_value *tfl_select(tfl_graph *graph, tfl_value *condition, tfl_value *yes, tfl_value *no) {
    return TFL_EMIT(graph, SELECT, yes, condition, yes, no);
}

static bool is_fusable(int32_t activation) {
    return activation >= TFL_FUSED_NONE && activation <= TFL_FUSED_RELU6;
}

tfl_value *tfl_fuse_code(tfl_graph *graph, int32_t activation) {
    return tfl_int(graph, is_fusable(activation) ? activation : ANEURALNETWORKS_FUSED_NONE);
}

tfl_value *tfl_after_fusing(tfl_graph *graph, tfl_value *value, int32_t activation) {
    if (is_fusable(activation)) return value;
    if (tfl_is_quantized(value)) tfl_refuse(graph->session, "its activation needs real numbers");
    return tfl_activate(graph, value, activation);
}

tfl_value *tfl_activate(tfl_graph *graph, tfl_value *value, int32_t activation) {
    switch (activation) {
    case TFL_FUSED_NONE: return value;
    case TFL_FUSED_RELU: return TFL_EMIT(graph, RELU, value, value);
    case TFL_FUSED_RELU1: return TFL_EMIT(graph, RELU1, value, value);
    case TFL_FUSED_RELU6: return TFL_EMIT(graph, RELU6, value, value);
    case TFL_FUSED_TANH: return TFL_EMIT(graph, TANH, value, value);
    default: tfl_refuse(graph->session, "fused activation %d is not supported", activation);
    }
}
