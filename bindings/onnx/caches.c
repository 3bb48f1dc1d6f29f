#include "bindings/onnx/caches.h"

#include "bindings/file/carry.h"
#include "bindings/onnx/names.h"
#include "bindings/onnx/notes.h"

/* GroupQueryAttention's operands. The values follow the keys. */
enum { PAST_KEY = 3, LAST_POSITIONS = 5, TOTAL_LENGTH = 6, PRESENT_KEY = 1 };

typedef struct port {
    const char *name;
    nb_value *input;   /* NULL for an output. */
    uint32_t mentions; /* As a node's input or a graph's output. */
} port;

typedef struct ports {
    port *items;
    uint32_t count;
} ports;

static port *port_named(ports all, onnx_bytes name) {
    return ONNX_FIND(all.items, all.count, onnx_as_text(name));
}

static void mention(ports all, onnx_bytes name) {
    port *found = port_named(all, name);
    if (found) found->mentions++;
}

static void count_mentions(ports all, onnx_bytes graph, uint32_t depth) {
    enum { DEEPEST = 256 };
    if (depth > DEEPEST) nb_refuse(graph.session, "its subgraphs are nested too deeply");
    onnx_parts outputs = onnx_all_parts(graph, ONNX_TAG(GraphProto, output));
    for (uint32_t i = 0; i < outputs.count; i++)
        mention(all, onnx_part(outputs.items[i], ONNX_TAG(ValueInfoProto, name)));
    onnx_parts nodes = onnx_all_parts(graph, ONNX_TAG(GraphProto, node));
    for (uint32_t i = 0; i < nodes.count; i++) {
        onnx_parts inputs = onnx_all_parts(nodes.items[i], ONNX_TAG(NodeProto, input));
        for (uint32_t j = 0; j < inputs.count; j++) mention(all, inputs.items[j]);
        onnx_parts attributes = onnx_all_parts(nodes.items[i], ONNX_TAG(NodeProto, attribute));
        for (uint32_t j = 0; j < attributes.count; j++) {
            onnx_bytes inner = onnx_part(attributes.items[j], ONNX_TAG(AttributeProto, g));
            if (inner.data) count_mentions(all, inner, depth + 1);
        }
    }
}

static ports list_ports(file_reading *reading, onnx_bytes graph, nb_values inputs) {
    onnx_parts outputs = onnx_all_parts(graph, ONNX_TAG(GraphProto, output));
    ports all = {nb_allocate(graph.session, (size_t)inputs.count + outputs.count, sizeof(port))};
    for (uint32_t i = 0; i < inputs.count; i++)
        all.items[all.count++] = (port){reading->inputs.items[i].name, inputs.items[i]};
    for (uint32_t i = 0; i < outputs.count; i++)
        all.items[all.count++] =
            (port){onnx_text(outputs.items[i], ONNX_TAG(ValueInfoProto, name))};
    ONNX_SORT(all.items, all.count);
    count_mentions(all, graph, 0);
    return all;
}

/* NULL unless the one is carried to the other, and nothing else mentions either. */
static nb_value *private_cache(const file_reading *reading, ports all, onnx_bytes read,
                               onnx_bytes written) {
    const port *past = port_named(all, read), *present = port_named(all, written);
    bool is_private =
        past && present && past->mentions == 1 && present->mentions == 1 &&
        file_is_carried(reading, &(file_port){present->name}, &(file_port){past->name});
    return is_private ? past->input : NULL;
}

void onnx_find_private_caches(file_reading *reading, onnx_bytes graph, nb_values inputs) {
    if (!reading->carry) return;
    ports all = list_ports(reading, graph, inputs);
    onnx_parts nodes = onnx_all_parts(graph, ONNX_TAG(GraphProto, node));
    for (onnx_bytes *node = nodes.items; node < nodes.items + nodes.count; node++) {
        if (strcmp(onnx_text(*node, ONNX_TAG(NodeProto, op_type)), "GroupQueryAttention") != 0)
            continue;
        onnx_parts reads = onnx_all_parts(*node, ONNX_TAG(NodeProto, input));
        onnx_parts writes = onnx_all_parts(*node, ONNX_TAG(NodeProto, output));
        if (reads.count <= PAST_KEY + 1 || writes.count <= PRESENT_KEY + 1) continue;
        nb_value *keys =
            private_cache(reading, all, reads.items[PAST_KEY], writes.items[PRESENT_KEY]);
        nb_value *values =
            private_cache(reading, all, reads.items[PAST_KEY + 1], writes.items[PRESENT_KEY + 1]);
        if (!keys || !values) continue; /* The two have one length. */
        onnx_annotate(reading->graph, keys, (onnx_note){.is_private_cache = true});
        onnx_annotate(reading->graph, values, (onnx_note){.is_private_cache = true});
    }
}

/* The least of a few sizes that holds the longest sequence. It comes from the positions, because
 * the total length is a shape's, and is made once, because the plan is cut where it is first used.
 */
static nb_value *capacity_for(nb_graph *graph, nb_value *last_positions) {
    enum { SMALLEST = 256, STEPS = 45 };
    onnx_note note = onnx_note_of(last_positions);
    if (note.capacity) return note.capacity;
    int32_t sizes[STEPS];
    for (int i = 0; i < STEPS; i++) sizes[i] = (SMALLEST + i % 2 * SMALLEST / 2) << i / 2;
    nb_value *all = nb_int_list(graph, STEPS, sizes), *axis = NB_INTS(graph, 0);
    nb_value *flat = onnx_flatten(graph, nb_to_int32(graph, last_positions));
    nb_value *last = nb_reduce(graph, ANEURALNETWORKS_REDUCE_MAX, flat, flat, axis, true);
    nb_value *fitting =
        nb_select(graph, NB_COMPARE(graph, LESS, last, all), all, nb_number(graph, all, INT32_MAX));
    note.capacity = nb_reduce(graph, ANEURALNETWORKS_REDUCE_MIN, all, fitting, axis, true);
    onnx_annotate(graph, last_positions, note);
    return note.capacity;
}

nb_value *onnx_updated_cache(onnx_operator *op, uint32_t index, nb_value *news, nb_value *starts) {
    nb_graph *graph = op->graph;
    nb_value *past = onnx_optional_input(op, index);
    onnx_input(op, TOTAL_LENGTH);
    if (!past) return news;
    const nb_value *widened = nb_operand_of(past, ANEURALNETWORKS_CAST, 0);
    bool has_room = onnx_note_of(widened ? widened : past).is_private_cache;
    nb_value *capacity =
        has_room ? capacity_for(graph, onnx_input(op, LAST_POSITIONS))
                 : onnx_flatten(graph, nb_to_int32(graph, onnx_input(op, TOTAL_LENGTH)));
    return NB_EXTENSION(graph, UPDATE_CACHE, past, past, news, onnx_flatten(graph, starts),
                        capacity);
}
