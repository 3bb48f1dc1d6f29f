#include "server/compilation.h"

#include <inttypes.h>
#include <stdlib.h>

#include "server/model.h"
#include "server/protocol/report.h"

static void destroy(nnd_object *object) {
    nnd_compilation *self = (nnd_compilation *)object;
    if (self->compiled) nn_compilation_release(self->compiled);
    object_release(self->constants);
}

static const object_class compilation_class = {OBJECT_COMPILATION, .destroy = destroy};

static int read_options(const json_object *params, nn_compile_options *options, nn_error *error) {
    uint32_t device = NN_DEVICE_CPU, precision = NNAPID_PRECISION_DEFAULT;
    NN_TRY(nn_json_get_word(params, "device", nn_device_words, &device, error));
    NN_TRY(nn_json_get_word(params, "precision", nn_precision_words, &precision, error));
    options->device = device;
    options->precision = precision;
    NN_TRY(nn_json_get_flag(params, "low_power", &options->low_power, error));
    return nn_json_get_index(params, "threads", &options->threads, error);
}

/* The caller frees the list, also after a failure. */
static int read_carried(const json_object *params, nn_names *names, nn_error *error) {
    json_object *list = NULL;
    NN_TRY(nn_json_get(params, "carried", json_type_array, &list, error));
    size_t count = list ? json_object_array_length(list) : 0;
    names->items = (const char **)calloc(count + 1, sizeof *names->items);
    if (!names->items) return nn_out_of_memory(error);
    for (; names->count < count; names->count++) {
        json_object *name = json_object_array_get_idx(list, names->count);
        if (!json_object_is_type(name, json_type_string))
            return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "\"carried\" must be a list of names");
        names->items[names->count] = json_object_get_string(name);
    }
    return 0;
}

static int compile(nnd_request *request, nn_error *error) {
    nnd_client *client = request->client;
    const nnd_model *model = request->subject;
    const nn_model *graph = model->graph;
    nn_compile_options options = {.allowance = &client->account->allowance};
    NN_TRY(read_options(request->params, &options, error));
    nnd_compilation *self = NULL;
    NN_TRY(object_create(client, &compilation_class, sizeof *self, &self, error));
    self->priority = request->job.flow->priority;
    if (model->constants && constants_are_in_files(model->constants))
        self->constants = object_retain(model->constants);
    /* A plan keeps about as much of the graph as the model has, which may now be released. */
    int code = object_charge(&self->object, graph->operand_count * sizeof(nn_operand), error);
    if (!code) code = read_carried(request->params, &options.carried, error);
    if (!code)
        code = nn_compile(client->service->engine, graph, &options, &request->job.control,
                          &self->compiled, error);
    free((void *)options.carried.items);
    if (!code) code = request_return_object(request, self, error);
    if (!code) nn_json_put_text(request->result, "priority", nn_priority_words[self->priority]);
    if (!code)
        log_line(LEVEL_DEBUG, "client %" PRIu64 ": compiled %u operations in %.1f ms", client->id,
                 graph->operation_count, (double)(nn_now_ns() - request->arrival_ns) / 1e6);
    object_release(self);
    return code;
}

int compilation_create(nnd_request *request, nn_error *error) {
    uint32_t priority = NN_PRIORITY_MEDIUM;
    const json_object *params = request->params;
    NN_TRY(nn_json_get_word(params, "priority", nn_priority_words, &priority, error));
    NN_TRY(client_find_named(request->client, params, OBJECT_MODEL, &request->subject, error));
    return request_defer(request, priority, compile, error);
}

static int describe(nnd_request *request, nn_error *error) {
    json_object *report = nn_report_compilation(((nnd_compilation *)request->subject)->compiled);
    if (!report) return nn_out_of_memory(error);
    json_object_put(request->result);
    request->result = report;
    return 0;
}

int compilation_describe(nnd_request *request, nn_error *error) {
    NN_TRY(client_find_named(request->client, request->params, OBJECT_COMPILATION,
                             &request->subject, error));
    return request_defer(request, ((nnd_compilation *)request->subject)->priority, describe, error);
}
