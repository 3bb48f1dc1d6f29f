#include "runtime/ops/linear_quantization.h"

#include "runtime/ops/open_sizes.h"
#include "runtime/ops/pace.h"

static int read_blocks(const nn_call *call, nn_linear_quantization *linear) {
    const nn_shape *shape = &linear->input->shape, *scales = &linear->scale->shape;
    const nn_tensor *stated = nn_input(call, "blocks");
    NN_REQUIRE(call, !scales->rank || scales->rank == shape->rank, linear->scale,
               "must have rank 0 or the input's %u, not %u", shape->rank, scales->rank);
    NN_TRY(nn_expect_shape(call, stated, (nn_shape){1, {shape->rank}}));
    for (uint32_t axis = 0; axis < shape->rank; axis++) {
        int64_t size = shape->dims[axis], count = scales->rank ? scales->dims[axis] : 1;
        int64_t block = stated ? ((const int32_t *)stated->data)[axis] : 0;
        bool fits = block > 0 ? (size + block - 1) / block == count
                              : !block && (count ? size % count == 0 : !size);
        NN_REQUIRE(call, fits, linear->scale, "has shape %s, which does not cut %s into blocks",
                   nn_shape_text(scales).text, nn_shape_text(shape).text);
        linear->blocks[axis] = (uint32_t)(block ? block : count ? size / count : 1);
    }
    return 0;
}

int nn_read_linear_quantization(const nn_call *call, nn_linear_quantization *linear) {
    *linear = (nn_linear_quantization){call->inputs, nn_input(call, "scale"),
                                       nn_input(call, "zero_point"), call->outputs};
    const nn_type_traits *type = nn_type(linear->output->type);
    int32_t bits;
    NN_TRY(nn_read_code(call, "bits", 8 * type->size, &bits));
    double count = ldexp(1, bits ? bits : 8 * type->size);
    linear->lowest = type->lowest < 0 ? -count / 2 : 0;
    linear->highest = linear->lowest + count - 1;
    NN_TRY(nn_expect_shape(call, linear->zero_point, linear->scale->shape));
    return read_blocks(call, linear);
}

size_t nn_scale_index(const nn_linear_quantization *linear, size_t element, size_t *run) {
    const nn_shape *shape = &linear->input->shape, *scales = &linear->scale->shape;
    size_t index = 0, span = 1, inner = 1, rest = element;
    *run = 0;
    for (uint32_t axis = scales->rank; axis--;) {
        size_t size = shape->dims[axis], block = linear->blocks[axis], at = rest % size;
        size_t end = (at / block + 1) * block;
        if (!*run && scales->dims[axis] > 1)
            *run = ((end < size ? end : size) - at) * inner - element % inner;
        index += at / block * span;
        span *= scales->dims[axis], inner *= size, rest /= size;
    }
    if (!*run) *run = nn_element_count(linear->input) - element;
    return index;
}

static int infer(const nn_call *call) {
    nn_linear_quantization linear;
    NN_TRY(nn_read_linear_quantization(call, &linear));
    return nn_infer_like_input(call);
}

static int compute(const nn_call *call) {
    nn_linear_quantization linear;
    NN_TRY(nn_read_linear_quantization(call, &linear));
    bool quantizes = call->definition->code == NNAPID_QUANTIZE_LINEAR;
    for (size_t i = 0, count = nn_element_count(linear.input), unpolled = 0, run; i < count;) {
        size_t block = nn_scale_index(&linear, i, &run);
        float scale = ((const float *)linear.scale->data)[block];
        double zero = linear.zero_point ? nn_load_raw(linear.zero_point, block) : 0;
        for (; run; run--, i++) {
            NN_TRY(nn_pace(call, &unpolled, 1));
            double value = nn_load_raw(linear.input, i);
            if (quantizes)
                value =
                    fmin(fmax(rintf((float)value / scale) + zero, linear.lowest), linear.highest);
            nn_store_raw(linear.output, i, quantizes ? value : (value - zero) * scale);
        }
    }
    return 0;
}

/* T is the real type, and U the integers'. */
// clang-format off
#define ROWS(real) \
    {{real, NN_U8}}, {{real, NN_I8}}, {{real, NN_U16}}, \
    {{real, NN_I16}}, {{real, NN_U32}}, {{real, NN_I32}}
#define FACTORS \
    {"scale", NN_F32, NN_ANY_RANK}, {"zero_point", NN_U, NN_ANY_RANK, NN_OMITTABLE}, \
    {"blocks", NN_I32, NN_RANK(1), NN_STEERS | NN_OMITTABLE | NN_MAY_END_BEFORE}
// clang-format on
#define FUNCTIONS                                                                                  \
    .infer = infer, .outline = nn_infer_like_input, .compute = compute, .is_exact = true

static const nn_type_row types[] = {ROWS(NN_F32), ROWS(NN_F16)};

static const nn_operand_rule real_inputs[] = {
    {"input", NN_T, NN_ANY_RANK}, FACTORS, NN_OPTIONAL_PARAMETER("bits", NN_SCALAR_I32)};
static const nn_operand_rule integer_outputs[] = {{"output", NN_U, NN_ANY_RANK}};
NN_EXTENSION_OPERATION(
    QUANTIZE_LINEAR,
    .summary = "Rounds to plain integers, by a scale and a zero point for each block.",
    .forms = NN_ONE_FORM(real_inputs, integer_outputs, types), FUNCTIONS);

static const nn_operand_rule integer_inputs[] = {{"input", NN_U, NN_ANY_RANK}, FACTORS};
static const nn_operand_rule real_outputs[] = {{"output", NN_T, NN_ANY_RANK}};
NN_EXTENSION_OPERATION(DEQUANTIZE_LINEAR,
                       .summary = "Scales plain integers less their zero point, block by block.",
                       .forms = NN_ONE_FORM(integer_inputs, real_outputs, types), FUNCTIONS);

static int infer_dynamic(const nn_call *call) {
    call->outputs[1].shape = call->outputs[2].shape = (nn_shape){0};
    return nn_infer_like_input(call);
}

static int compute_dynamic(const nn_call *call) {
    const float *values = call->inputs->data;
    size_t count = nn_element_count(call->inputs), unpolled = 0;
    float lowest = 0, highest = 0;
    for (size_t i = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        lowest = (float)nn_smaller(lowest, values[i]),
        highest = (float)nn_larger(highest, values[i]);
    }
    nn_byte_scale found = nn_scale_for_range(lowest, highest);
    for (size_t i = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        ((uint8_t *)call->outputs->data)[i] =
            (uint8_t)nn_round_quantized(values[i] / found.scale, found.zero_point, 0, UINT8_MAX);
    }
    nn_store_raw(nn_output(call, "scale"), 0, found.scale);
    nn_store_raw(nn_output(call, "zero_point"), 0, found.zero_point);
    return 0;
}

static const nn_type_row dynamic_types[] = {{{NN_F32, NN_U8}}};
static const nn_operand_rule dynamic_inputs[] = {{"input", NN_T, NN_ANY_RANK}};
static const nn_operand_rule dynamic_outputs[] = {
    {"output", NN_U, NN_ANY_RANK}, {"scale", NN_T, NN_RANK(0)}, {"zero_point", NN_U, NN_RANK(0)}};
NN_EXTENSION_OPERATION(QUANTIZE_DYNAMICALLY,
                       .summary = "Rounds to bytes that span the input's own range and 0.",
                       .forms = NN_ONE_FORM(dynamic_inputs, dynamic_outputs, dynamic_types),
                       .infer = infer_dynamic, .outline = infer_dynamic,
                       .compute = compute_dynamic);
