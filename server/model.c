#include "server/model.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/ops/table.h"
#include "server/protocol/placement.h"

typedef struct model_link {
    struct model_link *next;
    nnd_model *model;
} model_link;

typedef struct nnd_builder {
    nnd_request *request;
    nnd_model *model;
    json_tokener *parser;
} nnd_builder;

typedef int record_reader(const nnd_builder *builder, const json_object *record, nn_error *error);

static void destroy(nnd_object *object) {
    nnd_model *self = (nnd_model *)object;
    if (self->graph) nn_model_release(self->graph);
    object_release(self->constants);
    for (model_link *link = self->subgraphs, *next; link; link = next) {
        next = link->next;
        object_release(link->model);
        free(link);
    }
}

static const object_class model_class = {OBJECT_MODEL, .destroy = destroy};

/* The bytes of the payload that the fields "offset" and "length" name. */
static int find_bytes(const nnd_builder *self, const json_object *fields, size_t alignment,
                      const void **data, size_t *length, nn_error *error) {
    const nnd_payload *payload = self->request->payload;
    nn_placement place;
    NN_TRY(nn_placement_read(fields, &place, error));
    NN_TRY(
        nn_check_range(place.offset, place.length, payload ? payload->size : 0, "payload", error));
    if (place.offset % alignment)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "\"offset\" must be a multiple of %zu",
                       alignment);
    *data = payload ? (const void *)(payload->data + place.offset) : "";
    *length = place.length;
    return 0;
}

static int read_type_name(const json_object *record, const char **name, nn_error *error) {
    json_object *field = NULL;
    NN_TRY(nn_json_require(record, "type", error));
    NN_TRY(nn_json_get(record, "type", json_type_string, &field, error));
    *name = json_object_get_string(field);
    return 0;
}

static int declare_operand(const nnd_builder *self, const json_object *record, nn_error *error) {
    const char *name = NULL;
    NN_TRY(read_type_name(record, &name, error));
    const nn_type_traits *traits = nn_type_named(name);
    if (!traits) return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "there is no type %.64s", name);
    json_object *scale = nn_json_field(record, "scale");
    if (!json_object_is_type(scale, json_type_int))
        NN_TRY(nn_json_get(record, "scale", json_type_double, &scale, error));
    nn_shape shape = {0};
    int64_t zero_point = 0;
    NN_TRY(nn_json_get_declared_shape(record, &shape, error));
    shape.unranked &= traits->is_tensor;
    NN_TRY(nn_json_get_integer(record, "zero_point", INT32_MIN, INT32_MAX, &zero_point, error));
    nn_tensor tensor = {traits->code, shape, (float)json_object_get_double(scale),
                        (int32_t)zero_point};
    NN_TRY(object_charge(&self->model->object, 2 * sizeof(nn_operand), error));
    return nn_model_add_tensor(self->model->graph, &tensor, error);
}

static int read_channels(const nnd_builder *self, uint32_t index, const json_object *fields,
                         nn_error *error) {
    nn_channel_quantization channels = {0};
    const void *scales = NULL, *zero_points = NULL;
    size_t length = 0;
    NN_TRY(nn_json_get_index(fields, "axis", &channels.axis, error));
    NN_TRY(nn_json_require(fields, "scales", error));
    NN_TRY(find_bytes(self, nn_json_field(fields, "scales"), 4, &scales, &length, error));
    size_t other_length = length;
    const json_object *zero_point_fields = nn_json_field(fields, "zero_points");
    if (zero_point_fields)
        NN_TRY(find_bytes(self, zero_point_fields, 4, &zero_points, &other_length, error));
    if (length % 4 || length > NN_MAX_TENSOR_BYTES || other_length != length)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA,
                       "\"scales\" and \"zero_points\" take 4 bytes for each channel");
    channels.count = (uint32_t)(length / 4);
    channels.scales = scales;
    channels.zero_points = zero_points;
    NN_TRY(object_charge(&self->model->object, sizeof channels + 2 * length, error));
    return nn_model_set_channels(self->model->graph, index, &channels, error);
}

