#include "runtime/ops/movement.h"

#include <inttypes.h>

const nn_type_row nn_movable_types[] = {NN_MOVABLE_ROWS(false, false, true, true)};
const nn_type_row nn_movable_types_with_int32[] = {NN_MOVABLE_ROWS(false, false, false, true)};
const nn_type_row nn_movable_types_with_bool[] = {NN_MOVABLE_ROWS(false, false, false, false)};
const nn_type_row nn_extended_movable_types[] = {NN_MOVABLE_ROWS(true, true, true, true)};

const nn_operand_rule nn_moved_output[] = {{"output", NN_T, NN_ANY_RANK, NN_SAME_QUANTIZATION}};
const nn_operand_rule nn_moved_output_up_to_4[] = {
    {"output", NN_T, NN_RANK_UP_TO_4, NN_SAME_QUANTIZATION}};

int nn_read_fill_value(const nn_call *call, const nn_tensor *tensor, nn_element_bytes *element) {
    const nn_type_traits *type = nn_type(tensor->type);
    const nn_tensor *value = nn_input(call, "value");
    nn_tensor room = {.type = tensor->type, .data = element->bytes};
    *element = (nn_element_bytes){0};
    if (value && value->type == tensor->type) {
        NN_TRY(nn_expect_one_element(call, value));
        nn_copy_elements(&room, 0, value, 0, 1);
        return 0;
    }
    double stored = value ? nn_load_raw(value, 0) : type->is_quantized ? tensor->zero_point : 0;
    NN_REQUIRE(call,
               !(type->is_quantized || type->is_integer) ||
                   (stored >= (double)type->lowest && stored <= (double)type->highest),
               value, "is %.0f, which %s cannot hold", stored, type->name);
    nn_store_raw(&room, 0, stored);
    return 0;
}

int nn_set_dimension(const nn_call *call, nn_shape *shape, uint32_t axis, uint64_t size) {
    NN_REQUIRE(call, size <= INT32_MAX, call->outputs,
               "would have %" PRIu64 " elements along axis %u; the limit is %d", size, axis,
               INT32_MAX);
    shape->dims[axis] = (uint32_t)size;
    return 0;
}

int nn_append_dimensions(const nn_call *call, nn_shape *shape, const nn_shape *source,
                         uint32_t first, uint32_t end) {
    NN_REQUIRE(call, shape->rank + (end - first) <= NN_MAX_RANK, call->outputs,
               "would have more than %d dimensions", NN_MAX_RANK);
    for (uint32_t axis = first; axis < end; axis++) shape->dims[shape->rank++] = source->dims[axis];
    return 0;
}

int nn_read_shape(const nn_call *call, nn_shape *shape) {
    const nn_tensor *operand = nn_input(call, "shape");
    const int32_t *sizes = operand->data;
    *shape = (nn_shape){.rank = operand->shape.dims[0]};
    NN_REQUIRE(call, shape->rank <= NN_MAX_RANK, operand, "has %u sizes; the limit is %d",
               shape->rank, NN_MAX_RANK);
    for (uint32_t axis = 0; axis < shape->rank; axis++) {
        NN_REQUIRE(call, sizes[axis] >= 0, operand, "has the negative size %d", sizes[axis]);
        shape->dims[axis] = (uint32_t)sizes[axis];
    }
    return 0;
}
