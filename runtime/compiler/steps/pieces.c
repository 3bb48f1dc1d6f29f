#include "runtime/compiler/steps/pieces.h"

#include "runtime/compiler/lowering.h"

/* Threads that share out the lines each fetch all the weights, but mostly read tensors that they
 * wrote themselves. Threads that share out the panels fetch the tensors from each other. */
static bool had_better_share_lines(const nn_product_work *work, size_t threads) {
    const double weight_bytes_per_ns = 80, foreign_bytes_per_ns = 20;
    double lines = (double)(work->images * work->lines), total_ns = lines * work->line_ns;
    double weights_ns = (double)work->weight_bytes / weight_bytes_per_ns;
    double line_share = (double)nn_divide_up(work->images * work->lines, threads) / lines;
    double panel_share = (double)nn_divide_up(work->panels, threads) / (double)work->panels;
    return total_ns * line_share + weights_ns <=
           (total_ns + weights_ns) * panel_share +
               (double)work->tensor_bytes / foreign_bytes_per_ns;
}

nn_pieces nn_cut_product(const nn_graph *graph, nn_product_work work) {
    size_t units = work.images * work.lines * work.panels;
    double total_ns = (double)(work.images * work.lines) * work.line_ns;
    size_t tasks = nn_divide_up(units, nn_units_per_task(graph, units, total_ns / (double)units));
    size_t threads = nn_min(tasks, graph->target.threads);
    nn_pieces pieces = {work.lines, work.panels, nn_divide_up(work.lines, work.band_lines)};
    if (work.images < 4 * threads && had_better_share_lines(&work, threads))
        pieces.bands = nn_min(nn_round_up(pieces.bands, threads), work.lines);
    size_t bands = work.images * pieces.bands;
    /* Chunks of one band would each stage it again, so they are made only for a reason. */
    size_t chunks = bands >= threads && tasks <= 2 * bands ? 1 : nn_divide_up(tasks, bands);
    pieces.chunks =
        nn_min(bands % threads ? nn_round_up(chunks, bands < 4 * threads ? threads : 1) : chunks,
               work.panels);
    pieces.piece_count = bands * pieces.chunks;
    pieces.pieces_per_task =
        tasks == 1 ? pieces.piece_count : nn_max(1, pieces.piece_count / (4 * tasks));
    pieces.task_count = nn_divide_up(pieces.piece_count, pieces.pieces_per_task);
    pieces.band_lines = nn_divide_up(work.lines, pieces.bands);
    return pieces;
}

bool nn_piece_of(const nn_pieces *pieces, size_t task, size_t index, nn_piece *piece) {
    size_t number = task * pieces->pieces_per_task + index;
    if (index == pieces->pieces_per_task || number >= pieces->piece_count) return false;
    size_t chunk = number % pieces->chunks, band = number / pieces->chunks % pieces->bands;
    *piece = (nn_piece){
        number / pieces->chunks / pieces->bands, pieces->lines * band / pieces->bands,
        pieces->lines * (band + 1) / pieces->bands, pieces->panels * chunk / pieces->chunks,
        pieces->panels * (chunk + 1) / pieces->chunks};
    return true;
}
