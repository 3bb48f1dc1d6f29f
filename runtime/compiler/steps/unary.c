#include "runtime/compiler/steps/unary.h"

#include <string.h>

#include "runtime/compiler/steps/copy.h"
#include "runtime/compiler/steps/math_step.h"
#include "runtime/compiler/steps/unary_16.h"
#include "runtime/ops/unary.h"

static nn_tiling tile_elements(const nn_graph *graph, const nn_node *node, double element_ns) {
    return nn_plan_tiles(graph, 1, nn_element_count(&node->outputs[0]->tensor), NN_CUT_ELEMENTS,
                         element_ns);
}

typedef struct table_step {
    nn_math_step base;
    uint8_t table[NN_TABLE_ENTRIES];
} table_step;

static void run_table(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const table_step *step = run->parameters;
    nn_tile tile = nn_tile_of(&step->base.tiling, index);
    step->base.kernels->look_up(step->table, tile.columns,
                                (const uint8_t *)run->inputs[0] + tile.first_column,
                                (uint8_t *)run->outputs[0] + tile.first_column);
}

static bool lower_table(nn_graph *graph, nn_node *node) {
    size_t unchanged = 0;
    for (size_t i = 0; i < NN_TABLE_ENTRIES; i++) unchanged += node->fusion.table[i] == i;
    if (unchanged == NN_TABLE_ENTRIES) {
        nn_lower_to_copy(graph, node, 1);
        return true;
    }
    table_step step = {.base.tiling = tile_elements(graph, node, NN_SIMPLE_ELEMENT_NS)};
    memcpy(step.table, node->fusion.table, sizeof step.table);
    nn_set_math_step(graph, node, "table", NN_STORED_Q8, &step, sizeof step, run_table);
    node->step.overwritable_inputs = 1;
    return true;
}

typedef struct unary_step {
    nn_math_step base;
    nn_unary_parameters parameters;
} unary_step;

static void run_unary(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const unary_step *step = run->parameters;
    const nn_format *format = &step->parameters.format;
    nn_tile tile = nn_tile_of(&step->base.tiling, index);
    step->base.kernels->unary(&step->parameters, tile.columns,
                              nn_element_address(format, run->inputs[0], tile.first_column),
                              nn_element_address(format, run->outputs[0], tile.first_column));
}

#define SIMPLE NN_SIMPLE_ELEMENT_NS
#define COSTLY NN_COSTLY_ELEMENT_NS
#define COST_OF(name, cost, formula) [NN_UNARY_##name] = (cost),
static const double element_ns_of[] = {NN_UNARY_KERNELS(COST_OF)};

/* `unary` gives the parameters and the bounds. */
static bool set_unary_step(nn_graph *graph, nn_node *node, nn_unary_function function,
                           const nn_unary *unary) {
    const nn_tensor *output = &node->outputs[0]->tensor;
    if (output->type != NN_F32 && output->type != NN_F16) return false;
    unary_step step = {
        .base.tiling = tile_elements(graph, node, element_ns_of[function]),
        .parameters = {.function = function, .alpha = unary->alpha, .beta = unary->beta}};
    nn_format_of(output, (nn_range){(float)unary->lowest, (float)unary->highest},
                 &step.parameters.format);
    nn_set_math_step(graph, node, "unary", step.parameters.format.storage, &step, sizeof step,
                     run_unary);
    node->step.overwritable_inputs = 1;
    return true;
}

/* For the rows that leave floats to their reference code. */
enum { NN_UNARY_NONE = -1 };

static bool lower_unary(nn_graph *graph, nn_node *node, int function) {
    nn_call call = nn_node_call(graph, node);
    nn_unary unary = nn_read_unary(&call);
    if (unary.output->type == NN_QS16) return nn_lower_unary_16(graph, node, &call);
    if (function == NN_UNARY_NONE || (function == NN_UNARY_ELU && !(unary.alpha >= 0)))
        return false;
    if (function == NN_UNARY_GELU && unary.approximate) function = NN_UNARY_GELU_BY_TANH;
    return set_unary_step(graph, node, function, &unary);
}

