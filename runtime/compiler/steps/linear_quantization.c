/* The steps that turn reals into bytes and back by scales that arrive with the run. */
#include "runtime/ops/linear_quantization.h"
#include "runtime/compiler/steps/math_step.h"

typedef struct linear_step {
    nn_math_step base;
    nn_tensor input, scale;
    nn_linear_quantization linear; /* Of the two tensors above. */
    nn_format reals;
    bool quantizes, is_signed;
} linear_step;

static nn_conversion_parameters conversion_of(const linear_step *step, float scale,
                                              int32_t zero_point) {
    uint8_t flip = step->is_signed ? 0x80 : 0;
    nn_format bytes = {NN_STORED_Q8, flip, zero_point + flip,
                       (float)(step->linear.lowest - zero_point),
                       (float)(step->linear.highest - zero_point)};
    return step->quantizes ? (nn_conversion_parameters){step->reals, bytes, scale, true}
                           : (nn_conversion_parameters){bytes, step->reals, scale};
}

static void run_linear(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const linear_step *step = run->parameters;
    const uint8_t *zeros = run->inputs[NN_LINEAR_ZERO_POINT];
    nn_tile tile = nn_tile_of(&step->base.tiling, index);
    for (size_t at = tile.first_column, end = at + tile.columns, count; at < end; at += count) {
        size_t block = nn_scale_index(&step->linear, at, &count);
        uint8_t zero = zeros ? zeros[block] : 0;
        nn_conversion_parameters conversion =
            conversion_of(step, ((const float *)run->inputs[NN_LINEAR_SCALE])[block],
                          step->is_signed ? (int8_t)zero : zero);
        count = nn_min(count, end - at);
        step->base.kernels->convert(&conversion, count,
                                    nn_element_address(&conversion.input, run->inputs[0], at),
                                    nn_element_address(&conversion.output, run->outputs[0], at));
    }
}

static bool lower_linear(nn_graph *graph, nn_node *node) {
    nn_call call = nn_node_glance(graph, node);
    linear_step step = {.quantizes = nn_node_is(node, NNAPID_QUANTIZE_LINEAR)};
    nn_graph_require(graph, nn_read_linear_quantization(&call, &step.linear));
    const nn_tensor *bytes = step.quantizes ? call.outputs : call.inputs;
    size_t first_run;
    nn_scale_index(&step.linear, 0, &first_run);
    if (nn_type(bytes->type)->size != 1 || first_run < NN_BLOCK / 2) return false;
    nn_format_of(step.quantizes ? call.inputs : call.outputs, NN_UNBOUNDED, &step.reals);
    step.is_signed = bytes->type == NN_I8;
    step.input = *step.linear.input, step.scale = *step.linear.scale;
    step.base.tiling =
        nn_plan_tiles(graph, 1, nn_element_count(bytes), NN_CUT_ELEMENTS, NN_SIMPLE_ELEMENT_NS);
    nn_set_math_step(graph, node, "convert", NN_STORED_Q8, &step, sizeof step, run_linear);
    linear_step *kept = (linear_step *)node->step.parameters;
    kept->linear.input = &kept->input, kept->linear.scale = &kept->scale;
    return true;
}

/* Each task leaves the least and the greatest of its piece in the scratch. */
static void find_range(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const nn_math_step *step = run->parameters;
    nn_tile tile = nn_tile_of(&step->tiling, index);
    for (size_t i = 0; i < 2; i++) {
        nn_fold_parameters fold = {i ? NN_FOLD_MAXIMUM : NN_FOLD_MINIMUM,
                                   nn_plain_format(NN_STORED_F32), nn_plain_format(NN_STORED_F32),
                                   1, 1};
        step->kernels->fold_rows(&fold, 1, tile.columns,
                                 (const float *)run->inputs[0] + tile.first_column,
                                 (float *)run->scratch + 2 * index + i);
    }
}

static void round_to_range(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const nn_math_step *step = run->parameters;
    const nn_byte_scale *found = run->scratch;
    nn_tile tile = nn_tile_of(&step->tiling, index);
    nn_conversion_parameters conversion = {nn_plain_format(NN_STORED_F32),
                                           {NN_STORED_Q8, 0, found->zero_point,
                                            (float)-found->zero_point,
                                            (float)(UINT8_MAX - found->zero_point)},
                                           found->scale,
                                           true};
    step->kernels->convert(&conversion, tile.columns,
                           (const float *)run->inputs[0] + tile.first_column,
                           (uint8_t *)run->outputs[0] + tile.first_column);
}

static int run_dynamic(const nn_step_run *run) {
    size_t tasks = ((const nn_math_step *)run->parameters)->tiling.task_count;
    const float *ends = run->scratch;
    double lowest = 0, highest = 0;
    run->run_tasks(run, tasks, find_range);
    for (size_t i = 0; i < tasks; i++)
        lowest = nn_smaller(lowest, ends[2 * i]), highest = nn_larger(highest, ends[2 * i + 1]);
    nn_byte_scale found = *(nn_byte_scale *)run->scratch =
        nn_scale_for_range((float)lowest, (float)highest);
    run->run_tasks(run, tasks, round_to_range);
    *(float *)run->outputs[1] = found.scale;
    *(uint8_t *)run->outputs[2] = (uint8_t)found.zero_point;
    return 0;
}

static bool lower_dynamic(nn_graph *graph, nn_node *node) {
    nn_math_step step = {.tiling =
                             nn_plan_tiles(graph, 1, nn_element_count(&node->inputs[0]->tensor),
                                           NN_CUT_ELEMENTS, NN_SIMPLE_ELEMENT_NS)};
    nn_set_math_step(graph, node, "convert", NN_STORED_Q8, &step, sizeof step, NULL);
    node->step.run = run_dynamic;
    node->step.scratch_bytes = 2 * step.tiling.task_count * sizeof(float);
    return true;
}

NN_LOWERING(NNAPID_QUANTIZE_LINEAR, lower_linear);
NN_LOWERING(NNAPID_DEQUANTIZE_LINEAR, lower_linear);
NN_LOWERING(NNAPID_QUANTIZE_DYNAMICALLY, lower_dynamic);
