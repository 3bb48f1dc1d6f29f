/* Shapes and tensors. A scalar operand is a tensor of rank 0 here. */
#pragma once

#include "runtime/model/error.h"
#include "runtime/model/types.h"

enum { NN_MAX_RANK = 10 };

#define NN_UNKNOWN_SIZE UINT32_MAX

/* A size of 0 is empty, and rank 0 is one element. Only a declaration may leave anything open: a
 * size, as NN_UNKNOWN_SIZE, or the rank. */
typedef struct nn_shape {
    uint32_t rank; /* 0 if it is unknown. */
    uint32_t dims[NN_MAX_RANK];
    bool unranked;
} nn_shape;

#define NN_UNRANKED ((nn_shape){.unranked = true})

typedef struct nn_channel_quantization {
    uint32_t axis;
    uint32_t count;
    const float *scales;
    const int32_t *zero_points; /* Never NULL; zeros for symmetric types. */
} nn_channel_quantization;

/* A view: it owns neither `channels` nor `data`, which is row-major and aligned for its type. */
typedef struct nn_tensor {
    int32_t type;
    nn_shape shape;
    float scale;
    int32_t zero_point;
    const nn_channel_quantization *channels;
    void *data;
    bool omitted;
} nn_tensor;

/* No tensor may be larger, so every element's index fits an int32_t. */
#define NN_MAX_TENSOR_BYTES ((size_t)INT32_MAX)

/* The product of dims[first .. end), saturating at SIZE_MAX. */
size_t nn_shape_span(const nn_shape *shape, uint32_t first, uint32_t end);
size_t nn_element_count(const nn_tensor *tensor);
/* Saturates at SIZE_MAX. */
size_t nn_tensor_bytes(const nn_tensor *tensor);

static inline bool nn_same_element_type(const nn_tensor *a, const nn_tensor *b) {
    return a->type == b->type && a->scale == b->scale && a->zero_point == b->zero_point;
}

bool nn_shape_equal(const nn_shape *a, const nn_shape *b);
/* Whether it states its rank and every size. */
bool nn_shape_is_known(const nn_shape *shape);
/* That rank, with no size known. */
nn_shape nn_open_shape(uint32_t rank);
/* Whether `actual` states all that `declared` does. */
bool nn_shape_satisfies(const nn_shape *actual, const nn_shape *declared);
/* Adds what `other` states to `shape`. False, changing nothing, if they contradict each other. */
bool nn_merge_shapes(nn_shape *shape, const nn_shape *other);
/* What holds for both. */
nn_shape nn_common_shape(const nn_shape *a, const nn_shape *b);

/* NNAPI, and the protocol after it, spell an unknown size 0 and a tensor's unknown rank 0. */
nn_shape nn_shape_from_nnapi(const nn_shape *spelled);
nn_shape nn_shape_to_nnapi(const nn_shape *shape);

/* For messages: printf("%s", nn_shape_text(&shape).text) gives "[1, ?, ?, 3]". */
typedef struct nn_shape_string {
    char text[NN_MAX_RANK * 12 + 3];
} nn_shape_string;
nn_shape_string nn_shape_text(const nn_shape *shape);

/* Fails if the tensor is past NN_MAX_TENSOR_BYTES, counting each empty or unknown size as 1. */
int nn_tensor_check_size(const nn_tensor *tensor, nn_error *error);
/* Checks a declaration's type, rank, quantization and size. */
int nn_tensor_check(const nn_tensor *tensor, nn_error *error);

/* Checks a description in NNAPI's spelling and turns it into a tensor with no data. */
int nn_tensor_declare(const ANeuralNetworksOperandType *type, nn_tensor *tensor, nn_error *error);
