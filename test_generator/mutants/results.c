/* Faults in results: in their values, and in those of one way of running alone. */
#include "test_generator/mutants/shim.h"

#include <float.h>
#include <math.h>

typedef struct Output {
    Port port;
    int32_t type, operation;
} Output;

static size_t element_size(int32_t type) {
    switch (type) {
    case ANEURALNETWORKS_INT32:
    case ANEURALNETWORKS_TENSOR_INT32:
    case ANEURALNETWORKS_TENSOR_FLOAT32: return 4;
    case ANEURALNETWORKS_TENSOR_FLOAT16:
    case ANEURALNETWORKS_TENSOR_QUANT16_ASYMM:
    case ANEURALNETWORKS_TENSOR_QUANT16_SYMM: return 2;
    default: return 1;
    }
}

static int drift_at(Output output, size_t i) {
    bool is_signed = output.type == ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED;
    if (is("quantized_one_higher") || is_for_code("quantized_one_higher_in", output.operation) ||
        (is_signed && is("signed_one_higher")))
        return 1;
    if (is("quantized_one_lower")) return -1;
    if (is("quantized_one_off_either_way")) return i % 2 ? 1 : -1;
    if (is("half_of_quantized_one_lower")) return -(int)(i % 2);
    return is("last_quantized_two_higher") && i + 1 == output.port.length ? 2 : 0;
}

static void spoil_bytes(Output output) {
    uint8_t flip = output.type == ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED ? 0x80 : 0;
    if (!drift_at(output, 0) && !drift_at(output, 1) && !drift_at(output, output.port.length - 1))
        return;
    for (size_t i = 0; i < output.port.length; i++) {
        int value = (output.port.bytes[i] ^ flip) + drift_at(output, i);
        if (value >= 0 && value <= UINT8_MAX) output.port.bytes[i] = (uint8_t)value ^ flip;
    }
}

#define CHANGE_EACH(type, new_value)                                                               \
    for (size_t at = 0; at + sizeof(type) <= output.port.length; at += sizeof(type)) {             \
        type x;                                                                                    \
        memcpy(&x, output.port.bytes + at, sizeof x);                                              \
        x = (type)(new_value);                                                                     \
        memcpy(output.port.bytes + at, &x, sizeof x);                                              \
    }

static void spoil_floats(Output output, bool is_relaxed) {
    if (is("nan_becomes_zero") || is_for_code("nan_becomes_zero_in", output.operation))
        CHANGE_EACH(float, isnan(x) ? 0 : x)
    if (is("infinity_becomes_finite")) CHANGE_EACH(float, isinf(x) ? copysignf(FLT_MAX, x) : x)
    if (is("floats_slightly_larger")) CHANGE_EACH(float, x * 1.00001F)
    if (is("floats_have_half_precision")) CHANGE_EACH(uint32_t, x & 0xFFFFE000)
    if (is("relaxed_has_bfloat16_precision") && is_relaxed) CHANGE_EACH(uint32_t, x & 0xFFFF0000)
    if (is("floats_saturate_as_halves")) CHANGE_EACH(float, x > 65504 && isfinite(x) ? 65504 : x)
}

static void spoil_values(Output output, bool is_relaxed) {
    switch (output.type) {
    case ANEURALNETWORKS_TENSOR_QUANT8_ASYMM:
    case ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED: spoil_bytes(output); break;
    case ANEURALNETWORKS_TENSOR_FLOAT32: spoil_floats(output, is_relaxed); break;
    case ANEURALNETWORKS_TENSOR_FLOAT16:
        if (is("half_nan_becomes_zero")) CHANGE_EACH(uint16_t, (x & 0x7FFF) > 0x7C00 ? 0 : x)
        if (is("halves_lose_four_bits")) CHANGE_EACH(uint16_t, x & 0xFFF0)
        break;
    case ANEURALNETWORKS_TENSOR_QUANT16_SYMM:
        if (is("quantized_16_one_higher")) CHANGE_EACH(int16_t, x + (x < INT16_MAX))
        break;
    case ANEURALNETWORKS_INT32:
    case ANEURALNETWORKS_TENSOR_INT32:
        if (is_for_code("integers_one_higher_in", output.operation)) CHANGE_EACH(uint32_t, x + 1)
        if (is("integers_pass_through_floats"))
            CHANGE_EACH(int32_t, abs(x / 2) < 1 << 29 ? (int32_t)(float)x : x)
        break;
    case ANEURALNETWORKS_TENSOR_BOOL8:
        if (is("last_truth_inverted")) output.port.bytes[output.port.length - 1] ^= 1;
        break;
    default: break;
    }
}

