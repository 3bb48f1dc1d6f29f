#include "runtime/kernels/neon/cores.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

static bool is_small(uint64_t identity) {
    enum { ARM = 0x41, QUALCOMM = 0x51 };
    uint64_t maker = identity >> 24 & 0xFF, part = identity >> 4 & 0xFFF;
    /* Qualcomm's "Silver" cores are these two under other numbers. */
    return (maker == ARM && (part == 0xD03 || part == 0xD05)) ||
           (maker == QUALCOMM && (part == 0x801 || part == 0x803 || part == 0x805));
}

/* Linux traps the read and answers it. */
static uint64_t own_identity(void) {
    uint64_t identity = 0;
    if (getauxval(AT_HWCAP) & HWCAP_CPUID) __asm__ volatile("mrs %0, midr_el1" : "=r"(identity));
    return identity;
}

/* Threads move between big and small cores, but seldom, and a trap takes a microsecond. */
bool nn_neon_splits_loads(void) {
    static _Thread_local uint16_t calls;
    static _Thread_local bool splits;
    if (calls++ % 1024 == 0) splits = is_small(own_identity());
    return splits;
}

bool nn_neon_has_only_small_cores(void) {
    bool are_small = is_small(own_identity());
    for (long core = 0, count = sysconf(_SC_NPROCESSORS_CONF); are_small && core < count; core++) {
        char path[96], text[32];
        snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%ld/regs/identification/midr_el1",
                 core);
        FILE *file = fopen(path, "re");
        if (!file) continue;
        if (fgets(text, sizeof text, file)) are_small = is_small(strtoull(text, NULL, 16));
        fclose(file);
    }
    return are_small;
}