#define REAL(prefix, NAME, kernel, ...)                                                            \
    static bool lower_##NAME(nn_graph *graph, nn_node *node) {                                     \
        return lower_unary(graph, node, NN_UNARY_##kernel);                                        \
    }                                                                                              \
    NN_LOWERING(prefix##_##NAME, lower_##NAME);
#define NUMBER REAL
#include "runtime/ops/unary_rows.h"

static const nn_unary unbounded = {.lowest = -INFINITY, .highest = INFINITY};

/* Variances, norms and the usual approximation of GELU are often written with these powers. */
static bool lower_power(nn_graph *graph, nn_node *node) {
    static const struct {
        double exponent;
        nn_unary_function function;
    } powers[] = {{-1, NN_UNARY_RECIPROCAL},  {-0.5, NN_UNARY_INVERSE_HALF_POWER},
                  {0.5, NN_UNARY_HALF_POWER}, {1, NN_UNARY_CLAMP},
                  {2, NN_UNARY_SQUARE},       {3, NN_UNARY_CUBE}};
    const nn_tensor *exponent = &node->inputs[1]->tensor;
    if (!exponent->data || nn_element_count(exponent) != 1) return false;
    for (size_t i = 0; i < NN_COUNT(powers); i++)
        if (nn_load(exponent, 0) == powers[i].exponent)
            return set_unary_step(graph, node, powers[i].function, &unbounded);
    return false;
}

static bool lower_swish(nn_graph *graph, nn_node *node) {
    return set_unary_step(graph, node, NN_UNARY_SWISH, &unbounded);
}

typedef struct conversion_step {
    nn_math_step base;
    nn_conversion_parameters parameters;
} conversion_step;

static void run_conversion(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const conversion_step *step = run->parameters;
    const nn_conversion_parameters *parameters = &step->parameters;
    nn_tile tile = nn_tile_of(&step->base.tiling, index);
    step->base.kernels->convert(
        parameters, tile.columns,
        nn_element_address(&parameters->input, run->inputs[0], tile.first_column),
        nn_element_address(&parameters->output, run->outputs[0], tile.first_column));
}

static bool conversion_format(nn_tensor tensor, bool is_cast, nn_format *format) {
    if (is_cast) tensor.zero_point = 0;
    *format = nn_plain_format(NN_STORED_I32);
    return tensor.type == NN_I32 || nn_format_of(&tensor, NN_UNBOUNDED, format);
}

static bool lower_conversion(nn_graph *graph, nn_node *node) {
    const nn_tensor *input = &node->inputs[0]->tensor, *output = &node->outputs[0]->tensor;
    bool is_cast = nn_node_is(node, ANEURALNETWORKS_CAST);
    if (is_cast && input->type == output->type && input->type != NN_BOOL8) {
        nn_lower_to_copy(graph, node, 1);
        return true;
    }
    bool quantizes = nn_node_is(node, ANEURALNETWORKS_QUANTIZE);
    bool rescales = quantizes && nn_is_quantized(input);
    conversion_step step = {
        .base.tiling = tile_elements(graph, node, NN_SIMPLE_ELEMENT_NS),
        .parameters = {.factor = is_cast     ? 1
                                 : rescales  ? input->scale / output->scale
                                 : quantizes ? output->scale
                                             : input->scale,
                       .divides = quantizes && !rescales},
    };
    nn_format *from = &step.parameters.input, *to = &step.parameters.output;
    if (!conversion_format(*input, is_cast, from) || !conversion_format(*output, is_cast, to))
        return false;
    /* Storing quantized numbers rounds, where CAST truncates. */
    if (is_cast && nn_is_scaled(to->storage) && from->storage != NN_STORED_I32) return false;
    nn_set_math_step(graph, node, "convert", to->storage, &step, sizeof step, run_conversion);
    return true;
}

NN_FUSED_LOWERING(NN_FUSED_TABLE, lower_table);
NN_FUSED_LOWERING(NN_FUSED_SWISH, lower_swish);
NN_LOWERING(ANEURALNETWORKS_POW, lower_power);
NN_LOWERING(ANEURALNETWORKS_QUANTIZE, lower_conversion);
NN_LOWERING(ANEURALNETWORKS_DEQUANTIZE, lower_conversion);
NN_LOWERING(ANEURALNETWORKS_CAST, lower_conversion);
