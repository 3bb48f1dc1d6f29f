/* Decides where each value of a lowered graph lies, sparing copies and reusing dead memory. */
#pragma once

#include "runtime/compiler/graph.h"
#include "runtime/compiler/memory_plan.h"

/* What a place is counted from. The stage's inputs and then its outputs follow these. With no base,
 * the offset is a constant's address, or 0. */
enum { NN_BASE_NONE, NN_BASE_ARENA, NN_BASE_EXTERNAL };

typedef struct nn_place {
    size_t base, offset;
} nn_place;

/* Removes the copying nodes that have nothing left to copy. */
nn_arena_size nn_assign_storage(nn_graph *graph);

/* For a value that is neither constant nor omitted. */
nn_place nn_place_of(const nn_value *value);

/* Where a small constant lies; its offset is 0 until the caller sets it. */
nn_place *nn_constant_place(nn_graph *graph, nn_value *value);
