/* The cores and memory that this process may really use. */
#pragma once

#include <sched.h>
#include <stdint.h>

/* The lesser of its affinity mask and its cgroups' CPU quotas, and at least 1. */
uint32_t nn_usable_cores(void);
/* The same, without the slow cores of a mixed CPU: every step would wait for their last tasks. */
uint32_t nn_computing_cores(void);
/* How many of `allowed`, which is not empty, have at least 60% of the capacity of their best, by
 * the files under `root`. All, if any does not say. */
uint32_t nn_fast_cores(const char *root, const cpu_set_t *allowed);
/* The lesser of the machine's bytes and its cgroups' limits. libuv reads those only from 1.45. */
uint64_t nn_usable_memory(void);

typedef enum nn_resource { NN_RESOURCE_CORES, NN_RESOURCE_MEMORY } nn_resource;

/* The tightest limit of `group` and its ancestors, in the cgroup hierarchy mounted at `root`, in
 * bytes or in cores rounded up; UINT64_MAX if none has one. Either cgroup version will do. */
uint64_t nn_cgroup_limit(nn_resource resource, const char *root, const char *group);
