/* The GEMM tile for instructions that multiply a vector by one lane of another. Sixteen bytes of
 * each row are loaded at once, and serve four or eight steps.
 *
 * The including file defines FORMAT, and:
 *
 *   STEP_BYTES                       2 or 4: how much of a row one step takes
 *   WEIGHT_BYTES                     8 or 16: what one vector's weights take in a step
 *   INSTRUCTION, UPPER_INSTRUCTION   for ACCUMULATE, with the lane as %3. The second, which is
 *                                    optional, takes its weights from the upper half
 *   HAS_SPLIT_TILES                  optional: Cortex-A53 or A55 has the instruction
 *   WIDENS_HALVES                    optional: the weights are FP16, and the instruction FP32
 */
#pragma once

/* With a register for each row and each vector of weights, the widest tile takes 29 of the 32. */
#define MOST_VECTORS 4
#define ROWS_FOR(vectors) ((vectors) == 4 ? 5 : 6)

#include "runtime/kernels/neon/tiles.h"

enum { STEPS_PER_LOAD = VECTOR_BYTES / STEP_BYTES };

#ifndef UPPER_INSTRUCTION
#define UPPER_INSTRUCTION INSTRUCTION
#endif

/* A 16-bit lane can come only from the first sixteen registers. */
// NOLINTBEGIN(bugprone-macro-parentheses): an asm statement takes only a bare string.
#if STEP_BYTES == 2
#define BY_LANE(instruction, sum, weights, row, lane)                                              \
    __asm__ volatile(instruction : "+w"(sum) : "w"(weights), "x"(row), "i"(lane))
#else
#define BY_LANE(instruction, sum, weights, row, lane)                                              \
    __asm__ volatile(instruction : "+w"(sum) : "w"(weights), "w"(row), "i"(lane))
#endif
// NOLINTEND(bugprone-macro-parentheses)

#include "runtime/kernels/neon/lane_pipeline.h"

/* The operand for the weights `at` bytes into the `bytes` at `panel`. Loads run two vectors ahead.
 */
INLINE ints take_weights(ints *weights, const char *panel, int at, int bytes) {
    if (at % (2 * VECTOR_BYTES) == 0) load_two(weights, panel, at / VECTOR_BYTES + 2, bytes);
#ifdef WIDENS_HALVES
    float16x8_t halves = (float16x8_t)weights[at / VECTOR_BYTES];
    return (ints)(at % VECTOR_BYTES ? vcvt_high_f32_f16(halves)
                                    : vcvt_f32_f16(vget_low_f16(halves)));
#else
    return weights[at / VECTOR_BYTES];
#endif
}

/* One step of a row, in lane 0. The compilers' own ways to that take a turn in the vector pipes. */
INLINE ints load_lane(const char *data) {
    typedef uint32_t four_bytes __attribute__((aligned(1)));
    typedef uint16_t two_bytes __attribute__((aligned(1)));
    ints lane;
    if (STEP_BYTES == 4)
        __asm__("ldr %s0, %1" : "=w"(lane) : "m"(*(const four_bytes *)data));
    else
        __asm__("ldr %h0, %1" : "=w"(lane) : "m"(*(const two_bytes *)data));
    return lane;
}

/* A macro, because the lane is part of the instruction. */
#define STEP(lane, bytes)                                                                          \
    UNROLLED for (int v = 0; v < tile.vectors; v++) {                                              \
        int at = ((lane) * tile.vectors + v) * WEIGHT_BYTES;                                       \
        ints factors = take_weights(weights, panel, at, bytes);                                    \
        UNROLLED for (int r = 0; r < tile.rows; r++) {                                             \
            if (at % VECTOR_BYTES)                                                                 \
                BY_LANE(UPPER_INSTRUCTION, sums[r * tile.vectors + v], factors, left[r], lane);    \
            else                                                                                   \
                BY_LANE(INSTRUCTION, sums[r * tile.vectors + v], factors, left[r], lane);          \
        }                                                                                          \
    }

/* Adds `steps` steps from `offset` in each row, and returns the weights that follow theirs. */
INLINE const char *add_steps(gemm_tile tile, ints *sums, const char *const *rows, size_t offset,
                             size_t steps, const char *panel) {
    int step_bytes = tile.vectors * WEIGHT_BYTES, turn_bytes = STEPS_PER_LOAD * step_bytes;
    size_t end = offset + steps * STEP_BYTES, whole = end - steps % STEPS_PER_LOAD * STEP_BYTES;
    ints left[MOST_ROWS], weights[STEPS_PER_LOAD * MOST_VECTORS];
#ifndef WIDENS_HALVES
    if (tile.rows > 2 && tile.vectors > 1) {
        if (offset != whole) panel = add_turns(tile, sums, rows, offset, whole, panel);
        offset = whole;
    }
#endif
    // NOLINTBEGIN(bugprone-branch-clone): most kernels have one instruction for both halves.
    for (; offset != whole; offset += VECTOR_BYTES, panel += turn_bytes) {
        load_two(weights, panel, 0, turn_bytes);
        UNROLLED for (int r = 0; r < tile.rows; r++) left[r] = load_ints(rows[r] + offset);
        STEP(0, turn_bytes)
        STEP(1, turn_bytes)
        STEP(2, turn_bytes)
        STEP(3, turn_bytes)
#if STEP_BYTES == 2
        STEP(4, turn_bytes) STEP(5, turn_bytes) STEP(6, turn_bytes) STEP(7, turn_bytes)
#endif
    }
    for (; offset != end; offset += STEP_BYTES, panel += step_bytes) {
        load_two(weights, panel, 0, step_bytes);
        UNROLLED for (int r = 0; r < tile.rows; r++) left[r] = load_lane(rows[r] + offset);
        STEP(0, step_bytes)
    }
    // NOLINTEND(bugprone-branch-clone)
    return panel;
}

#ifndef HAS_OWN_TILE
INLINE void multiply_tile(gemm_tile tile, const nn_gemm_job *job, const char *const *rows,
                          size_t row) {
    ints sums[MOST_ROWS * MOST_VECTORS];
    const char *panel = start_tile(tile, sums, job, row);
    const size_t *segment = job->rows.segment_offsets, *last = segment + job->rows.segment_count;
    do panel = add_steps(tile, sums, rows, *segment, job->rows.steps, panel);
    while (++segment != last);
    store_tile(tile, sums, job, row);
}
#endif
