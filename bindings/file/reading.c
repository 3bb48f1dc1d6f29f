#include "bindings/file/reading.h"

#include <inttypes.h>
#include <string.h>

#include "bindings/file/source.h"

/* The list with room for one more item. */
static void *grown(nb_session *session, void *items, uint32_t count, size_t size) {
    if (count & (count - 1)) return items;
    void *larger = nb_allocate(session, count ? 2 * (size_t)count : 1, size);
    return count ? memcpy(larger, items, count * size) : larger;
}

static void add_port(file_reading *reading, file_ports *ports, file_port port) {
    ports->items = grown(&reading->session, ports->items, ports->count, sizeof port);
    ports->items[ports->count++] = port;
}

void file_add_output(file_reading *reading, file_port port) {
    add_port(reading, &reading->outputs, port);
}

void file_add_state(file_reading *reading, file_port port, nb_value *next) {
    add_port(reading, &reading->states, port);
    port.value = next;
    add_port(reading, &reading->next_states, port);
}

void file_add_signature(file_reading *reading, const char *name) {
    reading->signatures =
        grown(&reading->session, reading->signatures, reading->signature_count, sizeof name);
    reading->signatures[reading->signature_count++] = name;
}

static file_bytes whole_other(file_reading *reading, const char *location) {
    nb_session *session = &reading->session;
    nn_region *region;
    uint32_t number;
    if (file_source_other(reading->source, location, &region, &number, &session->error)) {
        session->fatal = true;
        nb_unwind(session);
    }
    if (!reading->has_read_other)
        reading->has_read_other = nb_allocate(session, FILE_MOST_OTHERS, sizeof(bool));
    if (!reading->has_read_other[number]) session->budget += FILE_BUDGET_PER_BYTE * region->size;
    reading->has_read_other[number] = true;
    return (file_bytes){region->data, region->size, &region->keeper};
}

file_bytes file_read_other(file_reading *reading, const char *location, uint64_t offset,
                           uint64_t length) {
    file_bytes whole = reading->enclosed.data ? reading->enclosed : whole_other(reading, location);
    if (offset > whole.size || length > whole.size - offset)
        nb_damaged(&reading->session,
                   "\"%s\" has %zu bytes, too few for %" PRIu64 " at offset %" PRIu64, location,
                   whole.size, length, offset);
    return (file_bytes){whole.data + offset, length, whole.keeper};
}

static bool has_open_batch(const file_input *input) {
    return input->tensor.shape.rank && input->tensor.shape.dims[0] == NN_UNKNOWN_SIZE;
}

static nn_shape chosen_shape(file_reading *reading, uint32_t index, const nn_shape *declared) {
    const nnapid_tflite_sizes *sizes = &reading->sizes;
    if (index >= sizes->shape_count || !sizes->shapes[index].dimensionCount) return *declared;
    const ANeuralNetworksOperandType *wanted = &sizes->shapes[index];
    nn_shape shape = {wanted->dimensions ? wanted->dimensionCount : 0};
    if (declared->unranked ? shape.rank > NN_MAX_RANK : shape.rank != declared->rank)
        nb_refuse(&reading->session, "input %u needs %u dimensions, not %u", index, declared->rank,
                  shape.rank);
    for (uint32_t axis = 0; axis < shape.rank; axis++) {
        shape.dims[axis] = wanted->dimensions[axis];
        if (!shape.dims[axis] || shape.dims[axis] > INT32_MAX)
            nb_refuse(&reading->session, "input %u cannot have a size of %u", index,
                      shape.dims[axis]);
    }
    return shape;
}

/* The model is read with the samples that it was made for, and given the caller's number after. */
static void take_batch(file_reading *reading, uint32_t index, nn_shape *shape, uint32_t samples,
                       uint32_t count) {
    nb_batching *batching = &reading->batching;
    if (batching->count && (batching->samples != samples || batching->count != count))
        nb_refuse(&reading->session, "the inputs' first sizes disagree, so they are no batch");
    batching->samples = shape->dims[0] = samples;
    batching->count = count;
    reading->takes_batch[index] = true;
}

/* The batch goes to the inputs whose first size the file leaves open. If it leaves none open, it
 * goes to all but the lists and scalars. A whole shape that changes a first size which the file
 * fixes asks for a batch too, unless the caller has found that it cannot. */
static nn_shape shape_to_read(file_reading *reading, uint32_t index, const file_input *input,
                              bool any_open_batch) {
    const nn_shape *declared = &input->tensor.shape;
    nn_shape shape = chosen_shape(reading, index, declared);
    bool is_fixed = declared->rank > 1 && !has_open_batch(input) && declared->dims[0];
    if (is_fixed && shape.dims[0] != declared->dims[0]) {
        if (!reading->resizes_plainly)
            take_batch(reading, index, &shape, declared->dims[0], shape.dims[0]);
    } else if (reading->sizes.batch_size && (any_open_batch ? has_open_batch(input) : is_fixed) &&
               nn_shape_equal(&shape, declared)) {
        take_batch(reading, index, &shape, is_fixed ? declared->dims[0] : 1,
                   reading->sizes.batch_size);
    }
    return shape;
}

nb_values file_declare_inputs(file_reading *reading, const file_input *inputs, uint32_t count) {
    nb_graph *graph = reading->graph;
    if (reading->sizes.shape_count > count)
        nb_refuse(graph->session, "there are %u shapes for %u inputs", reading->sizes.shape_count,
                  count);
    reading->takes_batch = nb_allocate(graph->session, count, sizeof(bool));
    bool any_open_batch = false;
    for (uint32_t i = 0; i < count; i++) any_open_batch |= has_open_batch(&inputs[i]);
    nb_values values = nb_new_values(graph, count);
    for (uint32_t i = 0; i < count; i++) {
        nn_tensor tensor = inputs[i].tensor;
        tensor.shape = shape_to_read(reading, i, &inputs[i], any_open_batch);
        nn_shape usual = tensor.shape;
        bool has_usual = inputs[i].usual && !nn_shape_is_known(&usual);
        for (uint32_t axis = 0; has_usual && axis < usual.rank; axis++)
            if (usual.dims[axis] == NN_UNKNOWN_SIZE) usual.dims[axis] = inputs[i].usual->dims[axis];
        reading->has_usual_sizes |= has_usual;
        if (!reading->leaves_sizes_open) tensor.shape = usual;
        file_port port = inputs[i].port;
        values.items[i] = port.value = nb_input(graph, &tensor);
        if (has_usual && reading->leaves_sizes_open)
            nb_check(graph->session,
                     nn_model_set_usual_shape(graph->model, graph->model->operand_count - 1, &usual,
                                              &graph->session->error));
        add_port(reading, &reading->inputs, port);
    }
    return values;
}
