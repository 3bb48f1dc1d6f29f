/* QUANTIZE, DEQUANTIZE and CAST. */
#include "runtime/model/half.h"
#include "runtime/ops/number_types.h"
#include "runtime/ops/pace.h"

/* What is rounded is value / scale in FP32; from a quantized input, it is the stored number less
 * its zero point, times the FP32 ratio of the scales. */
static int quantize(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input"), *output = nn_output(call, "output");
    const nn_type_traits *type = nn_type(output->type);
    const nn_channel_quantization *channels = output->channels;
    size_t count = nn_element_count(output), unpolled = 0;
    size_t run =
        channels ? nn_shape_span(&output->shape, channels->axis + 1, output->shape.rank) : count;
    for (size_t i = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        size_t channel = channels ? i / run % channels->count : 0;
        float scale = channels ? channels->scales[channel] : output->scale;
        nn_quantized_bounds bounds = {channels ? channels->zero_points[channel]
                                               : output->zero_point,
                                      (int32_t)type->lowest, (int32_t)type->highest};
        float value = nn_load_centered(input, i);
        nn_store_scaled(output, i,
                        nn_is_quantized(input) ? value * (input->scale / scale) : value / scale,
                        bounds);
    }
    return 0;
}

static int dequantize(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input"), *output = nn_output(call, "output");
    size_t count = nn_element_count(output), unpolled = 0;
    for (size_t i = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        nn_store(output, i, (float)nn_load(input, i));
    }
    return 0;
}

/* One of the two tensors may have a scale for each channel. */
static int infer_with_channels(const nn_call *call) {
    const nn_shape *shape = &call->inputs->shape;
    const nn_tensor *scaled = call->inputs->channels ? call->inputs : call->outputs;
    const nn_channel_quantization *channels = scaled->channels;
    NN_REQUIRE(call,
               !channels ||
                   (channels->axis < shape->rank && channels->count == shape->dims[channels->axis]),
               scaled, "has shape %s, but %u scales along dimension %u", nn_shape_text(shape).text,
               channels->count, channels->axis);
    return nn_infer_like_input(call);
}

static void cast_element(const nn_tensor *input, const nn_tensor *output, size_t i) {
    const nn_type_traits *from = nn_type(input->type), *to = nn_type(output->type);
    if (!from->is_float && nn_is_whole(output)) {
        nn_store_integer(output, i, nn_load_integer(input, i));
    } else if (!from->is_float && to->element == NN_ELEMENT_F32) {
        nn_store_raw(output, i, (float)nn_load_integer(input, i));
    } else {
        double value = nn_load_raw(input, i);
        if (to->is_float && to->size == 2) value = nn_round_to_odd(value);
        nn_store_raw(output, i, to->is_float || output->type == NN_BOOL8 ? value : trunc(value));
    }
}

static int cast(const nn_call *call) {
    size_t count = nn_element_count(call->outputs), unpolled = 0;
    for (size_t i = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        cast_element(call->inputs, call->outputs, i);
    }
    return 0;
}

/* T is the input's type and U the output's. */
// clang-format off
#define TO_QUANTIZED(from, is_extended) \
    {{from, NN_QU8}, is_extended}, {{from, NN_QS8}, is_extended}, \
    {{from, NN_QS8_SYMM}, true}, {{from, NN_QS16}, true}, {{from, NN_QU16}, true}
#define TO_CHANNELS(from) \
    {{from, NN_QS8_CHANNELS}, true}, {{from, NN_QU8_CHANNELS}, true}, \
    {{from, NN_QS16_CHANNELS}, true}
#define TO_FLOAT(from, is_extended) {{from, NN_F32}, is_extended}, {{from, NN_F16}, is_extended}
/* NNAPI casts among four types, and any other only to itself. INT64 is our own type. */
#define IS_CASTABLE(type) \
    ((type) == NN_F32 || (type) == NN_F16 || (type) == NN_I32 || (type) == NN_QU8)
