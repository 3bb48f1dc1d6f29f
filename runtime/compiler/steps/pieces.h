/* How a product is cut into pieces for the caches and the threads. */
#pragma once

#include "runtime/compiler/graph.h"

/* What one core may count on keeping close: about half of a second-level cache. */
enum { NN_CACHE_BYTES = 384 << 10 };

typedef struct nn_product_work {
    size_t images, lines, panels;
    size_t band_lines; /* The most that suit the cache. */
    double line_ns;
    size_t weight_bytes, tensor_bytes;
} nn_product_work;

/* A piece is a band of one image's lines and a chunk of the panels. */
typedef struct nn_pieces {
    size_t lines, panels, bands, chunks;
    size_t piece_count, pieces_per_task, task_count;
    size_t band_lines; /* The most in any band. */
} nn_pieces;

typedef struct nn_piece {
    size_t image, first_line, end_line, first_panel, end_panel;
} nn_piece;

nn_pieces nn_cut_product(const nn_graph *graph, nn_product_work work);

/* Gives a task's pieces in turn: for (size_t i = 0; nn_piece_of(pieces, task, i, &piece); i++) */
bool nn_piece_of(const nn_pieces *pieces, size_t task, size_t index, nn_piece *piece);
