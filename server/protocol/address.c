#include "server/protocol/address.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int resolve_path(const char *path, nn_address *address, nn_error *error) {
    nn_endpoint *endpoint = &address->endpoints[address->count++];
    size_t length = strlen(path), limit = sizeof endpoint->local.sun_path - 1;
    if (!length || length > limit)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA,
                       "the socket path \"%s\" has %zu bytes; it needs 1 to %zu", path, length,
                       limit);
    endpoint->local.sun_family = AF_UNIX;
    memcpy(endpoint->local.sun_path, path, length + 1);
    endpoint->length = sizeof endpoint->local;
    return 0;
}

static int resolve_host_and_port(const char *text, nn_address *address, nn_error *error) {
    const char *colon = strrchr(text, ':'), *port = colon ? colon + 1 : text;
    if (!*port || port[strspn(port, "0123456789")] || strtoul(port, NULL, 10) > UINT16_MAX)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA,
                       "the address \"tcp:%s\" does not end in a port from 0 to 65535", text);
    int length = colon ? (int)(colon - text) : 0;
    int bracket = length >= 2 && text[0] == '[' && text[length - 1] == ']';
    char host[NI_MAXHOST] = "127.0.0.1";
    if (length) snprintf(host, sizeof host, "%.*s", length - 2 * bracket, text + bracket);

    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found;
    int failure = getaddrinfo(host, port, &hints, &found);
    if (failure)
        return nn_fail(error, ANEURALNETWORKS_UNAVAILABLE_DEVICE, "cannot resolve \"%s\": %s", host,
                       gai_strerror(failure));
    for (struct addrinfo *each = found; each && address->count < NN_COUNT(address->endpoints);
         each = each->ai_next) {
        nn_endpoint *endpoint = &address->endpoints[address->count++];
        memcpy(&endpoint->storage, each->ai_addr, each->ai_addrlen);
        endpoint->length = each->ai_addrlen;
    }
    freeaddrinfo(found);
    return 0;
}

int nn_address_resolve(const char *text, nn_address *address, nn_error *error) {
    memset(address, 0, sizeof *address);
    if (strncmp(text, "unix:", 5) == 0) return resolve_path(text + 5, address, error);
    if (strncmp(text, "tcp:", 4) == 0) return resolve_host_and_port(text + 4, address, error);
    return nn_fail(error, ANEURALNETWORKS_BAD_DATA,
                   "the address \"%s\" is neither unix:PATH nor tcp:HOST:PORT", text);
}

nn_address_string nn_endpoint_text(const nn_endpoint *endpoint) {
    nn_address_string result;
    if (endpoint->any.sa_family == AF_UNIX) {
        snprintf(result.text, sizeof result.text, "unix:%.108s", endpoint->local.sun_path);
        return result;
    }
    char host[128] = "", port[16] = "";
    getnameinfo(&endpoint->any, endpoint->length, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(result.text, sizeof result.text, strchr(host, ':') ? "tcp:[%s]:%s" : "tcp:%s:%s", host,
             port);
    return result;
}

bool nn_endpoint_is_loopback(const nn_endpoint *endpoint) {
    const void *any = &endpoint->storage;
    if (endpoint->any.sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)any)->sin6_addr);
    return endpoint->any.sa_family == AF_INET &&
           ntohl(((const struct sockaddr_in *)any)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

nn_address_string nn_user_address(void) {
    nn_address_string result = {NN_SYSTEM_ADDRESS};
    const char *folder = secure_getenv("XDG_RUNTIME_DIR");
    if (folder && *folder)
        snprintf(result.text, sizeof result.text, "unix:%s/nnapid.sock", folder);
    else if (geteuid() != 0)
        snprintf(result.text, sizeof result.text, "unix:/tmp/nnapid-%u.sock", geteuid());
    return result;
}

void nn_tune_tcp_socket(int socket) {
    static const struct {
        int level, name, value;
    } options[] = {
        {IPPROTO_TCP, TCP_NODELAY, 1},          {SOL_SOCKET, SO_KEEPALIVE, 1},
        {IPPROTO_TCP, TCP_KEEPIDLE, 10},        {IPPROTO_TCP, TCP_KEEPINTVL, 5},
        {IPPROTO_TCP, TCP_USER_TIMEOUT, 30000},
    };
    for (size_t i = 0; i < NN_COUNT(options); i++)
        setsockopt(socket, options[i].level, options[i].name, &options[i].value, sizeof(int));
}
