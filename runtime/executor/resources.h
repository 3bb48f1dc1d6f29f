/* The cores and memory that this process may really use. */
#pragma once

#include <stdint.h>

/* The lesser of its affinity mask and its cgroups' CPU quotas, and at least 1. */
uint32_t nn_usable_cores(void);
/* The lesser of the machine's bytes and its cgroups' limits. libuv reads those only from 1.45. */
uint64_t nn_usable_memory(void);

typedef enum nn_resource { NN_RESOURCE_CORES, NN_RESOURCE_MEMORY } nn_resource;

/* The tightest limit of `group` and its ancestors, in the cgroup hierarchy mounted at `root`, in
 * bytes or in cores rounded up; UINT64_MAX if none has one. Either cgroup version will do. */
uint64_t nn_cgroup_limit(nn_resource resource, const char *root, const char *group);
