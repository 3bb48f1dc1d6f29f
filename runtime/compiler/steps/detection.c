/* The step of DETECTION_POSTPROCESSING. Candidates leave a heap best first and meet only the boxes
 * kept so far, so that most are never decoded. Threads share out the classes, or the anchors'
 * scores. */
#include "runtime/compiler/steps/math_step.h"
#include "runtime/model/half.h"
#include "runtime/ops/detection_postprocessing.h"

typedef struct detection_step {
    nn_call call;
    const nn_math_kernels *kernels;
    nn_tiling anchors, groups;
    size_t best_scores_offset; /* In the scratch. */
} detection_step;

typedef struct image_job {
    const detection_step *step;
    const nn_box_choice *choice;
    float *best_scores;
} image_job;

static const float *scores_of(const nn_box_choice *choice, size_t anchor) {
    const nn_detector *detector = choice->detector;
    return (const float *)detector->scores->data +
           (choice->batch * detector->anchor_count + anchor) * detector->classes;
}

static void score_anchors(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const image_job *job = run->parameters;
    const nn_detector *detector = job->choice->detector;
    const nn_fold_parameters largest = {NN_FOLD_MAXIMUM, nn_plain_format(NN_STORED_F32),
                                        nn_plain_format(NN_STORED_F32)};
    nn_tile tile = nn_tile_of(&job->step->anchors, index);
    for (size_t anchor = tile.first_column; anchor < tile.first_column + tile.columns; anchor++) {
        float *best = &job->best_scores[anchor];
        job->step->kernels->fold_rows(&largest, 1, detector->classes - 1,
                                      scores_of(job->choice, anchor) + 1, best);
        /* The kernel keeps a NaN, where the operation looks past it. */
        if (isnan(*best)) *best = nn_group_score(detector, job->choice->batch, anchor, 0);
    }
}

/* Larger for a better score, and then for an earlier anchor. */
static uint64_t key_of(float score, uint32_t anchor) {
    uint32_t bits = nn_float_bits(score + 0.F);
    return (uint64_t)(bits >> 31 ? ~bits : bits | 1U << 31) << 32 | (uint32_t)~anchor;
}

static void sink(uint64_t *heap, size_t count, size_t hole, uint64_t key) {
    for (size_t child; (child = 2 * hole + 1) < count; hole = child) {
        child += child + 1 < count && heap[child + 1] > heap[child];
        if (heap[child] < key) break;
        heap[hole] = heap[child];
    }
    heap[hole] = key;
}

static bool stands_apart(nn_box box, const nn_detection *kept, size_t count, float threshold) {
    for (size_t i = 0; i < count; i++)
        if (!(nn_box_overlap(kept[i].box, box) < threshold)) return false;
    return true;
}

static size_t suppress_group(const image_job *job, size_t group, uint64_t *heap,
                             const nn_control *control) {
    const nn_box_choice *choice = job->choice;
    const nn_detector *detector = choice->detector;
    const float *scores = detector->per_class ? scores_of(choice, 0) + group + 1 : job->best_scores;
    size_t stride = detector->per_class ? detector->classes : 1, left = 0, count = 0;
    for (uint32_t anchor = 0; anchor < detector->anchor_count; anchor++) {
        float score = scores[anchor * stride];
        if (score >= detector->score_threshold) heap[left++] = key_of(score, anchor);
    }
    for (size_t i = left / 2; i-- > 0;) sink(heap, left, i, heap[i]);
    nn_detection *kept = choice->kept + group * detector->group_room;
    while (left && count < detector->group_room && (left % 256 || !nn_control_stopped(control))) {
        uint32_t anchor = ~(uint32_t)heap[0];
        left--;
        sink(heap, left, 0, heap[left]);
        nn_box box = nn_decode_box(detector, choice->batch, anchor);
        if (stands_apart(box, kept, count, detector->rule.overlap_threshold))
            kept[count++] =
                (nn_detection){box, scores[anchor * stride], (uint32_t)group + 1, .source = anchor};
    }
    return count;
}

static void suppress_groups(const nn_step_run *run, size_t index, void *heap) {
    const image_job *job = run->parameters;
    nn_tile tile = nn_tile_of(&job->step->groups, index);
    for (size_t group = tile.first_column; group < tile.first_column + tile.columns; group++)
        job->choice->counts[group] = suppress_group(job, group, heap, run->control);
}

static int choose_boxes(const nn_call *call, const nn_box_choice *choice, void *context) {
    nn_step_run run = *(const nn_step_run *)context;
    const detection_step *step = run.parameters;
    image_job job = {step, choice, (float *)((char *)run.scratch + step->best_scores_offset)};
    run.parameters = &job;
    if (!choice->detector->per_class) run.run_tasks(&run, step->anchors.task_count, score_anchors);
    run.run_tasks(&run, step->groups.task_count, suppress_groups);
    return nn_poll(call);
}

static int run_detection(const nn_step_run *run) {
    nn_call call = nn_bind_call(&((const detection_step *)run->parameters)->call, run);
    return nn_run_detector(&call, choose_boxes, (void *)run);
}

static bool lower_detection(nn_graph *graph, nn_node *node) {
    const double anchor_ns = 10, candidate_ns = 2;
    nn_call call = nn_node_call(graph, node);
    nn_detector detector;
    nn_graph_require(graph, nn_read_detector(&call, &detector));
    if (detector.scores->type != NN_F32) return false;
    size_t anchors = detector.anchor_count;
    detection_step *step = nn_graph_keep(graph, NULL, sizeof *step);
    step->kernels = graph->target.kernels->math;
    step->anchors = nn_plan_tiles(graph, 1, anchors, NN_BLOCK,
                                  anchor_ns + detector.classes * NN_SIMPLE_ELEMENT_NS);
    step->groups = nn_plan_tiles(graph, 1, detector.group_count, 1, (double)anchors * candidate_ns);
    node->step = (nn_step){.kernel = nn_graph_text(graph, "f32_detection_%s", step->kernels->isa),
                           .parameters = step,
                           .run = run_detection,
                           .thread_scratch_bytes = anchors * sizeof(uint64_t)};
    step->call = nn_keep_call(graph, node);
    step->best_scores_offset = nn_round_up(node->step.scratch_bytes, NN_ALIGNMENT);
    node->step.scratch_bytes = step->best_scores_offset + anchors * sizeof(float);
    return true;
}

NN_LOWERING(ANEURALNETWORKS_DETECTION_POSTPROCESSING, lower_detection);
