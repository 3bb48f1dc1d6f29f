/* The step of GATHER_ELEMENTS. It takes the indexes that name an element; if it meets another, the
 * reference code does the whole again, and says what is wrong with it. */
#include <stdatomic.h>

#include "runtime/builder/evaluate.h"
#include "runtime/compiler/steps/tiling.h"
#include "runtime/ops/indexes.h"

enum { INPUT, INDICES = 2 };

typedef struct gathering {
    nn_call call;
    nn_tiling tiling; /* A row is the last axis of the indices. */
    nn_walk others;
    size_t stride, column_stride, element_size;
    int64_t size, lowest_index;
    bool has_long_indexes;
} gathering;

static inline __attribute__((always_inline)) bool
gather_row(const gathering *self, const nn_step_run *run, size_t first, size_t count, size_t size) {
    const char *from =
        (const char *)run->inputs[INPUT] + nn_walk_offset(&self->others, 0, first) * size;
    for (size_t i = first; i < first + count; i++, from += self->column_stride * size) {
        int64_t index = self->has_long_indexes
                            ? ((const volatile int64_t *)run->inputs[INDICES])[i]
                            : ((const volatile int32_t *)run->inputs[INDICES])[i];
        if (index < self->lowest_index || index >= self->size) return false;
        size_t position = (size_t)(index < 0 ? index + self->size : index);
        __builtin_memcpy((char *)run->outputs[0] + i * size, from + position * self->stride * size,
                         size);
    }
    return true;
}

static atomic_bool *has_met_other(const nn_step_run *run) {
    const nn_call *call = &((const gathering *)run->parameters)->call;
    return (atomic_bool *)((nn_tensor *)run->scratch + call->input_count + call->output_count);
}

static void gather_tile(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const gathering *self = run->parameters;
    nn_tile tile = nn_tile_of(&self->tiling, index);
    for (size_t row = tile.first_row; row < tile.end_row; row++) {
        size_t first = row * self->tiling.columns + tile.first_column;
        if (!(self->element_size == 4
                  ? gather_row(self, run, first, tile.columns, 4)
                  : gather_row(self, run, first, tile.columns, self->element_size)))
            atomic_store(has_met_other(run), true);
    }
}

static int run_gathering(const nn_step_run *run) {
    const gathering *self = run->parameters;
    atomic_store(has_met_other(run), false);
    run->run_tasks(run, self->tiling.task_count, gather_tile);
    if (!atomic_load(has_met_other(run))) return 0;
    nn_call call = nn_bind_call(&self->call, run);
    return nn_compute_reference(&call);
}

static bool lower_gathering(nn_graph *graph, nn_node *node) {
    const double element_ns = 1;
    const nn_tensor *indices = &node->inputs[INDICES]->tensor;
    if (indices->type != NN_I32 && indices->type != NN_I64) return false;
    nn_call call = nn_node_call(graph, node);
    nn_element_indexes read;
    nn_graph_require(graph, nn_read_element_indexes(&call, &read));
    uint32_t last = indices->shape.rank - 1;
    size_t columns = indices->shape.dims[last];
    int64_t size = read.shape->dims[read.axis];
    gathering *self = nn_graph_keep(graph, NULL, sizeof *self);
    node->step = (nn_step){.kernel = "gather_elements", .parameters = self, .run = run_gathering};
    *self = (gathering){
        nn_keep_call(graph, node),
        nn_plan_tiles(graph, nn_element_count(indices) / columns, columns, 1, element_ns),
        read.others,
        read.stride,
        read.axis != last,
        nn_type(call.inputs->type)->size,
        size,
        read.indexes.mode == NNAPID_INDEX_FROM_END ? -size : 0,
        indices->type == NN_I64};
    node->step.scratch_bytes += sizeof(atomic_bool);
    return true;
}

NN_LOWERING(NNAPID_GATHER_ELEMENTS, lower_gathering);
