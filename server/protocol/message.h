/* Reading and writing the JSON of messages. A reader's error names the field at fault. */
#pragma once

#include <json-c/json.h>

#include "runtime/model/model.h"

enum { NN_MAX_JSON_DEPTH = 16 };

/* The error codes of JSON-RPC itself. All others are ResultCodes. */
enum { NN_RPC_PARSE_ERROR = -32700, NN_RPC_INVALID_REQUEST = -32600, NN_RPC_NO_METHOD = -32601 };

/* NULL when out of memory. It serves one thread at a time. */
json_tokener *nn_json_parser(void);
/* The text must be exactly one object. */
int nn_json_parse(json_tokener *parser, const char *text, size_t length, json_object **object,
                  nn_error *error);
/* Valid until `object` changes. NULL when out of memory. `length` may be NULL. */
const char *nn_json_text(json_object *object, size_t *length);

/* NULL if the field is absent or null, or if `object` is no object. */
json_object *nn_json_field(const json_object *object, const char *key);

int nn_json_require(const json_object *object, const char *key, nn_error *error);
/* These leave `*value` alone if the field is absent. */
int nn_json_get(const json_object *object, const char *key, json_type type, json_object **value,
                nn_error *error);
int nn_json_get_integer(const json_object *object, const char *key, int64_t lowest, int64_t highest,
                        int64_t *value, nn_error *error);
int nn_json_get_size(const json_object *object, const char *key, uint64_t *value, nn_error *error);
int nn_json_get_index(const json_object *object, const char *key, uint32_t *value, nn_error *error);
int nn_json_get_flag(const json_object *object, const char *key, bool *value, nn_error *error);
/* The position of the field's text in `words`, which ends with NULL. */
int nn_json_get_word(const json_object *object, const char *key, const char *const *words,
                     uint32_t *value, nn_error *error);
/* The field "dimensions". */
int nn_json_get_shape(const json_object *object, nn_shape *value, nn_error *error);
/* The caller frees `*items`, also after a failure. An absent field is an empty list. */
int nn_json_get_indexes(const json_object *object, const char *key, uint32_t **items,
                        uint32_t *count, nn_error *error);

/* `key` must be a literal that the object lacks. These take over `value` and return it, or NULL
 * when out of memory, which they accept as `object` in turn. */
json_object *nn_json_put(json_object *object, const char *key, json_object *value);
json_object *nn_json_append(json_object *array, json_object *value);
void nn_json_put_number(json_object *object, const char *key, uint64_t value);
void nn_json_put_text(json_object *object, const char *key, const char *value);
void nn_json_put_flag(json_object *object, const char *key, bool value);
void nn_json_put_indexes(json_object *object, const char *key, const uint32_t *items,
                         uint32_t count);
/* The fields "inputs" and "outputs" of a model or an operation. */
void nn_json_put_ends(json_object *object, nn_index_list inputs, nn_index_list outputs);

/* The words for an nn_device, an nnapid_precision and a priority from low to high. */
extern const char *const nn_device_words[], *const nn_precision_words[], *const nn_priority_words[];
enum { NN_PRIORITY_LOW, NN_PRIORITY_MEDIUM, NN_PRIORITY_HIGH, NN_PRIORITY_COUNT };
