/* Parts a grid of equal work into the tasks of a step. */
#pragma once

#include "runtime/compiler/lowering.h"

/* A task takes whole rows where there are enough of them, and otherwise a piece of one. */
typedef struct nn_tiling {
    size_t rows, columns;
    size_t rows_per_task, columns_per_task, pieces_per_row;
    size_t task_count;
} nn_tiling;

typedef struct nn_tile {
    size_t first_row, end_row, first_column, columns;
} nn_tile;

/* Rows are only cut at multiples of `column_step`. */
static inline nn_tiling nn_plan_tiles(const nn_graph *graph, size_t rows, size_t columns,
                                      size_t column_step, double cell_ns) {
    size_t cells = nn_units_per_task(graph, rows * columns, cell_ns);
    nn_tiling tiling = {rows, columns, nn_divide_up(cells, columns), columns};
    if (cells < columns) {
        size_t even_piece = nn_divide_up(columns, nn_divide_up(columns, cells));
        tiling.columns_per_task = nn_divide_up(even_piece, column_step) * column_step;
    }
    tiling.pieces_per_row = nn_divide_up(columns, tiling.columns_per_task);
    tiling.task_count = nn_divide_up(rows, tiling.rows_per_task) * tiling.pieces_per_row;
    return tiling;
}

static inline nn_tile nn_tile_of(const nn_tiling *tiling, size_t task) {
    size_t row = task / tiling->pieces_per_row * tiling->rows_per_task;
    size_t column = task % tiling->pieces_per_row * tiling->columns_per_task;
    return (nn_tile){row, nn_min(row + tiling->rows_per_task, tiling->rows), column,
                     nn_min(tiling->columns_per_task, tiling->columns - column)};
}
