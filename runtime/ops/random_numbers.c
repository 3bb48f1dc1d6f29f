/* RANDOM_UNIFORM and RANDOM_NORMAL. The seeds choose a stream of Philox 4x32-10 (Salmon and others,
 * 2011), as they do in TensorFlow, and each run of a plan goes on where the last one stopped. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "runtime/model/half.h"
#include "runtime/ops/movement.h"
#include "runtime/ops/outlines.h"
#include "runtime/ops/pace.h"

enum { WORDS = 4 };

typedef struct random_block {
    uint32_t words[WORDS];
} random_block;

static random_block philox(const uint64_t seeds[2], uint64_t position) {
    random_block block = {{(uint32_t)position, (uint32_t)(position >> 32), (uint32_t)seeds[1],
                           (uint32_t)(seeds[1] >> 32)}};
    for (uint32_t round = 0; round < 10; round++) {
        uint32_t low_key = (uint32_t)seeds[0] + round * 0x9E3779B9U;
        uint32_t high_key = (uint32_t)(seeds[0] >> 32) + round * 0xBB67AE85U;
        const uint32_t *words = block.words;
        uint64_t first = UINT64_C(0xD2511F53) * words[0], second = UINT64_C(0xCD9E8D57) * words[2];
        block = (random_block){{(uint32_t)(second >> 32) ^ words[1] ^ low_key, (uint32_t)second,
                                (uint32_t)(first >> 32) ^ words[3] ^ high_key, (uint32_t)first}};
    }
    return block;
}

/* A fraction of so few bits that no output type rounds it up to 1. */
static double fraction_of(uint32_t word, int bits) {
    return (double)(word & ((1U << bits) - 1)) / (1U << bits);
}

static double uniform(const random_block *block, size_t i, int32_t type) {
    return fraction_of(block->words[i], type == NN_F16 ? 10 : 23);
}

/* Box and Muller's pair, from each two words. */
static double normal(const random_block *block, size_t i) {
    const uint32_t *pair = &block->words[i - i % 2];
    double radius = sqrt(-2 * log(fmax(fraction_of(pair[0], 23), 1e-7)));
    double angle = (float)(2 * M_PI * fraction_of(pair[1], 23));
    return radius * (i % 2 ? cos(angle) : sin(angle));
}

static int infer(const nn_call *call) {
    NN_TRY(nn_expect_shape(call, nn_input(call, "seeds"), (nn_shape){1, {2}}));
    return nn_read_shape(call, &call->outputs->shape);
}

static int compute(const nn_call *call) {
    const nn_tensor *given = nn_input(call, "seeds"), *output = call->outputs;
    uint64_t seeds[2] = {(uint64_t)nn_load_integer(given, 0), (uint64_t)nn_load_integer(given, 1)};
    if (!seeds[0] && !seeds[1] && getentropy(seeds, sizeof seeds) != 0)
        return nn_fail(call->error, ANEURALNETWORKS_OP_FAILED,
                       "%s: the system gave no random seed: %s", call->definition->name,
                       strerror(errno));
    bool is_normal = call->definition->code == NNAPID_RANDOM_NORMAL;
    size_t count = nn_element_count(output), unpolled = 0;
    uint64_t position =
        call->draws ? atomic_fetch_add(call->draws, (count + WORDS - 1) / WORDS) : 0;
    for (size_t first = 0; first < count; first += WORDS) {
        NN_TRY(nn_pace(call, &unpolled, WORDS));
        random_block block = philox(seeds, position++);
        for (size_t i = 0; i < WORDS && first + i < count; i++)
            nn_store(output, first + i,
                     is_normal ? normal(&block, i) : uniform(&block, i, output->type));
    }
    return 0;
}

static const nn_type_row types[] = {NN_FLOAT_ROWS, NN_EXTENDED_ROW(NN_F64)};
static const nn_operand_rule inputs[] = {
    {"shape", NN_I32, NN_RANK(1), NN_STEERS},
    {"seeds", NN_I32, NN_RANK(1), NN_ANY_INTEGER_IF_EXTENDED},
};
static const nn_operand_rule outputs[] = {{"output", NN_T, NN_ANY_RANK}};

#define FUNCTIONS                                                                                  \
    .forms = NN_ONE_FORM(inputs, outputs, types), .infer = infer,                                  \
    .outline = nn_outline_listed_shape, .compute = compute, .is_random = true, .is_exact = true

NN_EXTENSION_OPERATION(
    RANDOM_UNIFORM,
    .summary = "Draws new numbers from 0 up to 1 on each run; two seeds of 0 ask for any stream.",
    FUNCTIONS);
NN_EXTENSION_OPERATION(
    RANDOM_NORMAL,
    .summary = "Draws as RANDOM_UNIFORM does, from the standard normal distribution.", FUNCTIONS);
