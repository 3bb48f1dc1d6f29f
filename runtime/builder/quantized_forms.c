#include "runtime/builder/quantized_forms.h"

#include "runtime/builder/numbers.h"
#include "runtime/model/signature.h"
#include "runtime/ops/convolution.h"

/* How many clamps and movements may lie between an operation and its quantization. */
enum { MOST_LINKS = 3 };

/* NULL if the table has no such form. */
static nb_value *try_to_emit(nb_graph *graph, int32_t code, const nb_value *like,
                             nb_values inputs) {
    nn_tensor *tensors = nb_allocate(graph->session, inputs.count + 1, sizeof *tensors);
    for (uint32_t i = 0; i < inputs.count; i++) {
        if (!inputs.items[i]) return NULL;
        tensors[i] = inputs.items[i]->tensor;
    }
    tensors[inputs.count] = like->tensor;
    tensors[inputs.count].shape = NN_UNRANKED;
    nn_error unwanted;
    nn_call call = {nn_find_operation(code),
                    NULL,
                    tensors,
                    tensors + inputs.count,
                    inputs.count,
                    1,
                    true,
                    &unwanted};
    return nn_match_signature(&call) ? NULL : nb_emit(graph, code, like, inputs);
}

static nb_values copy_of(nb_graph *graph, nb_values values) {
    return (nb_values){nb_duplicate(graph->session, values.items, values.count, sizeof(nb_value *)),
                       values.count};
}

/* The quantized tensor of which `value` is the real numbers, or NULL. */
static nb_value *stored_filter(const nb_value *value) {
    return nb_operand_of(value, ANEURALNETWORKS_DEQUANTIZE, 0);
}

static nb_value *stored(const nb_value *value) {
    nb_value *source = stored_filter(value);
    return source && !source->tensor.channels ? source : NULL;
}

/* A constant list, which may be spelled as dequantized integers. */
typedef struct real_list {
    nn_tensor numbers, scales;
} real_list;

static bool read_real_list(nb_graph *graph, const nb_value *value, real_list *list) {
    static const float one = 1;
    *list = (real_list){.scales = {NN_F32, .data = (void *)&one}};
    if (!value->tensor.data) {
        const nb_value *scales = nb_operand_of(value, NNAPID_DEQUANTIZE_LINEAR, 1);
        const nb_value *zeros = nb_operand_of(value, NNAPID_DEQUANTIZE_LINEAR, 2);
        if (!scales || !scales->tensor.data || !(zeros->tensor.omitted || zeros->tensor.data))
            return false;
        const char *bytes = zeros->tensor.data;
        for (size_t i = 0; bytes && i < nn_tensor_bytes(&zeros->tensor); i++)
            if (bytes[i]) return false;
        size_t count = nn_element_count(&scales->tensor);
        if (count != 1 && count != nn_element_count(&value->tensor)) return false;
        list->scales = nb_aligned(graph, scales);
        value = nb_operand_of(value, NNAPID_DEQUANTIZE_LINEAR, 0);
    }
    if (value->tensor.data) list->numbers = nb_aligned(graph, value);
    return value->tensor.data;
}

/* The bias in units of the products, or NULL unless it is a whole number of them. */
static nb_value *integer_bias(nb_graph *graph, const nb_value *bias, const nb_value *input,
                              const nb_value *filter) {
    real_list list;
    if (!bias || bias->tensor.omitted) return nb_omitted(graph, NN_I32);
    if (!read_real_list(graph, bias, &list)) return NULL;
    uint32_t count = (uint32_t)nn_element_count(&list.numbers);
    if (filter->tensor.channels && filter->tensor.channels->count != count) return NULL;
    nb_value *integers = nb_new_constant(graph, nb_of_type(graph, NN_I32), (nn_shape){1, {count}});
    for (uint32_t i = 0; i < count; i++) {
        double real =
            nn_load(&list.numbers, i) * nn_load(&list.scales, i % nn_element_count(&list.scales));
        double units = real / input->tensor.scale / nn_filter_scale(&filter->tensor, i);
        if (!(fabs(units) <= 0x1p30 && fabs(units - rint(units)) <= 4 * FLT_EPSILON * fabs(units)))
            return NULL;
        nn_store_raw(&integers->tensor, i, units);
    }
    return integers;
}

