#include "server/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/connection.h"
#include "server/metrics.h"
#include "server/systemd.h"

enum { ACCEPTS_PER_WAKE_UP = 16, ACCEPT_RETRY_MICROSECONDS = 1000 };

typedef struct lock_path {
    char text[sizeof(struct sockaddr_un) + 8];
} lock_path;

static lock_path lock_path_of(const nn_endpoint *endpoint) {
    lock_path path;
    snprintf(path.text, sizeof path.text, "%s.lock", endpoint->local.sun_path);
    return path;
}

static int cannot_listen(const nn_endpoint *endpoint, const char *cause, nn_error *error) {
    return nn_fail(error, ANEURALNETWORKS_OP_FAILED, "cannot listen on %s: %s",
                   nn_endpoint_text(endpoint).text, cause);
}

static void on_connection(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    const nnd_listener *self = (nnd_listener *)poll;
    nnd_service *service = poll->loop->data;
    for (int i = 0; i < ACCEPTS_PER_WAKE_UP; i++) {
        int socket = accept4(self->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (socket < 0) {
            /* The connection stays pending, so without a pause the loop would spin. */
            if (errno == EMFILE || errno == ENFILE) usleep(ACCEPT_RETRY_MICROSECONDS);
            return;
        }
        if (self->serves_metrics)
            metrics_serve(service, socket);
        else
            connection_open(service, socket, self->endpoint.any.sa_family == AF_UNIX);
    }
}

static bool someone_listens(const nn_endpoint *endpoint) {
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool live = connect(probe, &endpoint->any, endpoint->length) == 0 || errno != ECONNREFUSED;
    close(probe);
    return live;
}

/* The lock keeps two daemons that start together from both replacing a stale socket. */
static int claim_path(nnd_listener *self, nn_error *error) {
    const nn_endpoint *endpoint = &self->endpoint;
    lock_path path = lock_path_of(endpoint);
    int lock = open(path.text, O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (lock < 0) return cannot_listen(endpoint, strerror(errno), error);
    if (flock(lock, LOCK_EX | LOCK_NB) != 0) {
        close(lock);
        return cannot_listen(endpoint, "another daemon is already listening there", error);
    }
    struct stat file;
    const char *obstacle = NULL;
    if (lstat(endpoint->local.sun_path, &file) == 0) {
        if (!S_ISSOCK(file.st_mode))
            obstacle = "a file that is not a socket has that name";
        else if (someone_listens(endpoint))
            obstacle = "another program is already listening there";
        else if (unlink(endpoint->local.sun_path) == 0)
            log_line(LEVEL_INFO, "replacing the stale socket %s", endpoint->local.sun_path);
    }
    if (!obstacle) {
        self->lock_file = lock;
        return 0;
    }
    unlink(path.text);
    close(lock);
    return cannot_listen(endpoint, obstacle, error);
}

static int share_with_group(const char *path, const char *name, nn_error *error) {
    const struct group *group = getgrnam(name);
    if (!group && (!*name || name[strspn(name, "0123456789")]))
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA, "there is no group \"%s\"", name);
    gid_t id = group ? group->gr_gid : (gid_t)strtoul(name, NULL, 10);
    if (lchown(path, (uid_t)-1, id) == 0 && chmod(path, 0660) == 0) return 0;
    return nn_fail(error, ANEURALNETWORKS_OP_FAILED, "cannot give %s to the group \"%s\": %s", path,
                   name, strerror(errno));
}

static int bind_and_listen(const nnd_service *service, nnd_listener *self, nn_error *error) {
    const nn_endpoint *endpoint = &self->endpoint;
    int family = endpoint->any.sa_family, yes = 1;
    if (family == AF_UNIX) NN_TRY(claim_path(self, error));
    self->socket = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (self->socket < 0) return cannot_listen(endpoint, strerror(errno), error);
    setsockopt(self->socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    mode_t mask = umask(0177);
    int failed = bind(self->socket, &endpoint->any, endpoint->length);
    umask(mask);
    if (failed) return cannot_listen(endpoint, strerror(errno), error);
    if (family == AF_UNIX && service->options.socket_group)
        NN_TRY(share_with_group(endpoint->local.sun_path, service->options.socket_group, error));
    return listen(self->socket, SOMAXCONN) ? cannot_listen(endpoint, strerror(errno), error) : 0;
}

/* With no token, the daemon must ask the kernel whose each TCP connection is. */
static int check_exposure(nnd_service *service, const nnd_listener *self, nn_error *error) {
    if (self->serves_metrics || self->endpoint.any.sa_family == AF_UNIX || service->token.text[0])
        return 0;
    if (!nn_endpoint_is_loopback(&self->endpoint))
        return cannot_listen(&self->endpoint, "an address beyond loopback needs --token-file",
                             error);
    if (service->socket_directory < 0) service->socket_directory = peer_open_directory();
    if (service->socket_directory < 0)
        log_line(LEVEL_WARNING, "TCP will serve nobody without --token-file: netlink: %s",
                 strerror(errno));
    return 0;
}

static int read_own_endpoint(nnd_listener *self, nn_error *error) {
    int listening = 0;
    socklen_t length = sizeof listening;
    self->endpoint.length = sizeof self->endpoint.storage;
    if (getsockname(self->socket, &self->endpoint.any, &self->endpoint.length) == 0 &&
        getsockopt(self->socket, SOL_SOCKET, SO_ACCEPTCONN, &listening, &length) == 0 && listening)
        return 0;
    return nn_fail(error, ANEURALNETWORKS_OP_FAILED, "descriptor %d is not a listening socket",
                   self->socket);
}

static void close_socket(const nnd_listener *self) {
    if (self->lock_file >= 0) {
        unlink(self->endpoint.local.sun_path);
        unlink(lock_path_of(&self->endpoint).text);
        close(self->lock_file);
    }
    if (self->socket >= 0) close(self->socket);
}

/* `wanted` has either an inherited socket or an endpoint to bind. */
static int add_listener(nnd_service *service, nnd_listener wanted, nn_error *error) {
    nnd_listener *self = malloc(sizeof *self);
    if (!self) return nn_out_of_memory(error);
    *self = wanted;
    self->lock_file = -1;
    bool inherited = self->socket >= 0;
    int code = inherited ? read_own_endpoint(self, error) : 0;
    if (!code) code = check_exposure(service, self, error);
    if (!code && !inherited) code = bind_and_listen(service, self, error);
    if (!code && !inherited) code = read_own_endpoint(self, error); /* Port 0 has become one. */
    if (!code && uv_poll_init(&service->loop, &self->poll, self->socket) != 0)
        code = cannot_listen(&self->endpoint, "it cannot be polled", error);
    if (code) {
        close_socket(self);
        free(self);
        return code;
    }
    uv_poll_start(&self->poll, UV_READABLE, on_connection);
    LIST_INSERT_HEAD(&service->listeners, self, link);
    if (!self->serves_metrics)
        nn_json_append(service->addresses,
                       json_object_new_string(nn_endpoint_text(&self->endpoint).text));
    log_line(LEVEL_INFO, "%s on %s", self->serves_metrics ? "metrics" : "listening",
             nn_endpoint_text(&self->endpoint).text);
    return 0;
}

/* A name such as localhost may stand for endpoints that this machine lacks: one is enough. */
static int listen_on(nnd_service *service, const char *text, bool serves_metrics, nn_error *error) {
    nn_address address;
    NN_TRY(nn_address_resolve(text, &address, error));
    int code = 0;
    for (size_t i = 0; i < address.count; i++) {
        nnd_listener wanted = {
            .socket = -1, .endpoint = address.endpoints[i], .serves_metrics = serves_metrics};
        code = add_listener(service, wanted, error);
        if (!code) break;
    }
    return code;
}

/* Prometheus's users write HOST:PORT, so the "tcp:" may be left out. */
static int listen_for_metrics(nnd_service *service, const char *text, nn_error *error) {
    bool complete = strncmp(text, "unix:", 5) == 0 || strncmp(text, "tcp:", 4) == 0;
    nn_address_string address;
    snprintf(address.text, sizeof address.text, "%s%s", complete ? "" : "tcp:", text);
    return listen_on(service, address.text, true, error);
}

int listeners_open(nnd_service *service, nn_error *error) {
    const nnd_options *options = &service->options;
    service->addresses = json_object_new_array();
    int inherited = systemd_socket_count();
    for (int i = 0; i < inherited; i++)
        NN_TRY(add_listener(service, (nnd_listener){.socket = SYSTEMD_FIRST_SOCKET + i}, error));
    for (size_t i = 0; i < options->listen_count; i++)
        NN_TRY(listen_on(service, options->listen[i], false, error));
    if (!inherited && !options->listen_count)
        NN_TRY(listen_on(service, nn_user_address().text, false, error));
    return options->metrics ? listen_for_metrics(service, options->metrics, error) : 0;
}

static void free_listener(uv_handle_t *handle) {
    free(handle);
}

void listeners_close(nnd_service *service) {
    for (nnd_listener *self; (self = LIST_FIRST(&service->listeners));) {
        LIST_REMOVE(self, link);
        uv_close((uv_handle_t *)&self->poll, free_listener);
        close_socket(self);
    }
}
