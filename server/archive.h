/* The constants that clients have uploaded, kept in scratch files for as long as anything uses
 * them. Any thread may call it. */
#pragma once

#include "server/payload.h"
#include "server/protocol/constants.h"

typedef struct nnd_constant {
    nn_constant_offer offer;
    const unsigned char *data;
    nn_keeper *keeper; /* Of its whole upload, and of this structure. */
    bool in_file;      /* Only then can others find it. */
} nnd_constant;

/* Takes in `count` constants that lie in the payload at aligned offsets, in order, and gives each
 * retained. Bytes that the archive already has are not kept again. The rest count against the
 * payload's account until their last user has gone. */
int archive_add(nnd_payload *payload, const size_t *sizes, size_t count, const char *directory,
                const nnd_constant **added, nn_error *error);
/* Retained, or NULL. Its bytes may be anything. */
const nnd_constant *archive_find(nn_constant_offer offer);
/* Accepts NULL. */
void archive_release(const nnd_constant *constant);

/* The size of its files. */
size_t archive_bytes(void);
