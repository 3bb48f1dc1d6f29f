/* Where one input or output of an execution lies, as JSON and as a burst's mailbox holds it. */
#pragma once

#include "server/protocol/message.h"

typedef struct nn_placement {
    uint64_t offset, length;
    uint32_t memory; /* A handle; 0 for the frame's payload. */
    uint32_t omitted;
    nn_shape shape;
    uint32_t reserved[24 - NN_MAX_RANK]; /* Keeps the layout if the highest rank grows. */
} nn_placement;

_Static_assert(sizeof(nn_placement) == 128, "docs/protocol.md gives this layout");

/* An operand's shape: "dimensions" in NNAPI's spelling, or "shape" where that cannot say it. */
void nn_json_put_declared_shape(json_object *record, const nn_shape *shape);
int nn_json_get_declared_shape(const json_object *record, nn_shape *shape, nn_error *error);

/* An omitted one is JSON's null, which is NULL. */
json_object *nn_placement_write(const nn_placement *placement);
int nn_placement_read(const json_object *json, nn_placement *placement, nn_error *error);

/* Checks that [offset, offset + length) lies within the `size` bytes of `what`. */
int nn_check_range(uint64_t offset, uint64_t length, uint64_t size, const char *what,
                   nn_error *error);
