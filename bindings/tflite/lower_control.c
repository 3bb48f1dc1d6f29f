/* Operators that call subgraphs, and variables. */
#include <stdio.h>
#include <string.h>

#include "bindings/tflite/import.h"
#include "runtime/ops/elements.h"

enum { FIRST_SUBGRAPH, SECOND_SUBGRAPH };

static fb_table named_subgraph(const tfl_operator *op, int field) {
    return tfl_subgraph(op->import, fb_int(op->options, field, 0));
}

static tfl_values inputs_from(const tfl_operator *op, uint32_t first) {
    if (!op->inputs.count) return op->inputs;
    return (tfl_values){tfl_inputs(op).items + first, op->inputs.count - first};
}

static tfl_value *inline_subgraph(tfl_operator *op, fb_table subgraph, tfl_values inputs) {
    return tfl_set_outputs(op, tfl_lower_subgraph(op->import, op->graph, subgraph, inputs));
}

/* The values that a subgraph is called with. Those not passed are constants, which it holds itself,
 * so that its weights are packed once and its shapes are known. */
typedef struct arguments {
    tfl_values values;
    uint32_t *passed;
    uint32_t passed_count;
} arguments;

static tfl_graph *lower_callee(tfl_operator *op, fb_table subgraph, const arguments *call) {
    tfl_graph *graph = tfl_new_graph(op->graph->session);
    tfl_values inputs = tfl_new_values(graph, call->values.count);
    for (uint32_t i = 0; i < call->passed_count; i++) {
        uint32_t index = call->passed[i];
        inputs.items[index] = tfl_placeholder(graph, call->values.items[index]);
        tfl_append(graph, &graph->inputs, inputs.items[index]);
    }
    for (uint32_t i = 0; i < inputs.count; i++) {
        if (inputs.items[i]) continue;
        inputs.items[i] = tfl_new_value(graph, call->values.items[i]->tensor);
        inputs.items[i]->bias_scales = call->values.items[i]->bias_scales;
    }
    graph->outputs = tfl_lower_subgraph(op->import, graph, subgraph, inputs);
    return graph;
}

static arguments new_arguments(tfl_graph *graph, tfl_values values) {
    values.items = tfl_duplicate(graph->session, values.items, values.count, sizeof(tfl_value *));
    return (arguments){values, tfl_allocate(graph->session, values.count, sizeof(uint32_t))};
}

static void append_model(tfl_graph *graph, tfl_values *list, tfl_graph *subgraph) {
    tfl_value *model = tfl_of_type(graph, NN_MODEL);
    model->subgraph = subgraph;
    tfl_append(graph, list, model);
}

/* Forgets what `value` says of its shape that does not hold for `other` too. True if it did. */
static bool loosen(tfl_value *value, const tfl_value *other) {
    nn_shape *shape = &value->tensor.shape, before = *shape;
    if (shape->rank != other->tensor.shape.rank) *shape = (nn_shape){0};
    for (uint32_t i = 0; i < shape->rank; i++)
        if (shape->dims[i] != other->tensor.shape.dims[i]) shape->dims[i] = 0;
    bool was_dynamic = value->dynamic;
    value->dynamic |= other->dynamic || !nn_shape_equal(shape, &other->tensor.shape) ||
                      !nn_shape_equal(shape, &before);
    return value->dynamic != was_dynamic || !nn_shape_equal(shape, &before);
}

static void require_outputs(const tfl_graph *graph, uint32_t count) {
    if (graph->outputs.count != count || !count)
        tfl_refuse(graph->session, "its subgraph has %u outputs, not %u", graph->outputs.count,
                   count);
}

