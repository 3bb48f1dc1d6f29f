#include "bindings/onnx/format.h"

#include <pb_decode.h>
#include <stdio.h>

#include "bindings/onnx/caches.h"
#include "bindings/onnx/import.h"
#include "bindings/onnx/metadata.h"

/* The format has no mark. But writers put fields in order, and the first is a small version. */
static bool recognizes(const unsigned char *data, size_t size) {
    enum { HIGHEST_LIKELY_VERSION = 99 };
    pb_istream_t stream = pb_istream_from_buffer(data, size);
    pb_wire_type_t type;
    uint32_t tag, version;
    bool is_at_end;
    return pb_decode_tag(&stream, &type, &tag, &is_at_end) && type == PB_WT_VARINT &&
           tag == ONNX_TAG(ModelProto, ir_version) && pb_decode_varint32(&stream, &version) &&
           version > 0 && version <= HIGHEST_LIKELY_VERSION;
}

typedef struct declaration {
    onnx_bytes message;
    nn_tensor tensor;
} declaration;

static void read_declaration(void *context) {
    declaration *port = context;
    port->tensor = onnx_read_declaration(port->message);
}

/* False, with the session's error saying why, if the runtime has no such tensors. */
static bool try_declaration(declaration *port) {
    nb_session *session = port->message.session;
    if (nb_attempt(session, read_declaration, port)) return true;
    if (session->fatal) nb_unwind(session);
    return false;
}

static void note_port(file_reading *reading, const char *role, const char *name,
                      const char *reason) {
    char text[128];
    snprintf(text, sizeof text, "%s \"%s\"", role, name);
    file_note_gap(reading, text, reason);
}

static nb_values declare_inputs(onnx_import *import, onnx_bytes graph) {
    file_reading *reading = import->storage.reading;
    onnx_parts declared = onnx_open_inputs(graph);
    file_input *inputs = nb_allocate(import->session, declared.count, sizeof *inputs);
    bool *is_lacking = nb_allocate(import->session, declared.count, sizeof *is_lacking);
    for (uint32_t i = 0; i < declared.count; i++) {
        const char *name = onnx_text(declared.items[i], ONNX_TAG(ValueInfoProto, name));
        declaration port = {declared.items[i], {NN_F32}};
        is_lacking[i] = !try_declaration(&port);
        if (is_lacking[i]) note_port(reading, "input", name, import->session->error.message);
        inputs[i] = (file_input){{name}, port.tensor};
    }
    nb_values values = file_declare_inputs(reading, inputs, declared.count);
    onnx_find_private_caches(reading, graph, values);
    for (uint32_t i = 0; i < declared.count; i++)
        if (is_lacking[i]) values.items[i] = import->lacking;
    return values;
}

static void add_output(onnx_import *import, onnx_bytes declared, nb_value *value) {
    file_reading *reading = import->storage.reading;
    const char *name = onnx_text(declared, ONNX_TAG(ValueInfoProto, name));
    declaration port = {declared};
    bool is_declared = try_declaration(&port);
    onnx_note note = onnx_note_of(value);
    if (value == import->lacking) return;
    if (note.is_sequence || note.bits)
        note_port(reading, "output", name,
                  note.bits ? "it has narrow integers" : "it is not a tensor");
    else if (is_declared && port.tensor.type != value->tensor.type)
        nb_damaged(import->session, "the output \"%s\" is declared %s, but is %s", name,
                   nn_type(port.tensor.type)->name, nn_type(value->tensor.type)->name);
    const nn_shape *claimed = nb_duplicate(import->session, &port.tensor.shape, 1, sizeof *claimed);
    file_add_output(reading,
                    (file_port){name, .value = value, .claimed = is_declared ? claimed : NULL});
}

static void read_model(file_reading *reading) {
    nb_session *session = &reading->session;
    onnx_import import = {session, {reading}, .lacking = nb_of_type(reading->graph, NN_F32)};
    onnx_bytes model = {session, reading->data, reading->size};
    onnx_bytes graph = onnx_part(model, ONNX_TAG(ModelProto, graph));
    if (!graph.data) nb_damaged(session, "it has no graph");
    if (reading->signature)
        nb_refuse(session, "there is no signature \"%s\": an ONNX model has none",
                  reading->signature);
    nb_values outputs =
        onnx_lower_model(&import, reading->graph, model, declare_inputs(&import, graph));
    onnx_parts declared = onnx_all_parts(graph, ONNX_TAG(GraphProto, output));
    for (uint32_t i = 0; i < outputs.count; i++)
        add_output(&import, declared.items[i], outputs.items[i]);
}

const file_format onnx_format = {recognizes, read_model, onnx_read_metadata};
