#include <string.h>

#include "runtime/ops/number_types.h"
#include "runtime/ops/outlines.h"
#include "runtime/ops/pace.h"

/* FarmHash's util::Fingerprint64. Its header is C++, but the function is plain and needs no C++
 * runtime, so C can call it by its name in the platform's ABI. */
uint64_t farmhash_fingerprint64(const char *bytes,
                                size_t length) __asm__("_ZN4util13Fingerprint64EPKcm");

enum { SPARSE_WITHOUT_OFFSET = 1, DENSE = 2, SPARSE = 3 };

static int infer(const nn_call *call) {
    const nn_tensor *seeds = nn_input(call, "seeds"), *input = nn_input(call, "input");
    uint32_t functions = seeds->shape.dims[0], bits = seeds->shape.dims[1];
    int32_t kind = nn_int(call, "kind");
    NN_REQUIRE(call, kind >= SPARSE_WITHOUT_OFFSET && kind <= SPARSE, nn_input(call, "kind"),
               "is %d, but must be 1 or 3 (sparse) or 2 (dense)", kind);
    NN_REQUIRE(call, nn_element_count(seeds) > 0, seeds, "may not be empty");
    NN_REQUIRE(call, nn_element_count(input) > 0, input, "may not be empty");
    uint64_t offsets = kind == SPARSE ? functions : 1;
    NN_REQUIRE(call, kind == DENSE || (bits <= 32 && offsets << bits <= UINT64_C(1) << 32), seeds,
               "has shape %s, whose sparse signatures do not fit 32 bits",
               nn_shape_text(&seeds->shape).text);
    call->outputs->shape = (nn_shape){1, {kind == DENSE ? functions * bits : functions}};
    return nn_expect_shape(call, nn_input(call, "weights"), (nn_shape){1, {input->shape.dims[0]}});
}

typedef struct projector {
    const nn_tensor *input, *weights;
    size_t row_bytes, unpolled;
    char *key; /* The seed as FP32, then one row of the input. */
} projector;

/* Whether the weighted sum of the rows' signed hashes is positive. */
static int project(const nn_call *call, projector *p, float seed, bool *bit) {
    double sum = 0;
    memcpy(p->key, &seed, sizeof seed);
    for (size_t row = 0; row < p->input->shape.dims[0]; row++) {
        NN_TRY(nn_pace(call, &p->unpolled, p->row_bytes));
        memcpy(p->key + sizeof seed, (const char *)p->input->data + row * p->row_bytes,
               p->row_bytes);
        int64_t hash = (int64_t)farmhash_fingerprint64(p->key, sizeof seed + p->row_bytes);
        sum += (double)hash * (p->weights ? nn_load_raw(p->weights, row) : 1);
    }
    *bit = sum > 0;
    return 0;
}

static int compute(const nn_call *call) {
    const nn_tensor *seeds = nn_input(call, "seeds"), *input = nn_input(call, "input");
    projector p = {input, nn_input(call, "weights"), nn_tensor_bytes(input) / input->shape.dims[0]};
    p.key = nn_scratch(call, sizeof(float) + p.row_bytes, 1);
    if (!p.key) return call->error->code;
    int32_t kind = nn_int(call, "kind");
    size_t bits = kind == DENSE ? 1 : seeds->shape.dims[1];
    for (uint32_t i = 0; i < call->outputs->shape.dims[0]; i++) {
        uint32_t signature = kind == SPARSE ? i : 0;
        for (size_t j = 0; j < bits; j++) {
            bool bit;
            NN_TRY(project(call, &p, (float)nn_load_raw(seeds, i * bits + j), &bit));
            signature = signature << 1 | bit;
        }
        ((uint32_t *)call->outputs->data)[i] = signature;
    }
    return 0;
}

static const nn_operand_rule inputs[] = {
    {"seeds", NN_U, NN_RANK(2)},
    {"input", NN_T, NN_RANKS(1, NN_MAX_RANK)},
    {"weights", NN_U, NN_RANK(1), NN_OMITTABLE},
    NN_PARAMETER("kind", NN_SCALAR_I32),
};
static const nn_operand_rule outputs[] = {{"output", NN_I32, NN_RANK(1)}};
static const nn_type_row types[] = {
    {{NN_F32, NN_F32}}, {{NN_F16, NN_F32}}, {{NN_I32, NN_F32}}, {{NN_QU8, NN_F32}},
    {{NN_F32, NN_F16}}, {{NN_F16, NN_F16}}, {{NN_I32, NN_F16}}, {{NN_QU8, NN_F16}},
};

NN_OPERATION(LSH_PROJECTION, .summary = "Projects a tensor to bits by locality-sensitive hashing.",
             .forms = NN_ONE_FORM(inputs, outputs, types), .infer = infer,
             .outline = nn_outline_by_trial, .compute = compute, .is_exact = true);
