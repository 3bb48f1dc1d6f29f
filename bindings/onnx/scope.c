#include "bindings/onnx/scope.h"

#include "bindings/onnx/names.h"

static void bind_name(onnx_scope *scope, onnx_binding binding) {
    if (*binding.name) scope->bindings[scope->binding_count++] = binding;
}

/* Makes room for the nodes' outputs and `more` bindings. */
static void read_nodes(onnx_scope *scope, onnx_parts nodes, size_t more) {
    nb_session *session = scope->graph->session;
    scope->nodes = nb_allocate(session, nodes.count, sizeof *scope->nodes);
    scope->node_count = nodes.count;
    for (uint32_t i = 0; i < nodes.count; i++) {
        scope->nodes[i] =
            (onnx_node){nodes.items[i], onnx_all_parts(nodes.items[i], ONNX_TAG(NodeProto, input)),
                        onnx_all_parts(nodes.items[i], ONNX_TAG(NodeProto, output))};
        more += scope->nodes[i].outputs.count;
    }
    scope->bindings = nb_allocate(session, more, sizeof *scope->bindings);
    for (onnx_node *node = scope->nodes; node < scope->nodes + nodes.count; node++)
        for (uint32_t i = 0; i < node->outputs.count; i++)
            bind_name(scope, (onnx_binding){onnx_as_text(node->outputs.items[i]), .node = node});
}

/* Sorts the names. An initializer may repeat one: it is then a default, or a second copy. */
static void index_bindings(onnx_scope *scope) {
    ONNX_SORT(scope->bindings, scope->binding_count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < scope->binding_count; i++) {
        onnx_binding next = scope->bindings[i], *last = count ? &scope->bindings[count - 1] : NULL;
        if (!last || strcmp(last->name, next.name) != 0) {
            scope->bindings[count++] = next;
            continue;
        }
        onnx_bytes a = last->initializer, b = next.initializer;
        bool is_default = (last->is_input && b.data) || (next.is_input && a.data);
        bool is_copy = a.data && b.data && a.size == b.size && !memcmp(a.data, b.data, a.size);
        if (!is_default && !is_copy)
            nb_damaged(scope->graph->session, "two tensors are named \"%s\"", next.name);
        if (next.is_input) *last = next;
    }
    scope->binding_count = count;
}

typedef struct initializers {
    onnx_binding *items;
    uint32_t count;
} initializers;

static initializers read_initializers(onnx_bytes graph) {
    onnx_parts dense = onnx_all_parts(graph, ONNX_TAG(GraphProto, initializer));
    onnx_parts sparse = onnx_all_parts(graph, ONNX_TAG(GraphProto, sparse_initializer));
    initializers all = {.count = dense.count + sparse.count};
    all.items = nb_allocate(graph.session, all.count, sizeof *all.items);
    for (uint32_t i = 0; i < all.count; i++) {
        bool is_sparse = i >= dense.count;
        onnx_bytes stored = is_sparse ? sparse.items[i - dense.count] : dense.items[i];
        onnx_bytes named =
            is_sparse ? onnx_part(stored, ONNX_TAG(SparseTensorProto, values)) : stored;
        all.items[i] = (onnx_binding){onnx_text(named, ONNX_TAG(TensorProto, name)),
                                      .initializer = stored, .is_sparse = is_sparse};
    }
    return all;
}

onnx_parts onnx_open_inputs(onnx_bytes graph) {
    initializers stored = read_initializers(graph);
    ONNX_SORT(stored.items, stored.count);
    onnx_parts inputs = onnx_all_parts(graph, ONNX_TAG(GraphProto, input)), open = {inputs.items};
    for (uint32_t i = 0; i < inputs.count; i++) {
        const char *name = onnx_text(inputs.items[i], ONNX_TAG(ValueInfoProto, name));
        if (!ONNX_FIND(stored.items, stored.count, name))
            open.items[open.count++] = inputs.items[i];
    }
    return open;
}

