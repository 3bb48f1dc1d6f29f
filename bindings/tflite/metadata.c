#include "bindings/tflite/metadata.h"

#include <string.h>

#include "bindings/tflite/buffers.h"
#include "bindings/tflite/packed_files.h"
#include "bindings/tflite/schema.h"

/* The fields of each table, in the order of the metadata's schema. A union takes two. */
enum { ENTRY_NAME, ENTRY_BUFFER };
enum { MODEL_NAME, MODEL_DESCRIPTION, MODEL_VERSION, MODEL_GRAPHS, MODEL_AUTHOR, MODEL_LICENSE };
enum { GRAPH_INPUTS = 2, GRAPH_OUTPUTS };
enum { PORT_NAME, PORT_DESCRIPTION, PORT_CONTENT = 3, PORT_UNITS, PORT_STATISTICS, PORT_FILES };
enum { UNION_KIND, UNION_VALUE };
enum { NORMALIZATION_MEAN, NORMALIZATION_DEVIATION };
enum { STATISTICS_HIGHEST, STATISTICS_LOWEST };
enum { IMAGE_COLOUR_SPACE };
enum { FILE_NAME, FILE_KIND = 2 };
/* Kinds of content, of unit and of file. */
enum { IMAGE = 2, NORMALIZATION = 1, AXIS_LABELS = 2, VALUE_LABELS = 3 };

/* Unlike a name, it may have several lines. */
static const char *prose(fb_table table, int field) {
    fb_vector characters = fb_list(table, field, 1);
    char *text = nb_allocate(table.bytes->session, (size_t)characters.count + 1, 1);
    return memcpy(text, fb_data(characters), characters.count);
}

static file_numbers numbers(fb_table table, int field) {
    fb_vector list = fb_list(table, field, sizeof(float));
    return (file_numbers){
        nb_duplicate(table.bytes->session, fb_data(list), list.count, sizeof(float)), list.count};
}

static fb_vector charged_tables(fb_table table, int field) {
    fb_vector list = fb_tables(table, field);
    nb_charge(table.bytes->session, list.count, list.element_size);
    return list;
}

static const char *content_name(fb_table content) {
    static const char *const kinds[] = {NULL, "features", "image", "boxes", "audio"};
    static const char *const images[] = {"image", "rgb", "grayscale"};
    size_t kind = (size_t)fb_byte(content, UNION_KIND, 0);
    if (kind != IMAGE) return kind < NN_COUNT(kinds) ? kinds[kind] : NULL;
    size_t space = (size_t)fb_byte(fb_child(content, UNION_VALUE), IMAGE_COLOUR_SPACE, 0);
    return images[space < NN_COUNT(images) ? space : 0];
}

static void read_port(const fb_bytes *file, fb_table table, file_port_metadata *port) {
    port->name = fb_text(table, PORT_NAME);
    port->description = prose(table, PORT_DESCRIPTION);
    port->content = content_name(fb_child(table, PORT_CONTENT));
    port->lowest = numbers(fb_child(table, PORT_STATISTICS), STATISTICS_LOWEST);
    port->highest = numbers(fb_child(table, PORT_STATISTICS), STATISTICS_HIGHEST);
    fb_vector units = charged_tables(table, PORT_UNITS);
    for (uint32_t i = 0; i < units.count; i++) {
        fb_table unit = fb_table_item(units, i);
        if (fb_byte(unit, UNION_KIND, 0) != NORMALIZATION) continue;
        if (port->mean.count || port->deviation.count)
            nb_refuse(file->session, "it normalizes \"%.100s\" twice", port->port);
        port->mean = numbers(fb_child(unit, UNION_VALUE), NORMALIZATION_MEAN);
        port->deviation = numbers(fb_child(unit, UNION_VALUE), NORMALIZATION_DEVIATION);
    }
    /* Further label files are translations of the first. */
    fb_vector files = charged_tables(table, PORT_FILES);
    for (uint32_t i = 0; i < files.count && !port->labels; i++) {
        int32_t kind = fb_byte(fb_table_item(files, i), FILE_KIND, 0);
        if (kind != AXIS_LABELS && kind != VALUE_LABELS) continue;
        port->labels = tfl_read_packed_text(file, prose(fb_table_item(files, i), FILE_NAME));
        port->labels_values = kind == VALUE_LABELS;
    }
}

static file_ports_metadata read_ports(fb_table subgraph, int field, fb_vector described) {
    const fb_bytes *file = subgraph.bytes;
    fb_vector indexes = fb_ints(subgraph, field),
              tensors = fb_tables(subgraph, TFL_SUBGRAPH_TENSORS);
    /* Published models have outputs that were added after their metadata was written. */
    if (described.count > indexes.count)
        nb_refuse(file->session, "it describes %u %s, and the model has %u", described.count,
                  field == TFL_SUBGRAPH_INPUTS ? "inputs" : "outputs", indexes.count);
    file_ports_metadata ports = {nb_allocate(file->session, described.count, sizeof *ports.items),
                                 described.count};
    for (uint32_t i = 0; i < ports.count; i++) {
        fb_table tensor = fb_table_item(tensors, (size_t)fb_signed_item(indexes, i));
        ports.items[i].port = fb_text(tensor, TFL_TENSOR_NAME);
        read_port(file, fb_table_item(described, i), &ports.items[i]);
    }
    return ports;
}

/* The first of `list` that has this name; absent if none has. */
static fb_table find_named(fb_vector list, int field, const char *name) {
    for (uint32_t i = 0; name && i < list.count; i++)
        if (strcmp(fb_text(fb_table_item(list, i), field), name) == 0)
            return fb_table_item(list, i);
    return (fb_table){list.bytes};
}

void tfl_read_metadata(file_metadata *metadata) {
    fb_bytes file = {&metadata->session, metadata->data, metadata->size};
    fb_table model = fb_root(&file);
    metadata->producer = prose(model, TFL_MODEL_DESCRIPTION);
    fb_table entry =
        find_named(fb_tables(model, TFL_MODEL_METADATA), ENTRY_NAME, "TFLITE_METADATA");
    if (!entry.position) return;
    fb_bytes bytes = tfl_buffer(&file, (uint32_t)fb_int(entry, ENTRY_BUFFER, 0));
    if (bytes.size < 8 || memcmp(bytes.data + 4, "M001", 4) != 0)
        nb_refuse(file.session, "it is not in the format M001");

    fb_table root = fb_root(&bytes);
    metadata->name = fb_text(root, MODEL_NAME);
    metadata->description = prose(root, MODEL_DESCRIPTION);
    metadata->version = fb_text(root, MODEL_VERSION);
    metadata->author = prose(root, MODEL_AUTHOR);
    metadata->license = prose(root, MODEL_LICENSE);

    fb_table signature =
        find_named(fb_tables(model, TFL_MODEL_SIGNATURES), TFL_SIGNATURE_NAME, metadata->signature);
    uint32_t index = (uint32_t)fb_int(signature, TFL_SIGNATURE_SUBGRAPH, 0);
    if (index >= fb_tables(root, MODEL_GRAPHS).count) return;
    fb_table graph = fb_table_item(fb_tables(root, MODEL_GRAPHS), index);
    fb_table subgraph = fb_table_item(fb_tables(model, TFL_MODEL_SUBGRAPHS), index);
    metadata->inputs = read_ports(subgraph, TFL_SUBGRAPH_INPUTS, fb_tables(graph, GRAPH_INPUTS));
    metadata->outputs = read_ports(subgraph, TFL_SUBGRAPH_OUTPUTS, fb_tables(graph, GRAPH_OUTPUTS));
}
