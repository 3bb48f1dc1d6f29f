/* The layer kernels that every instruction set has. The including file defines ISA, its name, and
 * TILE, the text of its largest GEMM tile. */
#pragma once

#include "runtime/kernels/layers/depthwise.h"
#include "runtime/kernels/layers/gemm.h"
#include "runtime/kernels/layers/long_sums.h"
#include "runtime/kernels/layers/staging.h"
#include "runtime/kernels/layers/winograd.h"

GEMM_KERNEL(gemm_f32, NN_GEMM_F32, .name = "f32_gemm_" TILE "_" ISA, .rows = NN_NUMBER_F32,
            .weights = NN_NUMBER_F32, .depth_step = 1);
GEMM_KERNEL(gemm_f16, NN_GEMM_F16, .name = "f16_gemm_" TILE "_" ISA, .rows = NN_NUMBER_F32,
            .weights = NN_NUMBER_F16, .depth_step = 1, .stage = stage_halves);
GEMM_KERNEL(gemm_wide, NN_GEMM_WIDE, .name = "q8_gemm_" TILE "c2_" ISA, .rows = NN_NUMBER_I16,
            .weights = NN_NUMBER_I16, .depth_step = 2, .stage = stage_words);

DEPTHWISE_FUNCTION(convolve_f32, OF_FLOATS)
DEPTHWISE_FUNCTION(convolve_f16, OF_HALVES)
DEPTHWISE_BYTE_KERNEL(depthwise_q8, "q8_depthwise_" ISA);

static void install_layer_kernels(nn_layer_kernels *kernels) {
    static const nn_depthwise_kernel f32 = {"f32_depthwise_" ISA, convolve_f32, NN_NUMBER_F32,
                                            LANES};
    static const nn_depthwise_kernel f16 = {"f16_depthwise_" ISA, convolve_f16, NN_NUMBER_F16,
                                            LANES};
    static const nn_winograd_kernels winograd = {ISA, transform_filter, transform_input,
                                                 transform_output};
    static const nn_gemm_kernel bf16 = BFLOAT_GEMM_KERNEL("bf16_gemm_" TILE "_" ISA, gemm_f32);
    *kernels = (nn_layer_kernels){{[NN_GEMM_F32] = &gemm_f32,
                                   [NN_GEMM_BF16] = &bf16,
                                   [NN_GEMM_F16] = &gemm_f16,
                                   [NN_GEMM_WIDE] = &gemm_wide},
                                  {&f32, &f16, &depthwise_q8},
                                  &winograd};
    install_long_sums(kernels);
}