void onnx_open_graph(onnx_scope *scope, onnx_bytes graph, nb_values inputs) {
    onnx_parts declared = onnx_all_parts(graph, ONNX_TAG(GraphProto, input));
    if (declared.count != inputs.count) declared = onnx_open_inputs(graph);
    if (declared.count != inputs.count)
        nb_refuse(graph.session, "its subgraph has %u inputs, not %u", declared.count,
                  inputs.count);
    initializers stored = read_initializers(graph);
    read_nodes(scope, onnx_all_parts(graph, ONNX_TAG(GraphProto, node)),
               (size_t)inputs.count + stored.count);
    for (uint32_t i = 0; i < stored.count; i++) bind_name(scope, stored.items[i]);
    for (uint32_t i = 0; i < inputs.count; i++)
        bind_name(scope,
                  (onnx_binding){onnx_text(declared.items[i], ONNX_TAG(ValueInfoProto, name)),
                                 inputs.items[i], .is_input = true});
    index_bindings(scope);
}

void onnx_open_function(onnx_scope *scope, onnx_bytes function, nb_values inputs) {
    onnx_parts names = onnx_all_parts(function, ONNX_TAG(FunctionProto, input));
    if (inputs.count > names.count)
        nb_refuse(function.session, "it takes %u inputs, not %u", names.count, inputs.count);
    read_nodes(scope, onnx_all_parts(function, ONNX_TAG(FunctionProto, node)), names.count);
    for (uint32_t i = 0; i < names.count; i++)
        bind_name(scope,
                  (onnx_binding){onnx_as_text(names.items[i]),
                                 i < inputs.count ? inputs.items[i] : NULL, .is_input = true});
    index_bindings(scope);
}

onnx_binding *onnx_find_binding(const onnx_scope *scope, const char *name) {
    return ONNX_FIND(scope->bindings, scope->binding_count, name);
}

const char *onnx_read_domain(onnx_bytes message, uint32_t tag) {
    const char *domain = onnx_text(message, tag);
    return strcmp(domain, "ai.onnx") != 0 ? domain : "";
}

onnx_operator_sets onnx_read_operator_sets(onnx_bytes message, uint32_t tag) {
    onnx_parts parts = onnx_all_parts(message, tag);
    onnx_operator_sets sets = {nb_allocate(message.session, parts.count, sizeof *sets.items),
                               parts.count};
    for (uint32_t i = 0; i < parts.count; i++) {
        int64_t version = onnx_integer(parts.items[i], ONNX_TAG(OperatorSetIdProto, version), 0);
        if (version < 0 || version > INT32_MAX)
            nb_damaged(message.session, "an operator set's version is out of range");
        sets.items[i] = (onnx_operator_set){
            onnx_read_domain(parts.items[i], ONNX_TAG(OperatorSetIdProto, domain)),
            (int32_t)version};
    }
    ONNX_SORT(sets.items, sets.count);
    /* Where a domain comes twice, its nodes belong to the higher version. */
    uint32_t count = 0;
    for (uint32_t i = 0; i < sets.count; i++) {
        if (!count || strcmp(sets.items[count - 1].name, sets.items[i].name) != 0)
            sets.items[count++] = sets.items[i];
        else if (sets.items[i].version > sets.items[count - 1].version)
            sets.items[count - 1] = sets.items[i];
    }
    return (onnx_operator_sets){sets.items, count};
}

static const onnx_attribute *find_argument(const onnx_scope *scope, const char *name) {
    const onnx_attributes *both[] = {&scope->arguments, &scope->defaults};
    const onnx_attribute *found = NULL;
    for (size_t i = 0; i < NN_COUNT(both) && !found; i++)
        if (both[i]->count) found = ONNX_FIND(both[i]->items, both[i]->count, name);
    return found;
}

onnx_attributes onnx_read_attributes(onnx_scope *scope, onnx_bytes message, uint32_t tag) {
    onnx_parts parts = onnx_all_parts(message, tag);
    onnx_attributes all = {nb_allocate(message.session, parts.count, sizeof *all.items)};
    for (uint32_t i = 0; i < parts.count; i++) {
        const char *reference = onnx_text(parts.items[i], ONNX_TAG(AttributeProto, ref_attr_name));
        const onnx_attribute own = {.message = parts.items[i], .scope = scope};
        const onnx_attribute *source = *reference ? find_argument(scope, reference) : &own;
        if (source)
            all.items[all.count++] =
                (onnx_attribute){onnx_text(parts.items[i], ONNX_TAG(AttributeProto, name)),
                                 source->message, source->scope};
    }
    ONNX_SORT(all.items, all.count);
    return all;
}
