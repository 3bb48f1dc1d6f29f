/* The GEMM in FP16 arithmetic. After each run of NN_LONGEST_HALF_SUM products, the sums are carried
 * over into FP32, so that their error does not grow with the depth. */
#include "runtime/kernels/neon/halves.h"

#define FORMAT NN_GEMM_HALF_SUMS
#define HAS_SPLIT_TILES 1
#define STEP_BYTES 2
#define WEIGHT_BYTES 16
#define INSTRUCTION "fmla %0.8h, %1.8h, %2.h[%3]"
#define HAS_OWN_TILE

#include "runtime/kernels/neon/by_lane.h"

/* The FP32 sums so far. They start as zeros, which are one row for all. */
typedef struct carried_sums {
    const float *first;
    size_t row_stride;
} carried_sums;

INLINE void add_carried(gemm_tile tile, carried_sums carried, int index, ints sum, floats *total) {
    const float *from = carried.first + index / tile.vectors * carried.row_stride +
                        index % tile.vectors * HALF_LANES;
    total[0] = load_floats(from) + vcvt_f32_f16(vget_low_f16((halves)sum));
    total[1] = load_floats(from + LANES) + vcvt_high_f32_f16((halves)sum);
}

INLINE void store_half_rows(gemm_tile tile, ints *sums, const nn_gemm_job *job, size_t row) {
    size_t stride = job->output_stride;
    if (job->residual) {
        const char *residual = (const char *)job->residual + row * stride;
        UPDATE_SUMS(halves,
                    vaddq_f16(x, (halves)load_floats(residual + r * stride + v * VECTOR_BYTES)))
    }
    if (job->finish.is_hard_swish) {
        UPDATE_SUMS(halves, hard_swish_halves(x))
    } else if (job->finish.clamps) {
        halves lowest = splat_half(job->finish.lowest), highest = splat_half(job->finish.highest);
        UPDATE_SUMS(halves, clamp_halves(x, lowest, highest))
    }
    uint8_t *output = (uint8_t *)job->output + row * stride;
    UNROLLED for (int r = 0; r < tile.rows; r++, output += stride) {
        UNROLLED for (int v = 0; v < tile.vectors; v++)
            vst1q_u8(output + v * VECTOR_BYTES, (uint8x16_t)sums[r * tile.vectors + v]);
    }
}

INLINE void multiply_tile(gemm_tile tile, const nn_gemm_job *job, const char *const *rows,
                          size_t row) {
    ints sums[MOST_ROWS * MOST_VECTORS];
    floats totals[2 * MOST_ROWS * MOST_VECTORS], total[2];
    static const float zeros[MOST_VECTORS * HALF_LANES];
    carried_sums carried = {zeros};
    const char *panel = job->panel;
    UNROLLED for (int v = 0; v < tile.vectors; v++, panel += 2 * VECTOR_BYTES) {
        halves bias = narrow(load_floats(panel), load_floats(panel + VECTOR_BYTES));
        UNROLLED for (int r = 0; r < tile.rows; r++) sums[r * tile.vectors + v] = (ints)bias;
    }
    for (size_t segment = 0, step = 0, summed = 0; segment < job->rows.segment_count;) {
        size_t steps = fewer(job->rows.steps - step, NN_LONGEST_HALF_SUM);
        summed += steps;
        if (summed > NN_LONGEST_HALF_SUM) {
            UNROLLED for (int i = 0; i < tile.rows * tile.vectors; i++) {
                add_carried(tile, carried, i, sums[i], totals + 2 * i);
                sums[i] = (ints){0};
                if ((i + 1) % tile.vectors == 0) settle_row(tile, sums + i + 1 - tile.vectors);
            }
            carried = (carried_sums){(const float *)totals, tile.vectors * HALF_LANES};
            summed = steps;
        }
        panel = add_steps(tile, sums, rows, job->rows.segment_offsets[segment] + step * STEP_BYTES,
                          steps, panel);
        step += steps;
        if (step == job->rows.steps) segment++, step = 0;
    }
    if (carried.row_stride) {
        UNROLLED for (int i = 0; i < tile.rows * tile.vectors; i++) {
            add_carried(tile, carried, i, sums[i], total);
            sums[i] = (ints)narrow(total[0], total[1]);
            if ((i + 1) % tile.vectors == 0) settle_row(tile, sums + i + 1 - tile.vectors);
        }
    }
    store_half_rows(tile, sums, job, row);
}

const nn_gemm_kernel nn_neon_gemm_half_sums =
    TILED_KERNEL(.name = "f16_gemm_5x32_neon_fp16", .rows = NN_NUMBER_F16, .weights = NN_NUMBER_F16,
                 .depth_step = 1);
