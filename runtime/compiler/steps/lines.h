/* What the steps that work along one axis share. */
#pragma once

#include <string.h>

#include "runtime/compiler/steps/math_step.h"
#include "runtime/ops/lines.h"

/* A row of the tiling is as many lines as a kernel can take at once. */
static inline nn_tiling nn_tile_lines(const nn_graph *graph, const nn_lines *lines,
                                      double element_ns) {
    double line_ns = (double)(lines->length + NN_BLOCK) * element_ns;
    if (lines->stride == 1) return nn_plan_tiles(graph, 1, lines->count, 1, line_ns);
    return nn_plan_tiles(graph, lines->count / lines->stride, lines->stride, NN_BLOCK, line_ns);
}

/* Kernels give INT32 indexes. This spreads them over the room that they were put at the start of.
 */
static inline void nn_widen_indexes(void *indexes, size_t count, size_t index_size) {
    for (size_t i = index_size == sizeof(int64_t) ? count : 0; i-- > 0;) {
        int32_t index;
        memcpy(&index, (int32_t *)indexes + i, sizeof index);
        memcpy((int64_t *)indexes + i, &(int64_t){index}, sizeof(int64_t));
    }
}
