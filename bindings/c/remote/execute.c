#include "bindings/c/remote/execute.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "bindings/c/remote/state.h"
#include "server/protocol/report.h"

/* Where one execution's arguments travel. Those that are not in a shared region are copied: through
 * `block` if there is one, and otherwise through the payloads. */
typedef struct transfer {
    nn_remote_compilation *compilation;
    nn_backend_request *request;
    uint32_t input_count, count;
    nn_placement *places;
    nn_block *block;
    bool uses_payload, may_grow;
    bool abandoned; /* We gave up, but the daemon may yet write the outputs. */
} transfer;

static const nn_argument *argument_at(const transfer *self, uint32_t index) {
    const nn_request *request = &self->request->request;
    return index < self->input_count ? &request->inputs[index]
                                     : &request->outputs[index - self->input_count];
}

static bool is_copied(const transfer *self, uint32_t index) {
    const nn_placement *place = &self->places[index];
    return !place->omitted && place->memory == (self->block ? self->block->handle : 0);
}

/* A daemon that we have given up on may wake and write an output at any later time, so it gets only
 * memory that can then be forsaken, never the caller's own. NULL if the argument must be copied. */
static nn_region *region_to_share(const transfer *self, uint32_t index) {
    nn_region *region = self->request->regions ? self->request->regions[index] : NULL;
    return region && (index < self->input_count || region->replaceable) ? region : NULL;
}

static void forsake_outputs(const transfer *self) {
    if (self->block) self->block->region->forsaken = true;
    for (uint32_t i = self->input_count; i < self->count; i++) {
        nn_region *region = region_to_share(self, i);
        if (region) region->forsaken = true;
    }
}

static void place_arguments(transfer *self) {
    nn_link *link = self->compilation->link;
    const nn_control *control = self->request->request.control;
    size_t copied_bytes = 0;
    for (uint32_t i = 0; i < self->count; i++) {
        const nn_argument *argument = argument_at(self, i);
        nn_placement *place = &self->places[i];
        *place = (nn_placement){.length = MIN(argument->length, NN_MAX_TENSOR_BYTES),
                                .omitted = argument->omitted,
                                .shape = argument->shape};
        if (argument->omitted) continue;
        self->may_grow |= argument->may_grow;
        nn_region *region = region_to_share(self, i);
        if (region) place->memory = nn_share_region(link, region, control);
        if (place->memory) {
            place->offset = (size_t)((unsigned char *)argument->data - region->data);
        } else {
            place->offset = copied_bytes;
            copied_bytes += nn_align_tensor(place->length);
            self->uses_payload = true;
        }
    }
    if (self->uses_payload)
        self->block = nn_pool_take(&self->compilation->pool, link, copied_bytes, control);
    if (!self->block) return;
    self->uses_payload = false;
    for (uint32_t i = 0; i < self->count; i++) {
        nn_placement *place = &self->places[i];
        if (place->omitted || place->memory) continue;
        place->memory = self->block->handle;
        if (i < self->input_count && place->length)
            memcpy(self->block->region->data + place->offset, argument_at(self, i)->data,
                   place->length);
    }
}

static size_t actual_bytes(const transfer *self, uint32_t output) {
    const nn_argument *argument = &self->request->request.outputs[output];
    return nn_tensor_bytes(
        &(nn_tensor){.type = self->compilation->output_types[output], .shape = argument->shape});
}

/* Whatever follows the tensor in the caller's buffer is left alone. */
static size_t output_bytes(const transfer *self, uint32_t output) {
    if (self->request->request.outputs[output].grown) return 0;
    return MIN(actual_bytes(self, output), self->places[self->input_count + output].length);
}

static int take_grown(nn_argument *output, size_t length, const nn_placement *reported,
                      const nn_exchange *exchange, nn_error *error) {
    NN_TRY(nn_check_range(reported->offset, length, exchange->reply.length, "reply", error));
    output->grown = malloc(length);
    if (!output->grown) return nn_out_of_memory(error);
    memcpy(output->grown, exchange->reply.payload + reported->offset, length);
    return 0;
}

static void copy_outputs_from_block(const transfer *self) {
    for (uint32_t i = self->input_count; i < self->count; i++) {
        size_t length = output_bytes(self, i - self->input_count);
        if (is_copied(self, i) && length)
            memcpy(argument_at(self, i)->data, self->block->region->data + self->places[i].offset,
                   length);
    }
}

static int read_outputs(const transfer *self, const nn_exchange *exchange, bool computed,
                        nn_error *error) {
    const nn_request *request = &self->request->request;
    json_object *list = nn_json_field(exchange->result, "outputs");
    if (!json_object_is_type(list, json_type_array) ||
        json_object_array_length(list) != request->output_count)
        return nn_fail(error, ANEURALNETWORKS_OP_FAILED, "the daemon's reply lacks the outputs");
    for (uint32_t i = 0; i < request->output_count; i++) {
        nn_placement reported;
        NN_TRY(nn_placement_read(json_object_array_get_idx(list, i), &reported, error));
        request->outputs[i].shape = reported.shape;
        nn_argument *output = &request->outputs[i];
        if (computed && output->may_grow && actual_bytes(self, i) > output->length)
            NN_TRY(take_grown(output, actual_bytes(self, i), &reported, exchange, error));
        if (output->grown) self->compilation->has_outgrown = true;
        size_t length = output_bytes(self, i);
        if (!computed || !self->uses_payload || !is_copied(self, self->input_count + i) || !length)
            continue;
        NN_TRY(nn_check_range(reported.offset, length, exchange->reply.length, "reply", error));
        memcpy(request->outputs[i].data, exchange->reply.payload + reported.offset, length);
    }
    return 0;
}

