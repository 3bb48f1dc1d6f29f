#include "bindings/c/remote/dial.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "server/protocol/address.h"

enum { GREETING_SECONDS = 10 };

static pthread_mutex_t current_lock = PTHREAD_MUTEX_INITIALIZER;
static nn_link *current;
static nn_address_string current_address; /* Empty for a default socket. */

static void lock_current(void) {
    pthread_mutex_lock(&current_lock);
}

static void unlock_current(void) {
    pthread_mutex_unlock(&current_lock);
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(lock_current, unlock_current, unlock_current);
}

static void limit_waiting(int socket, time_t seconds) {
    struct timeval limit = {.tv_sec = seconds};
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
}

static int greet(nn_link *link, bool is_local, nn_error *error) {
    const char *token_file = is_local ? NULL : secure_getenv("NNAPID_TOKEN_FILE");
    nn_token token = {0};
    if (token_file && *token_file) NN_TRY(nn_token_read(token_file, &token, error));
    nn_exchange hello = {NN_DAEMON_HELLO, json_object_new_object()};
    if (token.text[0]) nn_json_put_text(hello.params, "token", token.text);
    int code = nn_link_call(link, &hello, error);
    /* A proxy may stand between, so both ends must be able to pass descriptors. */
    link->shared_memory =
        is_local && json_object_get_boolean(nn_json_field(hello.result, "shared_memory"));
    nn_exchange_clear(&hello);
    if (code == ANEURALNETWORKS_UNAVAILABLE_DEVICE)
        return nn_add_context(error, "refused (see NNAPID_TOKEN_FILE)");
    return code == ANEURALNETWORKS_DEAD_OBJECT ? error->code = ANEURALNETWORKS_UNAVAILABLE_DEVICE
                                               : code;
}

/* The user's default socket may lie in /tmp, where anyone could have put one. */
static int check_peer_is_trusted(int socket, nn_error *error) {
    struct ucred peer;
    socklen_t length = sizeof peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 &&
        (peer.uid == geteuid() || peer.uid == 0))
        return 0;
    return nn_fail(error, ANEURALNETWORKS_UNAVAILABLE_DEVICE, "it belongs to another user");
}

static int open_endpoint(nn_link *link, const nn_endpoint *endpoint, bool must_be_ours,
                         nn_error *error) {
    bool is_local = endpoint->any.sa_family == AF_UNIX;
    limit_waiting(link->socket, GREETING_SECONDS);
    if (TEMP_FAILURE_RETRY(connect(link->socket, &endpoint->any, endpoint->length)) != 0)
        return nn_fail(error, ANEURALNETWORKS_UNAVAILABLE_DEVICE, "%s",
                       strerror(errno == EINPROGRESS || errno == EAGAIN ? ETIMEDOUT : errno));
    if (must_be_ours) NN_TRY(check_peer_is_trusted(link->socket, error));
    if (!is_local) nn_tune_tcp_socket(link->socket);
    NN_TRY(greet(link, is_local, error));
    limit_waiting(link->socket, 0);
    return 0;
}

static int open_address(const char *text, bool must_be_ours, nn_link **link, nn_error *error) {
    nn_address address;
    NN_TRY(nn_address_resolve(text, &address, error));
    for (size_t i = 0; i < address.count; i++) {
        if (nn_link_create(address.endpoints[i].any.sa_family, link, error)) continue;
        if (open_endpoint(*link, &address.endpoints[i], must_be_ours, error) == 0) return 0;
        nn_link_release(*link);
    }
    return nn_add_context(error, "cannot reach the daemon at %s", text);
}

static int open_default(nn_link **link, nn_error *error) {
    nn_address_string own = nn_user_address();
    if (strcmp(own.text, NN_SYSTEM_ADDRESS) != 0) {
        int code = open_address(own.text, true, link, error);
        if (code != ANEURALNETWORKS_UNAVAILABLE_DEVICE && code != ANEURALNETWORKS_BAD_DATA)
            return code;
    }
    return open_address(NN_SYSTEM_ADDRESS, false, link, error);
}

/* Called with the lock held. */
static bool current_serves(const char *address) {
    nn_error ignored;
    return current && !current->retired && strcmp(current_address.text, address) == 0 &&
           nn_link_check_alive(current, &ignored) == 0;
}

int nn_dial(const char *address, nn_error *error) {
    const char *name = address ? address : "";
    lock_current();
    bool connected = current_serves(name);
    unlock_current();
    if (connected) return 0;

    /* Connecting may take seconds, so no lock is held, and another thread may win. */
    nn_link *spare = NULL;
    NN_TRY(address ? open_address(address, false, &spare, error) : open_default(&spare, error));
    lock_current();
    if (!current_serves(name)) {
        nn_link *previous = current;
        current = spare;
        spare = previous;
        snprintf(current_address.text, sizeof current_address.text, "%s", name);
    }
    unlock_current();
    nn_link_release(spare);
    return 0;
}

nn_link *nn_current_link(void) {
    lock_current();
    nn_link *link = nn_link_retain(current);
    unlock_current();
    return link;
}
