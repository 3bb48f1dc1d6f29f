#include "server/protocol/message.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *const nn_device_words[] = {"nnapid-cpu", "nnapi-reference", NULL};
const char *const nn_precision_words[] = {"default", "fp16", "bf16", NULL};
const char *const nn_priority_words[] = {"low", "medium", "high", NULL};

json_tokener *nn_json_parser(void) {
    json_tokener *parser = json_tokener_new_ex(NN_MAX_JSON_DEPTH);
    if (parser) json_tokener_set_flags(parser, JSON_TOKENER_STRICT);
    return parser;
}

int nn_json_parse(json_tokener *parser, const char *text, size_t length, json_object **object,
                  nn_error *error) {
    json_tokener_reset(parser);
    *object = json_tokener_parse_ex(parser, text, (int)length);
    enum json_tokener_error outcome = json_tokener_get_error(parser);
    size_t end = json_tokener_get_parse_end(parser);
    if (json_object_is_type(*object, json_type_object) && end == length) return 0;
    json_object_put(*object);
    *object = NULL;
    const char *cause = outcome == json_tokener_success    ? "it is not a single object"
                        : outcome == json_tokener_continue ? "it ends too early"
                                                           : json_tokener_error_desc(outcome);
    return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "bad JSON at byte %zu: %s", end, cause);
}

const char *nn_json_text(json_object *object, size_t *length) {
    int style = JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE;
    return object ? json_object_to_json_string_length(object, style, length) : NULL;
}

json_object *nn_json_field(const json_object *object, const char *key) {
    return json_object_object_get(object, key);
}

int nn_json_require(const json_object *object, const char *key, nn_error *error) {
    if (nn_json_field(object, key)) return 0;
    return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "\"%s\" is missing", key);
}

int nn_json_get(const json_object *object, const char *key, json_type type, json_object **value,
                nn_error *error) {
    json_object *field = nn_json_field(object, key);
    if (!field) return 0;
    if (!json_object_is_type(field, type))
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "\"%s\" must be of type %s, not %s", key,
                       json_type_to_name(type), json_type_to_name(json_object_get_type(field)));
    *value = field;
    return 0;
}

static int read_integer(const json_object *number, const char *key, int64_t lowest, int64_t highest,
                        int64_t *value, nn_error *error) {
    int64_t found = json_object_get_int64(number);
    if (!json_object_is_type(number, json_type_int) || found < lowest || found > highest)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA,
                       "\"%s\" takes integers from %" PRId64 " to %" PRId64, key, lowest, highest);
    *value = found;
    return 0;
}

int nn_json_get_integer(const json_object *object, const char *key, int64_t lowest, int64_t highest,
                        int64_t *value, nn_error *error) {
    json_object *field = nn_json_field(object, key);
    return field ? read_integer(field, key, lowest, highest, value, error) : 0;
}

int nn_json_get_size(const json_object *object, const char *key, uint64_t *value, nn_error *error) {
    return nn_json_get_integer(object, key, 0, INT64_MAX, (int64_t *)value, error);
}

int nn_json_get_index(const json_object *object, const char *key, uint32_t *value,
                      nn_error *error) {
    int64_t wide = *value;
    NN_TRY(nn_json_get_integer(object, key, 0, UINT32_MAX, &wide, error));
    *value = (uint32_t)wide;
    return 0;
}

int nn_json_get_flag(const json_object *object, const char *key, bool *value, nn_error *error) {
    json_object *field = NULL;
    NN_TRY(nn_json_get(object, key, json_type_boolean, &field, error));
    if (field) *value = json_object_get_boolean(field);
    return 0;
}

int nn_json_get_word(const json_object *object, const char *key, const char *const *words,
                     uint32_t *value, nn_error *error) {
    json_object *field = NULL;
    NN_TRY(nn_json_get(object, key, json_type_string, &field, error));
    if (!field) return 0;
    const char *text = json_object_get_string(field);
    for (*value = 0; words[*value]; ++*value)
        if (strcmp(words[*value], text) == 0) return 0;
    return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "\"%s\" cannot be \"%.64s\"", key, text);
}

static int read_indexes(const json_object *list, const char *key, uint32_t *items, uint32_t count,
                        nn_error *error) {
    for (uint32_t i = 0; i < count; i++) {
        int64_t item = 0;
        NN_TRY(read_integer(json_object_array_get_idx(list, i), key, 0, UINT32_MAX, &item, error));
        items[i] = (uint32_t)item;
    }
    return 0;
}

int nn_json_get_shape(const json_object *object, nn_shape *value, nn_error *error) {
    json_object *list = NULL;
    NN_TRY(nn_json_get(object, "dimensions", json_type_array, &list, error));
    if (!list) return 0;
    size_t rank = json_object_array_length(list);
    if (rank > NN_MAX_RANK)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "the rank is %zu; the limit is %d", rank,
                       NN_MAX_RANK);
    value->rank = (uint32_t)rank;
    return read_indexes(list, "dimensions", value->dims, value->rank, error);
}

int nn_json_get_indexes(const json_object *object, const char *key, uint32_t **items,
                        uint32_t *count, nn_error *error) {
    json_object *list = NULL;
    *items = NULL;
    NN_TRY(nn_json_get(object, key, json_type_array, &list, error));
    *count = list ? (uint32_t)json_object_array_length(list) : 0;
    *items = calloc((size_t)*count + 1, sizeof **items);
    return *items ? read_indexes(list, key, *items, *count, error) : nn_out_of_memory(error);
}

json_object *nn_json_put(json_object *object, const char *key, json_object *value) {
    unsigned how = JSON_C_OBJECT_ADD_KEY_IS_NEW | JSON_C_OBJECT_KEY_IS_CONSTANT;
    if (object && json_object_object_add_ex(object, key, value, how) == 0) return value;
    json_object_put(value);
    return NULL;
}

json_object *nn_json_append(json_object *array, json_object *value) {
    if (array && json_object_array_add(array, value) == 0) return value;
    json_object_put(value);
    return NULL;
}

void nn_json_put_number(json_object *object, const char *key, uint64_t value) {
    nn_json_put(object, key, json_object_new_uint64(value));
}

void nn_json_put_text(json_object *object, const char *key, const char *value) {
    nn_json_put(object, key, value ? json_object_new_string(value) : NULL);
}

void nn_json_put_flag(json_object *object, const char *key, bool value) {
    nn_json_put(object, key, json_object_new_boolean(value));
}

void nn_json_put_indexes(json_object *object, const char *key, const uint32_t *items,
                         uint32_t count) {
    json_object *list = nn_json_put(object, key, json_object_new_array());
    for (uint32_t i = 0; i < count; i++) nn_json_append(list, json_object_new_uint64(items[i]));
}

void nn_json_put_ends(json_object *object, nn_index_list inputs, nn_index_list outputs) {
    nn_json_put_indexes(object, "inputs", inputs.items, inputs.count);
    nn_json_put_indexes(object, "outputs", outputs.items, outputs.count);
}
