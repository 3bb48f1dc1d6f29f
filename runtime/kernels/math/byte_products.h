/* A matrix of bytes times a vector, with no packing. The compiler vectorizes these loops. */
#pragma once

#include "runtime/kernels/math/block.h"

enum { ROWS_TOGETHER = 4 };

INLINE void multiply_byte_rows(int rows, const nn_byte_matrix *matrix, size_t first,
                               const int16_t *vector, int64_t *sums) {
    const uint8_t *weights = matrix->first + first * matrix->depth;
    int32_t totals[ROWS_TOGETHER] = {0};
    for (size_t i = 0; i < matrix->depth; i++)
        for (int row = 0; row < rows; row++) {
            uint8_t stored = weights[row * matrix->depth + i] ^ matrix->flip;
            totals[row] += (int16_t)(stored - matrix->zero_point) * vector[i];
        }
    for (int row = 0; row < rows; row++) sums[first + row] += totals[row];
}

static void multiply_bytes(const nn_byte_matrix *shared, const int16_t *vector, int64_t *sums) {
    const nn_byte_matrix matrix = *shared;
    size_t row = 0;
    for (; row + ROWS_TOGETHER <= matrix.rows; row += ROWS_TOGETHER)
        multiply_byte_rows(ROWS_TOGETHER, &matrix, row, vector, sums);
    for (; row < matrix.rows; row++) multiply_byte_rows(1, &matrix, row, vector, sums);
}