static nb_value *convolution_form(nb_graph *graph, const nb_origin *origin, const nb_value *like) {
    nb_values inputs = copy_of(graph, origin->inputs);
    nb_value *input = stored(inputs.items[0]), *filter = stored_filter(inputs.items[1]);
    if (!input || !filter) return NULL;
    const nn_channel_quantization *channels = filter->tensor.channels;
    if (channels) {
        nn_call call = {.form = nn_find_operation(origin->code)->forms.items,
                        .input_count = inputs.count};
        const int32_t *axis = inputs.items[nn_input_index(&call, "output_axis")]->tensor.data;
        const int32_t *groups = inputs.items[nn_input_index(&call, "groups")]->tensor.data;
        if (channels->axis != nb_axis(graph, *axis, filter->tensor.shape.rank) ||
            (origin->code == NNAPID_TRANSPOSED_CONVOLUTION && *groups > 1))
            return NULL;
    }
    inputs.items[2] = integer_bias(graph, inputs.items[2], input, filter);
    inputs.items[0] = input, inputs.items[1] = filter;
    return try_to_emit(graph, origin->code, like, inputs);
}

static nb_value *transposed_bytes(nb_graph *graph, const nb_value *matrix) {
    uint32_t rows = matrix->tensor.shape.dims[0], columns = matrix->tensor.shape.dims[1];
    nb_value *flipped = nb_new_constant(graph, matrix, (nn_shape){2, {columns, rows}});
    const uint8_t *from = matrix->tensor.data;
    uint8_t *to = flipped->tensor.data;
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < columns; column++) to[column * rows + row] = *from++;
    if (!matrix->tensor.channels) return flipped;
    nn_channel_quantization channels = *matrix->tensor.channels;
    channels.axis = !channels.axis;
    flipped->tensor.channels = nb_duplicate(graph->session, &channels, 1, sizeof channels);
    return flipped;
}

static bool may_be_set(const nb_origin *origin, uint32_t index) {
    const nb_value *flag = index < origin->inputs.count ? origin->inputs.items[index] : NULL;
    return flag && !flag->tensor.omitted &&
           (!flag->tensor.data || *(const uint8_t *)flag->tensor.data);
}

/* A product with a constant matrix is a fully connected layer, which takes a bias and scales for
 * each channel. */
static nb_value *dense_form(nb_graph *graph, const nb_value *product, const nb_value *bias,
                            const nb_value *like) {
    const nb_origin *origin = product->origin;
    if (!nb_operand_of(product, ANEURALNETWORKS_BATCH_MATMUL, 0) || may_be_set(origin, 2))
        return NULL;
    nb_value *input = stored(origin->inputs.items[0]),
             *filter = stored_filter(origin->inputs.items[1]);
    if (!input || !filter || !filter->tensor.data || filter->tensor.shape.rank != 2 ||
        nb_is_empty(filter))
        return NULL;
    bool has_rows = may_be_set(origin, 3);
    uint32_t rank = nb_rank(graph, input), columns = filter->tensor.shape.dims[!has_rows];
    const nn_shape *added = bias ? &bias->tensor.shape : NULL;
    if ((filter->tensor.channels && filter->tensor.channels->axis == has_rows) ||
        input->tensor.shape.dims[rank - 1] != filter->tensor.shape.dims[has_rows] ||
        (added && (!added->rank || added->rank > rank || added->dims[added->rank - 1] != columns ||
                   nn_element_count(&bias->tensor) != columns)))
        return NULL;
    nb_value *rows =
        try_to_emit(graph, ANEURALNETWORKS_FULLY_CONNECTED, like,
                    NB_VALUES(input, has_rows ? filter : transposed_bytes(graph, filter),
                              integer_bias(graph, bias, input, filter), nb_int(graph, 0)));
    if (!rows) return NULL;
    nb_value *shape =
        NB_JOIN(graph, nb_sizes_of(graph, input, 0, rank - 1), NB_INTS(graph, (int32_t)columns));
    return nb_refine(graph, nb_reshape_to(graph, rows, shape), product->tensor.shape);
}

static nb_value *form_of(nb_graph *graph, nb_value *value, const nb_value *like, int links);

/* The same operation on the tensors that were dequantized; or if it only moves or chooses elements,
 * on tensors quantized as its result is. */
static nb_value *same_operation(nb_graph *graph, const nb_origin *origin, const nb_value *like,
                                bool moves, int links) {
    nb_values inputs = copy_of(graph, origin->inputs);
    for (uint32_t i = 0; i < inputs.count; i++) {
        nb_value **input = &inputs.items[i];
        if ((*input)->tensor.type != NN_F32 || (*input)->tensor.omitted ||
            (i && origin->code == NNAPID_RESIZE))
            continue;
        bool may_differ =
            !moves || (origin->code == ANEURALNETWORKS_CONCATENATION && stored(*input));
        *input = may_differ ? stored(*input) : form_of(graph, *input, like, links);
        if (!*input) return NULL;
    }
    return try_to_emit(graph, origin->code, like, inputs);
}

