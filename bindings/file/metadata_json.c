#include "bindings/file/metadata_json.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bindings/c/last_error.h"
#include "server/protocol/message.h"
#include "server/protocol/report.h"

/* About what json-c takes for one value. */
enum { VALUE_BYTES = 96 };

typedef struct writing {
    file_metadata metadata;
    const file_format *format;
    const file_entry *entry;
    json_object *report;
} writing;

static void put_text(json_object *object, const char *key, const char *text) {
    if (text && *text) json_object_object_add(object, key, json_object_new_string(text));
}

/* With the fewest digits that give the same float, so that 0.485 reads as its author wrote it. */
static double shortest(float number) {
    char text[32];
    for (int digits = 6;; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtof(text, NULL) == number) return strtod(text, NULL);
    }
}

/* JSON has no infinity, and a list that holds one says nothing that a program could use. */
static void put_numbers(nb_session *session, json_object *object, const char *key,
                        file_numbers numbers) {
    for (uint32_t i = 0; i < numbers.count; i++)
        if (!isfinite(numbers.items[i])) return;
    if (!numbers.count) return;
    nb_charge(session, numbers.count, VALUE_BYTES);
    json_object *list = nn_json_put(object, key, json_object_new_array());
    for (uint32_t i = 0; i < numbers.count; i++)
        json_object_array_add(list, json_object_new_double(shortest(numbers.items[i])));
}

/* A blank line keeps its place, as each label's number is that of its line. */
static void put_labels(nb_session *session, json_object *object, const char *key,
                       const char *text) {
    json_object *list = nn_json_put(object, key, json_object_new_array());
    if (strncmp(text, "\xEF\xBB\xBF", 3) == 0) text += 3;
    const char *end = text + strlen(text);
    while (end > text && strchr("\r\n", end[-1])) end--;
    while (text < end) {
        size_t length = strcspn(text, "\r\n");
        nb_charge(session, 1, VALUE_BYTES + length);
        json_object_array_add(list, json_object_new_string_len(text, (int)length));
        text += length;
        if (text < end) text += text[0] == '\r' && text[1] == '\n' ? 2 : 1;
    }
}

static void check_normalization(nb_session *session, const file_port_metadata *port) {
    bool is_usable = true;
    for (uint32_t i = 0; i < port->mean.count; i++) is_usable &= isfinite(port->mean.items[i]) != 0;
    for (uint32_t i = 0; i < port->deviation.count; i++)
        is_usable &= isnormal(port->deviation.items[i]) != 0;
    if (!is_usable)
        nb_refuse(session, "the mean and deviation of \"%.100s\" give no finite numbers",
                  port->port);
}

static void fill_port(nb_session *session, json_object *object, const file_port_metadata *port) {
    check_normalization(session, port);
    put_text(object, "name", port->name);
    put_text(object, "description", port->description);
    put_text(object, "content", port->content);
    put_numbers(session, object, "mean", port->mean);
    put_numbers(session, object, "std", port->deviation);
    put_numbers(session, object, "min", port->lowest);
    put_numbers(session, object, "max", port->highest);
    if (!port->labels) return;
    put_text(object, "labelled", port->labels_values ? "values" : "axis");
    put_labels(session, object, "labels", port->labels);
}

/* The entry has the file's ports in the file's order, less any that it carries. */
static void put_ports(writing *self, const char *key, file_tensors tensors,
                      file_ports_metadata ports) {
    json_object *list = nn_json_put(self->report, key, json_object_new_array());
    for (uint32_t i = 0, next = 0; i < tensors.count; i++, next++) {
        json_object *object = json_object_new_object();
        json_object_array_add(list, object);
        const char *name = tensors.items[i].tensor.name;
        while (next < ports.count && strcmp(ports.items[next].port, name) != 0) next++;
        if (next < ports.count) fill_port(&self->metadata.session, object, &ports.items[next]);
    }
}

static void write_report(void *context) {
    writing *self = context;
    file_metadata *metadata = &self->metadata;
    if (self->format->read_metadata) self->format->read_metadata(metadata);
    put_text(self->report, "name", metadata->name);
    put_text(self->report, "description", metadata->description);
    put_text(self->report, "version", metadata->version);
    put_text(self->report, "author", metadata->author);
    put_text(self->report, "license", metadata->license);
    put_text(self->report, "producer", metadata->producer);
    json_object *properties = nn_json_put(self->report, "properties", json_object_new_object());
    nb_charge(&metadata->session, metadata->property_count, VALUE_BYTES);
    for (uint32_t i = 0; i < metadata->property_count; i++)
        json_object_object_add(properties, metadata->properties[i].key,
                               json_object_new_string(metadata->properties[i].value));
    put_ports(self, "inputs", self->entry->inputs, metadata->inputs);
    put_ports(self, "outputs", self->entry->outputs, metadata->outputs);
}

int file_write_metadata(const file_format *format, const unsigned char *data, size_t size,
                        const file_entry *entry, char **json) {
    writing self = {.metadata = {{.budget = FILE_BASE_BUDGET}, data, size, entry->signature},
                    .format = format,
                    .entry = entry,
                    .report = json_object_new_object()};
    nb_session *session = &self.metadata.session;
    bool is_written = nb_attempt(session, write_report, &self);
    nn_error error = session->error;
    nb_end_session(session);
    if (is_written) return nn_report_text(self.report, json, nn_last_error());
    json_object_put(self.report);
    return nn_fail(nn_last_error(), error.code, "the model's metadata cannot be read: %s",
                   error.message);
}
