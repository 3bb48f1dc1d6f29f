/* The BF16 GEMM on AVX-512 BF16, whose instructions take subnormal numbers as zero. */
#include "runtime/kernels/avx512/vector.h"

#define MOST_VECTORS 4
#define ROWS_FOR(vectors) ((vectors) == 4 ? 6 : 8)
#define HAS_DOT_BFLOATS 1

/* In assembly for the same reason as dot_bytes. */
INLINE floats dot_bfloats(floats sum, floats a, floats b) {
    __asm__("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

#include "runtime/kernels/kernels.h"
#include "runtime/kernels/layers/gemm.h"
#include "runtime/model/half.h"

static void stage_bfloats(void *to, const void *from, size_t count, nn_byte_format format) {
    (void)format;
    enum { SUBNORMAL = 0x20 };
    uint16_t *rounded = to;
    const float *values = from;
    for (size_t i = 0; i < count; i += LANES) {
        size_t some = fewer(LANES, count - i);
        floats x = load_reals(values + i, false, some);
        _mm256_mask_storeu_epi16(rounded + i, first_lanes(some), (__m256i)_mm512_cvtneps_pbh(x));
        if (__builtin_expect(_mm512_fpclass_ps_mask(x, SUBNORMAL), 0))
            for (size_t j = i; j < i + some; j++) rounded[j] = nn_bfloat_from_float(values[j]);
    }
}

GEMM_KERNEL(gemm_bf16, NN_GEMM_BF16, .name = "bf16_gemm_6x64c2_avx512_bf16", .rows = NN_NUMBER_BF16,
            .weights = NN_NUMBER_BF16, .depth_step = 2, .stage = stage_bfloats);

void nn_install_avx512_bf16(nn_kernels *kernels) {
    kernels->layers.gemm[NN_GEMM_BF16] = &gemm_bf16;
}
