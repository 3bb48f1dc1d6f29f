/* The 8-bit GEMM kernel for a single row, which is bound by reading the weights.
 *
 * The including file defines THIN_VECTORS, 4 or 8; `sum_rows`; and add_thin_segment(vectors, sums,
 * bytes, steps, panel), which adds a segment's products and returns where its weights end. */
#pragma once

#include "runtime/kernels/layers/staging.h"

INLINE void multiply_thin_row(int vectors, const nn_gemm_job *job, const char *row, size_t index) {
    const char *header = job->panel, *panel = header + 2 * vectors * VECTOR_BYTES;
    ints sums[THIN_VECTORS], term = (ints){0} + (job->row_terms ? job->row_terms[index] : 0);
    UNROLLED for (int v = 0; v < vectors; v++) sums[v] =
        wrapping_add(load_ints(header + v * VECTOR_BYTES), term);
    for (size_t segment = 0; segment < job->rows.segment_count; segment++)
        panel = add_thin_segment(vectors, sums, row + job->rows.segment_offsets[segment],
                                 job->rows.steps, panel);
    UNROLLED for (int v = 0; v < THIN_VECTORS; v++) sums[v] =
        v < vectors ? rescale(sums[v], load_floats(header + (vectors + v) * VECTOR_BYTES), false)
                    : sums[0];
    byte_packer packer = make_byte_packer(job->finish.bytes);
    char *output = (char *)job->output + index * job->output_stride;
    UNROLLED for (int v = 0; v < vectors; v += 4)
        store_packed(output + v * LANES, pack_bytes(sums + v, &packer),
                     fewer(VECTOR_BYTES, job->columns - v * LANES));
}

static void multiply_thin(const nn_gemm_job *job) {
    int vectors = (int)((job->columns + LANES - 1) / LANES);
    for (row_cursor cursor = {job->rows.first}; cursor.row < job->rows.count;) {
        size_t index = cursor.row;
        const char *row = next_row(&job->rows, &cursor);
#define WIDTH(count)                                                                               \
    case count:                                                                                    \
        if ((count) <= THIN_VECTORS)                                                               \
            multiply_thin_row((count) <= THIN_VECTORS ? (count) : 1, job, row, index);             \
        break
        switch (vectors) {
            WIDTH(1);
            WIDTH(2);
            WIDTH(3);
            WIDTH(4);
            WIDTH(5);
            WIDTH(6);
            WIDTH(7);
            WIDTH(8);
        }
#undef WIDTH
    }
}

/* The nn_gemm_kernel. */
#define THIN_DOT_KERNEL(text)                                                                      \
    {.name = (text),                                                                               \
     .multiply = multiply_thin,                                                                    \
     .rows = NN_NUMBER_U8,                                                                         \
     .weights = NN_NUMBER_I8,                                                                      \
     .lanes = LANES,                                                                               \
     .most_vectors = THIN_VECTORS,                                                                 \
     .depth_step = 4,                                                                              \
     .stage = stage_bytes,                                                                         \
     .sum_rows = sum_rows}
