#include "runtime/ops/walk.h"

void nn_walk_add_axis(nn_walk *walk, size_t size, size_t first_stride, size_t second_stride) {
    if (size == 1) return;
    uint32_t axis = walk->rank;
    if (axis && walk->strides[0][axis - 1] == size * first_stride &&
        walk->strides[1][axis - 1] == size * second_stride) {
        walk->dims[--axis] *= size;
    } else {
        walk->dims[walk->rank++] = size;
    }
    walk->strides[0][axis] = first_stride;
    walk->strides[1][axis] = second_stride;
}

size_t nn_walk_count(const nn_walk *walk) {
    size_t count = 1;
    for (uint32_t axis = 0; axis < walk->rank; axis++) count *= walk->dims[axis];
    return count;
}

/* The size of the axis that has `later` axes after it; shapes line up at their ends. */
static uint32_t trailing_dimension(const nn_shape *shape, uint32_t later) {
    return later < shape->rank ? shape->dims[shape->rank - 1 - later] : 1;
}

static size_t broadcast_stride(const nn_shape *shape, uint32_t later) {
    if (trailing_dimension(shape, later) == 1) return 0;
    return nn_shape_span(shape, shape->rank - later, shape->rank);
}

bool nn_broadcast_shapes(const nn_shape *a, const nn_shape *b, nn_shape *result) {
    nn_shape shape = {.rank = a->rank > b->rank ? a->rank : b->rank};
    for (uint32_t later = 0; later < shape.rank; later++) {
        uint32_t in_a = trailing_dimension(a, later), in_b = trailing_dimension(b, later);
        if (in_a != in_b && in_a != 1 && in_b != 1) return false;
        shape.dims[shape.rank - 1 - later] = in_a == 1 ? in_b : in_a;
    }
    *result = shape;
    return true;
}

nn_walk nn_broadcast_walk(const nn_shape *a, const nn_shape *b, const nn_shape *result) {
    nn_walk walk = {0};
    for (uint32_t axis = 0; axis < result->rank; axis++) {
        uint32_t later = result->rank - 1 - axis;
        nn_walk_add_axis(&walk, result->dims[axis], broadcast_stride(a, later),
                         broadcast_stride(b, later));
    }
    return walk;
}

int nn_infer_broadcast(const nn_call *call) {
    const nn_tensor *a = &call->inputs[0], *b = &call->inputs[1];
    NN_REQUIRE(call, nn_broadcast_shapes(&a->shape, &b->shape, &call->outputs[0].shape), b,
               "has shape %s, which does not broadcast with %s", nn_shape_text(&b->shape).text,
               nn_shape_text(&a->shape).text);
    return 0;
}
