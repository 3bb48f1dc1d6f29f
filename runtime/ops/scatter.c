/* The operations that give a copy of a tensor with some of its elements changed. Their output may
 * be their input's own memory, and then they touch only what changes. */
#include <string.h>

#include "runtime/ops/indexes.h"
#include "runtime/ops/pace.h"

static void start_from_input(const nn_call *call) {
    if (call->outputs->data != call->inputs->data)
        memcpy(call->outputs->data, call->inputs->data, nn_tensor_bytes(call->outputs));
}

static int check_combination(const nn_call *call) {
    int32_t combination = nn_int(call, "combination");
    NN_REQUIRE(call, combination >= NNAPID_SCATTER_REPLACE && combination <= NNAPID_SCATTER_MINIMUM,
               nn_input(call, "combination"), "is %d, which is no nnapid_scatter_code",
               combination);
    return 0;
}

static double combine_reals(nnapid_scatter_code combination, double present, double update) {
    switch (combination) {
    case NNAPID_SCATTER_ADD: return present + update;
    case NNAPID_SCATTER_MULTIPLY: return present * update;
    case NNAPID_SCATTER_MAXIMUM: return nn_larger(present, update);
    case NNAPID_SCATTER_MINIMUM: return nn_smaller(present, update);
    case NNAPID_SCATTER_REPLACE: break;
    }
    return update;
}

static nn_integer combine_integers(nnapid_scatter_code combination, nn_integer present,
                                   nn_integer update) {
    switch (combination) {
    case NNAPID_SCATTER_ADD: return present + update;
    case NNAPID_SCATTER_MULTIPLY: return nn_wrapping_product(present, update);
    case NNAPID_SCATTER_MAXIMUM: return present > update ? present : update;
    case NNAPID_SCATTER_MINIMUM: return present < update ? present : update;
    case NNAPID_SCATTER_REPLACE: break;
    }
    return update;
}

static void apply_updates(nnapid_scatter_code combination, const nn_tensor *output, size_t to,
                          const nn_tensor *updates, size_t from, size_t count) {
    if (combination == NNAPID_SCATTER_REPLACE) {
        nn_copy_elements(output, to, updates, from, count);
        return;
    }
    for (size_t end = to + count; to < end; to++, from++)
        if (nn_is_whole(output))
            nn_store_integer(output, to,
                             combine_integers(combination, nn_load_integer(output, to),
                                              nn_load_integer(updates, from)));
        else
            nn_store(output, to,
                     combine_reals(combination, nn_load(output, to), nn_load(updates, from)));
}

static int infer_scatter_nd(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input"), *updates = nn_input(call, "updates");
    nn_indexes indexes;
    NN_TRY(nn_read_indexes(call, &indexes));
    NN_TRY(check_combination(call));
    const nn_tensor *indices = indexes.indices;
    uint32_t last = indices->shape.rank - 1, depth = indices->shape.dims[last];
    NN_REQUIRE(call, depth <= input->shape.rank, indices,
               "has %u coordinates per index, but the input has %u dimensions", depth,
               input->shape.rank);
    nn_shape slices = {0};
    NN_TRY(nn_append_dimensions(call, &slices, &indices->shape, 0, last));
    NN_TRY(nn_append_dimensions(call, &slices, &input->shape, depth, input->shape.rank));
    NN_TRY(slices.rank ? nn_expect_shape(call, updates, slices)
                       : nn_expect_one_element(call, updates));
    return nn_infer_like_input(call);
}

static bool has_negative(const nn_tensor *indices, size_t first, size_t count) {
    for (size_t i = first; i < first + count; i++)
        if (nn_load_integer(indices, i) < 0) return true;
    return false;
}

static int compute_scatter_nd(const nn_call *call) {
    nn_indexes indexes;
    NN_TRY(nn_read_indexes(call, &indexes));
    const nn_tensor *updates = nn_input(call, "updates"), *output = call->outputs;
    const nn_shape *shape = &output->shape, *listed = &indexes.indices->shape;
    nnapid_scatter_code combination = nn_int(call, "combination");
    bool drops_negatives = !nn_input(call, "index_mode");
    uint32_t depth = listed->dims[listed->rank - 1];
    size_t length = nn_shape_span(shape, depth, shape->rank), unpolled = 0;
    start_from_input(call);
    for (size_t i = 0, count = nn_shape_span(listed, 0, listed->rank - 1); i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, length));
        if (drops_negatives && has_negative(indexes.indices, i * depth, depth)) continue;
        uint32_t slice;
        NN_TRY(nn_locate(&indexes, i * depth, shape, 0, depth, &slice));
        if (slice != NN_SKIPPED)
            apply_updates(combination, output, slice * length, updates, i * length, length);
    }
    return 0;
}

