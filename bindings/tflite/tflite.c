/* The nnapid_tflite calls: from a file to a finished model and the description of its ends. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bindings/c/last_error.h"
#include "bindings/tflite/import.h"
#include "bindings/tflite/tensors.h"

/* What an import may allocate: sparse and packed constants grow, and so does a bare graph. */
enum { BASE_BUDGET = 256 << 20, BUDGET_PER_FILE_BYTE = 64 };

typedef struct port {
    nnapid_tflite_tensor tensor;
    nn_shape shape;
} port;

typedef struct ports {
    port *items;
    uint32_t count;
} ports;

struct nnapid_tflite {
    tfl_session storage;
    ANeuralNetworksModel *model;
    ports inputs, outputs, states;
};

typedef struct loader {
    tfl_import import;
    nnapid_tflite_sizes sizes;
    ANeuralNetworksMemory *memory;
    nnapid_tflite *result;
} loader;

static ports new_ports(tfl_session *session, uint32_t capacity) {
    return (ports){tfl_allocate(session, capacity, sizeof(port))};
}

static void describe(ports *list, const char *name, const tfl_value *value, bool may_be_scalar) {
    const nn_tensor *tensor = &value->tensor;
    port *added = &list->items[list->count++];
    added->shape = tensor->shape;
    if (may_be_scalar && nn_shape_equal(&added->shape, &(nn_shape){1, {1}})) added->shape.rank = 0;
    added->tensor =
        (nnapid_tflite_tensor){name,
                               {tensor->type, added->shape.rank, added->shape.dims, tensor->scale,
                                tensor->zero_point + value->int16_zero_point},
                               value->dynamic ? 0 : nn_tensor_bytes(tensor)};
}

static fb_table end_tensor(fb_table subgraph, int field, uint32_t position) {
    int64_t index = fb_signed_item(fb_ints(subgraph, field), position);
    return fb_table_item(fb_tables(subgraph, TFL_SUBGRAPH_TENSORS), (size_t)index);
}

static ports describe_ends(tfl_session *session, fb_table subgraph, int field, tfl_values values) {
    ports list = new_ports(session, values.count);
    for (uint32_t i = 0; i < values.count; i++) {
        fb_table tensor = end_tensor(subgraph, field, i);
        describe(&list, fb_text(tensor, TFL_TENSOR_NAME), values.items[i],
                 !fb_ints(tensor, TFL_TENSOR_SHAPE).count && !values.items[i]->is_vector);
    }
    return list;
}

static bool has_open_batch(fb_table tensor) {
    fb_vector signature = fb_ints(tensor, TFL_TENSOR_SIGNATURE);
    return signature.count && fb_signed_item(signature, 0) < 0;
}

static void resize_input(tfl_import *import, uint32_t index, nn_shape *shape,
                         const ANeuralNetworksOperandType *wanted) {
    if (!wanted->dimensionCount) return;
    if (wanted->dimensionCount != shape->rank || !wanted->dimensions)
        tfl_refuse(&import->session, "input %u needs %u dimensions, not %u", index, shape->rank,
                   wanted->dimensions ? wanted->dimensionCount : 0);
    if (!index && shape->rank > 1 && wanted->dimensions[0] != shape->dims[0])
        import->batch_size = wanted->dimensions[0];
    for (uint32_t axis = 0; axis < shape->rank; axis++) {
        shape->dims[axis] = wanted->dimensions[axis];
        if (!shape->dims[axis])
            tfl_refuse(&import->session, "input %u cannot have a size of 0", index);
    }
}

/* The batch goes to the inputs whose first size the file leaves open. If it leaves none open, it
 * goes to all but the lists and scalars. */
static void declare_inputs(tfl_import *import, fb_table subgraph, nnapid_tflite_sizes sizes) {
    tfl_graph *graph = import->main;
    uint32_t count = fb_ints(subgraph, TFL_SUBGRAPH_INPUTS).count;
    if (sizes.shape_count > count)
        tfl_refuse(graph->session, "there are %u shapes for %u inputs", sizes.shape_count, count);
    import->batch_size = sizes.batch_size;
    import->is_resized = sizes.batch_size || sizes.shape_count;
    bool any_open = false;
    for (uint32_t i = 0; i < count; i++)
        any_open |= has_open_batch(end_tensor(subgraph, TFL_SUBGRAPH_INPUTS, i));
    for (uint32_t i = 0; i < count; i++) {
        fb_table tensor = end_tensor(subgraph, TFL_SUBGRAPH_INPUTS, i);
        tfl_value *input = tfl_placeholder(graph, tfl_declare_tensor(graph, tensor));
        nn_shape *shape = &input->tensor.shape;
        if (sizes.batch_size && (any_open ? has_open_batch(tensor) : shape->rank > 1))
            shape->dims[0] = sizes.batch_size;
        if (i < sizes.shape_count) resize_input(import, i, shape, &sizes.shapes[i]);
        tfl_check_size(graph, input);
        tfl_append(graph, &graph->inputs, input);
    }
}

