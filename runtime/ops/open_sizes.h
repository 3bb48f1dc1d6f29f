/* For shape rules that serve as outlines too, by passing unknown sizes along. */
#pragma once

#include "runtime/model/call.h"

static inline bool nn_sizes_agree(uint32_t a, uint32_t b) {
    return a == b || a == NN_UNKNOWN_SIZE || b == NN_UNKNOWN_SIZE;
}

/* Whether every input that steers has its values. */
static inline bool nn_parameters_are_known(const nn_call *call) {
    for (uint32_t i = 0; i < call->input_count; i++)
        if (!call->inputs[i].omitted && !call->inputs[i].data && nn_input_steers(call, i))
            return false;
    return true;
}

/* As nn_expect_shape, where either may have unknown sizes. */
static inline int nn_expect_open_shape(const nn_call *call, const nn_tensor *operand,
                                       nn_shape expected) {
    bool agrees = !operand || operand->shape.rank == expected.rank;
    for (uint32_t i = 0; operand && agrees && i < expected.rank; i++)
        agrees = nn_sizes_agree(operand->shape.dims[i], expected.dims[i]);
    return agrees ? 0 : nn_expect_shape(call, operand, expected);
}

/* Requires that the operand, unless it is NULL, broadcasts to `shape`. */
static inline int nn_expect_broadcast(const nn_call *call, const nn_tensor *operand,
                                      const nn_shape *shape) {
    bool fits = !operand || operand->shape.rank <= shape->rank;
    for (uint32_t i = 1; operand && fits && i <= operand->shape.rank; i++) {
        uint32_t size = operand->shape.dims[operand->shape.rank - i];
        fits = size == 1 || nn_sizes_agree(size, shape->dims[shape->rank - i]);
    }
    NN_REQUIRE(call, fits, operand, "has shape %s, which does not broadcast to %s",
               nn_shape_text(&operand->shape).text, nn_shape_text(shape).text);
    return 0;
}

/* Reads an INT32 that is one of the codes from 0 to `last`; 0 if it is left out. */
static inline int nn_read_code(const nn_call *call, const char *name, int32_t last, int32_t *code) {
    *code = nn_int(call, name);
    NN_REQUIRE(call, *code >= 0 && *code <= last, nn_input(call, name),
               "must be from 0 to %d, not %d", last, *code);
    return 0;
}