static tfl_value *lower_if(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *condition = tfl_reshape(graph, tfl_input(op, 0), (nn_shape){1, {1}});
    if (condition->tensor.data) {
        int taken = nn_load_raw(&condition->tensor, 0) != 0 ? FIRST_SUBGRAPH : SECOND_SUBGRAPH;
        return inline_subgraph(op, named_subgraph(op, taken), inputs_from(op, 1));
    }
    arguments call = new_arguments(graph, inputs_from(op, 1));
    for (uint32_t i = 0; i < call.values.count; i++)
        if (!call.values.items[i]->tensor.data) call.passed[call.passed_count++] = i;

    tfl_values inputs = {0};
    tfl_append(graph, &inputs, condition);
    for (int branch = FIRST_SUBGRAPH; branch <= SECOND_SUBGRAPH; branch++) {
        tfl_graph *callee = lower_callee(op, named_subgraph(op, branch), &call);
        require_outputs(callee, op->outputs.count);
        append_model(graph, &inputs, callee);
        for (uint32_t i = 0; i < op->outputs.count; i++) {
            if (branch == FIRST_SUBGRAPH)
                op->outputs.items[i] = tfl_placeholder(graph, callee->outputs.items[i]);
            loosen(op->outputs.items[i], callee->outputs.items[i]);
        }
    }
    for (uint32_t i = 0; i < call.passed_count; i++)
        tfl_append(graph, &inputs, call.values.items[call.passed[i]]);
    tfl_add_node(graph, ANEURALNETWORKS_IF, inputs, op->outputs);
    return NULL;
}

/* NNAPI wants the values that the body changes first. Gives their number. */
static uint32_t order_loop_values(tfl_graph *graph, fb_table body, arguments *call) {
    fb_vector before = fb_ints(body, TFL_SUBGRAPH_INPUTS),
              after = fb_ints(body, TFL_SUBGRAPH_OUTPUTS);
    for (uint32_t i = 0; i < call->values.count; i++) {
        if (fb_signed_item(before, i) == fb_signed_item(after, i)) continue;
        call->passed[call->passed_count++] = i;
        call->values.items[i] = tfl_placeholder(graph, call->values.items[i]);
    }
    uint32_t changed = call->passed_count;
    for (uint32_t i = 0; i < call->values.count; i++)
        if (fb_signed_item(before, i) == fb_signed_item(after, i) &&
            !call->values.items[i]->tensor.data)
            call->passed[call->passed_count++] = i;
    return changed;
}

static tfl_value *lower_while(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_values initial = tfl_inputs(op);
    fb_table body_table = named_subgraph(op, SECOND_SUBGRAPH);
    arguments call = new_arguments(graph, initial);
    uint32_t changed = order_loop_values(graph, body_table, &call);
    if (!changed) tfl_refuse(graph->session, "its body changes nothing");

    /* A value may grow as the loop runs: lower the body again until its shapes hold. */
    tfl_graph *body = NULL;
    tfl_values next = tfl_new_values(graph, changed), results = tfl_new_values(graph, changed);
    for (bool is_settled = false; !is_settled;) {
        body = lower_callee(op, body_table, &call);
        require_outputs(body, initial.count);
        is_settled = true;
        for (uint32_t i = 0; i < changed; i++) {
            results.items[i] = call.values.items[call.passed[i]];
            next.items[i] = body->outputs.items[call.passed[i]];
            is_settled &= !loosen(results.items[i], next.items[i]);
        }
    }
    body->outputs = next;
    tfl_graph *test = lower_callee(op, named_subgraph(op, FIRST_SUBGRAPH), &call);
    require_outputs(test, 1);
    test->outputs.items[0] = tfl_reshape(test, test->outputs.items[0], (nn_shape){1, {1}});

    tfl_values inputs = {0};
    append_model(graph, &inputs, test);
    append_model(graph, &inputs, body);
    for (uint32_t i = 0; i < call.passed_count; i++)
        tfl_append(graph, &inputs, initial.items[call.passed[i]]);
    tfl_add_node(graph, ANEURALNETWORKS_WHILE, inputs, results);
    return tfl_set_outputs(op, call.values);
}

