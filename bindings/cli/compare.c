/* nnapi compare */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bindings/cli/layers.h"

typedef struct difference {
    double error; /* rms(actual - expected) / std(expected) */
    double largest;
} difference;

static const difference UNBOUNDED = {INFINITY, INFINITY};

typedef struct finding {
    uint32_t layer;
    const char *operation;
    cli_value result; /* Only its shape. */
    difference own, accumulated;
} finding;

static double load(const nnapid_operand *operand, const cli_element *element,
                   const cli_value *value, size_t index) {
    double stored = cli_load(element, value->data, index);
    return operand->scale != 0 ? (stored - operand->zero_point) * operand->scale : stored;
}

static difference compare_values(nnapid_operand operand, const cli_value *actual,
                                 const cli_value *expected) {
    if (actual->rank != expected->rank ||
        memcmp(actual->dimensions, expected->dimensions, actual->rank * sizeof(uint32_t)) != 0)
        return UNBOUNDED;
    const cli_element *element = cli_element_of(operand.type);
    double count = 0, mean = 0, spread = 0, squares = 0, largest = 0;
    for (size_t i = 0; i < expected->bytes / element->size; i++) {
        double x = load(&operand, element, actual, i), y = load(&operand, element, expected, i);
        if (!isfinite(x) || !isfinite(y)) {
            if (x == y || (isnan(x) && isnan(y))) continue;
            return UNBOUNDED;
        }
        double step = y - mean;
        mean += step / ++count;
        spread += step * (y - mean);
        squares += (x - y) * (x - y);
        largest = fmax(largest, fabs(x - y));
    }
    if (squares == 0) return (difference){0};
    /* Values that are all alike are measured against their size instead. */
    if (spread == 0) spread = count * (mean == 0 ? 1 : mean * mean);
    return (difference){sqrt(squares / spread), largest};
}

/* The worst of a layer's outputs. */
static difference compare_outputs(const cli_layers *layers, const cli_layer *layer,
                                  const cli_value *actual, const cli_value *expected) {
    difference worst = {0};
    bool has_scratch = strcmp(layer->operation, "LSTM") == 0;
    for (uint32_t i = has_scratch; i < layer->outputs.count; i++) {
        uint32_t index = layer->outputs.items[i];
        difference found =
            compare_values(cli_operand(layers->model, index), &actual[index], &expected[index]);
        worst = (difference){fmax(worst.error, found.error), fmax(worst.largest, found.largest)};
    }
    return worst;
}

typedef struct comparison {
    cli_layers layers;
    cli_part_options tested;
    /* The reference device's; the tested one's from those; and from its own earlier results. */
    cli_value *expected, *own, *accumulated;
} comparison;

static finding compare_layer(const comparison *job, const cli_layer *layer) {
    const cli_layers *layers = &job->layers;
    finding found = {(uint32_t)(layer - layers->items), layer->operation};
    cli_run_reference(layers, layer, job->expected);
    found.result = job->expected[layer->outputs.items[0]];
    cli_part part;
    cli_check(cli_compile_part(layers, layer, job->expected, job->tested, &part), layer->operation);
    cli_check(cli_run_part(&part, job->expected, job->own), layer->operation);
    found.own = compare_outputs(layers, layer, job->own, job->expected);
    /* Earlier errors may have made an index or a shape invalid. The next layers then start anew. */
    bool failed = cli_run_part(&part, job->accumulated, job->accumulated);
    found.accumulated =
        failed ? UNBOUNDED : compare_outputs(layers, layer, job->accumulated, job->expected);
    for (uint32_t i = 0; i < layer->outputs.count; i++) {
        uint32_t index = layer->outputs.items[i];
        if (failed || job->accumulated[index].bytes != job->expected[index].bytes)
            cli_copy_value(&job->accumulated[index], &job->expected[index]);
        free(job->own[index].data);
        job->own[index].data = NULL;
    }
    cli_free_part(&part);
    cli_forget_values(layers, layer, job->expected);
    cli_forget_values(layers, layer, job->accumulated);
    return found;
}

static int worst_first(const void *left, const void *right) {
    const finding *a = left, *b = right;
    int order = (a->own.error < b->own.error) - (a->own.error > b->own.error);
    return order ? order : (a->layer > b->layer) - (a->layer < b->layer);
}

static json_object *describe(json_object *list, uint32_t index, const cli_value *result,
                             difference found) {
    json_object *entry = json_object_new_object(), *shape = json_object_new_array();
    for (uint32_t axis = 0; axis < result->rank; axis++)
        json_object_array_add(shape, json_object_new_int64(result->dimensions[axis]));
    json_object_object_add(entry, "index", json_object_new_int64(index));
    json_object_object_add(entry, "shape", shape);
    json_object_object_add(entry, "error", cli_json_number(found.error));
    json_object_object_add(entry, "largest_difference", cli_json_number(found.largest));
    json_object_array_add(list, entry);
    return entry;
}

