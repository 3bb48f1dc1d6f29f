#include "runtime/builder/numbers.h"

#include "runtime/ops/elements.h"

static bool is_integer(const nb_value *value) {
    const nn_type_traits *type = nn_type(value->tensor.type);
    return type->is_tensor && !type->is_float && !type->is_quantized && type->code != NN_BOOL8;
}

nb_value *nb_to_int32(nb_graph *graph, nb_value *value) {
    const nn_type_traits *type = nn_type(value->tensor.type);
    if (!is_integer(value)) nb_refuse(graph->session, "it needs integers, not %s", type->name);
    if (type->code == NN_I32) return value;
    if (value->tensor.data) {
        nn_tensor wide = nb_aligned(graph, value);
        nb_value *narrow = nb_new_constant(graph, nb_of_type(graph, NN_I32), wide.shape);
        for (size_t i = 0, count = nn_element_count(&wide); i < count; i++)
            nn_store_raw(&narrow->tensor, i, nn_load_raw(&wide, i));
        return narrow;
    }
    if (type->size >= sizeof(int32_t))
        value = NB_EMIT(graph, MINIMUM, value, value, nb_number(graph, value, INT32_MAX));
    if (type->lowest < INT32_MIN)
        value = NB_EMIT(graph, MAXIMUM, value, value, nb_number(graph, value, INT32_MIN));
    return nb_cast(graph, value, NN_I32);
}

const int32_t *nb_read_ints(nb_graph *graph, nb_value *value, size_t count, const char *what) {
    if (!value->tensor.data) nb_refuse(graph->session, "its %s must be constant", what);
    if (!is_integer(value) || nn_element_count(&value->tensor) != count)
        nb_refuse(graph->session, "its %s must hold %zu integers", what, count);
    return nb_aligned(graph, nb_to_int32(graph, value)).data;
}

int32_t nb_read_int(nb_graph *graph, nb_value *value, const char *what) {
    return *nb_read_ints(graph, value, 1, what);
}

double nb_read_number(nb_graph *graph, const nb_value *value, const char *what) {
    if (!value->tensor.data || nn_element_count(&value->tensor) != 1)
        nb_refuse(graph->session, "its %s must be one constant number", what);
    nn_tensor tensor = nb_aligned(graph, value);
    return nn_load(&tensor, 0);
}

nb_value *nb_as_parameter(nb_graph *graph, nb_value *value) {
    int32_t type = value->tensor.type, scalar = NN_SCALAR_F32;
    if (type == NN_BOOL8 || type == NN_F16) {
        scalar = type == NN_F16 ? NN_SCALAR_F16 : NN_SCALAR_BOOL;
    } else if (is_integer(value)) {
        scalar = NN_SCALAR_I32;
        value = nb_to_int32(graph, value);
    } else {
        value = nb_convert(graph, value, nb_of_type(graph, NN_F32));
    }
    return NB_EXTENSION(graph, TO_SCALAR, nb_of_type(graph, scalar), value);
}

nb_value *nb_count_up(nb_graph *graph, nb_value *count) {
    count = nb_reshape(graph, nb_to_int32(graph, count), (nn_shape){0});
    if (!count->tensor.data)
        return NB_EXTENSION(graph, RANGE, count, nb_number(graph, count, 0), count,
                            nb_number(graph, count, 1));
    int32_t length = nb_read_int(graph, count, "count");
    if (length < 0) nb_refuse(graph->session, "it has an axis of size %d", length);
    nb_value *list = nb_new_constant(graph, count, (nn_shape){1, {(uint32_t)length}});
    for (int32_t i = 0; i < length; i++) ((int32_t *)list->tensor.data)[i] = i;
    return list;
}

nb_value *nb_cast(nb_graph *graph, nb_value *value, int32_t type) {
    if (value->tensor.type == type) return value;
    return NB_EMIT(graph, CAST, nb_of_type(graph, type), value);
}

