/* What the daemon holds for one connection: objects by handle, an account, and jobs.
 *
 * Any thread may use a client. It lives until its connection has closed and its last job and
 * object have gone. */
#pragma once

#include "server/outbox.h"
#include "server/protocol/message.h"
#include "server/service.h"

typedef enum object_kind {
    OBJECT_MEMORY,
    OBJECT_CONSTANTS,
    OBJECT_MODEL,
    OBJECT_COMPILATION,
    OBJECT_EXECUTION,
    OBJECT_BURST,
    OBJECT_STATE,
    OBJECT_KINDS,
} object_kind;

typedef struct nnd_client nnd_client;
typedef struct nnd_object nnd_object;

typedef struct object_class {
    object_kind kind;
    void (*withdraw)(nnd_object *object); /* Optional: called when its handle goes. */
    void (*destroy)(nnd_object *object);  /* Releases what the object holds, not the object. */
} object_class;

/* The first member of each kind of object. */
struct nnd_object {
    nn_keeper keeper;
    const object_class *class;
    nnd_client *client;
    size_t charged_bytes;
};

struct nnd_client {
    nn_keeper keeper;
    nnd_service *service;
    uint64_t id;
    nnd_account *account;
    uint32_t highest_priority;
    bool admitted; /* It needs no token, or has shown it. The loop's thread owns this, */
    LIST_ENTRY(nnd_client) link; /* and this. */
    nnd_outbox outbox;
    atomic_uint object_counts[OBJECT_KINDS]; /* Of those alive, with a handle or not. */
    atomic_uint unanswered;                  /* Jobs whose reply is not yet on its way. */
    atomic_uint_least64_t executions;

    pthread_mutex_t lock; /* Guards the rest. */
    struct handle *handles;
    uint32_t handle_count, handle_capacity, last_handle;
    LIST_HEAD(, nnd_request) requests;
    bool closed;
};

/* NULL when out of memory. */
nnd_client *client_create(nnd_service *service, int socket, const nnd_peer *peer);
nnd_client *client_retain(nnd_client *client);
void client_release(nnd_client *client);
/* Withdraws every handle and drops every reply. */
void client_close(nnd_client *client);

/* A zeroed object of `size` bytes, with one reference. */
int object_create(nnd_client *client, const object_class *class, size_t size, void *object_pointer,
                  nn_error *error);
/* Takes `bytes` from the client's allowance for as long as the object lives. */
int object_charge(nnd_object *object, size_t bytes, nn_error *error);
/* These take any kind of object. The second accepts NULL. */
void *object_retain(void *object);
void object_release(void *object);

/* Gives the object a handle, which holds a reference of its own. */
int client_add_handle(nnd_client *client, nnd_object *object, uint32_t *handle, nn_error *error);
int client_remove_handle(nnd_client *client, uint32_t handle, nn_error *error);
/* Each gives a new reference. The second takes the handle from the field named after `kind`. */
int client_find(nnd_client *client, uint32_t handle, object_kind kind, void *object_pointer,
                nn_error *error);
int client_find_named(nnd_client *client, const json_object *fields, object_kind kind,
                      void *object_pointer, nn_error *error);