static double bound_of(nb_graph *graph, const nb_value *clamp, uint32_t index, double otherwise) {
    const nb_value *bound = nb_operand_of(clamp, NNAPID_CLAMP, index);
    if (!bound || bound->tensor.omitted) return otherwise;
    return bound->tensor.data ? nb_read_number(graph, bound, "a bound") : NAN;
}

/* Quantizing keeps order, so clamping may follow it. */
static nb_value *clamp_form(nb_graph *graph, nb_value *value, const nb_value *like, int links) {
    nb_value *unclamped = form_of(graph, value->origin->inputs.items[0], like, links);
    if (!unclamped) return NULL;
    double lowest = bound_of(graph, value, 1, -INFINITY),
           highest = bound_of(graph, value, 2, INFINITY);
    if (lowest == 0 && highest == 6) return NB_EMIT(graph, RELU6, like, unclamped);
    nb_values inputs = copy_of(graph, value->origin->inputs);
    inputs.items[0] = NB_EMIT(graph, DEQUANTIZE, value, unclamped);
    return NB_EMIT(graph, QUANTIZE, like, nb_emit(graph, NNAPID_CLAMP, value, inputs));
}

static bool takes_nearest(const nb_origin *resize) {
    nn_call call = {.form = nn_find_operation(NNAPID_RESIZE)->forms.items,
                    .input_count = resize->inputs.count};
    const int32_t *code = resize->inputs.items[nn_input_index(&call, "interpolation")]->tensor.data;
    return code && *code < NNAPID_INTERPOLATE_LINEAR;
}

static nb_value *form_of(nb_graph *graph, nb_value *value, const nb_value *like, int links) {
    const nb_origin *origin = value->origin;
    nb_value *found = stored(value);
    if (found) return nn_same_element_type(&found->tensor, &like->tensor) ? found : NULL;
    if (!origin || origin->output_count != 1 || value->graph != graph ||
        value->tensor.type != NN_F32 || links < 0)
        return NULL;
    nb_value *const *inputs = origin->inputs.items;
    switch (origin->code) {
    case NNAPID_CONVOLUTION:
    case NNAPID_TRANSPOSED_CONVOLUTION: return convolution_form(graph, origin, like);
    case ANEURALNETWORKS_BATCH_MATMUL:
        found = dense_form(graph, value, NULL, like);
        return found ? found : same_operation(graph, origin, like, false, 0);
    case ANEURALNETWORKS_ADD:
        if (inputs[2]->tensor.data && !*(const int32_t *)inputs[2]->tensor.data)
            found = dense_form(graph, inputs[0], inputs[1], like);
        return found ? found : same_operation(graph, origin, like, false, 0);
    case ANEURALNETWORKS_SUB:
    case ANEURALNETWORKS_MUL:
    case ANEURALNETWORKS_MEAN:
    case NNAPID_AVERAGE_POOL: return same_operation(graph, origin, like, false, 0);
    case NNAPID_CLAMP: return clamp_form(graph, value, like, links - 1);
    case NNAPID_RESIZE:
        return takes_nearest(origin) ? same_operation(graph, origin, like, true, links - 1) : NULL;
    case ANEURALNETWORKS_CONCATENATION: return same_operation(graph, origin, like, true, -1);
    case ANEURALNETWORKS_RELU:
    case ANEURALNETWORKS_RELU1:
    case ANEURALNETWORKS_RELU6:
    case ANEURALNETWORKS_RESHAPE:
    case ANEURALNETWORKS_SQUEEZE:
    case ANEURALNETWORKS_EXPAND_DIMS:
    case ANEURALNETWORKS_TRANSPOSE:
    case ANEURALNETWORKS_SLICE:
    case ANEURALNETWORKS_STRIDED_SLICE:
    case ANEURALNETWORKS_GATHER:
    case ANEURALNETWORKS_PAD:
    case NNAPID_MAX_POOL: return same_operation(graph, origin, like, true, links - 1);
    default: return NULL;
    }
}

nb_value *nb_quantized_form(nb_graph *graph, nb_value *value, const nb_value *like) {
    nb_value *form = form_of(graph, value, like, MOST_LINKS);
    return form && form->graph ? nb_refine(graph, form, value->tensor.shape) : form;
}
