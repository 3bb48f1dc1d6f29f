/* Operators that call subgraphs, and variables. */
#include <stdio.h>
#include <string.h>

#include "bindings/tflite/import.h"
#include "runtime/builder/control.h"

enum { FIRST_SUBGRAPH, SECOND_SUBGRAPH };

static fb_table named_subgraph(const tfl_operator *op, int field) {
    return tfl_subgraph(op->import, fb_int(op->options, field, 0));
}

static nb_values inputs_from(const tfl_operator *op, uint32_t first) {
    if (!op->inputs.count) return op->inputs;
    return (nb_values){tfl_inputs(op).items + first, op->inputs.count - first};
}

/* An IF or a WHILE. The variables that its subgraphs assign are carried beside its own values.
 * Which those are is found by trying: an attempt that meets a new one is made again. */
typedef struct flow {
    tfl_operator *op;
    nb_values arguments;
    uint32_t *changed; /* Of a WHILE: the arguments that its body changes. */
    uint32_t changed_count;
    tfl_variable **assigned;
    nb_values examples; /* For each of those, a value that it is given. */
    bool has_met_more;
} flow;

static nb_value *present_value(const flow *self, uint32_t index) {
    tfl_import *import = self->op->import;
    return tfl_read_variable(&import->variables, import->reading->graph, self->assigned[index],
                             self->examples.items[index]);
}

static void note_assigned(flow *self, tfl_variable *variable) {
    nb_graph *graph = self->op->graph;
    uint32_t count = self->examples.count;
    for (uint32_t i = 0; i < count; i++)
        if (self->assigned[i] == variable) return;
    tfl_variable **longer = nb_allocate(graph->session, (size_t)count + 1, sizeof(tfl_variable *));
    for (uint32_t i = 0; i < count; i++) longer[i] = self->assigned[i];
    longer[count] = variable;
    self->assigned = longer;
    nb_append(graph, &self->examples, variable->latest);
    self->has_met_more = true;
}

/* Lowers a subgraph, and leaves the variables as they were. `carried` is a loop's changed values
 * and then its variables. Gives the subgraph's outputs, and then those variables' new values. */
static nb_values call(flow *self, nb_graph *graph, int field, nb_values carried, uint32_t count) {
    tfl_variables *all = &self->op->import->variables;
    nb_values inputs = self->arguments, before = {0}, results = {0};
    inputs.items = nb_duplicate(graph->session, inputs.items, inputs.count, sizeof(nb_value *));
    for (const tfl_variable *each = all->first; each; each = each->next)
        nb_append(graph, &before, each->latest);
    for (uint32_t i = 0; i < carried.count; i++) {
        if (i < self->changed_count)
            inputs.items[self->changed[i]] = carried.items[i];
        else
            self->assigned[i - self->changed_count]->latest = carried.items[i];
    }
    nb_values outputs =
        tfl_lower_subgraph(self->op->import, graph, named_subgraph(self->op, field), inputs);
    for (uint32_t i = 0; i < outputs.count; i++) nb_append(graph, &results, outputs.items[i]);
    for (uint32_t i = 0; i < count; i++) nb_append(graph, &results, present_value(self, i));
    uint32_t index = 0;
    for (tfl_variable *each = all->first; each; each = each->next, index++) {
        nb_value *earlier = index < before.count ? before.items[index] : NULL;
        if (each->latest != earlier) note_assigned(self, each);
        each->latest = earlier;
    }
    return results;
}

static void require_outputs(nb_graph *graph, uint32_t count, uint32_t expected) {
    if (count != expected)
        nb_refuse(graph->session, "its subgraph has %u outputs, not %u", count, expected);
}

/* A pass over a body. It carries the variables that were known when the attempt began. */
typedef struct attempt {
    flow *flow;
    uint32_t variable_count;
} attempt;

static nb_values take_branch(nb_graph *graph, const attempt *self, int field) {
    nb_values results = call(self->flow, graph, field, (nb_values){0}, self->variable_count);
    require_outputs(graph, results.count - self->variable_count, self->flow->op->outputs.count);
    for (uint32_t i = 0; i < results.count; i++) tfl_require_simple(graph, results.items[i]);
    return results;
}

static nb_values take_then(nb_graph *graph, nb_values none, void *context) {
    (void)none;
    return take_branch(graph, context, FIRST_SUBGRAPH);
}

static nb_values take_else(nb_graph *graph, nb_values none, void *context) {
    (void)none;
    return take_branch(graph, context, SECOND_SUBGRAPH);
}

static void update_variables(const flow *self, nb_values results) {
    nb_value **values = results.items + results.count - self->examples.count;
    for (uint32_t i = 0; i < self->examples.count; i++)
        self->assigned[i]->latest =
            tfl_relabel(self->op->graph, values[i], self->examples.items[i]);
}

static nb_value *lower_if(tfl_operator *op) {
    flow self = {op, inputs_from(op, 1)};
    nb_values results;
    do {
        self.has_met_more = false;
        results = nb_if(op->graph, tfl_input(op, 0), take_then, take_else,
                        &(attempt){&self, self.examples.count});
    } while (self.has_met_more);
    update_variables(&self, results);
    return tfl_set_outputs(op, results);
}

