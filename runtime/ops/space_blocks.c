/* The operations that trade blocks of an image's pixels for channels or for batches. */
#include "runtime/ops/movement.h"
#include "runtime/ops/outlines.h"

enum { BATCH, HEIGHT, WIDTH, DEPTH };

typedef struct blocks {
    const nn_tensor *input;
    const nn_tensor *block_operand;
    bool nchw;
    uint64_t size[4];  /* The input's, in NHWC order. */
    uint64_t block[3]; /* At HEIGHT and WIDTH. */
    uint64_t area;
} blocks;

static int read_blocks(const nn_call *call, blocks *read) {
    const nn_tensor *block = nn_input(call, "block_size");
    *read = (blocks){nn_input(call, "input"), block, nn_flag(call, "nchw")};
    nn_view image = nn_view_of_image(read->input, read->nchw);
    for (uint32_t axis = 0; axis < 4; axis++) read->size[axis] = image.axes[axis].count;
    bool square = block->type == NN_SCALAR_I32;
    if (!square) NN_TRY(nn_expect_shape(call, block, (nn_shape){1, {2}}));
    for (uint32_t axis = HEIGHT; axis <= WIDTH; axis++) {
        int32_t side = ((const int32_t *)block->data)[square ? 0 : axis - HEIGHT];
        NN_REQUIRE(call, side >= 1, block, "holds %d, but must be at least 1", side);
        read->block[axis] = side;
    }
    read->area = read->block[HEIGHT] * read->block[WIDTH];
    NN_REQUIRE(call, read->area <= INT32_MAX, block, "makes blocks of more than %d pixels",
               INT32_MAX);
    return 0;
}

static int set_output_size(const nn_call *call, const blocks *image) {
    static const uint32_t nchw_position[] = {0, 2, 3, 1};
    call->outputs->shape.rank = 4;
    for (uint32_t axis = 0; axis < 4; axis++)
        NN_TRY(nn_set_dimension(call, &call->outputs->shape,
                                image->nchw ? nchw_position[axis] : axis, image->size[axis]));
    return 0;
}

static int divide_axis(const nn_call *call, blocks *image, uint32_t axis, uint64_t divisor) {
    static const char *const names[] = {"batch count", "height", "width", "depth"};
    NN_REQUIRE(call, image->size[axis] % divisor == 0, image->block_operand,
               "needs a %s that is a multiple of %zu, not %zu", names[axis], (size_t)divisor,
               (size_t)image->size[axis]);
    image->size[axis] /= divisor;
    return 0;
}

static int infer_to_space(const nn_call *call, uint32_t source_axis) {
    blocks image;
    NN_TRY(read_blocks(call, &image));
    NN_TRY(divide_axis(call, &image, source_axis, image.area));
    for (uint32_t axis = HEIGHT; axis <= WIDTH; axis++) image.size[axis] *= image.block[axis];
    return set_output_size(call, &image);
}

static int infer_from_space(const nn_call *call, uint32_t target_axis) {
    blocks image;
    NN_TRY(read_blocks(call, &image));
    const nn_tensor *paddings = nn_input(call, "paddings");
    NN_TRY(nn_expect_shape(call, paddings, (nn_shape){2, {2, 2}}));
    for (uint32_t i = 0; paddings && i < 4; i++) {
        int32_t padding = ((const int32_t *)paddings->data)[i];
        NN_REQUIRE(call, padding >= 0, paddings, "holds %d, but may not be negative", padding);
        image.size[HEIGHT + i / 2] += padding;
    }
    for (uint32_t axis = HEIGHT; axis <= WIDTH; axis++)
        NN_TRY(divide_axis(call, &image, axis, image.block[axis]));
    image.size[target_axis] *= image.area;
    return set_output_size(call, &image);
}

/* The next three give [batch, block's row, row within it, block's column, column within it,
 * channel], from a tensor that keeps its blocks in space, in depth or in batches. */
static nn_view spatial_view(const nn_tensor *tensor, const blocks *image) {
    nn_view view = nn_view_of_image(tensor, image->nchw);
    for (uint32_t axis = WIDTH; axis >= HEIGHT; axis--)
        nn_view_split(&view, axis, view.axes[axis].count / image->block[axis]);
    return view;
}

static nn_view depth_view(const nn_tensor *tensor, const blocks *image) {
    nn_view view = nn_view_of_image(tensor, image->nchw);
    nn_view_split(&view, DEPTH, image->block[HEIGHT]);
    nn_view_split(&view, DEPTH + 1, image->block[WIDTH]);
    nn_view_permute(&view, (const uint32_t[]){0, 1, 3, 2, 4, 5});
    return view;
}

static nn_view batch_view(const nn_tensor *tensor, const blocks *image) {
    nn_view view = nn_view_of_image(tensor, image->nchw);
    nn_view_split(&view, BATCH, image->block[HEIGHT]);
    nn_view_split(&view, BATCH + 1, image->block[WIDTH]);
    nn_view_permute(&view, (const uint32_t[]){2, 3, 0, 4, 1, 5});
    return view;
}

typedef nn_view block_view(const nn_tensor *tensor, const blocks *image);

static int copy_blocks(const nn_call *call, block_view *output_view, block_view *input_view) {
    blocks image;
    NN_TRY(read_blocks(call, &image));
    nn_view to = output_view(call->outputs, &image), from = input_view(image.input, &image);
    nn_copy_view(&to, &from);
    return 0;
}

