/* The BF16 GEMM on BFDOT, for products that would leave half of BFMMLA idle. */
#include "runtime/kernels/neon/vector.h"

#define FORMAT NN_GEMM_BF16
#define STEP_BYTES 4
#define WEIGHT_BYTES 16
#define INSTRUCTION "bfdot %0.4s, %1.8h, %2.2h[%3]"

#include "runtime/kernels/neon/by_lane.h"
#include "runtime/model/half.h"

void nn_neon_stage_bfloats(void *to, const void *from, size_t count, nn_byte_format format) {
    (void)format;
    uint16_t *rounded = to;
    const float *values = from;
    size_t i = 0;
    for (; i + 2 * LANES <= count; i += 2 * LANES) {
        bfloat16x8_t low = vcvtq_low_bf16_f32(load_floats(values + i));
        vst1q_u16(rounded + i, vreinterpretq_u16_bf16(
                                   vcvtq_high_bf16_f32(low, load_floats(values + i + LANES))));
    }
    for (; i < count; i++) rounded[i] = nn_bfloat_from_float(values[i]);
}

const nn_gemm_kernel nn_neon_gemm_bfdot =
    TILED_KERNEL(.name = "bf16_gemm_5x16c2_neon_bfdot", .rows = NN_NUMBER_BF16,
                 .weights = NN_NUMBER_BF16, .depth_step = 2, .stage = nn_neon_stage_bfloats);
