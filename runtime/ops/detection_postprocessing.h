/* DETECTION_POSTPROCESSING, written over the choice of boxes, which its step makes otherwise. */
#pragma once

#include "runtime/ops/boxes.h"

typedef struct nn_detector {
    const nn_tensor *scores, *deltas, *anchors;
    uint32_t batches, anchor_count, classes;
    float scale_y, scale_x, scale_height, scale_width, score_threshold;
    bool per_class; /* Suppresses within each class, not once by each box's best score. */
    bool by_box;    /* Each box has a run of slots for its classes, and the count is of boxes. */
    uint32_t max_detections, classes_per_box;
    nn_suppression rule;
    /* A group is one class, from 1 on, or else all of them. Each keeps at most `group_room` boxes.
     */
    size_t group_count, group_room;
} nn_detector;

int nn_read_detector(const nn_call *call, nn_detector *detector);
nn_box nn_decode_box(const nn_detector *detector, size_t batch, size_t anchor);
/* The best score of an anchor among a group's classes. */
float nn_group_score(const nn_detector *detector, size_t batch, size_t anchor, size_t group);

/* The boxes of one image that suppression leaves in each group, best first. */
typedef struct nn_box_choice {
    const nn_detector *detector;
    size_t batch;
    nn_detection *kept; /* [group_count, group_room], labelled with their group's first class. */
    size_t *counts;
} nn_box_choice;

typedef int nn_box_chooser(const nn_call *call, const nn_box_choice *choice, void *context);

int nn_run_detector(const nn_call *call, nn_box_chooser *choose, void *context);
