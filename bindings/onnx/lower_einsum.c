/* Einsum, as transposes, sums and batched matrix products, taken from left to right. */
#include <string.h>

#include "bindings/onnx/lowerings.h"
#include "runtime/builder/matmul.h"

/* The axes that "..." stands for are labelled by digits, counted from its end. */
typedef struct term {
    char labels[NN_MAX_RANK + 1];
    nb_value *value;
} term;

static void add_label(nb_graph *graph, term *to, char label) {
    size_t count = strlen(to->labels);
    if (count == NN_MAX_RANK)
        nb_refuse(graph->session, "it needs more than %d dimensions", NN_MAX_RANK);
    to->labels[count] = label;
}

static int32_t axis_of(const term *x, char label) {
    return (int32_t)(strchr(x->labels, label) - x->labels);
}

/* Reads up to the next comma or arrow. */
static term read_term(nb_graph *graph, const char **text, uint32_t unnamed) {
    term read = {0};
    for (; **text && **text != ',' && **text != '-'; ++*text) {
        if (!strncmp(*text, "...", 3)) {
            *text += 2;
            for (; unnamed; unnamed--) add_label(graph, &read, (char)('0' + unnamed - 1));
        } else if ((**text | ' ') >= 'a' && (**text | ' ') <= 'z') {
            add_label(graph, &read, **text);
        } else if (**text != ' ') {
            nb_refuse(graph->session, "its equation does not parse");
        }
    }
    return read;
}

static term arranged(nb_graph *graph, term x, const char *labels) {
    int32_t order[NN_MAX_RANK];
    term result = {0};
    for (size_t i = 0; labels[i]; i++) {
        order[i] = axis_of(&x, labels[i]);
        add_label(graph, &result, labels[i]);
    }
    result.value = nb_transpose(graph, x.value, order);
    return result;
}

static void drop_axis(term *x, size_t axis) {
    memmove(x->labels + axis, x->labels + axis + 1, NN_MAX_RANK - axis);
}

/* Takes the diagonal of axes that share a label, and sums over those that nothing else needs. */
static term simplified(nb_graph *graph, term x, const uint32_t *uses) {
    for (size_t axis = strlen(x.labels); axis-- > 0;) {
        uint32_t first = (uint32_t)axis_of(&x, x.labels[axis]), rank = nb_rank(graph, x.value);
        if (first < axis) {
            nb_value *shape =
                NB_JOIN(graph, nb_sizes_of(graph, x.value, 0, (uint32_t)axis), NB_INTS(graph, 1),
                        nb_sizes_of(graph, x.value, (uint32_t)axis + 1, rank));
            nb_value *places =
                onnx_positions(graph, nb_size_of(graph, x.value, (int32_t)first), first, rank);
            x.value =
                NB_EXTENSION(graph, GATHER_ELEMENTS, x.value, x.value, nb_int(graph, (int32_t)axis),
                             nb_broadcast(graph, places, shape));
            x.value = nb_squeeze(graph, x.value, (int32_t)axis);
            drop_axis(&x, axis);
        } else if (!uses[(int)x.labels[axis]]) {
            x.value = nb_reduce(graph, ANEURALNETWORKS_REDUCE_SUM, x.value, x.value,
                                NB_INTS(graph, (int32_t)axis), false);
            drop_axis(&x, axis);
        }
    }
    return x;
}

static term joined(nb_graph *graph, const term *const parts[3]) {
    term all = {0};
    for (size_t i = 0; i < 3; i++)
        for (const char *label = parts[i]->labels; *label; label++) add_label(graph, &all, *label);
    return all;
}

/* As [batch axes, first, second], each of those two in one axis. `own` gets their sizes. */
static nb_value *as_matrices(nb_graph *graph, term x, const term *const parts[3],
                             nb_value *own[2]) {
    nb_value *value = arranged(graph, x, joined(graph, parts).labels).value;
    uint32_t batch = (uint32_t)strlen(parts[0]->labels),
             middle = batch + (uint32_t)strlen(parts[1]->labels);
    uint32_t rank = nb_rank(graph, value);
    own[0] = nb_sizes_of(graph, value, batch, middle);
    own[1] = nb_sizes_of(graph, value, middle, rank);
    return ONNX_RESHAPE(graph, value, nb_sizes_of(graph, value, 0, batch),
                        nb_span_of(graph, value, batch, middle),
                        nb_span_of(graph, value, middle, rank));
}

