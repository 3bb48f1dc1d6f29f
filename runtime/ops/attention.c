#include "runtime/ops/attention.h"

#include "runtime/ops/number_types.h"
#include "runtime/ops/open_sizes.h"
#include "runtime/ops/pace.h"
#include "runtime/ops/walk.h"

static nn_shape score_shape(const nn_attention *attention) {
    return (nn_shape){4,
                      {attention->batches, attention->heads, attention->queries, attention->keys}};
}

int nn_read_attention(const nn_call *call, nn_attention *attention) {
    const nn_tensor *query = nn_input(call, "query"), *key = nn_input(call, "key");
    const nn_tensor *value = nn_input(call, "value");
    const uint32_t *q = query->shape.dims, *k = key->shape.dims;
    *attention = (nn_attention){
        query, key,  value, nn_input(call, "mask"), call->outputs,          q[0], q[1], k[1],
        q[2],  k[2], q[3],  value->shape.dims[3],   nn_float(call, "scale")};
    if (attention->scale == 0) attention->scale = (float)(1 / sqrt(fmax(q[3], 1)));
    int32_t causality;
    NN_TRY(nn_read_code(call, "causality", NNAPID_CAUSAL_FROM_END, &causality));
    attention->lead = causality == NNAPID_NOT_CAUSAL        ? k[2]
                      : causality == NNAPID_CAUSAL_FROM_END ? (int64_t)k[2] - q[2]
                                                            : 0;
    NN_TRY(nn_expect_open_shape(call, key, (nn_shape){4, {q[0], k[1], k[2], q[3]}}));
    NN_TRY(nn_expect_open_shape(call, value,
                                (nn_shape){4, {q[0], k[1], k[2], attention->value_depth}}));
    NN_REQUIRE(call,
               q[1] == NN_UNKNOWN_SIZE || k[1] == NN_UNKNOWN_SIZE || (k[1] && q[1] % k[1] == 0),
               key, "has %u heads, which do not divide the query's %u", k[1], q[1]);
    nn_shape scores = score_shape(attention);
    return nn_expect_broadcast(call, attention->mask, &scores);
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

static int compute(const nn_call *call) {
    nn_attention self;
    NN_TRY(nn_read_attention(call, &self));
    double *scores = nn_scratch(call, self.keys, sizeof *scores);
    if (!scores) return call->error->code;
    nn_shape all = score_shape(&self);
    nn_walk masks = nn_broadcast_walk(self.mask ? &self.mask->shape : &all, &all, &all);
    size_t unpolled = 0;
    for (size_t row = 0, rows = nn_shape_span(&all, 0, 3); row < rows; row++) {
        size_t keys = nn_visible_keys(&self, row % self.queries);
        size_t first_key = row / self.queries / (self.heads / self.key_heads) * self.keys;
        double largest = -INFINITY, total = 0;
        for (size_t key = 0; key < keys; key++) {
            NN_TRY(nn_pace(call, &unpolled, self.depth));
            double sum = 0;
            for (size_t i = 0; i < self.depth; i++)
                sum += nn_load_raw(self.query, row * self.depth + i) *
                       nn_load_raw(self.key, (first_key + key) * self.depth + i);
            scores[key] = sum * self.scale;
            if (self.mask)
                scores[key] +=
                    mask_term(self.mask, nn_walk_offset(&masks, 0, row * self.keys + key));
            largest = nn_larger(largest, scores[key]);
        }
        if (largest == -INFINITY) keys = 0;
        for (size_t key = 0; key < keys; key++) total += scores[key] = exp(scores[key] - largest);
        for (size_t i = 0; i < self.value_depth; i++) {
            NN_TRY(nn_pace(call, &unpolled, keys));
            double sum = 0;
            for (size_t key = 0; key < keys; key++)
                sum +=
                    scores[key] * nn_load_raw(self.value, (first_key + key) * self.value_depth + i);
            nn_store_raw(self.output, row * self.value_depth + i, keys ? sum / total : 0);
        }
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
};
static const nn_operand_rule outputs[] = {{"output", NN_T, NN_RANK(4)}};

NN_EXTENSION_OPERATION(
    ATTENTION, .summary = "Averages values by the softmax of each query's products with the keys.",
    .forms = NN_ONE_FORM(inputs, outputs, types), .infer = infer, .outline = outline,
    .compute = compute, .is_exact = true);
