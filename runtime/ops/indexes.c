#include "runtime/ops/indexes.h"

int nn_read_indexes(const nn_call *call, nn_indexes *indexes) {
    int32_t mode = nn_int(call, "index_mode");
    *indexes = (nn_indexes){.call = call, .indices = nn_input(call, "indices"), .mode = mode};
    NN_REQUIRE(call, mode >= NNAPID_INDEX_CHECKED && mode <= NNAPID_INDEX_SKIPPED,
               nn_input(call, "index_mode"), "is %d, which is no nnapid_index_mode", mode);
    return 0;
}

/* Where an index outside 0 .. size - 1 leads, which may still be outside. */
static nn_integer bring_within(nn_integer index, int64_t size, int32_t mode) {
    if (mode == NNAPID_INDEX_CLAMPED) index = index < -size ? -size : index < 0 ? index : size - 1;
    bool counts_back = mode == NNAPID_INDEX_FROM_END || mode == NNAPID_INDEX_CLAMPED;
    return counts_back && index < 0 ? index + size : index;
}

int nn_locate(const nn_indexes *indexes, size_t first, const nn_shape *shape, uint32_t axis,
              uint32_t depth, uint32_t *position) {
    *position = 0;
    for (uint32_t i = 0; i < depth; i++) {
        uint32_t size = shape->dims[axis + i];
        nn_integer stated = nn_load_integer(indexes->indices, first + i), index = stated;
        if (index < 0 || index >= size) index = bring_within(index, size, indexes->mode);
        if (index < 0 || index >= size) {
            NN_REQUIRE(indexes->call, indexes->mode == NNAPID_INDEX_SKIPPED, indexes->indices,
                       "holds %s, which is out of range for axis %u, of size %u",
                       nn_integer_text(stated).text, axis + i, size);
            *position = NN_SKIPPED;
            return 0;
        }
        *position = *position * size + (uint32_t)index;
    }
    return 0;
}

int nn_read_element_indexes(const nn_call *call, nn_element_indexes *elements) {
    const nn_shape *shape = &nn_input(call, "input")->shape;
    *elements = (nn_element_indexes){.shape = shape};
    NN_TRY(nn_read_indexes(call, &elements->indexes));
    NN_TRY(nn_resolve_axis(call, nn_input(call, "axis"), nn_int(call, "axis"), shape->rank,
                           &elements->axis));
    const nn_tensor *indices = elements->indexes.indices;
    bool fits = indices->shape.rank == shape->rank;
    for (uint32_t axis = 0; fits && axis < shape->rank; axis++) {
        size_t stride = nn_shape_span(shape, axis + 1, shape->rank);
        bool is_indexed = axis == elements->axis;
        if (is_indexed) elements->stride = stride;
        fits = is_indexed || indices->shape.dims[axis] <= shape->dims[axis];
        nn_walk_add_axis(&elements->others, indices->shape.dims[axis], is_indexed ? 0 : stride, 0);
    }
    NN_REQUIRE(call, fits, indices, "has shape %s, which does not fit within %s off axis %u",
               nn_shape_text(&indices->shape).text, nn_shape_text(shape).text, elements->axis);
    return 0;
}

int nn_locate_element(const nn_element_indexes *elements, size_t i, uint32_t *element) {
    NN_TRY(nn_locate(&elements->indexes, i, elements->shape, elements->axis, 1, element));
    if (*element != NN_SKIPPED)
        *element =
            (uint32_t)(*element * elements->stride + nn_walk_offset(&elements->others, 0, i));
    return 0;
}
