/* Bytes that the daemon holds privately for a client, charged to that client's account. */
#pragma once

#include "server/account.h"

typedef struct nnd_payload {
    nn_keeper keeper;
    nnd_account *account;
    unsigned char *data;
    size_t size;
    struct shared_bytes *shared;
} nnd_payload;

/* The bytes are zeroed, so that none of another client's can show through. */
int payload_create(nnd_account *account, uint64_t size, nnd_payload **payload, nn_error *error);
/* Accepts NULL. */
void payload_release(nnd_payload *payload);

/* Swaps `data` for the one copy that all payloads of equal content use, which is read-only. Nobody
 * may be using the payload meanwhile. */
void payload_share(nnd_payload *payload);
/* The size of those copies. */
size_t payload_shared_bytes(void);