static nb_values test_loop(nb_graph *graph, nb_values carried, void *context) {
    const attempt *self = context;
    uint32_t known = self->flow->examples.count;
    nb_values results = call(self->flow, graph, FIRST_SUBGRAPH, carried, self->variable_count);
    bool assigns = self->flow->examples.count > known;
    results.count -= self->variable_count;
    for (uint32_t i = 0; i < self->variable_count; i++)
        assigns |= results.items[results.count + i] != carried.items[self->flow->changed_count + i];
    if (assigns) nb_refuse(graph->session, "its condition assigns a variable");
    return results;
}

static nb_values step_loop(nb_graph *graph, nb_values carried, void *context) {
    const attempt *self = context;
    const flow *loop = self->flow;
    nb_values results = call(self->flow, graph, SECOND_SUBGRAPH, carried, self->variable_count);
    require_outputs(graph, results.count - self->variable_count, loop->arguments.count);
    nb_values next = nb_new_values(graph, carried.count);
    for (uint32_t i = 0; i < next.count; i++) {
        bool is_own = i < loop->changed_count;
        next.items[i] =
            results
                .items[is_own ? loop->changed[i] : loop->arguments.count + i - loop->changed_count];
        tfl_require_simple(graph, next.items[i]);
    }
    return next;
}

/* What the body hands back untouched is not carried, so that a constant stays one. */
static nb_value *lower_while(tfl_operator *op) {
    nb_graph *graph = op->graph;
    fb_table body = named_subgraph(op, SECOND_SUBGRAPH);
    flow self = {op, tfl_inputs(op),
                 nb_allocate(graph->session, op->inputs.count, sizeof(uint32_t))};
    for (uint32_t i = 0; i < self.arguments.count; i++)
        if (fb_signed_item(fb_ints(body, TFL_SUBGRAPH_INPUTS), i) !=
            fb_signed_item(fb_ints(body, TFL_SUBGRAPH_OUTPUTS), i))
            self.changed[self.changed_count++] = i;
    nb_values results;
    do {
        /* With nothing of its own to carry, a loop must be run by its variables. */
        if (!self.changed_count && !self.examples.count)
            call(&self, nb_new_graph(graph->session), SECOND_SUBGRAPH, (nb_values){0}, 0);
        self.has_met_more = false;
        nb_values initial = {0};
        for (uint32_t i = 0; i < self.changed_count; i++)
            nb_append(graph, &initial, self.arguments.items[self.changed[i]]);
        for (uint32_t i = 0; i < self.examples.count; i++)
            nb_append(graph, &initial, present_value(&self, i));
        results =
            nb_while(graph, initial, test_loop, step_loop, &(attempt){&self, self.examples.count});
    } while (self.has_met_more);
    update_variables(&self, results);
    tfl_set_outputs(op, self.arguments);
    for (uint32_t i = 0; i < self.changed_count; i++)
        if (self.changed[i] < op->outputs.count)
            op->outputs.items[self.changed[i]] = results.items[i];
    return NULL;
}

/* A named group of operators, which comes with a subgraph that computes it. */
static nb_value *lower_composite(tfl_operator *op) {
    enum { NAME, DECOMPOSITION };
    op->options = fb_child(op->table, TFL_OPERATOR_OPTIONS_2);
    return tfl_set_outputs(op, tfl_lower_subgraph(op->import, op->graph,
                                                  named_subgraph(op, DECOMPOSITION),
                                                  inputs_from(op, 0)));
}

static nb_value *lower_call_once(tfl_operator *op) {
    op->import->initializing = true;
    tfl_lower_subgraph(op->import, op->import->reading->graph, named_subgraph(op, FIRST_SUBGRAPH),
                       (nb_values){0});
    op->import->initializing = false;
    return NULL;
}

static nb_value *lower_handle(tfl_operator *op) {
    enum { CONTAINER, SHARED_NAME };
    nb_graph *graph = op->graph;
    const char *container = fb_text(op->options, CONTAINER),
               *shared = fb_text(op->options, SHARED_NAME);
    size_t size = strlen(container) + strlen(shared) + sizeof "/";
    char *name = nb_allocate(graph->session, size, 1);
    snprintf(name, size, "%s%s%s", container, *container ? "/" : "", shared);
    tfl_variable *variable =
        tfl_find_variable(&op->import->variables, op->import->reading->graph, name, 0);
    return tfl_noted(graph, NB_INTS(graph, 0), (tfl_note){.variable = variable});
}

static tfl_variable *variable_of(const tfl_operator *op) {
    tfl_variable *variable = tfl_note_of(tfl_input(op, 0)).variable;
    if (!variable) nb_refuse(op->graph->session, "which variable it means is not known");
    return variable;
}

static nb_value *lower_assign(tfl_operator *op) {
    tfl_variable *variable = variable_of(op);
    *(op->import->initializing ? &variable->initial : &variable->latest) = tfl_input(op, 1);
    return NULL;
}

static nb_value *lower_read(tfl_operator *op) {
    tfl_import *import = op->import;
    tfl_variable *variable = variable_of(op);
    if (variable->initial && import->initializing) return variable->initial;
    return tfl_read_variable(&import->variables, import->reading->graph, variable,
                             tfl_output_type(op, 0));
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
