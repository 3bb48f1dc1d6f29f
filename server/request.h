/* One JSON-RPC request, from its message to its reply.
 *
 * The loop's thread reads it and calls its method's handler, in the order of arrival. The handler
 * either answers at once or defers the work to the scheduler, whose thread then sends the reply. */
#pragma once

#include "server/client.h"
#include "server/protocol/frame.h"
#include "server/protocol/methods.h"

#define OWN_USER_ONLY "over TCP, a daemon with no --token-file serves only its own user"

typedef struct nnd_request nnd_request;
typedef int request_handler(nnd_request *request, nn_error *error);

struct nnd_request {
    nnd_job job;
    nnd_client *client;
    nn_method method;
    json_object *message, *id, *params; /* The first owns the others. */
    bool wants_reply;
    nnd_payload *payload; /* May be NULL. */
    int descriptor;       /* May be -1. */
    uint64_t arrival_ns;

    void *subject; /* An object that the handler leaves for the work, released with the request. */
    request_handler *work;

    json_object *result; /* Filled by the method. After a failure it is the error's "data". */
    nnd_payload *reply_payload;
    size_t reply_length;

    nn_error error;
    size_t charged_bytes;
    LIST_ENTRY(nnd_request) link;
};

/* Reads the message, and makes room for the payload unless the request has already failed. NULL
 * when out of memory. */
nnd_request *request_create(nnd_client *client, json_tokener *parser, const nn_frame_header *header,
                            const char *message);
/* Takes over the request, whose payload is in. One that has failed needs no handler. */
void request_handle(nnd_request *request, request_handler *handler);
void request_destroy(nnd_request *request);

/* For a handler to return: `work` runs later, within the request's "timeout_ns", and at no higher a
 * priority than the client may take. */
int request_defer(nnd_request *request, uint32_t priority, request_handler *work, nn_error *error);
/* Gives the object a handle and makes that the result. */
int request_return_object(nnd_request *request, void *object, nn_error *error);

/* The client's request with that id, or with NULL all of them. */
void requests_cancel(nnd_client *client, json_object *id_or_null);
