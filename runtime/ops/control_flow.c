/* IF and WHILE: what they may refer to. The executor runs them, as it alone can run a model. */
#include "runtime/model/call.h"
#include "runtime/model/model.h"
#include "runtime/ops/table.h"

static bool types_agree(const nn_tensor *a, const nn_tensor *b) {
    if (!nn_same_element_type(a, b)) return false;
    nn_shape both = a->shape;
    return nn_merge_shapes(&both, &b->shape);
}

/* Holds `count` of the call's operands to the first of a referenced model's inputs or outputs. */
static int check_agreement(const nn_call *call, const nn_tensor *operands, uint32_t count,
                           const nn_tensor *reference, nn_index_list ends) {
    const nn_model *model = reference->data;
    const char *role = nn_input_rule(call, (uint32_t)(reference - call->inputs))->name;
    for (uint32_t i = 0; i < count; i++) {
        const nn_tensor *end = &model->operands[ends.items[i]].tensor;
        NN_REQUIRE(call, types_agree(&operands[i], end), &operands[i],
                   "must be as in the model \"%s\": %s %s with scale %g and zero point %d", role,
                   nn_type(end->type)->name, nn_shape_text(&end->shape).text, end->scale,
                   end->zero_point);
    }
    return 0;
}

static int check_inputs(const nn_call *call, const nn_tensor *reference) {
    const nn_model *model = reference->data;
    uint32_t count;
    const nn_tensor *values = nn_repeated_inputs(call, "values", &count);
    NN_REQUIRE(call, model->inputs.count == count, reference, "has %u inputs, but is given %u",
               model->inputs.count, count);
    return check_agreement(call, values, count, reference, model->inputs);
}

static bool is_condition(const nn_tensor *tensor) {
    return tensor->type == NN_BOOL8 && nn_shape_equal(&tensor->shape, &(nn_shape){1, {1}});
}

/* A referenced model may be set after the operation is added; finishing checks again. */
static int validate_if(const nn_call *call) {
    const nn_tensor *condition = &call->inputs[nn_input_index(call, "condition")];
    NN_REQUIRE(call, is_condition(condition), condition, "must have shape [1]");
    const nn_tensor *branches[] = {nn_input(call, "then"), nn_input(call, "else")};
    for (size_t i = 0; i < NN_COUNT(branches); i++) {
        const nn_model *model = branches[i] ? branches[i]->data : NULL;
        if (!model) continue;
        NN_TRY(check_inputs(call, branches[i]));
        NN_REQUIRE(call, model->outputs.count == call->output_count, branches[i],
                   "has %u outputs, not %u", model->outputs.count, call->output_count);
        NN_TRY(
            check_agreement(call, call->outputs, call->output_count, branches[i], model->outputs));
    }
    return 0;
}

static int validate_while(const nn_call *call) {
    const nn_tensor *condition = nn_input(call, "condition"), *body = nn_input(call, "body");
    if (!condition || !condition->data || !body || !body->data) return 0;
    const nn_model *test = condition->data, *step = body->data;
    NN_TRY(check_inputs(call, condition));
    NN_TRY(check_inputs(call, body));
    NN_REQUIRE(call,
               test->outputs.count == 1 &&
                   is_condition(&test->operands[test->outputs.items[0]].tensor),
               condition, "must have one output, a TENSOR_BOOL8 of shape [1]");
    uint32_t count, carried = step->outputs.count;
    const nn_tensor *values = nn_repeated_inputs(call, "values", &count);
    NN_REQUIRE(call, carried >= call->output_count && carried <= count, body,
               "must have %u to %u outputs, not %u", call->output_count, count, carried);
    NN_TRY(check_agreement(call, values, carried, body, step->outputs));
    return check_agreement(call, call->outputs, call->output_count, body, step->outputs);
}

static const nn_operand_rule if_inputs[] = {
    {"condition", NN_BOOL8, NN_RANK(1)},
    {"then", NN_MODEL, NN_NO_RANK},
    {"else", NN_MODEL, NN_NO_RANK},
    {"values", NN_ANY_TYPE, NN_ANY_RANK, NN_REPEATED | NN_MAY_END_BEFORE | NN_OMITTABLE},
};
static const nn_operand_rule while_inputs[] = {
    {"condition", NN_MODEL, NN_NO_RANK},
    {"body", NN_MODEL, NN_NO_RANK},
    {"values", NN_ANY_TYPE, NN_ANY_RANK, NN_REPEATED},
};
static const nn_operand_rule outputs[] = {{"results", NN_ANY_TYPE, NN_ANY_RANK, NN_REPEATED}};
static const nn_form if_forms[] = {{NN_LIST(if_inputs), NN_LIST(outputs)}};
static const nn_form while_forms[] = {{NN_LIST(while_inputs), NN_LIST(outputs)}};

NN_OPERATION(IF, .summary = "Runs one of two referenced models, chosen by a condition.",
             .forms = NN_LIST(if_forms), .validate = validate_if, .shapes_depend_on_data = true);
NN_OPERATION(WHILE, .summary = "Runs a body model for as long as a condition model gives true.",
             .forms = NN_LIST(while_forms), .validate = validate_while,
             .shapes_depend_on_data = true);
