/* The operations that pick slices of a tensor by index or by key. */
#include "runtime/ops/gather.h"

#include <string.h>

#include "runtime/ops/indexes.h"
#include "runtime/ops/outlines.h"
#include "runtime/ops/pace.h"

static size_t slice_bytes(const nn_tensor *tensor, uint32_t first_axis) {
    return nn_shape_span(&tensor->shape, first_axis, tensor->shape.rank) *
           nn_type(tensor->type)->size;
}

/* Indexing `depth` axes from `axis` on replaces them with the axes of the indices from `batch_rank`
 * up to `rank`. The input and the indices share their first `batch_rank` axes. */
typedef struct indexing {
    const nn_tensor *input;
    nn_indexes indexes;
    uint32_t batch_rank, axis, depth, rank;
} indexing;

/* An operation's variant. */
typedef struct gathering {
    int (*read_axes)(const nn_call *call, indexing *by);
} gathering;

static int read_gather(const nn_call *call, indexing *by) {
    by->depth = 1;
    by->rank = by->indexes.indices->shape.rank;
    return nn_resolve_axis(call, nn_input(call, "axis"), nn_int_or(call, "axis", 0),
                           by->input->shape.rank, &by->axis);
}

static int read_gather_nd(const nn_call *call, indexing *by) {
    const nn_tensor *indices = by->indexes.indices;
    by->axis = by->batch_rank;
    by->rank = indices->shape.rank - 1;
    by->depth = indices->shape.dims[by->rank];
    NN_REQUIRE(call, (uint64_t)by->axis + by->depth <= by->input->shape.rank, indices,
               "has %u coordinates per index, but the input has %u dimensions", by->depth,
               by->input->shape.rank - by->axis);
    return 0;
}

static int read_indexing(const nn_call *call, indexing *by) {
    const nn_tensor *batch_dims = nn_input(call, "batch_dims");
    int32_t batch_rank = nn_int(call, "batch_dims");
    *by = (indexing){.input = nn_input(call, "input"), .batch_rank = (uint32_t)batch_rank};
    by->indexes.indices = nn_input(call, "indices");
    NN_REQUIRE(call, by->batch_rank <= by->input->shape.rank, batch_dims,
               "is %d, but must be from 0 to the input's rank", batch_rank);
    NN_TRY(((const gathering *)call->definition->variant)->read_axes(call, by));
    NN_REQUIRE(call, by->batch_rank <= by->axis && by->batch_rank <= by->rank, batch_dims,
               "is %d, which takes in an axis that is not a batch's", batch_rank);
    return 0;
}

static int shape_gather(const nn_call *call) {
    indexing by;
    NN_TRY(read_indexing(call, &by));
    const nn_shape *input = &by.input->shape, *indices = &by.indexes.indices->shape;
    for (uint32_t axis = 0; axis < by.batch_rank; axis++)
        NN_REQUIRE(call, nn_sizes_agree(indices->dims[axis], input->dims[axis]), by.indexes.indices,
                   "has shape %s, whose batches differ from those of %s",
                   nn_shape_text(indices).text, nn_shape_text(input).text);
    nn_shape shape = {0};
    NN_TRY(nn_append_dimensions(call, &shape, input, 0, by.axis));
    NN_TRY(nn_append_dimensions(call, &shape, indices, by.batch_rank, by.rank));
    NN_TRY(nn_append_dimensions(call, &shape, input, by.axis + by.depth, input->rank));
    call->outputs->shape = shape;
    return 0;
}

static int infer_gather(const nn_call *call) {
    NN_TRY(nn_read_indexes(call, &(nn_indexes){0}));
    return shape_gather(call);
}

