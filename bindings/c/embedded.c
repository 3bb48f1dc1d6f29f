/* The back end that runs the engine in the caller's process. */
#include <stdlib.h>

#include "bindings/c/backend.h"
#include "server/protocol/byte_size.h"
#include "server/protocol/report.h"

typedef struct embedded_compilation {
    nn_backend_compilation base;
    nn_compilation *compilation;
} embedded_compilation;

typedef struct embedded_state {
    nn_backend_state base;
    nn_state *held;
} embedded_state;

/* Made on first use, and kept until the process ends. */
static _Atomic(nn_engine *) shared_engine;

static int size_from_environment(const char *name, size_t *bytes, nn_error *error) {
    const char *text = secure_getenv(name);
    return text && *text ? nn_parse_byte_size(name, text, bytes, error) : 0;
}

/* Takes no lock, so that a fork cannot leave one held. */
static int get_engine(nn_engine **engine, nn_error *error) {
    *engine = atomic_load(&shared_engine);
    if (*engine) return 0;

    nn_engine_options options = {0};
    const char *directory = secure_getenv("NNAPID_CACHE_DIR");
    if (directory && *directory) options.scratch_directory = directory;
    NN_TRY(size_from_environment("NNAPID_MEMORY_BUDGET", &options.memory_budget, error));
    nn_engine *created;
    NN_TRY(nn_engine_create(&options, &created, error));
    if (atomic_compare_exchange_strong(&shared_engine, engine, created))
        *engine = created;
    else
        nn_engine_destroy(created);
    return 0;
}

int nn_start_embedded(nn_error *error) {
    nn_engine *engine;
    return get_engine(&engine, error);
}

static nn_compilation *unwrap(nn_backend_compilation *compilation) {
    return ((embedded_compilation *)compilation)->compilation;
}

static int compile(const nn_model *model, const nn_compile_options *options, int32_t priority,
                   nn_control *control, nn_backend_compilation **compilation, nn_error *error) {
    (void)priority; /* There is no queue to order: each execution has its caller's thread. */
    nn_engine *engine;
    NN_TRY(get_engine(&engine, error));
    embedded_compilation *made = malloc(sizeof *made);
    if (!made) return nn_out_of_memory(error);
    made->base.backend = &nn_embedded_backend;
    int result = nn_compile(engine, model, options, control, &made->compilation, error);
    if (result)
        free(made);
    else
        *compilation = &made->base;
    return result;
}

static void release(nn_backend_compilation *compilation) {
    nn_compilation_release(unwrap(compilation));
    free(compilation);
}

static int execute(nn_backend_compilation *compilation, nn_backend_request *request,
                   nn_error *error) {
    json_object *profile = NULL;
    if (request->profile_json) {
        profile = nn_report_profile(&request->request);
        if (!profile) return nn_out_of_memory(error);
    }
    if (request->state) request->request.state = ((embedded_state *)request->state)->held;
    uint64_t start_ns = request->is_timed ? nn_now_ns() : 0;
    int result = nn_execute(unwrap(compilation), &request->request, error);
    if (request->is_timed) request->compute_ns = nn_now_ns() - start_ns;
    if (!profile) return result;
    if (result == 0) return nn_report_text(profile, request->profile_json, error);
    json_object_put(profile);
    return result;
}

/* The engine watches the control itself. */
static void cancel(nn_backend_compilation *compilation, nn_control *control) {
    (void)compilation;
    (void)control;
}

/* With no round trip to save, a burst needs no state. */
static int create_burst(nn_backend_compilation *compilation, nn_backend_burst **burst,
                        nn_error *error) {
    *burst = malloc(sizeof **burst);
    if (!*burst) return nn_out_of_memory(error);
    (*burst)->compilation = compilation;
    return 0;
}

static void release_burst(nn_backend_burst *burst) {
    free(burst);
}

static int wrap_state(nn_state *held, nn_backend_state **state, nn_error *error) {
    embedded_state *made = malloc(sizeof *made);
    if (!made) {
        nn_state_destroy(held);
        return nn_out_of_memory(error);
    }
    *made = (embedded_state){{&nn_embedded_backend}, held};
    *state = &made->base;
    return 0;
}

static int create_state(nn_backend_compilation *compilation, const nn_control *control,
                        nn_backend_state **state, nn_error *error) {
    (void)compilation;
    (void)control;
    nn_state *held;
    NN_TRY(nn_state_create(NULL, &held, error));
    return wrap_state(held, state, error);
}

static int clone_state(nn_backend_state *state, nn_versions versions, nn_backend_state **clone,
                       nn_error *error) {
    nn_state *held;
    NN_TRY(nn_state_clone(((embedded_state *)state)->held, versions, NULL, &held, error));
    return wrap_state(held, clone, error);
}

static int check_state(nn_backend_state *state, nn_error *error) {
    (void)state;
    (void)error;
    return 0;
}

static void release_state(nn_backend_state *state) {
    nn_state_destroy(((embedded_state *)state)->held);
    free(state);
}

static int describe(nn_backend_compilation *compilation, char **json, nn_error *error) {
    return nn_report_text(nn_report_compilation(unwrap(compilation)), json, error);
}

static int status(char **json, nn_error *error) {
    nn_engine *engine;
    NN_TRY(get_engine(&engine, error));
    json_object *report = json_object_new_object();
    nn_json_put_text(report, "mode", "embedded");
    nn_json_put_text(report, "version", NNAPID_VERSION);
    nn_json_put(report, "engine", nn_report_engine(engine));
    return nn_report_text(report, json, error);
}

const nn_backend nn_embedded_backend = {
    .compile = compile,
    .release = release,
    .execute = execute,
    .cancel = cancel,
    .create_burst = create_burst,
    .release_burst = release_burst,
    .create_state = create_state,
    .clone_state = clone_state,
    .check_state = check_state,
    .release_state = release_state,
    .describe = describe,
    .status = status,
};
