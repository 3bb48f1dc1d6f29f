/* What the files of the NEON tiers give one another. Each is built for its own tier, so only
 * tiers.c may be entered before the CPU is known to have it. */
#pragma once

#include "runtime/kernels/layers.h"
#include "runtime/kernels/math.h"

extern const nn_gemm_kernel nn_neon_gemm_f32, nn_neon_gemm_f16, nn_neon_gemm_rounded,
    nn_neon_gemm_wide, nn_neon_gemm_narrow, nn_neon_gemm_dot, nn_neon_gemm_half_sums,
    nn_neon_gemm_i8mm, nn_neon_gemm_bfdot, nn_neon_gemm_bfmmla;
extern const nn_depthwise_kernel nn_neon_depthwise_f32, nn_neon_depthwise_f16,
    nn_neon_depthwise_wide, nn_neon_depthwise_dot, nn_neon_depthwise_half_sums;

/* Replaces the whole table with the Winograd and 16-bit kernels. */
void nn_neon_install_shared(nn_layer_kernels *kernels);

/* The baseline's math kernels, with FP16 arithmetic wherever it gives the same results. */
const nn_math_kernels *nn_neon_half_math(void);

/* As nn_gemm_kernel's `stage`. */
void nn_neon_stage_bfloats(void *to, const void *from, size_t count, nn_byte_format format);
