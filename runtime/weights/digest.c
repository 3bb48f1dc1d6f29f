#include "runtime/weights/digest.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Nettle counts the nonce up after each message, but equal bytes must give equal digests. */
static void reset_nonce(nn_hasher *hasher) {
    umac128_set_nonce(&hasher->state, 1, &(uint8_t){0});
}

int nn_draw_key(nn_hasher_key *key, nn_error *error) {
    if (getentropy(key, sizeof *key) == 0) return 0;
    return nn_fail(error, ANEURALNETWORKS_OP_FAILED, "the system gives no random bytes: %s",
                   strerror(errno));
}

void nn_hasher_init(nn_hasher *hasher, const nn_hasher_key *key) {
    umac128_set_key(&hasher->state, key->bytes);
    reset_nonce(hasher);
}

void nn_hash(nn_hasher *hasher, const void *data, size_t length) {
    if (length) umac128_update(&hasher->state, length, data);
}

nn_digest nn_hash_end(nn_hasher *hasher) {
    nn_digest digest;
    umac128_digest(&hasher->state, sizeof digest, (uint8_t *)&digest);
    reset_nonce(hasher);
    return digest;
}

int nn_compare_digests(const void *a, const void *b) {
    return memcmp(a, b, sizeof(nn_digest));
}
