/* Exact reads and wrapping writes of integer elements, which never pass through a double. */
#pragma once

#include "runtime/model/call.h"

/* Holds any element, and the sum or difference of as many as a tensor can have. */
__extension__ typedef __int128 nn_integer;

/* Whether its elements are plain integers or truth values. */
static inline bool nn_is_whole(const nn_tensor *tensor) {
    const nn_type_traits *type = nn_type(tensor->type);
    return !type->is_float && !type->is_quantized;
}

/* The stored number of any tensor but one of floats, read just once. */
nn_integer nn_load_integer(const nn_tensor *tensor, size_t index);
/* Stores nn_wrap of the value. */
void nn_store_integer(const nn_tensor *tensor, size_t index, nn_integer value);

/* The value's low bits, as an element of the tensor. A truth value tells whether it is not 0. */
nn_integer nn_wrap(const nn_tensor *tensor, nn_integer value);
nn_integer nn_lowest_integer(const nn_tensor *tensor);
nn_integer nn_highest_integer(const nn_tensor *tensor);

/* Right in its low 64 bits, which are all that wrapping keeps. */
static inline nn_integer nn_wrapping_product(nn_integer a, nn_integer b) {
    return (uint64_t)a * (uint64_t)b;
}

/* For messages, as nn_shape_text is. */
typedef struct nn_integer_string {
    char text[24];
} nn_integer_string;
nn_integer_string nn_integer_text(nn_integer element);

/* Refuses an output of indexes or sizes whose type cannot hold `largest`. */
int nn_require_room_for(const nn_call *call, const nn_tensor *output, int64_t largest);
