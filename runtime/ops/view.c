#include "runtime/ops/view.h"

#include <string.h>

nn_view nn_view_of(const nn_tensor *tensor) {
    nn_view view = {.data = tensor->data,
                    .element_size = nn_type(tensor->type)->size,
                    .rank = tensor->shape.rank};
    /* The other dimensions of an empty tensor are unbounded, and would overflow its strides. */
    ptrdiff_t stride = nn_element_count(tensor) ? (ptrdiff_t)view.element_size : 0;
    for (uint32_t axis = view.rank; axis-- > 0;) {
        view.axes[axis] = (nn_view_axis){tensor->shape.dims[axis], stride};
        stride *= tensor->shape.dims[axis];
    }
    return view;
}

nn_view nn_view_of_image(const nn_tensor *tensor, bool nchw) {
    nn_view view = nn_view_of(tensor);
    if (nchw) nn_view_permute(&view, (const uint32_t[]){0, 2, 3, 1});
    return view;
}

void nn_view_slice(nn_view *view, uint32_t axis, size_t first, size_t count, ptrdiff_t step) {
    nn_view_axis *sliced = &view->axes[axis];
    view->offset += (ptrdiff_t)first * sliced->stride;
    *sliced = (nn_view_axis){count, count > 1 ? sliced->stride * step : sliced->stride};
}

void nn_view_repeat(nn_view *view, uint32_t axis, size_t count) {
    memmove(&view->axes[axis + 1], &view->axes[axis], (view->rank - axis) * sizeof(nn_view_axis));
    view->axes[axis] = (nn_view_axis){count, 0};
    view->rank++;
}

void nn_view_split(nn_view *view, uint32_t axis, size_t outer) {
    nn_view_repeat(view, axis, outer);
    nn_view_axis *inner = &view->axes[axis + 1];
    inner->count = outer ? inner->count / outer : 0;
    view->axes[axis].stride = inner->stride * (ptrdiff_t)inner->count;
}

void nn_view_permute(nn_view *view, const uint32_t *order) {
    const nn_view before = *view;
    for (uint32_t axis = 0; axis < view->rank; axis++) view->axes[axis] = before.axes[order[axis]];
}

void nn_fill_view(const nn_view *to, const void *element) {
    nn_view from = {.data = (char *)element, .element_size = to->element_size};
    while (from.rank < to->rank) nn_view_repeat(&from, from.rank, to->axes[from.rank].count);
    nn_copy_view(to, &from);
}
