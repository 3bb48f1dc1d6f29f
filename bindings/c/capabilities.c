/* The operation table as JSON. The text is also a target profile for nnapi-testgen, so users store
 * it: add keys freely, but never change what one means. docs/specs.md describes them. */
#include <nnapid.h>

#include "bindings/c/last_error.h"
#include "runtime/ops/table.h"
#include "server/protocol/report.h"

enum { PROFILE_FORMAT = 1 };

static const char *const element_names[] = {
    [NN_ELEMENT_F32] = "float32", [NN_ELEMENT_F16] = "float16", [NN_ELEMENT_BF16] = "bfloat16",
    [NN_ELEMENT_BOOL] = "bool",   [NN_ELEMENT_U8] = "uint8",    [NN_ELEMENT_I8] = "int8",
    [NN_ELEMENT_U16] = "uint16",  [NN_ELEMENT_I16] = "int16",   [NN_ELEMENT_U32] = "uint32",
    [NN_ELEMENT_I32] = "int32",   [NN_ELEMENT_U64] = "uint64",  [NN_ELEMENT_I64] = "int64",
    [NN_ELEMENT_F64] = "float64",
};

static const char *const variable_names[NN_TYPE_VARIABLES] = {"T", "U", "V", "W", "X"};

static const struct {
    uint32_t bit;
    const char *key;
} flag_keys[] = {
    {NN_OMITTABLE, "omittable"},
    {NN_OMITTABLE_IF_EXTENDED, "omittable_if_extended"},
    {NN_ANY_INTEGER_IF_EXTENDED, "any_integer_if_extended"},
    {NN_MAY_END_BEFORE, "may_end_before"},
    {NN_REPEATED, "repeated"},
    {NN_SAME_QUANTIZATION, "same_quantization"},
};

/* Attaches `child` under `key`, or at the end of an array if `key` is NULL. When memory runs out it
 * clears `*complete` and gives NULL, which is in turn a harmless parent. */
static json_object *attach(bool *complete, json_object *parent, const char *key,
                           json_object *child) {
    if (parent && child &&
        (key ? json_object_object_add(parent, key, child) : json_object_array_add(parent, child)) ==
            0)
        return child;
    json_object_put(child);
    *complete = false;
    return NULL;
}