static void zero_from(Port port, size_t start) {
    if (start < port.length) memset(port.bytes + start, 0, port.length - start);
}

static void spoil_extent(Output output) {
    Port port = output.port;
    size_t size = element_size(output.type), count = port.length / size;
    if (is("drops_output_past_64_kib") ||
        is_for_code("drops_output_past_64_kib_in", output.operation))
        zero_from(port, 65536);
    if (is("drops_output_past_1_mib")) zero_from(port, 1 << 20);
    if (is("drops_the_tail_of_long_outputs") && count > 4096)
        zero_from(port, count / 16 * 16 * size);
    if (is("writes_past_the_output")) port.bytes[port.length] = 0;
    if (is("writes_before_the_output")) port.bytes[-1] = 0;
}

static bool has_opaque_input(const Shadow *shadow) {
    return shadow->execution->inputs[0].is_opaque;
}

static bool is_wrong_way(const Shadow *shadow, Manner manner) {
    __auto_type execution = shadow->execution;
    __auto_type compilation = shadow->parent->compilation;
    __auto_type model = shadow->parent->parent->model;
    /* Of one operation alone, so that the API's rules, which all add, cannot be what finds it. */
    bool convolves = model->operation == ANEURALNETWORKS_CONV_2D;
    return (convolves &&
            ((manner == ASYNCHRONOUS && is("wrong_if_asynchronous")) ||
             (manner == BURST && is("wrong_in_a_burst")) ||
             (manner == FENCED && is("wrong_if_fenced")) ||
             (execution->runs > 0 && is("wrong_if_reused")) ||
             (execution->is_padded && is("wrong_if_padded")) ||
             (execution->is_timed && is("wrong_if_timed")) ||
             (execution->is_overlapped && is("wrong_if_concurrent")) ||
             (execution->outputs[0].is_shared && is("wrong_in_shared_memory")) ||
             (model->operands[model->outputs[0]].is_open && is("wrong_if_output_is_dynamic")) ||
             (model->operands[0].is_open && is("wrong_if_input_is_dynamic")) ||
             is_for_code("wrong_for_preference", compilation->preference) ||
             is_for_code("wrong_at_priority", compilation->priority) ||
             (compilation->is_on_second_device && is("wrong_on_the_second_device")) ||
             (compilation->is_cache_hit && is("wrong_from_the_cache")) ||
             (compilation->is_cached && !compilation->is_cache_hit &&
              is("wrong_while_caching")))) ||
           (compilation->is_confused && is("reads_half_of_the_token")) ||
           (has_opaque_input(shadow) && is("wrong_from_opaque_memory")) ||
           (compilation->runs == 256 && is("wrong_in_run_257"));
}

/* Every run of a compilation gives what its first gave. */
static void repeat_first_output(const Shadow *shadow, Port port) {
    __auto_type compilation = shadow->parent->compilation;
    if (!compilation->first_output) {
        compilation->first_output = malloc(port.length);
        if (!compilation->first_output) abort();
        compilation->first_length = port.length;
        memcpy(compilation->first_output, port.bytes, port.length);
    }
    if (compilation->first_length == port.length)
        memcpy(port.bytes, compilation->first_output, port.length);
}

void spoil_results(Shadow *execution, Manner manner) {
    __auto_type model = execution->parent->parent->model;
    for (uint32_t i = 0; i < model->output_count; i++) {
        Output output = {execution->execution->outputs[i], model->operands[model->outputs[i]].type,
                         model->operation};
        if (!output.port.bytes) continue;
        spoil_values(output, model->is_relaxed);
        spoil_extent(output);
        if (i > 0) continue;
        size_t size = element_size(output.type);
        if (size <= output.port.length && is_wrong_way(execution, manner))
            output.port.bytes[size - 1] ^= 0x40;
        if (model->operation == ANEURALNETWORKS_CONV_2D &&
            (is("repeats_the_first_result") ||
             (manner == BURST && is("burst_repeats_the_first_result")) ||
             (execution->execution->is_reusable && is("reuse_repeats_the_first_result"))))
            repeat_first_output(execution, output.port);
    }
    Port input = execution->execution->inputs[0];
    if (input.bytes && is("overwrites_its_input")) zero_from(input, 0);
    execution->execution->runs++;
    execution->parent->compilation->runs++;
}
