#include "runtime/ops/table.h"
#include "runtime/tests/sketch.h"

enum { MOST_CHANNELS = 257, OPERANDS_BEFORE_LOOP_VALUES = 2, OPERANDS_BEFORE_BRANCH_VALUES = 3 };

static int declare(nn_model *model, nn_tensor tensor, uint32_t unknown_dimensions,
                   nn_error *error) {
    for (uint32_t axis = 0; axis < tensor.shape.rank; axis++)
        if (unknown_dimensions >> axis & 1) tensor.shape.dims[axis] = 0;
    ANeuralNetworksOperandType type = {tensor.type, tensor.shape.rank,
                                       tensor.shape.rank ? tensor.shape.dims : NULL, tensor.scale,
                                       tensor.zero_point};
    return nn_model_add_operand(model, &type, error);
}

static int add_constant(nn_model *model, nn_tensor tensor, const void *value, nn_error *error) {
    NN_TRY(declare(model, tensor, 0, error));
    return nn_model_copy_value(model, model->operand_count - 1, value, nn_tensor_bytes(&tensor),
                               error);
}

/* Gives a subgraph its next output: a test of `input`, or else it doubled in value or in size. */
static int add_subgraph_output(nn_model *model, uint32_t input, bool is_test, uint8_t variant,
                               nn_error *error) {
    static const int64_t zero = 0;
    nn_tensor like = model->operands[input].tensor, scalar = {NN_SCALAR_I32};
    nn_tensor threshold = {like.type, {1, {1}}, like.scale, like.zero_point};
    const char *name = is_test       ? variant % 2 ? "GREATER" : "LESS"
                       : variant % 2 ? "CONCATENATION"
                                     : "ADD";
    uint32_t constant = model->operand_count, output = constant + 1;
    uint32_t inputs[] = {input, is_test ? constant : input, constant};
    NN_TRY(add_constant(model, is_test ? threshold : scalar, &zero, error));
    NN_TRY(declare(model, is_test ? (nn_tensor){NN_BOOL8, {1, {1}}} : like, variant / 2, error));
    return nn_model_add_operation(model, nn_find_operation_named(name), is_test ? 2 : 3, inputs, 1,
                                  &output, error);
}

static int describe_subgraph(const sketch *graph, const sketch_operation *caller, uint32_t place,
                             nn_model *model, nn_error *error) {
    bool is_loop = caller->definition->code == ANEURALNETWORKS_WHILE;
    bool is_test = is_loop && place == 0;
    uint8_t variant = graph->operands[caller->inputs[place]].variant;
    uint32_t inputs[SKETCH_MOST_LISTED], outputs[SKETCH_MOST_LISTED], count = 0;
    uint32_t first = is_loop ? OPERANDS_BEFORE_LOOP_VALUES : OPERANDS_BEFORE_BRANCH_VALUES;
    for (; first + count < caller->input_count; count++) {
        const sketch_operand *value = &graph->operands[caller->inputs[first + count]];
        NN_TRY(declare(model, value->tensor, variant / 2, error));
        inputs[count] = count;
    }
    uint32_t output_count = is_test && count ? 1 : count;
    for (uint32_t i = 0; i < output_count; i++) {
        NN_TRY(add_subgraph_output(model, i, is_test, variant, error));
        outputs[i] = model->operand_count - 1;
    }
    NN_TRY(nn_model_identify(model, count, inputs, output_count, outputs, error));
    return nn_model_finish(model, error);
}

static int add_operation(const sketch *graph, const sketch_operation *operation, nn_model *model,
                         nn_error *error) {
    for (uint32_t i = 0; i < operation->input_count; i++) {
        if (graph->operands[operation->inputs[i]].lifetime != NN_SUBGRAPH) continue;
        nn_model *subgraph = nn_model_create();
        int status = describe_subgraph(graph, operation, i, subgraph, error);
        if (status == 0)
            status = nn_model_set_subgraph(model, operation->inputs[i], subgraph, error);
        nn_model_release(subgraph);
        NN_TRY(status);
    }
    return nn_model_add_operation(model, operation->definition, operation->input_count,
                                  operation->inputs, operation->output_count, operation->outputs,
                                  error);
}

static int add_channels(nn_model *model, uint32_t index, const sketch_operand *operand,
                        nn_error *error) {
    static const float scale_choices[] = {0.125f, 0.037f, 1e-38f, 1e30f};
    float scales[MOST_CHANNELS];
    int32_t zero_points[MOST_CHANNELS];
    uint32_t axis = operand->variant % 4, count = operand->tensor.shape.dims[axis];
    if (count > MOST_CHANNELS) count = MOST_CHANNELS;
    for (uint32_t i = 0; i < count; i++) {
        scales[i] = scale_choices[i * (operand->variant / 4) % NN_COUNT(scale_choices)];
        zero_points[i] = (uint8_t)(i * 85);
    }
    bool is_symmetric = nn_type(operand->tensor.type)->is_symmetric;
    nn_channel_quantization channels = {axis, count, scales, is_symmetric ? NULL : zero_points};
    return nn_model_set_channels(model, index, &channels, error);
}

static int add_operand(nn_model *model, const sketch_operand *operand, nn_error *error) {
    uint32_t index = model->operand_count;
    bool is_input = operand->lifetime == NN_MODEL_INPUT;
    NN_TRY(declare(model, operand->tensor, is_input ? operand->unknown_dimensions : 0, error));
    if (nn_type(operand->tensor.type)->is_per_channel)
        NN_TRY(add_channels(model, index, operand, error));
    if (operand->lifetime == NN_NO_VALUE) return nn_model_copy_value(model, index, NULL, 0, error);
    if (operand->lifetime != NN_CONSTANT) return 0;
    return nn_model_refer_to_value(model, index, operand->tensor.data, operand->bytes, NULL, error);
}

int sketch_describe(const sketch *graph, nn_model *model, nn_error *error) {
    uint32_t inputs[SKETCH_MOST_OPERANDS], outputs[SKETCH_MOST_OPERANDS];
    uint32_t input_count = 0, output_count = 0;
    model->extended = graph->extended;
    model->relaxed = graph->relaxed;
    for (uint32_t i = 0; i < graph->operand_count; i++) {
        const sketch_operand *operand = &graph->operands[i];
        bool is_hidden = graph->hides_temporaries && operand->is_read && !operand->stays_visible;
        NN_TRY(add_operand(model, operand, error));
        if (operand->lifetime == NN_MODEL_INPUT) inputs[input_count++] = i;
        if (operand->lifetime == NN_TEMPORARY && !is_hidden) outputs[output_count++] = i;
    }
    for (uint32_t i = 0; i < graph->operation_count; i++)
        NN_TRY(add_operation(graph, &graph->operations[i], model, error));
    NN_TRY(nn_model_identify(model, input_count, inputs, output_count, outputs, error));
    return nn_model_finish(model, error);
}