static int read_subgraph(const nnd_builder *self, uint32_t index, const json_object *record,
                         nn_error *error) {
    model_link *link = calloc(1, sizeof *link);
    if (!link) return nn_out_of_memory(error);
    link->next = self->model->subgraphs;
    self->model->subgraphs = link;
    NN_TRY(client_find_named(self->request->client, record, OBJECT_MODEL, &link->model, error));
    return nn_model_set_subgraph(self->model->graph, index, link->model->graph, error);
}

static int read_large_value(const nnd_builder *self, uint32_t index, const json_object *fields,
                            nn_error *error) {
    uint32_t number = 0;
    const nnd_constant *constant;
    NN_TRY(nn_json_get_index(fields, "constant", &number, error));
    NN_TRY(constants_get(self->model->constants, number, &constant, error));
    return nn_model_refer_to_value(self->model->graph, index, constant->data, constant->offer.size,
                                   constant->keeper, error);
}

static int read_value(const nnd_builder *self, uint32_t index, const json_object *fields,
                      nn_error *error) {
    nn_model *graph = self->model->graph;
    if (nn_json_field(fields, "constant")) return read_large_value(self, index, fields, error);
    size_t element_size = nn_type(graph->operands[index].tensor.type)->size, length = 0;
    const void *data = NULL;
    NN_TRY(find_bytes(self, fields, element_size ? element_size : 1, &data, &length, error));
    nnd_payload *payload = self->request->payload;
    return nn_model_refer_to_value(graph, index, data, length, payload ? &payload->keeper : NULL,
                                   error);
}

static int read_usual_shape(const nnd_builder *self, uint32_t index, const json_object *record,
                            nn_error *error) {
    json_object *fields = NULL;
    nn_shape shape;
    NN_TRY(nn_json_get(record, "usual", json_type_object, &fields, error));
    if (!fields) return 0;
    NN_TRY(nn_json_get_declared_shape(fields, &shape, error));
    return nn_model_set_usual_shape(self->model->graph, index, &shape, error);
}

static int read_operand(const nnd_builder *self, const json_object *record, nn_error *error) {
    uint32_t index = self->model->graph->operand_count;
    json_object *channels = NULL, *value = NULL;
    bool omitted = false;
    NN_TRY(nn_json_get(record, "channels", json_type_object, &channels, error));
    NN_TRY(nn_json_get(record, "value", json_type_object, &value, error));
    NN_TRY(nn_json_get_flag(record, "omitted", &omitted, error));
    NN_TRY(declare_operand(self, record, error));
    NN_TRY(read_usual_shape(self, index, record, error));
    if (channels) NN_TRY(read_channels(self, index, channels, error));
    if (omitted) return nn_model_copy_value(self->model->graph, index, NULL, 0, error);
    if (value) return read_value(self, index, value, error);
    return nn_json_field(record, "model") ? read_subgraph(self, index, record, error) : 0;
}

/* Reads "inputs" and "outputs" as those of the operation, or with none as those of the model. */
static int connect_operands(const nnd_builder *self, const nn_definition *operation,
                            const json_object *fields, nn_error *error) {
    nn_model *graph = self->model->graph;
    nn_index_list in = {0}, out = {0};
    int code = nn_json_get_indexes(fields, "inputs", &in.items, &in.count, error);
    if (!code) code = nn_json_get_indexes(fields, "outputs", &out.items, &out.count, error);
    size_t bytes = 2 * sizeof(nn_operation) + sizeof(uint32_t) * ((size_t)in.count + out.count);
    if (!code) code = object_charge(&self->model->object, bytes, error);
    if (!code && operation)
        code = nn_model_add_operation(graph, operation, in.count, in.items, out.count, out.items,
                                      error);
    if (!code && !operation)
        code = nn_model_identify(graph, in.count, in.items, out.count, out.items, error);
    free(in.items);
    free(out.items);
    return code;
}

static int read_operation(const nnd_builder *self, const json_object *record, nn_error *error) {
    const char *name = NULL;
    NN_TRY(read_type_name(record, &name, error));
    const nn_definition *definition = nn_find_operation_named(name);
    if (!definition)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "there is no operation %.64s", name);
    return connect_operands(self, definition, record, error);
}

