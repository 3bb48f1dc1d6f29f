#include "bindings/file/entry.h"

#include <string.h>

#include "bindings/c/last_error.h"
#include "bindings/file/carry.h"

/* One run of a format's reader. */
typedef struct pass {
    file_reading reading;
    const file_format *format;
    file_entry *entry;
    const nn_model *model;
    bool is_batching;
} pass;

static nb_values values_of(nb_graph *graph, file_ports first, file_ports second) {
    nb_values values = {0};
    for (uint32_t i = 0; i < first.count + second.count; i++)
        nb_append(graph, &values,
                  (i < first.count ? first.items[i] : second.items[i - first.count]).value);
    return values;
}

static void replace_values(file_ports first, file_ports second, nb_values values) {
    for (uint32_t i = 0; i < values.count; i++) {
        file_port *port = i < first.count ? &first.items[i] : &second.items[i - first.count];
        port->value = values.items[i];
        port->claimed = NULL;
    }
}

/* Each sample has states of its own. */
static void apply_batch(pass *self) {
    file_reading *reading = &self->reading;
    nb_batching batching = reading->batching;
    bool *takes_batch = nb_allocate(&reading->session, self->model->inputs.count, sizeof(bool));
    for (uint32_t i = 0; i < self->model->inputs.count; i++)
        takes_batch[i] = i >= reading->inputs.count || reading->takes_batch[i];
    batching.takes_batch = takes_batch;
    batching.may_take_turns = batching.samples == 1 && reading->sizes.batch_size;
    self->is_batching = true;
    nb_graph *graph = nb_new_graph(&reading->session);
    nb_values outputs = nb_batch(graph, self->model, batching);
    replace_values(reading->inputs, reading->states, graph->inputs);
    replace_values(reading->outputs, reading->next_states, outputs);
    self->model = nb_finish(graph, outputs);
}

static void build(void *context) {
    pass *self = context;
    file_reading *reading = &self->reading;
    nb_graph *graph = reading->graph = nb_new_graph(&reading->session);
    self->format->read(reading);
    if (reading->gaps) nb_refuse(graph->session, "the model cannot run");
    file_carry_ports(reading);
    graph->inputs = values_of(graph, reading->inputs, reading->states);
    self->model = nb_finish(graph, values_of(graph, reading->outputs, reading->next_states));
    if (reading->batching.count > 1 || reading->batching.samples > 1) apply_batch(self);
}

static const char *keep_text(nb_session *storage, const char *text) {
    return text ? nb_duplicate(storage, text, strlen(text) + 1, 1) : NULL;
}

static void describe(nb_session *storage, const file_port *port, file_tensor *item) {
    nn_tensor tensor = port->value->tensor;
    bool is_settled = nn_shape_is_known(&tensor.shape);
    for (uint32_t axis = 0; axis < NN_MAX_RANK; axis++)
        item->shape_signature[axis] =
            axis < tensor.shape.rank ? (int32_t)tensor.shape.dims[axis] : -1;
    nn_tensor claimed = tensor;
    if (port->claimed && nn_merge_shapes(&claimed.shape, port->claimed) &&
        !nn_tensor_check_size(&claimed, &storage->error))
        tensor = claimed;
    memcpy(item->dimensions, nn_shape_to_nnapi(&tensor.shape).dims, sizeof item->dimensions);
    item->tensor = (nnapid_tflite_tensor){
        .name = keep_text(storage, port->name),
        .type = {tensor.type, tensor.shape.rank, item->dimensions,
                 port->scale != 0 ? port->scale : tensor.scale,
                 port->scale != 0 ? port->zero_point : tensor.zero_point},
        .bytes = nn_shape_is_known(&tensor.shape) ? nn_tensor_bytes(&tensor) : 0,
        .alias = keep_text(storage, port->alias),
        .shape_signature = tensor.shape.unranked ? NULL : item->shape_signature,
        .is_settled = is_settled};
}

static file_tensors describe_all(nb_session *storage, file_ports ports) {
    file_tensors list = {nb_allocate(storage, ports.count, sizeof *list.items), ports.count};
    for (uint32_t i = 0; i < list.count; i++) describe(storage, &ports.items[i], &list.items[i]);
    return list;
}

