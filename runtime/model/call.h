/* Reads a call's operands by the names that its signature gives them. */
#pragma once

#include "runtime/model/operation.h"

/* The operand's position, or -1 if this call's form or length leaves it out. For a repeated rule,
 * the first position. */
int nn_input_index(const nn_call *call, const char *name);
const nn_operand_rule *nn_input_rule(const nn_call *call, uint32_t index);
const nn_operand_rule *nn_output_rule(const nn_call *call, uint32_t index);
/* Whether the shape rule reads this input's values. */
bool nn_input_steers(const nn_call *call, uint32_t index);

/* NULL if left out or omitted. */
const nn_tensor *nn_input(const nn_call *call, const char *name);
/* NULL if left out. */
nn_tensor *nn_output(const nn_call *call, const char *name);
/* The operands of a repeated rule. */
const nn_tensor *nn_repeated_inputs(const nn_call *call, const char *name, uint32_t *count);

/* A scalar's value, or `otherwise` if it is left out or omitted. */
int32_t nn_int_or(const nn_call *call, const char *name, int32_t otherwise);
float nn_float_or(const nn_call *call, const char *name, float otherwise); /* FP32 or FP16. */

static inline int32_t nn_int(const nn_call *call, const char *name) {
    return nn_int_or(call, name, 0);
}
static inline float nn_float(const nn_call *call, const char *name) {
    return nn_float_or(call, name, 0);
}
/* A BOOL or an INT32 used as one; false if left out. */
static inline bool nn_flag(const nn_call *call, const char *name) {
    return nn_int(call, name) != 0;
}

/* Fails with BAD_DATA and "CONV_2D: input 1 (filter) <your words>". `operand` is one of the call's
 * inputs or outputs; with NULL the words follow the operation's name. */
int nn_refuse(const nn_call *call, const nn_tensor *operand, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Returns that refusal from the calling function unless `condition` holds. */
#define NN_REQUIRE(call, condition, operand, ...)                                                  \
    do {                                                                                           \
        if (!(condition)) return nn_refuse(call, operand, __VA_ARGS__);                            \
    } while (0)

/* Requires a resolved shape: NN_TRY(nn_expect_shape(call, bias, (nn_shape){1, {channels}})).
 * A NULL operand passes, so optional ones need no test. */
int nn_expect_shape(const nn_call *call, const nn_tensor *operand, nn_shape expected);

/* Turns `axis`, read from `operand` and perhaps negative, into 0 .. rank - 1. */
int nn_resolve_axis(const nn_call *call, const nn_tensor *operand, int32_t axis, uint32_t rank,
                    uint32_t *resolved);

/* Zeroed room for `count` elements, valid until `compute` returns. On failure it gives NULL and
 * fills call->error, whose code the caller returns. */
void *nn_scratch(const nn_call *call, size_t count, size_t element_size);

/* For shapes_depend_on_data: sets the output's shape and data. */
int nn_allocate_output(const nn_call *call, nn_tensor *output, nn_shape shape);

/* Code whose work can exceed the size of its tensors calls this at least every few milliseconds. */
static inline int nn_poll(const nn_call *call) {
    return nn_control_check(call->control, call->error);
}