static json_object *compare_layers(const comparison *job) {
    const cli_layers *layers = &job->layers;
    finding *findings = cli_allocate(layers->count, sizeof *findings);
    size_t count = 0;
    for (const cli_layer *layer = layers->items; layer < layers->items + layers->count; layer++) {
        /* What only prepares weights is compiled with the layers that read them. */
        bool varies = layers->uses[layer->outputs.items[0]].varies;
        for (uint32_t i = 0; i < layer->outputs.count; i++)
            varies |= layers->uses[layer->outputs.items[i]].is_output;
        if (varies) findings[count++] = compare_layer(job, layer);
    }
    qsort(findings, count, sizeof *findings, worst_first);
    json_object *list = json_object_new_array();
    uint32_t top = layers->source.options->top;
    for (const finding *each = findings; each < findings + (top && top < count ? top : count);
         each++) {
        json_object *entry = describe(list, each->layer, &each->result, each->own);
        json_object_object_add(entry, "operation", json_object_new_string(each->operation));
        json_object_object_add(entry, "accumulated", cli_json_number(each->accumulated.error));
    }
    free(findings);
    return list;
}

/* The model as it really runs, with its layers fused. */
static json_object *compare_whole(const comparison *job) {
    const cli_layers *layers = &job->layers;
    cli_value *inputs = cli_first_values(layers);
    cli_part part;
    cli_check(cli_compile_part(layers, NULL, inputs, job->tested, &part), NULL);
    cli_check(cli_run_part(&part, inputs, job->own), NULL);
    cli_free_part(&part);
    cli_free_values(layers, inputs);
    json_object *list = json_object_new_array();
    for (uint32_t i = 0; i < layers->source.outputs.count; i++) {
        uint32_t index = layers->outputs.items[i];
        const cli_value *expected = &job->expected[index];
        describe(list, i, expected,
                 compare_values(cli_operand(layers->model, index), &job->own[index], expected));
    }
    return list;
}

static double figure(json_object *entry, const char *key) {
    return cli_get(entry, key) ? cli_get_number(entry, key) : INFINITY;
}

static void print_report(json_object *report) {
    json_object *layers = cli_get(report, "layers"), *outputs = cli_get(report, "outputs");
    printf("%5s  %-28s %-22s %9s %11s %9s\n", "layer", "operation", "shape", "error", "accumulated",
           "largest");
    for (size_t i = 0; i < cli_length(layers); i++) {
        json_object *entry = json_object_array_get_idx(layers, i);
        printf("%5s  %-28s %-22s %9.2e %11.2e %9.2e\n", cli_get_text(entry, "index"),
               cli_get_text(entry, "operation"), cli_json_shape_text(cli_get(entry, "shape")).text,
               figure(entry, "error"), figure(entry, "accumulated"),
               figure(entry, "largest_difference"));
    }
    printf("\nThe whole model, %s in %s against nnapi-reference%s:\n",
           cli_get_text(report, "device"), cli_get_text(report, "precision"),
           cli_get_flag(report, "noise") ? ", on noise" : "");
    for (size_t i = 0; i < cli_length(outputs); i++) {
        json_object *entry = json_object_array_get_idx(outputs, i);
        printf("output %zu  %s  error %.2e, largest difference %.2e\n", i,
               cli_json_shape_text(cli_get(entry, "shape")).text, figure(entry, "error"),
               figure(entry, "largest_difference"));
    }
}

void cli_compare(const cli_options *options) {
    comparison job = {cli_open_layers(options), {cli_devices[0], options->precision}};
    job.expected = cli_first_values(&job.layers);
    job.accumulated = cli_first_values(&job.layers);
    job.own = cli_allocate(job.layers.operand_count, sizeof *job.own);
    json_object *report = json_object_new_object();
    json_object_object_add(report, "device", json_object_new_string(job.tested.device));
    json_object_object_add(report, "precision",
                           json_object_new_string(cli_precisions[options->precision]));
    json_object_object_add(report, "noise", json_object_new_boolean(!options->input_count));
    json_object_object_add(report, "layers", compare_layers(&job));
    json_object_object_add(report, "outputs", compare_whole(&job));
    if (options->json) {
        cli_print_json(report);
    } else {
        print_report(report);
        json_object_put(report);
    }
    cli_free_values(&job.layers, job.expected);
    cli_free_values(&job.layers, job.own);
    cli_free_values(&job.layers, job.accumulated);
    cli_close_layers(&job.layers);
}