static json_object *describe_execution(const transfer *self) {
    json_object *params = nn_params_with("compilation", self->compilation->handle);
    json_object *inputs = nn_json_put(params, "inputs", json_object_new_array());
    json_object *outputs = nn_json_put(params, "outputs", json_object_new_array());
    for (uint32_t i = 0; i < self->count; i++) {
        json_object *place = nn_placement_write(&self->places[i]);
        if (argument_at(self, i)->may_grow) nn_json_put_flag(place, "may_grow", true);
        nn_json_append(i < self->input_count ? inputs : outputs, place);
    }
    uint64_t loop_timeout_ns = self->request->request.loop_timeout_ns;
    if (loop_timeout_ns)
        nn_json_put_number(params, "loop_timeout_ns", MIN(loop_timeout_ns, INT64_MAX));
    if (self->request->profile_json) nn_json_put_flag(params, "profile", true);
    if (self->request->state)
        nn_remote_state_put(params, self->request->state, self->request->request.versions);
    return params;
}

/* `parts` has room for each input and the padding after it. */
static size_t gather_inputs(const transfer *self, struct iovec *parts) {
    static const char zeros[NN_TENSOR_ALIGNMENT];
    size_t count = 0;
    for (uint32_t i = 0; i < self->input_count; i++) {
        if (!is_copied(self, i)) continue;
        size_t length = self->places[i].length;
        parts[count++] = (struct iovec){argument_at(self, i)->data, length};
        parts[count++] = (struct iovec){(void *)zeros, nn_align_tensor(length) - length};
    }
    return count;
}

static int execute_by_socket(transfer *self, nn_error *error) {
    nn_backend_request *request = self->request;
    struct iovec *parts =
        self->uses_payload ? calloc(2 * (size_t)self->input_count + 1, sizeof *parts) : NULL;
    if (self->uses_payload && !parts) return nn_out_of_memory(error);
    nn_exchange exchange = {NN_COMPILATION_EXECUTE, describe_execution(self), parts,
                            parts ? gather_inputs(self, parts) : 0,
                            .control = request->request.control};
    int code = nn_link_call(self->compilation->link, &exchange, error);
    self->abandoned = exchange.abandoned;
    request->compute_ns = json_object_get_uint64(nn_json_field(exchange.result, "compute_ns"));
    if ((!code || code == ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE) &&
        read_outputs(self, &exchange, !code, error))
        code = error->code;
    if (!code && request->profile_json)
        code = nn_report_text(json_object_get(nn_json_field(exchange.result, "profile")),
                              request->profile_json, error);
    nn_exchange_clear(&exchange);
    free(parts);
    return code;
}

/* A mailbox cannot return an output that outgrows its room. The many short steps on a state take
 * that chance, until one loses. */
static bool suits_mailbox(const transfer *self) {
    if (self->may_grow && (!self->request->state || self->compilation->has_outgrown)) return false;
    return !self->uses_payload && !self->request->profile_json &&
           self->count <= NN_MAILBOX_PLACEMENTS;
}

static int execute_by_best_route(transfer *self, nn_error *error) {
    nn_backend_request *request = self->request;
    if (!suits_mailbox(self)) return execute_by_socket(self, error);
    const nn_control *control = request->request.control;
    nn_remote_burst *burst = (nn_remote_burst *)request->burst;
    if (burst && nn_burst_open(burst, control))
        return nn_burst_execute(burst, self->places, request, &self->abandoned, error);

    nn_remote_compilation *compilation = self->compilation;
    burst =
        nn_standing_take(&compilation->standing, compilation->link, compilation->handle, control);
    if (!burst) return execute_by_socket(self, error);
    int code = nn_burst_execute(burst, self->places, request, &self->abandoned, error);
    nn_standing_give_back(&compilation->standing);
    return code;
}

int nn_remote_execute(nn_backend_compilation *compilation, nn_backend_request *request,
                      nn_error *error) {
    transfer self = {.compilation = (nn_remote_compilation *)compilation,
                     .request = request,
                     .input_count = request->request.input_count,
                     .count = request->request.input_count + request->request.output_count};
    NN_TRY(nn_link_check_owner(self.compilation->link, error));
    if (request->state)
        NN_TRY(nn_remote_state_check_link(request->state, self.compilation->link, error));
    self.places = reallocarray(NULL, (size_t)self.count + 1, sizeof *self.places);
    if (!self.places) return nn_out_of_memory(error);
    place_arguments(&self);

    bool takes_chance = self.may_grow && suits_mailbox(&self);
    int code = execute_by_best_route(&self, error);
    if (takes_chance && code == ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE) {
        request->request.versions.to++;
        code = execute_by_socket(&self, error);
    }
    if (self.abandoned) forsake_outputs(&self);
    if (self.block) {
        if (!code) copy_outputs_from_block(&self);
        nn_pool_give_back(&self.compilation->pool, self.block);
    }
    free(self.places);
    return code;
}
