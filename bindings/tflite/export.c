/* Hands a graph to the C API. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bindings/tflite/graph.h"

enum { CONSTANT_ALIGNMENT = 64 };

/* Constants that the import made, which must outlive it as the file's own do. */
typedef struct spill {
    int descriptor;
    size_t size;
    ANeuralNetworksMemory *memory;
} spill;

typedef struct exporter {
    tfl_graph *graph;
    const ANeuralNetworksMemory *file;
    const unsigned char *file_data;
    size_t file_size;
    ANeuralNetworksModel *model, *child;
    uint32_t operand_count;
    tfl_values spilled;
    spill spill;
} exporter;

static void check(exporter *state, int result) {
    if (!result) return;
    nn_fail(&state->graph->session->error, result, "%s", nnapid_last_error());
    tfl_unwind(state->graph->session);
}

static size_t padded_size(const tfl_value *value) {
    return (nn_tensor_bytes(&value->tensor) + CONSTANT_ALIGNMENT - 1) & -(size_t)CONSTANT_ALIGNMENT;
}

static void set_value(exporter *state, tfl_value *value, int32_t index) {
    const nn_tensor *tensor = &value->tensor;
    size_t bytes = nn_tensor_bytes(tensor);
    size_t offset = (uintptr_t)tensor->data - (uintptr_t)state->file_data;
    if (!bytes) tfl_refuse(state->graph->session, "an operator reads an empty constant");
    if (bytes <= ANEURALNETWORKS_MAX_SIZE_OF_IMMEDIATELY_COPIED_VALUES)
        check(state,
              ANeuralNetworksModel_setOperandValue(state->model, index, tensor->data, bytes));
    else if (offset < state->file_size)
        check(state, ANeuralNetworksModel_setOperandValueFromMemory(state->model, index,
                                                                    state->file, offset, bytes));
    else
        tfl_append(state->graph, &state->spilled, value);
}

static void set_subgraph(exporter *state, tfl_graph *subgraph, int32_t index) {
    state->child = tfl_export(subgraph, state->file, state->file_data, state->file_size);
    check(state, ANeuralNetworksModel_setOperandValueFromModel(state->model, index, state->child));
    ANeuralNetworksModel_free(state->child);
    state->child = NULL;
}

static uint32_t operand_of(exporter *state, tfl_value *value) {
    if (value->operand_number) return value->operand_number - 1;
    const nn_tensor *tensor = &value->tensor;
    const nn_channel_quantization *channels = tensor->channels;
    int32_t index = (int32_t)state->operand_count;
    ANeuralNetworksOperandType type = {tensor->type, tensor->shape.rank,
                                       tensor->shape.rank ? tensor->shape.dims : NULL,
                                       tensor->scale, tensor->zero_point};
    check(state, ANeuralNetworksModel_addOperand(state->model, &type));
    value->operand_number = ++state->operand_count;
    if (channels) {
        ANeuralNetworksSymmPerChannelQuantParams scales = {channels->axis, channels->count,
                                                           channels->scales};
        check(state, nnapid_model_set_channel_quantization(state->model, index, &scales,
                                                           channels->zero_points));
    }
    if (value->subgraph)
        set_subgraph(state, value->subgraph, index);
    else if (tensor->omitted)
        check(state, ANeuralNetworksModel_setOperandValue(state->model, index, NULL, 0));
    else if (tensor->data)
        set_value(state, value, index);
    return (uint32_t)index;
}

static const uint32_t *operands_of(exporter *state, tfl_values values) {
    uint32_t *indexes = tfl_allocate(state->graph->session, values.count, sizeof *indexes);
    for (uint32_t i = 0; i < values.count; i++) indexes[i] = operand_of(state, values.items[i]);
    return indexes;
}

bool tfl_write_at(int descriptor, const void *data, size_t size, size_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pwrite(descriptor, (const char *)data + done, size - done, (off_t)(offset + done));
        if (count < 0 && errno != EINTR) return false;
        if (count > 0) done += (size_t)count;
    }
    return true;
}

