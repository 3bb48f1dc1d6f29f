#include "runtime/tests/encoder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/builder/numbers.h"
#include "runtime/model/half.h"

enum { POSITIONS = 512 };

typedef struct encoder {
    encoder_design design;
    nb_session session;
    nb_graph *graph;
    uint32_t seed;
    const nn_model *model;
} encoder;

static nb_value *weights(encoder *self, int32_t type, nn_shape shape) {
    nn_tensor tensor = {type, shape};
    void *bytes;
    nn_keeper *keeper =
        nb_hold(&self->session, nn_keeper_allocate(nn_tensor_bytes(&tensor) + 1, &bytes));
    tensor.data = (char *)bytes + (type == NN_F16);
    for (size_t i = 0, count = nn_element_count(&tensor); i < count; i++) {
        self->seed = self->seed * 1664525 + 1013904223;
        float value = (float)(self->seed >> 24) / 1024 - 0.125F;
        if (type == NN_F16)
            memcpy((char *)tensor.data + 2 * i, &(uint16_t){nn_half_from_float(value)}, 2);
        else
            ((float *)tensor.data)[i] = value;
    }
    return nb_stored_constant(self->graph, tensor, keeper);
}

static nb_value *row(encoder *self, uint32_t length) {
    return weights(self, NN_F32, (nn_shape){1, {length}});
}

static nb_value *multiply(nb_graph *graph, nb_value *a, nb_value *b) {
    return NB_EMIT(graph, BATCH_MATMUL, a, a, b, nb_bool(graph, false), nb_bool(graph, false));
}

/* The batch and the length of `x`, then `rest`. */
static nb_value *reshape_like(nb_graph *graph, nb_value *value, nb_value *x, nb_value *rest) {
    nb_value *sizes[2];
    for (int32_t axis = 0; axis < 2; axis++) {
        nb_value *shape = NB_EXTENSION(graph, SHAPE, nb_of_type(graph, NN_I32), x);
        nb_value *size =
            NB_EMIT(graph, GATHER, shape, shape, nb_int(graph, 0), NB_INTS(graph, axis));
        sizes[axis] = nb_reshape(graph, size, (nn_shape){1, {1}});
    }
    return nb_reshape_to(graph, value, NB_JOIN(graph, sizes[0], sizes[1], rest));
}

static nb_value *dense(encoder *self, nb_value *x, uint32_t depth, uint32_t columns) {
    nb_graph *graph = self->graph;
    nb_value *matrix =
        self->design.stores_halves
            ? nb_transpose(
                  graph,
                  nb_cast(graph, weights(self, NN_F16, (nn_shape){2, {depth, columns}}), NN_F32),
                  (int32_t[]){1, 0})
            : weights(self, NN_F32, (nn_shape){2, {columns, depth}});
    nb_value *rows =
        NB_EMIT(graph, FULLY_CONNECTED, x, x, matrix, row(self, columns), nb_int(graph, 0));
    return reshape_like(graph, rows, x, NB_INTS(graph, (int32_t)columns));
}

static nb_value *mean(nb_graph *graph, nb_value *x, int32_t axis) {
    return NB_EMIT(graph, MEAN, x, x, NB_INTS(graph, axis), nb_int(graph, 1));
}

static nb_value *normalize(encoder *self, nb_value *x) {
    nb_graph *graph = self->graph;
    nb_value *centered = NB_ARITHMETIC(graph, SUB, x, mean(graph, x, -1));
    nb_value *variance = mean(graph, NB_ARITHMETIC(graph, MUL, centered, centered), -1);
    nb_value *padded = NB_ARITHMETIC(graph, ADD, variance, nb_number(graph, x, 1e-5));
    nb_value *standard = NB_ARITHMETIC(graph, DIV, centered, NB_EMIT(graph, SQRT, x, padded));
    nb_value *scaled = NB_ARITHMETIC(graph, MUL, standard, row(self, self->design.width));
    return NB_ARITHMETIC(graph, ADD, scaled, row(self, self->design.width));
}

static nb_value *heads(encoder *self, nb_value *x, const int32_t *order) {
    nb_graph *graph = self->graph;
    uint32_t width = self->design.width, count = self->design.heads;
    nb_value *split = NB_INTS(graph, (int32_t)count, (int32_t)(width / count));
    nb_value *apart = reshape_like(graph, dense(self, x, width, width), x, split);
    return nb_transpose(graph, nb_refine(graph, apart, nn_open_shape(4)), order);
}

static nb_value *layer(encoder *self, nb_value *x, nb_value *mask) {
    static const int32_t by_head[] = {0, 2, 1, 3}, by_depth[] = {0, 2, 3, 1};
    nb_graph *graph = self->graph;
    uint32_t width = self->design.width;
    nb_value *queries = heads(self, x, by_head), *keys = heads(self, x, by_depth);
    nb_value *scores =
        NB_ARITHMETIC(graph, MUL, multiply(graph, queries, keys), nb_number(graph, x, 0.125));
    nb_value *shares =
        NB_EMIT(graph, SOFTMAX, x, NB_ARITHMETIC(graph, ADD, scores, mask), nb_float(graph, 1));
    nb_value *mixed =
        nb_refine(graph, multiply(graph, shares, heads(self, x, by_head)), nn_open_shape(4));
    mixed =
        reshape_like(graph, nb_transpose(graph, mixed, by_head), x, NB_INTS(graph, (int32_t)width));
    x = normalize(self, NB_ARITHMETIC(graph, ADD, dense(self, mixed, width, width), x));
    nb_value *wide = NB_EXTENSION(graph, GELU, x, dense(self, x, width, 4 * width));
    return normalize(self, NB_ARITHMETIC(graph, ADD, dense(self, wide, 4 * width, width), x));
}

static nb_value *look_up(encoder *self, uint32_t count, nb_value *numbers) {
    nb_value *table = weights(self, NN_F32, (nn_shape){2, {count, self->design.width}});
    return NB_EMIT(self->graph, GATHER, table, table, nb_int(self->graph, 0), numbers);
}

static void build(void *context) {
    encoder *self = context;
    nb_graph *graph = self->graph = nb_new_graph(&self->session);
    const nn_tensor numbers = {NN_I32, {2, {1, NN_UNKNOWN_SIZE}}};
    nb_value *tokens = nb_input(graph, &numbers), *mask = nb_input(graph, &numbers);
    nb_value *x = look_up(self, self->design.words, tokens);
    nb_value *places = look_up(self, POSITIONS, nb_count_up(graph, nb_size_of(graph, tokens, 1)));
    x = normalize(self, NB_ARITHMETIC(graph, ADD, x, places));
    mask = NB_ARITHMETIC(graph, SUB, nb_cast(graph, mask, NN_F32), nb_number(graph, x, 1));
    mask = NB_ARITHMETIC(graph, MUL, mask, nb_number(graph, x, 1e4));
    for (uint32_t i = 0; i < self->design.layers; i++) x = layer(self, x, mask);
    if (self->design.is_pooled) x = mean(graph, x, 1);
    self->model = nn_model_retain(nb_finish(graph, NB_VALUES(x)));
}

const nn_model *encoder_create(encoder_design design) {
    encoder self = {design, {.budget = SIZE_MAX}};
    if (!nb_attempt(&self.session, build, &self)) {
        fprintf(stderr, "%s\n", self.session.error.message);
        abort();
    }
    nb_end_session(&self.session);
    return self.model;
}
