/* Arguments, results and errors between JavaScript and C.
 *
 * Only the JavaScript layer calls the addon, after checking what the user gave it. */
#pragma once

#include "bindings/node/addon/handle.h"

enum { MAX_ARGUMENTS = 8 };

/* Reads a call's arguments in order. The first wrong one throws and sets `failed`. */
typedef struct arguments {
    napi_env env;
    napi_value values[MAX_ARGUMENTS];
    size_t next;
    bool failed;
} arguments;

/* A typed array's memory, valid until JavaScript runs again. */
typedef struct view {
    void *data;
    size_t count, bytes;
} view;

arguments read_arguments(napi_env env, napi_callback_info info);
/* Skips the next argument if it is null or undefined. */
bool next_is_absent(arguments *call);
napi_value next_value(arguments *call);
bool next_bool(arguments *call);
int32_t next_int32(arguments *call);
uint32_t next_uint32(arguments *call);
double next_double(arguments *call);
uint64_t next_milliseconds_as_ns(arguments *call);
view next_view(arguments *call);
/* The caller frees it. */
char *next_string(arguments *call);
handle *next_handle(arguments *call, handle_kind kind);

napi_value make_number(napi_env env, double number);
napi_value make_string(napi_env env, const char *text);
napi_value make_numbers(napi_env env, const uint32_t *numbers, uint32_t count);
napi_value make_error(napi_env env, int code, const char *message);

/* These give NULL, for the caller to return. */
napi_value throw_error(napi_env env, int code, const char *message);
napi_value throw_out_of_memory(napi_env env);
/* Throws the library's latest error unless `code` is NO_ERROR. */
napi_value throw_if_failed(napi_env env, int code);

/* Gives the JSON text that a library call produced, and frees it; or throws that call's error. */
napi_value take_json(napi_env env, int code, char *json);
