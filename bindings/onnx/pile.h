/* A sequence whose length only a run tells, as three lists that a loop can carry. */
#pragma once

#include "bindings/onnx/notes.h"

enum { ONNX_PILE_DATA, ONNX_PILE_STARTS, ONNX_PILE_SIZES, ONNX_PILE_LISTS };
enum { ONNX_NO_RANK = -1 };

typedef struct onnx_pile {
    /* The tensors' elements end to end; where each tensor starts; and their shapes end to end. */
    nb_value *lists[ONNX_PILE_LISTS];
    int32_t rank;  /* Of every tensor. ONNX_NO_RANK until one has been seen. */
    int32_t front; /* The axis of theirs that is stored first. */
} onnx_pile;

/* What a loop carries, with each sequence as its pile's lists; and the way back. `piles` has an
 * entry for each of `values`, which is zeroed for a tensor and at first is filled in here. */
nb_values onnx_spread_sequences(nb_graph *graph, nb_values values, onnx_pile *piles, bool is_first);
nb_values onnx_gather_sequences(nb_graph *graph, nb_values lists, const onnx_pile *piles);

/* Both kinds of sequence are values with the type of their tensors, and a note. */
nb_value *onnx_sequence_of(nb_graph *graph, int32_t type, nb_values elements);
nb_value *onnx_sequence_of_pile(nb_graph *graph, onnx_pile pile);
onnx_pile onnx_as_pile(nb_graph *graph, const nb_value *sequence);

/* Cuts an axis into parts with these sizes, an INT32 list. With NULL they are its positions, and
 * lack the axis. */
onnx_pile onnx_pile_of_parts(nb_graph *graph, nb_value *x, int32_t axis, nb_value *sizes);
onnx_pile onnx_add_to_pile(nb_graph *graph, onnx_pile pile, nb_value *x);

/* An INT32 list of one. */
nb_value *onnx_pile_length(nb_graph *graph, const onnx_pile *pile);
/* `position` has one element, and may count from the end. */
nb_value *onnx_take_from_pile(nb_graph *graph, const onnx_pile *pile, nb_value *position);
/* Along an axis of the tensors, or along a new one. */
nb_value *onnx_join_pile(nb_graph *graph, const onnx_pile *pile, int32_t axis, bool is_new);
