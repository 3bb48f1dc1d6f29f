#include "server/protocol/report.h"

#include <stdlib.h>
#include <string.h>

/* Keeps a long WHILE loop's profile from growing without bound. */
enum { MOST_PROFILED_STEPS = 100000 };

/* An array that is kept as text, since a tree would take ten times the memory. */
typedef struct step_list {
    printbuf *text;
    size_t count;
    uint64_t first_start_ns;
    bool lost_some;
} step_list;

static int write_steps(json_object *array, printbuf *out, int level, int flags) {
    (void)level, (void)flags;
    const step_list *steps = json_object_get_userdata(array);
    if (steps->lost_some || printbuf_strappend(out, "[") < 0 ||
        printbuf_memappend(out, steps->text->buf, steps->text->bpos) < 0)
        return -1;
    return printbuf_strappend(out, "]");
}

static void free_steps(json_object *array, void *steps) {
    (void)array;
    printbuf_free(((step_list *)steps)->text);
    free(steps);
}

static json_object *new_report_with_steps(step_list **steps) {
    json_object *report = json_object_new_object();
    json_object *array = nn_json_put(report, "steps", json_object_new_array());
    *steps = array ? calloc(1, sizeof **steps) : NULL;
    if (*steps) {
        json_object_set_serializer(array, write_steps, *steps, free_steps);
        (*steps)->text = printbuf_new();
        if ((*steps)->text) return report;
    }
    json_object_put(report);
    return NULL;
}

static json_object *describe_step(const nn_step_report *step) {
    const nn_tensor *output = step->output;
    json_object *entry = json_object_new_object();
    nn_json_put_text(entry, "operation", step->operation);
    nn_json_put_text(entry, "kernel", step->kernel);
    nn_json_put_text(entry, "type", output ? nn_type(output->type)->name : NULL);
    nn_shape shape = output ? nn_shape_to_nnapi(&output->shape) : (nn_shape){0};
    nn_json_put_indexes(entry, "shape", shape.dims, shape.rank);
    nn_json_put_number(entry, "multiply_adds", step->multiply_adds);
    nn_json_put_number(entry, "weight_bytes", step->weight_bytes);
    nn_json_put(entry, "arena_offset",
                step->arena_offset == SIZE_MAX ? NULL : json_object_new_uint64(step->arena_offset));
    return entry;
}

/* Takes over `entry`. */
static void append(step_list *steps, json_object *entry) {
    size_t length = 0;
    const char *text = nn_json_text(entry, &length);
    if (!text || (steps->count && printbuf_strappend(steps->text, ",") < 0) ||
        printbuf_memappend(steps->text, text, (int)length) < 0)
        steps->lost_some = true;
    steps->count++;
    json_object_put(entry);
}

static void append_planned_step(void *steps, const nn_step_report *step) {
    append(steps, describe_step(step));
}

static void append_timed_step(void *context, const nn_step_report *step) {
    step_list *steps = context;
    if (steps->count == MOST_PROFILED_STEPS) return;
    if (steps->count == 0) steps->first_start_ns = step->start_ns;
    json_object *entry = describe_step(step);
    uint64_t first = steps->first_start_ns;
    nn_json_put_number(entry, "start_ns", step->start_ns > first ? step->start_ns - first : 0);
    nn_json_put_number(entry, "duration_ns", step->duration_ns);
    append(steps, entry);
}

json_object *nn_report_engine(nn_engine *engine) {
    json_object *report = json_object_new_object();
    nn_engine_report facts = nn_engine_describe(engine);
    nn_json_put_text(report, "isa", facts.isa);
    nn_json_put_number(report, "threads", facts.threads);
    nn_json_put_number(report, "weight_images", facts.weight_images);
    nn_json_put_number(report, "weight_bytes", facts.weight_bytes);
    nn_json_put_number(report, "resident_weight_bytes", facts.resident_weight_bytes);
    nn_json_put_number(report, "cache_hits", facts.cache_hits);
    nn_json_put_number(report, "cache_misses", facts.cache_misses);
    return report;
}

json_object *nn_report_compilation(nn_compilation *compilation) {
    static const char *const outcomes[] = {
        [NN_CACHE_UNUSED] = "unused", [NN_CACHE_MISS] = "miss", [NN_CACHE_HIT] = "hit"};
    step_list *steps;
    json_object *report = new_report_with_steps(&steps);
    if (!report) return NULL;
    nn_compilation_report facts = nn_compilation_describe(compilation, append_planned_step, steps);
    nn_json_put_number(report, "arena_bytes", facts.arena_bytes);
    nn_json_put_number(report, "live_bytes", facts.live_bytes);
    nn_json_put_number(report, "weight_bytes", facts.weight_bytes);
    nn_json_put_number(report, "winograd_bytes", facts.winograd_bytes);
    nn_json_put_text(report, "cache", outcomes[facts.cache]);
    nn_json_put_flag(report, "planned", facts.planned);
    return report;
}

json_object *nn_report_profile(nn_request *request) {
    step_list *steps;
    json_object *report = new_report_with_steps(&steps);
    if (!report) return NULL;
    request->profile = append_timed_step;
    request->profile_context = steps;
    return report;
}

int nn_report_text(json_object *report, char **text, nn_error *error) {
    const char *borrowed = nn_json_text(report, NULL);
    *text = borrowed ? strdup(borrowed) : NULL;
    json_object_put(report);
    return *text ? 0 : nn_out_of_memory(error);
}
