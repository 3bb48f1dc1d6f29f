#include "server/peer.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <string.h>

#include "server/protocol/address.h"

nnd_peer peer_of_unix_socket(int socket) {
    struct ucred peer = {.uid = UNKNOWN_UID};
    socklen_t length = sizeof peer;
    getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &length);
    return (nnd_peer){.user.uid = peer.uid, .pid = peer.pid, .is_local = true};
}

int peer_open_directory(void) {
    return socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
}

/* Writes 4 or 16 bytes, and returns the port. All are in the network's order. */
static in_port_t read_address(const nn_endpoint *endpoint, void *address) {
    const struct sockaddr_in *narrow = (const void *)&endpoint->storage;
    const struct sockaddr_in6 *wide = (const void *)&endpoint->storage;
    if (endpoint->any.sa_family == AF_INET6) {
        memcpy(address, &wide->sin6_addr, sizeof wide->sin6_addr);
        return wide->sin6_port;
    }
    memcpy(address, &narrow->sin_addr, sizeof narrow->sin_addr);
    return narrow->sin_port;
}

static uid_t look_up_owner(int directory, const nn_endpoint *theirs, const nn_endpoint *ours) {
    static uint32_t sequence;
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } question = {{sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, ++sequence},
                  {.sdiag_family = (uint8_t)theirs->any.sa_family,
                   .sdiag_protocol = IPPROTO_TCP,
                   .id.idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}};
    struct inet_diag_sockid *id = &question.body.id;
    id->idiag_sport = read_address(theirs, id->idiag_src);
    id->idiag_dport = read_address(ours, id->idiag_dst);
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } answer;
    /* The kernel has answered by the time that the question is sent. */
    if (send(directory, &question, sizeof question, 0) < 0 ||
        recv(directory, &answer, sizeof answer, 0) != sizeof answer ||
        answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY || answer.header.nlmsg_seq != sequence)
        return UNKNOWN_UID;
    /* A socket that its owner has closed is listed as root's. */
    bool is_open = answer.body.idiag_state == TCP_ESTABLISHED && answer.body.idiag_inode;
    return is_open ? answer.body.idiag_uid : UNKNOWN_UID;
}

nnd_peer peer_of_tcp_socket(int socket, int directory) {
    nnd_peer peer = {.user.uid = UNKNOWN_UID};
    nn_endpoint theirs = {.length = sizeof theirs.storage}, ours = theirs;
    if (getpeername(socket, &theirs.any, &theirs.length) != 0 ||
        getsockname(socket, &ours.any, &ours.length) != 0)
        return peer;
    /* This machine counts as one host, whichever of its loopback addresses a client binds. */
    if (!nn_endpoint_is_loopback(&theirs))
        read_address(&theirs, &peer.user.host);
    else if (directory >= 0)
        peer.user.uid = look_up_owner(directory, &theirs, &ours);
    return peer;
}
