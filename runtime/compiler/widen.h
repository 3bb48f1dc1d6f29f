/* Folds the conversions that turn stored weights into FP32, which may have millions of elements. */
#pragma once

#include "runtime/compiler/graph.h"

/* Computes the call on a vector kernel, exactly as the reference code would. False if it is not
 * such a conversion. */
bool nn_widen_constant(const nn_graph *graph, const nn_call *call);
