#include "runtime/ops/number_types.h"
#include "runtime/ops/pace.h"
#include "runtime/ops/walk.h"

static int compute(const nn_call *call) {
    const nn_tensor *y = nn_input(call, "y"), *x = nn_input(call, "x");
    nn_walk walk = nn_broadcast_walk(&y->shape, &x->shape, &call->outputs->shape);
    size_t count = nn_element_count(call->outputs), unpolled = 0;
    for (size_t i = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        nn_store(call->outputs, i,
                 atan2(nn_load(y, nn_walk_offset(&walk, 0, i)),
                       nn_load(x, nn_walk_offset(&walk, 1, i))));
    }
    return 0;
}

static const nn_type_row types[] = {NN_FLOAT_ROWS, NN_EXTENDED_ROW(NN_F64)};
static const nn_operand_rule inputs[] = {{"y", NN_T, NN_ANY_RANK}, {"x", NN_T, NN_ANY_RANK}};
static const nn_operand_rule outputs[] = {{"output", NN_T, NN_ANY_RANK}};

NN_EXTENSION_OPERATION(ATAN2, .summary = "Gives the angle of each point (x, y), from -pi to pi.",
                       .forms = NN_ONE_FORM(inputs, outputs, types), .infer = nn_infer_broadcast,
                       .compute = compute, .is_elementwise = true);
