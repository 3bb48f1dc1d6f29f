/* The caches of GroupQueryAttention.
 *
 * The operator's `present` is as long as all the tokens so far, so each step would need a plan of
 * its own. Where a cache is carried and nothing else sees it, it instead gets room to spare. */
#pragma once

#include "bindings/onnx/operator.h"

/* Notes which of the main graph's inputs are such caches. */
void onnx_find_private_caches(file_reading *reading, onnx_bytes graph, nb_values inputs);

/* Writes `news` into the cache that is the node's input `index`, from each batch's start. */
nb_value *onnx_updated_cache(onnx_operator *op, uint32_t index, nb_value *news, nb_value *starts);
