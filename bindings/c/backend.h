/* Where work runs: in this process or in a daemon, behind one interface.
 *
 * Any thread may call a back end, several at once. Calls block. When a daemon dies or stops
 * answering, whatever was made through that connection answers DEAD_OBJECT, and later compilations
 * connect anew. */
#pragma once

#include "runtime/executor/engine.h"

/* The bytes behind an ANeuralNetworksMemory. */
typedef struct nn_region {
    nn_keeper keeper;
    unsigned char *data;
    size_t size;
    bool writable;
    int sealed_descriptor;     /* One that cannot shrink, which a daemon may map; otherwise -1. */
    int shrinkable_descriptor; /* Of a file that can; otherwise -1. */
    size_t descriptor_offset;
    bool replaceable; /* The library made it, and so may forsake it. */
    bool forsaken;    /* A daemon may yet write to it, so it must be replaced before it is used. */
    _Atomic(nn_keeper *) attachment; /* The remote back end's, released with the region. */
} nn_region;

typedef struct nn_backend nn_backend;

/* Each back end extends these with its own state. */
typedef struct nn_backend_compilation {
    const nn_backend *backend;
} nn_backend_compilation;
typedef struct nn_backend_burst {
    nn_backend_compilation *compilation;
} nn_backend_burst;
typedef struct nn_backend_state {
    const nn_backend *backend;
} nn_backend_state;

typedef struct nn_backend_request {
    nn_request request; /* `control` is always set and carries the deadline. */
    /* For each input, then each output: the region that its data lies in, or NULL. */
    nn_region *const *regions;
    nn_backend_burst *burst; /* May be NULL. */
    nn_backend_state *state; /* May be NULL. It is this back end's own. */
    char **profile_json;     /* If set, receives the steps' times, for the caller to free. */
    bool is_timed;           /* Otherwise `compute_ns` may stay 0. */
    uint64_t compute_ns;     /* Set by the back end: the time spent in the runtime. */
} nn_backend_request;

struct nn_backend {
    /* `priority` is a PriorityCode and also applies to the executions. */
    int (*compile)(const nn_model *model, const nn_compile_options *options, int32_t priority,
                   nn_control *control, nn_backend_compilation **compilation, nn_error *error);
    void (*release)(nn_backend_compilation *compilation);
    int (*execute)(nn_backend_compilation *compilation, nn_backend_request *request,
                   nn_error *error);
    /* Called after control->cancelled is set, while `execute` may be running with that control. */
    void (*cancel)(nn_backend_compilation *compilation, nn_control *control);
    int (*create_burst)(nn_backend_compilation *compilation, nn_backend_burst **burst,
                        nn_error *error);
    void (*release_burst)(nn_backend_burst *burst);
    /* An empty state, in the engine that has the compilation. */
    int (*create_state)(nn_backend_compilation *compilation, const nn_control *control,
                        nn_backend_state **state, nn_error *error);
    int (*clone_state)(nn_backend_state *state, nn_versions versions, nn_backend_state **clone,
                       nn_error *error);
    /* Fails, without blocking, if its engine has gone. */
    int (*check_state)(nn_backend_state *state, nn_error *error);
    void (*release_state)(nn_backend_state *state);
    /* Both give JSON text for the caller to free. */
    int (*describe)(nn_backend_compilation *compilation, char **json, nn_error *error);
    int (*status)(char **json, nn_error *error);
};

extern const nn_backend nn_embedded_backend;
/* Starts its engine, if need be. Fails on a wrong setting in the environment. */
int nn_start_embedded(nn_error *error);

/* Connects to `address`, or with NULL to a default socket. UNAVAILABLE_DEVICE if nobody listens. */
int nn_remote_backend(const char *address, const nn_control *control, const nn_backend **backend,
                      nn_error *error);

/* The back end that NNAPID_ADDRESS names. With that unset: the default socket's daemon if one
 * listens, and otherwise the embedded one. `control` bounds the wait, and may be NULL. */
int nn_choose_backend(const nn_control *control, const nn_backend **backend, nn_error *error);
