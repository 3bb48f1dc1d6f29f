#include "runtime/model/signature.h"

#include <stdio.h>
#include <string.h>

/* A call's operands are numbered through the inputs and on through the outputs. */
static const nn_tensor *operand_at(const nn_call *call, uint32_t position) {
    return position < call->input_count ? &call->inputs[position]
                                        : &call->outputs[position - call->input_count];
}

static const nn_operand_rule *rule_at(const nn_call *call, uint32_t position) {
    return position < call->input_count ? nn_input_rule(call, position)
                                        : nn_output_rule(call, position - call->input_count);
}

static bool count_fits(const nn_operand_rules *rules, uint32_t count) {
    if (count <= rules->count)
        return count == rules->count || rules->items[count].flags & NN_MAY_END_BEFORE;
    for (uint32_t i = 0; i < rules->count; i++)
        if (rules->items[i].flags & NN_REPEATED) return true;
    return false;
}

typedef struct choices {
    char text[256];
} choices;

static void add_choice(choices *list, const char *choice) {
    size_t used = strlen(list->text);
    snprintf(list->text + used, sizeof list->text - used, "%s%s", used ? " or " : "", choice);
}

/* A form whose rows are all extended does not exist for other models. */
static bool is_open_to(const nn_call *call, const nn_form *form) {
    for (uint32_t i = 0; i < form->types.count; i++)
        if (!form->types.items[i].extended) return true;
    return call->extended || !form->types.count;
}

static choices allowed_counts(const nn_call *call, bool of_inputs) {
    const nn_definition *definition = call->definition;
    enum { PAST_ANY_LIST = 100 };
    choices list = {""};
    bool unbounded = false;
    for (uint32_t count = 0; count < PAST_ANY_LIST && !unbounded; count++) {
        bool fits = false;
        for (uint32_t i = 0; i < definition->forms.count; i++) {
            const nn_form *form = &definition->forms.items[i];
            if (!is_open_to(call, form)) continue;
            const nn_operand_rules *rules = of_inputs ? &form->inputs : &form->outputs;
            fits |= count_fits(rules, count);
            unbounded |= count_fits(rules, count) && count_fits(rules, PAST_ANY_LIST);
        }
        char number[24];
        snprintf(number, sizeof number, unbounded ? "%u or more" : "%u", count);
        if (fits) add_choice(&list, number);
    }
    return list;
}

static int32_t expected_type(const nn_operand_rule *rule, const nn_type_row *row) {
    return rule->type >= 0 || rule->type == NN_ANY_TYPE ? rule->type
                                                        : row->types[NN_T - rule->type];
}

/* How many operands, from the first, have the types that `row` gives them. */
static uint32_t matching_prefix(const nn_call *call, const nn_type_row *row) {
    uint32_t position = 0;
    for (; position < call->input_count + call->output_count; position++) {
        const nn_operand_rule *rule = rule_at(call, position);
        const nn_type_traits *type = nn_type(operand_at(call, position)->type);
        if (call->extended && rule->flags & NN_ANY_INTEGER_IF_EXTENDED && type->is_integer &&
            type->is_tensor)
            continue;
        int32_t expected = expected_type(rule, row);
        if (expected != NN_ANY_TYPE && expected != type->code) break;
    }
    return position;
}

/* A form with no type variables needs no rows. */
static const nn_type_row *row_at(const nn_form *form, uint32_t index) {
    static const nn_type_row unbound;
    if (!form->types.count) return index == 0 ? &unbound : NULL;
    return index < form->types.count ? &form->types.items[index] : NULL;
}

static int refuse_type(const nn_call *call, uint32_t position) {
    const nn_tensor *operand = operand_at(call, position);
    const nn_type_row *row;
    choices list = {""};
    uint64_t listed = 0;
    size_t count;
    const nn_type_traits *first_type = nn_declarable_types(&count);
    for (uint32_t i = 0; (row = row_at(call->form, i)); i++) {
        if ((row->extended && !call->extended) || matching_prefix(call, row) != position) continue;
        const nn_type_traits *type = nn_type(expected_type(rule_at(call, position), row));
        if (listed >> (type - first_type) & 1) continue;
        listed |= UINT64_C(1) << (type - first_type);
        add_choice(&list, type->name);
    }
    return nn_refuse(call, operand, "must be %s, not %s", list.text, nn_type(operand->type)->name);
}

