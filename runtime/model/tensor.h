/* Shapes and tensors. A scalar operand is a tensor of rank 0 here. */
#pragma once

#include "runtime/model/error.h"
#include "runtime/model/types.h"

enum { NN_MAX_RANK = 10 };

/* In a model's declarations a dimension of 0 is unknown, and so is a rank of 0. Once an execution's
 * shapes are resolved, 0 means empty and rank 0 means one element. */
typedef struct nn_shape {
    uint32_t rank;
    uint32_t dims[NN_MAX_RANK];
} nn_shape;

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

bool nn_shape_equal(const nn_shape *a, const nn_shape *b);
/* Whether a declaration states its rank and every dimension. */
bool nn_shape_is_specified(const nn_tensor *declared);
/* Whether `actual` agrees with all that `declared` states. */
bool nn_shape_satisfies(const nn_shape *actual, const nn_shape *declared);

/* For messages: printf("%s", nn_shape_text(&shape).text) gives "[1, 224, 224, 3]". */
typedef struct nn_shape_string {
    char text[NN_MAX_RANK * 12 + 3];
} nn_shape_string;
nn_shape_string nn_shape_text(const nn_shape *shape);

/* Fails if the tensor is past NN_MAX_TENSOR_BYTES, counting each 0 in its shape as 1. */
int nn_tensor_check_size(const nn_tensor *tensor, nn_error *error);

/* Checks a caller's description and turns it into a tensor with no data. */
int nn_tensor_declare(const ANeuralNetworksOperandType *type, nn_tensor *tensor, nn_error *error);