static int outline_gather(const nn_call *call) {
    const nn_shape *input = &nn_input(call, "input")->shape;
    const nn_shape *indices = &nn_input(call, "indices")->shape;
    bool has_depth = call->definition->code != NNAPID_GATHER_ND ||
                     indices->dims[indices->rank - 1] != NN_UNKNOWN_SIZE;
    if (!has_depth || !nn_is_settled(call, "batch_dims")) return 0;
    if (nn_is_settled(call, "axis")) return shape_gather(call);
    int64_t rank = (int64_t)input->rank - 1 + indices->rank - nn_int(call, "batch_dims");
    return rank < 0 ? 0 : nn_outline_rank(call, call->outputs, (uint32_t)rank);
}

/* Inlined so that each constant `bytes` becomes a plain load and store. */
static inline __attribute__((always_inline)) void
copy_slices(char *to, const char *from, const uint32_t *slices, size_t count, size_t bytes) {
    for (size_t i = 0; i < count; i++)
        if (slices[i] != NN_SKIPPED) memcpy(to + i * bytes, from + slices[i] * bytes, bytes);
}

static int clear_if_skipping(const nn_indexes *indexes) {
    if (indexes->mode != NNAPID_INDEX_SKIPPED) return 0;
    nn_element_bytes zero;
    NN_TRY(nn_read_fill_value(indexes->call, indexes->call->outputs, &zero));
    nn_view output = nn_view_of(indexes->call->outputs);
    nn_fill_view(&output, zero.bytes);
    return 0;
}

/* Takes the indexes along one axis, from `*next` on, for as long as they need no second look. */
static inline __attribute__((always_inline)) void
take_plain_indexes(const volatile void *indices, bool are_wide, uint32_t size, size_t total,
                   uint32_t *positions, size_t *next) {
    size_t i = *next;
    for (; i < total; i++) {
        int64_t index = are_wide ? ((const volatile int64_t *)indices)[i]
                                 : ((const volatile int32_t *)indices)[i];
        if (index < 0 || index >= size) break;
        positions[i] = (uint32_t)index;
    }
    *next = i;
}

int nn_locate_slices(const nn_call *call, nn_gathered_slices *slices) {
    indexing by;
    NN_TRY(read_indexing(call, &by));
    NN_TRY(nn_read_indexes(call, &by.indexes));
    const nn_tensor *indices = by.indexes.indices;
    const nn_shape *input = &by.input->shape;
    size_t total = nn_shape_span(&indices->shape, 0, by.rank), unpolled = 0;
    uint32_t *positions = nn_scratch(call, total, sizeof *positions);
    if (!positions) return call->error->code;
    bool may_be_plain = by.depth == 1 && (indices->type == NN_I32 || indices->type == NN_I64);
    for (size_t i = 0; i < total; i++) {
        if (may_be_plain)
            take_plain_indexes(indices->data, indices->type == NN_I64, input->dims[by.axis], total,
                               positions, &i);
        NN_TRY(nn_pace(call, &unpolled, by.depth));
        if (i < total)
            NN_TRY(nn_locate(&by.indexes, i * by.depth, input, by.axis, by.depth, &positions[i]));
    }
    *slices = (nn_gathered_slices){
        .input = by.input->data,
        .output = call->outputs->data,
        .positions = positions,
        .rows = nn_element_count(by.input) ? nn_shape_span(input, 0, by.axis) : 0,
        .rows_per_batch = nn_shape_span(input, by.batch_rank, by.axis),
        .row_bytes = slice_bytes(by.input, by.axis),
        .count = nn_shape_span(&indices->shape, by.batch_rank, by.rank),
        .bytes = slice_bytes(by.input, by.axis + by.depth)};
    return clear_if_skipping(&by.indexes);
}

void nn_copy_slices(const nn_gathered_slices *slices, size_t first, size_t end) {
    while (first < end) {
        size_t row = first / slices->count, column = first % slices->count;
        size_t count = slices->count - column < end - first ? slices->count - column : end - first;
        char *to = slices->output + first * slices->bytes;
        const char *from = slices->input + row * slices->row_bytes;
        const uint32_t *own =
            slices->positions + row / slices->rows_per_batch * slices->count + column;
        switch (slices->bytes) {
        case 1: copy_slices(to, from, own, count, 1); break;
        case 2: copy_slices(to, from, own, count, 2); break;
        case 4: copy_slices(to, from, own, count, 4); break;
        case 8: copy_slices(to, from, own, count, 8); break;
        default: copy_slices(to, from, own, count, slices->bytes);
        }
        first += count;
    }
}

