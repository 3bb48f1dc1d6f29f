/* A function of two straight pieces is computed. Any other is a table that its reference code
 * fills. */
#include "runtime/compiler/steps/unary_16.h"

#include "runtime/compiler/recipe.h"
#include "runtime/compiler/steps/math_step.h"
#include "runtime/model/half.h"
#include "runtime/ops/unary.h"

enum { ENTRIES = UINT16_MAX + 1 };

typedef struct unary_step {
    nn_math_step base;
    nn_slope_parameters slopes;
} unary_step;

static void run_slopes(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const unary_step *step = run->parameters;
    nn_tile tile = nn_tile_of(&step->base.tiling, index);
    step->base.kernels->apply_slopes(&step->slopes, tile.columns,
                                     (const int16_t *)run->inputs[0] + tile.first_column,
                                     (int16_t *)run->outputs[0] + tile.first_column);
}

static void run_table(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const unary_step *step = run->parameters;
    nn_tile tile = nn_tile_of(&step->base.tiling, index);
    const uint16_t *table = run->weights[0], *input = run->inputs[0];
    uint16_t *output = run->outputs[0];
    for (size_t i = tile.first_column; i < tile.first_column + tile.columns; i++)
        output[i] = table[input[i]];
}

static float bound_in_steps(double bound, const nn_tensor *output) {
    return (float)fmin(fmax(rint(bound / output->scale), INT16_MIN), INT16_MAX);
}

static bool read_slopes(int32_t code, const nn_unary *unary, nn_slope_parameters *slopes) {
    *slopes = (nn_slope_parameters){.input_scale = unary->input->scale,
                                    .output_scale = unary->output->scale,
                                    .negative_slope = 1,
                                    .positive_slope = 1};
    nn_format_of(unary->input, NN_UNBOUNDED, &slopes->input);
    slopes->output =
        (nn_format){NN_STORED_Q16, .lowest = bound_in_steps(unary->lowest, unary->output),
                    .highest = bound_in_steps(unary->highest, unary->output)};
    switch (code) {
    case NNAPID_LEAKY_RELU: slopes->negative_slope = unary->alpha; return !isnan(unary->alpha);
    case ANEURALNETWORKS_ABS: slopes->negative_slope = -1; return true;
    case ANEURALNETWORKS_NEG: slopes->negative_slope = slopes->positive_slope = -1; return true;
    case ANEURALNETWORKS_RELU:
    case ANEURALNETWORKS_RELU1:
    case ANEURALNETWORKS_RELU6:
    case NNAPID_CLAMP: return true;
    default: return false;
    }
}

/* The reference code works in place, on every number in turn. */
static void fill_table(const void *context, const void *const *sources, void *table) {
    (void)sources;
    nn_call call = *(const nn_call *)context;
    for (size_t i = 0; i < ENTRIES; i++) ((uint16_t *)table)[i] = (uint16_t)i;
    nn_tensor *input = (nn_tensor *)call.inputs;
    input->shape = call.outputs->shape = (nn_shape){1, {ENTRIES}};
    input->data = call.outputs->data = table;
    call.control = NULL; /* Nothing else could make it fail. */
    (void)nn_compute_reference(&call);
}

static const nn_recipe *table_recipe(nn_graph *graph, const nn_call *call, const nn_unary *unary) {
    nn_call *kept = nn_graph_allocate(graph, 1, sizeof *kept);
    *kept = *call;
    nn_recipe *recipe = nn_table_recipe(graph, fill_table, kept, ENTRIES * sizeof(uint16_t));
    NN_NOTE(graph, recipe, (uintptr_t)call->definition, nn_float_bits(unary->input->scale),
            nn_float_bits(unary->output->scale), nn_float_bits(unary->alpha),
            nn_float_bits(unary->beta), unary->approximate);
    return recipe;
}

bool nn_lower_unary_16(nn_graph *graph, nn_node *node, const nn_call *call) {
    nn_unary unary = nn_read_unary(call);
    size_t count = nn_element_count(unary.output);
    unary_step step = {.base.tiling =
                           nn_plan_tiles(graph, 1, count, NN_CUT_ELEMENTS, NN_COSTLY_ELEMENT_NS)};
    bool has_slopes = read_slopes(call->definition->code, &unary, &step.slopes);
    /* A few elements would never repay a table. */
    if (!has_slopes && count < NN_BLOCK) return false;
    nn_set_math_step(graph, node, has_slopes ? "slopes" : "table", NN_STORED_Q16, &step,
                     sizeof step, has_slopes ? run_slopes : run_table);
    if (!has_slopes) node->step.recipes[0] = table_recipe(graph, call, &unary);
    node->step.overwritable_inputs = 1;
    return true;
}
