/* Sees through chains of RESHAPE, TRANSPOSE and BROADCAST_TO, which only say where elements lie. */
#pragma once

#include "runtime/compiler/rewrite.h"

enum { NN_MOST_RUNS = 2 * NN_MAX_RANK };

typedef struct nn_run_of_elements {
    size_t count, stride; /* A stride of 0 repeats. */
} nn_run_of_elements;

/* A tensor's elements in row-major order, as nested runs through `source`, times `factor`. */
typedef struct nn_arrangement {
    nn_value *source;
    double factor;
    uint32_t count;
    nn_run_of_elements runs[NN_MOST_RUNS];
} nn_arrangement;

/* Goes back over at most `steps` operations; over multiplications by a number too, if `scales`. */
nn_arrangement nn_arrangement_of(nn_graph *graph, nn_value *value, int steps, bool scales);

/* These take the elements to have that shape. They fail if a run would straddle two of its axes. */
bool nn_transpose_arrangement(nn_arrangement *arrangement, const nn_shape *shape, nn_order order);
bool nn_broadcast_arrangement(nn_arrangement *arrangement, const nn_shape *shape,
                              const nn_shape *wider);
/* Gives one run for each axis. That of `shared_axis` may end in repeats, which are left out. */
bool nn_arrange_axes(const nn_arrangement *arrangement, const nn_shape *shape, uint32_t shared_axis,
                     nn_run_of_elements *axes);

/* The source with those axes, by at most one TRANSPOSE. */
nn_value *nn_arranged(nn_cursor at, nn_value *source, uint32_t rank,
                      const nn_run_of_elements *axes);

/* If the node, which may be NULL, only multiplies or divides a tensor by a constant number: that
 * tensor, with `factor` multiplied likewise. Otherwise NULL. */
nn_value *nn_scaled_operand(const nn_node *node, double *factor);

/* The size of the last axis. */
static inline uint32_t nn_width_of(const nn_value *value) {
    const nn_shape *shape = &value->tensor.shape;
    return shape->rank ? shape->dims[shape->rank - 1] : 1;
}