/* On failure, blames the first operand that the closest form cannot take. */
static int choose_form(nn_call *call) {
    const nn_definition *definition = call->definition;
    const nn_form *closest = NULL;
    uint32_t longest = 0;
    bool inputs_fit = false;
    for (uint32_t i = 0; i < definition->forms.count; i++) {
        const nn_type_row *row;
        call->form = &definition->forms.items[i];
        if (!is_open_to(call, call->form) || !count_fits(&call->form->inputs, call->input_count))
            continue;
        inputs_fit = true;
        if (!count_fits(&call->form->outputs, call->output_count)) continue;
        for (uint32_t j = 0; (row = row_at(call->form, j)); j++) {
            if (row->extended && !call->extended) continue;
            uint32_t matched = matching_prefix(call, row);
            if (matched == call->input_count + call->output_count) return 0;
            if (!closest || matched > longest) closest = call->form, longest = matched;
        }
    }
    if (!closest)
        return nn_refuse(call, NULL, "takes %s %s, not %u", allowed_counts(call, !inputs_fit).text,
                         inputs_fit ? "outputs" : "inputs",
                         inputs_fit ? call->output_count : call->input_count);
    call->form = closest;
    return refuse_type(call, longest);
}

static int check_rank(const nn_call *call, const nn_tensor *operand, nn_rank_rule rule) {
    uint32_t rank = operand->shape.rank;
    uint32_t most = rule.lifted_if_extended && call->extended ? NN_MAX_RANK : rule.most;
    if (rank >= rule.least && rank <= most) return 0;
    if (rule.least == most)
        return nn_refuse(call, operand, "must have rank %u, not %u", most, rank);
    return nn_refuse(call, operand, "must have rank %u to %u, not %u", rule.least, most, rank);
}

bool nn_input_may_be_omitted(const nn_call *call, uint32_t index) {
    return nn_input_rule(call, index)->flags &
           (NN_OMITTABLE | (call->extended ? NN_OMITTABLE_IF_EXTENDED : 0));
}

int nn_match_types(nn_call *call, uint32_t ranked) {
    NN_TRY(choose_form(call));
    for (uint32_t i = 0; i < ranked; i++) {
        const nn_tensor *input = &call->inputs[i];
        if (!input->omitted && !input->shape.unranked && !nn_input_steers(call, i) &&
            !nn_input_may_be_omitted(call, i))
            NN_TRY(check_rank(call, input, nn_input_rule(call, i)->rank));
    }
    return 0;
}

int nn_match_signature(nn_call *call) {
    NN_TRY(choose_form(call));
    const nn_tensor *first = NULL;
    for (uint32_t position = 0; position < call->input_count + call->output_count; position++) {
        const nn_tensor *operand = operand_at(call, position);
        const nn_operand_rule *rule = rule_at(call, position);
        if (!first && rule->type == NN_T) first = operand;
        /* An operand that turns out to be omitted may have been declared with any shape. */
        if (position < call->input_count && nn_input_may_be_omitted(call, position) &&
            (operand->omitted || !nn_element_count(operand) || !nn_shape_is_known(&operand->shape)))
            continue;
        if (operand->omitted) {
            NN_REQUIRE(call,
                       position < call->input_count && nn_input_may_be_omitted(call, position),
                       operand, "cannot be omitted");
            continue;
        }
        if (!operand->shape.unranked) NN_TRY(check_rank(call, operand, rule->rank));
        if (first && rule->flags & NN_SAME_QUANTIZATION && nn_type(operand->type)->is_quantized)
            NN_REQUIRE(call,
                       operand->scale == first->scale && operand->zero_point == first->zero_point,
                       operand, "must have the input's scale %g and zero point %d, not %g and %d",
                       first->scale, first->zero_point, operand->scale, operand->zero_point);
    }
    return call->definition->validate ? call->definition->validate(call) : 0;
}

int nn_check_resolved_inputs(const nn_call *call) {
    for (uint32_t i = 0; i < call->input_count; i++) {
        const nn_tensor *input = &call->inputs[i];
        if (input->omitted) {
            NN_REQUIRE(call, nn_input_may_be_omitted(call, i), input, "cannot be omitted");
            continue;
        }
        NN_TRY(check_rank(call, input, nn_input_rule(call, i)->rank));
    }
    return 0;
}

int nn_check_resolved_output(const nn_call *call, const nn_tensor *output,
                             const nn_shape *declared) {
    NN_REQUIRE(call, nn_shape_satisfies(&output->shape, declared), output,
               "is declared with shape %s, but comes out as %s", nn_shape_text(declared).text,
               nn_shape_text(&output->shape).text);
    nn_error too_large;
    NN_REQUIRE(call, !nn_tensor_check_size(output, &too_large), output, "is too large: %s",
               too_large.message);
    return 0;
}
