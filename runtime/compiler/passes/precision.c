/* Runs an FP32 graph in BF16 or FP16. docs/precision.md states the rules. */
#include "runtime/compiler/constants.h"
#include "runtime/compiler/passes/passes.h"
#include "runtime/compiler/steps/layer.h"
#include "runtime/compiler/steps/math_step.h"
#include "runtime/model/signature.h"

/* Matrix instructions work on two rows and four elements of depth at once. */
static const nn_gemm_kernel *choose_bfloat_gemm(const nn_graph *graph, const nn_layer *layer) {
    const nn_gemm_kernel *const *kernels = graph->target.kernels->layers.gemm;
    bool is_thin = layer->batches * layer->height.output * layer->width.output == 1 ||
                   layer->input_channels / layer->groups <= 2;
    return kernels[is_thin && kernels[NN_GEMM_THIN_BF16] ? NN_GEMM_THIN_BF16 : NN_GEMM_BF16];
}

/* The conversion of the input becomes part of the layer, which does it a band at a time. */
void nn_use_bfloats(nn_graph *graph) {
    if (graph->target.precision != NNAPID_PRECISION_BF16) return;
    for (nn_node *node = graph->first; node; node = node->next) {
        bool has_bfloat_form = nn_node_is(node, ANEURALNETWORKS_CONV_2D) ||
                               nn_node_is(node, ANEURALNETWORKS_FULLY_CONNECTED);
        if (!has_bfloat_form || node->outputs[0]->tensor.type != NN_F32 ||
            !nn_lift_layer(graph, node))
            continue;
        nn_node *lifted = node->outputs[0]->producer;
        nn_layer *layer = nn_layer_of(lifted);
        layer->gemm = choose_bfloat_gemm(graph, layer);
        lifted->label = nn_graph_text(graph, "TO_BF16+%s", lifted->label);
    }
}

static bool fits_halves(const nn_tensor *constant) {
    const float *values = constant->data, first_to_overflow = 65520;
    bool overflows = false;
    for (size_t i = 0, count = nn_element_count(constant); i < count; i++)
        overflows |= fabsf(values[i]) >= first_to_overflow && isfinite(values[i]);
    return !overflows;
}

/* Scalars such as an epsilon or a resize's scale keep their precision, as operations read either
 * kind. Only one that becomes the output's elements follows the tensors. */
static bool becomes_half(const nn_node *node, uint32_t operand) {
    int32_t type = node->inputs[operand]->tensor.type; /* The outputs follow the inputs. */
    return type == NN_F32 ||
           (type == NN_SCALAR_F32 && nn_node_input_flags(node, operand) & NN_ELEMENT_VALUE);
}

static int32_t half_type(int32_t type) {
    return type == NN_F32 ? NN_F16 : type == NN_SCALAR_F32 ? NN_SCALAR_F16 : type;
}

static bool can_use_halves(nn_graph *graph, const nn_node *node) {
    bool has_floats = false;
    if (node->fusion.kind == NN_FUSED_LAYER && node->fusion.layer->compressed) return false;
    for (uint32_t i = 0; i < node->input_count + node->output_count; i++) {
        nn_value *operand = node->inputs[i];
        if (!becomes_half(node, i)) continue;
        if (nn_is_constant(operand) && !operand->twin &&
            !nn_constant_satisfies(graph, operand, fits_halves))
            return false;
        has_floats = true;
    }
    return has_floats && !(node->definition ? node->definition->is_exact
                                            : node->fusion.kind == NN_FUSED_ATTENTION);
}

/* Gives the node its operation's FP16 form, if there is one. */
static bool take_half_form(nn_graph *graph, nn_node *node) {
    nn_call call = nn_node_call(graph, node);
    nn_tensor *operands = (nn_tensor *)call.inputs;
    nn_error unwanted;
    call.error = &unwanted;
    for (uint32_t i = 0; i < node->input_count + node->output_count; i++)
        operands[i].type = half_type(operands[i].type);
    if (nn_match_signature(&call)) return false;
    node->form = call.form;
    return true;
}