static const nn_operand_rule scatter_nd_inputs[] = {
    {"input", NN_T, NN_ANY_RANK},
    NN_INDICES(NN_RANK_FROM_1),
    {"updates", NN_T, NN_ANY_RANK, NN_SAME_QUANTIZATION},
    NN_PARAMETER("combination", NN_SCALAR_I32),
    NN_INDEX_MODE,
};

NN_EXTENSION_OPERATION(
    SCATTER_ND,
    .summary =
        "Combines updates, in order, with the slices at their coordinates; given no index mode, it drops one with a negative coordinate.",
    .forms = NN_ONE_FORM(scatter_nd_inputs, nn_moved_output, nn_movable_types_with_bool),
    .infer = infer_scatter_nd, .outline = nn_infer_like_input, .compute = compute_scatter_nd);

static int infer_scatter_elements(const nn_call *call) {
    nn_element_indexes elements;
    NN_TRY(nn_read_element_indexes(call, &elements));
    NN_TRY(check_combination(call));
    NN_TRY(nn_expect_shape(call, nn_input(call, "updates"), elements.indexes.indices->shape));
    return nn_infer_like_input(call);
}

static int compute_scatter_elements(const nn_call *call) {
    nn_element_indexes elements;
    NN_TRY(nn_read_element_indexes(call, &elements));
    const nn_tensor *updates = nn_input(call, "updates");
    nnapid_scatter_code combination = nn_int(call, "combination");
    start_from_input(call);
    for (size_t i = 0, count = nn_element_count(updates), unpolled = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        uint32_t element;
        NN_TRY(nn_locate_element(&elements, i, &element));
        if (element != NN_SKIPPED)
            apply_updates(combination, call->outputs, element, updates, i, 1);
    }
    return 0;
}

static const nn_operand_rule scatter_elements_inputs[] = {
    {"input", NN_T, NN_RANK_FROM_1},
    NN_PARAMETER("axis", NN_SCALAR_I32),
    NN_INDICES(NN_RANK_FROM_1),
    {"updates", NN_T, NN_RANK_FROM_1, NN_SAME_QUANTIZATION},
    NN_PARAMETER("combination", NN_SCALAR_I32),
    NN_INDEX_MODE,
};

NN_EXTENSION_OPERATION(
    SCATTER_ELEMENTS,
    .summary =
        "Combines updates, in order, with the elements that their indexes pick along an axis.",
    .forms = NN_ONE_FORM(scatter_elements_inputs, nn_moved_output, nn_movable_types_with_bool),
    .infer = infer_scatter_elements, .outline = nn_infer_like_input,
    .compute = compute_scatter_elements);

static int infer_update_slice(const nn_call *call) {
    const nn_shape *whole = &nn_input(call, "input")->shape;
    const nn_tensor *update = nn_input(call, "update");
    NN_TRY(nn_expect_shape(call, nn_input(call, "starts"), (nn_shape){1, {whole->rank}}));
    bool fits = update->shape.rank == whole->rank;
    for (uint32_t axis = 0; fits && axis < whole->rank; axis++)
        fits = update->shape.dims[axis] <= whole->dims[axis];
    NN_REQUIRE(call, fits, update, "has shape %s, which does not fit within %s",
               nn_shape_text(&update->shape).text, nn_shape_text(whole).text);
    return nn_infer_like_input(call);
}

static int compute_update_slice(const nn_call *call) {
    const nn_tensor *starts = nn_input(call, "starts");
    nn_view to = nn_view_of(call->outputs), from = nn_view_of(nn_input(call, "update"));
    for (uint32_t axis = 0; axis < to.rank; axis++) {
        size_t count = from.axes[axis].count, last = to.axes[axis].count - count;
        nn_integer start = nn_load_integer(starts, axis);
        nn_view_slice(&to, axis, start < 0 ? 0 : start > last ? last : (size_t)start, count, 1);
    }
    start_from_input(call);
    nn_copy_view(&to, &from);
    return 0;
}

static const nn_operand_rule update_slice_inputs[] = {
    {"input", NN_T, NN_ANY_RANK},
    {"update", NN_T, NN_ANY_RANK, NN_SAME_QUANTIZATION},
    {"starts", NN_I32, NN_RANK(1), NN_ANY_INTEGER_IF_EXTENDED},
};

NN_EXTENSION_OPERATION(
    UPDATE_SLICE,
    .summary = "Replaces a box of a tensor; a start is clamped so that the box lies within it.",
    .forms = NN_ONE_FORM(update_slice_inputs, nn_moved_output, nn_movable_types_with_bool),
    .infer = infer_update_slice, .outline = nn_infer_like_input, .compute = compute_update_slice);
