#include "runtime/executor/cores.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Reads up to two numbers; those missing, or written as "max", are 0. */
static void read_numbers(const char *directory, const char *name, long *first, long *second) {
    char path[2 * PATH_MAX], text[64] = "", *rest;
    snprintf(path, sizeof path, "%s/%s", directory, name);
    FILE *file = fopen(path, "re");
    if (!file) return;
    if (fgets(text, sizeof text, file)) {
        *first = strtol(text, &rest, 10);
        if (second) *second = strtol(rest, NULL, 10);
    }
    fclose(file);
}

uint32_t nn_cgroup_cores(const char *root, const char *group) {
    char directory[PATH_MAX];
    long cores = UINT32_MAX;
    snprintf(directory, sizeof directory, "%s%s/", root, group);
    for (char *end; (end = strrchr(directory, '/')) && end >= directory + strlen(root);) {
        long quota = 0, period = 0;
        *end = '\0';
        read_numbers(directory, "cpu.max", &quota, &period);
        read_numbers(directory, "cpu.cfs_quota_us", &quota, NULL);
        read_numbers(directory, "cpu.cfs_period_us", &period, NULL);
        if (quota > 0 && period > 0 && (quota - 1) / period < cores)
            cores = (quota - 1) / period + 1;
    }
    return (uint32_t)cores;
}

uint32_t nn_usable_cores(void) {
    cpu_set_t allowed;
    uint32_t cores =
        sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : (uint32_t)CPU_COUNT(&allowed);
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file) return cores;
    /* Lines read "number:controllers:/group"; version 2 names no controllers. */
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *rest = line, root[256];
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        if (!group || (*controllers && !strstr(controllers, "cpu"))) continue;
        snprintf(root, sizeof root, "/sys/fs/cgroup/%s", controllers);
        uint32_t quota = nn_cgroup_cores(root, group);
        if (quota < cores) cores = quota;
    }
    fclose(file);
    return cores;
}
