/* GATHER, GATHER_ND and EMBEDDING_LOOKUP in two halves, so that a step can share out the second. */
#pragma once

#include "runtime/model/call.h"

/* From each of `rows` rows of the input, `count` slices of `bytes` go to the output. */
typedef struct nn_gathered_slices {
    const char *input;
    char *output;
    const uint32_t *positions; /* `count` for each batch, all checked; in the call's scratch. */
    size_t rows, rows_per_batch, row_bytes, count, bytes;
} nn_gathered_slices;

/* It also clears an output that skipped indexes will leave gaps in. */
int nn_locate_slices(const nn_call *call, nn_gathered_slices *slices);
/* Copies the output's slices from `first` up to `end`. */
void nn_copy_slices(const nn_gathered_slices *slices, size_t first, size_t end);
