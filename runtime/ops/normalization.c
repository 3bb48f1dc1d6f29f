/* L2_NORMALIZATION, LOCAL_RESPONSE_NORMALIZATION and INSTANCE_NORMALIZATION. */
#include "runtime/ops/lines.h"
#include "runtime/ops/pace.h"
#include "runtime/ops/window.h"

/* Of quantized numbers it is in steps, and so the same in any order. */
static double sum_of_squares(const nn_tensor *input, const nn_lines *lines, size_t line,
                             size_t first, size_t end, double center) {
    double sum = 0;
    for (size_t i = first; i < end; i++) {
        double value =
            nn_load_raw(input, nn_line_element(lines, line, i)) - input->zero_point - center;
        sum += value * value;
    }
    return sum;
}

static int infer_l2(const nn_call *call) {
    nn_lines lines;
    NN_TRY(nn_read_lines(call, &lines));
    return nn_infer_like_input(call);
}

static int compute_l2(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input"), *output = nn_output(call, "output");
    nn_lines lines;
    NN_TRY(nn_read_lines(call, &lines));
    double epsilon = nn_float(call, "epsilon"), step = nn_is_quantized(input) ? input->scale : 1;
    size_t unpolled = 0;
    for (size_t line = 0; line < lines.count; line++) {
        NN_TRY(nn_pace(call, &unpolled, lines.length));
        double norm = nn_larger(
            sqrt(sum_of_squares(input, &lines, line, 0, lines.length, 0)) * step, epsilon);
        for (size_t i = 0; i < lines.length; i++) {
            size_t index = nn_line_element(&lines, line, i);
            nn_store(output, index, norm == 0 ? 0 : nn_load(input, index) / norm);
        }
    }
    return 0;
}

typedef struct local_response {
    nn_lines lines;
    uint32_t radius;
    double bias, alpha, beta;
} local_response;

static int read_local_response(const nn_call *call, local_response *response) {
    *response = (local_response){.bias = nn_float(call, "bias"),
                                 .alpha = nn_float(call, "alpha"),
                                 .beta = nn_float(call, "beta")};
    NN_TRY(nn_read_at_least(call, "radius", 0, &response->radius));
    return nn_read_lines(call, &response->lines);
}

static int infer_local_response(const nn_call *call) {
    local_response response;
    NN_TRY(read_local_response(call, &response));
    return nn_infer_like_input(call);
}

static int compute_local_response(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input"), *output = nn_output(call, "output");
    local_response response;
    NN_TRY(read_local_response(call, &response));
    const nn_lines *lines = &response.lines;
    size_t radius = response.radius, unpolled = 0;
    for (size_t line = 0; line < lines->count; line++) {
        for (size_t i = 0; i < lines->length; i++) {
            size_t first = i > radius ? i - radius : 0;
            size_t end = i + radius < lines->length ? i + radius + 1 : lines->length;
            NN_TRY(nn_pace(call, &unpolled, end - first));
            double energy = sum_of_squares(input, lines, line, first, end, 0);
            size_t index = nn_line_element(lines, line, i);
            nn_store(output, index,
                     nn_load(input, index) /
                         pow(response.bias + response.alpha * energy, response.beta));
        }
    }
    return 0;
}

static int compute_instance(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input"), *output = nn_output(call, "output");
    double gamma = nn_float(call, "gamma"), beta = nn_float(call, "beta");
    double epsilon = nn_float(call, "epsilon");
    nn_image image = nn_image_of(&input->shape, nn_flag(call, "nchw"));
    /* In either layout, the pixels of one channel are evenly spaced. */
    nn_lines planes = {.count = (size_t)image.batches * image.channels,
                       .length = (size_t)image.height * image.width,
                       .stride = image.nchw ? 1 : image.channels};
    size_t unpolled = 0;
    for (size_t plane = 0; plane < planes.count; plane++) {
        NN_TRY(nn_pace(call, &unpolled, planes.length));
        double mean = 0, area = (double)planes.length;
        for (size_t i = 0; i < planes.length; i++)
            mean += nn_load(input, nn_line_element(&planes, plane, i));
        mean /= area;
        double variance = sum_of_squares(input, &planes, plane, 0, planes.length, mean) / area;
        double gain = gamma / sqrt(variance + epsilon);
        for (size_t i = 0; i < planes.length; i++) {
            size_t index = nn_line_element(&planes, plane, i);
            nn_store(output, index, (nn_load(input, index) - mean) * gain + beta);
        }
    }
    return 0;
}

static const nn_type_row floats[] = {NN_FLOAT_ROWS};
static const nn_type_row reals[] = {NN_FLOAT_ROWS, NN_QUANTIZED_ROWS};
static const nn_operand_rule outputs[] = {{"output", NN_T, {1, 4, true}}};

static const nn_operand_rule l2_inputs[] = {{"input", NN_T, {1, 4, true}}, NN_OPTIONAL_AXIS};
static const nn_operand_rule floored_l2_inputs[] = {
    {"input", NN_T, NN_RANKS(1, NN_MAX_RANK)},
    {"axis", NN_SCALAR_I32, NN_NO_RANK, NN_OMITTABLE | NN_AXES},
    NN_PARAMETER("epsilon", NN_U)};
static const nn_type_row floored_l2_types[] = {NN_EXTENDED_ROW(NN_F32),
                                               NN_EXTENDED_ROW(NN_F16),
                                               {{NN_F16, NN_SCALAR_F16}, true},
                                               NN_EXTENDED_ROW(NN_F64),
                                               NN_EXTENDED_QUANTIZED_ROWS};
static const nn_form l2_forms[] = {
    {NN_LIST(l2_inputs), NN_LIST(outputs), NN_LIST(reals)},
    {NN_LIST(floored_l2_inputs), NN_LIST(outputs), NN_LIST(floored_l2_types)},
};
NN_OPERATION(
    L2_NORMALIZATION,
    .summary = "Divides each line along an axis by its length, or by epsilon if that is larger.",
    .forms = NN_LIST(l2_forms), .validate = nn_validate_signed_unit_output, .infer = infer_l2,
    .outline = nn_infer_like_input, .compute = compute_l2);

static const nn_operand_rule local_response_inputs[] = {
    {"input", NN_T, {1, 4, true}}, NN_PARAMETER("radius", NN_SCALAR_I32),
    NN_PARAMETER("bias", NN_U),    NN_PARAMETER("alpha", NN_U),
    NN_PARAMETER("beta", NN_U),    NN_OPTIONAL_AXIS};
NN_OPERATION(LOCAL_RESPONSE_NORMALIZATION,
             .summary = "Divides each element by a power of its neighbours' sum of squares.",
             .forms = NN_ONE_FORM(local_response_inputs, outputs, floats),
             .infer = infer_local_response, .outline = nn_infer_like_input,
             .compute = compute_local_response);

static const nn_operand_rule instance_inputs[] = {{"input", NN_T, NN_RANK(4)},
                                                  NN_PARAMETER("gamma", NN_U),
                                                  NN_PARAMETER("beta", NN_U),
                                                  NN_PARAMETER("epsilon", NN_U),
                                                  NN_PARAMETER("nchw", NN_SCALAR_BOOL)};
static const nn_operand_rule instance_outputs[] = {{"output", NN_T, NN_RANK(4)}};
NN_OPERATION(INSTANCE_NORMALIZATION,
             .summary = "Gives each channel of each image the mean beta and the deviation gamma.",
             .forms = NN_ONE_FORM(instance_inputs, instance_outputs, floats),
             .infer = nn_infer_like_input, .outline = nn_infer_like_input,
             .compute = compute_instance);
