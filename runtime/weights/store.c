#include "runtime/weights/store.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/model/scratch.h"

/* An image's size is a guess, and it moves to a file whole. Only one large packing exceeds this. */
enum { LARGEST_IMAGE = 64 << 20 };

typedef struct holder {
    struct holder *next;
    const nn_weight_account *account;
    size_t holds;
} holder;

typedef struct packing {
    nn_digest key;
    nn_extent extent;
    holder *holders;
    struct packing *next_dead;
} packing;

struct nn_weight_store {
    nn_hasher hasher;
    nn_budget budget;
    /* The rest is guarded by the lock, as are the packings' holders. */
    void *packings; /* A search tree. */
    nn_weight_store_report totals;
    char scratch_directory[];
};

static pthread_mutex_t store_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock(void) {
    pthread_mutex_lock(&store_lock);
}

static void unlock(void) {
    pthread_mutex_unlock(&store_lock);
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(lock, unlock, unlock);
}

int nn_weight_store_create(size_t memory_budget, const char *scratch_directory,
                           nn_weight_store **store, nn_error *error) {
    nn_hasher_key secret;
    NN_TRY(nn_draw_key(&secret, error));
    size_t length = scratch_directory ? strlen(scratch_directory) : 0;
    nn_weight_store *made = *store = calloc(1, sizeof *made + length + 1);
    if (!made) return nn_out_of_memory(error);
    if (length) memcpy(made->scratch_directory, scratch_directory, length + 1);
    nn_budget_init(&made->budget, memory_budget, made->scratch_directory);
    nn_hasher_init(&made->hasher, &secret);
    return 0;
}

void nn_weight_store_destroy(nn_weight_store *store) {
    free(store);
}

nn_weight_store_report nn_weight_store_describe(nn_weight_store *store) {
    lock();
    nn_weight_store_report report = store->totals;
    unlock();
    report.resident_bytes = store->budget.resident_bytes;
    return report;
}

nn_budget *nn_weight_store_budget(nn_weight_store *store) {
    return &store->budget;
}

const nn_hasher *nn_weight_store_hasher(const nn_weight_store *store) {
    return &store->hasher;
}

static holder **link_to_holder(packing *held, const nn_weight_account *account) {
    holder **link = &held->holders;
    while (*link && (*link)->account != account) link = &(*link)->next;
    return link;
}

static bool draws_on(const nn_allowance *allowance, const nn_allowance *wider) {
    while (allowance && allowance != wider) allowance = allowance->parent;
    return allowance;
}

/* The narrowest of the allowance and its parents that already pays for the packing, or NULL. */
static const nn_allowance *payer(const packing *held, const nn_allowance *allowance) {
    for (; allowance; allowance = allowance->parent)
        for (const holder *each = held->holders; each; each = each->next)
            if (draws_on(each->account->allowance, allowance)) return allowance;
    return NULL;
}

/* With the lock. */
static int hold(nn_weight_account *account, packing *held, nn_error *error) {
    holder **link = link_to_holder(held, account);
    if (!*link) {
        const nn_allowance *paying = payer(held, account->allowance);
        NN_TRY(nn_allowance_take_below(account->allowance, paying, held->extent.size, error));
        *link = calloc(1, sizeof **link);
        if (!*link) {
            nn_allowance_return_below(account->allowance, paying, held->extent.size);
            return nn_out_of_memory(error);
        }
        (*link)->account = account;
        account->bytes += held->extent.size;
    }
    (*link)->holds++;
    return 0;
}

/* With the lock. */
static void let_go(nn_weight_account *account, packing *held) {
    holder **link = link_to_holder(held, account), *own = *link;
    if (--own->holds) return;
    *link = own->next;
    free(own);
    account->bytes -= held->extent.size;
    nn_allowance_return_below(account->allowance, payer(held, account->allowance),
                              held->extent.size);
}

int nn_weights_find(nn_weight_account *account, nn_digest key, nn_extent **found, nn_error *error) {
    nn_weight_store *store = account->store;
    lock();
    packing *const *entry = tfind(&key, &store->packings, nn_compare_digests);
    int result = entry ? hold(account, *entry, error) : 0;
    *found = entry && !result ? &(*entry)->extent : NULL;
    store->totals.hits += *found != NULL;
    unlock();
    return result;
}

