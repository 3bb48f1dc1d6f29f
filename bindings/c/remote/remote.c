/* The back end that runs work in a daemon. */
#include <stdlib.h>

#include "bindings/c/remote/dial.h"
#include "bindings/c/remote/execute.h"
#include "bindings/c/remote/state.h"
#include "bindings/c/remote/upload.h"
#include "server/protocol/report.h"

static const nn_backend remote_backend;

static const char *priority_word(int32_t priority) {
    return nn_priority_words[priority == ANEURALNETWORKS_PRIORITY_LOW    ? NN_PRIORITY_LOW
                             : priority == ANEURALNETWORKS_PRIORITY_HIGH ? NN_PRIORITY_HIGH
                                                                         : NN_PRIORITY_MEDIUM];
}

static void release(nn_backend_compilation *compilation) {
    nn_remote_compilation *self = (nn_remote_compilation *)compilation;
    nn_link_release_object(self->link, self->handle);
    nn_standing_clear(&self->standing);
    nn_pool_clear(&self->pool);
    nn_link_release(self->link);
    free(self);
}

static int compile_in_daemon(nn_remote_compilation *self, const nn_model *model,
                             const nn_compile_options *options, const char *priority,
                             const nn_control *control, nn_error *error) {
    uint32_t uploaded = 0;
    NN_TRY(nn_upload_model(self->link, model, priority, control, &uploaded, error));
    json_object *params = nn_params_with("model", uploaded);
    nn_json_put_text(params, "device", nn_device_words[options->device]);
    nn_json_put_text(params, "precision", nn_precision_words[options->precision]);
    nn_json_put_text(params, "priority", priority);
    nn_json_put_flag(params, "low_power", options->low_power);
    nn_json_put_number(params, "threads", options->threads);
    json_object *carried = nn_json_put(params, "carried", json_object_new_array());
    for (uint32_t i = 0; i < options->carried.count; i++)
        nn_json_append(carried, json_object_new_string(options->carried.items[i]));
    nn_exchange exchange = {NN_COMPILATION_CREATE, params, .control = control};
    int code = nn_link_create_object(self->link, &exchange, &self->handle, error);
    /* The daemon then keeps only the packed weights, which its clients share. */
    nn_link_release_object(self->link, uploaded);
    return code;
}

static int compile(const nn_model *model, const nn_compile_options *options, int32_t priority,
                   nn_control *control, nn_backend_compilation **compilation, nn_error *error) {
    nn_remote_compilation *self = malloc(sizeof *self + model->outputs.count * sizeof(int32_t));
    if (!self) return nn_out_of_memory(error);
    *self = (nn_remote_compilation){.base.backend = &remote_backend,
                                    .link = nn_current_link(),
                                    .pool.lock = PTHREAD_MUTEX_INITIALIZER};
    for (uint32_t i = 0; i < model->outputs.count; i++)
        self->output_types[i] = model->operands[model->outputs.items[i]].tensor.type;
    int code = compile_in_daemon(self, model, options, priority_word(priority), control, error);
    if (code)
        release(&self->base);
    else
        *compilation = &self->base;
    return code;
}

static void cancel(nn_backend_compilation *compilation, nn_control *control) {
    nn_link_cancel(((nn_remote_compilation *)compilation)->link, control);
}

static int create_burst(nn_backend_compilation *compilation, nn_backend_burst **burst,
                        nn_error *error) {
    const nn_remote_compilation *self = (nn_remote_compilation *)compilation;
    NN_TRY(nn_link_check_alive(self->link, error));
    nn_remote_burst *created = nn_burst_create(self->link, self->handle);
    if (!created) return nn_out_of_memory(error);
    nn_burst_open(created, NULL);
    created->base.compilation = compilation;
    *burst = &created->base;
    return 0;
}

static void release_burst(nn_backend_burst *burst) {
    nn_burst_destroy((nn_remote_burst *)burst);
}

static int create_state(nn_backend_compilation *compilation, const nn_control *control,
                        nn_backend_state **state, nn_error *error) {
    return nn_remote_state_create(&remote_backend, ((nn_remote_compilation *)compilation)->link,
                                  control, state, error);
}

static int call_for_text(nn_link *link, nn_method method, json_object *params, char **json,
                         nn_error *error) {
    nn_exchange exchange = {method, params};
    int code = nn_link_call(link, &exchange, error);
    if (!code) code = nn_report_text(json_object_get(exchange.result), json, error);
    nn_exchange_clear(&exchange);
    return code;
}

static int describe(nn_backend_compilation *compilation, char **json, nn_error *error) {
    const nn_remote_compilation *self = (nn_remote_compilation *)compilation;
    return call_for_text(self->link, NN_COMPILATION_DESCRIBE,
                         nn_params_with("compilation", self->handle), json, error);
}

static int status(char **json, nn_error *error) {
    nn_link *link = nn_current_link();
    int code = call_for_text(link, NN_DAEMON_STATUS, json_object_new_object(), json, error);
    nn_link_release(link);
    return code;
}

static const nn_backend remote_backend = {
    .compile = compile,
    .release = release,
    .execute = nn_remote_execute,
    .cancel = cancel,
    .create_burst = create_burst,
    .release_burst = release_burst,
    .create_state = create_state,
    .clone_state = nn_remote_state_clone,
    .check_state = nn_remote_state_check,
    .release_state = nn_remote_state_release,
    .describe = describe,
    .status = status,
};

int nn_remote_backend(const char *address, const nn_control *control, const nn_backend **backend,
                      nn_error *error) {
    NN_TRY(nn_dial(address, control, error));
    *backend = &remote_backend;
    return 0;
}
