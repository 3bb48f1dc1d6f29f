#include "bindings/node/addon/handle.h"

#include <stdalign.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

typedef struct handle_attachment {
    SLIST_ENTRY(handle_attachment) link;
    handle *other;
    alignas(max_align_t) unsigned char bytes[];
} handle_attachment;

handle *handle_create(napi_env env, handle_kind kind, void *owner, void (*destroy)(void *owner),
                      handle *parent) {
    handle *self = malloc(sizeof *self);
    if (!self) {
        destroy(owner);
        return NULL;
    }
    *self = (handle){.environment = environment_retain(environment_of(env)),
                     .kind = kind,
                     .references = 1,
                     .object = owner,
                     .owner = owner,
                     .destroy = destroy,
                     .parent = handle_retain(parent)};
    return self;
}

handle *handle_retain(handle *self) {
    if (self) self->references++;
    return self;
}

static void free_handle(handle *self) {
    for (handle_attachment *attachment; (attachment = SLIST_FIRST(&self->attachments));) {
        SLIST_REMOVE_HEAD(&self->attachments, link);
        free(attachment);
    }
    free(self);
}

static void destroy_object(pool_task *task) {
    handle *self = (handle *)task;
    self->destroy(self->owner);
}

static void disposed(pool_task *task) {
    environment *home = ((handle *)task)->environment;
    free_handle((handle *)task);
    environment_task_done(home);
}

/* Detaches the handles that `self` keeps, which must be released on this thread. */
static handle_attachment *take_kept_handles(handle *self) {
    handle_attachment *kept = NULL;
    for (handle_attachment **place = &SLIST_FIRST(&self->attachments); *place;) {
        handle_attachment *attachment = *place;
        if (!attachment->other) {
            place = &SLIST_NEXT(attachment, link);
            continue;
        }
        *place = SLIST_NEXT(attachment, link);
        SLIST_NEXT(attachment, link) = kept;
        kept = attachment;
    }
    return kept;
}

void handle_release(napi_env env, handle *self) {
    if (!self || --self->references > 0) return;
    environment *home = self->environment;
    handle *parent = self->parent;
    handle_attachment *kept = take_kept_handles(self);
    int64_t total;
    if (env && self->weight) napi_adjust_external_memory(env, -(int64_t)self->weight, &total);

    /* Freeing anything but an execution may unmap much memory or wait for the daemon. */
    if (self->kind == HANDLE_EXECUTION || home->closing) {
        self->destroy(self->owner);
        free_handle(self);
    } else {
        self->disposal = (pool_task){.run = destroy_object, .done = disposed};
        environment_submit(home, &home->disposal, &self->disposal);
    }

    handle_release(env, parent);
    while (kept) {
        handle_attachment *next = SLIST_NEXT(kept, link);
        handle_release(env, kept->other);
        free(kept);
        kept = next;
    }
    environment_release(home);
}

void handle_add_weight(napi_env env, handle *self, size_t bytes) {
    int64_t total;
    self->weight += bytes;
    napi_adjust_external_memory(env, (int64_t)bytes, &total);
}

static handle_attachment *attach(handle *self, handle *other, size_t size) {
    handle_attachment *attachment = malloc(sizeof *attachment + size);
    if (!attachment) return NULL;
    attachment->other = handle_retain(other);
    SLIST_INSERT_HEAD(&self->attachments, attachment, link);
    return attachment;
}

const void *handle_keep_bytes(napi_env env, handle *self, const void *bytes, size_t size) {
    handle_attachment *attachment = attach(self, NULL, size);
    if (!attachment) return NULL;
    handle_add_weight(env, self, size);
    return memcpy(attachment->bytes, bytes, size);
}

bool handle_keep_handle(handle *self, handle *other) {
    return attach(self, other, 0) != NULL;
}

static void collected(napi_env env, void *self, void *hint) {
    (void)hint;
    handle_release(env, self);
}

napi_value handle_wrap(napi_env env, handle *self) {
    napi_value wrapper;
    if (self && napi_create_object(env, &wrapper) == napi_ok &&
        napi_wrap(env, wrapper, self, collected, NULL, NULL) == napi_ok)
        return wrapper;
    handle_release(env, self);
    return NULL;
}

handle *handle_unwrap(napi_env env, napi_value value, handle_kind kind) {
    void *self;
    if (napi_unwrap(env, value, &self) != napi_ok) return NULL;
    return ((handle *)self)->kind == kind ? self : NULL;
}

void handle_release_wrapper(napi_env env, napi_value value) {
    void *self;
    if (napi_remove_wrap(env, value, &self) == napi_ok) handle_release(env, self);
}
