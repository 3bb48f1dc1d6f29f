#include "runtime/compiler/widen.h"

#include "runtime/compiler/steps/math_step.h"

bool nn_widen_constant(const nn_graph *graph, const nn_call *call) {
    int32_t code = call->definition->code;
    const nn_tensor *input = call->inputs, *output = call->outputs;
    bool is_of_halves = code == ANEURALNETWORKS_CAST && input->type == NN_F16;
    bool is_of_bytes = code == ANEURALNETWORKS_DEQUANTIZE && nn_type(input->type)->size == 1;
    if (!graph->target.kernels || !(is_of_halves || is_of_bytes) || output->type != NN_F32)
        return false;
    const nn_channel_quantization *channels = input->channels;
    size_t count = nn_element_count(input);
    size_t run =
        channels ? nn_shape_span(&input->shape, channels->axis + 1, input->shape.rank) : count;
    nn_conversion_parameters conversion = {
        nn_plain_format(is_of_bytes ? NN_STORED_Q8 : NN_STORED_F16), nn_plain_format(NN_STORED_F32),
        .factor = 1};
    nn_format *stored = &conversion.input;
    stored->flip = nn_type(input->type)->element == NN_ELEMENT_I8 ? 0x80 : 0;
    for (size_t at = 0, channel = 0; at < count; at += run) {
        if (is_of_bytes) {
            conversion.factor = channels ? channels->scales[channel] : input->scale;
            stored->zero_point =
                (channels ? channels->zero_points[channel] : input->zero_point) + stored->flip;
        }
        graph->target.kernels->math->convert(&conversion, run,
                                             nn_element_address(stored, input->data, at),
                                             (float *)output->data + at);
        if (channels && ++channel == channels->count) channel = 0;
    }
    return true;
}
