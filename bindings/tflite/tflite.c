/* A file's entries: the subgraph that a signature names, and its ports. */
#include "bindings/tflite/tflite.h"

#include <string.h>

#include "bindings/tflite/import.h"
#include "bindings/tflite/metadata.h"
#include "bindings/tflite/tensors.h"

static bool recognizes(const unsigned char *data, size_t size) {
    return size >= 8 && memcmp(data + 4, "TFL3", 4) == 0;
}

bool tfl_list_signatures(file_reading *reading, const fb_bytes *model) {
    if (!recognizes(model->data, model->size))
        nb_damaged(model->session, "it holds something that is no .tflite model");
    fb_vector all = fb_tables(fb_root(model), TFL_MODEL_SIGNATURES);
    bool has_wanted = false;
    for (uint32_t i = 0; i < all.count; i++) {
        const char *name = fb_text(fb_table_item(all, i), TFL_SIGNATURE_NAME);
        file_add_signature(reading, name);
        has_wanted |= reading->signature && strcmp(name, reading->signature) == 0;
    }
    return has_wanted;
}

/* The wanted one, or else the first of the first subgraph. It is absent if there is none. */
static fb_table find_signature(tfl_import *import) {
    file_reading *reading = import->reading;
    fb_vector all = fb_tables(fb_root(&import->file), TFL_MODEL_SIGNATURES);
    fb_table found = {&import->file};
    for (uint32_t i = 0; i < all.count; i++) {
        fb_table signature = fb_table_item(all, i);
        const char *name = fb_text(signature, TFL_SIGNATURE_NAME);
        bool is_wanted = reading->signature ? strcmp(name, reading->signature) == 0
                                            : !fb_int(signature, TFL_SIGNATURE_SUBGRAPH, 0);
        if (!is_wanted || found.position) continue;
        found = signature;
        reading->signature = name;
    }
    return found;
}

/* A subgraph's inputs or outputs, with the names that a signature gives them. */
typedef struct ends {
    fb_vector tensors, indexes, names;
    bool *is_named; /* For each of the names: whether a port has it. */
} ends;

static ends ends_of(fb_table subgraph, int field, fb_table signature, int signature_field) {
    fb_vector names = fb_tables(signature, signature_field);
    nb_charge(subgraph.bytes->session, names.count, fb_ints(subgraph, field).count);
    return (ends){fb_tables(subgraph, TFL_SUBGRAPH_TENSORS), fb_ints(subgraph, field), names,
                  nb_allocate(subgraph.bytes->session, names.count, sizeof(bool))};
}

static fb_table tensor_at(const ends *list, uint32_t position) {
    return fb_table_item(list->tensors, (size_t)fb_signed_item(list->indexes, position));
}

static file_port port_at(const ends *list, uint32_t position, nb_value *value) {
    file_port port = tfl_port(fb_text(tensor_at(list, position), TFL_TENSOR_NAME), value);
    for (uint32_t i = 0; i < list->names.count && !port.alias; i++) {
        fb_table entry = fb_table_item(list->names, i);
        if (list->is_named[i] ||
            fb_int(entry, TFL_NAMED_TENSOR_INDEX, 0) != fb_signed_item(list->indexes, position))
            continue;
        list->is_named[i] = true;
        port.alias = fb_text(entry, TFL_NAMED_TENSOR_NAME);
    }
    return port;
}

static nb_values declare_inputs(tfl_import *import, const ends *list) {
    nb_graph *graph = import->reading->graph;
    file_input *inputs = nb_allocate(graph->session, list->indexes.count, sizeof *inputs);
    for (uint32_t i = 0; i < list->indexes.count; i++) {
        nb_value *declared = tfl_declare_tensor(graph, tensor_at(list, i));
        tfl_require_simple(graph, declared);
        inputs[i] =
            (file_input){port_at(list, i, declared), declared->tensor, &declared->tensor.shape};
        inputs[i].tensor.shape = tfl_open_shape(tensor_at(list, i));
    }
    return file_declare_inputs(import->reading, inputs, list->indexes.count);
}

static void add_outputs(tfl_import *import, const ends *list, nb_values values) {
    file_reading *reading = import->reading;
    bool is_resized = reading->sizes.shape_count || reading->leaves_sizes_open;
    for (uint32_t i = 0; i < values.count; i++) {
        tfl_require_simple(reading->graph, values.items[i]);
        file_port port = port_at(list, i, values.items[i]);
        nn_shape claimed = tfl_open_shape(tensor_at(list, i));
        if (claimed.rank && !is_resized)
            port.claimed = nb_duplicate(&reading->session, &claimed, 1, sizeof claimed);
        file_add_output(reading, port);
    }
}

void tfl_read_entry(file_reading *reading, const fb_bytes *model) {
    nb_session *session = &reading->session;
    tfl_import import = {reading, *model};
    int32_t version = fb_int(fb_root(&import.file), TFL_MODEL_VERSION, 0);
    if (version != TFL_SCHEMA_VERSION)
        nb_refuse(session, "the model has format version %d, not %d", version, TFL_SCHEMA_VERSION);

    fb_table signature = find_signature(&import);
    fb_table subgraph = tfl_subgraph(&import, fb_int(signature, TFL_SIGNATURE_SUBGRAPH, 0));
    ends inputs = ends_of(subgraph, TFL_SUBGRAPH_INPUTS, signature, TFL_SIGNATURE_INPUTS);
    ends outputs = ends_of(subgraph, TFL_SUBGRAPH_OUTPUTS, signature, TFL_SIGNATURE_OUTPUTS);
    nb_values results =
        tfl_lower_subgraph(&import, reading->graph, subgraph, declare_inputs(&import, &inputs));
    if (reading->gaps) return;
    add_outputs(&import, &outputs, results);
    tfl_add_states(&import.variables, reading);
}

static void read_entry(file_reading *reading) {
    fb_bytes model = {&reading->session, reading->data, reading->size};
    tfl_list_signatures(reading, &model);
    tfl_read_entry(reading, &model);
}

const file_format tfl_format = {
    .recognizes = recognizes, .read = read_entry, .read_metadata = tfl_read_metadata};