static nn_value *add_twin(nn_graph *graph, nn_value *value) {
    value->twin = nn_graph_value(graph, &value->tensor);
    value->twin->tensor.type = half_type(value->tensor.type);
    return value->twin;
}

static nn_value *half_input(nn_graph *graph, nn_node *reader, nn_value *value) {
    if (value->twin) return value->twin;
    nn_value *twin = add_twin(graph, value);
    if (value->tensor.omitted) return twin;
    if (!nn_is_constant(value) || !nn_is_small(value)) {
        nn_fold_constants(graph,
                          nn_graph_add(graph, reader, ANEURALNETWORKS_CAST, &value, 1, twin));
        return twin;
    }
    nn_conversion_parameters conversion = {nn_plain_format(NN_STORED_F32),
                                           nn_plain_format(NN_STORED_F16), .factor = 1};
    size_t count = nn_element_count(&value->tensor);
    twin->tensor.data = nn_graph_allocate(graph, count, sizeof(uint16_t));
    graph->target.kernels->math->convert(&conversion, count, value->tensor.data, twin->tensor.data);
    return twin;
}

/* A layer on a picture reads it in FP32, which spares the arena a copy and costs little time. */
static bool reads_picture(const nn_layer *layer, const nn_value *input) {
    const size_t most_channels = 4;
    return input->is_input && !nn_layer_is_depthwise(layer) &&
           layer->input_channels <= most_channels && layer->height.filter > 1;
}

/* Each result is also cast back, which is dead code unless something needs it in FP32. */
static void use_halves(nn_graph *graph, nn_node *node) {
    nn_layer *layer = nn_layer_of(node);
    bool keeps_input = layer && reads_picture(layer, node->inputs[NN_LAYER_INPUT]);
    if (keeps_input) layer->gemm = graph->target.kernels->layers.gemm[NN_GEMM_F16];
    for (uint32_t i = keeps_input ? NN_LAYER_FILTER : 0; i < node->input_count; i++)
        if (becomes_half(node, i))
            nn_node_set_input(node, i, half_input(graph, node, node->inputs[i]));
    for (uint32_t i = 0; i < node->output_count; i++) {
        nn_value *output = node->outputs[i];
        if (output->tensor.type != NN_F32) continue;
        nn_node_set_output(node, i, add_twin(graph, output));
        nn_graph_add(graph, node->next, ANEURALNETWORKS_CAST, &output->twin, 1, output);
    }
}

/* Only FP16 arithmetic makes halves faster, and then the products must repay the conversions. */
static bool is_faster_in_halves(const nn_graph *graph) {
    const uint64_t products_per_conversion = 64, products_per_step = 1 << 14;
    uint64_t products = 0, cost = 0;
    if (!graph->target.kernels->layers.gemm[NN_GEMM_HALF_SUMS]) return false;
    for (const nn_node *node = graph->first; node; node = node->next) {
        const nn_layer *layer = nn_layer_of(node);
        if (layer && layer->input.type == NN_F32) products += nn_layer_multiply_adds(layer);
        for (uint32_t i = 0; i < node->input_count + node->output_count; i++) {
            const nn_value *operand = node->inputs[i];
            if (operand->tensor.type == NN_F32 && (operand->is_input || operand->is_output))
                cost += products_per_step +
                        products_per_conversion * nn_element_count(&operand->tensor);
        }
    }
    return products > cost;
}

void nn_use_halves(nn_graph *graph) {
    nn_target *target = &graph->target;
    if (target->precision == NNAPID_PRECISION_DEFAULT && target->relaxed &&
        is_faster_in_halves(graph))
        target->precision = NNAPID_PRECISION_FP16;
    if (target->precision != NNAPID_PRECISION_FP16) return;
    for (nn_node *node = graph->first; node; node = node->next)
        if (can_use_halves(graph, node) && (!node->definition || take_half_form(graph, node)))
            use_halves(graph, node);
}
