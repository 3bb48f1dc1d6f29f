#include "bindings/onnx/wire.h"

#include <pb_decode.h>
#include <string.h>

typedef struct field {
    nb_session *session;
    pb_istream_t rest; /* Of the message, after this field. */
    uint32_t tag;
    pb_wire_type_t type;
    onnx_bytes bytes; /* Its value, with no length before it. */
} field;

static field before_first(onnx_bytes message, uint32_t tag) {
    return (field){message.session, pb_istream_from_buffer(message.data, message.size), tag};
}

static void require(nb_session *session, const pb_istream_t *stream, bool has_parsed) {
    if (!has_parsed) nb_damaged(session, "a message does not parse (%s)", PB_GET_ERROR(stream));
}

/* Moves on to the next field with the tag. */
static bool advance(field *at) {
    pb_istream_t *stream = &at->rest;
    size_t passed = 0;
    bool is_found = false, is_at_end;
    for (uint32_t tag; !is_found && stream->bytes_left; is_found = tag == at->tag, passed++) {
        require(at->session, stream, pb_decode_tag(stream, &at->type, &tag, &is_at_end) && tag);
        uint64_t length = 0;
        if (at->type == PB_WT_STRING)
            require(at->session, stream, pb_decode_varint(stream, &length));
        const uint8_t *start = stream->state;
        require(at->session, stream,
                at->type == PB_WT_STRING ? pb_read(stream, NULL, length)
                                         : pb_skip_field(stream, at->type));
        at->bytes = (onnx_bytes){at->session, start, (size_t)((uint8_t *)stream->state - start)};
    }
    /* A function's nodes are read again for each call, so even reading must run out. */
    if (passed > 16) nb_charge(at->session, passed, 1);
    return is_found;
}

static void require_type(const field *at, bool is_right) {
    if (!is_right) nb_damaged(at->session, "field %u of a message has another type", at->tag);
}

onnx_bytes onnx_part(onnx_bytes message, uint32_t tag) {
    onnx_bytes part = {message.session};
    for (field at = before_first(message, tag); advance(&at); part = at.bytes) {
        require_type(&at, at.type == PB_WT_STRING);
        if (part.data) nb_damaged(at.session, "field %u of a message comes twice", tag);
    }
    return part;
}

onnx_parts onnx_all_parts(onnx_bytes message, uint32_t tag) {
    size_t count = 0;
    for (field at = before_first(message, tag); advance(&at); count++)
        require_type(&at, at.type == PB_WT_STRING);
    onnx_parts parts = {count ? nb_allocate(message.session, count, sizeof(onnx_bytes)) : NULL};
    for (field at = before_first(message, tag); parts.count < count && advance(&at);)
        parts.items[parts.count++] = at.bytes;
    return parts;
}

const char *onnx_as_text(onnx_bytes string) {
    if (!string.size) return "";
    if (memchr(string.data, 0, string.size)) nb_damaged(string.session, "a name holds a zero byte");
    return memcpy(nb_allocate(string.session, string.size + 1, 1), string.data, string.size);
}

/* Reads up to `room` of a field's integers, and counts all. */
static size_t read_integers(const field *at, int64_t *items, size_t room) {
    require_type(at, at->type == PB_WT_VARINT || at->type == PB_WT_STRING);
    size_t count = 0;
    pb_istream_t stream = pb_istream_from_buffer(at->bytes.data, at->bytes.size);
    for (uint64_t number; stream.bytes_left; count++) {
        require(at->session, &stream, pb_decode_varint(&stream, &number));
        if (count < room) items[count] = (int64_t)number;
    }
    return count;
}

int64_t onnx_integer(onnx_bytes message, uint32_t tag, int64_t otherwise) {
    for (field at = before_first(message, tag); advance(&at);) {
        require_type(&at, at.type == PB_WT_VARINT);
        read_integers(&at, &otherwise, 1);
    }
    return otherwise;
}

onnx_integers onnx_all_integers(onnx_bytes message, uint32_t tag) {
    size_t count = 0, read = 0;
    for (field at = before_first(message, tag); advance(&at);) count += read_integers(&at, NULL, 0);
    int64_t *items = nb_allocate(message.session, count, sizeof *items);
    for (field at = before_first(message, tag); read < count && advance(&at);)
        read += read_integers(&at, items + read, count - read);
    return (onnx_integers){items, (uint32_t)count};
}

onnx_bytes onnx_all_reals(onnx_bytes message, uint32_t tag, size_t size) {
    pb_wire_type_t single = size == sizeof(float) ? PB_WT_32BIT : PB_WT_64BIT;
    onnx_bytes all = {message.session};
    size_t pieces = 0, filled = 0;
    for (field at = before_first(message, tag); advance(&at); pieces++) {
        require_type(&at,
                     at.type == single || (at.type == PB_WT_STRING && !(at.bytes.size % size)));
        all.data = at.bytes.data;
        all.size += at.bytes.size;
    }
    if (pieces < 2) return all;
    uint8_t *joined = nb_allocate(message.session, all.size, 1);
    for (field at = before_first(message, tag); advance(&at) && at.bytes.size <= all.size - filled;
         filled += at.bytes.size)
        memcpy(joined + filled, at.bytes.data, at.bytes.size);
    all.data = joined;
    return all;
}
