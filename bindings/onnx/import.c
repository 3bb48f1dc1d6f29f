#include "bindings/onnx/import.h"

#include <stdio.h>

#include "bindings/onnx/names.h"

static void lower_in_order(onnx_scope *scope, onnx_node *node);

static void descend(onnx_import *import) {
    if (++import->depth <= ONNX_DEEPEST_NESTING) return;
    import->session->fatal = true;
    nb_refuse(import->session, "the model's subgraphs and functions nest more than %d deep",
              ONNX_DEEPEST_NESTING);
}

/* NULL for what is left out. */
static nb_value *value_named(onnx_scope *scope, const char *name) {
    if (!*name) return NULL;
    onnx_import *import = scope->import;
    onnx_binding *binding;
    while (!(binding = onnx_find_binding(scope, name)) && scope->parent) scope = scope->parent;
    if (!binding) nb_damaged(import->session, "nothing gives the tensor \"%s\"", name);
    if (binding->node && binding->node->progress == ONNX_WAITING) {
        descend(import);
        lower_in_order(scope, binding->node);
        import->depth--;
    }
    if (binding->node && binding->node->progress != ONNX_DONE)
        nb_damaged(import->session, "the tensor \"%s\" depends on itself", name);
    if (!binding->value && binding->initializer.data)
        binding->value = (binding->is_sparse ? onnx_read_sparse_tensor : onnx_read_tensor)(
            scope->graph, &import->storage, binding->initializer);
    return binding->value;
}

static void lower_nodes(onnx_scope *scope) {
    descend(scope->import);
    for (onnx_node *node = scope->nodes; node < scope->nodes + scope->node_count; node++)
        if (node->progress == ONNX_WAITING) lower_in_order(scope, node);
    scope->import->depth--;
}

static nb_values lower_graph(onnx_scope *scope, onnx_bytes graph, nb_values inputs) {
    onnx_open_graph(scope, graph, inputs);
    lower_nodes(scope);
    onnx_parts declared = onnx_all_parts(graph, ONNX_TAG(GraphProto, output));
    nb_values outputs = nb_new_values(scope->graph, declared.count);
    for (uint32_t i = 0; i < declared.count; i++) {
        outputs.items[i] =
            value_named(scope, onnx_text(declared.items[i], ONNX_TAG(ValueInfoProto, name)));
        if (!outputs.items[i]) nb_refuse(graph.session, "a graph leaves out its output %u", i);
    }
    return outputs;
}

static bool lacks_any(const onnx_import *import, nb_values values) {
    for (uint32_t i = 0; i < values.count; i++)
        if (values.items[i] == import->lacking) return true;
    return false;
}

static nb_values lower_inner_graph(const onnx_attribute *attribute, nb_graph *graph,
                                   nb_values inputs) {
    onnx_scope *outer = attribute->scope;
    onnx_scope scope = {outer->import,    graph,          outer, outer->operator_sets,
                        outer->arguments, outer->defaults};
    if (!strcmp(attribute->name, ONNX_LOOP_BODY)) scope.outside_loop = outer->graph;
    return lower_graph(&scope, onnx_part(attribute->message, ONNX_TAG(AttributeProto, g)), inputs);
}

nb_values onnx_lower_subgraph(onnx_operator *op, const char *name, nb_graph *graph,
                              nb_values inputs) {
    if (!ONNX_ATTRIBUTE(op, name, GRAPH).data) ONNX_REFUSE(op, "it lacks its %s", name);
    const onnx_attribute *attribute = onnx_find_attribute(op, name);
    onnx_import *import = attribute->scope->import;
    nb_values outputs = lower_inner_graph(attribute, graph, inputs);
    if (!lacks_any(import, outputs)) return outputs;
    import->is_explained = true;
    ONNX_REFUSE(op, "its %s cannot run", name);
}

