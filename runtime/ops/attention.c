#include "runtime/ops/attention.h"

#include "runtime/ops/number_types.h"
#include "runtime/ops/open_sizes.h"
#include "runtime/ops/pace.h"
#include "runtime/ops/walk.h"

static nn_shape score_shape(const nn_attention *attention) {
    return (nn_shape){4,
                      {attention->batches, attention->heads, attention->queries, attention->keys}};
}

static int read_options(const nn_call *call, nn_attention *attention) {
    if (attention->scale == 0) attention->scale = (float)(1 / sqrt(fmax(attention->depth, 1)));
    NN_TRY(nn_read_code(call, "causality", NNAPID_CAUSAL_FROM_END, &attention->causality));
    NN_TRY(nn_read_code(call, "window", INT32_MAX, &attention->window));
    NN_REQUIRE(call, isfinite(attention->cap), nn_input(call, "cap"), "must be finite");
    NN_TRY(nn_expect_open_shape(call, attention->lengths, (nn_shape){1, {attention->batches}}));
    NN_TRY(nn_expect_open_shape(call, attention->offsets, (nn_shape){1, {attention->batches}}));
    return nn_expect_open_shape(call, attention->sinks, (nn_shape){1, {attention->heads}});
}

int nn_read_attention(const nn_call *call, nn_attention *attention) {
    const nn_tensor *query = nn_input(call, "query"), *key = nn_input(call, "key");
    const nn_tensor *value = nn_input(call, "value");
    const uint32_t *q = query->shape.dims, *k = key->shape.dims;
    *attention = (nn_attention){.query = query,
                                .key = key,
                                .value = value,
                                .mask = nn_input(call, "mask"),
                                .lengths = nn_input(call, "lengths"),
                                .offsets = nn_input(call, "offsets"),
                                .sinks = nn_input(call, "sinks"),
                                .output = call->outputs,
                                .batches = q[0],
                                .heads = q[1],
                                .key_heads = k[1],
                                .queries = q[2],
                                .keys = k[2],
                                .depth = q[3],
                                .value_depth = value->shape.dims[3],
                                .scale = nn_float(call, "scale"),
                                .cap = nn_float(call, "cap")};
    NN_TRY(read_options(call, attention));
    NN_TRY(nn_expect_open_shape(call, key, (nn_shape){4, {q[0], k[1], k[2], q[3]}}));
    NN_TRY(nn_expect_open_shape(call, value,
                                (nn_shape){4, {q[0], k[1], k[2], attention->value_depth}}));
    NN_REQUIRE(call,
               q[1] == NN_UNKNOWN_SIZE || k[1] == NN_UNKNOWN_SIZE || (k[1] && q[1] % k[1] == 0),
               key, "has %u heads, which do not divide the query's %u", k[1], q[1]);
    nn_shape scores = score_shape(attention);
    return nn_expect_broadcast(call, attention->mask, &scores);
}

int nn_read_key_reach(const nn_attention *attention, const volatile int32_t *lengths,
                      const volatile int32_t *offsets, size_t batch, nn_key_reach *reach,
                      nn_error *error) {
    int64_t length = lengths ? lengths[batch] : (int64_t)attention->keys;
    if (length < 0 || length > attention->keys)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA,
                       "ATTENTION: batch %zu has length %d, but there are %u keys", batch,
                       (int)length, attention->keys);
    bool ends_with_keys = attention->causality == NNAPID_CAUSAL_FROM_END;
    *reach = (nn_key_reach){length, offsets          ? offsets[batch]
                                    : ends_with_keys ? length - attention->queries
                                                     : 0};
    return 0;
}

static int outline(const nn_call *call) {
    call->outputs->shape = call->inputs[NN_ATTENTION_QUERY].shape;
    call->outputs->shape.dims[3] = call->inputs[NN_ATTENTION_VALUE].shape.dims[3];
    return 0;
}

static int infer(const nn_call *call) {
    nn_attention attention;
    NN_TRY(nn_read_attention(call, &attention));
    return outline(call);
}

static double mask_term(const nn_tensor *mask, size_t index) {
    double stored = nn_load_raw(mask, index);
    return mask->type != NN_BOOL8 ? stored : stored != 0 ? 0 : -INFINITY;
}

