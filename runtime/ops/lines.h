/* Sees a tensor as the lines that run along one of its axes. */
#pragma once

#include "runtime/model/call.h"

typedef struct nn_lines {
    uint32_t axis;
    size_t count, length;
    size_t stride; /* Between neighbours on a line; 1 along the last axis. */
} nn_lines;

/* The lines of the input named "input" along "axis", which is the last if left out. */
static inline int nn_read_lines(const nn_call *call, nn_lines *lines) {
    const nn_shape *shape = &nn_input(call, "input")->shape;
    NN_TRY(nn_resolve_axis(call, nn_input(call, "axis"), nn_int_or(call, "axis", -1), shape->rank,
                           &lines->axis));
    lines->length = shape->dims[lines->axis];
    lines->stride = nn_shape_span(shape, lines->axis + 1, shape->rank);
    lines->count = nn_shape_span(shape, 0, lines->axis) * lines->stride;
    return 0;
}

static inline size_t nn_line_element(const nn_lines *lines, size_t line, size_t position) {
    return (line / lines->stride * lines->length + position) * lines->stride + line % lines->stride;
}

/* Whether an ARGMAX or ARGMIN gives INT32 or INT64, and the first of equals. */
static inline bool nn_is_plain_search(const nn_call *call) {
    return (call->outputs->type == NN_I32 || call->outputs->type == NN_I64) &&
           !nn_flag(call, "last");
}
