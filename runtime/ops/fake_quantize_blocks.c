/* Asks for a product in 8-bit arithmetic: before one with compressed weights, this operation
 * becomes the conversion of its rows. Vector kernels take the same steps in FP32. */
#include "runtime/ops/number_types.h"
#include "runtime/ops/pace.h"

static int infer(const nn_call *call) {
    NN_REQUIRE(call, nn_int(call, "block_size") >= 0, nn_input(call, "block_size"),
               "is %d, but may not be negative", nn_int(call, "block_size"));
    return nn_infer_like_input(call);
}

/* A block that is not finite becomes NaN, and one too small to divide by becomes zero. */
static void round_block(const float *from, float *to, size_t count, bool is_symmetric) {
    float lowest = 0, highest = 0;
    for (size_t i = 0; i < count; i++) {
        lowest = (float)nn_smaller(lowest, from[i]);
        highest = (float)nn_larger(highest, from[i]);
    }
    float range = is_symmetric ? (float)nn_larger(highest, -lowest) : highest - lowest;
    float steps = is_symmetric ? 127 : 255, factor = isfinite(steps / range) ? steps / range : 0;
    float scale = isfinite(range) ? range / steps : NAN;
    float least = is_symmetric ? -127 : rintf(lowest * factor);
    float most = is_symmetric ? 127 : least + 255;
    for (size_t i = 0; i < count; i++)
        to[i] = fminf(fmaxf(rintf(from[i] * factor), least), most) * scale;
}

static int compute(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input");
    size_t length = input->shape.dims[input->shape.rank - 1], count = nn_element_count(input);
    size_t block = nn_int(call, "block_size") ? (size_t)nn_int(call, "block_size") : length;
    bool is_symmetric = nn_flag(call, "symmetric");
    for (size_t at = 0, some, unpolled = 0; at < count; at += some) {
        some = length - at % length < block ? length - at % length : block;
        NN_TRY(nn_pace(call, &unpolled, some));
        round_block((const float *)input->data + at, (float *)call->outputs->data + at, some,
                    is_symmetric);
    }
    return 0;
}

static const nn_type_row types[] = {{{NN_F32}}};
static const nn_operand_rule inputs[] = {{"input", NN_T, NN_RANKS(1, NN_MAX_RANK)},
                                         NN_PARAMETER("block_size", NN_SCALAR_I32),
                                         NN_PARAMETER("symmetric", NN_SCALAR_BOOL)};
static const nn_operand_rule outputs[] = {{"output", NN_T, NN_RANKS(1, NN_MAX_RANK)}};

NN_EXTENSION_OPERATION(FAKE_QUANTIZE_BLOCKS,
                       .summary = "Rounds each block of the last axis, or with a block size of 0 "
                                  "all of it, to the 8-bit steps that span its values.",
                       .forms = NN_ONE_FORM(inputs, outputs, types), .infer = infer,
                       .outline = nn_infer_like_input, .compute = compute);
