/* Feeds a real connection, from the frame reader to the handlers and back to the outbox.
 *
 * An input that starts with '{' is a list of messages, one a line, which this frames so that the
 * fuzzer need not keep lengths right: a line's payload follows a tab, and a descriptor goes with
 * each. Any other input is the stream itself. */
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "server/connection.h"
#include "server/lifecycle.h"

enum { MEMORY_BYTES = 36864, WORK_LIMIT_NS = 20000000, PIECE_BYTES = 61 };

static nnd_service service;

int LLVMFuzzerInitialize(int *argument_count, char ***arguments) {
    (void)argument_count, (void)arguments;
    nnd_options options = options_parse(1, (char *[]){"nnapid", NULL});
    options.engine.threads = 1;
    options.client_memory = 32 << 20;
    options.client_objects = 16;
    log_configure(LEVEL_ERROR);
    nn_error error;
    if (lifecycle_init(&service, &options, &error) || lifecycle_start(&service, &error)) abort();
    return 0;
}

/* Runs the loop until the daemon has done what it was sent, and reads its replies. */
static void settle(int socket) {
    static char replies[1 << 16];
    for (uint64_t deadline = nn_now_ns() + WORK_LIMIT_NS;; sched_yield()) {
        uv_run(&service.loop, UV_RUN_NOWAIT);
        while (read(socket, replies, sizeof replies) > 0) continue;
        nnd_connection *connection = LIST_FIRST(&service.connections);
        if (!connection || !connection->client->unanswered) return;
        if (nn_now_ns() > deadline) requests_cancel(connection->client, NULL);
    }
}

static void send_line(int socket, const uint8_t *line, size_t length) {
    const uint8_t *tab = memchr(line, '\t', length);
    size_t message_length = tab ? (size_t)(tab - line) : length;
    size_t payload_length = tab ? length - message_length - 1 : 0;
    /* The memory starts as the payload, which can thus fill a mailbox or a tensor. */
    int memory = memfd_create("fuzz", MFD_ALLOW_SEALING);
    if (ftruncate(memory, MEMORY_BYTES) || fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK) ||
        (tab && write(memory, tab + 1, payload_length) < 0))
        abort();
    nn_frame_header header = nn_frame_header_for(message_length, payload_length, true);
    struct iovec all[] = {{&header, sizeof header},
                          {(void *)line, message_length},
                          {(void *)(line + length - payload_length), payload_length}};
    struct iovec *parts = all;
    size_t count = NN_COUNT(all);
    nn_frame_send(socket, &parts, &count, memory);
    close(memory);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) != 0) abort();
    connection_open(&service, ends[1], true);
    bool framed = size && data[0] == '{';
    for (size_t start = 0, length; start < size; start += length + framed) {
        const uint8_t *end = memchr(data + start, '\n', size - start);
        length = !framed ? MIN(size - start, PIECE_BYTES)
                 : end   ? (size_t)(end - data) - start
                         : size - start;
        if (framed)
            send_line(ends[0], data + start, length);
        else
            send(ends[0], data + start, length, MSG_NOSIGNAL);
        settle(ends[0]);
    }
    close(ends[0]);
    for (; service.live_clients; sched_yield()) uv_run(&service.loop, UV_RUN_NOWAIT);
    uv_run(&service.loop, UV_RUN_NOWAIT);
    return 0;
}
