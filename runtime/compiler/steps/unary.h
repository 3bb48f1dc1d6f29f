/* The steps for functions of one element, conversions among them. */
#pragma once

#include "runtime/compiler/graph.h"

enum { NN_TABLE_ENTRIES = UINT8_MAX + 1 };