/* A named group of operators, which comes with a subgraph that computes it. */
static tfl_value *lower_composite(tfl_operator *op) {
    enum { NAME, DECOMPOSITION };
    op->options = fb_child(op->table, TFL_OPERATOR_OPTIONS_2);
    return inline_subgraph(op, named_subgraph(op, DECOMPOSITION), inputs_from(op, 0));
}

static tfl_value *lower_call_once(tfl_operator *op) {
    op->import->initializing = true;
    inline_subgraph(op, named_subgraph(op, FIRST_SUBGRAPH), inputs_from(op, 0));
    op->import->initializing = false;
    return NULL;
}

static tfl_value *lower_handle(tfl_operator *op) {
    enum { CONTAINER, SHARED_NAME };
    tfl_graph *graph = op->graph;
    if (graph != op->import->main)
        tfl_refuse(graph->session, "variables inside IF or WHILE are not supported");
    const char *container = fb_text(op->options, CONTAINER),
               *shared = fb_text(op->options, SHARED_NAME);
    size_t size = strlen(container) + strlen(shared) + sizeof "/";
    char *name = tfl_allocate(graph->session, size, 1);
    snprintf(name, size, "%s%s%s", container, *container ? "/" : "", shared);
    tfl_value *handle = TFL_INTS(graph, 0);
    handle->variable = op->import->variables;
    while (handle->variable && strcmp(handle->variable->name, name) != 0)
        handle->variable = handle->variable->next;
    if (!handle->variable) handle->variable = tfl_new_variable(op->import, name);
    return handle;
}

static tfl_variable *variable_of(const tfl_operator *op) {
    tfl_variable *variable = tfl_input(op, 0)->variable;
    if (!variable) tfl_refuse(op->graph->session, "it needs a variable of the main subgraph");
    return variable;
}

static tfl_value *lower_assign(tfl_operator *op) {
    tfl_variable *variable = variable_of(op);
    if (op->import->initializing)
        variable->initial = tfl_input(op, 1);
    else
        variable->current = tfl_input(op, 1);
    return NULL;
}

static bool is_all_zero(const tfl_value *value) {
    if (!value->tensor.data) return false;
    for (size_t i = 0, count = nn_element_count(&value->tensor); i < count; i++)
        if (nn_load(&value->tensor, i) != 0) return false;
    return true;
}

/* States start at zero, so any other start needs one that tells the first run from the rest. */
static tfl_value *has_run(tfl_import *import) {
    if (import->has_run) return import->has_run;
    tfl_variable *flag = tfl_new_variable(import, "has_run");
    flag->current = tfl_number(import->main, tfl_of_type(import->main, NN_BOOL8), 1);
    return import->has_run = flag->input = tfl_placeholder(import->main, flag->current);
}

static tfl_value *lower_read(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_variable *variable = variable_of(op);
    if (variable->current) return variable->current;
    tfl_value *initial = variable->initial, *type = tfl_output_type(op, 0);
    if (initial && op->import->initializing) return initial;
    variable->current = variable->input = tfl_placeholder(graph, type);
    if (initial) variable->input->tensor.shape = tfl_shape(graph, initial);
    if (initial && !is_all_zero(initial))
        variable->current = tfl_select(graph, has_run(op->import), variable->input,
                                       tfl_convert(graph, initial, type));
    return variable->current;
}

const tfl_lowering tfl_control_lowerings[] = {
    {TFL_IF, lower_if, .flags = TFL_AS_STORED},
    {TFL_WHILE, lower_while, .flags = TFL_AS_STORED},
    {TFL_STABLEHLO_COMPOSITE, lower_composite, .flags = TFL_AS_STORED},
    {TFL_CALL_ONCE, lower_call_once, .flags = TFL_AS_STORED},
    {TFL_VAR_HANDLE, lower_handle, .flags = TFL_AS_STORED},
    {TFL_READ_VARIABLE, lower_read, .flags = TFL_AS_STORED},
    {TFL_ASSIGN_VARIABLE, lower_assign, .flags = TFL_AS_STORED},
    {0},
};