#define CAST_ROW(from, to) \
    {{from, to}, !((from) == (to) || (IS_CASTABLE(from) && IS_CASTABLE(to)) || \
                   (from) == NN_I64 || (to) == NN_I64)}
#define CAST_ROWS(from) \
    CAST_ROW(from, NN_F32), CAST_ROW(from, NN_F16), CAST_ROW(from, NN_I32), \
    CAST_ROW(from, NN_QU8), CAST_ROW(from, NN_QS8), CAST_ROW(from, NN_QS16), \
    CAST_ROW(from, NN_QU16), CAST_ROW(from, NN_BOOL8), CAST_ROW(from, NN_I64), \
    CAST_ROW(from, NN_I8), CAST_ROW(from, NN_U8), CAST_ROW(from, NN_I16), CAST_ROW(from, NN_U16), \
    CAST_ROW(from, NN_U32), CAST_ROW(from, NN_U64), CAST_ROW(from, NN_F64), \
    CAST_ROW(from, NN_BF16)

static const nn_type_row quantize_types[] = {
    TO_QUANTIZED(NN_F32, false), TO_QUANTIZED(NN_F16, false), TO_QUANTIZED(NN_QU8, true),
    TO_QUANTIZED(NN_QS8, true), TO_QUANTIZED(NN_QS8_SYMM, true), TO_QUANTIZED(NN_QS16, true),
    TO_QUANTIZED(NN_QU16, true), TO_CHANNELS(NN_F32), TO_CHANNELS(NN_F16)};
static const nn_type_row dequantize_types[] = {
    TO_FLOAT(NN_QU8, false), TO_FLOAT(NN_QS8, false), TO_FLOAT(NN_QS8_SYMM, false),
    TO_FLOAT(NN_QS8_CHANNELS, false), TO_FLOAT(NN_QU8_CHANNELS, false), TO_FLOAT(NN_QS16, true),
    TO_FLOAT(NN_QU16, true), TO_FLOAT(NN_QS16_CHANNELS, false)};
// NOLINTBEGIN(misc-redundant-expression): rows compare a type with itself.
static const nn_type_row cast_types[] = {
    CAST_ROWS(NN_F32), CAST_ROWS(NN_F16), CAST_ROWS(NN_I32), CAST_ROWS(NN_QU8), CAST_ROWS(NN_QS8),
    CAST_ROWS(NN_QS16), CAST_ROWS(NN_QU16), CAST_ROWS(NN_BOOL8), CAST_ROWS(NN_F64),
    CAST_ROWS(NN_BF16), NN_EACH_OTHER_INTEGER(CAST_ROWS), {{NN_QS8_SYMM, NN_QS8_SYMM}}};
// NOLINTEND(misc-redundant-expression)
// clang-format on

static const nn_operand_rule inputs[] = {{"input", NN_T, NN_ANY_RANK}};
static const nn_operand_rule outputs[] = {{"output", NN_U, NN_ANY_RANK}};
static const nn_operand_rule low_rank_inputs[] = {{"input", NN_T, NN_RANK_UP_TO_4}};
static const nn_operand_rule low_rank_outputs[] = {{"output", NN_U, NN_RANK_UP_TO_4}};

NN_OPERATION(QUANTIZE, .summary = "Rounds real values to a quantized type's nearest steps.",
             .forms = NN_ONE_FORM(inputs, outputs, quantize_types), .infer = infer_with_channels,
             .compute = quantize, .is_elementwise = true, .is_exact = true);
NN_OPERATION(DEQUANTIZE, .summary = "Gives the real values of a quantized tensor.",
             .forms = NN_ONE_FORM(low_rank_inputs, low_rank_outputs, dequantize_types),
             .infer = infer_with_channels, .compute = dequantize, .is_elementwise = true,
             .is_exact = true);
NN_OPERATION(
    CAST,
    .summary =
        "Converts stored numbers, ignoring scales. Floats truncate and saturate; integers wrap to a plain type and saturate to a quantized one.",
    .forms = NN_ONE_FORM(inputs, outputs, cast_types), .infer = nn_infer_like_input,
    .compute = cast, .is_elementwise = true, .is_exact = true);
