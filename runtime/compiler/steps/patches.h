/* The step that writes each window of an image of bytes as a row, for a matrix product to read. */
#pragma once

#include "runtime/compiler/rewrite.h"
#include "runtime/ops/sliding.h"

/* From an image with its channels last to [groups, all outputs, taps x a group's channels].
 * `filling` is the padding's one byte, or is omitted for 0. */
nn_value *nn_emit_patches(nn_cursor at, nn_value *image, nn_value *filling,
                          const nn_sliding *sliding, uint32_t groups);
