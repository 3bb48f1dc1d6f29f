#include "runtime/ops/outlines.h"

#include "runtime/ops/window.h"

int nn_outline_rank(const nn_call *call, nn_tensor *output, uint32_t rank) {
    NN_REQUIRE(call, rank <= NN_MAX_RANK, output, "would have more than %d dimensions",
               NN_MAX_RANK);
    output->shape = nn_open_shape(rank);
    return 0;
}

enum { MOST_TRIED_INPUTS = 64, MOST_TRIED_OUTPUTS = 8 };

static bool try_size(const nn_call *call, uint32_t size, nn_tensor *outputs) {
    nn_tensor inputs[MOST_TRIED_INPUTS];
    for (uint32_t i = 0; i < call->input_count; i++) {
        inputs[i] = call->inputs[i];
        for (uint32_t axis = 0; axis < inputs[i].shape.rank; axis++)
            if (inputs[i].shape.dims[axis] == NN_UNKNOWN_SIZE) inputs[i].shape.dims[axis] = size;
    }
    for (uint32_t i = 0; i < call->output_count; i++) {
        outputs[i] = call->outputs[i];
        outputs[i].shape.unranked = false;
    }
    nn_error unwanted;
    nn_call trial = *call;
    trial.inputs = inputs;
    trial.outputs = outputs;
    trial.error = &unwanted;
    return call->definition->infer(&trial) == 0;
}

int nn_outline_by_trial(const nn_call *call) {
    const uint32_t much_divisible = 5040;
    nn_tensor first[MOST_TRIED_OUTPUTS], second[MOST_TRIED_OUTPUTS];
    if (call->input_count > MOST_TRIED_INPUTS || call->output_count > MOST_TRIED_OUTPUTS ||
        !nn_parameters_are_known(call) || !try_size(call, much_divisible, first) ||
        !try_size(call, 2 * much_divisible, second))
        return 0;
    for (uint32_t i = 0; i < call->output_count; i++)
        call->outputs[i].shape = nn_common_shape(&first[i].shape, &second[i].shape);
    return 0;
}

int nn_outline_same_rank(const nn_call *call) {
    for (uint32_t i = 0; i < call->output_count; i++)
        call->outputs[i].shape = nn_open_shape(call->inputs->shape.rank);
    return nn_outline_by_trial(call);
}

int nn_outline_listed_shape(const nn_call *call) {
    const nn_tensor *list = nn_input(call, "shape");
    if (list->shape.dims[0] == NN_UNKNOWN_SIZE) return 0;
    NN_TRY(nn_outline_rank(call, call->outputs, list->shape.dims[0]));
    const int32_t *sizes = list->data;
    for (uint32_t axis = 0; sizes && axis < list->shape.dims[0]; axis++)
        if (sizes[axis] >= 0) call->outputs->shape.dims[axis] = (uint32_t)sizes[axis];
    return 0;
}

int nn_outline_image(const nn_call *call) {
    nn_shape *shape = &call->outputs->shape;
    const nn_tensor *filter = nn_input(call, "filter");
    if (!nn_is_settled(call, "nchw")) return 0;
    bool nchw = nn_flag(call, "nchw");
    nn_image image = nn_image_of(&call->inputs->shape, nchw);
    *shape = nn_open_shape(4);
    if (!filter || nn_shape_is_known(&filter->shape)) NN_TRY(nn_outline_by_trial(call));
    nn_image tried = nn_image_of(shape, nchw);
    /* A stride may be so long that both trials give one window. */
    bool slides = nn_input(call, "stride_width");
    if (!slides || image.height != NN_UNKNOWN_SIZE) image.height = tried.height;
    if (!slides || image.width != NN_UNKNOWN_SIZE) image.width = tried.width;
    if (filter) image.channels = filter->shape.dims[nn_input(call, "depth_multiplier") ? 3 : 0];
    *shape = nn_image_shape(image);
    return 0;
}
