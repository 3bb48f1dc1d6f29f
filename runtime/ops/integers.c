#include "runtime/ops/integers.h"

#include <inttypes.h>
#include <stdio.h>

nn_integer nn_load_integer(const nn_tensor *tensor, size_t index) {
    const volatile void *data = tensor->data;
    switch (nn_type(tensor->type)->element) {
    case NN_ELEMENT_BOOL: return ((const volatile uint8_t *)data)[index] != 0;
    case NN_ELEMENT_U8: return ((const volatile uint8_t *)data)[index];
    case NN_ELEMENT_I8: return ((const volatile int8_t *)data)[index];
    case NN_ELEMENT_U16: return ((const volatile uint16_t *)data)[index];
    case NN_ELEMENT_I16: return ((const volatile int16_t *)data)[index];
    case NN_ELEMENT_U32: return ((const volatile uint32_t *)data)[index];
    case NN_ELEMENT_I32: return ((const volatile int32_t *)data)[index];
    case NN_ELEMENT_U64: return ((const volatile uint64_t *)data)[index];
    case NN_ELEMENT_I64: return ((const volatile int64_t *)data)[index];
    case NN_ELEMENT_F64:
    case NN_ELEMENT_F32:
    case NN_ELEMENT_F16:
    case NN_ELEMENT_BF16:
    case NN_ELEMENT_NONE: break;
    }
    return 0;
}

void nn_store_integer(const nn_tensor *tensor, size_t index, nn_integer value) {
    const nn_type_traits *type = nn_type(tensor->type);
    if (type->element == NN_ELEMENT_BOOL) value = value != 0;
    switch (type->size) {
    case 1: ((uint8_t *)tensor->data)[index] = (uint8_t)value; break;
    case 2: ((uint16_t *)tensor->data)[index] = (uint16_t)value; break;
    case 4: ((uint32_t *)tensor->data)[index] = (uint32_t)value; break;
    default: ((uint64_t *)tensor->data)[index] = (uint64_t)value;
    }
}

nn_integer nn_lowest_integer(const nn_tensor *tensor) {
    return nn_type(tensor->type)->lowest;
}

nn_integer nn_highest_integer(const nn_tensor *tensor) {
    return tensor->type == NN_U64 ? (nn_integer)UINT64_MAX : nn_type(tensor->type)->highest;
}

nn_integer nn_wrap(const nn_tensor *tensor, nn_integer value) {
    if (nn_type(tensor->type)->element == NN_ELEMENT_BOOL) return value != 0;
    nn_integer lowest = nn_lowest_integer(tensor);
    return ((value - lowest) & (nn_highest_integer(tensor) - lowest)) + lowest;
}

nn_integer_string nn_integer_text(nn_integer element) {
    nn_integer_string string;
    snprintf(string.text, sizeof string.text, "%s%" PRIu64, element < 0 ? "-" : "",
             (uint64_t)(element < 0 ? -element : element));
    return string;
}

int nn_require_room_for(const nn_call *call, const nn_tensor *output, int64_t largest) {
    NN_REQUIRE(call, largest <= nn_highest_integer(output), output,
               "is %s, which cannot hold %" PRId64, nn_type(output->type)->name, largest);
    return 0;
}
