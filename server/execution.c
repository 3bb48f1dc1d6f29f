#include "server/execution.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "server/protocol/report.h"
#include "server/state.h"

static uint32_t binding_count(const nnd_execution *self) {
    return self->input_count + self->output_count;
}

static void destroy(nnd_object *object) {
    nnd_execution *self = (nnd_execution *)object;
    for (uint32_t i = 0; i < binding_count(self); i++) object_release(self->bindings[i].memory);
    object_release(self->compilation);
}

static const object_class execution_class = {OBJECT_EXECUTION, .destroy = destroy};

static int name_binding(const nnd_execution *self, uint32_t index, nn_error *error) {
    return index < self->input_count
               ? nn_add_context(error, "input %u", index)
               : nn_add_context(error, "output %u", index - self->input_count);
}

int execution_allocate(nnd_compilation *compilation, size_t input_count, size_t output_count,
                       nnd_execution **created, nn_error *error) {
    uint32_t inputs, outputs;
    nn_compilation_inputs(compilation->compiled, &inputs);
    nn_compilation_outputs(compilation->compiled, &outputs);
    if (input_count != inputs || output_count != outputs)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA,
                       "the model has %u inputs and %u outputs, but the execution has %zu and %zu",
                       inputs, outputs, input_count, output_count);
    size_t size = sizeof(nnd_execution) + (input_count + output_count) * sizeof(nnd_binding);
    NN_TRY(object_create(compilation->object.client, &execution_class, size, created, error));
    (*created)->compilation = object_retain(compilation);
    (*created)->input_count = inputs;
    (*created)->output_count = outputs;
    return 0;
}

static int bind_one(nnd_client *client, nnd_binding *binding, bool is_output, nn_error *error) {
    const nn_placement *place = &binding->place;
    if (place->shape.rank > NN_MAX_RANK)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "the rank is %u; the limit is %d",
                       place->shape.rank, NN_MAX_RANK);
    if (place->omitted || !place->memory) return 0;
    NN_TRY(client_find(client, place->memory, OBJECT_MEMORY, &binding->memory, error));
    if (is_output && !binding->memory->writable)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "memory %u is read-only", place->memory);
    return nn_check_range(place->offset, place->length, binding->memory->size, "memory", error);
}

int execution_bind(nnd_execution *self, nn_error *error) {
    for (uint32_t i = 0; i < binding_count(self); i++)
        if (bind_one(self->object.client, &self->bindings[i], i >= self->input_count, error))
            return name_binding(self, i, error);
    return 0;
}

static bool is_in_payload(const nnd_binding *binding) {
    return !binding->place.omitted && !binding->memory;
}

static size_t room_in_reply(const nnd_binding *binding) {
    return MIN(binding->place.length, NN_MAX_TENSOR_BYTES);
}

static int locate_arguments(const nnd_execution *self, execution_run *run, nn_error *error) {
    size_t reply_offset = 0;
    for (uint32_t i = 0; i < binding_count(self); i++) {
        const nnd_binding *binding = &self->bindings[i];
        const nn_placement *place = &binding->place;
        nn_argument *argument = &run->arguments[i];
        argument->omitted = place->omitted;
        if (place->omitted) continue;
        argument->shape = place->shape;
        argument->length = place->length;
        argument->may_grow = binding->may_grow;
        if (binding->memory) {
            argument->data = binding->memory->data + place->offset;
            continue;
        }
        const nnd_payload *payload = i < self->input_count ? run->inputs : run->outputs;
        size_t offset = place->offset;
        if (i >= self->input_count) {
            offset = nn_align_tensor(reply_offset);
            argument->length = room_in_reply(binding);
            reply_offset = offset + argument->length;
        }
        if (nn_check_range(offset, argument->length, payload ? payload->size : 0, "payload", error))
            return name_binding(self, i, error);
        static _Alignas(max_align_t) char nothing;
        argument->data = payload ? (void *)(payload->data + offset) : &nothing;
    }
    return 0;
}

int execution_perform(const nnd_execution *self, execution_run *run, nn_error *error) {
    run->arguments = calloc((size_t)binding_count(self) + 1, sizeof *run->arguments);
    if (!run->arguments) return nn_out_of_memory(error);
    run->request.inputs = run->arguments;
    run->request.outputs = run->arguments + self->input_count;
    run->request.input_count = self->input_count;
    run->request.output_count = self->output_count;
    run->request.loop_timeout_ns = MIN(run->request.loop_timeout_ns, NN_MAXIMUM_LOOP_TIMEOUT_NS);
    NN_TRY(locate_arguments(self, run, error));

    uint64_t start = nn_now_ns();
    int code = nn_execute(self->compilation->compiled, &run->request, error);
    uint64_t end = nn_now_ns();
    run->compute_ns = end - start;
    nnd_client *client = self->object.client;
    client->executions++;
    statistics_add_execution(&client->service->statistics, end - run->arrival_ns, code);
    return code;
}

static int allocate_reply(const nnd_execution *self, nnd_request *request, nn_error *error) {
    size_t size = 0;
    bool needed = false;
    for (uint32_t i = self->input_count; i < binding_count(self); i++) {
        if (!is_in_payload(&self->bindings[i])) continue;
        size = nn_align_tensor(size) + room_in_reply(&self->bindings[i]);
        needed = true;
    }
    return needed ? payload_create(request->client->account, size, &request->reply_payload, error)
                  : 0;
}