#define ADD(parent, key, kind, ...)                                                                \
    attach(complete, parent, key, json_object_new_##kind(__VA_ARGS__))

static void add_type(bool *complete, json_object *types, const nn_type_traits *type) {
    json_object *entry = ADD(types, type->name, object);
    ADD(entry, "code", int, type->code);
    ADD(entry, "extension", boolean, type->code >= NNAPID_FIRST_CODE);
    ADD(entry, "tensor", boolean, type->is_tensor);
    if (type->element != NN_ELEMENT_NONE)
        ADD(entry, "element", string, element_names[type->element]);
}

static const char *type_or_variable_name(int32_t type) {
    if (type == NN_ANY_TYPE) return "ANY";
    return type < 0 ? variable_names[NN_T - type] : nn_type(type)->name;
}

static void add_operands(bool *complete, json_object *list, const nn_operand_rules *rules) {
    for (const nn_operand_rule *rule = rules->items; rule < rules->items + rules->count; rule++) {
        json_object *entry = ADD(list, NULL, object);
        ADD(entry, "name", string, rule->name);
        ADD(entry, "type", string, type_or_variable_name(rule->type));
        if (rule->rank.most) {
            ADD(entry, "min_rank", int, rule->rank.least);
            ADD(entry, "max_rank", int, rule->rank.most);
        }
        if (rule->rank.lifted_if_extended) ADD(entry, "max_rank_if_extended", int, NN_MAX_RANK);
        for (size_t i = 0; i < NN_COUNT(flag_keys); i++)
            if (rule->flags & flag_keys[i].bit) ADD(entry, flag_keys[i].key, boolean, true);
    }
}

static bool mentions(const nn_operand_rules *rules, int32_t type) {
    for (uint32_t i = 0; i < rules->count; i++)
        if (rules->items[i].type == type) return true;
    return false;
}

static bool uses_variable(const nn_form *form, int variable) {
    return mentions(&form->inputs, NN_T - variable) || mentions(&form->outputs, NN_T - variable);
}

static void add_form(bool *complete, json_object *forms, const nn_form *form) {
    json_object *entry = ADD(forms, NULL, object);
    add_operands(complete, ADD(entry, "inputs", array), &form->inputs);
    add_operands(complete, ADD(entry, "outputs", array), &form->outputs);
    json_object *rows = ADD(entry, "type_rows", array);
    for (uint32_t i = 0; i < form->types.count; i++) {
        const nn_type_row *row = &form->types.items[i];
        json_object *bound = ADD(rows, NULL, object);
        for (int variable = 0; variable < NN_TYPE_VARIABLES; variable++)
            if (uses_variable(form, variable))
                ADD(bound, variable_names[variable], string, nn_type(row->types[variable])->name);
        if (row->extended) ADD(bound, "extended", boolean, true);
    }
}

/* Where a signature of one input and one output allows any type, only `validate` can tell. */
static bool is_validated(const nn_definition *operation, const nn_form *form, int32_t type) {
    if (!operation->validate || form->inputs.count != 1 || form->outputs.count != 1) return true;
    nn_tensor input = {type, NN_UNRANKED}, output = input;
    nn_error error;
    nn_call call = {operation, form, &input, &output, 1, 1, .extended = true, .error = &error};
    return operation->validate(&call) == 0;
}

static bool may_start_with_type(const nn_definition *operation, const nn_form *form,
                                const nn_type_traits *type) {
    int32_t first = form->inputs.items[0].type;
    if (first == NN_ANY_TYPE) return type->is_tensor && is_validated(operation, form, type->code);
    if (first >= 0) return first == type->code;
    for (uint32_t i = 0; i < form->types.count; i++)
        if (form->types.items[i].types[NN_T - first] == type->code) return true;
    return false;
}

static bool may_start_with_rank(const nn_form *form, uint32_t rank) {
    nn_rank_rule rule = form->inputs.items[0].rank;
    return rank >= rule.least && (rank <= rule.most || rule.lifted_if_extended);
}

/* The types and ranks of the first input, over all forms: what a profile's skip rules go by. */
static void add_first_input(bool *complete, json_object *entry, const nn_definition *operation) {
    const nn_form *forms = operation->forms.items, *end = forms + operation->forms.count;
    size_t type_count;
    const nn_type_traits *types = nn_declarable_types(&type_count);
    json_object *type_list = ADD(entry, "types", array);
    for (const nn_type_traits *type = types; type < types + type_count; type++) {
        bool fits = false;
        for (const nn_form *form = forms; form < end; form++)
            fits |= may_start_with_type(operation, form, type);
        if (fits) ADD(type_list, NULL, string, type->name);
    }
    json_object *rank_list = ADD(entry, "ranks", array);
    for (uint32_t rank = 0; rank <= NN_MAX_RANK; rank++) {
        bool fits = false;
        for (const nn_form *form = forms; form < end; form++)
            fits |= may_start_with_rank(form, rank);
        if (fits) ADD(rank_list, NULL, int, (int32_t)rank);
    }
}

static void add_operation(bool *complete, json_object *operations, const nn_definition *operation) {
    json_object *entry = ADD(operations, operation->name, object);
    ADD(entry, "code", int, operation->code);
    ADD(entry, "extension", boolean, operation->code >= NNAPID_FIRST_CODE);
    ADD(entry, "summary", string, operation->summary ? operation->summary : "");
    add_first_input(complete, entry, operation);
    json_object *forms = ADD(entry, "forms", array);
    for (uint32_t i = 0; i < operation->forms.count; i++)
        add_form(complete, forms, &operation->forms.items[i]);
}

static void add_profile(bool *complete, json_object *profile) {
    ADD(profile, "format", int, PROFILE_FORMAT);
    ADD(profile, "name", string, "nnapid");
    ADD(profile, "extensions", boolean, true);
    json_object *layouts = ADD(profile, "layouts", array);
    ADD(layouts, NULL, string, "NHWC");
    ADD(layouts, NULL, string, "NCHW");

    size_t count;
    const nn_type_traits *types = nn_declarable_types(&count);
    json_object *by_name = ADD(profile, "types", object);
    for (size_t i = 0; i < count; i++) add_type(complete, by_name, &types[i]);

    const nn_definition *const *operations = nn_operations(&count);
    by_name = ADD(profile, "operations", object);
    for (size_t i = 0; i < count; i++) add_operation(complete, by_name, operations[i]);
}

int nnapid_capabilities(char **json) {
    NN_NOT_NULL(json);
    *json = NULL;
    bool complete = true;
    json_object *profile = json_object_new_object();
    add_profile(&complete, profile);
    if (!complete) {
        json_object_put(profile);
        profile = NULL;
    }
    return nn_report_text(profile, json, nn_last_error());
}
