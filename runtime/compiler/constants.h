/* A graph's constants. Small ones have their data. A large one is known by its digest, and if it is
 * the result of an operation, it is not computed unless some packing of it turns out to be missing.
 *
 * Failures unwind, as the graph's do. */
#pragma once

#include "runtime/compiler/graph.h"
#include "runtime/model/model.h"
#include "runtime/weights/memo.h"

/* A constant with no more elements than this always has data. */
enum { NN_SMALL_CONSTANT = 8192 };

/* What one graph needs to identify and compute its constants. The planner sets the hasher and
 * the memo, and frees the pools. */
typedef struct nn_constant_work {
    nn_hasher hasher;
    nn_memo *memo;
    nn_scratch_pool loans, scratch;
    struct nn_constant *lent;
    struct nn_file_read *files_read;
} nn_constant_work;

static inline bool nn_is_small(const nn_value *value) {
    return nn_element_count(&value->tensor) <= NN_SMALL_CONSTANT;
}

/* Gives the value a model's bytes, at any alignment. They must keep their address and contents for
 * as long as the memo remembers them. `keeper` may be NULL. */
void nn_set_stored_constant(nn_graph *graph, nn_value *value, const void *data, nn_keeper *keeper);

/* Replaces a node by its results, if it reads only constants and would not multiply their size. */
bool nn_fold_constants(nn_graph *graph, nn_node *node);
/* The same whatever the sizes, for a node that reads only constants. The results have data. */
void nn_fold_now(nn_graph *graph, nn_node *node);

/* The operation, no longer in the graph, whose only result has a large constant's bytes; or NULL.
 * That result may have another shape, as a view of a constant is that same constant. */
const nn_node *nn_constant_operation(const nn_value *value);

/* Whether a constant passes the test. A large one is tested once for all plans. */
bool nn_constant_satisfies(nn_graph *graph, nn_value *value, bool (*test)(const nn_tensor *tensor));

/* A digest of `length` bytes of description and of the values, which are constant or omitted. */
nn_digest nn_digest_constants(nn_graph *graph, const void *description, size_t length,
                              nn_value *const *values, size_t count);

/* A constant's data, until nn_return_constants. */
const void *nn_borrow_constant(nn_graph *graph, const nn_value *value);
/* Writes a constant's data into `room`, borrowing only what that takes. */
void nn_write_constant(nn_graph *graph, const nn_value *value, void *room);
/* Frees what was computed meanwhile, and lets the pages of a file that were read leave memory. */
void nn_return_constants(nn_graph *graph);
/* Drops every page of the files that were read for this graph. */
void nn_leave_files(const nn_constant_work *work);
