#include "runtime/ops/boxes.h"
#include "runtime/ops/outlines.h"

static int infer(const nn_call *call) {
    const nn_tensor *boxes = nn_input(call, "boxes"), *deltas = nn_input(call, "deltas");
    const nn_tensor *image_sizes = nn_input(call, "image_sizes");
    uint32_t count = boxes->shape.dims[0], columns = deltas->shape.dims[1];
    NN_REQUIRE(call, columns > 0 && columns % 4 == 0, deltas,
               "has %u columns, but needs 4 for each class", columns);
    NN_TRY(nn_expect_shape(call, boxes, (nn_shape){2, {count, 4}}));
    NN_TRY(nn_expect_shape(call, deltas, (nn_shape){2, {count, columns}}));
    NN_TRY(nn_expect_shape(call, nn_input(call, "batch_indices"), (nn_shape){1, {count}}));
    call->outputs->shape = deltas->shape;
    return nn_expect_shape(call, image_sizes, (nn_shape){2, {image_sizes->shape.dims[0], 2}});
}

static int compute(const nn_call *call) {
    const nn_tensor *boxes = nn_input(call, "boxes"), *deltas = nn_input(call, "deltas");
    const nn_tensor *batches = nn_input(call, "batch_indices"),
                    *image_sizes = nn_input(call, "image_sizes");
    size_t classes = deltas->shape.dims[1] / 4;
    for (size_t row = 0; row < boxes->shape.dims[0]; row++) {
        nn_box box;
        uint32_t batch;
        NN_TRY(nn_read_box(call, boxes, row, &box));
        NN_TRY(nn_read_batch_index(call, batches, row, image_sizes->shape.dims[0], &batch));
        for (size_t i = row * classes; i < (row + 1) * classes; i++) {
            nn_box_delta delta = {nn_load(deltas, 4 * i), nn_load(deltas, 4 * i + 1),
                                  nn_load(deltas, 4 * i + 2), nn_load(deltas, 4 * i + 3)};
            nn_store_box(call->outputs, i,
                         nn_clip_box(nn_move_box(box, delta), image_sizes, batch));
        }
    }
    return 0;
}

static const nn_operand_rule inputs[] = {
    {"boxes", NN_V, NN_RANK(2)},
    {"deltas", NN_T, NN_RANK(2)},
    {"batch_indices", NN_I32, NN_RANK(1)},
    {"image_sizes", NN_V, NN_RANK(2)},
};
static const nn_operand_rule outputs[] = {{"output", NN_V, NN_RANK(2)}};

NN_OPERATION(AXIS_ALIGNED_BBOX_TRANSFORM,
             .summary = "Moves and resizes boxes for each class, and clips them to their image.",
             .forms = NN_ONE_FORM(inputs, outputs, nn_box_types),
             .validate = nn_validate_coordinates, .infer = infer, .outline = nn_outline_by_trial,
             .compute = compute);