static int compute_gather(const nn_call *call) {
    nn_gathered_slices slices;
    NN_TRY(nn_locate_slices(call, &slices));
    nn_copy_slices(&slices, 0, slices.rows * slices.count);
    return 0;
}

static const gathering along_one_axis = {read_gather}, by_coordinates = {read_gather_nd};

static const nn_operand_rule gather_inputs[] = {
    {"input", NN_T, NN_RANK_FROM_1},
    NN_PARAMETER("axis", NN_SCALAR_I32),
    NN_INDICES(NN_ANY_RANK),
};
static const nn_operand_rule batched_gather_inputs[] = {
    {"input", NN_T, NN_RANK_FROM_1},
    NN_PARAMETER("axis", NN_SCALAR_I32),
    NN_INDICES(NN_ANY_RANK),
    {"batch_dims", NN_SCALAR_I32, NN_NO_RANK, NN_OMITTABLE},
    NN_INDEX_MODE,
};
static const nn_form gather_forms[] = {
    {NN_LIST(gather_inputs), NN_LIST(nn_moved_output), NN_LIST(nn_movable_types_with_int32)},
    {NN_LIST(batched_gather_inputs), NN_LIST(nn_moved_output), NN_LIST(nn_extended_movable_types)},
};

NN_OPERATION(GATHER, .summary = "Picks slices along an axis by index.",
             .forms = NN_LIST(gather_forms), .infer = infer_gather, .outline = outline_gather,
             .compute = compute_gather, .variant = &along_one_axis);

static const nn_operand_rule gather_nd_inputs[] = {
    {"input", NN_T, NN_RANK_FROM_1},
    NN_INDICES(NN_RANK_FROM_1),
    NN_OPTIONAL_PARAMETER("batch_dims", NN_SCALAR_I32),
    NN_INDEX_MODE,
};

NN_EXTENSION_OPERATION(GATHER_ND,
                       .summary = "Picks slices by their coordinates on the leading axes.",
                       .forms = NN_ONE_FORM(gather_nd_inputs, nn_moved_output,
                                            nn_movable_types_with_int32),
                       .infer = infer_gather, .outline = outline_gather, .compute = compute_gather,
                       .variant = &by_coordinates);

static int infer_gather_elements(const nn_call *call) {
    nn_element_indexes elements;
    NN_TRY(nn_read_element_indexes(call, &elements));
    call->outputs->shape = elements.indexes.indices->shape;
    return 0;
}

static int outline_gather_elements(const nn_call *call) {
    call->outputs->shape = nn_input(call, "indices")->shape;
    return 0;
}

static int compute_gather_elements(const nn_call *call) {
    nn_element_indexes elements;
    NN_TRY(nn_read_element_indexes(call, &elements));
    NN_TRY(clear_if_skipping(&elements.indexes));
    for (size_t i = 0, count = nn_element_count(call->outputs), unpolled = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        uint32_t element;
        NN_TRY(nn_locate_element(&elements, i, &element));
        if (element != NN_SKIPPED) nn_copy_elements(call->outputs, i, call->inputs, element, 1);
    }
    return 0;
}

static const nn_operand_rule gather_elements_inputs[] = {
    {"input", NN_T, NN_RANK_FROM_1},
    NN_PARAMETER("axis", NN_SCALAR_I32),
    NN_INDICES(NN_RANK_FROM_1),
    NN_INDEX_MODE,
};

NN_EXTENSION_OPERATION(
    GATHER_ELEMENTS,
    .summary = "Picks for each index the element at the index's own position, but along one axis.",
    .forms = NN_ONE_FORM(gather_elements_inputs, nn_moved_output, nn_movable_types_with_bool),
    .infer = infer_gather_elements, .outline = outline_gather_elements,
    .compute = compute_gather_elements);

