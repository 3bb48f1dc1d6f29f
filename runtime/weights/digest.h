/* Digests, which stand for bytes.
 *
 * They are UMAC-128, which is about as fast as copying. Inputs that were chosen without knowing the
 * key have equal digests with a chance of about 2^-120. */
#pragma once

#include <nettle/umac.h>

#include "runtime/model/error.h"

typedef struct nn_digest {
    uint64_t words[2];
} nn_digest;

/* One thread uses a hasher. Its copies give equal digests. */
typedef struct nn_hasher {
    struct umac128_ctx state;
} nn_hasher;

typedef struct nn_hasher_key {
    uint8_t bytes[UMAC_KEY_SIZE];
} nn_hasher_key;

int nn_draw_key(nn_hasher_key *key, nn_error *error);
void nn_hasher_init(nn_hasher *hasher, const nn_hasher_key *key);
void nn_hash(nn_hasher *hasher, const void *data, size_t length);
/* The digest of all that was hashed since the last one. */
nn_digest nn_hash_end(nn_hasher *hasher);

/* For search trees of structures that begin with a digest. */
int nn_compare_digests(const void *a, const void *b);
