#include "runtime/builder/evaluate.h"

#include <stdlib.h>

#include "runtime/model/signature.h"

bool nn_can_infer(const nn_call *call) {
    for (uint32_t i = 0; i < call->input_count; i++) {
        const nn_tensor *input = &call->inputs[i];
        if (input->omitted) continue;
        if (!nn_shape_is_known(&input->shape) || (nn_input_steers(call, i) && !input->data))
            return false;
    }
    return !call->definition->shapes_depend_on_data;
}

static int infer_within(const nn_call *call, nn_shape *declared) {
    for (uint32_t i = 0; i < call->output_count; i++) {
        declared[i] = call->outputs[i].shape;
        call->outputs[i].shape.unranked = false;
    }
    NN_TRY(nn_check_resolved_inputs(call));
    NN_TRY(call->definition->infer(call));
    for (uint32_t i = 0; i < call->output_count; i++)
        NN_TRY(nn_check_resolved_output(call, &call->outputs[i], &declared[i]));
    return 0;
}

int nn_infer_call(const nn_call *call) {
    nn_shape few[8];
    if (call->output_count <= NN_COUNT(few)) return infer_within(call, few);
    nn_shape *many = calloc(call->output_count, sizeof *many);
    int result = many ? infer_within(call, many) : nn_out_of_memory(call->error);
    free(many);
    return result;
}

/* An unknown size beside a known one other than 1 can only be 1 or equal to it. */
static int outline_broadcast(const nn_call *call, nn_shape *result) {
    *result = (nn_shape){0};
    for (const nn_tensor *input = call->inputs; input < call->inputs + call->input_count; input++)
        if (!input->omitted && input->shape.rank > result->rank) result->rank = input->shape.rank;
    for (uint32_t axis = 0; axis < result->rank; axis++) result->dims[axis] = 1;
    for (const nn_tensor *input = call->inputs; input < call->inputs + call->input_count; input++) {
        uint32_t *size = result->dims + result->rank - (input->omitted ? 0 : input->shape.rank);
        for (uint32_t axis = 0; !input->omitted && axis < input->shape.rank; axis++, size++) {
            uint32_t own = input->shape.dims[axis];
            if (own == 1 || own == *size || (own == NN_UNKNOWN_SIZE && *size != 1)) continue;
            NN_REQUIRE(call, *size == 1 || *size == NN_UNKNOWN_SIZE, input,
                       "has shape %s, which does not broadcast with the other inputs",
                       nn_shape_text(&input->shape).text);
            *size = own;
        }
    }
    return 0;
}

int nn_outline_call(const nn_call *call) {
    for (uint32_t i = 0; i < call->output_count; i++) {
        nn_rank_rule rule = nn_output_rule(call, i)->rank;
        bool is_fixed = rule.least == rule.most && !rule.lifted_if_extended;
        if (is_fixed) call->outputs[i].shape = nn_open_shape(rule.least);
    }
    for (uint32_t i = 0; i < call->input_count; i++)
        if (call->inputs[i].shape.unranked && !call->inputs[i].omitted) return 0;
    NN_TRY(nn_check_resolved_inputs(call));
    if (call->definition->is_elementwise) NN_TRY(outline_broadcast(call, &call->outputs->shape));
    return call->definition->outline ? call->definition->outline(call) : 0;
}

bool nn_can_fold(const nn_call *call) {
    for (uint32_t i = 0; i < call->input_count; i++) {
        const nn_tensor *input = &call->inputs[i];
        if (!input->omitted && !input->data && !(nn_input_rule(call, i)->flags & NN_SHAPE_ONLY))
            return false;
    }
    return !call->definition->is_random;
}

int nn_compute_reference(nn_call *call) {
    for (uint32_t i = 0; i < call->output_count; i++)
        if (nn_element_count(&call->outputs[i])) return call->definition->compute(call);
    return 0;
}