static int read_line(const nnd_builder *self, const char *line, size_t length, record_reader *read,
                     nn_error *error) {
    if (length > NN_MAX_REQUEST_BYTES)
        return nn_fail(error, ANEURALNETWORKS_RESOURCE_EXHAUSTED_PERSISTENT,
                       "the line has %zu bytes; the limit is %d", length, NN_MAX_REQUEST_BYTES);
    json_object *record = NULL;
    NN_TRY(nn_json_parse(self->parser, line, length, &record, error));
    int code = read(self, record, error);
    json_object_put(record);
    return code;
}

static size_t line_length(const char *text, size_t length) {
    const char *end = memchr(text, '\n', length);
    return end ? (size_t)(end - text) : length;
}

/* Reading would take seconds to reach the limit. */
static bool has_more_lines(const char *text, size_t length, size_t most) {
    for (size_t start = 0; start < length; start += line_length(text + start, length - start) + 1)
        if (most-- == 0) return true;
    return false;
}

/* The list is an array, or lines of the payload: then only one record is ever a JSON tree. */
static int read_records(const nnd_builder *self, const char *key, size_t most, record_reader *read,
                        nn_error *error) {
    const json_object *list = nn_json_field(self->request->params, key);
    if (!list) return 0;
    if (json_object_is_type(list, json_type_array)) {
        for (size_t i = 0; i < json_object_array_length(list); i++)
            if (read(self, json_object_array_get_idx(list, i), error))
                return nn_add_context(error, "%s[%zu]", key, i);
        return 0;
    }
    const void *text = NULL;
    size_t length = 0;
    if (find_bytes(self, list, 1, &text, &length, error)) return nn_add_context(error, "%s", key);
    if (has_more_lines(text, length, most))
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "a model has at most %zu %s", most, key);
    nn_control *control = &self->request->job.control;
    for (size_t start = 0, i = 0, line_bytes; start < length; start += line_bytes + 1, i++) {
        control->between_operations(control);
        NN_TRY(nn_control_check(control, error));
        const char *line = (const char *)text + start;
        line_bytes = line_length(line, length - start);
        if (read_line(self, line, line_bytes, read, error))
            return nn_add_context(error, "%s[%zu]", key, i);
    }
    return 0;
}

static int read_graph(const nnd_builder *self, nn_error *error) {
    nn_model *graph = self->model->graph;
    const json_object *params = self->request->params;
    NN_TRY(nn_json_get_flag(params, "relaxed", &graph->relaxed, error));
    NN_TRY(nn_json_get_flag(params, "extended", &graph->extended, error));
    if (nn_json_field(params, "constants"))
        NN_TRY(client_find_named(self->request->client, params, OBJECT_CONSTANTS,
                                 &self->model->constants, error));
    NN_TRY(read_records(self, "operands", NN_MAX_OPERANDS, read_operand, error));
    NN_TRY(read_records(self, "operations", NN_MAX_OPERATIONS, read_operation, error));
    NN_TRY(connect_operands(self, NULL, params, error));
    return nn_model_finish(graph, error);
}

static int build(nnd_request *request, nn_error *error) {
    if (request->payload) payload_share(request->payload);
    NN_TRY(
        object_create(request->client, &model_class, sizeof(nnd_model), &request->subject, error));
    nnd_builder self = {request, request->subject, nn_json_parser()};
    if (!self.parser) return nn_out_of_memory(error);
    self.model->graph = nn_model_create();
    int code = self.model->graph ? read_graph(&self, error) : nn_out_of_memory(error);
    json_tokener_free(self.parser);
    return code ? code : request_return_object(request, self.model, error);
}

int model_create(nnd_request *request, nn_error *error) {
    uint32_t priority = NN_PRIORITY_MEDIUM;
    NN_TRY(nn_json_get_word(request->params, "priority", nn_priority_words, &priority, error));
    return request_defer(request, priority, build, error);
}