/* Looks for further gaps within a node that cannot be lowered for those that came before. */
static void survey_subgraphs(onnx_import *import, onnx_attributes attributes, nb_graph *graph) {
    for (uint32_t i = 0; i < attributes.count; i++) {
        onnx_bytes inner = onnx_part(attributes.items[i].message, ONNX_TAG(AttributeProto, g));
        if (!inner.data) continue;
        nb_values inputs = nb_new_values(graph, onnx_open_inputs(inner).count);
        for (uint32_t j = 0; j < inputs.count; j++) inputs.items[j] = import->lacking;
        lower_inner_graph(&attributes.items[i], nb_new_graph(import->session), inputs);
    }
}

static void call_function(const onnx_scope *caller, onnx_bytes function, onnx_operator *op) {
    /* Functions that each call the next twice should run out long before memory does. */
    enum { CHARGE_FOR_A_CALL = 8 << 10 };
    nb_charge(op->graph->session, 1, CHARGE_FOR_A_CALL);
    onnx_scope scope = {
        caller->import, op->graph,
        .operator_sets = onnx_read_operator_sets(function, ONNX_TAG(FunctionProto, opset_import)),
        .arguments = op->attributes};
    scope.defaults =
        onnx_read_attributes(&scope, function, ONNX_TAG(FunctionProto, attribute_proto));
    onnx_open_function(&scope, function, op->inputs);
    lower_nodes(&scope);
    onnx_parts names = onnx_all_parts(function, ONNX_TAG(FunctionProto, output));
    for (uint32_t i = 0; i < op->outputs.count; i++) {
        if (!op->is_output_named[i]) continue;
        if (i < names.count)
            op->outputs.items[i] = value_named(&scope, onnx_as_text(names.items[i]));
        if (!op->outputs.items[i]) ONNX_REFUSE(op, "it has no output %u", i);
    }
}

static const char *full_name(nb_session *session, const char *domain, const char *name,
                             const char *overload) {
    if (!*domain && !*overload) return name;
    size_t room = strlen(domain) + strlen(name) + strlen(overload) + 3;
    char *text = nb_allocate(session, room, 1);
    snprintf(text, room, "%s%s%s%s%s", domain, *domain ? "." : "", name, *overload ? ":" : "",
             overload);
    return text;
}

static int32_t version_of(const onnx_scope *scope, const char *domain) {
    nb_session *session = scope->graph->session;
    const onnx_operator_set *set =
        ONNX_FIND(scope->operator_sets.items, scope->operator_sets.count, domain);
    /* ONNX Runtime's tools leave their own domain out, which has had one version so far. */
    if (*domain && (!set || set->version == 1)) return 1;
    if (!set) nb_damaged(session, "it imports no operator set");
    if (*domain) nb_refuse(session, "version %d of %s is not supported", set->version, domain);
    if (set->version >= ONNX_OLDEST_OPERATOR_SET && set->version <= ONNX_NEWEST_OPERATOR_SET)
        return set->version;
    session->fatal = true;
    nb_refuse(session, "the model has operator set %d, and nnapid reads those from %d to %d",
              set->version, ONNX_OLDEST_OPERATOR_SET, ONNX_NEWEST_OPERATOR_SET);
}

typedef struct visit {
    onnx_scope *scope;
    const onnx_node *node;
    const char *domain;
    const onnx_lowering *lowering;
    const onnx_function *function;
    onnx_operator op;
} visit;

static void try_node(void *context) {
    visit *at = context;
    onnx_import *import = at->scope->import;
    onnx_operator *op = &at->op;
    op->attributes =
        onnx_read_attributes(at->scope, at->node->message, ONNX_TAG(NodeProto, attribute));
    op->inputs = nb_new_values(op->graph, at->node->inputs.count);
    op->is_input_read = nb_allocate(import->session, op->inputs.count, sizeof(bool));
    for (uint32_t i = 0; i < op->inputs.count; i++)
        op->inputs.items[i] = value_named(at->scope, onnx_as_text(at->node->inputs.items[i]));
    if (at->function) {
        call_function(at->scope, at->function->message, op);
    } else if (lacks_any(import, op->inputs)) {
        survey_subgraphs(import, op->attributes, op->graph);
    } else {
        op->version = version_of(at->scope, at->domain);
        onnx_apply(op, at->lowering);
    }
}

