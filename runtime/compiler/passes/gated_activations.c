/* Finds GELU and hard swish, which exporters spell in many orders.
 *
 * Each is x * (a + b * gate(p(x))), for a polynomial p. So the operations around a gate are read as
 * polynomials in x and the gate, and only their coefficients are compared. */
#include "runtime/compiler/lowering.h"
#include "runtime/compiler/passes/passes.h"
#include "runtime/compiler/rewrite.h"
#include "runtime/ops/unary.h"

enum { POWERS = 4, MOST_STEPS = 6 };

/* of[g][p] multiplies gate^g * x^p. */
typedef struct polynomial {
    double of[2][POWERS];
} polynomial;

typedef struct variables {
    const nn_value *x, *gate;
} variables;

static bool multiply(polynomial a, polynomial b, polynomial *product) {
    *product = (polynomial){0};
    for (int i = 0; i < 2 * POWERS; i++)
        for (int j = 0; j < 2 * POWERS; j++) {
            double term = a.of[i / POWERS][i % POWERS] * b.of[j / POWERS][j % POWERS];
            int gates = i / POWERS + j / POWERS, power = i % POWERS + j % POWERS;
            if (term == 0) continue;
            if (gates > 1 || power >= POWERS) return false;
            product->of[gates][power] += term;
        }
    return true;
}

static bool is_arithmetic(const nn_node *node) {
    return nn_node_is(node, ANEURALNETWORKS_ADD) || nn_node_is(node, ANEURALNETWORKS_SUB) ||
           nn_node_is(node, ANEURALNETWORKS_MUL) || nn_node_is(node, ANEURALNETWORKS_DIV) ||
           nn_node_is(node, ANEURALNETWORKS_POW);
}

static bool expand(const variables *known, const nn_value *value, int steps, polynomial *result);

/* What an arithmetic node gives before any activation. */
static bool expand_node(const variables *known, const nn_node *node, int steps,
                        polynomial *result) {
    polynomial a, b;
    double number = 0;
    if (!steps || !expand(known, node->inputs[0], steps - 1, &a) ||
        !expand(known, node->inputs[1], steps - 1, &b))
        return false;
    if (nn_node_is(node, ANEURALNETWORKS_MUL)) return multiply(a, b, result);
    if (nn_node_is(node, ANEURALNETWORKS_DIV))
        return nn_is_number(node->inputs[1], &number) &&
               multiply(a, (polynomial){{{1 / number}}}, result);
    if (nn_node_is(node, ANEURALNETWORKS_POW))
        return nn_is_number(node->inputs[1], &number) && multiply(a, a, result) &&
               (number == 2 || (number == 3 && multiply(*result, a, result)));
    double sign = nn_node_is(node, ANEURALNETWORKS_SUB) ? -1 : 1;
    for (int i = 0; i < 2 * POWERS; i++)
        result->of[i / POWERS][i % POWERS] =
            a.of[i / POWERS][i % POWERS] + sign * b.of[i / POWERS][i % POWERS];
    return true;
}

static bool expand(const variables *known, const nn_value *value, int steps, polynomial *result) {
    *result = (polynomial){{{0, value == known->x}, {value == known->gate}}};
    if (value == known->x || value == known->gate || nn_is_number(value, &result->of[0][0]))
        return true;
    return is_arithmetic(value->producer) && !nn_node_clamps(value->producer) &&
           expand_node(known, value->producer, steps, result);
}

/* Constants are rounded when they are exported. */
static bool is_close(const polynomial *a, const polynomial *b, int32_t type) {
    double tolerance = type == NN_F16 ? 1e-3 : 1e-5;
    for (int i = 0; i < 2 * POWERS; i++) {
        double wanted = b->of[i / POWERS][i % POWERS];
        if (!(fabs(a->of[i / POWERS][i % POWERS] - wanted) <= tolerance * fabs(wanted)))
            return false;
    }
    return true;
}

/* The activation that a gate may be part of, with the gate's argument and the result in it. */
typedef struct formula {
    int32_t code;
    bool by_tanh;
    polynomial argument, result;
} formula;

static bool formula_of(nn_graph *graph, const nn_node *gate, formula *found) {
    const polynomial half_of_both = {{{0, 0.5}, {0, 0.5}}};
    const double slope = sqrt(2 / M_PI);
    nn_range range = NN_UNBOUNDED;
    if (nn_node_is(gate, NNAPID_ERF)) {
        *found = (formula){NNAPID_GELU, false, {{{0, M_SQRT1_2}}}, half_of_both};
    } else if (nn_node_is(gate, ANEURALNETWORKS_TANH)) {
        *found = (formula){NNAPID_GELU, true, {{{0, slope, 0, 0.044715 * slope}}}, half_of_both};
    } else if (nn_node_is(gate, NNAPID_HARD_SIGMOID)) {
        nn_call call = nn_node_glance(graph, gate);
        nn_unary unary = nn_read_unary(&call);
        *found = (formula){ANEURALNETWORKS_HARD_SWISH,
                           false,
                           {{{(0.5 - unary.beta) / unary.alpha, 1 / (6.0 * unary.alpha)}}},
                           {{{0}, {0, 1}}}};
    } else {
        if (is_arithmetic(gate) && nn_node_clamps(gate)) {
            nn_call call = nn_node_glance(graph, gate);
            nn_graph_require(graph, nn_read_activation(&call, &range));
        } else {
            nn_clamp_range(graph, gate, &range);
        }
        double top = range.highest;
        *found = (formula){
            ANEURALNETWORKS_HARD_SWISH, false, {{{top / 2, top / 6}}}, {{{0}, {0, 1 / top}}}};
        return range.lowest == 0 && top > 0 && isfinite(top);
    }
    return true;
}

static nn_value *varying_operand(const nn_node *node) {
    return node->inputs[is_arithmetic(node) && nn_is_constant(node->inputs[0])];
}

static void try_with(nn_graph *graph, const nn_node *gate, const formula *wanted, nn_value *x) {
    variables known = {x, gate->outputs[0]};
    polynomial found;
    int32_t type = x->tensor.type;
    if (!(is_arithmetic(gate) ? expand_node(&known, gate, MOST_STEPS, &found)
                              : expand(&known, gate->inputs[0], MOST_STEPS, &found)) ||
        !is_close(&found, &wanted->argument, type))
        return;
    nn_node *end = nn_only_reader(known.gate);
    for (int i = 0; i < MOST_STEPS && is_arithmetic(end);
         i++, end = nn_only_reader(end->outputs[0])) {
        if (!expand(&known, end->outputs[0], MOST_STEPS, &found) ||
            !is_close(&found, &wanted->result, type))
            continue;
        nn_cursor at = {graph, end};
        nn_replace(at, wanted->by_tanh ? NN_EMIT(at, wanted->code, x, x, nn_graph_bool(graph, true))
                                       : NN_EMIT(at, wanted->code, x, x));
        return;
    }
}

void nn_fuse_gated_activations(nn_graph *graph) {
    for (nn_node *node = graph->first; node; node = node->next) {
        int32_t type = node->outputs[0]->tensor.type;
        formula wanted;
        nn_node_skip_copies(node);
        if ((type != NN_F32 && type != NN_F16) || nn_has_empty_tensor(node) ||
            !formula_of(graph, node, &wanted))
            continue;
        nn_value *x = varying_operand(node);
        for (int i = 0; i < MOST_STEPS; i++, x = varying_operand(x->producer)) {
            try_with(graph, node, &wanted, x);
            if (!is_arithmetic(x->producer)) break;
        }
    }
}