static const nn_operand_rule embedding_inputs[] = {
    NN_INDICES(NN_RANK(1)),
    {"input", NN_T, NN_RANKS(2, NN_MAX_RANK)},
};

NN_OPERATION(EMBEDDING_LOOKUP, .summary = "Picks rows of a table by index.",
             .forms = NN_ONE_FORM(embedding_inputs, nn_moved_output, nn_movable_types_with_int32),
             .infer = infer_gather, .outline = outline_gather, .compute = compute_gather,
             .variant = &along_one_axis);

static int validate_hashtable(const nn_call *call) {
    const nn_tensor *hits = nn_output(call, "hits");
    NN_REQUIRE(call, hits->scale == 1 && hits->zero_point == 0, hits,
               "has scale %g and zero point %d, but must have 1 and 0", hits->scale,
               hits->zero_point);
    return 0;
}

static int outline_hashtable(const nn_call *call) {
    nn_shape shape = nn_input(call, "values")->shape;
    shape.dims[0] = nn_input(call, "lookups")->shape.dims[0];
    nn_output(call, "output")->shape = shape;
    nn_output(call, "hits")->shape = (nn_shape){1, {shape.dims[0]}};
    return 0;
}

static int infer_hashtable(const nn_call *call) {
    uint32_t rows = nn_input(call, "values")->shape.dims[0];
    NN_TRY(nn_expect_shape(call, nn_input(call, "keys"), (nn_shape){1, {rows}}));
    return outline_hashtable(call);
}

/* Keys out of order can cause a miss, but no read out of bounds. */
static bool find_key(const nn_tensor *keys, int32_t wanted, size_t *row) {
    for (size_t low = 0, high = keys->shape.dims[0]; low < high;) {
        *row = low + (high - low) / 2;
        int32_t key = (int32_t)nn_load_integer(keys, *row);
        if (key == wanted) return true;
        if (key < wanted)
            low = *row + 1;
        else
            high = *row;
    }
    return false;
}

static int compute_hashtable(const nn_call *call) {
    const nn_tensor *lookups = nn_input(call, "lookups"), *keys = nn_input(call, "keys");
    const nn_tensor *values = nn_input(call, "values");
    char *output = nn_output(call, "output")->data;
    uint8_t *hits = nn_output(call, "hits")->data;
    size_t bytes = slice_bytes(values, 1), unpolled = 0;
    for (size_t i = 0; i < lookups->shape.dims[0]; i++) {
        NN_TRY(nn_pace(call, &unpolled, bytes));
        size_t row = 0;
        bool found = find_key(keys, (int32_t)nn_load_integer(lookups, i), &row);
        hits[i] = found;
        if (bytes == 0) continue;
        if (found)
            memcpy(output + i * bytes, (const char *)values->data + row * bytes, bytes);
        else
            memset(output + i * bytes, 0, bytes);
    }
    return 0;
}

static const nn_operand_rule hashtable_inputs[] = {
    {"lookups", NN_I32, NN_RANK(1)},
    {"keys", NN_I32, NN_RANK(1)},
    {"values", NN_T, NN_RANKS(2, NN_MAX_RANK)},
};
static const nn_operand_rule hashtable_outputs[] = {
    {"output", NN_T, NN_RANKS(2, NN_MAX_RANK), NN_SAME_QUANTIZATION},
    {"hits", NN_QU8, NN_RANK(1)},
};
static const nn_type_row hashtable_types[] = {
    {{NN_F32}}, {{NN_I32}}, {{NN_QU8}}, {{NN_F16}, true}, {{NN_QS8}, true}};

NN_OPERATION(HASHTABLE_LOOKUP,
             .summary = "Picks rows of a table by sorted key; a miss gives a row of zero bytes.",
             .forms = NN_ONE_FORM(hashtable_inputs, hashtable_outputs, hashtable_types),
             .validate = validate_hashtable, .infer = infer_hashtable, .outline = outline_hashtable,
             .compute = compute_hashtable);