static size_t output_bytes(const nnd_execution *self, const nn_argument *outputs, uint32_t index) {
    uint32_t count;
    const nn_tensor *declared = nn_compilation_outputs(self->compilation->compiled, &count);
    nn_tensor actual = {.type = declared[index].type, .shape = outputs[index].shape};
    return outputs[index].omitted ? 0 : nn_tensor_bytes(&actual);
}

/* Gives the request a payload with room for the outputs that have grown, if any have. */
static int enlarge_reply(const nnd_execution *self, const nn_argument *outputs,
                         nnd_request *request, nn_error *error) {
    size_t more = 0, size = request->reply_payload ? request->reply_payload->size : 0;
    for (uint32_t i = 0; i < self->output_count; i++)
        if (outputs[i].grown) more += nn_align_tensor(output_bytes(self, outputs, i));
    if (!more) return 0;
    nnd_payload *larger = NULL;
    NN_TRY(payload_create(request->client->account, nn_align_tensor(size) + more, &larger, error));
    request->reply_payload = larger;
    return 0;
}

/* Reports each output's shape and size, and closes up those in the payload to their real sizes. */
static void report_outputs(const nnd_execution *self, const nn_argument *outputs, bool computed,
                           nnd_request *request) {
    json_object *list = nn_json_put(request->result, "outputs", json_object_new_array());
    for (uint32_t i = 0; i < self->output_count; i++) {
        const nn_argument *output = &outputs[i];
        size_t length = output_bytes(self, outputs, i);
        json_object *entry = nn_json_append(list, json_object_new_object());
        nn_json_put_indexes(entry, "dimensions", output->shape.dims, output->shape.rank);
        nn_json_put_number(entry, "length", length);
        if (!computed || !(output->grown || is_in_payload(&self->bindings[self->input_count + i])))
            continue;
        size_t offset = nn_align_tensor(request->reply_length);
        memmove(request->reply_payload->data + offset, output->grown ? output->grown : output->data,
                length);
        request->reply_length = offset + length;
        nn_json_put_number(entry, "offset", offset);
    }
}

static int compute(nnd_request *request, nn_error *error) {
    const nnd_execution *self = request->subject;
    bool profiled = false;
    execution_run run = {.request.control = &request->job.control,
                         .inputs = request->payload,
                         .arrival_ns = request->arrival_ns};
    NN_TRY(
        nn_json_get_size(request->params, "loop_timeout_ns", &run.request.loop_timeout_ns, error));
    NN_TRY(nn_json_get_flag(request->params, "profile", &profiled, error));
    NN_TRY(allocate_reply(self, request, error));
    run.outputs = request->reply_payload;
    if (profiled && !nn_json_put(request->result, "profile", nn_report_profile(&run.request)))
        return nn_out_of_memory(error);

    nnd_state *state;
    NN_TRY(state_find(request, &state, &run.request.versions, error));
    run.request.state = state ? state->held : NULL;
    int code = execution_perform(self, &run, error);
    if (!code) {
        code = enlarge_reply(self, run.request.outputs, request, error);
        /* A client that names versions does this itself, by starting from the same one again. */
        if (code && state && !run.request.versions.to) nn_state_undo(state->held);
    }
    object_release(state);
    if (!code || code == ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE)
        report_outputs(self, run.request.outputs, !code, request);
    nn_json_put_number(request->result, "compute_ns", run.compute_ns);
    if (request->reply_payload != run.outputs) payload_release((nnd_payload *)run.outputs);
    for (uint32_t i = 0; i < run.request.output_count; i++) free(run.request.outputs[i].grown);
    free(run.arguments);
    return code;
}

/* Makes the request's subject an execution of the parameters' compilation and places. */
static int read_execution(nnd_request *request, nn_error *error) {
    const json_object *params = request->params;
    json_object *inputs = NULL, *outputs = NULL;
    NN_TRY(nn_json_get(params, "inputs", json_type_array, &inputs, error));
    NN_TRY(nn_json_get(params, "outputs", json_type_array, &outputs, error));
    nnd_compilation *compilation = NULL;
    NN_TRY(client_find_named(request->client, params, OBJECT_COMPILATION, &compilation, error));
    nnd_execution *self = NULL;
    int code = execution_allocate(compilation, inputs ? json_object_array_length(inputs) : 0,
                                  outputs ? json_object_array_length(outputs) : 0, &self, error);
    object_release(compilation);
    if (!self) return code;
    request->subject = self;
    for (uint32_t i = 0; i < binding_count(self); i++) {
        const json_object *place = i < self->input_count
                                       ? json_object_array_get_idx(inputs, i)
                                       : json_object_array_get_idx(outputs, i - self->input_count);
        nnd_binding *binding = &self->bindings[i];
        if (nn_placement_read(place, &binding->place, error) ||
            (place && nn_json_get_flag(place, "may_grow", &binding->may_grow, error)))
            return name_binding(self, i, error);
    }
    return execution_bind(self, error);
}

static int defer_compute(nnd_request *request, nn_error *error) {
    const nnd_execution *self = request->subject;
    return request_defer(request, self->compilation->priority, compute, error);
}

int execution_create(nnd_request *request, nn_error *error) {
    NN_TRY(read_execution(request, error));
    return request_return_object(request, request->subject, error);
}

int execution_compute(nnd_request *request, nn_error *error) {
    NN_TRY(client_find_named(request->client, request->params, OBJECT_EXECUTION, &request->subject,
                             error));
    return defer_compute(request, error);
}

int compilation_execute(nnd_request *request, nn_error *error) {
    NN_TRY(read_execution(request, error));
    return defer_compute(request, error);
}
