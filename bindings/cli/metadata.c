#include "bindings/cli/metadata.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bindings/cli/text.h"

enum { SHOWN_LABELS = 3, SHOWN_BYTES = 400 };

static void share(json_object *metadata, const char *key, cli_tensors tensors) {
    json_object *parts = cli_get(metadata, key);
    for (uint32_t i = 0; i < tensors.count; i++)
        tensors.items[i].metadata = parts ? json_object_array_get_idx(parts, i) : metadata;
}

json_object *cli_read_metadata(const nnapid_tflite *file, cli_tensors inputs, cli_tensors outputs) {
    char *bytes;
    json_object *metadata;
    if (nnapid_tflite_metadata(file, &bytes)) {
        char *cause = cli_decode_string(nnapid_last_error());
        metadata = json_object_new_object();
        json_object_object_add(metadata, "error", json_object_new_string(cause));
        free(cause);
    } else {
        metadata = cli_take_json(cli_decode_string(bytes));
        free(bytes);
    }
    share(metadata, "inputs", inputs);
    share(metadata, "outputs", outputs);
    return metadata;
}

static json_object *labels_of(const cli_tensor *tensor, const char *labelled) {
    bool fits = strcmp(cli_get_text(tensor->metadata, "labelled"), labelled) == 0;
    return fits ? cli_get(tensor->metadata, "labels") : NULL;
}

static char *label_at(json_object *labels, size_t index) {
    const char *label = json_object_get_string(json_object_array_get_idx(labels, index));
    return *label ? cli_decode_string(label) : NULL;
}

cli_labels cli_axis_labels(const cli_tensor *tensor, size_t class_count) {
    json_object *list = labels_of(tensor, "axis");
    if (!list || cli_length(list) != class_count) return (cli_labels){0};
    cli_labels labels = {(char **)cli_allocate(class_count, sizeof(char *)), class_count};
    for (size_t i = 0; i < class_count; i++) labels.names[i] = label_at(list, i);
    return labels;
}

char *cli_value_label(const cli_tensor *tensor, double value) {
    json_object *list = labels_of(tensor, "values");
    bool is_index = value >= 0 && value < (double)cli_length(list) && value == floor(value);
    return is_index ? label_at(list, (size_t)value) : NULL;
}

/* On one line, and cut short between two characters. */
static void print_text(const char *string) {
    char *text = cli_decode_string(string);
    size_t length = strnlen(text, SHOWN_BYTES);
    while ((text[length] & 0xC0) == 0x80) length--;
    for (size_t i = 0; i < length; i++) putchar(strchr("\t\r\n", text[i]) ? ' ' : text[i]);
    if (text[length]) fputs("...", stdout);
    free(text);
}

static void print_field(const char *indent, const char *key, json_object *value) {
    fputs(indent, stdout);
    print_text(key);
    fputs(": ", stdout);
    size_t count = cli_length(value);
    if (!json_object_is_type(value, json_type_array)) print_text(json_object_get_string(value));
    for (size_t i = 0; i < count; i++) {
        json_object *item = json_object_array_get_idx(value, i);
        if (i) fputs(", ", stdout);
        if (!json_object_is_type(item, json_type_string)) {
            printf("%g", json_object_get_double(item));
        } else if (i < SHOWN_LABELS) {
            print_text(json_object_get_string(item));
        } else {
            printf("and %zu more", count - i);
            break;
        }
    }
    putchar('\n');
}

void cli_print_metadata(json_object *metadata) {
    json_object *properties = cli_get(metadata, "properties");
    size_t printed = 0;
    for (json_object *const *group = (json_object *[]){metadata, properties, NULL}; *group;
         group++) {
        json_object_object_foreach(*group, key, value) {
            if (!json_object_is_type(value, json_type_string)) continue;
            if (!printed++) puts("Metadata");
            print_field("  ", key, value);
        }
    }
}

void cli_print_tensor_metadata(const cli_tensor *tensor) {
    if (!tensor->metadata || cli_get(tensor->metadata, "error")) return;
    json_object_object_foreach(tensor->metadata, key, value) print_field("       ", key, value);
}