static void destroy(nn_weight_store *store, packing *dead) {
    nn_extent *extent = &dead->extent;
    nn_budget_remove(&store->budget, extent);
    /* A survivor that another model shares must not keep this one's memory. */
    if (extent->image->packings) nn_pages_discard(extent->bytes, extent->size);
    nn_image_release(extent->image);
    free(dead);
}

void nn_weights_release(nn_weight_account *account, nn_extents packings) {
    nn_weight_store *store = account->store;
    packing *dead = NULL;
    lock();
    for (size_t i = 0; i < packings.count; i++) {
        packing *held = (packing *)((char *)packings.items[i] - offsetof(packing, extent));
        let_go(account, held);
        if (held->holders) continue;
        tdelete(held, &store->packings, nn_compare_digests);
        store->totals.bytes -= held->extent.size;
        store->totals.images -= --held->extent.image->packings == 0;
        held->next_dead = dead;
        dead = held;
    }
    unlock();
    for (packing *next; dead; dead = next) {
        next = dead->next_dead;
        destroy(store, dead);
    }
}

static void seal_image(nn_packer *packer) {
    if (!packer->image) return;
    nn_image_seal(packer->image, packer->used);
    nn_image_release(packer->image);
    packer->image = NULL;
    nn_budget_enforce(&packer->account->store->budget);
}

/* Weights that could never be resident together are made in a scratch file from the start. */
static bool start_image(nn_packer *packer, size_t least_size) {
    const nn_budget *budget = &packer->account->store->budget;
    size_t size = packer->expected_bytes < LARGEST_IMAGE ? packer->expected_bytes : LARGEST_IMAGE;
    seal_image(packer);
    packer->image =
        nn_image_create(size > least_size ? size : least_size,
                        budget->limit && packer->total_bytes > budget->limit, budget->directory);
    packer->population = (nn_population){.avoids_huge_pages = packer->population.avoids_huge_pages};
    packer->used = 0;
    return packer->image;
}

int nn_packer_reserve(nn_packer *packer, size_t size, void **room, nn_error *error) {
    size = nn_round_up(size ? size : 1, NN_ALIGNMENT);
    NN_TRY(nn_allowance_take(packer->account->allowance, size, error));
    packer->reserved = size;
    if ((!packer->image || packer->image->size - packer->used < size) && !start_image(packer, size))
        return nn_out_of_memory(error);
    nn_image *image = packer->image;
    if (!image->in_file)
        nn_pages_populate(image->bytes, image->size, packer->used + size, &packer->population);
    *room = image->bytes + packer->used;
    return 0;
}

/* With the lock. Gives the packing that now has the key, held, or NULL. */
static packing *admit(nn_weight_account *account, packing *made, nn_error *error) {
    nn_weight_store *store = account->store;
    packing *const *entry = tsearch(made, &store->packings, nn_compare_digests);
    if (!entry) nn_out_of_memory(error);
    packing *admitted = entry ? *entry : NULL;
    if (admitted && hold(account, admitted, error)) {
        if (admitted == made) tdelete(made, &store->packings, nn_compare_digests);
        return NULL;
    }
    store->totals.misses++;
    if (admitted != made) return admitted;
    store->totals.bytes += made->extent.size;
    store->totals.images += nn_image_retain(made->extent.image)->packings++ == 0;
    return made;
}

int nn_packer_publish(nn_packer *packer, nn_digest key, nn_extent **made, nn_error *error) {
    nn_weight_account *account = packer->account;
    nn_image *image = packer->image;
    unsigned char *bytes = image->bytes + packer->used;
    size_t size = packer->reserved;
    packing *own = malloc(sizeof *own);
    if (!own) return nn_out_of_memory(error);
    *own = (packing){key, {image, bytes, size}};
    nn_budget_add(&account->store->budget, &own->extent);
    nn_allowance_return(account->allowance, size);
    packer->reserved = 0;
    lock();
    packing *admitted = admit(account, own, error);
    unlock();
    if (admitted == own) {
        packer->used += size;
    } else {
        nn_budget_remove(&account->store->budget, &own->extent);
        free(own);
        memset(bytes, 0, size);
    }
    if (image->in_file) nn_image_drop(image, bytes, size);
    *made = admitted ? &admitted->extent : NULL;
    return admitted ? 0 : error->code;
}

void nn_packer_end(nn_packer *packer) {
    nn_allowance_return(packer->account->allowance, packer->reserved);
    seal_image(packer);
}
