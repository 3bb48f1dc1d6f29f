#include "runtime/builder/samples_apart.h"

#include <string.h>

#include "runtime/model/call.h"

bool nb_only_reshapes(const nn_call *call) {
    int32_t code = call->definition->code;
    return nn_shape_is_known(&call->outputs->shape) &&
           (code == ANEURALNETWORKS_RESHAPE || code == ANEURALNETWORKS_SQUEEZE ||
            code == ANEURALNETWORKS_EXPAND_DIMS);
}

/* What an operand that is not a constant gives for every entry. */
enum { NOT_CONSTANT = INT32_MIN };

static int32_t entry_of(const nn_tensor *list, size_t index) {
    int32_t entry = NOT_CONSTANT;
    if (list && list->data && index < nn_element_count(list))
        memcpy(&entry, (const char *)list->data + index * sizeof entry, sizeof entry);
    return entry;
}

static bool is_later_axis(int32_t axis, uint32_t rank) {
    return axis > 0 || (axis < 0 && axis > -(int32_t)rank);
}

/* Inputs that differ have the first axis of `like`, and the others broadcast along it. */
static bool lines_up(const nn_call *call, const bool *differs, const nn_shape *like) {
    for (uint32_t i = 0; i < call->input_count; i++) {
        const nn_shape *shape = &call->inputs[i].shape;
        if (call->inputs[i].omitted || nn_input_steers(call, i)) continue;
        bool has_axis = shape->rank == like->rank;
        bool spans =
            has_axis &&
            (!like->rank || (shape->dims[0] == like->dims[0] && like->dims[0] != NN_UNKNOWN_SIZE));
        bool broadcasts =
            shape->rank < like->rank || !shape->rank || (has_axis && shape->dims[0] == 1);
        if (shape->unranked || !(differs[i] ? spans : broadcasts)) return false;
    }
    return !like->unranked;
}

/* The first input and a layer's states differ, and nothing else. */
static bool only_data_differs(const nn_call *call, const bool *differs) {
    for (uint32_t i = 1; i < call->input_count; i++)
        if (differs[i] != ((nn_input_rule(call, i)->flags & NN_STATE) != 0)) return false;
    return differs[0];
}

static bool names_only_later_axes(const nn_call *call) {
    uint32_t rank = call->inputs->shape.rank;
    for (uint32_t i = 0; i < call->form->inputs.count; i++) {
        const nn_operand_rule *rule = &call->form->inputs.items[i];
        if (!(rule->flags & NN_AXES)) continue;
        const nn_tensor *axes = nn_input(call, rule->name);
        if (!axes) return rank > 1;
        size_t count = axes->data ? nn_element_count(axes) : 0;
        for (size_t j = 0; j < count; j++)
            if (!is_later_axis(entry_of(axes, j), rank)) return false;
        return count > 0;
    }
    return false;
}

static bool gathers_apart(const nn_call *call, const bool *differs) {
    int32_t axis = entry_of(nn_input(call, "axis"), 0);
    if (differs[0])
        return only_data_differs(call, differs) && is_later_axis(axis, call->inputs->shape.rank) &&
               !(nn_input(call, "batch_dims") && entry_of(nn_input(call, "batch_dims"), 0));
    return axis == 0 && nn_input(call, "indices")->shape.rank > 0;
}

bool nb_keeps_samples_apart(const nn_call *call, const bool *differs) {
    const nn_shape *result = &call->outputs->shape;
    if (call->definition->is_random) return false;
    if (call->definition->is_elementwise) return lines_up(call, differs, result);
    if (nb_only_reshapes(call)) return true;
    switch (call->definition->code) {
    case ANEURALNETWORKS_BATCH_MATMUL: return result->rank > 2 && lines_up(call, differs, result);
    case ANEURALNETWORKS_GATHER: return gathers_apart(call, differs);
    case ANEURALNETWORKS_TRANSPOSE:
        return only_data_differs(call, differs) && call->input_count > 1 &&
               entry_of(&call->inputs[1], 0) == 0;
    case ANEURALNETWORKS_PAD:
    case ANEURALNETWORKS_PAD_V2:
    case ANEURALNETWORKS_MIRROR_PAD:
        return only_data_differs(call, differs) && entry_of(&call->inputs[1], 0) == 0 &&
               entry_of(&call->inputs[1], 1) == 0;
    case ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_LSTM:
    case ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_RNN:
        return only_data_differs(call, differs) && nn_input(call, "time_major")->data &&
               !nn_flag(call, "time_major");
    case ANEURALNETWORKS_CONV_2D:
    case ANEURALNETWORKS_DEPTHWISE_CONV_2D:
    case ANEURALNETWORKS_GROUPED_CONV_2D:
    case ANEURALNETWORKS_AVERAGE_POOL_2D:
    case ANEURALNETWORKS_MAX_POOL_2D:
    case ANEURALNETWORKS_L2_POOL_2D:
    case ANEURALNETWORKS_RESIZE_BILINEAR:
    case ANEURALNETWORKS_RESIZE_NEAREST_NEIGHBOR:
    case ANEURALNETWORKS_DEPTH_TO_SPACE:
    case ANEURALNETWORKS_SPACE_TO_DEPTH:
    case ANEURALNETWORKS_FULLY_CONNECTED:
    case ANEURALNETWORKS_LSTM:
    case ANEURALNETWORKS_RNN:
    case ANEURALNETWORKS_SVDF: return only_data_differs(call, differs);
    default: return names_only_later_axes(call) && lines_up(call, differs, &call->inputs->shape);
    }
}
