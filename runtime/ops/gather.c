/* The operations that pick slices of a tensor by index or by key. */
#include <string.h>

#include "runtime/ops/movement.h"
#include "runtime/ops/pace.h"

/* Volatile, because a client may change the index between a check and a second read. */
static int32_t read_once(const nn_tensor *indices, size_t position) {
    return ((const volatile int32_t *)indices->data)[position];
}

static size_t slice_bytes(const nn_tensor *tensor, uint32_t first_axis) {
    return nn_shape_span(&tensor->shape, first_axis, tensor->shape.rank) *
           nn_type(tensor->type)->size;
}

/* Indexing `depth` axes from `axis` on replaces them with the first `rank` axes of the indices. */
typedef struct indexing {
    const nn_tensor *input, *indices;
    uint32_t axis, depth, rank;
} indexing;

/* An operation's variant. */
typedef struct gathering {
    int (*read)(const nn_call *call, indexing *read);
} gathering;

static int read_gather(const nn_call *call, indexing *read) {
    const nn_tensor *indices = nn_input(call, "indices");
    *read = (indexing){nn_input(call, "input"), indices, .depth = 1, .rank = indices->shape.rank};
    return nn_resolve_axis(call, nn_input(call, "axis"), nn_int_or(call, "axis", 0),
                           read->input->shape.rank, &read->axis);
}

static int read_gather_nd(const nn_call *call, indexing *read) {
    const nn_tensor *input = nn_input(call, "input"), *indices = nn_input(call, "indices");
    uint32_t last = indices->shape.rank - 1;
    *read = (indexing){input, indices, .depth = indices->shape.dims[last], .rank = last};
    NN_REQUIRE(call, read->depth <= input->shape.rank, indices,
               "has %u coordinates per index, but the input has %u dimensions", read->depth,
               input->shape.rank);
    return 0;
}

static int infer_gather(const nn_call *call) {
    indexing by;
    NN_TRY(((const gathering *)call->definition->variant)->read(call, &by));
    const nn_shape *input = &by.input->shape;
    nn_shape shape = {0};
    NN_TRY(nn_append_dimensions(call, &shape, input, 0, by.axis));
    NN_TRY(nn_append_dimensions(call, &shape, &by.indices->shape, 0, by.rank));
    NN_TRY(nn_append_dimensions(call, &shape, input, by.axis + by.depth, input->rank));
    call->outputs->shape = shape;
    return 0;
}

/* Which slice the index at `position` names, counting through all the indexed axes. */
static int locate_slice(const nn_call *call, const indexing *by, size_t position, uint32_t *slice) {
    *slice = 0;
    for (uint32_t i = 0; i < by->depth; i++) {
        int32_t index = read_once(by->indices, position * by->depth + i);
        uint32_t size = by->input->shape.dims[by->axis + i];
        NN_REQUIRE(call, index >= 0 && (uint32_t)index < size, by->indices,
                   "holds %d, which is out of range for axis %u, of size %u", index, by->axis + i,
                   size);
        *slice = *slice * size + index;
    }
    return 0;
}

/* Inlined so that each constant `bytes` becomes a plain load and store. */
static inline __attribute__((always_inline)) void
copy_slices(char *to, const char *from, const uint32_t *slices, size_t count, size_t bytes) {
    for (size_t i = 0; i < count; i++) memcpy(to + i * bytes, from + slices[i] * bytes, bytes);
}

static int compute_gather(const nn_call *call) {
    indexing by;
    NN_TRY(((const gathering *)call->definition->variant)->read(call, &by));
    size_t count = nn_shape_span(&by.indices->shape, 0, by.rank);
    uint32_t *slices = nn_scratch(call, count, sizeof *slices);
    if (!slices) return call->error->code;
    for (size_t i = 0; i < count; i++) NN_TRY(locate_slice(call, &by, i, &slices[i]));
    size_t rows = nn_shape_span(&by.input->shape, 0, by.axis);
    size_t row_bytes = slice_bytes(by.input, by.axis),
           bytes = slice_bytes(by.input, by.axis + by.depth);
    for (size_t row = 0; row < rows; row++) {
        char *to = (char *)call->outputs->data + row * count * bytes;
        const char *from = (const char *)by.input->data + row * row_bytes;
        switch (bytes) {
        case 1: copy_slices(to, from, slices, count, 1); break;
        case 2: copy_slices(to, from, slices, count, 2); break;
        case 4: copy_slices(to, from, slices, count, 4); break;
        default: copy_slices(to, from, slices, count, bytes);
        }
    }
    return 0;
}

static const gathering along_one_axis = {read_gather}, by_coordinates = {read_gather_nd};

static const nn_operand_rule gather_inputs[] = {
    {"input", NN_T, NN_RANK_FROM_1},
    NN_PARAMETER("axis", NN_SCALAR_I32),
    {"indices", NN_I32, NN_ANY_RANK},
};

NN_OPERATION(GATHER, .summary = "Picks slices along an axis by index.",
             .forms = NN_ONE_FORM(gather_inputs, nn_moved_output, nn_movable_types_with_int32),
             .infer = infer_gather, .compute = compute_gather, .variant = &along_one_axis);

static const nn_operand_rule gather_nd_inputs[] = {
    {"input", NN_T, NN_RANK_FROM_1},
    {"indices", NN_I32, NN_RANK_FROM_1},
};

NN_EXTENSION_OPERATION(
    GATHER_ND, .summary = "Picks slices by their coordinates on the leading axes.",
    .forms = NN_ONE_FORM(gather_nd_inputs, nn_moved_output, nn_movable_types_with_int32),
    .infer = infer_gather, .compute = compute_gather, .variant = &by_coordinates);

static const nn_operand_rule embedding_inputs[] = {
    {"indices", NN_I32, NN_RANK(1)},
    {"input", NN_T, NN_RANKS(2, NN_MAX_RANK)},
};

NN_OPERATION(EMBEDDING_LOOKUP, .summary = "Picks rows of a table by index.",
             .forms = NN_ONE_FORM(embedding_inputs, nn_moved_output, nn_movable_types_with_int32),
             .infer = infer_gather, .compute = compute_gather, .variant = &along_one_axis);

static int validate_hashtable(const nn_call *call) {
    const nn_tensor *hits = nn_output(call, "hits");
    NN_REQUIRE(call, hits->scale == 1 && hits->zero_point == 0, hits,
               "has scale %g and zero point %d, but must have 1 and 0", hits->scale,
               hits->zero_point);
    return 0;
}

static int infer_hashtable(const nn_call *call) {
    nn_shape shape = nn_input(call, "values")->shape;
    NN_TRY(nn_expect_shape(call, nn_input(call, "keys"), (nn_shape){1, {shape.dims[0]}}));
    shape.dims[0] = nn_input(call, "lookups")->shape.dims[0];
    nn_output(call, "output")->shape = shape;
    nn_output(call, "hits")->shape = (nn_shape){1, {shape.dims[0]}};
    return 0;
}

/* Keys out of order can cause a miss, but no read out of bounds. */
static bool find_key(const nn_tensor *keys, int32_t wanted, size_t *row) {
    for (size_t low = 0, high = keys->shape.dims[0]; low < high;) {
        *row = low + (high - low) / 2;
        int32_t key = read_once(keys, *row);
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
        bool found = find_key(keys, read_once(lookups, i), &row);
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
             .validate = validate_hashtable, .infer = infer_hashtable,
             .compute = compute_hashtable);
