/* Sparse constants. The elements are stored in the order of a walk through nested levels, one for
 * each axis and one more for each axis that is cut into blocks. A level lists either all of its
 * positions or, for each position of the level above, those that are present. */
#include <string.h>

#include "bindings/tflite/schema.h"
#include "bindings/tflite/tensors.h"

typedef struct level {
    bool is_compressed;
    size_t size, stride; /* In the dense tensor. */
    fb_vector segments, indices;
} level;

typedef struct walk {
    nb_session *session;
    level levels[2 * NN_MAX_RANK];
    uint32_t level_count;
    const unsigned char *stored;
    size_t stored_count, element_size;
    unsigned char *dense;
} walk;

static _Noreturn void inconsistent(nb_session *session) {
    nb_damaged(session, "the indexes of a sparse tensor do not fit its shape or its values");
}

static fb_vector read_indexes(fb_table metadata, int type_field, int field) {
    static const uint8_t sizes[] = {0, sizeof(int32_t), sizeof(uint16_t), sizeof(uint8_t)};
    uint32_t type = (uint32_t)fb_byte(metadata, type_field, 0);
    if (!type || type >= NN_COUNT(sizes)) inconsistent(metadata.bytes->session);
    return fb_list(fb_child(metadata, field), 0, sizes[type]);
}

static void read_levels(walk *state, fb_table sparsity, const nn_shape *shape) {
    fb_vector order = fb_ints(sparsity, TFL_SPARSITY_ORDER);
    fb_vector blocked = fb_ints(sparsity, TFL_SPARSITY_BLOCK_MAP);
    fb_vector metadata = fb_tables(sparsity, TFL_SPARSITY_LEVELS);
    if (blocked.count > shape->rank || order.count != shape->rank + blocked.count)
        inconsistent(state->session);
    state->level_count = order.count;

    level *of_axis[2 * NN_MAX_RANK] = {0};
    for (uint32_t i = 0; i < order.count; i++) {
        uint64_t axis = fb_unsigned_item(order, i);
        if (axis >= order.count || of_axis[axis]) inconsistent(state->session);
        level *here = of_axis[axis] = &state->levels[i];
        fb_table entry = fb_table_item(metadata, i);
        here->size = (uint32_t)fb_int(entry, TFL_LEVEL_DENSE_SIZE, 0);
        here->is_compressed = fb_flag(entry, TFL_LEVEL_IS_COMPRESSED);
        if (!here->is_compressed) continue;
        here->segments = read_indexes(entry, TFL_LEVEL_SEGMENTS_TYPE, TFL_LEVEL_SEGMENTS);
        here->indices = read_indexes(entry, TFL_LEVEL_INDICES_TYPE, TFL_LEVEL_INDICES);
    }
    for (uint32_t axis = 0; axis < shape->rank; axis++) {
        of_axis[axis]->size = shape->dims[axis];
        of_axis[axis]->stride = nn_shape_span(shape, axis + 1, shape->rank);
    }
    for (uint32_t i = 0; i < blocked.count; i++) {
        uint64_t axis = fb_unsigned_item(blocked, i);
        level *inner = of_axis[shape->rank + i];
        if (axis >= shape->rank || !inner->size || of_axis[axis]->size % inner->size)
            inconsistent(state->session);
        inner->stride = of_axis[axis]->stride;
        of_axis[axis]->stride *= inner->size;
        of_axis[axis]->size /= inner->size;
    }
}

/* `position` counts the entries of the level above; `offset` is where that entry begins. */
static void visit(const walk *state, uint32_t depth, size_t position, size_t offset) {
    if (depth == state->level_count) {
        if (position >= state->stored_count) inconsistent(state->session);
        memcpy(state->dense + offset * state->element_size,
               state->stored + position * state->element_size, state->element_size);
        return;
    }
    const level *here = &state->levels[depth];
    if (!here->is_compressed) {
        for (size_t i = 0; i < here->size; i++)
            visit(state, depth + 1, position * here->size + i, offset + i * here->stride);
        return;
    }
    size_t first = fb_unsigned_item(here->segments, position);
    size_t end = fb_unsigned_item(here->segments, position + 1);
    if (end < first || end - first > here->size) inconsistent(state->session);
    for (size_t entry = first; entry < end; entry++) {
        size_t index = fb_unsigned_item(here->indices, entry);
        if (index >= here->size) inconsistent(state->session);
        visit(state, depth + 1, entry, offset + index * here->stride);
    }
}

void tfl_densify(fb_table sparsity, const void *stored, size_t count, const nn_tensor *dense) {
    if (!nn_element_count(dense)) return;
    walk state = {.session = sparsity.bytes->session,
                  .stored = stored,
                  .stored_count = count,
                  .element_size = nn_type(dense->type)->size,
                  .dense = dense->data};
    read_levels(&state, sparsity, &dense->shape);
    visit(&state, 0, 0, 0);
}
