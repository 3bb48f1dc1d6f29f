/* The steps that write into part of a tensor. Given its own memory as their output, they touch only
 * that part, and tell the journal first. */
#include <string.h>

#include "runtime/compiler/journal.h"
#include "runtime/compiler/lowering.h"
#include "runtime/model/sparing.h"
#include "runtime/ops/integers.h"
#include "runtime/ops/update_cache.h"

enum { WHOLE, PART, STARTS };

typedef struct update {
    nn_shape whole, part;
    size_t old_positions; /* Of a cache, which may grow. */
    int32_t starts_type;
    size_t element_size;
    uint32_t run_axis; /* The part spans every later axis whole. */
} update;

static size_t stride_of(const update *self, uint32_t axis) {
    return self->element_size * nn_shape_span(&self->whole, axis + 1, self->whole.rank);
}

static int write_stripes(const nn_step_run *run, nn_stripes stripes, const unsigned char **source) {
    NN_TRY(nn_journal_save(run->journal, stripes, run->error));
    for (size_t i = 0; i < stripes.count; i++, *source += stripes.length)
        memcpy(stripes.first + i * stripes.stride, *source, stripes.length);
    return 0;
}

static int write_box(const nn_step_run *run, uint32_t axis, unsigned char *corner,
                     const unsigned char **source) {
    const update *self = run->parameters;
    if (!self->whole.rank)
        return write_stripes(run, (nn_stripes){corner, self->element_size, 0, 1}, source);
    size_t length = self->part.dims[self->run_axis] * stride_of(self, self->run_axis);
    size_t stride = stride_of(self, axis),
           count = axis < self->run_axis ? self->part.dims[axis] : 1;
    if (axis + 1 >= self->run_axis)
        return write_stripes(run, (nn_stripes){corner, length, stride, count}, source);
    for (size_t i = 0; i < count; i++)
        NN_TRY(write_box(run, axis + 1, corner + i * stride, source));
    return 0;
}

static int update_slice(const nn_step_run *run) {
    const update *self = run->parameters;
    const nn_tensor starts = {self->starts_type, .data = run->inputs[STARTS]};
    const unsigned char *source = run->inputs[PART];
    unsigned char *corner = run->outputs[0];
    if (corner != run->inputs[WHOLE])
        memmove(corner, run->inputs[WHOLE],
                self->element_size * nn_shape_span(&self->whole, 0, self->whole.rank));
    for (uint32_t axis = 0; axis < self->whole.rank; axis++) {
        size_t last = self->whole.dims[axis] - self->part.dims[axis];
        nn_integer start = nn_load_integer(&starts, axis);
        corner += (start < 0 ? 0 : start > last ? last : (size_t)start) * stride_of(self, axis);
    }
    return nn_shape_span(&self->part, 0, self->part.rank) ? write_box(run, 0, corner, &source) : 0;
}

static void move_cache(const update *self, unsigned char *to, const unsigned char *from) {
    size_t kept = self->old_positions * stride_of(self, 2), room = stride_of(self, 1);
    for (size_t head = 0; head < nn_shape_span(&self->whole, 0, 2); head++) {
        if (kept) nn_copy_sparingly(to + head * room, from + head * kept, kept);
        nn_clear_sparingly(to + head * room + kept, room - kept);
    }
}

static int update_cache(const nn_step_run *run) {
    const update *self = run->parameters;
    const unsigned char *source = run->inputs[PART];
    unsigned char *cache = run->outputs[0];
    if (cache != run->inputs[WHOLE]) move_cache(self, cache, run->inputs[WHOLE]);
    size_t count = self->part.dims[2], row = stride_of(self, 2);
    for (size_t batch = 0; batch < self->whole.dims[0] && count; batch++) {
        int32_t start = ((const volatile int32_t *)run->inputs[STARTS])[batch];
        NN_TRY(nn_check_cache_room(start, count, self->whole.dims[2], run->error));
        NN_TRY(write_stripes(run,
                             (nn_stripes){cache + batch * stride_of(self, 0) + (size_t)start * row,
                                          count * row, stride_of(self, 1), self->whole.dims[1]},
                             &source));
    }
    return 0;
}

static bool lower_update(nn_graph *graph, nn_node *node) {
    const nn_tensor *whole = &node->outputs[0]->tensor;
    update self = {whole->shape, node->inputs[PART]->tensor.shape,
                   node->inputs[WHOLE]->tensor.shape.dims[2], node->inputs[STARTS]->tensor.type,
                   nn_type(whole->type)->size};
    for (uint32_t axis = 0; axis < self.whole.rank; axis++)
        if (self.part.dims[axis] != self.whole.dims[axis]) self.run_axis = axis;
    node->step =
        (nn_step){.kernel = "update",
                  .parameters = nn_graph_keep(graph, &self, sizeof self),
                  .run = nn_node_is(node, NNAPID_UPDATE_CACHE) ? update_cache : update_slice,
                  .overwritable_inputs = 1 << WHOLE,
                  .journals = true};
    return true;
}

NN_LOWERING(NNAPID_UPDATE_SLICE, lower_update);
NN_LOWERING(NNAPID_UPDATE_CACHE, lower_update);
