/* Reads the fields of a protobuf message where they lie, with nanopb. Weights are therefore never
 * copied, and a subgraph is not looked at until it is lowered. What is allocated is the session's,
 * and a message that does not parse unwinds as damage. */
#pragma once

#include <onnx.pb.h>

#include "runtime/builder/session.h"

/* A field's number, as onnx.proto gives it. */
#define ONNX_TAG(Message, field) onnx_##Message##_##field##_tag
/* Those that are newer than Debian's onnx.proto. The other new ones do not bear on results. */
#define onnx_NodeProto_overload_tag 8
#define onnx_FunctionProto_attribute_proto_tag 11
#define onnx_FunctionProto_overload_tag 13

/* A message, a string or raw data. One that the file leaves out has no `data`, and reads as empty.
 */
typedef struct onnx_bytes {
    nb_session *session;
    const uint8_t *data;
    size_t size;
} onnx_bytes;

typedef struct onnx_parts {
    onnx_bytes *items;
    uint32_t count;
} onnx_parts;

typedef struct onnx_integers {
    int64_t *items;
    uint32_t count;
} onnx_integers;

onnx_bytes onnx_part(onnx_bytes message, uint32_t tag);
onnx_parts onnx_all_parts(onnx_bytes message, uint32_t tag);

const char *onnx_as_text(onnx_bytes string);
static inline const char *onnx_text(onnx_bytes message, uint32_t tag) {
    return onnx_as_text(onnx_part(message, tag));
}

int64_t onnx_integer(onnx_bytes message, uint32_t tag, int64_t otherwise);
/* These two read lists whether they are packed or not. */
onnx_integers onnx_all_integers(onnx_bytes message, uint32_t tag);
/* The bytes of numbers that take `size` each. They lie in the file if it has them in one piece. */
onnx_bytes onnx_all_reals(onnx_bytes message, uint32_t tag, size_t size);
