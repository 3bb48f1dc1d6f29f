#pragma once

#include "runtime/kernels/layers.h"

extern const nn_gemm_kernel *const nn_gemm_pairs_avx512;
