#include "runtime/model/call.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "runtime/model/half.h"
#include "runtime/model/scratch.h"

/* How many operands the list's repeated rule stands for. */
static uint32_t repetitions(const nn_operand_rules *rules, uint32_t count) {
    return count >= rules->count ? count - rules->count + 1 : 0;
}

static int find_position(const nn_operand_rules *rules, uint32_t count, const char *name) {
    uint32_t position = 0;
    for (uint32_t i = 0; i < rules->count && position < count; i++) {
        const nn_operand_rule *rule = &rules->items[i];
        if (rule->name[0] == name[0] && strcmp(rule->name, name) == 0) return (int)position;
        position += rule->flags & NN_REPEATED ? repetitions(rules, count) : 1;
    }
    return -1;
}

static const nn_operand_rule *find_rule(const nn_operand_rules *rules, uint32_t count,
                                        uint32_t position) {
    for (uint32_t i = 0; i <= position; i++) {
        if (!(rules->items[i].flags & NN_REPEATED)) continue;
        uint32_t repeated = repetitions(rules, count);
        return &rules->items[position < i + repeated ? i : position - repeated + 1];
    }
    return &rules->items[position];
}

int nn_input_index(const nn_call *call, const char *name) {
    return find_position(&call->form->inputs, call->input_count, name);
}

const nn_operand_rule *nn_input_rule(const nn_call *call, uint32_t index) {
    return find_rule(&call->form->inputs, call->input_count, index);
}

const nn_operand_rule *nn_output_rule(const nn_call *call, uint32_t index) {
    return find_rule(&call->form->outputs, call->output_count, index);
}

bool nn_input_steers(const nn_call *call, uint32_t index) {
    return !nn_type(call->inputs[index].type)->is_tensor ||
           nn_input_rule(call, index)->flags & NN_STEERS;
}

const nn_tensor *nn_input(const nn_call *call, const char *name) {
    int index = nn_input_index(call, name);
    return index < 0 || call->inputs[index].omitted ? NULL : &call->inputs[index];
}

nn_tensor *nn_output(const nn_call *call, const char *name) {
    int index = find_position(&call->form->outputs, call->output_count, name);
    return index < 0 ? NULL : &call->outputs[index];
}

const nn_tensor *nn_repeated_inputs(const nn_call *call, const char *name, uint32_t *count) {
    int index = nn_input_index(call, name);
    *count = index < 0 ? 0 : repetitions(&call->form->inputs, call->input_count);
    return index < 0 ? NULL : &call->inputs[index];
}

int32_t nn_int_or(const nn_call *call, const char *name, int32_t otherwise) {
    const nn_tensor *scalar = nn_input(call, name);
    if (!scalar) return otherwise;
    if (nn_type(scalar->type)->element == NN_ELEMENT_BOOL)
        return *(const uint8_t *)scalar->data != 0;
    return *(const int32_t *)scalar->data;
}

float nn_float_or(const nn_call *call, const char *name, float otherwise) {
    const nn_tensor *scalar = nn_input(call, name);
    if (!scalar) return otherwise;
    if (nn_type(scalar->type)->element == NN_ELEMENT_F16)
        return nn_half_to_float(*(const uint16_t *)scalar->data);
    return *(const float *)scalar->data;
}

static bool is_among(const nn_tensor *operand, const nn_tensor *list, uint32_t count) {
    return (uintptr_t)operand - (uintptr_t)list < count * sizeof *list;
}

int nn_refuse(const nn_call *call, const nn_tensor *operand, const char *format, ...) {
    char words[sizeof call->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);
    const char *operation = call->definition->name;
    bool is_input = is_among(operand, call->inputs, call->input_count);
    if (!is_input && !is_among(operand, call->outputs, call->output_count))
        return nn_fail(call->error, ANEURALNETWORKS_BAD_DATA, "%s: %s", operation, words);
    uint32_t index = (uint32_t)(operand - (is_input ? call->inputs : call->outputs));
    const nn_operand_rule *rule =
        is_input ? nn_input_rule(call, index) : nn_output_rule(call, index);
    return nn_fail(call->error, ANEURALNETWORKS_BAD_DATA, "%s: %s %u (%s) %s", operation,
                   is_input ? "input" : "output", index, rule->name, words);
}

int nn_expect_shape(const nn_call *call, const nn_tensor *operand, nn_shape expected) {
    NN_REQUIRE(call, !operand || nn_shape_equal(&operand->shape, &expected), operand,
               "must have shape %s, not %s", nn_shape_text(&expected).text,
               nn_shape_text(&operand->shape).text);
    return 0;
}

int nn_resolve_axis(const nn_call *call, const nn_tensor *operand, int32_t axis, uint32_t rank,
                    uint32_t *resolved) {
    NN_REQUIRE(call, axis >= -(int32_t)rank && axis < (int32_t)rank, operand,
               "names axis %d, which a tensor of rank %u does not have", axis, rank);
    *resolved = (uint32_t)(axis < 0 ? axis + (int32_t)rank : axis);
    return 0;
}

void *nn_scratch(const nn_call *call, size_t count, size_t element_size) {
    return nn_scratch_take(call->scratch, count, element_size, call->error);
}

int nn_allocate_output(const nn_call *call, nn_tensor *output, nn_shape shape) {
    output->shape = shape;
    return call->allocate_output(call, output);
}
