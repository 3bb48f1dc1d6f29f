/* What UPDATE_CACHE's reference code and its step share. */
#pragma once

#include "runtime/model/call.h"

/* Fails unless `count` positions from `start` lie within `capacity`. */
int nn_check_cache_room(int64_t start, size_t count, size_t capacity, nn_error *error);
