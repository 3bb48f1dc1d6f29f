/* What the importer knows of a value beyond its type and shape. */
#pragma once

#include "runtime/builder/graph.h"

/* In `stated`, for an element that only a run can tell. */
#define ONNX_OPEN INT32_MIN

typedef struct onnx_note {
    /* Integers of 2 or 4 bits, each in a byte; and for a stored tensor, its bytes as they lie. */
    int32_t bits;
    nb_value *packed;
    /* A list that was made of sizes: a constant like it, with those that are known already. */
    nb_value *stated;
    /* A sequence is not in the graph. It is a list of tensors that are; or, if only a run tells how
     * many, it is a pile. */
    bool is_sequence;
    nb_values elements;
    const struct onnx_pile *pile;
    /* As caches.h has it; and for each batch's last position, the room that such caches get. */
    bool is_private_cache;
    nb_value *capacity;
} onnx_note;

static inline onnx_note onnx_note_of(const nb_value *value) {
    return value && value->note ? *(const onnx_note *)value->note : (onnx_note){0};
}

/* The value must be the caller's own result, or one of which the note is true as well. */
static inline nb_value *onnx_annotate(nb_graph *graph, nb_value *value, onnx_note note) {
    value->note = nb_duplicate(graph->session, &note, 1, sizeof note);
    return value;
}
