/* What clients hold and how much time they have had, by user, by process and by connection.
 *
 * The accounts form a tree. Whatever a connection takes counts in every account above it, so more
 * connections or processes gain nothing. Any thread may use an account, except where noted. */
#pragma once

#include "server/options.h"
#include "server/peer.h"
#include "server/protocol/message.h"
#include "server/scheduler.h"

typedef enum account_level {
    ACCOUNT_DAEMON,
    ACCOUNT_USER,
    ACCOUNT_PROCESS,
    ACCOUNT_CONNECTION,
} account_level;

/* What is limited by number. */
typedef enum holding {
    HOLDING_HANDLE,
    HOLDING_REQUEST,
    HOLDING_MEMORY,
    HOLDING_BURST,
    HOLDING_KINDS,
} holding;

typedef struct nnd_account {
    nn_keeper keeper;
    account_level level;
    struct nnd_account *parent;
    nnd_peer peer; /* The first that it was opened for. */
    nn_allowance allowance;
    nn_allowance scratch; /* Uploads in scratch files, which may take as much again. */
    nnd_flow flows[NN_PRIORITY_COUNT];
    atomic_uint held[HOLDING_KINDS];
    uint32_t limits[HOLDING_KINDS]; /* 0 for none. */
    uint32_t connections;           /* Those that are open. The loop's thread owns this. */
    LIST_HEAD(, nnd_account) children;
    LIST_ENTRY(nnd_account) link;
} nnd_account;

/* Makes the daemon's own account, which must outlive the others. */
void account_init_root(nnd_account *root, const nnd_options *options);
/* A new connection's account. NULL when out of memory. Only the loop's thread may call this. */
nnd_account *account_open(nnd_account *root, const nnd_peer *peer, const nnd_options *options);
nnd_account *account_retain(nnd_account *account);
void account_release(nnd_account *account);
/* The account itself, or the one above it at that level. */
nnd_account *account_at(nnd_account *account, account_level level);

int account_take(nnd_account *account, holding kind, nn_error *error);
void account_return(nnd_account *account, holding kind, uint32_t count);
