#include "bindings/node/addon/values.h"

#include <math.h>
#include <nnapid.h>
#include <stdlib.h>

arguments read_arguments(napi_env env, napi_callback_info info) {
    arguments call = {.env = env};
    size_t count = MAX_ARGUMENTS;
    call.failed = napi_get_cb_info(env, info, &count, call.values, NULL, NULL) != napi_ok;
    return call;
}

static void refuse(arguments *call, int code, const char *message) {
    if (!call->failed) throw_error(call->env, code, message);
    call->failed = true;
}

static void expect(arguments *call, napi_status status) {
    if (status != napi_ok) refuse(call, ANEURALNETWORKS_BAD_DATA, "an argument has the wrong type");
}

napi_value next_value(arguments *call) {
    return call->next < MAX_ARGUMENTS ? call->values[call->next++] : NULL;
}

bool next_is_absent(arguments *call) {
    napi_valuetype type = napi_undefined;
    napi_typeof(call->env, next_value(call), &type);
    if (type == napi_undefined || type == napi_null) return true;
    call->next--;
    return false;
}

bool next_bool(arguments *call) {
    bool value = false;
    expect(call, napi_get_value_bool(call->env, next_value(call), &value));
    return value;
}

int32_t next_int32(arguments *call) {
    int32_t value = 0;
    expect(call, napi_get_value_int32(call->env, next_value(call), &value));
    return value;
}

uint32_t next_uint32(arguments *call) {
    return (uint32_t)next_int32(call);
}

double next_double(arguments *call) {
    double value = 0;
    expect(call, napi_get_value_double(call->env, next_value(call), &value));
    return value;
}

uint64_t next_milliseconds_as_ns(arguments *call) {
    /* Rounded up, because 0 would mean no limit. */
    double ns = ceil(next_double(call) * 1e6);
    return ns >= 0 && ns < 0x1p63 ? (uint64_t)ns : INT64_MAX;
}

view next_view(arguments *call) {
    static const uint8_t element_sizes[] = {
        [napi_int8_array] = 1,     [napi_uint8_array] = 1,    [napi_uint8_clamped_array] = 1,
        [napi_int16_array] = 2,    [napi_uint16_array] = 2,   [napi_int32_array] = 4,
        [napi_uint32_array] = 4,   [napi_float32_array] = 4,  [napi_float64_array] = 8,
        [napi_bigint64_array] = 8, [napi_biguint64_array] = 8};
    view result = {0};
    napi_typedarray_type type = napi_uint8_array;
    expect(call, napi_get_typedarray_info(call->env, next_value(call), &type, &result.count,
                                          &result.data, NULL, NULL));
    if (type < sizeof element_sizes)
        result.bytes = result.count * element_sizes[type];
    else
        expect(call, napi_invalid_arg);
    return result;
}

char *next_string(arguments *call) {
    napi_value value = next_value(call);
    size_t length = 0;
    expect(call, napi_get_value_string_utf8(call->env, value, NULL, 0, &length));
    char *text = calloc(length + 1, 1);
    if (text)
        expect(call, napi_get_value_string_utf8(call->env, value, text, length + 1, NULL));
    else
        refuse(call, ANEURALNETWORKS_OUT_OF_MEMORY, "out of memory");
    return text;
}

handle *next_handle(arguments *call, handle_kind kind) {
    handle *found = handle_unwrap(call->env, next_value(call), kind);
    if (!found) refuse(call, ANEURALNETWORKS_BAD_STATE, "the object has been released");
    return found;
}

napi_value make_number(napi_env env, double number) {
    napi_value value = NULL;
    napi_create_double(env, number, &value);
    return value;
}

napi_value make_string(napi_env env, const char *text) {
    napi_value value = NULL;
    napi_create_string_utf8(env, text ? text : "", NAPI_AUTO_LENGTH, &value);
    return value;
}

napi_value make_numbers(napi_env env, const uint32_t *numbers, uint32_t count) {
    napi_value array = NULL;
    napi_create_array(env, &array);
    for (uint32_t i = 0; i < count; i++)
        napi_set_element(env, array, i, make_number(env, numbers[i]));
    return array;
}

napi_value make_error(napi_env env, int code, const char *message) {
    napi_value error_class = NULL, error = NULL;
    napi_value parts[] = {make_string(env, nnapid_result_name(code)), make_string(env, message)};
    napi_get_reference_value(env, environment_of(env)->error_class, &error_class);
    napi_new_instance(env, error_class, 2, parts, &error);
    return error;
}

napi_value throw_error(napi_env env, int code, const char *message) {
    napi_throw(env, make_error(env, code, message));
    return NULL;
}

napi_value throw_out_of_memory(napi_env env) {
    return throw_error(env, ANEURALNETWORKS_OUT_OF_MEMORY, "out of memory");
}

napi_value throw_if_failed(napi_env env, int code) {
    return code == ANEURALNETWORKS_NO_ERROR ? NULL : throw_error(env, code, nnapid_last_error());
}

napi_value take_json(napi_env env, int code, char *json) {
    if (code != ANEURALNETWORKS_NO_ERROR) return throw_if_failed(env, code);
    napi_value text = make_string(env, json);
    free(json);
    return text;
}
