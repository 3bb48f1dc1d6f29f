#include "runtime/ops/update_cache.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "runtime/model/sparing.h"
#include "runtime/ops/number_types.h"
#include "runtime/ops/open_sizes.h"

int nn_check_cache_room(int64_t start, size_t count, size_t capacity, nn_error *error) {
    if (start >= 0 && (size_t)start + count <= capacity) return 0;
    return nn_fail(error, ANEURALNETWORKS_BAD_DATA,
                   "UPDATE_CACHE: %zu positions from %" PRId64 " on do not fit a cache of %zu",
                   count, start, capacity);
}

static int infer(const nn_call *call) {
    const nn_tensor *news = nn_input(call, "news"), *capacity = nn_input(call, "capacity");
    nn_shape shape = nn_input(call, "input")->shape;
    uint32_t positions = shape.dims[2], count = shape.dims[2] = news->shape.dims[2];
    /* An empty cache may not know its other sizes yet. */
    if (positions && positions != NN_UNKNOWN_SIZE) NN_TRY(nn_expect_open_shape(call, news, shape));
    if (!positions || positions == NN_UNKNOWN_SIZE) shape = news->shape;
    nn_merge_shapes(&shape, &news->shape);
    NN_TRY(nn_expect_open_shape(call, nn_input(call, "starts"), (nn_shape){1, {shape.dims[0]}}));
    NN_TRY(nn_expect_open_shape(call, capacity, (nn_shape){1, {1}}));
    if (capacity) { /* An unknown size is the largest, and so prevails. */
        const int32_t *least = capacity->data;
        positions = MAX(MAX(positions, count), least ? (uint32_t)MAX(*least, 0) : NN_UNKNOWN_SIZE);
    }
    NN_REQUIRE(call, count <= positions || count == NN_UNKNOWN_SIZE, news,
               "has %u positions, but the cache has only %u", count, positions);
    shape.dims[2] = positions;
    call->outputs->shape = shape;
    return 0;
}

static int compute(const nn_call *call) {
    const nn_tensor *cache = nn_input(call, "input"), *news = nn_input(call, "news");
    const volatile int32_t *starts = nn_input(call, "starts")->data;
    const uint32_t *dims = call->outputs->shape.dims;
    size_t row = dims[3] * nn_type(cache->type)->size, count = news->shape.dims[2];
    size_t kept = cache->shape.dims[2] * row;
    unsigned char *output = call->outputs->data;
    nn_clear_sparingly(output, nn_tensor_bytes(call->outputs));
    for (size_t batch = 0; batch < dims[0]; batch++) {
        int32_t start = starts[batch];
        if (count) NN_TRY(nn_check_cache_room(start, count, dims[2], call->error));
        for (size_t head = batch * dims[1]; head < (batch + 1) * dims[1]; head++) {
            unsigned char *first = output + head * dims[2] * row;
            if (kept) memcpy(first, (const char *)cache->data + head * kept, kept);
            if (count)
                memcpy(first + (size_t)start * row, (const char *)news->data + head * count * row,
                       count * row);
        }
    }
    return 0;
}

static const nn_type_row types[] = {{{NN_F32}}, {{NN_F16}}};
static const nn_operand_rule inputs[] = {
    {"input", NN_T, NN_RANK(4)},
    {"news", NN_T, NN_RANK(4)},
    {"starts", NN_I32, NN_RANK(1)},
    {"capacity", NN_I32, NN_RANK(1), NN_STEERS | NN_OMITTABLE | NN_MAY_END_BEFORE},
};
static const nn_operand_rule outputs[] = {{"output", NN_T, NN_RANK(4)}};

NN_EXTENSION_OPERATION(
    UPDATE_CACHE,
    .summary =
        "Writes new positions into a cache of [batches, heads, positions, depth], from each "
        "batch's start. They must fit. Given a capacity, a shorter cache first grows with zeros "
        "to that, or to the count of new positions if it is greater. An empty cache takes its other sizes from them too.",
    .forms = NN_ONE_FORM(inputs, outputs, types), .infer = infer, .outline = infer,
    .compute = compute, .is_exact = true);