nb_value *nb_convert(nb_graph *graph, nb_value *value, const nb_value *like) {
    const nn_tensor *have = &value->tensor, *want = &like->tensor;
    if (nn_same_element_type(have, want) && have->channels == want->channels) return value;
    bool requantizes =
        nb_is_quantized(value) && nb_is_quantized(like) && !have->channels && !want->channels;
    if (nb_is_quantized(value) && !requantizes)
        value = NB_EMIT(graph, DEQUANTIZE, nb_of_type(graph, NN_F32), value);
    if (!nb_is_quantized(like)) return nb_cast(graph, value, want->type);
    return NB_EMIT(graph, QUANTIZE, like, requantizes ? value : nb_cast(graph, value, NN_F32));
}

nb_value *nb_arithmetic(nb_graph *graph, int32_t code, nb_value *a, nb_value *b) {
    return nb_emit(graph, code, a, NB_VALUES(a, b, nb_int(graph, ANEURALNETWORKS_FUSED_NONE)));
}

nb_value *nb_compare(nb_graph *graph, int32_t code, nb_value *a, nb_value *b) {
    return nb_emit(graph, code, nb_of_type(graph, NN_BOOL8), NB_VALUES(a, b));
}

/* NNAPI's ELU gives 0 in place of what a negative alpha makes positive. */
nb_value *nb_elu(nb_graph *graph, nb_value *x, float alpha) {
    nb_value *y = NB_EMIT(graph, ELU, x, x, nb_float(graph, alpha < 0 ? -alpha : alpha));
    return alpha < 0 ? NB_EMIT(graph, ABS, y, y) : y;
}

nb_value *nb_select(nb_graph *graph, nb_value *condition, nb_value *yes, nb_value *no) {
    return NB_EMIT(graph, SELECT, yes, condition, yes, no);
}

static bool names_every_axis(nb_graph *graph, nb_value *axes, uint32_t rank) {
    if (!axes->tensor.data) return rank == 1 && nb_is_known(axes);
    size_t count = nn_element_count(&axes->tensor);
    const int32_t *listed = nb_read_ints(graph, axes, count, "axes");
    uint32_t named = 0;
    for (size_t i = 0; i < count; i++) named |= 1U << nb_axis(graph, listed[i], rank);
    return named == (1U << rank) - 1;
}

nb_value *nb_reduce(nb_graph *graph, int32_t code, const nb_value *like, nb_value *value,
                    nb_value *axes, bool keeps_axes) {
    const nn_shape *shape = &value->tensor.shape;
    if (nb_is_empty(axes) || (!shape->rank && !shape->unranked))
        return nb_convert(graph, value, like);
    if (axes->tensor.shape.rank != 1) axes = nb_reshape(graph, axes, nn_open_shape(1));
    nb_value *flag =
        code == ANEURALNETWORKS_MEAN ? nb_int(graph, keeps_axes) : nb_bool(graph, keeps_axes);
    if (keeps_axes || (axes->tensor.data && !shape->unranked) || shape->rank == 1) {
        nb_value *result = nb_emit(graph, code, like, NB_VALUES(value, axes, flag));
        /* The operation itself always leaves one axis, as NNAPI's does. */
        bool is_scalar = !keeps_axes && names_every_axis(graph, axes, shape->rank);
        return is_scalar ? nb_reshape(graph, result, (nn_shape){0}) : result;
    }
    /* Whether an axis will be left is not known yet, so one is added and then taken off. */
    nb_value *is_negative = NB_COMPARE(graph, LESS, axes, nb_number(graph, axes, 0));
    axes = nb_select(graph, is_negative, axes,
                     NB_ARITHMETIC(graph, ADD, axes, nb_number(graph, axes, 1)));
    nb_value *result =
        nb_emit(graph, code, like, NB_VALUES(nb_expand(graph, value, 0), axes, flag));
    return nb_reshape_to(graph, result, nb_slice(graph, nb_shape_of(graph, result), 0, 1, -1));
}
