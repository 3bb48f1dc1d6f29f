/* ATTENTION for few queries, as when a language model decodes. Keys and values are read once, where
 * they lie. Each chunk of them gives a result of its own, so that threads can share one head, and
 * the results are then merged. Chunks do not depend on the threads, and so neither does the answer.
 */
#include "runtime/compiler/steps/attention.h"

enum { CHUNK = 64 };

/* Offsets into the step's scratch, which has these for each row of each group. */
typedef struct chunking {
    size_t queries_offset;
    size_t results_offset,
        result_floats;     /* For each chunk: the mixed values, their sum and the largest score. */
    size_t merging_offset; /* For one row only. */
} chunking;

/* What one run adds to the parameters. Every group is cut alike. */
typedef struct chunk_run {
    nn_step_run step;
    size_t chunks, chunks_per_task;
} chunk_run;

static float *result_of(const chunk_run *run, size_t group, size_t chunk, size_t row) {
    const nn_attention_step *self = run->step.parameters;
    const chunking *method = self->method;
    return (float *)((char *)run->step.scratch + method->results_offset) +
           ((group * run->chunks + chunk) * self->group_rows + row) * method->result_floats;
}

static float *queries_of(const nn_step_run *run, size_t group) {
    const nn_attention_step *self = run->parameters;
    const chunking *method = self->method;
    return (float *)((char *)run->scratch + method->queries_offset) +
           group * self->group_rows * self->sizes.depth;
}

/* Either the depth or the positions of an operand are dense. */
static bool is_by_position(const nn_attention_step *self, int operand) {
    return self->operands[operand].element <= 1;
}

static nn_matrix cached(const nn_step_run *run, int operand, size_t group, nn_key_range keys) {
    const nn_attention_step *self = run->parameters;
    const nn_head_strides *own = &self->operands[operand];
    size_t count = keys.end - keys.first;
    size_t depth = operand == NN_ATTENTION_KEY ? self->sizes.depth : self->sizes.value_depth;
    float *first =
        (float *)run->inputs[operand] + nn_cached_offset(self, operand, group, keys.first);
    return is_by_position(self, operand) ? (nn_matrix){first, count, depth, own->position}
                                         : (nn_matrix){first, depth, count, own->element};
}

/* The weights push a cache out of the CPU's own between tokens, and its runs are too short for the
 * CPU to fetch them ahead by itself. */
static inline __attribute__((always_inline)) void fetch(nn_matrix matrix) {
    enum { LINE_FLOATS = 16 };
    for (size_t row = 0; row < matrix.rows; row++)
        for (size_t at = 0; at < matrix.columns; at += LINE_FLOATS)
            __builtin_prefetch(matrix.data + row * matrix.stride + at, 0, 2);
}

static void multiply(const nn_step_run *run, const nn_matrix *rows, int operand, size_t group,
                     nn_key_range keys, float *output, size_t stride) {
    const nn_attention_step *self = run->parameters;
    nn_matrix matrix = cached(run, operand, group, keys);
    if (is_by_position(self, operand) == (operand == NN_ATTENTION_KEY))
        self->kernels->multiply_thin_transposed(rows, &matrix, output, stride);
    else
        self->kernels->multiply_thin(rows, &matrix, output, stride);
}

static void attend(const chunk_run *run, size_t group, size_t chunk, float *scratch) {
    const nn_attention_step *self = run->step.parameters;
    size_t rows = self->group_rows, depth = self->sizes.depth,
           value_depth = self->sizes.value_depth;
    nn_key_range keys = nn_keys_of_rows(&run->step, group, 0, rows);
    if (chunk * CHUNK >= keys.end - keys.first) return;
    keys.first += (uint32_t)(chunk * CHUNK);
    keys.end = (uint32_t)nn_min(keys.end, (size_t)keys.first + CHUNK);
    fetch(cached(&run->step, NN_ATTENTION_KEY, group, keys));
    fetch(cached(&run->step, NN_ATTENTION_VALUE, group, keys));
    nn_matrix scores = {scratch, rows, keys.end - keys.first, CHUNK};
    multiply(&run->step, &(nn_matrix){queries_of(&run->step, group), rows, depth, depth},
             NN_ATTENTION_KEY, group, keys, scores.data, CHUNK);
    for (size_t row = 0; row < rows; row++)
        nn_finish_scores(&run->step, nn_query_of(self, group, row), keys,
                         scores.data + row * CHUNK);
    float *largest = scratch + rows * CHUNK, *sums = largest + rows;
    self->kernels->exponentiate(&scores, largest, sums);
    multiply(&run->step, &scores, NN_ATTENTION_VALUE, group, keys, result_of(run, group, chunk, 0),
             ((const chunking *)self->method)->result_floats);
    for (size_t row = 0; row < rows; row++) {
        float *result = result_of(run, group, chunk, row);
        result[value_depth] = sums[row], result[value_depth + 1] = largest[row];
    }
}