/* `row` counts the queries of all batches and heads. */
static int attend(const nn_call *call, const nn_attention *self, size_t row, nn_key_range keys,
                  double *scores, size_t *unpolled) {
    nn_shape all = score_shape(self);
    nn_walk masks = nn_broadcast_walk(self->mask ? &self->mask->shape : &all, &all, &all);
    size_t first_key = row / self->queries / (self->heads / self->key_heads) * self->keys;
    double sink =
        self->sinks ? nn_load_raw(self->sinks, row / self->queries % self->heads) : -INFINITY;
    double largest = sink;
    for (size_t key = keys.first; key < keys.end; key++) {
        NN_TRY(nn_pace(call, unpolled, self->depth));
        double sum = 0;
        for (size_t i = 0; i < self->depth; i++)
            sum += nn_load_raw(self->query, row * self->depth + i) *
                   nn_load_raw(self->key, (first_key + key) * self->depth + i);
        scores[key] = sum * self->scale;
        if (self->cap != 0) scores[key] = self->cap * tanh(scores[key] / self->cap);
        if (self->mask)
            scores[key] += mask_term(self->mask, nn_walk_offset(&masks, 0, row * self->keys + key));
        largest = nn_larger(largest, scores[key]);
    }
    if (largest == -INFINITY) keys.end = keys.first;
    double total = exp(sink - largest);
    for (size_t key = keys.first; key < keys.end; key++)
        total += scores[key] = exp(scores[key] - largest);
    for (size_t i = 0; i < self->value_depth; i++) {
        NN_TRY(nn_pace(call, unpolled, keys.end - keys.first));
        double sum = 0;
        for (size_t key = keys.first; key < keys.end; key++)
            sum +=
                scores[key] * nn_load_raw(self->value, (first_key + key) * self->value_depth + i);
        nn_store_raw(self->output, row * self->value_depth + i,
                     keys.first < keys.end ? sum / total : 0);
    }
    return 0;
}

static int compute(const nn_call *call) {
    nn_attention self;
    NN_TRY(nn_read_attention(call, &self));
    double *scores = nn_scratch(call, self.keys, sizeof *scores);
    if (!scores) return call->error->code;
    size_t unpolled = 0, rows = (size_t)self.heads * self.queries;
    for (size_t batch = 0; batch < self.batches; batch++) {
        nn_key_reach reach;
        NN_TRY(nn_read_key_reach(&self, self.lengths ? self.lengths->data : NULL,
                                 self.offsets ? self.offsets->data : NULL, batch, &reach,
                                 call->error));
        for (size_t row = batch * rows; row < (batch + 1) * rows; row++)
            NN_TRY(attend(call, &self, row, nn_visible_keys(&self, reach, row % self.queries),
                          scores, &unpolled));
    }
    return 0;
}

/* U is the mask's type. */
static const nn_type_row types[] = {
    {{NN_F32, NN_F32}}, {{NN_F32, NN_BOOL8}}, {{NN_F16, NN_F16}}, {{NN_F16, NN_BOOL8}}};
static const nn_operand_rule inputs[] = {
    [NN_ATTENTION_QUERY] = {"query", NN_T, NN_RANK(4)},
    [NN_ATTENTION_KEY] = {"key", NN_T, NN_RANK(4)},
    [NN_ATTENTION_VALUE] = {"value", NN_T, NN_RANK(4)},
    [NN_ATTENTION_MASK] = {"mask", NN_U, NN_RANKS(0, 4), NN_OMITTABLE},
    NN_PARAMETER("scale", NN_SCALAR_F32),
    NN_PARAMETER("causality", NN_SCALAR_I32),
    {"lengths", NN_I32, NN_RANK(1), NN_OMITTABLE | NN_MAY_END_BEFORE},
    {"offsets", NN_I32, NN_RANK(1), NN_OMITTABLE | NN_MAY_END_BEFORE},
    {"sinks", NN_T, NN_RANK(1), NN_OMITTABLE | NN_MAY_END_BEFORE},
    NN_OPTIONAL_PARAMETER("window", NN_SCALAR_I32),
    NN_OPTIONAL_PARAMETER("cap", NN_SCALAR_F32),
};
static const nn_operand_rule outputs[] = {{"output", NN_T, NN_RANK(4)}};

NN_EXTENSION_OPERATION(
    ATTENTION, .summary = "Averages values by the softmax of each query's products with the keys.",
    .forms = NN_ONE_FORM(inputs, outputs, types), .infer = infer, .outline = outline,
    .compute = compute, .is_exact = true);
