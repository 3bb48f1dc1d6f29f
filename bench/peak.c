/* Prints one core's peak rate of FP32 and 8-bit multiply-adds, in GMAC/s, as JSON. */
#include <stdio.h>

#include "runtime/model/control.h"

enum { CHAINS = 12, TURNS = 2000000 };

/* Twelve independent chains, in registers 0 to 11, fill the pipes of any core. */
#define REPEAT(instruction, ...)                                                                   \
    for (int turn = 0; turn < TURNS; turn++)                                                       \
    __asm__ volatile(".irp n,0,1,2,3,4,5,6,7,8,9,10,11\n" instruction "\n.endr" ::: __VA_ARGS__)

#if defined(__x86_64__)
#define CLOBBERED                                                                                  \
    "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11"

/* Each returns the multiply-adds of one instruction. */
static int run_floats(void) {
    __asm__ volatile("vzeroall" ::: CLOBBERED, "xmm12", "xmm13", "xmm14", "xmm15");
    if (__builtin_cpu_supports("avx512f")) {
        REPEAT("vfmadd231ps %%zmm14, %%zmm15, %%zmm\\n", CLOBBERED);
        return 16;
    }
    REPEAT("vfmadd231ps %%ymm14, %%ymm15, %%ymm\\n", CLOBBERED);
    return 8;
}

static int run_bytes(void) {
    if (__builtin_cpu_supports("avx512vnni")) {
        REPEAT("vpdpbusd %%zmm14, %%zmm15, %%zmm\\n", CLOBBERED);
        return 64;
    }
    REPEAT("vpmaddwd %%ymm14, %%ymm15, %%ymm\\n", CLOBBERED);
    return 16;
}
#else
#include <sys/auxv.h>

#define CLOBBERED "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10", "v11"

static int run_floats(void) {
    REPEAT("fmla v\\n\\().4s, v14.4s, v15.4s", CLOBBERED);
    return 4;
}

static int run_bytes(void) {
    if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) {
        REPEAT(".arch armv8.2-a+dotprod\nsdot v\\n\\().4s, v14.16b, v15.16b", CLOBBERED);
        return 16;
    }
    REPEAT("smlal v\\n\\().4s, v14.4h, v15.4h", CLOBBERED);
    return 4;
}
#endif

static double best_rate(int (*run)(void)) {
    double best = 0;
    for (int attempt = 0; attempt < 20; attempt++) {
        uint64_t start = nn_now_ns();
        double multiply_adds = (double)run() * CHAINS * TURNS;
        double rate = multiply_adds / (double)(nn_now_ns() - start);
        if (rate > best) best = rate;
    }
    return best;
}

int main(void) {
    double floats = best_rate(run_floats);
    printf("{\"fp32\": %.1f, \"int8\": %.1f}\n", floats, best_rate(run_bytes));
    return 0;
}
