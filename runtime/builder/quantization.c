#include "runtime/builder/quantization.h"

#include <math.h>

#include "runtime/builder/normalization.h"
#include "runtime/builder/numbers.h"
#include "runtime/builder/quantized_forms.h"
#include "runtime/ops/elements.h"

static bool is_single(const nb_value *value) {
    return nb_is_known(value) && nn_element_count(&value->tensor) == 1;
}

static bool is_byte(int32_t type) {
    return type == NN_U8 || type == NN_I8;
}

/* A scale or zero point as the table's rows take it: of rank 0 or of the input's. */
static nb_value *shaped(nb_graph *graph, nb_value *factor, const nb_value *input,
                        const nb_quantization *options) {
    if (is_single(factor) && !options->block_size) return nb_reshape(graph, factor, (nn_shape){0});
    uint32_t rank = nb_rank(graph, input);
    if (nb_rank(graph, factor) != 1 || rank == 1) return factor;
    return nb_along_axes(graph, factor, NB_INTS(graph, options->axis), rank);
}

static nb_values general_operands(nb_graph *graph, nb_value *input, int32_t integers,
                                  const nb_quantization *options) {
    nb_values operands = {0};
    nb_value *zero_point = options->zero_point, *blocks = NULL;
    if (options->block_size) {
        int32_t sizes[NN_MAX_RANK] = {0};
        sizes[nb_axis(graph, options->axis, nb_rank(graph, input))] = options->block_size;
        blocks = nb_int_list(graph, nb_rank(graph, input), sizes);
    }
    nb_append(graph, &operands, input);
    nb_append(graph, &operands,
              shaped(graph, nb_cast(graph, options->scale, NN_F32), input, options));
    nb_append(graph, &operands,
              zero_point ? shaped(graph, zero_point, input, options) : nb_omitted(graph, integers));
    nb_append(graph, &operands, nb_optional(graph, blocks, NN_I32));
    return operands;
}

static bool has_constant_factors(const nb_quantization *options, int32_t integers) {
    const nb_value *zero_point = options->zero_point;
    return is_byte(integers) && options->scale->tensor.data &&
           nn_type(options->scale->tensor.type)->is_float &&
           (!zero_point ||
            (zero_point->tensor.data && zero_point->tensor.type == integers &&
             nn_element_count(&zero_point->tensor) == nn_element_count(&options->scale->tensor)));
}

/* The axis along which the constant scales vary, one for each position; or -1. */
static int channel_axis(nb_graph *graph, const nb_value *input, const nb_quantization *options) {
    const nn_shape *scales = &options->scale->tensor.shape, *shape = &input->tensor.shape;
    size_t count = nn_element_count(&options->scale->tensor);
    if (options->block_size || !shape->rank) return -1;
    uint32_t axis =
        scales->rank == 1 && shape->rank > 1 ? nb_axis(graph, options->axis, shape->rank) : 0;
    while (scales->rank == shape->rank && axis + 1 < shape->rank && scales->dims[axis] != count)
        axis++;
    bool is_list =
        scales->rank == 1 || (scales->rank == shape->rank && scales->dims[axis] == count);
    return is_list && shape->dims[axis] == count ? (int)axis : -1;
}

/* Gives the quantized type that says the same as the options, if there is one. A scale for each
 * channel is only for constants. */
static bool describe(nb_graph *graph, const nb_value *input, int32_t integers,
                     const nb_quantization *options, bool takes_channels, nn_tensor *type) {
    if (!has_constant_factors(options, integers) || options->block_size) return false;
    size_t count = nn_element_count(&options->scale->tensor);
    int axis = count > 1 && takes_channels ? channel_axis(graph, input, options) : -1;
    if (count != 1 && axis < 0) return false;
    nn_tensor given = nb_aligned(graph, options->scale);
    float *scales = nb_allocate(graph->session, count, sizeof *scales);
    int32_t *zero_points = nb_allocate(graph->session, count, sizeof *zero_points);
    for (size_t i = 0; i < count; i++) {
        scales[i] = (float)nn_load(&given, i);
        if (options->zero_point)
            zero_points[i] = (int32_t)nn_load_raw(&options->zero_point->tensor, i);
        if (!isnormal(scales[i]) || scales[i] < 0 ||
            (count > 1 && integers == NN_I8 && zero_points[i]))
            return false;
    }
    *type = (nn_tensor){integers == NN_U8 ? NN_QU8 : NN_QS8, input->tensor.shape, *scales,
                        *zero_points};
    if (count == 1) return true;
    nn_channel_quantization channels = {(uint32_t)axis, (uint32_t)count, scales, zero_points};
    *type = (nn_tensor){integers == NN_U8 ? NN_QU8_CHANNELS : NN_QS8_CHANNELS, input->tensor.shape,
                        .channels = nb_duplicate(graph->session, &channels, 1, sizeof channels)};
    return true;
}

nb_value *nb_quantize(nb_graph *graph, nb_value *input, nb_quantization options) {
    int32_t integers = options.type         ? options.type
                       : options.zero_point ? options.zero_point->tensor.type
                                            : NN_U8;
    if (input->tensor.type != NN_F16) input = nb_cast(graph, input, NN_F32);
    nn_tensor type;
    if (!options.bits && describe(graph, input, integers, &options, false, &type)) {
        nb_value *like = nb_new_value(graph, type),
                 *quantized = nb_quantized_form(graph, input, like);
        return nb_cast(graph, quantized ? quantized : NB_EMIT(graph, QUANTIZE, like, input),
                       integers);
    }
    nb_values operands = general_operands(graph, input, integers, &options);
    nb_append(graph, &operands, nb_int(graph, options.bits));
    return nb_emit(graph, NNAPID_QUANTIZE_LINEAR, nb_of_type(graph, integers), operands);
}

