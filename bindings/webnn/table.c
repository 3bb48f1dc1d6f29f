#include "bindings/webnn/table.h"

#include <stdio.h>
#include <string.h>

#include "server/protocol/message.h"

static const webnn_method *const FAMILIES[] = {
    webnn_elementwise_methods, webnn_movement_methods, webnn_indexing_methods,
    webnn_reduction_methods,   webnn_window_methods,   webnn_layer_methods,
    webnn_recurrent_methods,
};

static const webnn_method *find_method(const webnn_call *call, const char *name) {
    for (size_t i = 0; i < NN_COUNT(FAMILIES); i++)
        for (const webnn_method *method = FAMILIES[i]; method->name; method++)
            if (strcmp(method->name, name) == 0) return method;
    WEBNN_REFUSE(call, "there is no such method");
}

static webnn_types types_of(const webnn_method *method, const webnn_rule *rule) {
    return rule->types ? rule->types : method->types;
}

static void check_operand(const webnn_call *call, const webnn_rule *rule, webnn_types allowed,
                          const nb_value *operand) {
    const webnn_type *type = webnn_operand_type(operand);
    if (!(type->bit & allowed)) {
        char names[128] = "", *end = names;
        for (const webnn_type *each = webnn_all_types; each->name; each++)
            if (each->bit & allowed)
                end = stpcpy(stpcpy(end, end > names ? " or " : ""), each->name);
        WEBNN_REFUSE(call, "%s must be %s, not %s", rule->name, names, type->name);
    }
    uint32_t rank = operand->tensor.shape.rank;
    if (rank < rule->least_rank || rank > rule->most_rank) {
        const char *bound = rule->least_rank == rule->most_rank ? ""
                            : rank < rule->least_rank           ? "at least "
                                                                : "at most ";
        WEBNN_REFUSE(call, "the rank of %s must be %s%u, not %u", rule->name, bound,
                     rank < rule->least_rank ? rule->least_rank : rule->most_rank, rank);
    }
}

static void check_operands(const webnn_call *call, const webnn_method *method) {
    webnn_types common = method->types;
    for (const webnn_rule *rule = method->rules; !strstr(rule->name, "output"); rule++) {
        nb_values operands = webnn_operands(call, rule->name);
        if (!operands.count && !rule->is_option) WEBNN_REFUSE(call, "it has no %s", rule->name);
        for (uint32_t i = 0; i < operands.count; i++) {
            check_operand(call, rule, rule->types ? rule->types : common, operands.items[i]);
            if (!rule->types) common = webnn_operand_type(operands.items[i])->bit;
        }
    }
}

nb_values webnn_apply(webnn_call *call, const char *name) {
    const webnn_method *method = find_method(call, name);
    check_operands(call, method);
    call->code = method->code;
    nb_values results = {0};
    nb_append(call->graph, &results, method->build(call));
    for (uint32_t i = 0; i < call->more_results.count; i++)
        nb_append(call->graph, &results, call->more_results.items[i]);
    return results;
}

static void put_limits(json_object *into, const webnn_rule *rule, webnn_types types) {
    json_object *limits = nn_json_put(into, rule->name, json_object_new_object());
    json_object *names = nn_json_put(limits, "dataTypes", json_object_new_array());
    for (const webnn_type *type = webnn_all_types; type->name; type++)
        if (type->bit & types) nn_json_append(names, json_object_new_string(type->name));
    json_object *ranks = nn_json_put(limits, "rankRange", json_object_new_object());
    nn_json_put_number(ranks, "min", rule->least_rank);
    nn_json_put_number(ranks, "max", rule->most_rank);
}

json_object *webnn_limits(void) {
    static const char *const ports[] = {"input", "constant", "output"};
    json_object *limits = json_object_new_object();
    nn_json_put_text(limits, "preferredInputLayout", "nhwc");
    nn_json_put_number(limits, "maxTensorByteLength", NN_MAX_TENSOR_BYTES);
    for (size_t i = 0; i < NN_COUNT(ports); i++)
        put_limits(limits, &(webnn_rule){ports[i], WEBNN_ANY_RANK}, WEBNN_ANY | WEBNN_NIBBLES);
    for (size_t i = 0; i < NN_COUNT(FAMILIES); i++)
        for (const webnn_method *method = FAMILIES[i]; method->name; method++) {
            json_object *operands = nn_json_put(limits, method->name, json_object_new_object());
            for (const webnn_rule *rule = method->rules; rule->name; rule++)
                put_limits(operands, rule, types_of(method, rule));
        }
    return limits;
}
