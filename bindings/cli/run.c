/* nnapi run */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "bindings/cli/array_folder.h"
#include "bindings/cli/inputs.h"
#include "bindings/cli/labels.h"
#include "bindings/cli/metadata.h"
#include "bindings/cli/text.h"

enum { DEFAULT_TOP = 5, PRINTED_VALUES = 8, MOST_JSON_VALUES = 4096 };

typedef struct candidate {
    size_t index;
    double score;
} candidate;

static int best_first(const void *left, const void *right) {
    const candidate *a = left, *b = right;
    double x = isnan(a->score) ? -INFINITY : a->score, y = isnan(b->score) ? -INFINITY : b->score;
    return x != y ? (x < y) - (x > y) : (a->index > b->index) - (a->index < b->index);
}

/* The classes lie along the last dimension that is larger than 1. */
static size_t count_classes(const cli_tensor *scores) {
    uint32_t rank = scores->rank;
    while (rank > 2 && scores->dimensions[rank - 1] == 1) rank--;
    return rank ? scores->dimensions[rank - 1] : 1;
}

/* [{row, index, label, score}] */
static json_object *rank_classes(const cli_options *options, const cli_tensor *scores) {
    size_t classes = count_classes(scores), top = options->top ? options->top : DEFAULT_TOP;
    json_object *best = json_object_new_array();
    if (!classes) return best;
    cli_labels labels = options->labels ? cli_read_labels(options->labels, classes)
                                        : cli_axis_labels(scores, classes);
    candidate *candidates = cli_allocate(classes, sizeof *candidates);
    for (size_t row = 0; row < cli_element_count(scores) / classes; row++) {
        for (size_t i = 0; i < classes; i++)
            candidates[i] = (candidate){i, cli_load_real(scores, row * classes + i)};
        qsort(candidates, classes, sizeof *candidates, best_first);
        for (size_t i = 0; i < top && i < classes; i++) {
            const char *name = labels.names ? labels.names[candidates[i].index] : NULL;
            json_object *entry = json_object_new_object();
            json_object_object_add(entry, "row", json_object_new_uint64(row));
            json_object_object_add(entry, "index", json_object_new_uint64(candidates[i].index));
            json_object_object_add(entry, "label", name ? json_object_new_string(name) : NULL);
            json_object_object_add(entry, "score", cli_json_number(candidates[i].score));
            json_object_array_add(best, entry);
        }
    }
    free(candidates);
    cli_free_labels(labels);
    return best;
}

/* Whether its own labels name one class for each sample, and not for each pixel or box. */
static bool is_classification(const cli_tensor *scores) {
    size_t classes = count_classes(scores), count = cli_element_count(scores);
    cli_labels labels = cli_axis_labels(scores, classes);
    cli_free_labels(labels);
    return labels.count && (count == classes || count == classes * scores->dimensions[0]);
}

static void print_classes(json_object *best) {
    for (size_t i = 0, row = 0; i < cli_length(best); i++) {
        json_object *entry = json_object_array_get_idx(best, i);
        if ((size_t)cli_get_number(entry, "row") != row) putchar('\n');
        row = (size_t)cli_get_number(entry, "row");
        const char *label = cli_get_text(entry, "label");
        printf("%8.4f  %5s%s%s\n", cli_get(entry, "score") ? cli_get_number(entry, "score") : NAN,
               cli_get_text(entry, "index"), *label ? "  " : "", label);
    }
}

/* A double would round those of 64 bits. */
static json_object *describe_integer(const cli_tensor *tensor, size_t index) {
    if (tensor->element->size < sizeof(int64_t))
        return json_object_new_int64((int64_t)cli_load(tensor->element, tensor->data, index));
    return tensor->element->kind == 'i'
               ? json_object_new_int64(((const int64_t *)tensor->data)[index])
               : json_object_new_uint64(((const uint64_t *)tensor->data)[index]);
}

static void print_output(uint32_t index, const cli_tensor *output, const char *path) {
    printf("output %u  %s  %s ", index, output->name, cli_tensor_text(output).text);
    size_t count = cli_element_count(output);
    for (size_t i = 0; !path && i < count && i < PRINTED_VALUES; i++) {
        json_object *whole =
            output->element->kind == 'f' || output->scale != 0 ? NULL : describe_integer(output, i);
        if (whole)
            printf(" %s", json_object_get_string(whole));
        else
            printf(" %.6g", cli_load_real(output, i));
        json_object_put(whole);
        char *label = cli_value_label(output, cli_load_real(output, i));
        if (label) printf(" (%s)", label);
        free(label);
    }
    printf("%s%s\n", path ? " -> " : "", path ? path : count > PRINTED_VALUES ? " ..." : "");
}

static json_object *describe_output(const cli_tensor *output, const char *path) {
    json_object *object = cli_describe_tensor(output);
    if (path) {
        char *text = cli_decode_string(path);
        json_object_object_add(object, "file", json_object_new_string(text));
        free(text);
    }
    if (cli_element_count(output) > MOST_JSON_VALUES) return object;
    json_object *values = json_object_new_array();
    for (size_t i = 0; i < cli_element_count(output); i++) {
        double value = cli_load(output->element, output->data, i);
        json_object_array_add(values, output->element->kind != 'f' ? describe_integer(output, i)
                                      : isfinite(value)            ? json_object_new_double(value)
                                                                   : NULL);
    }
    json_object_object_add(object, "values", values);
    return object;
}

void cli_run(const cli_options *options) {
    cli_model model = cli_open_model(options);
    cli_read_inputs(&model);
    if (options->state_directory) cli_read_states(&model, options->state_directory);
    cli_compile_model(&model);
    double start = cli_now_ms();
    cli_execute(&model);
    json_object *report = json_object_new_object(), *outputs = json_object_new_array(),
                *best = NULL;
    json_object_object_add(report, "time_ms", cli_json_number(cli_now_ms() - start));
    bool is_asked = options->labels || options->top;
    if (model.outputs.count && (is_asked || is_classification(&model.outputs.items[0]))) {
        best = rank_classes(options, &model.outputs.items[0]);
        json_object_object_add(report, "top", best);
    }
    json_object_object_add(report, "outputs", outputs);

    const char *directory = options->output_directory;
    if (directory) cli_write_outputs(&model, directory);
    if (!options->json) print_classes(best);
    for (uint32_t i = 0; i < model.outputs.count; i++) {
        const cli_tensor *output = &model.outputs.items[i];
        char *path = directory ? cli_output_path(directory, i) : NULL;
        if (options->json)
            json_object_array_add(outputs, describe_output(output, path));
        else if (!is_asked && (!best || i || path))
            print_output(i, output, path);
        free(path);
    }
    if (options->state_directory) cli_write_states(&model, options->state_directory);
    if (options->json)
        cli_print_json(report);
    else
        json_object_put(report);
    cli_close_model(&model);
}
