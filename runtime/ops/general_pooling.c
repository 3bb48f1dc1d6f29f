#include "runtime/ops/general_pooling.h"

#include "runtime/ops/integers.h"
#include "runtime/ops/pace.h"
#include "runtime/ops/pooling.h"

/* A stated size is what rounding down or up gives. */
static int slide_to_size(const nn_call *call, nn_sliding *sliding, uint32_t index) {
    nn_sliding_axis *axis = &sliding->axes[index];
    uint32_t stated = 0;
    NN_TRY(nn_read_spatial_entry(call, sliding, "output_sizes", index, 1, &stated));
    NN_TRY(nn_slide(call, sliding, index, NNAPID_ROUND_UP));
    if (!nn_sizes_agree(axis->output, stated))
        NN_TRY(nn_slide(call, sliding, index, NNAPID_ROUND_DOWN));
    NN_REQUIRE(call, nn_sizes_agree(axis->output, stated), nn_input(call, "output_sizes"),
               "holds %u, but %u whole windows fit spatial axis %u", stated, axis->output, index);
    axis->output = stated;
    return 0;
}

int nn_read_general_pooling(const nn_call *call, nn_general_pooling *pool) {
    *pool = (nn_general_pooling){nn_input(call, "input"),
                                 call->outputs,
                                 nn_output(call, "indexes"),
                                 .counts_padding = nn_flag(call, "counts_padding"),
                                 .reverses_axes = nn_flag(call, "reverses_axes"),
                                 .power = nn_float_or(call, "power", 1)};
    NN_REQUIRE(call, pool->power > 0, nn_input(call, "power"), "must be positive, not %g",
               pool->power);
    nn_sliding *sliding = &pool->sliding;
    int32_t rounding;
    NN_TRY(nn_read_code(call, "rounding", NNAPID_ROUND_UP_INSIDE, &rounding));
    NN_TRY(nn_read_sliding(call, sliding));
    for (uint32_t i = 0; i < sliding->axis_count; i++) {
        nn_sliding_axis *axis = &sliding->axes[i];
        axis->filter = axis->input;
        if (nn_input(call, "sizes"))
            NN_TRY(nn_read_spatial_entry(call, sliding, "sizes", i, 1, &axis->filter));
        NN_TRY(nn_input(call, "output_sizes") ? slide_to_size(call, sliding, i)
                                              : nn_slide(call, sliding, i, rounding));
        /* One window covers an axis of any size. */
        if (!nn_input(call, "sizes") && axis->output == NN_UNKNOWN_SIZE && axis->dilation == 1 &&
            sliding->padding == NNAPID_PADDING_EXPLICIT && !axis->before && !axis->after)
            axis->output = 1;
    }
    return 0;
}

static int infer(const nn_call *call) {
    nn_general_pooling pool;
    NN_TRY(nn_read_general_pooling(call, &pool));
    for (uint32_t i = 0; i < call->output_count; i++)
        call->outputs[i].shape = nn_sliding_output_shape(&pool.sliding, pool.sliding.channels);
    return 0;
}

static int outline(const nn_call *call) {
    for (uint32_t i = 0; i < call->output_count; i++)
        call->outputs[i].shape = nn_open_shape(call->inputs->shape.rank);
    return nn_parameters_are_known(call) ? infer(call) : 0;
}

/* What one channel of a window has gathered. */
typedef struct gathering {
    double total;
    int64_t largest_pixel;
    nn_integer largest_integer; /* Which a double may not hold. */
} gathering;

static void gather_integer(nn_integer value, int64_t pixel, gathering *window) {
    if (window->largest_pixel < 0 || value > window->largest_integer)
        *window = (gathering){.largest_pixel = pixel, .largest_integer = value};
}

static void gather(const nn_general_pooling *pool, int32_t code, double value, int64_t pixel,
                   gathering *window) {
    if (code != NNAPID_MAX_POOL)
        window->total += code == NNAPID_NORM_POOL ? pow(fabs(value), pool->power) : value;
    else if (window->largest_pixel < 0 || (!isnan(window->total) && !(value <= window->total)))
        *window = (gathering){value, pixel};
}

static size_t with_axes_reversed(const nn_sliding *sliding, size_t pixel) {
    size_t reversed = 0;
    for (uint32_t i = sliding->axis_count; i--; pixel /= sliding->axes[i].input)
        reversed = reversed * sliding->axes[i].input + pixel % sliding->axes[i].input;
    return reversed;
}

static void store_window(const nn_general_pooling *pool, int32_t code, size_t index, double total,
                         size_t terms) {
    size_t divisor = code == NNAPID_AVERAGE_POOL && terms ? terms : 1;
    if (nn_is_quantized(pool->output))
        nn_store_scaled(pool->output, index, (float)total * nn_average_multiplier(divisor),
                        nn_bounds_of(pool->output, NN_UNBOUNDED));
    else
        nn_store_raw(pool->output, index, pow(total / (double)divisor, 1.0 / pool->power));
}