static void run_task(const nn_step_run *step, size_t task, void *scratch) {
    const chunk_run *run = (const chunk_run *)step;
    const nn_attention_step *self = step->parameters;
    size_t first = task * run->chunks_per_task,
           end = nn_min(first + run->chunks_per_task, self->groups * run->chunks);
    for (size_t i = first; i < end; i++) attend(run, i / run->chunks, i % run->chunks, scratch);
}

static size_t count_chunks(const nn_step_run *run, size_t group) {
    nn_key_range keys =
        nn_keys_of_rows(run, group, 0, ((const nn_attention_step *)run->parameters)->group_rows);
    return nn_divide_up(keys.end - keys.first, CHUNK);
}

/* Chunks are weighed by their largest scores, as keys are. The sums merge as one more value. */
static void merge(const chunk_run *run, size_t group, size_t chunks, size_t row) {
    const nn_attention_step *self = run->step.parameters;
    const chunking *method = self->method;
    size_t depth = self->sizes.value_depth;
    nn_matrix results = {result_of(run, group, 0, row), chunks, depth + 1,
                         self->group_rows * method->result_floats};
    float *mixed = (float *)((char *)run->step.scratch + method->merging_offset), largest, total;
    nn_matrix weights = {mixed + method->result_floats, 1, chunks};
    for (size_t i = 0; i < chunks; i++)
        weights.data[i] = results.data[i * results.stride + depth + 1];
    self->kernels->exponentiate(&weights, &largest, &total);
    self->kernels->multiply_thin(&weights, &results, mixed, 0);
    nn_finish_query(&run->step, nn_query_of(self, group, row), largest, mixed[depth], mixed);
}

static void run_chunks(const nn_step_run *step) {
    const size_t most_chunks_per_task = 32;
    const nn_attention_step *self = step->parameters;
    chunk_run run = {*step};
    for (size_t group = 0; group < self->groups; group++) {
        run.chunks = nn_max(run.chunks, count_chunks(step, group));
        for (size_t row = 0; row < self->group_rows; row++)
            nn_stage_query(step, nn_query_of(self, group, row),
                           queries_of(step, group) + row * self->sizes.depth);
    }
    size_t total = self->groups * run.chunks;
    run.chunks_per_task =
        nn_max(1, nn_min(nn_divide_up(total, self->threads), most_chunks_per_task));
    step->run_tasks(&run.step, nn_divide_up(total, run.chunks_per_task), run_task);
    for (size_t group = 0; group < self->groups; group++)
        for (size_t row = 0, chunks = count_chunks(step, group); row < self->group_rows; row++)
            merge(&run, group, chunks, row);
}

void nn_attend_by_chunks(nn_graph *graph, nn_attention_step *self, nn_step *step) {
    const nn_attention *sizes = &self->sizes;
    size_t rows = self->groups * self->group_rows, chunks = nn_divide_up(sizes->keys, CHUNK);
    chunking method = {.queries_offset = self->range_bytes,
                       .result_floats = nn_round_up(sizes->value_depth + 2, NN_BLOCK)};
    method.results_offset = nn_floats_after(method.queries_offset, rows * sizes->depth);
    method.merging_offset =
        nn_floats_after(method.results_offset, rows * chunks * method.result_floats);
    self->method = nn_graph_keep(graph, &method, sizeof method);
    self->attend = run_chunks;
    step->kernel = nn_graph_text(graph, "attention_f32_thin_%s", self->kernels->isa);
    step->scratch_bytes = nn_floats_after(method.merging_offset, method.result_floats + chunks);
    step->thread_scratch_bytes = nn_floats_after(0, self->group_rows * (CHUNK + 2));
}