static _Noreturn void fail_to_spill(exporter *state) {
    nn_fail(&state->graph->session->error, ANEURALNETWORKS_OUT_OF_MEMORY,
            "cannot hold the model's converted constants: %s", strerror(errno));
    tfl_unwind(state->graph->session);
}

static void set_spilled_values(exporter *state) {
    if (!state->spilled.count) return;
    spill *store = &state->spill;
    store->descriptor = memfd_create("nnapid-constants", MFD_CLOEXEC);
    if (store->descriptor < 0) fail_to_spill(state);
    for (uint32_t i = 0; i < state->spilled.count; i++) {
        const tfl_value *value = state->spilled.items[i];
        size_t bytes = nn_tensor_bytes(&value->tensor);
        if (!tfl_write_at(store->descriptor, value->tensor.data, bytes, store->size))
            fail_to_spill(state);
        store->size += padded_size(value);
    }
    if (ftruncate(store->descriptor, (off_t)store->size)) fail_to_spill(state);
    check(state, ANeuralNetworksMemory_createFromFd(store->size, PROT_READ, store->descriptor, 0,
                                                    &store->memory));
    size_t offset = 0;
    for (uint32_t i = 0; i < state->spilled.count; i++) {
        const tfl_value *value = state->spilled.items[i];
        check(state, ANeuralNetworksModel_setOperandValueFromMemory(
                         state->model, (int32_t)value->operand_number - 1, store->memory, offset,
                         nn_tensor_bytes(&value->tensor)));
        offset += padded_size(value);
    }
}

/* NNAPI wants each output to be a different operand that an operation writes. */
static void separate_outputs(tfl_graph *graph) {
    for (uint32_t i = 0; i < graph->outputs.count; i++) {
        tfl_value *output = graph->outputs.items[i];
        if (!output->is_result || output->is_output || output->imaginary) {
            tfl_value *copy = tfl_placeholder(graph, output);
            tfl_add_node(graph, ANEURALNETWORKS_CAST, TFL_VALUES(output), TFL_VALUES(copy));
            graph->outputs.items[i] = output = copy;
        }
        output->is_output = output->needed = true;
    }
}

static bool is_needed(const tfl_node *node) {
    for (uint32_t i = 0; i < node->outputs.count; i++)
        if (node->outputs.items[i]->needed) return true;
    return false;
}

static void build_model(void *context) {
    exporter *state = context;
    tfl_graph *graph = state->graph;
    separate_outputs(graph);
    for (const tfl_node *node = graph->last; node; node = node->previous)
        if (is_needed(node))
            for (uint32_t i = 0; i < node->inputs.count; i++) node->inputs.items[i]->needed = true;

    check(state, ANeuralNetworksModel_create(&state->model));
    check(state, nnapid_model_allow_extensions(state->model));
    const uint32_t *inputs = operands_of(state, graph->inputs);
    for (const tfl_node *node = graph->first; node; node = node->next) {
        if (!is_needed(node)) continue;
        const uint32_t *reads = operands_of(state, node->inputs);
        const uint32_t *writes = operands_of(state, node->outputs);
        check(state, ANeuralNetworksModel_addOperation(state->model, node->code, node->inputs.count,
                                                       reads, node->outputs.count, writes));
    }
    set_spilled_values(state);
    const uint32_t *outputs = operands_of(state, graph->outputs);
    check(state, ANeuralNetworksModel_identifyInputsAndOutputs(
                     state->model, graph->inputs.count, inputs, graph->outputs.count, outputs));
    check(state, ANeuralNetworksModel_finish(state->model));
}

ANeuralNetworksModel *tfl_export(tfl_graph *graph, const ANeuralNetworksMemory *file,
                                 const void *file_data, size_t file_size) {
    exporter state = {graph, file, file_data, file_size, .spill.descriptor = -1};
    bool built = tfl_attempt(graph->session, build_model, &state);
    ANeuralNetworksModel_free(state.child);
    ANeuralNetworksMemory_free(state.spill.memory);
    if (state.spill.descriptor >= 0) close(state.spill.descriptor);
    if (built) return state.model;
    ANeuralNetworksModel_free(state.model);
    tfl_unwind(graph->session);
}
