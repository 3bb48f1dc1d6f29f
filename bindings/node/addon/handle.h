/* A library object that JavaScript holds. Only its environment's thread may use a handle, until the
 * environment has closed: any thread may then release one, with no `env`.
 *
 * The JavaScript object, each job on it and each handle made from it hold a reference, so release()
 * and garbage collection are safe at any moment and in any order. */
#pragma once

#include "bindings/node/addon/environment.h"

typedef enum handle_kind {
    HANDLE_MODEL,
    HANDLE_COMPILATION,
    HANDLE_BURST,
    HANDLE_EXECUTION,
    HANDLE_MEMORY,
    HANDLE_STATE,
    HANDLE_WEBNN_BUILDER,
    HANDLE_WEBNN_CONTEXT,
    HANDLE_WEBNN_TENSOR,
} handle_kind;

typedef struct handle {
    pool_task disposal;
    environment *environment;
    handle_kind kind;
    _Atomic unsigned references;
    void *object;
    void *owner; /* What `destroy` takes: the object, or the file that it is part of. */
    void (*destroy)(void *owner);
    struct handle *parent; /* What it was made from, or NULL. */
    SLIST_HEAD(, handle_attachment) attachments;
    size_t weight;
    pool_lane computations; /* Of a compilation, a burst or a WebNN context. */
    struct job *job;        /* Of an execution, while it is pending. */
} handle;

/* Takes over `owner`, even when it fails and gives NULL. `parent` may be NULL. */
handle *handle_create(napi_env env, handle_kind kind, void *owner, void (*destroy)(void *owner),
                      handle *parent);
/* Both accept NULL. */
handle *handle_retain(handle *self);
void handle_release(napi_env env, handle *self);

/* Tells the garbage collector what the handle keeps alive, here or in the daemon, so that a program
 * that releases nothing still runs in bounded memory. */
void handle_add_weight(napi_env env, handle *self, size_t bytes);

/* A copy that lives as long as the object. NULL when out of memory. */
const void *handle_keep_bytes(napi_env env, handle *self, const void *bytes, size_t size);
bool handle_keep_handle(handle *self, handle *other);

/* Passes the caller's reference to a new JavaScript object. NULL on failure, or for NULL. */
napi_value handle_wrap(napi_env env, handle *self);
/* NULL unless `value` holds a handle of that kind. */
handle *handle_unwrap(napi_env env, napi_value value, handle_kind kind);
/* Drops the reference of `value`, if it still has one. */
void handle_release_wrapper(napi_env env, napi_value value);