static term multiplied(nb_graph *graph, term a, term b, const uint32_t *uses) {
    term batch = {0}, rows = {0}, inner = {0}, columns = {0};
    for (const char *label = a.labels; *label; label++)
        add_label(graph,
                  !strchr(b.labels, *label) ? &rows
                  : uses[(int)*label]       ? &batch
                                            : &inner,
                  *label);
    for (const char *label = b.labels; *label; label++)
        if (!strchr(a.labels, *label)) add_label(graph, &columns, *label);
    nb_value *a_sizes[2], *b_sizes[2];
    nb_value *left = as_matrices(graph, a, (const term *[]){&batch, &rows, &inner}, a_sizes);
    nb_value *right = as_matrices(graph, b, (const term *[]){&batch, &inner, &columns}, b_sizes);
    nb_value *product =
        *inner.labels ? nb_matmul(graph, left, right) : onnx_multiply(graph, left, right);
    term result = joined(graph, (const term *[]){&batch, &rows, &columns});
    result.value =
        ONNX_RESHAPE(graph, product, nb_sizes_of(graph, product, 0, (uint32_t)strlen(batch.labels)),
                     a_sizes[0], b_sizes[1]);
    return result;
}

static void count_uses(uint32_t *uses, const term *x, int32_t change) {
    for (const char *label = x->labels; *label; label++) uses[(int)*label] += (uint32_t)change;
}

static term read_output(nb_graph *graph, const char *text, uint32_t unnamed, const uint32_t *uses) {
    term output = {0};
    if (!strncmp(text, "->", 2)) {
        text += 2;
        output = read_term(graph, &text, unnamed);
    } else {
        for (; unnamed; unnamed--) add_label(graph, &output, (char)('0' + unnamed - 1));
        for (int label = 'A'; label <= 'z'; label++)
            if (uses[label] == 1) add_label(graph, &output, (char)label);
    }
    if (*text) nb_refuse(graph->session, "its equation does not fit its inputs");
    for (const char *label = output.labels; *label; label++)
        if (!uses[(int)*label] || strchr(label + 1, *label))
            nb_refuse(graph->session, "its equation's output has a stray '%c'", *label);
    return output;
}

static nb_value *lower_einsum(onnx_operator *op) {
    nb_graph *graph = op->graph;
    const char *text = onnx_string(op, "equation", "");
    onnx_input(op, 0);
    term *terms = nb_allocate(graph->session, op->inputs.count, sizeof *terms);
    uint32_t uses['z' + 1] = {0}, most_unnamed = 0;
    for (uint32_t i = 0; i < op->inputs.count; i++) {
        if (i && *text++ != ',') ONNX_REFUSE(op, "its equation does not fit its inputs");
        const char *start = text;
        uint32_t rank = nb_rank(graph, onnx_input(op, i)),
                 named = (uint32_t)strlen(read_term(graph, &start, 0).labels);
        uint32_t unnamed = rank > named ? rank - named : 0;
        terms[i] = read_term(graph, &text, unnamed);
        terms[i].value =
            onnx_with_rank(graph, onnx_input(op, i), (uint32_t)strlen(terms[i].labels));
        if (unnamed > most_unnamed) most_unnamed = unnamed;
        count_uses(uses, &terms[i], 1);
    }
    term output = read_output(graph, text, most_unnamed, uses);
    count_uses(uses, &output, 1);
    /* From here on, `uses` counts what the output and the terms yet to come need. */
    count_uses(uses, &terms[0], -1);
    term result = simplified(graph, terms[0], uses);
    for (uint32_t i = 1; i < op->inputs.count; i++) {
        count_uses(uses, &terms[i], -1);
        count_uses(uses, &result, 1);
        term next = simplified(graph, terms[i], uses);
        count_uses(uses, &result, -1);
        result = multiplied(graph, result, next, uses);
    }
    return arranged(graph, result, output.labels).value;
}

const onnx_lowering onnx_einsum_lowerings[] = {
    {"Einsum", lower_einsum},
    {0},
};