static void keep_description(void *context) {
    const pass *self = context;
    const file_reading *reading = &self->reading;
    file_entry *entry = self->entry;
    nb_session *storage = &entry->storage;
    entry->inputs = describe_all(storage, reading->inputs);
    entry->outputs = describe_all(storage, reading->outputs);
    entry->states = describe_all(storage, reading->states);
    entry->carried_count = reading->carried_count;
    entry->signature = keep_text(storage, reading->signature);
    entry->signature_count = reading->signature_count;
    entry->signatures = nb_allocate(storage, entry->signature_count, sizeof *entry->signatures);
    for (uint32_t i = 0; i < entry->signature_count; i++)
        entry->signatures[i] = keep_text(storage, reading->signatures[i]);
}

static void mark_open_sizes(file_tensors list, file_ports ports) {
    for (uint32_t i = 0; i < list.count; i++) {
        const nn_shape *shape = &ports.items[i].value->tensor.shape;
        for (uint32_t axis = 0; axis < NN_MAX_RANK; axis++)
            if (axis >= shape->rank || shape->dims[axis] == NN_UNKNOWN_SIZE)
                list.items[i].shape_signature[axis] = -1;
    }
}

static int report_failure(pass *self) {
    const file_reading *reading = &self->reading;
    nn_error *error = &self->reading.session.error;
    if (reading->gaps && !reading->session.fatal) {
        char text[4096];
        file_describe_gaps(reading, text, sizeof text);
        return nn_fail_at_length(ANEURALNETWORKS_BAD_DATA, text);
    }
    if (self->is_batching)
        nn_add_context(error, "the model is made for a first size of %u, and cannot take %u%s",
                       reading->batching.samples, reading->batching.count,
                       reading->sizes.batch_size ? "" : " but as a batch size");
    return nn_fail(nn_last_error(), error->code, "%s", error->message);
}

static bool run(pass *self, const file_reading *request) {
    nb_end_session(&self->reading.session);
    self->reading = *request;
    self->reading.session =
        (nb_session){.budget = FILE_BASE_BUDGET + FILE_BUDGET_PER_BYTE * request->size};
    self->is_batching = false;
    return nb_attempt(&self->reading.session, build, self);
}

/* A file that stores sizes for its open ones is read twice: at those, which describes its outputs,
 * and then with them open. If some operator cannot leave them open, the stored ones stay. */
static int read_passes(pass *self, file_reading request) {
    file_entry *entry = self->entry;
    const file_reading *reading = &self->reading;
    bool is_read = run(self, &request);
    if (!is_read && self->is_batching && reading->batching.samples > 1 &&
        !request.sizes.batch_size) {
        request.resizes_plainly = true;
        is_read = run(self, &request);
    }
    bool may_open = reading->has_usual_sizes && !reading->batching.count;
    request.leaves_sizes_open = true;
    if (!is_read) {
        /* The stored sizes are often just 1, which may be too small for the model's windows. */
        int code = report_failure(self);
        if (!may_open || !run(self, &request)) return code;
        may_open = false;
    }
    entry->model = nn_model_retain(self->model);
    if (!nb_attempt(&entry->storage, keep_description, self))
        return nn_out_of_memory(nn_last_error());
    if (!may_open || !run(self, &request) || reading->states.count != entry->states.count) return 0;
    nn_model_release(entry->model);
    entry->model = nn_model_retain(self->model);
    mark_open_sizes(entry->inputs, reading->inputs);
    mark_open_sizes(entry->outputs, reading->outputs);
    return 0;
}

int file_read_entry(const file_format *format, const file_reading *request, file_entry *entry) {
    pass self = {.format = format, .entry = entry};
    entry->storage.budget = SIZE_MAX;
    int code = read_passes(&self, *request);
    nb_end_session(&self.reading.session);
    return code;
}

void file_end_entry(file_entry *entry) {
    nn_model_release(entry->model);
    nb_end_session(&entry->storage);
}
