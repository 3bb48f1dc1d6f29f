/* Samples are independent draws from a stream that the seeds alone decide, so a seeded model gives
 * the same samples on every run. */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "runtime/ops/number_types.h"
#include "runtime/ops/outlines.h"
#include "runtime/ops/pace.h"

static int infer(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input");
    int32_t samples = nn_int(call, "samples");
    NN_REQUIRE(call, samples >= 0, nn_input(call, "samples"), "is %d, but may not be negative",
               samples);
    NN_REQUIRE(call, input->shape.dims[1] > 0, input, "has no classes");
    call->outputs->shape = (nn_shape){2, {input->shape.dims[0], samples}};
    return nn_expect_shape(call, nn_input(call, "seeds"), (nn_shape){1, {2}});
}

static int read_seed(const nn_call *call, uint64_t *seed) {
    memcpy(seed, nn_input(call, "seeds")->data, sizeof *seed);
    if (*seed || getentropy(seed, sizeof *seed) == 0) return 0;
    return nn_fail(call->error, ANEURALNETWORKS_OP_FAILED, "%s: the system gave no random seed: %s",
                   call->definition->name, strerror(errno));
}

/* The stream's number at `position`, uniform in [0, 1). */
static double uniform(uint64_t seed, uint64_t position) {
    return (double)(XXH64(&position, sizeof position, seed) >> 11) * 0x1p-53;
}

/* Running totals of one row's probabilities. A class whose logit is not finite gets none. */
static int accumulate(const nn_call *call, const nn_tensor *input, size_t row, double *totals) {
    size_t classes = input->shape.dims[1];
    double largest = -INFINITY, total = 0;
    for (size_t i = 0; i < classes; i++) {
        double logit = nn_load_raw(input, row * classes + i);
        totals[i] = isfinite(logit) ? logit : -INFINITY;
        largest = fmax(largest, totals[i]);
    }
    NN_REQUIRE(call, isfinite(largest), input, "has no finite value in row %zu", row);
    for (size_t i = 0; i < classes; i++) totals[i] = total += exp(totals[i] - largest);
    return 0;
}

static int32_t first_above(const double *totals, size_t classes, double target) {
    size_t low = 0, high = classes - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (totals[middle] > target)
            high = middle;
        else
            low = middle + 1;
    }
    return (int32_t)low;
}

static int compute(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input");
    size_t classes = input->shape.dims[1], samples = call->outputs->shape.dims[1], unpolled = 0;
    uint64_t seed;
    NN_TRY(read_seed(call, &seed));
    double *totals = nn_scratch(call, classes, sizeof *totals);
    if (!totals) return call->error->code;
    int32_t *output = call->outputs->data;
    for (size_t row = 0; row < input->shape.dims[0]; row++) {
        NN_TRY(nn_pace(call, &unpolled, classes));
        NN_TRY(accumulate(call, input, row, totals));
        for (size_t i = row * samples; i < (row + 1) * samples; i++) {
            NN_TRY(nn_pace(call, &unpolled, 1));
            output[i] = first_above(totals, classes, uniform(seed, i) * totals[classes - 1]);
        }
    }
    return 0;
}

static const nn_operand_rule inputs[] = {
    {"input", NN_T, NN_RANK(2)},
    NN_PARAMETER("samples", NN_SCALAR_I32),
    {"seeds", NN_I32, NN_RANK(1)},
};
static const nn_operand_rule outputs[] = {{"output", NN_I32, NN_RANK(2)}};
static const nn_type_row types[] = {{{NN_F32}}, {{NN_F16}}};

NN_OPERATION(RANDOM_MULTINOMIAL,
             .summary = "Draws classes at random from rows of unnormalized log-probabilities.",
             .forms = NN_ONE_FORM(inputs, outputs, types), .infer = infer,
             .outline = nn_outline_by_trial, .compute = compute, .is_random = true);
