/* A BERT-style encoder of any sequence length, spelled as exporters spell it: each reshape works
 * its shape out from another tensor's, and normalization is nine operations. It takes token numbers
 * and a mask, both INT32 [1, length], and gives FP32 [1, length, width]. */
#pragma once

#include "runtime/model/model.h"

typedef struct encoder_design {
    uint32_t layers, width, heads, words;
    bool stores_halves; /* Each matrix is the TRANSPOSE of a CAST of FP16 at an odd address. */
    bool is_pooled;     /* Another entry on the same weights, which gives the mean of the tokens. */
} encoder_design;

/* Equal designs have equal weights, in memory of their own. It aborts on failure. */
const nn_model *encoder_create(encoder_design design);
