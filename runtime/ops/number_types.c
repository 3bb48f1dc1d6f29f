#include "runtime/ops/number_types.h"

nn_quantized_bounds nn_bounds_of(const nn_tensor *tensor, nn_range activation) {
    nn_quantized_bounds bounds = {0};
    if (!nn_is_quantized(tensor)) return bounds;
    bounds.zero_point = tensor->zero_point;
    nn_quantize_range(activation, tensor, &bounds.lowest, &bounds.highest);
    return bounds;
}

int nn_infer_like_input(const nn_call *call) {
    call->outputs[0].shape = call->inputs[0].shape;
    return 0;
}

int nn_infer_nothing(const nn_call *call) {
    (void)call;
    return 0;
}

int nn_expect_one_element(const nn_call *call, const nn_tensor *operand) {
    NN_REQUIRE(call, !operand || nn_element_count(operand) == 1, operand,
               "must have one element, not shape %s", nn_shape_text(&operand->shape).text);
    return 0;
}

static int require_output_quantization(const nn_call *call, float scale, int32_t zero_point) {
    const nn_tensor *output = &call->outputs[0];
    if (call->extended || !nn_is_quantized(output)) return 0;
    NN_REQUIRE(call, output->scale == scale && output->zero_point == zero_point, output,
               "must have scale %.9g and zero point %d, not %.9g and %d", scale, zero_point,
               output->scale, output->zero_point);
    return 0;
}

int nn_validate_output_like_input(const nn_call *call) {
    return require_output_quantization(call, call->inputs[0].scale, call->inputs[0].zero_point);
}

int nn_validate_unit_output(const nn_call *call) {
    return require_output_quantization(call, 1.F / 256, call->outputs[0].type == NN_QS8 ? -128 : 0);
}

int nn_validate_signed_unit_output(const nn_call *call) {
    return require_output_quantization(call, 1.F / 128, call->outputs[0].type == NN_QS8 ? 0 : 128);
}
