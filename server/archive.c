#include "server/archive.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/weights/pages.h"
#include "server/protocol/frame.h"

typedef struct upload {
    nn_keeper keeper;
    nnd_payload *payload; /* Only if no file could be made. */
    nnd_account *account; /* Otherwise. */
    size_t count;
    nnd_constant constants[];
} upload;

static pthread_mutex_t archive_lock = PTHREAD_MUTEX_INITIALIZER;
static void *by_offer; /* A search tree. It keeps nothing alive. */
static atomic_size_t total_bytes;

static int compare_offers(const void *a, const void *b) {
    return memcmp(a, b, sizeof(nn_constant_offer));
}

static void destroy(nn_keeper *keeper) {
    upload *self = (upload *)keeper;
    pthread_mutex_lock(&archive_lock);
    for (size_t i = 0; i < self->count; i++) {
        nnd_constant *const *entry = tfind(&self->constants[i], &by_offer, compare_offers);
        if (entry && *entry == &self->constants[i]) tdelete(*entry, &by_offer, compare_offers);
    }
    pthread_mutex_unlock(&archive_lock);
    if (self->account) {
        nn_pages_free((unsigned char *)keeper->mapping, keeper->mapping_size);
        total_bytes -= keeper->mapping_size;
        nn_allowance_return(&self->account->scratch, keeper->mapping_size);
        account_return(self->account, HOLDING_MEMORY, 1);
        account_release(self->account);
    }
    payload_release(self->payload);
    free(self);
}

static bool copy_to_file(upload *self, const nnd_payload *payload, const char *directory) {
    nnd_account *account = payload->account;
    nn_error ignored;
    if (account_take(account, HOLDING_MEMORY, &ignored)) return false;
    if (!nn_allowance_take(&account->scratch, payload->size, &ignored)) {
        self->keeper.mapping = nn_pages_copy_to_file(payload->data, payload->size, directory);
        if (self->keeper.mapping) {
            self->keeper.mapping_size = payload->size;
            self->account = account_retain(account);
            total_bytes += payload->size;
            return true;
        }
        nn_allowance_return(&account->scratch, payload->size);
    }
    account_return(account, HOLDING_MEMORY, 1);
    return false;
}

const nnd_constant *archive_find(nn_constant_offer offer) {
    pthread_mutex_lock(&archive_lock);
    nnd_constant *const *entry = tfind(&offer, &by_offer, compare_offers);
    const nnd_constant *found = entry && nn_keeper_try_retain((*entry)->keeper) ? *entry : NULL;
    pthread_mutex_unlock(&archive_lock);
    return found;
}

/* Lists the constant and gives it, or gives an equal one that came first. `bytes` are its own. */
static const nnd_constant *list(nnd_constant *own, const void *bytes) {
    const nnd_constant *known = archive_find(own->offer);
    if (known) {
        bool is_equal = memcmp(known->data, bytes, own->offer.size) == 0;
        nn_keeper_drop_pages(known->keeper, known->data, own->offer.size);
        if (is_equal) return known;
        archive_release(known);
    }
    pthread_mutex_lock(&archive_lock);
    if (own->in_file) tsearch(own, &by_offer, compare_offers);
    pthread_mutex_unlock(&archive_lock);
    nn_keeper_retain(own->keeper);
    return own;
}

int archive_add(nnd_payload *payload, const size_t *sizes, size_t count, const char *directory,
                const nnd_constant **added, nn_error *error) {
    upload *self = calloc(1, sizeof *self + count * sizeof(nnd_constant));
    if (!self) return nn_out_of_memory(error);
    self->keeper = (nn_keeper){1, destroy};
    bool in_file = copy_to_file(self, payload, directory);
    if (!in_file) {
        payload_share(payload);
        self->payload = (nnd_payload *)nn_keeper_retain(&payload->keeper);
    }
    const unsigned char *kept = in_file ? self->keeper.mapping : payload->data;
    self->count = count;
    for (size_t i = 0, offset = 0; i < count; offset = nn_align_tensor(offset + sizes[i++])) {
        self->constants[i] = (nnd_constant){nn_offer_of(payload->data + offset, sizes[i]),
                                            kept + offset, &self->keeper, in_file};
        added[i] = list(&self->constants[i], payload->data + offset);
    }
    nn_keeper_release(&self->keeper);
    return 0;
}

void archive_release(const nnd_constant *constant) {
    if (constant) nn_keeper_release(constant->keeper);
}

size_t archive_bytes(void) {
    return total_bytes;
}
