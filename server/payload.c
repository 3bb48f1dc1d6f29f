#include "server/payload.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <xxhash.h>

/* Below this, a copy each costs less than the search for an equal. */
enum { SMALLEST_SHARED_BYTES = 64 << 10 };
enum { HUGE_PAGE = 2 << 20 };

typedef struct shared_bytes {
    LIST_ENTRY(shared_bytes) link;
    unsigned char *data;
    size_t size;
    uint64_t hash;
    unsigned users;
} shared_bytes;

static pthread_mutex_t shared_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, shared_bytes) all_shared;
static atomic_size_t total_shared_bytes;

static void leave(shared_bytes *shared) {
    pthread_mutex_lock(&shared_lock);
    bool last = --shared->users == 0;
    if (last) LIST_REMOVE(shared, link);
    pthread_mutex_unlock(&shared_lock);
    if (!last) return;
    total_shared_bytes -= shared->size;
    free(shared->data);
    free(shared);
}

/* Joins the entry with this hash and size, or makes one of the payload's own bytes. */
static shared_bytes *join(const nnd_payload *self, uint64_t hash) {
    shared_bytes *shared;
    pthread_mutex_lock(&shared_lock);
    LIST_FOREACH(shared, &all_shared, link) {
        if (shared->hash == hash && shared->size == self->size) break;
    }
    bool is_new = !shared;
    if (is_new) shared = malloc(sizeof *shared);
    if (is_new && shared) {
        *shared = (shared_bytes){.data = self->data, .size = self->size, .hash = hash};
        LIST_INSERT_HEAD(&all_shared, shared, link);
        total_shared_bytes += self->size;
    }
    if (shared) shared->users++;
    pthread_mutex_unlock(&shared_lock);
    return shared;
}

void payload_share(nnd_payload *self) {
    if (self->size < SMALLEST_SHARED_BYTES) return;
    shared_bytes *shared = join(self, XXH3_64bits(self->data, self->size));
    if (!shared) return;
    if (shared->data != self->data) {
        /* The hash only finds; the bytes decide. */
        if (memcmp(shared->data, self->data, self->size) != 0) {
            leave(shared);
            return;
        }
        free(self->data);
        self->data = shared->data;
    }
    self->shared = shared;
}

size_t payload_shared_bytes(void) {
    return total_shared_bytes;
}

static void destroy(nn_keeper *keeper) {
    nnd_payload *self = (nnd_payload *)keeper;
    if (self->shared)
        leave(self->shared);
    else
        free(self->data);
    nn_allowance_return(&self->account->allowance, self->size);
    account_release(self->account);
    free(self);
}

/* Faulting in small pages would take longer than receiving a model's weights does. */
static void prefer_huge_pages(unsigned char *data, size_t size) {
    size_t lead = -(uintptr_t)data % HUGE_PAGE;
    if (size >= lead + HUGE_PAGE)
        madvise(data + lead, (size - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

int payload_create(nnd_account *account, uint64_t size, nnd_payload **created, nn_error *error) {
    NN_TRY(nn_allowance_take(&account->allowance, size, error));
    nnd_payload *self = malloc(sizeof *self);
    unsigned char *data = calloc(size ? size : 1, 1);
    if (!self || !data) {
        free(self);
        free(data);
        nn_allowance_return(&account->allowance, size);
        return nn_out_of_memory(error);
    }
    prefer_huge_pages(data, size);
    *self = (nnd_payload){
        .keeper = {1, destroy}, .account = account_retain(account), .data = data, .size = size};
    *created = self;
    return 0;
}

void payload_release(nnd_payload *self) {
    if (self) nn_keeper_release(&self->keeper);
}
