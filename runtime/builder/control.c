#include "runtime/builder/control.h"

#include "runtime/builder/numbers.h"

typedef struct body {
    nb_graph *graph;
    nb_values results;
} body;

static body write_body(nb_graph *parent, nb_body *write, nb_values like, void *context) {
    nb_graph *graph = nb_new_graph(parent->session);
    nb_values arguments = nb_new_values(graph, like.count);
    for (uint32_t i = 0; i < like.count; i++)
        arguments.items[i] = nb_input(graph, &like.items[i]->tensor);
    nb_values results = write(graph, arguments, context);
    results.items = nb_duplicate(graph->session, results.items, results.count, sizeof(nb_value *));
    return (body){graph, results};
}

static void capture_results(const body *each) {
    for (uint32_t i = 0; i < each->results.count; i++)
        nb_capture(each->graph, each->results.items[i]);
}

/* Finishes two bodies, which both take whatever either captures. Gives the operation's inputs. */
static nb_values call_bodies(nb_graph *graph, nb_value *condition, body first, body second,
                             nb_values arguments) {
    capture_results(&first);
    capture_results(&second);
    for (uint32_t i = 0; i < second.graph->captures.count; i++)
        nb_capture(first.graph, second.graph->captures.items[i]);
    nb_values captures = first.graph->captures, inputs = {0};
    if (condition) nb_append(graph, &inputs, condition);
    const body *both[] = {&first, &second};
    for (size_t i = 0; i < NN_COUNT(both); i++) {
        nb_graph *callee = both[i]->graph;
        for (uint32_t j = 0; j < captures.count; j++)
            nb_append(callee, &callee->inputs, captures.items[j]);
        nn_tensor model = {NN_MODEL, .data = (void *)nb_finish(callee, both[i]->results)};
        nb_append(graph, &inputs, nb_new_value(graph, model));
    }
    for (uint32_t i = 0; i < arguments.count; i++) nb_append(graph, &inputs, arguments.items[i]);
    for (uint32_t i = 0; i < captures.count; i++) nb_append(graph, &inputs, captures.items[i]);
    return inputs;
}

static void require_results(const body *each, uint32_t count) {
    if (each->results.count != count)
        nb_refuse(each->graph->session, "its subgraph has %u outputs, not %u", each->results.count,
                  count);
}

nb_values nb_if(nb_graph *graph, nb_value *condition, nb_body *then, nb_body *otherwise,
                void *context) {
    nb_values none = {0};
    condition = nb_reshape(graph, condition, (nn_shape){1, {1}});
    if (condition->tensor.data)
        return (nb_read_number(graph, condition, "condition") != 0 ? then : otherwise)(graph, none,
                                                                                       context);
    body yes = write_body(graph, then, none, context);
    body no = write_body(graph, otherwise, none, context);
    require_results(&no, yes.results.count);
    if (!yes.results.count) return none;
    nb_values results = nb_emit_many(graph, ANEURALNETWORKS_IF,
                                     call_bodies(graph, condition, yes, no, none), yes.results);
    for (uint32_t i = 0; i < results.count; i++)
        nb_refine(graph, results.items[i],
                  nn_common_shape(&yes.results.items[i]->tensor.shape,
                                  &no.results.items[i]->tensor.shape));
    return results;
}

nb_values nb_while(nb_graph *graph, nb_values initial, nb_body *test, nb_body *step,
                   void *context) {
    if (!initial.count) nb_refuse(graph->session, "its body changes nothing");
    nb_values carried = nb_new_values(graph, initial.count);
    for (uint32_t i = 0; i < initial.count; i++)
        carried.items[i] = nb_new_value(graph, initial.items[i]->tensor);
    /* A value may grow as the loop runs: write the body again until its shapes hold. */
    body turn;
    for (bool is_settled = false; !is_settled;) {
        turn = write_body(graph, step, carried, context);
        require_results(&turn, initial.count);
        is_settled = true;
        for (uint32_t i = 0; i < initial.count; i++) {
            nn_shape *shape = &carried.items[i]->tensor.shape, before = *shape;
            *shape = nn_common_shape(shape, &turn.results.items[i]->tensor.shape);
            is_settled &= nn_shape_equal(shape, &before);
        }
    }
    body question = write_body(graph, test, carried, context);
    require_results(&question, 1);
    question.results.items[0] =
        nb_reshape(question.graph, question.results.items[0], (nn_shape){1, {1}});
    nb_values results = nb_emit_many(graph, ANEURALNETWORKS_WHILE,
                                     call_bodies(graph, NULL, question, turn, initial), carried);
    for (uint32_t i = 0; i < results.count; i++)
        nb_refine(graph, results.items[i], carried.items[i]->tensor.shape);
    return results;
}
