/* How many cores this process may really use. */
#pragma once

#include <stdint.h>

/* The lesser of its affinity mask and its cgroups' CPU quotas, and at least 1. */
uint32_t nn_usable_cores(void);

/* The cores that the quotas of `group` and its ancestors, in the cgroup hierarchy mounted at
 * `root`, add up to, rounded up; UINT32_MAX if none has one. Either cgroup version will do. */
uint32_t nn_cgroup_cores(const char *root, const char *group);