static bool attempt_node(visit *at) {
    onnx_import *import = at->scope->import;
    nb_session *session = import->session;
    onnx_bytes message = at->node->message;
    at->domain = onnx_read_domain(message, ONNX_TAG(NodeProto, domain));
    const char *name =
        full_name(session, at->domain, onnx_text(message, ONNX_TAG(NodeProto, op_type)),
                  onnx_text(message, ONNX_TAG(NodeProto, overload)));
    at->function = ONNX_FIND(import->functions, import->function_count, name);
    at->lowering = ONNX_FIND(import->lowerings.items, import->lowerings.count, name);
    if (!at->function && !at->lowering) {
        file_note_gap(import->storage.reading, name, NULL);
        return false;
    }
    uint32_t depth = import->depth;
    if (nb_attempt(session, try_node, at)) return true;
    if (session->fatal) nb_unwind(session);
    if (!import->is_explained) file_note_gap(import->storage.reading, name, session->error.message);
    import->is_explained = false;
    import->depth = depth;
    return false;
}

static void lower_node(onnx_scope *scope, onnx_node *node) {
    onnx_import *import = scope->import;
    visit at = {scope, node, .op = {scope->graph, &import->storage, scope->outside_loop}};
    at.op.outputs = nb_new_values(scope->graph, node->outputs.count);
    at.op.is_output_named = nb_allocate(import->session, node->outputs.count, sizeof(bool));
    for (uint32_t i = 0; i < node->outputs.count; i++)
        at.op.is_output_named[i] = node->outputs.items[i].size > 0;
    bool is_lowered = attempt_node(&at);
    for (uint32_t i = 0; i < node->outputs.count; i++) {
        onnx_binding *binding = onnx_find_binding(scope, onnx_as_text(node->outputs.items[i]));
        nb_value *value = is_lowered ? at.op.outputs.items[i] : NULL;
        if (binding) binding->value = value ? value : import->lacking;
    }
    node->progress = ONNX_DONE;
}

/* Lowers a node after those that it reads. The standard wants a file sorted that way, but tools
 * that convert to FP16 or quantize add their nodes at the end. */
static void lower_in_order(onnx_scope *scope, onnx_node *node) {
    while (node) {
        node->progress = ONNX_STARTED;
        if (node->next_input == node->inputs.count) {
            lower_node(scope, node);
            node = node->reader;
            continue;
        }
        const onnx_binding *input =
            onnx_find_binding(scope, onnx_as_text(node->inputs.items[node->next_input++]));
        if (input && input->node && input->node->progress == ONNX_WAITING) {
            input->node->reader = node;
            node = input->node;
        }
    }
}

static void read_functions(onnx_import *import, onnx_bytes model) {
    onnx_parts parts = onnx_all_parts(model, ONNX_TAG(ModelProto, functions));
    import->functions = nb_allocate(import->session, parts.count, sizeof *import->functions);
    import->function_count = parts.count;
    for (uint32_t i = 0; i < parts.count; i++) {
        onnx_bytes part = parts.items[i];
        import->functions[i] = (onnx_function){
            full_name(import->session, onnx_read_domain(part, ONNX_TAG(FunctionProto, domain)),
                      onnx_text(part, ONNX_TAG(FunctionProto, name)),
                      onnx_text(part, ONNX_TAG(FunctionProto, overload))),
            part};
    }
    ONNX_SORT(import->functions, parts.count);
}

nb_values onnx_lower_model(onnx_import *import, nb_graph *graph, onnx_bytes model,
                           nb_values inputs) {
    import->lowerings = onnx_all_lowerings(import->session);
    read_functions(import, model);
    onnx_scope scope = {import, graph,
                        .operator_sets =
                            onnx_read_operator_sets(model, ONNX_TAG(ModelProto, opset_import))};
    return lower_graph(&scope, onnx_part(model, ONNX_TAG(ModelProto, graph)), inputs);
}
