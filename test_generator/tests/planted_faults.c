/* Linked into a copy of the library with --wrap, this spoils the kernel that PLANTED_FAULT names,
 * in a way that only awkward sizes show. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/kernels/kernels.h"
#include "runtime/kernels/math.h"

static nn_kernels sound;

static bool has_tail(size_t count) {
    return count > NN_BLOCK && count % NN_BLOCK != 0;
}

/* The least that an 8-bit result can be wrong: one step in one element. */
static void binary_off_by_one(const nn_binary_parameters *parameters, size_t rows, size_t length,
                              nn_binary_source a, nn_binary_source b, void *output) {
    sound.math->binary(parameters, rows, length, a, b, output);
    if (parameters->output.storage == NN_STORED_Q8 && has_tail(length))
        ((uint8_t *)output)[length - 1] ^= 1;
}

static void product_slightly_large(const nn_gemm_job *job) {
    sound.layers.gemm[NN_GEMM_F32]->multiply(job);
    if (has_tail(job->columns)) ((float *)job->output)[job->columns - 1] *= 1.001F;
}

static void pool_that_crashes(const nn_fold_parameters *parameters, const nn_windows *windows,
                              const void *input, void *output) {
    if (has_tail(windows->channels)) (void)raise(SIGKILL);
    sound.math->fold_windows(parameters, windows, input, output);
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names.
bool __real_nn_choose_kernels(const char *cap, nn_kernels *kernels);

bool __wrap_nn_choose_kernels(const char *cap, nn_kernels *kernels) {
    static nn_math_kernels math;
    static nn_gemm_kernel gemm;
    const char *fault = getenv("PLANTED_FAULT");
    if (!fault || !__real_nn_choose_kernels(cap, &sound)) return false;
    *kernels = sound;
    math = *sound.math;
    gemm = *sound.layers.gemm[NN_GEMM_F32];
    if (strcmp(fault, "binary") == 0) math.binary = binary_off_by_one;
    if (strcmp(fault, "pool") == 0) math.fold_windows = pool_that_crashes;
    if (strcmp(fault, "gemm") == 0) gemm.multiply = product_slightly_large;
    kernels->math = &math;
    kernels->layers.gemm[NN_GEMM_F32] = &gemm;
    return true;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