static int infer_depth_to_space(const nn_call *call) {
    return infer_to_space(call, DEPTH);
}

static int compute_depth_to_space(const nn_call *call) {
    return copy_blocks(call, spatial_view, depth_view);
}

static int infer_space_to_depth(const nn_call *call) {
    return infer_from_space(call, DEPTH);
}

static int compute_space_to_depth(const nn_call *call) {
    return copy_blocks(call, depth_view, spatial_view);
}

static int infer_batch_to_space(const nn_call *call) {
    return infer_to_space(call, BATCH);
}

static int compute_batch_to_space(const nn_call *call) {
    return copy_blocks(call, spatial_view, batch_view);
}

static int infer_space_to_batch(const nn_call *call) {
    return infer_from_space(call, BATCH);
}

/* Narrows the input, and the output's batch_view, to the pixels of one axis that lie a whole number
 * of blocks after `first`. They all go to the same batches. */
static void select_phase(nn_view *to, nn_view *from, uint32_t axis, size_t first, size_t padding) {
    uint32_t blocks_axis = 2 * axis - 1, phase_axis = 2 * axis;
    size_t side = to->axes[phase_axis].count;
    size_t count = (from->axes[blocks_axis].count - first + side - 1) / side;
    nn_view_slice(from, blocks_axis, first, count, (ptrdiff_t)side);
    nn_view_slice(to, blocks_axis, (first + padding) / side, count, 1);
    nn_view_slice(to, phase_axis, (first + padding) % side, 1, 1);
}

static int compute_space_to_batch(const nn_call *call) {
    blocks image;
    NN_TRY(read_blocks(call, &image));
    const int32_t(*paddings)[2] = nn_input(call, "paddings")->data;
    nn_view output = batch_view(call->outputs, &image);
    if (nn_element_count(call->outputs) > nn_element_count(image.input)) {
        nn_element_bytes zero;
        NN_TRY(nn_read_fill_value(call, call->outputs, &zero));
        nn_fill_view(&output, zero.bytes);
    }
    nn_view input = nn_view_of_image(image.input, image.nchw);
    nn_view_repeat(&input, WIDTH + 1, 1);
    nn_view_repeat(&input, HEIGHT + 1, 1);
    for (size_t y = 0; y < image.block[HEIGHT] && y < image.size[HEIGHT]; y++) {
        for (size_t x = 0; x < image.block[WIDTH] && x < image.size[WIDTH]; x++) {
            NN_TRY(nn_poll(call));
            nn_view to = output, from = input;
            select_phase(&to, &from, HEIGHT, y, paddings[0][0]);
            select_phase(&to, &from, WIDTH, x, paddings[1][0]);
            nn_copy_view(&to, &from);
        }
    }
    return 0;
}

static const nn_operand_rule outputs[] = {{"output", NN_T, NN_RANK(4), NN_SAME_QUANTIZATION}};

static const nn_operand_rule depth_inputs[] = {
    {"input", NN_T, NN_RANK(4)},
    NN_PARAMETER("block_size", NN_SCALAR_I32),
    {"nchw", NN_SCALAR_BOOL, NN_NO_RANK, NN_MAY_END_BEFORE},
};

NN_OPERATION(DEPTH_TO_SPACE, .summary = "Spreads each pixel's channels over a square block.",
             .forms = NN_ONE_FORM(depth_inputs, outputs, nn_movable_types),
             .infer = infer_depth_to_space, .outline = nn_outline_by_trial,
             .compute = compute_depth_to_space);
NN_OPERATION(SPACE_TO_DEPTH, .summary = "Gathers each square block of pixels into channels.",
             .forms = NN_ONE_FORM(depth_inputs, outputs, nn_movable_types),
             .infer = infer_space_to_depth, .outline = nn_outline_by_trial,
             .compute = compute_space_to_depth);

static const nn_operand_rule batch_to_space_inputs[] = {
    {"input", NN_T, NN_RANK(4)},
    {"block_size", NN_I32, NN_RANK(1), NN_STEERS},
    {"nchw", NN_SCALAR_BOOL, NN_NO_RANK, NN_MAY_END_BEFORE},
};

NN_OPERATION(BATCH_TO_SPACE_ND, .summary = "Interleaves batches into blocks of pixels.",
             .forms = NN_ONE_FORM(batch_to_space_inputs, outputs, nn_movable_types),
             .infer = infer_batch_to_space, .outline = nn_outline_by_trial,
             .compute = compute_batch_to_space);

static const nn_operand_rule space_to_batch_inputs[] = {
    {"input", NN_T, NN_RANK(4)},
    {"block_size", NN_I32, NN_RANK(1), NN_STEERS},
    {"paddings", NN_I32, NN_RANK(2), NN_STEERS},
    {"nchw", NN_SCALAR_BOOL, NN_NO_RANK, NN_MAY_END_BEFORE},
};

NN_OPERATION(SPACE_TO_BATCH_ND,
             .summary = "Pads an image and deals the pixels of each block out to batches.",
             .forms = NN_ONE_FORM(space_to_batch_inputs, outputs, nn_movable_types),
             .infer = infer_space_to_batch, .outline = nn_outline_by_trial,
             .compute = compute_space_to_batch);
