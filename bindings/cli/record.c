/* nnapi record */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bindings/cli/files.h"
#include "bindings/cli/layers.h"

typedef struct recorder {
    const char *directory;
    uint32_t file_count;
} recorder;

static void write_file(const recorder *job, const char *name, const void *data, size_t size) {
    char *path = cli_format("%s/%s", job->directory, name);
    cli_write_files(&(cli_file){path, {{(unsigned char *)data, size}}}, 1);
    free(path);
}

static void record_bytes(recorder *job, json_object *entry, const void *data, size_t size) {
    char *name = cli_format("operand_%u.bin", job->file_count++);
    write_file(job, name, data, size);
    json_object_object_add(entry, "file", json_object_new_string(name));
    free(name);
}

static void add_quantization(json_object *entry, const nnapid_operand *operand) {
    json_object_object_add(entry, "scale", json_object_new_double(operand->scale));
    json_object_object_add(entry, "zero_point", json_object_new_int64(operand->zero_point));
    if (!operand->channels.scaleCount) return;
    json_object *scales = json_object_new_array(), *zero_points = json_object_new_array();
    for (uint32_t i = 0; i < operand->channels.scaleCount; i++) {
        json_object_array_add(scales, json_object_new_double(operand->channels.scales[i]));
        json_object_array_add(zero_points, json_object_new_int64(operand->channel_zero_points[i]));
    }
    json_object_object_add(entry, "axis", json_object_new_int64(operand->channels.channelDim));
    json_object_object_add(entry, "scales", scales);
    json_object_object_add(entry, "zero_points", zero_points);
}

/* The model's description, with what it leaves out of its operands. */
static json_object *record_constants(recorder *job, const ANeuralNetworksModel *model) {
    char *text;
    cli_check(nnapid_model_describe(model, &text), NULL);
    json_object *graph = cli_take_json(text), *operands = cli_get(graph, "operands");
    for (uint32_t i = 0; i < cli_length(operands); i++) {
        json_object *entry = json_object_array_get_idx(operands, i);
        nnapid_operand operand = cli_operand(model, i);
        add_quantization(entry, &operand);
        bool is_constant = operand.value || operand.is_omitted;
        json_object_object_add(entry, "constant", json_object_new_boolean(is_constant));
        if (operand.value) record_bytes(job, entry, operand.value, operand.length);
        if (operand.model)
            json_object_object_add(entry, "model", record_constants(job, operand.model));
    }
    return graph;
}

static void record_values(recorder *job, json_object *graph, const cli_layers *layers,
                          cli_indexes indexes, const cli_value *values) {
    for (uint32_t i = 0; i < indexes.count; i++) {
        uint32_t index = indexes.items[i];
        json_object *entry = json_object_array_get_idx(cli_get(graph, "operands"), index);
        json_object *shape = json_object_new_array();
        for (uint32_t axis = 0; axis < values[index].rank; axis++)
            json_object_array_add(shape, json_object_new_int64(values[index].dimensions[axis]));
        json_object_object_add(entry, "shape", shape);
        json_object_object_add(entry, "constant",
                               json_object_new_boolean(!layers->uses[index].varies));
        record_bytes(job, entry, values[index].data, values[index].bytes);
    }
}

/* Whether a model that allows no extension takes the layer too, and gives the same results. */
static bool is_plain_nnapi(const cli_layers *layers, const cli_layer *layer,
                           const cli_value *values) {
    cli_value *results = cli_allocate(layers->operand_count, sizeof *results);
    cli_part part;
    cli_part_options plain = {.device = "nnapi-reference", .is_plain_nnapi = true};
    bool is_plain = !cli_compile_part(layers, layer, values, plain, &part) &&
                    !cli_run_part(&part, values, results);
    for (uint32_t i = 0; is_plain && i < layer->outputs.count; i++) {
        const cli_value *a = &results[layer->outputs.items[i]],
                        *b = &values[layer->outputs.items[i]];
        is_plain =
            a->rank == b->rank && a->bytes == b->bytes && !memcmp(a->data, b->data, a->bytes);
    }
    cli_free_part(&part);
    cli_free_values(layers, results);
    return is_plain;
}

void cli_record(const cli_options *options) {
    cli_layers layers = cli_open_layers(options);
    recorder job = {options->output_directory};
    cli_make_directory(job.directory);
    /* An earlier run's description must not be left to describe this one's files. */
    char *path = cli_format("%s/layers.json", job.directory);
    remove(path);
    json_object *graph = record_constants(&job, layers.model);
    cli_value *values = cli_first_values(&layers);
    record_values(&job, graph, &layers, layers.inputs, values);
    for (uint32_t i = 0; i < layers.count; i++) {
        const cli_layer *layer = &layers.items[i];
        cli_run_reference(&layers, layer, values);
        record_values(&job, graph, &layers, layer->outputs, values);
        json_object_object_add(json_object_array_get_idx(cli_get(graph, "operations"), i),
                               "extended",
                               json_object_new_boolean(!is_plain_nnapi(&layers, layer, values)));
        cli_forget_values(&layers, layer, values);
    }
    const char *text = json_object_to_json_string_ext(graph, JSON_C_TO_STRING_PLAIN);
    write_file(&job, "layers.json", text, strlen(text));
    if (options->json) {
        cli_print_json(graph);
    } else {
        printf("%u layers -> %s\n", layers.count, path);
        json_object_put(graph);
    }
    free(path);
    cli_free_values(&layers, values);
    cli_close_layers(&layers);
}
