/* Frames on a stream socket: a header, a JSON message, a payload, and perhaps a descriptor.
 *
 * One thread at a time uses a reader. Nothing here raises SIGPIPE. */
#pragma once

#include <sys/types.h>
#include <sys/uio.h>

#include "runtime/model/error.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the protocol is little-endian");

enum {
    NN_PROTOCOL_VERSION = 1,
    NN_MAX_REQUEST_BYTES = 256 << 10, /* Of a request's JSON, and of one record of a graph. */
    NN_TENSOR_ALIGNMENT = 64,         /* Of the tensors that we lay out ourselves. */
};

typedef struct __attribute__((packed)) nn_frame_header {
    char magic[4];
    uint16_t version;
    uint16_t descriptor_count;
    uint32_t message_length;
    uint64_t payload_length;
} nn_frame_header;

nn_frame_header nn_frame_header_for(size_t message_length, size_t payload_length,
                                    bool has_descriptor);

static inline size_t nn_align_tensor(size_t offset) {
    return (offset + NN_TENSOR_ALIGNMENT - 1) & ~(size_t)(NN_TENSOR_ALIGNMENT - 1);
}

/* Sends what the socket takes in one call, and advances `*parts` and `*count` past it. `descriptor`
 * may be -1. Returns as sendmsg does. */
ssize_t nn_frame_send(int socket, struct iovec **parts, size_t *count, int descriptor);

/* Zero-initialize it and set `message_limit`. */
typedef struct nn_frame_reader {
    size_t message_limit;
    nn_frame_header header; /* Valid from NN_FRAME_MESSAGE on. */
    const char *message;    /* Valid at NN_FRAME_MESSAGE, until the next call. */
    unsigned char *payload; /* At NN_FRAME_MESSAGE, set it to receive the payload; NULL skips it. */

    char *buffer;
    size_t capacity, start, end;
    bool in_payload;
    uint64_t payload_received;
    int descriptors[2];
    unsigned descriptor_count;
} nn_frame_reader;

typedef enum nn_frame_event {
    NN_FRAME_INCOMPLETE, /* Call nn_frame_receive. */
    NN_FRAME_MESSAGE,
    NN_FRAME_COMPLETE, /* The payload is in, and the descriptor may be taken. */
    NN_FRAME_INVALID,  /* The stream cannot go on. */
} nn_frame_event;

/* Looks only at what has been received. */
nn_frame_event nn_frame_next(nn_frame_reader *reader, nn_error *error);
/* Reads the socket once. Returns as recvmsg does. */
ssize_t nn_frame_receive(nn_frame_reader *reader, int socket);
/* The completed frame's descriptor, for the caller to close, or -1. */
int nn_frame_take_descriptor(nn_frame_reader *reader);
void nn_frame_reader_clear(nn_frame_reader *reader);

/* Closes a descriptor that a peer chose. */
void nn_close_received(int descriptor);
