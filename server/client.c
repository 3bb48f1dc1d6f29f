#include "server/client.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Sorted by number, since numbers only grow. */
struct handle {
    uint32_t number;
    nnd_object *object;
};

static const char *const object_kind_words[OBJECT_KINDS] = {
    "memory", "constants", "model", "compilation", "execution", "burst", "state"};

/* HOLDING_KINDS for objects that are limited only by the bytes that they take. */
static holding holding_of(object_kind kind) {
    return kind == OBJECT_MEMORY  ? HOLDING_MEMORY
           : kind == OBJECT_BURST ? HOLDING_BURST
                                  : HOLDING_KINDS;
}

static void destroy_client(nn_keeper *keeper) {
    nnd_client *self = (nnd_client *)keeper;
    nnd_service *service = self->service;
    account_release(self->account);
    free(self);
    service->live_clients--;
}

static uint32_t highest_priority_of(uid_t uid, const nnd_options *options) {
    bool is_urgent = uid == geteuid();
    for (size_t i = 0; i < options->urgent_user_count; i++)
        is_urgent |= options->urgent_users[i] == uid;
    return is_urgent ? NN_PRIORITY_HIGH : NN_PRIORITY_MEDIUM;
}

/* With no token, a TCP port admits those whom a Unix socket admits by default. */
static bool needs_no_token(const nnd_peer *peer) {
    return peer->is_local || peer->user.uid == geteuid() || peer->user.uid == 0;
}

nnd_client *client_create(nnd_service *service, int socket, const nnd_peer *peer) {
    nnd_client *self = calloc(1, sizeof *self);
    if (self) self->account = account_open(&service->account, peer, &service->options);
    if (!self || !self->account) {
        free(self);
        return NULL;
    }
    self->keeper = (nn_keeper){1, destroy_client};
    self->service = service;
    self->id = ++service->statistics.connections;
    self->highest_priority = highest_priority_of(peer->user.uid, &service->options);
    self->admitted = needs_no_token(peer);
    pthread_mutex_init(&self->lock, NULL);
    outbox_init(&self->outbox, socket, &self->account->allowance, &service->output_waiting);
    service->live_clients++;
    return self;
}

nnd_client *client_retain(nnd_client *self) {
    return (nnd_client *)nn_keeper_retain(&self->keeper);
}

void client_release(nnd_client *self) {
    nn_keeper_release(&self->keeper);
}

static void withdraw(nnd_object *object) {
    if (object->class->withdraw) object->class->withdraw(object);
    object_release(object);
}

void client_close(nnd_client *self) {
    outbox_close(&self->outbox);
    pthread_mutex_lock(&self->lock);
    struct handle *handles = self->handles;
    uint32_t count = self->handle_count;
    self->handles = NULL;
    self->handle_count = 0;
    self->closed = true;
    pthread_mutex_unlock(&self->lock);
    account_return(self->account, HOLDING_HANDLE, count);
    while (count) withdraw(handles[--count].object);
    free(handles);
}

static void destroy_object(nn_keeper *keeper) {
    nnd_object *self = (nnd_object *)keeper;
    nnd_client *client = self->client;
    self->class->destroy(self);
    nn_allowance_return(&client->account->allowance, self->charged_bytes);
    holding held = holding_of(self->class->kind);
    if (held != HOLDING_KINDS) account_return(client->account, held, 1);
    client->object_counts[self->class->kind]--;
    free(self);
    client_release(client);
}

int object_create(nnd_client *client, const object_class *class, size_t size, void *object_pointer,
                  nn_error *error) {
    holding held = holding_of(class->kind);
    if (held != HOLDING_KINDS) NN_TRY(account_take(client->account, held, error));
    nnd_object *self = calloc(1, size);
    if (!self) {
        if (held != HOLDING_KINDS) account_return(client->account, held, 1);
        return nn_out_of_memory(error);
    }
    *self = (nnd_object){.keeper = {1, destroy_object}, .class = class, client_retain(client)};
    client->object_counts[class->kind]++;
    int code = object_charge(self, size, error);
    if (code)
        object_release(self);
    else
        *(nnd_object **)object_pointer = self;
    return code;
}

int object_charge(nnd_object *self, size_t bytes, nn_error *error) {
    NN_TRY(nn_allowance_take(&self->client->account->allowance, bytes, error));
    self->charged_bytes += bytes;
    return 0;
}

void *object_retain(void *self) {
    return nn_keeper_retain(self);
}

void object_release(void *self) {
    nn_keeper_release(self);
}

static int make_room_for_handle(nnd_client *self, nn_error *error) {
    if (self->closed || self->last_handle == UINT32_MAX)
        return nn_fail(error, ANEURALNETWORKS_DEAD_OBJECT, "the connection has no handles left");
    if (self->handle_count < self->handle_capacity) return 0;
    uint32_t capacity = 2 * self->handle_capacity + 8;
    struct handle *handles = reallocarray(self->handles, capacity, sizeof *handles);
    if (!handles) return nn_out_of_memory(error);
    self->handles = handles;
    self->handle_capacity = capacity;
    return 0;
}

int client_add_handle(nnd_client *self, nnd_object *object, uint32_t *handle, nn_error *error) {
    pthread_mutex_lock(&self->lock);
    int code = make_room_for_handle(self, error);
    if (!code) code = account_take(self->account, HOLDING_HANDLE, error);
    if (!code) {
        *handle = ++self->last_handle;
        self->handles[self->handle_count++] = (struct handle){*handle, object_retain(object)};
    }
    pthread_mutex_unlock(&self->lock);
    return code;
}

static int compare_handles(const void *number, const void *entry) {
    uint32_t a = *(const uint32_t *)number, b = ((const struct handle *)entry)->number;
    return (a > b) - (a < b);
}

static struct handle *look_up(nnd_client *self, uint32_t number) {
    if (!self->handle_count) return NULL;
    return bsearch(&number, self->handles, self->handle_count, sizeof *self->handles,
                   compare_handles);
}

int client_remove_handle(nnd_client *self, uint32_t handle, nn_error *error) {
    pthread_mutex_lock(&self->lock);
    struct handle *entry = look_up(self, handle);
    nnd_object *removed = entry ? entry->object : NULL;
    if (entry) {
        const struct handle *last = &self->handles[--self->handle_count];
        memmove(entry, entry + 1, (size_t)(last - entry) * sizeof *entry);
    }
    pthread_mutex_unlock(&self->lock);
    if (!removed)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "this connection has no object %u", handle);
    account_return(self->account, HOLDING_HANDLE, 1);
    withdraw(removed);
    return 0;
}

int client_find(nnd_client *self, uint32_t handle, object_kind kind, void *object_pointer,
                nn_error *error) {
    pthread_mutex_lock(&self->lock);
    struct handle *entry = look_up(self, handle);
    bool found = entry && entry->object->class->kind == kind;
    if (found) *(nnd_object **)object_pointer = object_retain(entry->object);
    pthread_mutex_unlock(&self->lock);
    if (found) return 0;
    return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "this connection has no %s %u",
                   object_kind_words[kind], handle);
}

int client_find_named(nnd_client *self, const json_object *fields, object_kind kind,
                      void *object_pointer, nn_error *error) {
    uint32_t handle = 0;
    NN_TRY(nn_json_require(fields, object_kind_words[kind], error));
    NN_TRY(nn_json_get_index(fields, object_kind_words[kind], &handle, error));
    return client_find(self, handle, kind, object_pointer, error);
}
