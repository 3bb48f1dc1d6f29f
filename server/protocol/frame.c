#include "server/protocol/frame.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

/* These also cap the work that one wake-up does for one peer. */
enum { BUFFER_BYTES = 4096, PAYLOAD_CHUNK_BYTES = 1 << 20 };

static const char MAGIC[4] = {'N', 'N', 'A', 'P'};

/* Room for all that Linux lets a message carry, so that we are the ones to close any extra. */
typedef union descriptor_message {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(253 * sizeof(int))];
} descriptor_message;

nn_frame_header nn_frame_header_for(size_t message_length, size_t payload_length,
                                    bool has_descriptor) {
    nn_frame_header header = {.version = NN_PROTOCOL_VERSION,
                              .descriptor_count = has_descriptor,
                              .message_length = (uint32_t)message_length,
                              .payload_length = payload_length};
    memcpy(header.magic, MAGIC, sizeof MAGIC);
    return header;
}

ssize_t nn_frame_send(int socket, struct iovec **parts, size_t *count, int descriptor) {
    struct msghdr message = {.msg_iov = *parts, .msg_iovlen = MIN(*count, IOV_MAX)};
    descriptor_message control;
    if (descriptor >= 0) {
        memset(&control, 0, CMSG_SPACE(sizeof descriptor));
        control.header.cmsg_len = CMSG_LEN(sizeof descriptor);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), &descriptor, sizeof descriptor);
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(sizeof descriptor);
    }
    ssize_t sent = sendmsg(socket, &message, MSG_NOSIGNAL);
    if (sent < 0) return sent;
    size_t left = (size_t)sent;
    for (; *count && (*parts)->iov_len <= left; ++*parts, --*count) left -= (*parts)->iov_len;
    if (left) **parts = (struct iovec){(char *)(*parts)->iov_base + left, (*parts)->iov_len - left};
    return sent;
}

void nn_close_received(int descriptor) {
    /* Closing a lingering socket would block for as long as its sender likes. */
    struct linger never = {0};
    setsockopt(descriptor, SOL_SOCKET, SO_LINGER, &never, sizeof never);
    close(descriptor);
}

static void close_descriptors(nn_frame_reader *reader) {
    while (reader->descriptor_count)
        nn_close_received(reader->descriptors[--reader->descriptor_count]);
}

static void keep_descriptors(nn_frame_reader *reader, const struct msghdr *message) {
    const struct cmsghdr *control = CMSG_FIRSTHDR(message);
    if (!control || control->cmsg_level != SOL_SOCKET || control->cmsg_type != SCM_RIGHTS) return;
    for (size_t i = 0; CMSG_LEN((i + 1) * sizeof(int)) <= control->cmsg_len; i++) {
        int descriptor;
        memcpy(&descriptor, CMSG_DATA(control) + i * sizeof descriptor, sizeof descriptor);
        if (reader->descriptor_count < NN_COUNT(reader->descriptors))
            reader->descriptors[reader->descriptor_count++] = descriptor;
        else
            nn_close_received(descriptor);
    }
}

int nn_frame_take_descriptor(nn_frame_reader *reader) {
    if (!reader->header.descriptor_count || !reader->descriptor_count) return -1;
    int descriptor = reader->descriptors[0];
    reader->descriptors[0] = reader->descriptors[--reader->descriptor_count];
    return descriptor;
}

static int check_header(const nn_frame_reader *reader, nn_error *error) {
    const nn_frame_header *header = &reader->header;
    if (memcmp(header->magic, MAGIC, sizeof MAGIC) != 0)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA,
                       "a frame does not start with \"NNAP\": this is not nnapid's protocol");
    if (header->version != NN_PROTOCOL_VERSION)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "a frame has protocol version %u, not %d",
                       header->version, NN_PROTOCOL_VERSION);
    if (header->descriptor_count > 1)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA,
                       "a frame announces %u descriptors; the limit is 1",
                       header->descriptor_count);
    if (header->message_length > reader->message_limit)
        return nn_fail(error, ANEURALNETWORKS_RESOURCE_EXHAUSTED_PERSISTENT,
                       "a frame announces %u bytes of JSON; the limit is %zu",
                       header->message_length, reader->message_limit);
    return 0;
}

/* Moves what is left to the front of a buffer that can hold `needed` bytes. */
static nn_frame_event await_bytes(nn_frame_reader *reader, size_t needed, nn_error *error) {
    reader->end -= reader->start;
    if (reader->end) memmove(reader->buffer, reader->buffer + reader->start, reader->end);
    reader->start = 0;
    size_t capacity = MAX(needed, (size_t)BUFFER_BYTES);
    if (capacity == reader->capacity) return NN_FRAME_INCOMPLETE;
    char *buffer = realloc(reader->buffer, capacity);
    if (!buffer) {
        nn_out_of_memory(error);
        return NN_FRAME_INVALID;
    }
    reader->buffer = buffer;
    reader->capacity = capacity;
    return NN_FRAME_INCOMPLETE;
}

static nn_frame_event next_in_payload(nn_frame_reader *reader, nn_error *error) {
    uint64_t missing = reader->header.payload_length - reader->payload_received;
    size_t buffered = MIN(missing, reader->end - reader->start);
    if (reader->payload && buffered)
        memcpy(reader->payload + reader->payload_received, reader->buffer + reader->start,
               buffered);
    reader->start += buffered;
    reader->payload_received += buffered;
    if (buffered < missing) return await_bytes(reader, reader->payload ? 0 : 64 << 10, error);
    reader->in_payload = false;
    return NN_FRAME_COMPLETE;
}

nn_frame_event nn_frame_next(nn_frame_reader *reader, nn_error *error) {
    if (reader->in_payload) return next_in_payload(reader, error);
    size_t buffered = reader->end - reader->start;
    if (!buffered) close_descriptors(reader); /* No frame claimed them. */
    if (buffered < sizeof reader->header) return await_bytes(reader, 0, error);
    memcpy(&reader->header, reader->buffer + reader->start, sizeof reader->header);
    if (check_header(reader, error)) return NN_FRAME_INVALID;
    size_t needed = sizeof reader->header + reader->header.message_length;
    if (buffered < needed) return await_bytes(reader, needed, error);
    reader->message = reader->buffer + reader->start + sizeof reader->header;
    reader->start += needed;
    reader->in_payload = true;
    reader->payload = NULL;
    reader->payload_received = 0;
    return NN_FRAME_MESSAGE;
}

ssize_t nn_frame_receive(nn_frame_reader *reader, int socket) {
    bool direct = reader->in_payload && reader->payload;
    struct iovec space = {reader->buffer + reader->end, reader->capacity - reader->end};
    if (direct) {
        uint64_t missing = reader->header.payload_length - reader->payload_received;
        space = (struct iovec){reader->payload + reader->payload_received,
                               MIN(missing, PAYLOAD_CHUNK_BYTES)};
    }
    descriptor_message control;
    struct msghdr message = {.msg_iov = &space,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t received = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
    if (received <= 0) return received;
    keep_descriptors(reader, &message);
    if (direct)
        reader->payload_received += (size_t)received;
    else
        reader->end += (size_t)received;
    return received;
}

void nn_frame_reader_clear(nn_frame_reader *reader) {
    close_descriptors(reader);
    free(reader->buffer);
    *reader = (nn_frame_reader){0};
}