static ports connect_states(tfl_import *import) {
    tfl_graph *graph = import->main;
    tfl_values results = graph->outputs;
    graph->outputs = (tfl_values){0};
    for (uint32_t i = 0; i < results.count; i++)
        tfl_append(graph, &graph->outputs, results.items[i]);
    uint32_t count = 0;
    for (const tfl_variable *state = import->variables; state; state = state->next) count++;
    ports states = new_ports(graph->session, count);
    for (const tfl_variable *state = import->variables; state; state = state->next) {
        if (!state->input) continue;
        describe(&states, state->name, state->input, false);
        tfl_append(graph, &graph->inputs, state->input);
        tfl_append(graph, &graph->outputs,
                   tfl_reshape(graph, tfl_convert(graph, state->current, state->input),
                               state->input->tensor.shape));
    }
    return states;
}

static void lower_model(void *context) {
    loader *load = context;
    tfl_import *import = &load->import;
    tfl_session *session = &import->session;
    int32_t version = fb_int(fb_root(&import->file), TFL_MODEL_VERSION, 0);
    if (version != TFL_SCHEMA_VERSION)
        tfl_refuse(session, "the model has format version %d, not %d", version, TFL_SCHEMA_VERSION);

    fb_table subgraph = tfl_subgraph(import, 0);
    tfl_graph *graph = import->main = tfl_new_graph(session);
    declare_inputs(import, subgraph, load->sizes);
    graph->outputs = tfl_lower_subgraph(import, graph, subgraph, graph->inputs);
    if (import->gaps) tfl_refuse(session, "the model cannot run");

    nnapid_tflite *result = load->result;
    result->inputs = describe_ends(session, subgraph, TFL_SUBGRAPH_INPUTS, graph->inputs);
    result->outputs = describe_ends(session, subgraph, TFL_SUBGRAPH_OUTPUTS, graph->outputs);
    result->states = connect_states(import);
    result->model = tfl_export(graph, load->memory, import->file.data, import->file.size);
}

/* Moves the descriptions out of the import's memory, which is about to go. */
static void keep_ports(void *context) {
    nnapid_tflite *result = context;
    ports *lists[] = {&result->inputs, &result->outputs, &result->states};
    for (size_t i = 0; i < NN_COUNT(lists); i++) {
        ports *list = lists[i];
        list->items = tfl_duplicate(&result->storage, list->items, list->count, sizeof(port));
        for (port *item = list->items; item < list->items + list->count; item++) {
            const char *name = item->tensor.name;
            item->tensor.name = tfl_duplicate(&result->storage, name, strlen(name) + 1, 1);
            item->tensor.type.dimensions = item->shape.dims;
        }
    }
}

/* False if the list did not fit. */
static bool list_gaps(const tfl_gap *gap, int reason_length, char *text, size_t room) {
    size_t used = (size_t)snprintf(text, room, "the model needs what nnapid cannot run: ");
    for (; gap && used < room; gap = gap->next) {
        const char *separator = gap->next ? ", " : "";
        if (gap->reason && reason_length)
            used += (size_t)snprintf(text + used, room - used, "%s (%.*s)%s", gap->name,
                                     reason_length, gap->reason, separator);
        else
            used += (size_t)snprintf(text + used, room - used, "%s%s", gap->name, separator);
    }
    return used < room;
}

static int report_failure(const tfl_import *import) {
    const nn_error *error = &import->session.error;
    if (!import->gaps || import->session.fatal)
        return nn_fail(nn_last_error(), error->code, "%s", error->message);
    /* The names matter more than the reasons. */
    char text[4096];
    if (!list_gaps(import->gaps, sizeof error->message, text, sizeof text) &&
        !list_gaps(import->gaps, 0, text, sizeof text))
        memcpy(text + sizeof text - sizeof "...", "...", sizeof "...");
    return nn_fail_at_length(ANEURALNETWORKS_BAD_DATA, text);
}

