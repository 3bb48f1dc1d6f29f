/* How the gathers and scatters read their indexes, which may be of any integer type. */
#pragma once

#include "runtime/ops/movement.h"
#include "runtime/ops/walk.h"

/* The input named "indices", and an nnapid_index_mode, which "index_mode" gives if it is there. */
typedef struct nn_indexes {
    const nn_call *call;
    const nn_tensor *indices;
    int32_t mode;
} nn_indexes;

#define NN_INDICES(rank) {"indices", NN_I32, rank, NN_ANY_INTEGER_IF_EXTENDED}
#define NN_INDEX_MODE NN_OPTIONAL_PARAMETER("index_mode", NN_SCALAR_I32)

/* Stands for an index that NNAPID_INDEX_SKIPPED skips. */
#define NN_SKIPPED UINT32_MAX

int nn_read_indexes(const nn_call *call, nn_indexes *indexes);

/* The `depth` indexes from `first` on are coordinates along the axes of `shape` from `axis` on.
 * Gives the position that they name, counting through those axes, or NN_SKIPPED. */
int nn_locate(const nn_indexes *indexes, size_t first, const nn_shape *shape, uint32_t axis,
              uint32_t depth, uint32_t *position);

/* For GATHER_ELEMENTS and SCATTER_ELEMENTS, whose indices have the input's rank, and each stand for
 * the element at their own position but for the coordinate along "axis". */
typedef struct nn_element_indexes {
    nn_indexes indexes;
    const nn_shape *shape; /* The input's. */
    uint32_t axis;
    size_t stride; /* Of that axis. */
    nn_walk others;
} nn_element_indexes;

int nn_read_element_indexes(const nn_call *call, nn_element_indexes *elements);
/* The input's element for which index `i` stands, or NN_SKIPPED. */
int nn_locate_element(const nn_element_indexes *elements, size_t i, uint32_t *element);
