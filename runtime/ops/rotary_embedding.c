/* ROTARY_EMBEDDING turns pairs (x, y) on the last axis into (x cos - y sin, x sin + y cos).
 *
 * The cosines and sines have an entry for each pair, and broadcast along the other axes. A pair is
 * two neighbours if `interleaved`, and otherwise elements i and i + pairs. The rest stay as they
 * are. */
#include "runtime/ops/number_types.h"
#include "runtime/ops/open_sizes.h"
#include "runtime/ops/outlines.h"
#include "runtime/ops/walk.h"

static uint32_t last_size(const nn_tensor *tensor) {
    return tensor->shape.dims[tensor->shape.rank - 1];
}

static nn_shape angle_shape(const nn_call *call) {
    nn_shape shape = call->inputs->shape;
    shape.dims[shape.rank - 1] = last_size(nn_input(call, "cosines"));
    return shape;
}

static int infer(const nn_call *call) {
    const nn_tensor *cosines = nn_input(call, "cosines");
    nn_shape angles = angle_shape(call);
    NN_REQUIRE(call, last_size(cosines) <= last_size(call->inputs) / 2, cosines,
               "turns %u pairs, but the input's last axis has %u elements", last_size(cosines),
               last_size(call->inputs));
    NN_TRY(nn_expect_broadcast(call, cosines, &angles));
    NN_TRY(nn_expect_shape(call, nn_input(call, "sines"), cosines->shape));
    return nn_infer_like_input(call);
}

static int compute(const nn_call *call) {
    const nn_tensor *input = call->inputs, *cosines = nn_input(call, "cosines"),
                    *sines = nn_input(call, "sines");
    nn_shape angles = angle_shape(call);
    nn_walk walk = nn_broadcast_walk(&cosines->shape, &angles, &angles);
    size_t length = last_size(input), pairs = last_size(cosines),
           rows = nn_element_count(input) / length;
    bool interleaved = nn_flag(call, "interleaved");
    for (size_t row = 0; row < rows; row++) {
        for (size_t pair = 0; pair < pairs; pair++) {
            size_t first = row * length + (interleaved ? 2 * pair : pair),
                   second = first + (interleaved ? 1 : pairs);
            size_t angle = nn_walk_offset(&walk, 0, row * pairs + pair);
            double x = nn_load_raw(input, first), cosine = nn_load_raw(cosines, angle);
            double y = nn_load_raw(input, second), sine = nn_load_raw(sines, angle);
            nn_store_raw(call->outputs, first, x * cosine - y * sine);
            nn_store_raw(call->outputs, second, x * sine + y * cosine);
        }
        for (size_t at = row * length + 2 * pairs; at < (row + 1) * length; at++)
            nn_store_raw(call->outputs, at, nn_load_raw(input, at));
    }
    return 0;
}

static const nn_type_row types[] = {{{NN_F32}}, {{NN_F16}}};
static const nn_operand_rule inputs[] = {
    {"input", NN_T, NN_RANKS(1, NN_MAX_RANK)},
    {"cosines", NN_T, NN_RANKS(1, NN_MAX_RANK)},
    {"sines", NN_T, NN_RANKS(1, NN_MAX_RANK)},
    NN_PARAMETER("interleaved", NN_SCALAR_BOOL),
};
static const nn_operand_rule outputs[] = {{"output", NN_T, NN_RANKS(1, NN_MAX_RANK)}};

NN_EXTENSION_OPERATION(
    ROTARY_EMBEDDING,
    .summary =
        "Turns pairs of the last axis' first elements, neighbours or one from each half, by given angles.",
    .forms = NN_ONE_FORM(inputs, outputs, types), .infer = infer, .outline = nn_infer_like_input,
    .compute = compute);
