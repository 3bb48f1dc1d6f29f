/* nnapi bench */
#include <stdio.h>
#include <stdlib.h>

#include "bindings/cli/inputs.h"
#include "bindings/cli/profile.h"
#include "bindings/cli/quantile.h"

enum { FEWEST_RUNS = 3, MOST_TIMED_RUNS = 1000000, MOST_PROFILED_RUNS = 50 };

static double time_step(cli_model *model, void (*step)(cli_model *)) {
    double start = cli_now_ms();
    step(model);
    return cli_now_ms() - start;
}

static void add_time(json_object *report, const char *key, double milliseconds) {
    json_object_object_add(report, key, cli_json_number(milliseconds));
}

static size_t time_runs(cli_model *model, json_object *report) {
    const cli_options *options = model->options;
    for (uint32_t i = 0; i < options->warmup; i++) cli_execute(model);
    size_t most = options->runs ? options->runs : MOST_TIMED_RUNS, count = 0;
    double *times = cli_allocate(most, sizeof *times), total = 0;
    while (count < most && (options->runs || count < FEWEST_RUNS || total < 1e3 * options->seconds))
        total += times[count++] = time_step(model, cli_execute);
    json_object_object_add(report, "runs", json_object_new_uint64(count));
    add_time(report, "median_ms", cli_quantile(times, count, 0.5));
    add_time(report, "mean_ms", total / (double)count);
    add_time(report, "min_ms", times[0]);
    add_time(report, "p90_ms", cli_quantile(times, count, 0.9));
    add_time(report, "p99_ms", cli_quantile(times, count, 0.99));
    add_time(report, "max_ms", times[count - 1]);
    free(times);
    return count;
}

static void add_conditions(const cli_model *model, json_object *report) {
    const cli_options *options = model->options;
    json_object *engine = cli_describe_engine();
    uint32_t threads = (uint32_t)cli_get_number(engine, "threads");
    if (options->threads && options->threads < threads) threads = options->threads;
    json_object_object_add(report, "threads", json_object_new_int64(threads));
    json_object_object_add(report, "isa", json_object_get(cli_get(engine, "isa")));
    json_object_object_add(report, "mode", json_object_get(cli_get(engine, "mode")));
    json_object_object_add(report, "device", json_object_new_string(cli_devices[options->device]));
    json_object_object_add(report, "precision",
                           json_object_new_string(cli_precisions[options->precision]));
    json_object_put(engine);

    json_object *plan = cli_describe_plan(model);
    json_object_object_add(report, "cache", json_object_get(cli_get(plan, "cache")));
    json_object_object_add(report, "multiply_adds",
                           json_object_get(cli_get(plan, "multiply_adds")));
    json_object_put(plan);
}

static void print_report(json_object *report) {
    double median = cli_get_number(report, "median_ms");
    printf("median %.4g ms (least %.4g, 90%% %.4g, most %.4g) over %s runs, %.1f GMAC/s\n", median,
           cli_get_number(report, "min_ms"), cli_get_number(report, "p90_ms"),
           cli_get_number(report, "max_ms"), cli_get_text(report, "runs"),
           cli_get_number(report, "multiply_adds") / median / 1e6);
    printf("load %.3g ms, compile %.3g ms (cache %s), first run %.3g ms\n",
           cli_get_number(report, "load_ms"), cli_get_number(report, "compile_ms"),
           cli_get_text(report, "cache"), cli_get_number(report, "first_run_ms"));
    printf("%s, %s, %s, %s, %s thread%s\n", cli_get_text(report, "mode"),
           cli_get_text(report, "device"), cli_get_text(report, "isa"),
           cli_get_text(report, "precision"), cli_get_text(report, "threads"),
           cli_get_number(report, "threads") == 1 ? "" : "s");
}

void cli_bench(const cli_options *options) {
    json_object *report = json_object_new_object();
    double start = cli_now_ms();
    cli_model model = cli_open_model(options);
    add_time(report, "load_ms", cli_now_ms() - start);
    if (options->input_count)
        cli_read_inputs(&model);
    else
        cli_invent_inputs(&model);
    add_time(report, "compile_ms", time_step(&model, cli_compile_model));
    add_time(report, "first_run_ms", time_step(&model, cli_execute));
    size_t runs = time_runs(&model, report);
    add_conditions(&model, report);

    json_object *steps = NULL;
    if (options->profile || options->trace)
        steps = cli_profile(&model, runs < MOST_PROFILED_RUNS ? runs : MOST_PROFILED_RUNS);
    if (options->profile) json_object_object_add(report, "steps", json_object_get(steps));
    if (options->json) {
        cli_print_json(report);
    } else {
        if (options->profile) cli_print_profile(steps);
        print_report(report);
        json_object_put(report);
    }
    json_object_put(steps);
    cli_close_model(&model);
}
