#include "runtime/ops/pooling.h"

#include "runtime/ops/outlines.h"
#include "runtime/ops/pace.h"

static bool every_window_holds_input(const nn_window_axis *axis) {
    int64_t last_start = ((int64_t)axis->output - 1) * axis->stride - axis->padding_before;
    return axis->padding_before < axis->filter && last_start < axis->input;
}

int nn_read_pooling(const nn_call *call, nn_pooling *pooling) {
    *pooling = (nn_pooling){.input = nn_input(call, "input"), .output = nn_output(call, "output")};
    nn_window_axis *height = &pooling->height, *width = &pooling->width;
    NN_TRY(nn_read_image(call, &pooling->input_image));
    height->input = pooling->input_image.height;
    width->input = pooling->input_image.width;
    NN_TRY(nn_read_at_least(call, "filter_height", 1, &height->filter));
    NN_TRY(nn_read_at_least(call, "filter_width", 1, &width->filter));
    NN_TRY(nn_read_window(call, height, width));
    NN_REQUIRE(call, every_window_holds_input(height) && every_window_holds_input(width),
               pooling->input, "is padded so far that a %ux%u window would hold none of it",
               height->filter, width->filter);
    pooling->output_image = pooling->input_image;
    pooling->output_image.height = height->output;
    pooling->output_image.width = width->output;
    return nn_read_activation(call, &pooling->activation);
}

static int infer(const nn_call *call) {
    nn_pooling pooling;
    NN_TRY(nn_read_pooling(call, &pooling));
    pooling.output->shape = nn_image_shape(pooling.output_image);
    return 0;
}

/* The largest value, the sum or the sum of squares, of stored numbers less the zero point. */
static double gather_window(const nn_pooling *pooling, int32_t code, nn_image_position at,
                            nn_pool_span rows, nn_pool_span columns) {
    double total = code == ANEURALNETWORKS_MAX_POOL_2D ? -INFINITY : 0;
    for (at.y = rows.first; at.y < rows.end; at.y++) {
        for (at.x = columns.first; at.x < columns.end; at.x++) {
            double value =
                nn_load_centered(pooling->input, nn_image_index(&pooling->input_image, at));
            if (code == ANEURALNETWORKS_MAX_POOL_2D)
                total = nn_larger(total, value);
            else
                total += code == ANEURALNETWORKS_L2_POOL_2D ? value * value : value;
        }
    }
    return total;
}

static int compute(const nn_call *call) {
    nn_pooling pooling;
    NN_TRY(nn_read_pooling(call, &pooling));
    int32_t code = call->definition->code;
    nn_quantized_bounds bounds = nn_bounds_of(pooling.output, pooling.activation);
    size_t count = nn_element_count(pooling.output), unpolled = 0;
    for (size_t i = 0; i < count; i++) {
        nn_image_position at = nn_image_locate(&pooling.output_image, i);
        nn_pool_span rows = nn_pool_span_at(&pooling.height, at.y);
        nn_pool_span columns = nn_pool_span_at(&pooling.width, at.x);
        size_t area = (size_t)(rows.end - rows.first) * (columns.end - columns.first);
        NN_TRY(nn_pace(call, &unpolled, area));
        double total = gather_window(&pooling, code, at, rows, columns);
        size_t divisor = code == ANEURALNETWORKS_MAX_POOL_2D ? 1 : area;
        if (nn_is_quantized(pooling.output)) {
            nn_store_scaled(pooling.output, i, (float)total * nn_average_multiplier(divisor),
                            bounds);
        } else {
            double result = total / (double)divisor;
            if (code == ANEURALNETWORKS_L2_POOL_2D) result = sqrt(result);
            nn_store(pooling.output, i, nn_clamp(result, pooling.activation));
        }
    }
    return 0;
}

#define AFTER_PADDING                                                                              \
    NN_STRIDES, NN_PARAMETER("filter_width", NN_SCALAR_I32),                                       \
        NN_PARAMETER("filter_height", NN_SCALAR_I32), NN_FUSED_ACTIVATION, NN_OPTIONAL_LAYOUT

static const nn_operand_rule explicit_inputs[] = {
    {"input", NN_T, NN_RANK(4)}, NN_EXPLICIT_PADDING, AFTER_PADDING};
static const nn_operand_rule implicit_inputs[] = {
    {"input", NN_T, NN_RANK(4)}, NN_IMPLICIT_PADDING, AFTER_PADDING};
static const nn_operand_rule outputs[] = {{"output", NN_T, NN_RANK(4), NN_SAME_QUANTIZATION}};

static const nn_type_row all_types[] = {NN_FLOAT_ROWS, NN_QUANTIZED_ROWS};
static const nn_form forms[] = {
    {NN_LIST(explicit_inputs), NN_LIST(outputs), NN_LIST(all_types)},
    {NN_LIST(implicit_inputs), NN_LIST(outputs), NN_LIST(all_types)},
};
static const nn_type_row float_types[] = {NN_FLOAT_ROWS};
static const nn_form float_forms[] = {
    {NN_LIST(explicit_inputs), NN_LIST(outputs), NN_LIST(float_types)},
    {NN_LIST(implicit_inputs), NN_LIST(outputs), NN_LIST(float_types)},
};

NN_OPERATION(AVERAGE_POOL_2D, .summary = "Averages each window of an image, leaving out padding.",
             .forms = NN_LIST(forms), .infer = infer, .outline = nn_outline_image,
             .compute = compute);
NN_OPERATION(MAX_POOL_2D, .summary = "Takes the largest value in each window of an image.",
             .forms = NN_LIST(forms), .infer = infer, .outline = nn_outline_image,
             .compute = compute);
NN_OPERATION(L2_POOL_2D, .summary = "Takes the root mean square of each window of an image.",
             .forms = NN_LIST(float_forms), .infer = infer, .outline = nn_outline_image,
             .compute = compute);
