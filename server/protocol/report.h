/* The runtime's reports as JSON, alike from the daemon and from the embedded engine.
 *
 * The caller owns each object returned, which is NULL when out of memory. Its steps can only be
 * written out, not looked into. */
#pragma once

#include "runtime/executor/engine.h"
#include "server/protocol/message.h"

/* {isa, threads, weight_images, weight_bytes, resident_weight_bytes, cache_hits, cache_misses} */
json_object *nn_report_engine(nn_engine *engine);

/* {arena_bytes, live_bytes, weight_bytes, winograd_bytes, cache: "unused" | "miss" | "hit",
 *  planned, steps: [{operation, kernel, type, shape, multiply_adds, weight_bytes, arena_offset}]}
 * `arena_offset` is null for an output that lies outside the arena. */
json_object *nn_report_compilation(nn_compilation *compilation);

/* {steps: [a compilation's step, with start_ns and duration_ns]}. It makes `request` fill the
 * object as it runs. `start_ns` counts from the first step. */
json_object *nn_report_profile(nn_request *request);

/* Releases `report` and gives its text, for the caller to free. */
int nn_report_text(json_object *report, char **text, nn_error *error);
