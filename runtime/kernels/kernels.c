#include "runtime/kernels/kernels.h"

#include <string.h>

#include "runtime/kernels/math.h"

#if defined(__x86_64__)
#include <cpuid.h>

/* Not every compiler's __builtin_cpu_supports knows these two. */
static bool has_f16c(void) {
    unsigned a, b, c, d;
    return __get_cpuid(1, &a, &b, &c, &d) && c & bit_F16C;
}

static bool has_avx_vnni(void) {
    unsigned a, b, c, d;
    return __get_cpuid_count(7, 1, &a, &b, &c, &d) && a & 1U << 4;
}

#define HAS(feature) __builtin_cpu_supports(feature)
#define HAS_AVX2 (HAS("avx2") && HAS("fma") && has_f16c())
#define HAS_AVX512                                                                                 \
    (HAS_AVX2 && HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vl"))
#define VECTOR_SETS(ROW)                                                                           \
    ROW("avx2", avx2, HAS_AVX2)                                                                    \
    ROW("avx2-vnni", avx2_vnni, HAS_AVX2 &&has_avx_vnni())                                         \
    ROW("avx512", avx512, HAS_AVX512)                                                              \
    ROW("avx512-vnni", avx512_vnni, HAS_AVX512 &&HAS("avx512vnni"))                                \
    ROW("avx512-vbmi", avx512_vbmi, HAS_AVX512 &&HAS("avx512vbmi"))                                \
    ROW("avx512-bf16", avx512_bf16, HAS_AVX512 &&HAS("avx512bf16"))
#elif defined(__aarch64__)
#include <sys/auxv.h>

#define HAS(feature) (getauxval(AT_HWCAP) & HWCAP_##feature)
#define HAS_LATER(feature) (getauxval(AT_HWCAP2) & HWCAP2_##feature)
#define VECTOR_SETS(ROW)                                                                           \
    ROW("neon", neon, HAS(ASIMD))                                                                  \
    ROW("neon-dot", neon_dot, HAS(ASIMDDP))                                                        \
    ROW("neon-fp16", neon_fp16, HAS(ASIMDHP))                                                      \
    ROW("neon-i8mm", neon_i8mm, HAS(ASIMDDP) && HAS_LATER(I8MM))                                   \
    ROW("neon-bf16", neon_bf16, HAS_LATER(BF16))
#else
#define VECTOR_SETS(ROW)
#endif

/* A row is a name, the suffix of the function that puts its kernels over those of the rows before
 * it, and what it needs of the CPU. */
#define INSTRUCTION_SETS(ROW) ROW("portable", portable, true) VECTOR_SETS(ROW)

#define DECLARE(text, suffix, is_supported) void nn_install_##suffix(nn_kernels *kernels);
INSTRUCTION_SETS(DECLARE)

#define NAME(text, suffix, is_supported) " " text
const char nn_instruction_set_names[] = INSTRUCTION_SETS(NAME);

bool nn_choose_kernels(const char *cap, nn_kernels *kernels) {
#define INSTALL(text, suffix, is_supported)                                                        \
    if (is_supported) {                                                                            \
        kernels->name = text;                                                                      \
        nn_install_##suffix(kernels);                                                              \
    }                                                                                              \
    if (cap && strcmp(cap, text) == 0) return true;
    INSTRUCTION_SETS(INSTALL)
    return !cap;
}
