/* Axis-aligned boxes and non-maximum suppression, for the detection operations. */
#pragma once

#include "runtime/ops/number_types.h"
#include "runtime/ops/ranking.h"

typedef struct nn_box {
    float left, top, right, bottom;
} nn_box;

/* T is the type of scores or features, U that of real scalars, V that of coordinates. */
extern const nn_type_row nn_box_types[4];

/* Requires every 16-bit operand to count eighths of a pixel from zero. */
int nn_validate_coordinates(const nn_call *call);

/* Reads box number `index`, stored as [x1, y1, x2, y2], and refuses corners out of order. */
int nn_read_box(const nn_call *call, const nn_tensor *boxes, size_t index, nn_box *box);
void nn_store_box(const nn_tensor *boxes, size_t index, nn_box box);
/* Reads an FP32 box that is stored as any two opposite corners, [y1, x1, y2, x2]. */
nn_box nn_box_between_corners(const nn_tensor *boxes, size_t index);
/* Intersection over union. */
float nn_box_overlap(nn_box a, nn_box b);

/* Reads once which of `batches` images a box belongs to. */
int nn_read_batch_index(const nn_call *call, const nn_tensor *indices, size_t box, uint32_t batches,
                        uint32_t *batch);
/* Reads a real scalar that must be finite and above 0. */
int nn_read_positive(const nn_call *call, const char *name, float *value);

/* A move of the centre in units of the box's size, and the logarithms of its growth. */
typedef struct nn_box_delta {
    double x, y, width, height;
} nn_box_delta;

nn_box nn_move_box(nn_box box, nn_box_delta delta);
/* Clips to image `batch` of a tensor of [height, width] rows. */
nn_box nn_clip_box(nn_box box, const nn_tensor *image_sizes, size_t batch);

typedef struct nn_detection {
    nn_box box;
    float score;
    uint32_t label, batch;
    uint32_t source; /* Its row in the operation's input. */
} nn_detection;

typedef enum nn_suppression_kernel {
    NN_SUPPRESS_TO_ZERO = 0,
    NN_SUPPRESS_LINEARLY = 1,
    NN_SUPPRESS_BY_GAUSSIAN = 2,
    NN_SUPPRESS_OUTRIGHT, /* Drops an overlapping box, whatever `least_score` is. */
} nn_suppression_kernel;

typedef struct nn_suppression {
    nn_suppression_kernel kernel;
    float overlap_threshold, sigma, least_score;
    size_t limit;
} nn_suppression;

/* Greedily picks among `*count` candidates, leaving the picks at the front, best first, and their
 * number in `*count`. Of equal scores, the earlier candidate wins. */
int nn_suppress(const nn_call *call, const nn_suppression *rule, nn_detection *candidates,
                size_t *count);

/* Gives the outputs named "scores", "boxes", "batch_indices" and, if there is one, "classes". */
int nn_output_detections(const nn_call *call, const nn_detection *detections, size_t count);