static int compute(const nn_call *call) {
    nn_general_pooling pool;
    NN_TRY(nn_read_general_pooling(call, &pool));
    const nn_sliding *sliding = &pool.sliding;
    nn_sliding_counts counts = nn_count_sliding(sliding);
    size_t channels = sliding->channels, unpolled = 0;
    int32_t code = call->definition->code;
    bool is_integer = nn_type(pool.input->type)->is_integer;
    gathering *windows = nn_scratch(call, channels, sizeof *windows);
    if (!windows) return call->error->code;
    for (size_t i = 0; i < sliding->batches * counts.outputs; i++) {
        size_t batch = i / counts.outputs, output = i % counts.outputs, terms = 0;
        for (size_t channel = 0; channel < channels; channel++)
            windows[channel] = (gathering){0, -1};
        for (size_t tap = 0; tap < counts.taps; tap++) {
            NN_TRY(nn_pace(call, &unpolled, channels));
            int64_t pixel = nn_tap_pixel(sliding, output, tap);
            terms += pixel >= 0 || (pixel == NN_IN_PADDING && pool.counts_padding);
            for (size_t channel = 0; pixel >= 0 && channel < channels; channel++) {
                size_t at =
                    nn_sliding_index(sliding, counts.inputs, channels, batch, pixel, channel);
                if (is_integer)
                    gather_integer(nn_load_integer(pool.input, at), pixel, &windows[channel]);
                else
                    gather(&pool, code, nn_load_raw(pool.input, at) - pool.input->zero_point, pixel,
                           &windows[channel]);
            }
        }
        for (size_t channel = 0; channel < channels; channel++) {
            size_t at = nn_sliding_index(sliding, counts.outputs, channels, batch, output, channel);
            if (is_integer)
                nn_store_integer(pool.output, at, windows[channel].largest_integer);
            else
                store_window(&pool, code, at, windows[channel].total, terms);
            if (!pool.indexes) continue;
            int64_t pixel = windows[channel].largest_pixel;
            if (pixel >= 0 && pool.reverses_axes)
                pixel = (int64_t)with_axes_reversed(sliding, pixel);
            ((int64_t *)pool.indexes->data)[at] =
                pixel < 0 ? -1
                          : (int64_t)nn_sliding_index(sliding, counts.inputs, channels, batch,
                                                      pixel, channel);
        }
    }
    return 0;
}

// clang-format off
#define WINDOW \
    {"input", NN_T, NN_SLIDING_RANK}, NN_SPATIAL_LIST("sizes"), NN_SLIDING_OPERANDS, \
    NN_PARAMETER("rounding", NN_SCALAR_I32), NN_SPATIAL_LIST("output_sizes")
#define OUTPUT {"output", NN_T, NN_SLIDING_RANK, NN_SAME_QUANTIZATION}
// clang-format on
#define FUNCTIONS .infer = infer, .outline = outline, .compute = compute
#define FLOAT_ROWS                                                                                 \
    {{NN_F32}}, {{NN_F16}}, {                                                                      \
        {                                                                                          \
            NN_F64                                                                                 \
        }                                                                                          \
    }

static const nn_operand_rule outputs[] = {OUTPUT};

static const nn_type_row max_types[] = {FLOAT_ROWS, {{NN_QU8}}, {{NN_QS8}}, {{NN_QS16}},
                                        {{NN_U8}},  {{NN_I8}},  {{NN_U32}}, {{NN_I32}},
                                        {{NN_U64}}, {{NN_I64}}};
static const nn_operand_rule max_inputs[] = {
    WINDOW, NN_OPTIONAL_PARAMETER("reverses_axes", NN_SCALAR_BOOL)};
static const nn_operand_rule max_outputs[] = {
    OUTPUT, {"indexes", NN_I64, NN_SLIDING_RANK, NN_MAY_END_BEFORE}};
NN_EXTENSION_OPERATION(MAX_POOL,
                       .summary = "Finds the largest value in each window over any number of axes.",
                       .forms = NN_ONE_FORM(max_inputs, max_outputs, max_types), FUNCTIONS);

static const nn_type_row average_types[] = {FLOAT_ROWS, {{NN_QU8}}, {{NN_QS8}}, {{NN_QS16}}};
static const nn_operand_rule average_inputs[] = {WINDOW,
                                                 NN_PARAMETER("counts_padding", NN_SCALAR_BOOL)};
NN_EXTENSION_OPERATION(AVERAGE_POOL, .summary = "Averages each window over any number of axes.",
                       .forms = NN_ONE_FORM(average_inputs, outputs, average_types), FUNCTIONS);

static const nn_type_row norm_types[] = {FLOAT_ROWS};
static const nn_operand_rule norm_inputs[] = {WINDOW, NN_PARAMETER("power", NN_SCALAR_F32)};
NN_EXTENSION_OPERATION(NORM_POOL,
                       .summary = "Takes the p-norm of each window over any number of axes.",
                       .forms = NN_ONE_FORM(norm_inputs, outputs, norm_types), FUNCTIONS);
