/* The parameters of SOFTMAX and LOG_SOFTMAX. */
#pragma once

#include "runtime/ops/lines.h"
#include "runtime/ops/number_types.h"

typedef struct nn_softmax {
    const nn_tensor *input;
    nn_tensor *output;
    nn_lines lines;
    float beta;
    bool logarithmic;
} nn_softmax;

enum { NN_SOFTMAX_BETA = 1 }; /* Its place among the inputs. */

int nn_read_softmax(const nn_call *call, nn_softmax *softmax);

/* A quantized SOFTMAX rounds (float)weight * nn_softmax_multiplier(the line's total weight).
 * Weights are integers so that their total is the same in any order. `below` is how many steps an
 * element lies under its line's largest. */
static inline uint32_t nn_softmax_weight(const nn_softmax *softmax, double below) {
    return (uint32_t)lrint(0x1p30 * exp(-fmax(below, 0) * softmax->input->scale * softmax->beta));
}

static inline float nn_softmax_multiplier(uint64_t total, float output_scale) {
    return (float)(1 / ((double)total * output_scale));
}
