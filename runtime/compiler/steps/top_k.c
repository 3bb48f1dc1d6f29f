/* The step of TOPK_V2 and TOPK. Threads share out the lines, and a kernel passes over the elements
 * that cannot beat the worst one kept, which in a long line are nearly all. */
#include "runtime/compiler/steps/lines.h"
#include "runtime/ops/ranking.h"

enum { CHUNK = 256 };

typedef struct top_k_step {
    nn_math_step base;
    nn_tensor input, values, indices; /* With no data. */
    nn_lines lines, kept;
    nn_format format;
    bool has_kernel, smallest, later_wins_ties;
} top_k_step;

typedef struct line_chunk {
    size_t start, count;
} line_chunk;

/* Chunks come in the order in which they win ties, so a contender must be better than the worst. */
static size_t list_contenders(const top_k_step *step, const nn_tensor *input, size_t first,
                              const nn_ranking *best, line_chunk chunk, uint32_t *positions) {
    if (!step->has_kernel || best->count < best->capacity) {
        for (uint32_t i = 0; i < chunk.count; i++) positions[i] = i;
        return chunk.count;
    }
    float sign = step->smallest ? -1 : 1;
    float worst = sign * nn_load_centered(input, first + best->items[0].index);
    return step->base.kernels->find_contenders(
        &step->format, sign, nextafterf(worst, INFINITY), chunk.count,
        nn_element_address(&step->format, input->data, first + chunk.start), positions);
}

static int rank_line(const top_k_step *step, const nn_call *poller, const nn_tensor *input,
                     size_t first, nn_ranking *best) {
    size_t length = step->lines.length;
    for (size_t done = 0, count, turn = 1; done < length; done += count, turn++) {
        if (turn % CHUNK == 0) NN_TRY(nn_poll(poller));
        count = nn_min(nn_min(CHUNK, nn_max(NN_BLOCK, done)), length - done);
        line_chunk chunk = {step->later_wins_ties ? length - done - count : done, count};
        uint32_t positions[CHUNK];
        size_t found = list_contenders(step, input, first, best, chunk, positions);
        for (size_t i = 0; i < found; i++) {
            uint32_t at = (uint32_t)chunk.start + positions[i];
            nn_ranking_offer_item(
                best, nn_rank_element(input, first + at * step->lines.stride, at, step->smallest));
        }
    }
    return nn_ranking_sort(poller, best);
}

static void run_lines(const nn_step_run *run, size_t index, void *scratch) {
    const top_k_step *step = run->parameters;
    nn_tensor input = step->input, values = step->values, indices = step->indices;
    input.data = run->inputs[0], values.data = run->outputs[0], indices.data = run->outputs[1];
    nn_error stop; /* The executor reports it. */
    const nn_call poller = {.error = &stop, .control = run->control};
    nn_tile tile = nn_tile_of(&step->base.tiling, index);
    for (size_t line = tile.first_column; line < tile.first_column + tile.columns; line++) {
        nn_ranking best = {scratch, 0, step->kept.length, step->later_wins_ties};
        size_t first = nn_line_element(&step->lines, line, 0),
               place = nn_line_element(&step->kept, line, 0);
        if (rank_line(step, &poller, &input, first, &best)) return;
        for (size_t i = 0; i < best.count; i++, place += step->kept.stride) {
            nn_copy_elements(&values, place, &input,
                             first + best.items[i].index * step->lines.stride, 1);
            nn_store_integer(&indices, place, best.items[i].index);
        }
    }
}

static bool lower_top_k(nn_graph *graph, nn_node *node) {
    const double kept_ns = 150, offer_ns = 5;
    nn_call call = nn_node_glance(graph, node);
    top_k_step *step = nn_graph_keep(graph, NULL, sizeof *step);
    *step = (top_k_step){{graph->target.kernels->math},
                         call.inputs[0],
                         call.outputs[0],
                         call.outputs[1],
                         .smallest = nn_flag(&call, "smallest"),
                         .later_wins_ties = nn_node_is(node, ANEURALNETWORKS_TOPK_V2)};
    nn_graph_require(graph, nn_read_lines(&call, &step->lines));
    step->kept = step->lines;
    step->kept.length = (size_t)nn_int(&call, "k");
    step->has_kernel =
        step->lines.stride == 1 && nn_format_of(call.inputs, NN_UNBOUNDED, &step->format);
    double line_ns =
        (double)step->lines.length * (step->has_kernel ? NN_SIMPLE_ELEMENT_NS : offer_ns) +
        (double)step->kept.length * kept_ns;
    step->base.tiling = nn_plan_tiles(graph, 1, step->lines.count, 1, line_ns);
    node->step = (nn_step){.kernel = step->has_kernel
                                         ? nn_graph_text(graph, "top_k_%s", step->base.kernels->isa)
                                         : "top_k",
                           .parameters = step,
                           .task = run_lines,
                           .task_count = step->base.tiling.task_count,
                           .thread_scratch_bytes = step->kept.length * sizeof(nn_ranked)};
    return true;
}

NN_LOWERING(ANEURALNETWORKS_TOPK_V2, lower_top_k);
NN_LOWERING(NNAPID_TOPK, lower_top_k);
