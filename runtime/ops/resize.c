#include "runtime/ops/resize.h"

#include "runtime/ops/outlines.h"
#include "runtime/ops/pace.h"

static int read_size(const nn_call *call, const char *size_name, const char *scale_name,
                     uint32_t input, uint32_t *output) {
    const nn_tensor *operand = nn_input(call, scale_name);
    if (!operand) return nn_read_at_least(call, size_name, 1, output);
    float scale = nn_float(call, scale_name), size = floorf((float)input * scale);
    NN_REQUIRE(call, size >= 1 && size < 0x1p31F, operand, "is %g, which turns %u pixels into %g",
               scale, input, size);
    *output = (uint32_t)size;
    return 0;
}

int nn_read_resize(const nn_call *call, nn_resize *resize) {
    *resize = (nn_resize){
        .input = nn_input(call, "input"),
        .output = nn_output(call, "output"),
        .bilinear = call->definition->code == ANEURALNETWORKS_RESIZE_BILINEAR,
        .align_corners = nn_flag(call, "align_corners"),
        .half_pixel_centers = nn_flag(call, "half_pixel_centers"),
    };
    /* TensorFlow Lite gives the pair a meaning for the nearest neighbour. */
    bool may_combine = call->extended && !resize->bilinear;
    NN_REQUIRE(call, may_combine || !(resize->align_corners && resize->half_pixel_centers),
               nn_input(call, "half_pixel_centers"), "cannot be true together with align_corners");
    NN_TRY(nn_read_image(call, &resize->input_image));
    nn_image *image = &resize->output_image;
    *image = resize->input_image;
    NN_TRY(read_size(call, "output_width", "width_scale", image->width, &image->width));
    return read_size(call, "output_height", "height_scale", image->height, &image->height);
}

static uint32_t clamp_position(float position, uint32_t size) {
    return (uint32_t)fmin(fmax(position, 0), size - 1);
}

/* Positions are FP32, as in the frameworks that train models, so that ties fall the same way. */
static nn_resize_source locate(const nn_resize *resize, uint32_t input, uint32_t output,
                               uint32_t position) {
    float step = resize->align_corners && output > 1 ? (float)(input - 1) / (float)(output - 1)
                                                     : (float)input / (float)output;
    float offset = resize->half_pixel_centers ? 0.5F : 0;
    float source = ((float)position + offset) * step;
    if (!resize->bilinear) {
        uint32_t nearest =
            clamp_position(resize->align_corners ? roundf(source) : floorf(source), input);
        return (nn_resize_source){nearest, nearest, 0};
    }
    source -= offset;
    return (nn_resize_source){clamp_position(floorf(source), input),
                              clamp_position(ceilf(source), input), source - floorf(source)};
}

nn_resize_source nn_resize_row(const nn_resize *resize, uint32_t y) {
    return locate(resize, resize->input_image.height, resize->output_image.height, y);
}

nn_resize_source nn_resize_column(const nn_resize *resize, uint32_t x) {
    return locate(resize, resize->input_image.width, resize->output_image.width, x);
}

static int infer(const nn_call *call) {
    nn_resize resize;
    NN_TRY(nn_read_resize(call, &resize));
    resize.output->shape = nn_image_shape(resize.output_image);
    return 0;
}

static float sample_row(const nn_resize *resize, nn_image_position at, uint32_t y) {
    nn_resize_source column = nn_resize_column(resize, at.x);
    at.y = y;
    at.x = column.first;
    float left = nn_load_centered(resize->input, nn_image_index(&resize->input_image, at));
    if (!resize->bilinear) return left;
    at.x = column.second;
    float right = nn_load_centered(resize->input, nn_image_index(&resize->input_image, at));
    return nn_interpolate(left, right, column.fraction);
}

static int compute(const nn_call *call) {
    nn_resize resize;
    NN_TRY(nn_read_resize(call, &resize));
    nn_quantized_bounds bounds = nn_bounds_of(resize.output, NN_UNBOUNDED);
    size_t count = nn_element_count(resize.output), unpolled = 0;
    for (size_t i = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, 4));
        nn_image_position at = nn_image_locate(&resize.output_image, i);
        nn_resize_source row = nn_resize_row(&resize, at.y);
        float value = sample_row(&resize, at, row.first);
        if (resize.bilinear)
            value = nn_interpolate(value, sample_row(&resize, at, row.second), row.fraction);
        if (nn_is_quantized(resize.output))
            nn_store_scaled(resize.output, i, value, bounds);
        else
            nn_store(resize.output, i, value);
    }
    return 0;
}

#define OPTIONS                                                                                    \
    NN_OPTIONAL_LAYOUT, NN_OPTIONAL_PARAMETER("align_corners", NN_SCALAR_BOOL),                    \
        NN_OPTIONAL_PARAMETER("half_pixel_centers", NN_SCALAR_BOOL)

static const nn_operand_rule by_shape[] = {{"input", NN_T, NN_RANK(4)},
                                           NN_PARAMETER("output_width", NN_SCALAR_I32),
                                           NN_PARAMETER("output_height", NN_SCALAR_I32),
                                           OPTIONS};
static const nn_operand_rule by_scale[] = {{"input", NN_T, NN_RANK(4)},
                                           NN_PARAMETER("width_scale", NN_U),
                                           NN_PARAMETER("height_scale", NN_U),
                                           OPTIONS};
static const nn_operand_rule outputs[] = {{"output", NN_T, NN_RANK(4), NN_SAME_QUANTIZATION}};
static const nn_type_row types[] = {NN_FLOAT_ROWS, NN_QUANTIZED_ROWS};
static const nn_form forms[] = {
    {NN_LIST(by_shape), NN_LIST(outputs), NN_LIST(types)},
    {NN_LIST(by_scale), NN_LIST(outputs), NN_LIST(types)},
};

NN_OPERATION(RESIZE_BILINEAR, .summary = "Resizes images by interpolating among four pixels.",
             .forms = NN_LIST(forms), .infer = infer, .outline = nn_outline_image,
             .compute = compute);
NN_OPERATION(RESIZE_NEAREST_NEIGHBOR, .summary = "Resizes images by taking the nearest pixel.",
             .forms = NN_LIST(forms), .infer = infer, .outline = nn_outline_image,
             .compute = compute);
