/* The bridge from a computed tensor to the scalar parameters that operations take. */
#include <string.h>

#include "runtime/ops/number_types.h"

static int infer(const nn_call *call) {
    NN_TRY(nn_expect_one_element(call, call->inputs));
    call->outputs->shape = (nn_shape){0};
    return 0;
}

static int compute(const nn_call *call) {
    memcpy(call->outputs->data, call->inputs->data, nn_tensor_bytes(call->outputs));
    return 0;
}

static const nn_type_row types[] = {
    NN_FLOAT_ROWS, {{NN_I32, NN_SCALAR_I32}}, {{NN_BOOL8, NN_SCALAR_BOOL}}};
static const nn_operand_rule inputs[] = {{"input", NN_T, NN_ANY_RANK}};
static const nn_operand_rule outputs[] = {NN_PARAMETER("output", NN_U)};

NN_EXTENSION_OPERATION(
    TO_SCALAR, .summary = "Gives a tensor's one element as a scalar, for use as a parameter.",
    .forms = NN_ONE_FORM(inputs, outputs, types), .infer = infer, .compute = compute,
    .is_exact = true);
