#include "bindings/cli/profile.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bindings/cli/files.h"
#include "bindings/cli/quantile.h"

enum { TRACED_RUNS = 5 };

static json_object *profile_one_run(cli_model *model) {
    char *text;
    cli_execute(model);
    cli_check(nnapid_execution_get_profile(model->execution, &text), NULL);
    json_object *profile = cli_take_json(text), *steps = json_object_get(cli_get(profile, "steps"));
    json_object_put(profile);
    return steps;
}

/* Adds the run's steps in Chrome's trace format, and gives the microsecond at which they end. */
static double add_events(json_object *events, json_object *steps, double origin) {
    double end = origin;
    for (size_t i = 0; i < cli_length(steps); i++) {
        json_object *step = json_object_array_get_idx(steps, i);
        json_object *event =
            json_tokener_parse("{\"ph\": \"X\", \"pid\": 1, \"tid\": 1, \"args\": {}}");
        double start = origin + cli_get_number(step, "start_ns") / 1e3,
               duration = cli_get_number(step, "duration_ns") / 1e3;
        json_object_object_add(event, "name", json_object_get(cli_get(step, "operation")));
        json_object_object_add(event, "ts", json_object_new_double(start));
        json_object_object_add(event, "dur", json_object_new_double(duration));
        static const char *const details[] = {"kernel", "type", "shape", "multiply_adds"};
        for (size_t j = 0; j < CLI_COUNT(details); j++)
            json_object_object_add(cli_get(event, "args"), details[j],
                                   json_object_get(cli_get(step, details[j])));
        json_object_array_add(events, event);
        if (start + duration > end) end = start + duration;
    }
    return end;
}

static void write_trace(const char *path, json_object *events) {
    json_object *trace = json_object_new_object();
    json_object_object_add(trace, "traceEvents", json_object_get(events));
    const char *text = json_object_to_json_string_ext(trace, JSON_C_TO_STRING_PLAIN);
    cli_write_files(&(cli_file){path, {{(unsigned char *)text, strlen(text)}}}, 1);
    json_object_put(trace);
}

/* `times` has each step's runs side by side. */
static void summarize(json_object *steps, double *times, size_t runs) {
    double total = 0;
    for (size_t i = 0; i < cli_length(steps); i++)
        total += cli_quantile(times + i * runs, runs, 0.5);
    for (size_t i = 0; i < cli_length(steps); i++) {
        json_object *step = json_object_array_get_idx(steps, i);
        double time = cli_quantile(times + i * runs, runs, 0.5);
        json_object_object_del(step, "start_ns");
        json_object_object_del(step, "duration_ns");
        json_object_object_add(step, "time_ms", cli_json_number(time));
        json_object_object_add(step, "share", cli_json_number(time / total));
        json_object_object_add(step, "gmac_per_second",
                               cli_json_number(cli_get_number(step, "multiply_adds") / time / 1e6));
    }
}

json_object *cli_profile(cli_model *model, size_t runs) {
    cli_start_profiling(model);
    json_object *steps = profile_one_run(model), *events = json_object_new_array();
    size_t count = cli_length(steps);
    double *times = cli_allocate(count, runs * sizeof *times), origin = 0;
    for (size_t run = 0; run < runs; run++) {
        json_object *timed = profile_one_run(model);
        for (size_t i = 0; i < count && i < cli_length(timed); i++)
            times[i * runs + run] =
                cli_get_number(json_object_array_get_idx(timed, i), "duration_ns") / 1e6;
        if (model->options->trace && run < TRACED_RUNS)
            origin = add_events(events, timed, origin) + 1;
        json_object_put(timed);
    }
    if (model->options->trace) write_trace(model->options->trace, events);
    summarize(steps, times, runs);
    json_object_put(events);
    free(times);
    return steps;
}

static void print_row(json_object *row) {
    double time = cli_get_number(row, "time_ms"), work = cli_get_number(row, "multiply_adds");
    printf("%9.4f %5.1f%% ", time, 100 * cli_get_number(row, "share"));
    if (work > 0 && time > 0)
        printf("%7.1f", work / time / 1e6);
    else
        printf("%7s", "");
    printf("  %-26s %-32s ", cli_get_text(row, "operation"), cli_get_text(row, "kernel"));
}

static int slowest_first(const void *a, const void *b) {
    double x = cli_get_number(*(json_object *const *)a, "time_ms"),
           y = cli_get_number(*(json_object *const *)b, "time_ms");
    return (x < y) - (x > y);
}

/* One row for each operation and kernel. */
static json_object *total_by_kernel(json_object *steps) {
    json_object *by_name = json_object_new_object(), *totals = json_object_new_array();
    for (size_t i = 0; i < cli_length(steps); i++) {
        json_object *step = json_object_array_get_idx(steps, i);
        char *name =
            cli_format("%s %s", cli_get_text(step, "operation"), cli_get_text(step, "kernel"));
        json_object *row = cli_get(by_name, name);
        if (!row) {
            json_object_object_add(by_name, name, row = json_object_new_object());
            json_object_array_add(totals, json_object_get(row));
            json_object_object_add(row, "operation", json_object_get(cli_get(step, "operation")));
            json_object_object_add(row, "kernel", json_object_get(cli_get(step, "kernel")));
        }
        static const char *const summed[] = {"time_ms", "share", "multiply_adds"};
        for (size_t j = 0; j < CLI_COUNT(summed); j++)
            json_object_object_add(
                row, summed[j],
                cli_json_number(cli_get_number(row, summed[j]) + cli_get_number(step, summed[j])));
        json_object_object_add(row, "steps", cli_json_number(cli_get_number(row, "steps") + 1));
        free(name);
    }
    json_object_put(by_name);
    json_object_array_sort(totals, slowest_first);
    return totals;
}

static void print_heading(const char *first, const char *last) {
    printf("%4s%9s %6s %7s  %-26s %-32s %s\n", first, "ms", "share", "GMAC/s", "operation",
           "kernel", last);
}

void cli_print_profile(json_object *steps) {
    print_heading("step", "output");
    for (size_t i = 0; i < cli_length(steps); i++) {
        json_object *step = json_object_array_get_idx(steps, i);
        printf("%4zu", i);
        print_row(step);
        puts(cli_json_shape_text(cli_get(step, "shape")).text);
    }
    putchar('\n');
    print_heading("", "steps");
    json_object *totals = total_by_kernel(steps);
    for (size_t i = 0; i < cli_length(totals); i++) {
        json_object *row = json_object_array_get_idx(totals, i);
        printf("%4s", "");
        print_row(row);
        puts(cli_get_text(row, "steps"));
    }
    putchar('\n');
    json_object_put(totals);
}
