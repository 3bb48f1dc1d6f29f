#include "server/protocol/report.h"

#include <string.h>

/* Keeps a long WHILE loop's profile from growing without bound. */
enum { MOST_PROFILED_STEPS = 100000 };

static void add_number(json_object *object, const char *key, uint64_t value) {
    json_object_object_add(object, key, json_object_new_uint64(value));
}

static void add_text(json_object *object, const char *key, const char *text) {
    json_object_object_add(object, key, text ? json_object_new_string(text) : NULL);
}

static json_object *new_object_with_steps(json_object **steps) {
    json_object *report = json_object_new_object();
    *steps = json_object_new_array();
    if (report && *steps && json_object_object_add(report, "steps", *steps) == 0) return report;
    json_object_put(report);
    json_object_put(*steps);
    return NULL;
}

static void add_output(json_object *entry, const nn_tensor *output) {
    json_object *shape = json_object_new_array();
    for (uint32_t axis = 0; shape && output && axis < output->shape.rank; axis++)
        json_object_array_add(shape, json_object_new_uint64(output->shape.dims[axis]));
    add_text(entry, "type", output ? nn_type(output->type)->name : NULL);
    json_object_object_add(entry, "shape", shape);
}

static json_object *append_step(json_object *steps, const nn_step_report *step) {
    json_object *entry = json_object_new_object();
    if (!entry || json_object_array_add(steps, entry) != 0) {
        json_object_put(entry);
        return NULL;
    }
    add_text(entry, "operation", step->operation);
    add_text(entry, "kernel", step->kernel);
    add_output(entry, step->output);
    add_number(entry, "multiply_adds", step->multiply_adds);
    add_number(entry, "weight_bytes", step->weight_bytes);
    if (step->arena_offset == SIZE_MAX)
        json_object_object_add(entry, "arena_offset", NULL);
    else
        add_number(entry, "arena_offset", step->arena_offset);
    return entry;
}

static void append_planned_step(void *steps, const nn_step_report *step) {
    append_step(steps, step);
}

static void append_timed_step(void *steps, const nn_step_report *step) {
    size_t count = json_object_array_length(steps);
    if (count == MOST_PROFILED_STEPS) return;
    if (count == 0) json_object_set_userdata(steps, (void *)(uintptr_t)step->start_ns, NULL);
    uint64_t first_start_ns = (uintptr_t)json_object_get_userdata(steps);
    json_object *entry = append_step(steps, step);
    if (!entry) return;
    add_number(entry, "start_ns",
               step->start_ns > first_start_ns ? step->start_ns - first_start_ns : 0);
    add_number(entry, "duration_ns", step->duration_ns);
}

json_object *nn_report_engine(nn_engine *engine) {
    json_object *report = json_object_new_object();
    if (!report) return NULL;
    nn_engine_report facts = nn_engine_describe(engine);
    add_text(report, "isa", facts.isa);
    add_number(report, "threads", facts.threads);
    add_number(report, "weight_images", facts.weight_images);
    add_number(report, "weight_bytes", facts.weight_bytes);
    add_number(report, "resident_weight_bytes", facts.resident_weight_bytes);
    add_number(report, "cache_hits", facts.cache_hits);
    add_number(report, "cache_misses", facts.cache_misses);
    return report;
}

json_object *nn_report_compilation(nn_compilation *compilation) {
    static const char *const outcomes[] = {
        [NN_CACHE_UNUSED] = "unused", [NN_CACHE_MISS] = "miss", [NN_CACHE_HIT] = "hit"};
    json_object *steps, *report = new_object_with_steps(&steps);
    if (!report) return NULL;
    nn_compilation_report facts = nn_compilation_describe(compilation, append_planned_step, steps);
    add_number(report, "arena_bytes", facts.arena_bytes);
    add_number(report, "live_bytes", facts.live_bytes);
    add_number(report, "weight_bytes", facts.weight_bytes);
    add_number(report, "winograd_bytes", facts.winograd_bytes);
    add_text(report, "cache", outcomes[facts.cache]);
    json_object_object_add(report, "planned", json_object_new_boolean(facts.planned));
    return report;
}

json_object *nn_report_profile(nn_request *request) {
    json_object *steps, *report = new_object_with_steps(&steps);
    if (!report) return NULL;
    request->profile = append_timed_step;
    request->profile_context = steps;
    return report;
}

int nn_report_text(json_object *report, char **text, nn_error *error) {
    int style = JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE;
    const char *borrowed = report ? json_object_to_json_string_ext(report, style) : NULL;
    *text = borrowed ? strdup(borrowed) : NULL;
    json_object_put(report);
    return *text ? 0 : nn_out_of_memory(error);
}
