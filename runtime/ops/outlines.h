/* The outlines that several operations share, and the pieces of others. operation.h says what an
 * outline is. */
#pragma once

#include "runtime/ops/open_sizes.h"

/* Whether the input has its values, or is not there. */
static inline bool nn_is_settled(const nn_call *call, const char *name) {
    const nn_tensor *input = nn_input(call, name);
    return !input || input->data;
}

/* Gives an output that rank and no known size, refusing too high a rank. */
int nn_outline_rank(const nn_call *call, nn_tensor *output, uint32_t rank);

/* Runs the shape rule twice, with one trial size and then its double for every unknown one, and
 * keeps the sizes that agree. That is sound only where each output size is constant or grows with
 * the unknown ones, as copies, sums and products do. If a trial fails, it tells nothing. */
int nn_outline_by_trial(const nn_call *call);
/* The same, for outputs that in any case have the first input's rank. */
int nn_outline_same_rank(const nn_call *call);

/* For an output with the shape that the input named "shape" lists. A negative size is unknown. */
int nn_outline_listed_shape(const nn_call *call);

/* For an image that a window slides over, or that is resized. Its channels are the input's, or as
 * many as there are filters. */
int nn_outline_image(const nn_call *call);
