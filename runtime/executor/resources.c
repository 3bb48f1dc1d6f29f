#include "runtime/executor/resources.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* The limit that one cgroup sets, or 0 for none. */
typedef long limit_reader(const char *directory);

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

static long read_cores(const char *directory) {
    long quota = 0, period = 0;
    read_numbers(directory, "cpu.max", &quota, &period);
    read_numbers(directory, "cpu.cfs_quota_us", &quota, NULL);
    read_numbers(directory, "cpu.cfs_period_us", &period, NULL);
    return quota > 0 && period > 0 ? (quota - 1) / period + 1 : 0;
}

static long read_memory(const char *directory) {
    long bytes = 0;
    read_numbers(directory, "memory.max", &bytes, NULL);
    read_numbers(directory, "memory.limit_in_bytes", &bytes, NULL);
    return bytes;
}

static const struct {
    const char *controller;
    limit_reader *read;
} resources[] = {
    [NN_RESOURCE_CORES] = {"cpu", read_cores}, [NN_RESOURCE_MEMORY] = {"memory", read_memory}};

uint64_t nn_cgroup_limit(nn_resource resource, const char *root, const char *group) {
    char directory[PATH_MAX];
    uint64_t least = UINT64_MAX;
    snprintf(directory, sizeof directory, "%s%s/", root, group);
    for (char *end; (end = strrchr(directory, '/')) && end >= directory + strlen(root);) {
        *end = '\0';
        long limit = resources[resource].read(directory);
        if (limit > 0) least = MIN(least, (uint64_t)limit);
    }
    return least;
}

static uint64_t within_own_cgroups(nn_resource resource, uint64_t amount) {
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file) return amount;
    /* Lines read "number:controllers:/group"; version 2 names no controllers. */
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *rest = line, root[256];
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        if (!group || (*controllers && !strstr(controllers, resources[resource].controller)))
            continue;
        snprintf(root, sizeof root, "/sys/fs/cgroup/%s", controllers);
        uint64_t limit = nn_cgroup_limit(resource, root, group);
        amount = MIN(amount, limit);
    }
    fclose(file);
    return amount;
}

uint32_t nn_usable_cores(void) {
    cpu_set_t allowed;
    int cores = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
    return (uint32_t)within_own_cgroups(NN_RESOURCE_CORES, (uint64_t)cores);
}

uint32_t nn_fast_cores(const char *root, const cpu_set_t *allowed) {
    long capacities[CPU_SETSIZE] = {0}, best = 0;
    for (int core = 0; core < CPU_SETSIZE; core++) {
        if (!CPU_ISSET(core, allowed)) continue;
        char name[32];
        snprintf(name, sizeof name, "cpu%d/cpu_capacity", core);
        read_numbers(root, name, &capacities[core], NULL);
        if (capacities[core] <= 0) return (uint32_t)CPU_COUNT(allowed);
        best = MAX(best, capacities[core]);
    }
    uint32_t count = 0;
    for (int core = 0; core < CPU_SETSIZE; core++) count += capacities[core] * 5 >= best * 3;
    return count;
}

uint32_t nn_computing_cores(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed)) return 1;
    return (uint32_t)within_own_cgroups(NN_RESOURCE_CORES,
                                        nn_fast_cores("/sys/devices/system/cpu", &allowed));
}

uint64_t nn_usable_memory(void) {
    uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize();
    return within_own_cgroups(NN_RESOURCE_MEMORY, bytes);
}
