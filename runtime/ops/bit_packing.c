/* PACK_BITS and UNPACK_BITS. The first integer in a byte has its lowest bits. */
#include "runtime/ops/movement.h"
#include "runtime/ops/pace.h"

static int read_width(const nn_call *call, unsigned *bits) {
    int32_t stated = nn_int(call, "bits");
    NN_REQUIRE(call, stated == 2 || stated == 4, nn_input(call, "bits"), "must be 2 or 4, not %d",
               stated);
    *bits = (unsigned)stated;
    return 0;
}

static nn_shape packed_shape(const nn_tensor *integers, unsigned bits) {
    return (nn_shape){1, {(uint32_t)((nn_element_count(integers) * bits + 7) / 8)}};
}

static int infer_pack(const nn_call *call) {
    unsigned bits = 0;
    NN_TRY(read_width(call, &bits));
    call->outputs->shape = packed_shape(call->inputs, bits);
    return 0;
}

static int pack(const nn_call *call) {
    unsigned bits = (unsigned)nn_int(call, "bits"), mask = (1U << bits) - 1;
    const uint8_t *from = call->inputs->data;
    uint8_t *to = call->outputs->data;
    for (size_t i = 0, count = nn_element_count(call->inputs), unpolled = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        size_t byte = i * bits / 8, shift = i * bits % 8;
        to[byte] = (uint8_t)((shift ? to[byte] : 0) | (from[i] & mask) << shift);
    }
    return 0;
}

static int infer_unpack(const nn_call *call) {
    unsigned bits = 0;
    NN_TRY(read_width(call, &bits));
    NN_TRY(nn_read_shape(call, &call->outputs->shape));
    NN_TRY(nn_tensor_check_size(call->outputs, call->error));
    return nn_expect_shape(call, call->inputs, packed_shape(call->outputs, bits));
}

static int outline_unpack(const nn_call *call) {
    const nn_tensor *shape = nn_input(call, "shape");
    if (shape->data) return nn_read_shape(call, &call->outputs->shape);
    if (shape->shape.dims[0] <= NN_MAX_RANK)
        call->outputs->shape = nn_open_shape(shape->shape.dims[0]);
    return 0;
}

static int unpack(const nn_call *call) {
    unsigned bits = (unsigned)nn_int(call, "bits"), mask = (1U << bits) - 1;
    unsigned sign = call->outputs->type == NN_I8 ? 1U << (bits - 1) : 0;
    const uint8_t *from = call->inputs->data;
    uint8_t *to = call->outputs->data;
    for (size_t i = 0, count = nn_element_count(call->outputs), unpolled = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        to[i] = (uint8_t)(((from[i * bits / 8] >> i * bits % 8 & mask) ^ sign) - sign);
    }
    return 0;
}

static const nn_type_row types[] = {{{NN_U8}}, {{NN_I8}}};

static const nn_operand_rule pack_inputs[] = {{"input", NN_T, NN_ANY_RANK},
                                              NN_PARAMETER("bits", NN_SCALAR_I32)};
static const nn_operand_rule pack_outputs[] = {{"output", NN_U8, NN_RANK(1)}};
NN_EXTENSION_OPERATION(PACK_BITS, .summary = "Packs integers of 2 or 4 bits into a list of bytes.",
                       .forms = NN_ONE_FORM(pack_inputs, pack_outputs, types), .infer = infer_pack,
                       .compute = pack);

static const nn_operand_rule unpack_inputs[] = {{"input", NN_U8, NN_RANK(1)},
                                                NN_PARAMETER("bits", NN_SCALAR_I32),
                                                {"shape", NN_I32, NN_RANK(1), NN_STEERS}};
static const nn_operand_rule unpack_outputs[] = {{"output", NN_T, NN_ANY_RANK}};
NN_EXTENSION_OPERATION(UNPACK_BITS, .summary = "Gives each packed integer of 2 or 4 bits a byte.",
                       .forms = NN_ONE_FORM(unpack_inputs, unpack_outputs, types),
                       .infer = infer_unpack, .outline = outline_unpack, .compute = unpack);
