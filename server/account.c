#include "server/account.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* A memory takes one of the daemon's mappings, and a burst one of its threads. The other holdings
 * take only bytes, which the allowances of the wider accounts bound. */
static const uint32_t most_memories[] = {
    [ACCOUNT_DAEMON] = 32768, [ACCOUNT_USER] = 16384, [ACCOUNT_PROCESS] = 1024};
static const uint32_t most_bursts[] = {
    [ACCOUNT_DAEMON] = 2048, [ACCOUNT_USER] = 1024, [ACCOUNT_PROCESS] = 64};

static const char *const holding_words[HOLDING_KINDS] = {
    [HOLDING_HANDLE] = "objects (--client-objects)",
    [HOLDING_REQUEST] = "unanswered requests (--client-queue)",
    [HOLDING_MEMORY] = "memory objects",
    [HOLDING_BURST] = "burst objects",
};

static pthread_mutex_t tree_lock = PTHREAD_MUTEX_INITIALIZER;

nnd_account *account_retain(nnd_account *self) {
    return (nnd_account *)nn_keeper_retain(&self->keeper);
}

void account_release(nnd_account *self) {
    nn_keeper_release((nn_keeper *)self);
}

static void destroy(nn_keeper *keeper) {
    nnd_account *self = (nnd_account *)keeper, *parent = self->parent;
    pthread_mutex_lock(&tree_lock);
    LIST_REMOVE(self, link);
    pthread_mutex_unlock(&tree_lock);
    free(self);
    account_release(parent);
}

static void limit_numbers(nnd_account *self, account_level as, const nnd_options *options) {
    self->limits[HOLDING_MEMORY] = most_memories[as];
    self->limits[HOLDING_BURST] = most_bursts[as];
    if (as != ACCOUNT_PROCESS) return;
    self->limits[HOLDING_HANDLE] = options->client_objects;
    self->limits[HOLDING_REQUEST] = options->client_queue;
}

/* Connections whose process is unknown share one process's memory and time. But behind a proxy
 * they are different programs, so none may fill a queue or a table for the others. */
static void set_limits(nnd_account *self, const nnd_options *options) {
    switch (self->level) {
    case ACCOUNT_DAEMON:
        self->allowance.limit = options->total_memory;
        self->allowance.shared_by = "all clients (--total-memory)";
        limit_numbers(self, ACCOUNT_DAEMON, options);
        break;
    case ACCOUNT_USER:
        self->allowance.limit = options->user_memory;
        self->allowance.shared_by = "one user's clients (--user-memory)";
        limit_numbers(self, ACCOUNT_USER, options);
        break;
    case ACCOUNT_PROCESS:
        self->allowance.limit = options->client_memory;
        if (self->peer.pid) limit_numbers(self, ACCOUNT_PROCESS, options);
        break;
    case ACCOUNT_CONNECTION:
        self->allowance.limit = options->client_memory;
        if (!self->peer.pid) limit_numbers(self, ACCOUNT_PROCESS, options);
        break;
    }
    self->scratch.limit = self->allowance.limit;
}

void account_init_root(nnd_account *root, const nnd_options *options) {
    *root = (nnd_account){.keeper.references = 1, .level = ACCOUNT_DAEMON};
    for (uint32_t priority = 0; priority < NN_PRIORITY_COUNT; priority++)
        flow_init(&root->flows[priority], priority, NULL);
    set_limits(root, options);
}

static bool belongs_to(const nnd_account *self, const nnd_peer *peer) {
    if (self->level == ACCOUNT_PROCESS) return self->peer.pid == peer->pid;
    return self->level == ACCOUNT_USER && self->peer.user.uid == peer->user.uid &&
           IN6_ARE_ADDR_EQUAL(&self->peer.user.host, &peer->user.host);
}

static nnd_account *create_child(nnd_account *parent, const nnd_peer *peer,
                                 const nnd_options *options) {
    nnd_account *self = malloc(sizeof *self);
    if (!self) return NULL;
    *self = (nnd_account){.keeper = {1, destroy},
                          .level = parent->level + 1,
                          .parent = account_retain(parent),
                          .peer = *peer,
                          .allowance.parent = &parent->allowance,
                          .scratch.parent = &parent->scratch};
    for (uint32_t priority = 0; priority < NN_PRIORITY_COUNT; priority++)
        flow_init(&self->flows[priority], priority, &parent->flows[priority]);
    set_limits(self, options);
    LIST_INSERT_HEAD(&parent->children, self, link);
    return self;
}

static nnd_account *open_child(nnd_account *parent, const nnd_peer *peer,
                               const nnd_options *options) {
    nnd_account *child;
    pthread_mutex_lock(&tree_lock);
    LIST_FOREACH(child, &parent->children, link) {
        if (belongs_to(child, peer) && nn_keeper_try_retain(&child->keeper)) break;
    }
    if (!child) child = create_child(parent, peer, options);
    pthread_mutex_unlock(&tree_lock);
    return child;
}

nnd_account *account_open(nnd_account *root, const nnd_peer *peer, const nnd_options *options) {
    nnd_account *self = account_retain(root);
    while (self && self->level != ACCOUNT_CONNECTION) {
        nnd_account *parent = self;
        self = open_child(parent, peer, options);
        account_release(parent);
    }
    return self;
}

nnd_account *account_at(nnd_account *self, account_level level) {
    while (self->level > level) self = self->parent;
    return self;
}

static int refuse(const nnd_account *self, holding kind, nn_error *error) {
    bool is_own = self->level >= ACCOUNT_PROCESS;
    const char *who = is_own ? "a client" : self->parent ? "one user's clients" : "all clients";
    return nn_fail(error,
                   is_own && kind != HOLDING_REQUEST ? ANEURALNETWORKS_RESOURCE_EXHAUSTED_PERSISTENT
                                                     : ANEURALNETWORKS_RESOURCE_EXHAUSTED_TRANSIENT,
                   "%s may have at most %u %s", who, self->limits[kind], holding_words[kind]);
}

int account_take(nnd_account *self, holding kind, nn_error *error) {
    for (nnd_account *each = self; each; each = each->parent) {
        if (!each->limits[kind] || ++each->held[kind] <= each->limits[kind]) continue;
        for (; self != each->parent; self = self->parent)
            if (self->limits[kind]) self->held[kind]--;
        return refuse(each, kind, error);
    }
    return 0;
}

void account_return(nnd_account *self, holding kind, uint32_t count) {
    for (; self; self = self->parent)
        if (self->limits[kind]) self->held[kind] -= count;
}
