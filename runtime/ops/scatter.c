#include <string.h>

#include "runtime/ops/movement.h"
#include "runtime/ops/pace.h"

static int infer(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input"), *indices = nn_input(call, "indices");
    int32_t combination = nn_int(call, "combination");
    NN_REQUIRE(call, combination >= NNAPID_SCATTER_REPLACE && combination <= NNAPID_SCATTER_MINIMUM,
               nn_input(call, "combination"), "is %d, which is no nnapid_scatter_code",
               combination);
    uint32_t last = indices->shape.rank - 1, depth = indices->shape.dims[last];
    NN_REQUIRE(call, depth >= 1 && depth <= input->shape.rank, indices,
               "has %u coordinates per index, but the input has %u dimensions", depth,
               input->shape.rank);
    nn_shape slices = {0};
    NN_TRY(nn_append_dimensions(call, &slices, &indices->shape, 0, last));
    NN_TRY(nn_append_dimensions(call, &slices, &input->shape, depth, input->shape.rank));
    NN_TRY(nn_expect_shape(call, nn_input(call, "updates"),
                           slices.rank ? slices : (nn_shape){1, {1}}));
    return nn_infer_like_input(call);
}

static double combine(int32_t combination, double present, double update) {
    switch (combination) {
    case NNAPID_SCATTER_ADD: return present + update;
    case NNAPID_SCATTER_MULTIPLY: return present * update;
    case NNAPID_SCATTER_MAXIMUM: return nn_larger(present, update);
    case NNAPID_SCATTER_MINIMUM: return nn_smaller(present, update);
    default: return update;
    }
}

static int compute(const nn_call *call) {
    const nn_tensor *indices = nn_input(call, "indices"), *updates = nn_input(call, "updates");
    const nn_tensor *output = nn_output(call, "output");
    const nn_shape *shape = &output->shape;
    int32_t combination = nn_int(call, "combination");
    uint32_t depth = indices->shape.dims[indices->shape.rank - 1];
    size_t length = nn_shape_span(shape, depth, shape->rank), unpolled = 0;
    memmove(output->data, nn_input(call, "input")->data, nn_tensor_bytes(output));
    for (size_t i = 0, count = nn_element_count(indices) / depth; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, length));
        size_t slice = 0;
        bool is_dropped = false;
        for (uint32_t axis = 0; axis < depth; axis++) {
            int64_t index = (int64_t)nn_load_raw(indices, i * depth + axis);
            NN_REQUIRE(call, index < shape->dims[axis], indices,
                       "holds %d, which is out of range for axis %u, of size %u", (int)index, axis,
                       shape->dims[axis]);
            is_dropped |= index < 0;
            slice = slice * shape->dims[axis] + (size_t)index;
        }
        for (size_t j = 0; j < length && !is_dropped; j++)
            nn_store(output, slice * length + j,
                     combine(combination, nn_load(output, slice * length + j),
                             nn_load(updates, i * length + j)));
    }
    return 0;
}

static const nn_type_row types[] = {{{NN_F32}}, {{NN_I32}}, {{NN_BOOL8}}};
static const nn_operand_rule inputs[] = {
    {"input", NN_T, NN_RANK_FROM_1},
    {"indices", NN_I32, NN_RANK_FROM_1},
    {"updates", NN_T, NN_RANK_FROM_1},
    NN_PARAMETER("combination", NN_SCALAR_I32),
};
static const nn_operand_rule outputs[] = {{"output", NN_T, NN_RANK_FROM_1}};

NN_EXTENSION_OPERATION(
    SCATTER_ND,
    .summary =
        "Combines updates, in order, with the slices at their coordinates; it drops one with a negative coordinate.",
    .forms = NN_ONE_FORM(inputs, outputs, types), .infer = infer, .compute = compute);
