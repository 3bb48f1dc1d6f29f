#include "runtime/ops/softmax.h"

#include "runtime/ops/pace.h"

int nn_read_softmax(const nn_call *call, nn_softmax *softmax) {
    *softmax = (nn_softmax){.input = nn_input(call, "input"),
                            .output = nn_output(call, "output"),
                            .beta = nn_float(call, "beta"),
                            .logarithmic = call->definition->code == ANEURALNETWORKS_LOG_SOFTMAX};
    NN_REQUIRE(call, softmax->beta > 0 && isfinite(softmax->beta), nn_input(call, "beta"),
               "must be positive and finite, not %g", softmax->beta);
    return nn_read_lines(call, &softmax->lines);
}

static int infer(const nn_call *call) {
    nn_softmax softmax;
    NN_TRY(nn_read_softmax(call, &softmax));
    return nn_infer_like_input(call);
}

/* Fills `below` with each stored number's distance under the largest of its line. */
static void load_line(const nn_softmax *softmax, size_t line, double *below) {
    double largest = -INFINITY;
    for (size_t i = 0; i < softmax->lines.length; i++) {
        below[i] = nn_load_raw(softmax->input, nn_line_element(&softmax->lines, line, i));
        largest = nn_larger(largest, below[i]);
    }
    for (size_t i = 0; i < softmax->lines.length; i++) below[i] = largest - below[i];
}

static void store_real_line(const nn_softmax *softmax, size_t line, const double *below) {
    double rate = -softmax->beta, total = 0;
    if (nn_is_quantized(softmax->input)) rate *= softmax->input->scale;
    for (size_t i = 0; i < softmax->lines.length; i++) total += exp(below[i] * rate);
    for (size_t i = 0; i < softmax->lines.length; i++) {
        double exponent = below[i] * rate;
        nn_store(softmax->output, nn_line_element(&softmax->lines, line, i),
                 softmax->logarithmic ? exponent - log(total) : exp(exponent) / total);
    }
}

static void store_quantized_line(const nn_softmax *softmax, size_t line, const double *below) {
    uint64_t total = 0;
    for (size_t i = 0; i < softmax->lines.length; i++)
        total += nn_softmax_weight(softmax, below[i]);
    float multiplier = nn_softmax_multiplier(total, softmax->output->scale);
    nn_quantized_bounds bounds = nn_bounds_of(softmax->output, NN_UNBOUNDED);
    for (size_t i = 0; i < softmax->lines.length; i++)
        nn_store_scaled(softmax->output, nn_line_element(&softmax->lines, line, i),
                        (float)nn_softmax_weight(softmax, below[i]) * multiplier, bounds);
}

static int compute(const nn_call *call) {
    nn_softmax softmax;
    NN_TRY(nn_read_softmax(call, &softmax));
    double *below = nn_scratch(call, softmax.lines.length, sizeof(double));
    if (!below) return call->error->code;
    size_t unpolled = 0;
    for (size_t line = 0; line < softmax.lines.count; line++) {
        NN_TRY(nn_pace(call, &unpolled, softmax.lines.length));
        load_line(&softmax, line, below);
        if (nn_is_quantized(softmax.input) && !softmax.logarithmic)
            store_quantized_line(&softmax, line, below);
        else
            store_real_line(&softmax, line, below);
    }
    return 0;
}

static const nn_type_row types[] = {NN_FLOAT_ROWS, NN_QUANTIZED_ROWS};
static const nn_operand_rule inputs[] = {
    {"input", NN_T, {1, 4, true}}, NN_PARAMETER("beta", NN_U), NN_OPTIONAL_AXIS};
static const nn_operand_rule outputs[] = {{"output", NN_T, {1, 4, true}}};

NN_OPERATION(SOFTMAX, .summary = "Turns scores along an axis into probabilities.",
             .forms = NN_ONE_FORM(inputs, outputs, types), .validate = nn_validate_unit_output,
             .infer = infer, .outline = nn_infer_like_input, .compute = compute);

static const nn_type_row log_types[] = {NN_FLOAT_ROWS, NN_EXTENDED_QUANTIZED_ROWS};
static const nn_operand_rule log_inputs[] = {
    {"input", NN_T, NN_RANKS(1, NN_MAX_RANK)}, NN_PARAMETER("beta", NN_U), NN_AXIS};
static const nn_operand_rule log_outputs[] = {{"output", NN_T, NN_RANKS(1, NN_MAX_RANK)}};

NN_OPERATION(LOG_SOFTMAX, .summary = "Turns scores along an axis into logarithms of probabilities.",
             .forms = NN_ONE_FORM(log_inputs, log_outputs, log_types), .infer = infer,
             .outline = nn_infer_like_input, .compute = compute);