/* The same bytes, with that quantized type. */
static nb_value *read_as(nb_graph *graph, nb_value *bytes, nn_tensor type) {
    type.data = bytes->tensor.data;
    if (type.data) return nb_stored_constant(graph, type, bytes->keeper);
    nb_value *source = nb_operand_of(bytes, ANEURALNETWORKS_CAST, 0);
    if (source && nn_same_element_type(&source->tensor, &type)) return source;
    return NB_EMIT(graph, CAST, nb_new_value(graph, type), bytes);
}

/* The axis and the size of the blocks, as DEQUANTIZE_BLOCKS takes them. False if the scales vary
 * in any other way. */
static bool find_blocks(nb_graph *graph, const nb_value *input, nb_quantization *options) {
    const nn_shape *shape = &input->tensor.shape, *scales = &options->scale->tensor.shape;
    int channels = is_single(options->scale) ? 0 : channel_axis(graph, input, options);
    if (channels >= 0) {
        nn_shape list = {1, {(uint32_t)nn_element_count(&options->scale->tensor)}};
        options->scale = nb_reshape(graph, options->scale, list);
        if (options->zero_point) options->zero_point = nb_reshape(graph, options->zero_point, list);
        options->axis = channels, options->block_size = 0;
        return true;
    }
    if (scales->rank != shape->rank) return false;
    uint32_t axis = options->block_size ? nb_axis(graph, options->axis, shape->rank) : 0;
    while (!options->block_size && axis + 1 < shape->rank &&
           scales->dims[axis] == shape->dims[axis])
        axis++;
    nn_shape others = *scales;
    others.dims[axis] = shape->dims[axis];
    if (!nn_shape_equal(&others, shape) ||
        (!options->block_size && shape->dims[axis] % scales->dims[axis]))
        return false;
    options->axis = (int32_t)axis;
    if (!options->block_size)
        options->block_size = (int32_t)(shape->dims[axis] / scales->dims[axis]);
    return true;
}

/* Constant weights stay as they are stored. NULL for those that DEQUANTIZE_BLOCKS cannot take. */
static nb_value *compressed(nb_graph *graph, nb_value *input, const nb_value *like,
                            nb_quantization options) {
    nb_value *packed = nb_operand_of(input, NNAPID_UNPACK_BITS, 0),
             *bytes = packed ? packed : input;
    if (!bytes->tensor.data || !is_byte(input->tensor.type) || !nb_is_known(input) ||
        nb_is_empty(input) || !input->tensor.shape.rank ||
        options.scale->tensor.type != like->tensor.type || !nb_is_known(options.scale) ||
        nb_is_empty(options.scale) || !find_blocks(graph, input, &options))
        return NULL;
    nn_tensor list = {input->tensor.type,
                      {1, {(uint32_t)nn_element_count(&bytes->tensor)}},
                      .data = bytes->tensor.data};
    nb_values operands = NB_VALUES(
        nb_stored_constant(graph, list, bytes->keeper), nb_shape_of(graph, input),
        packed ? nb_operand_of(input, NNAPID_UNPACK_BITS, 1) : nb_int(graph, 8), options.scale,
        nb_int(graph, options.axis), nb_int(graph, options.block_size), options.zero_point);
    operands.count -= !options.zero_point;
    return nb_emit(graph, NNAPID_DEQUANTIZE_BLOCKS, like, operands);
}

nb_value *nb_dequantize(nb_graph *graph, nb_value *input, nb_quantization options) {
    int32_t result = options.type ? options.type : options.scale->tensor.type;
    nb_value *like = nb_of_type(graph, result == NN_F16 ? NN_F16 : NN_F32), *reals = NULL;
    nn_tensor type;
    /* A quantized type lets operations take their 8-bit forms, but holds each weight in a byte. */
    if (nb_operand_of(input, NNAPID_UNPACK_BITS, 0) && input->tensor.shape.rank == 2)
        reals = compressed(graph, input, like, options);
    if (!reals && describe(graph, input, input->tensor.type, &options, input->tensor.data, &type))
        reals = NB_EMIT(graph, DEQUANTIZE, like, read_as(graph, input, type));
    if (!reals) reals = compressed(graph, input, like, options);
    if (!reals)
        reals = nb_emit(graph, NNAPID_DEQUANTIZE_LINEAR, like,
                        general_operands(graph, input, input->tensor.type, &options));
    return nb_cast(graph, reals, result);
}

nb_values nb_quantize_dynamically(nb_graph *graph, nb_value *input) {
    nb_value *bytes = nb_of_type(graph, NN_U8);
    return nb_emit_many(graph, NNAPID_QUANTIZE_DYNAMICALLY, NB_VALUES(input),
                        NB_VALUES(bytes, input, bytes));
}

nb_value *nb_unpack_bits(nb_graph *graph, nb_value *bytes, int32_t bits, int32_t type,
                         nb_value *shape) {
    return NB_EXTENSION(graph, UNPACK_BITS, nb_of_type(graph, type), bytes, nb_int(graph, bits),
                        shape);
}

nb_value *nb_pack_bits(nb_graph *graph, nb_value *integers, int32_t bits) {
    return NB_EXTENSION(graph, PACK_BITS, nb_of_type(graph, NN_U8), integers, nb_int(graph, bits));
}
