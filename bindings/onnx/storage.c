#include "bindings/onnx/storage.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static size_t read_number(nb_session *session, const char *key, const char *text) {
    char *end;
    errno = 0;
    unsigned long long number = strtoull(text, &end, 10);
    if (errno || *end || *text < '0' || *text > '9')
        nb_damaged(session, "the %s of external data is \"%s\"", key, text);
    return number;
}

onnx_mapping onnx_external_data(onnx_storage *storage, onnx_bytes tensor, size_t size) {
    nb_session *session = tensor.session;
    onnx_parts entries = onnx_all_parts(tensor, ONNX_TAG(TensorProto, external_data));
    const char *location = "";
    size_t offset = 0, length = 0;
    for (uint32_t i = 0; i < entries.count; i++) {
        const char *key = onnx_text(entries.items[i], ONNX_TAG(StringStringEntryProto, key));
        const char *text = onnx_text(entries.items[i], ONNX_TAG(StringStringEntryProto, value));
        if (!strcmp(key, "location")) location = text;
        if (!strcmp(key, "offset")) offset = read_number(session, key, text);
        if (!strcmp(key, "length")) length = read_number(session, key, text);
    }
    if (!*location) nb_damaged(session, "external data has no location");
    if (!length) length = size;
    if (!length) return (onnx_mapping){{session}};
    file_bytes part = file_read_other(storage->reading, location, offset, length);
    return (onnx_mapping){{session, part.data, part.size}, part.keeper};
}