static int load_mapped(loader *load, nnapid_tflite **tflite) {
    const fb_bytes *file = &load->import.file;
    if (memcmp(file->data + 4, "TFL3", 4) != 0)
        return NN_REFUSE(BAD_DATA, "this is not a .tflite model: it lacks the TFL3 mark");
    nnapid_tflite *result = load->result = calloc(1, sizeof *result);
    if (!result) return nn_out_of_memory(nn_last_error());
    result->storage.budget = SIZE_MAX;
    int code = 0;
    if (!tfl_attempt(&load->import.session, lower_model, load))
        code = report_failure(&load->import);
    else if (!tfl_attempt(&result->storage, keep_ports, result))
        code = nn_out_of_memory(nn_last_error());
    tfl_end_session(&load->import.session);
    if (code)
        nnapid_tflite_free(result);
    else
        *tflite = result;
    return code;
}

/* The file is mapped twice: here while it is parsed, and as the memory that the model's weights
 * refer to, which goes when the model and whatever still needs them do. */
static int load_descriptor(int descriptor, size_t size, const nnapid_tflite_sizes *sizes,
                           nnapid_tflite **tflite) {
    if (sizes && sizes->shape_count && !sizes->shapes)
        return NN_REFUSE(UNEXPECTED_NULL, "shapes is NULL");
    if (size < 8) return NN_REFUSE(BAD_DATA, "this is not a .tflite model: it has %zu bytes", size);

    void *data = mmap(NULL, size, PROT_READ, MAP_SHARED, descriptor, 0);
    if (data == MAP_FAILED) return NN_REFUSE(UNMAPPABLE, "cannot map it: %s", strerror(errno));
    loader load = {{.session.budget = BASE_BUDGET + BUDGET_PER_FILE_BYTE * size,
                    .file = {&load.import.session, data, size}},
                   sizes ? *sizes : (nnapid_tflite_sizes){0}};
    int code = ANeuralNetworksMemory_createFromFd(size, PROT_READ, descriptor, 0, &load.memory);
    if (!code) code = load_mapped(&load, tflite);
    ANeuralNetworksMemory_free(load.memory);
    munmap(data, size);
    return code;
}

int nnapid_tflite_open(const char *path, const nnapid_tflite_sizes *sizes, nnapid_tflite **tflite) {
    NN_NOT_NULL(tflite);
    *tflite = NULL;
    NN_NOT_NULL(path);
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    int code;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        code = NN_REFUSE(BAD_DATA, "cannot open %s: %s", path, strerror(errno));
    else if (!S_ISREG(status.st_mode))
        code = NN_REFUSE(BAD_DATA, "%s is not a regular file", path);
    else
        code = load_descriptor(descriptor, (size_t)status.st_size, sizes, tflite);
    if (descriptor >= 0) close(descriptor);
    return code;
}

int nnapid_tflite_read(const void *data, size_t size, const nnapid_tflite_sizes *sizes,
                       nnapid_tflite **tflite) {
    NN_NOT_NULL(tflite);
    *tflite = NULL;
    if (size) NN_NOT_NULL(data);
    int descriptor = memfd_create("nnapid-model", MFD_CLOEXEC);
    int code = descriptor >= 0 && tfl_write_at(descriptor, data, size, 0)
                   ? load_descriptor(descriptor, size, sizes, tflite)
                   : NN_REFUSE(OUT_OF_MEMORY, "cannot copy the model: %s", strerror(errno));
    if (descriptor >= 0) close(descriptor);
    return code;
}

void nnapid_tflite_free(nnapid_tflite *tflite) {
    if (!tflite) return;
    ANeuralNetworksModel_free(tflite->model);
    tfl_end_session(&tflite->storage);
    free(tflite);
}

ANeuralNetworksModel *nnapid_tflite_model(const nnapid_tflite *tflite) {
    return tflite ? tflite->model : NULL;
}

static const nnapid_tflite_tensor *port_at(ports list, uint32_t index) {
    return index < list.count ? &list.items[index].tensor : NULL;
}

const nnapid_tflite_tensor *nnapid_tflite_input(const nnapid_tflite *tflite, uint32_t index) {
    return tflite ? port_at(tflite->inputs, index) : NULL;
}

const nnapid_tflite_tensor *nnapid_tflite_output(const nnapid_tflite *tflite, uint32_t index) {
    return tflite ? port_at(tflite->outputs, index) : NULL;
}

const nnapid_tflite_tensor *nnapid_tflite_state(const nnapid_tflite *tflite, uint32_t index) {
    return tflite ? port_at(tflite->states, index) : NULL;
}
