/* Which library the addon's NNAPI calls reach: ours, or the one that NNAPID_LIBRARY names. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Before any other call. Gives NULL, or else why the library cannot be used. */
const char *route_calls(void);
bool uses_other_library(void);
/* A FeatureLevelCode, also of a library that is too old to state one. */
int64_t runtime_feature_level(void);
